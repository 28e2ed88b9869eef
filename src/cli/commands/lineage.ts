import { Option } from 'commander';
import type { Command } from 'commander';
import type { LineageDirection } from '../../operations/lineage.js';
import { addCommand, supervised, tableReference, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { formatOption, printRows } from '../output.js';
import type { OutputOptions } from '../output.js';

type LineageOptions = CommonOptions & OutputOptions & { readonly direction?: LineageDirection };

/** Those that fit a terminal. */
const BRIEF = [
  'direction',
  'depth',
  'source',
  'sourceVersion',
  'target',
  'targetVersion',
  'operation',
];

function run(table: string, options: LineageOptions): Promise<void> {
  const statement = `DESCRIBE LINEAGE ${tableReference(table)} ${options.direction ?? ''}`;
  return withLakehouse(options, async (lake) => {
    const { columns, rows } = await supervised(({ signal }) => lake.sql(statement, { signal }));
    await printRows(
      columns.filter(({ name }) => options.format !== 'table' || BRIEF.includes(name)),
      [rows],
      options,
    );
  });
}

export function addLineageCommand(program: Command): void {
  addCommand(
    program,
    'lineage <table>',
    'Show what a table was made from, and what was made from it.',
    `
  silt lineage summary
  silt lineage orders --direction downstream --format json`,
  )
    .addOption(
      new Option('-d, --direction <direction>', 'default: both').choices([
        'upstream',
        'downstream',
      ]),
    )
    .addOption(formatOption('all but table have locations and files too'))
    .action(run);
}
