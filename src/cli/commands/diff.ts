import type { Command } from 'commander';
import { addCommand, tableReference, versionOrTime, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { addOutputOptions } from '../output.js';
import { runScript } from '../run-script.js';
import type { ScriptOptions } from '../run-script.js';

type DiffOptions = CommonOptions & ScriptOptions & { readonly key?: string };

async function run(
  table: string,
  from: string,
  to: string | undefined,
  options: DiffOptions,
): Promise<void> {
  const { key } = options;
  const param: Record<string, string> = {};
  const argument = (name: string, value: string | number): string => {
    if (typeof value === 'number') return String(value);
    param[name] = value;
    return `:${name}`;
  };
  const args = [
    argument('name', tableReference(table)),
    argument('old', versionOrTime(from)),
    ...(to === undefined ? [] : [argument('new', versionOrTime(to))]),
    ...(key === undefined ? [] : [`key => ${argument('columns', key)}`]),
  ];
  await withLakehouse(options, (lake) =>
    runScript(lake, `SELECT * FROM table_diff(${args.join(', ')})`, { ...options, param }),
  ).catch((error: Error) => {
    // The user wrote no SQL to point into.
    throw Object.assign(error, { position: undefined });
  });
}

export function addDiffCommand(program: Command): void {
  const command = addCommand(
    program,
    'diff <table>',
    'Show the rows that differ between two versions or times.',
    `
  silt diff orders 3 5                       inserted and deleted rows
  silt diff orders "2024-01-30 09:00"        from then until now
  silt diff orders 3 5 --key id              updates too`,
  )
    .argument('<from>', 'a version or a time')
    .argument('[to]', 'default: the latest version')
    .option('-k, --key <columns>', 'the columns that identify a row, with commas between them');
  addOutputOptions(command).action(run);
}
