import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { importFiles } from '../../api/import.js';
import type { ImportResult, ImportSource } from '../../api/import.js';
import { perform } from '../../api/runner.js';
import { tableNamed } from '../../api/table/opening.js';
import { counted, SiltError } from '../../errors.js';
import { addCommand, flagOf, supervised, withFlagNames, withLakehouse } from '../common.js';
import type { CommonOptions } from '../common.js';
import { print } from '../terminal.js';

interface ImportOptions extends CommonOptions {
  readonly into: string;
  readonly mergeSchema?: boolean;
  readonly partitionBy?: string;
  readonly [reading: string]: unknown;
}

/** By their names in `read_files`: the value that each takes, and its help. */
const READ_FLAGS: Readonly<Record<string, readonly [string, string]>> = {
  format: [
    '<format>',
    'csv, tsv, json, jsonl or parquet (default: by the extension or the content)',
  ],
  header: ['<true|false>', 'whether the first row of CSV names the columns'],
  sep: ['<text>', "what separates fields, such as ';' or tab"],
  quote: ['<character>', 'what encloses a field (default: ")'],
  escape: ['<character>', 'what comes before a quote inside quotes (default: another quote)'],
  comment: ['<character>', 'pass over lines that start with this'],
  skipRows: ['<count>', 'lines above the table'],
  footerRows: ['<count>', 'rows below the table, such as totals'],
  encoding: ['<name>', 'such as windows-1252 or utf-16 (default: utf-8)'],
  nullValue: ['<text>', 'text that stands for no value, such as n/a'],
  dateFormat: ['<pattern>', 'such as dd/MM/yyyy'],
  timestampFormat: ['<pattern>', "such as 'dd/MM/yyyy HH:mm'"],
  decimalSeparator: ['<mark>', "'.' or ','"],
  schema: ['<columns>', "the columns to read, such as 'id INT, name STRING'"],
  schemaHints: ['<columns>', 'the types of some columns'],
};

/** Standard input goes to a file first, since it may have to be read twice. */
async function withFiles<T>(
  files: readonly string[],
  { tempDir }: CommonOptions,
  work: (paths: readonly string[], label?: ImportSource['label']) => Promise<T>,
): Promise<T> {
  if (!files.includes('-')) return work(files);
  if (files.length > 1)
    throw new SiltError('INVALID_OPTIONS', 'Import either standard input or files, not both.');
  const folder = await mkdtemp(path.join(tempDir ?? tmpdir(), 'silt-input-'));
  try {
    await pipeline(process.stdin, createWriteStream(path.join(folder, 'input')));
    return await work([path.join(folder, 'input')], 'standard input');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function load(
  paths: readonly string[],
  label: string | undefined,
  flags: ImportOptions,
): Promise<ImportResult> {
  const table = tableNamed(flags.into);
  const given = Object.keys(READ_FLAGS).filter((name) => flags[name] !== undefined);
  const options = Object.fromEntries(given.map((name) => [name, flags[name] as string]));
  const partitionBy = flags.partitionBy?.split(',').map((name) => name.trim());
  return withLakehouse(flags, (lake) =>
    supervised(({ signal, onProgress }) =>
      perform(
        lake.caller,
        { signal, onProgress },
        {
          run(context) {
            const locations = paths.map((each) => context.names.warehouse.locate(each));
            return importFiles(context, table, {
              locations,
              options,
              label,
              partitionBy,
              mergeSchema: flags.mergeSchema,
            });
          },
        },
      ),
    ),
  );
}

async function run(files: string[], flags: ImportOptions): Promise<void> {
  const { created, fileCount, metrics, version } = await withFiles(files, flags, (paths, label) =>
    load(paths, label, flags),
  ).catch((error: unknown) => {
    throw withFlagNames(error, /(?<=[Tt]he option )\w+/g);
  });
  const { numOutputRows = 0, numDroppedRows } = metrics;
  const dropped = numDroppedRows
    ? ` Its expectations dropped ${counted(numDroppedRows, 'row')}.`
    : '';
  await print(
    `${created ? 'Created' : 'Appended to'} ${flags.into}: ${counted(numOutputRows, 'row')} from ${counted(fileCount, 'file')}, version ${version}.${dropped}\n`,
  );
}

export function addImportCommand(program: Command): void {
  const command = addCommand(
    program,
    'import <file...>',
    'Create a table from CSV, TSV, JSON or Parquet files, or append them to one.',
    `
  silt import orders.csv --into orders
  silt import 'logs/*.jsonl.gz' --into events --merge-schema
  silt import export.csv --into ./tables/sales --date-format dd/MM/yyyy --null-value n/a
  cat orders.json | silt import - --into orders`,
  )
    .requiredOption('--into <table>', 'a name, or a path if it has a slash')
    .option('--merge-schema', "add the files' new columns to the table")
    .option('--partition-by <columns>', 'partition a new table by these, separated by commas');
  for (const [name, [value, help]] of Object.entries(READ_FLAGS))
    command.option(`${flagOf(name)} ${value}`, help);
  command.action(run);
}
