import { Option } from 'commander';
import type { Command } from 'commander';
import { addCommand, tableReference, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { formatOfFile, FORMATS } from '../output.js';
import { runScript } from '../run-script.js';
import type { ScriptOptions } from '../run-script.js';

type DiffOptions = CommonOptions & ScriptOptions & { readonly key?: string };

/** A whole number is a version, and anything else a time. */
export function versionOrTime(text: string): number | string {
  return /^\d{1,15}$/.test(text) ? Number(text) : text;
}

async function run(
  table: string,
  from: string,
  to: string | undefined,
  options: DiffOptions,
): Promise<void> {
  const { key, output } = options;
  if (output) formatOfFile(output);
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
  addCommand(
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
    .option('-k, --key <columns>', 'the columns that identify a row, with commas between them')
    .addOption(
      new Option('-f, --format <format>', 'how to print the rows')
        .choices(FORMATS)
        .default('table'),
    )
    .option('-o, --output <file>', 'save the rows as .parquet, .csv, .json or .jsonl')
    .option('--raw-csv', 'do not guard text that a spreadsheet would run as a formula')
    .action(run);
}
