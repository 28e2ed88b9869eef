import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import { csvLine, isFormula, rowsToJson } from '../api/formats.js';
import type { Column, Cursor, Row } from '../api/results.js';
import { messageOf, SiltError } from '../errors.js';
import { alignedTable } from './aligned-table.js';
import { print, printableLines } from './terminal.js';

const FORMATS = ['table', 'json', 'jsonl', 'csv'] as const;
type Format = (typeof FORMATS)[number];

export interface OutputOptions {
  readonly format: Format;
  readonly rawCsv?: boolean;
  readonly maxRows?: number;
}

type Batches = AsyncIterable<Row[]> | Iterable<Row[]>;

async function* jsonArray(batches: Batches): AsyncGenerator<string> {
  let separator = '[\n';
  for await (const rows of batches) {
    yield separator + rows.map(rowsToJson).join(',\n');
    separator = ',\n';
  }
  yield separator === '[\n' ? '[]\n' : '\n]\n';
}

async function* csv(
  columns: readonly Column[],
  batches: Batches,
  guard: boolean,
): AsyncGenerator<string> {
  const names = columns.map(({ name }) => name);
  let header = names.length > 0 ? csvLine(names, guard) : '';
  let guarded = false;
  for await (const rows of batches) {
    const lines = rows.map((row) => names.map((name) => row[name]!));
    guarded ||=
      guard &&
      lines.some((values) => values.some((value) => typeof value === 'string' && isFormula(value)));
    yield header + lines.map((values) => csvLine(values, guard)).join('');
    header = '';
  }
  yield header;
  if (guarded)
    process.stderr.write(
      'Text that a spreadsheet would run as a formula got a leading apostrophe. Add --raw-csv to keep it as it is.\n',
    );
}

async function* formatted(
  columns: readonly Column[],
  batches: Batches,
  options: OutputOptions,
): AsyncGenerator<string> {
  switch (options.format) {
    case 'table':
      if (columns.length > 0) yield* alignedTable(columns, batches, options.maxRows);
      return;
    case 'json':
      return yield* jsonArray(batches);
    case 'csv':
      return yield* csv(columns, batches, !options.rawCsv);
    case 'jsonl':
      for await (const rows of batches) yield rows.map((row) => `${rowsToJson(row)}\n`).join('');
  }
}

export async function printRows(
  columns: readonly Column[],
  batches: Batches,
  options: OutputOptions,
  beforeEachWrite?: () => void,
): Promise<void> {
  for await (const text of formatted(columns, batches, options)) {
    beforeEachWrite?.();
    await print(process.stdout.isTTY ? printableLines(text) : text);
  }
}

const FILE_FORMATS: Readonly<Record<string, Format | 'parquet'>> = {
  '.parquet': 'parquet',
  '.csv': 'csv',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
  '.json': 'json',
};

function formatOfFile(file: string): Format | 'parquet' {
  const format = FILE_FORMATS[path.extname(file).toLowerCase()];
  if (format) return format;
  throw new InvalidArgumentError('It must end in .parquet, .csv, .json or .jsonl.');
}

export function formatOption(help: string, choices: readonly Format[] = FORMATS): Option {
  return new Option('-f, --format <format>', help).choices(choices).default('table');
}

/** The options of a command whose result can be printed or saved. */
export function addOutputOptions(command: Command): Command {
  return command
    .addOption(formatOption('all but table print the last result only'))
    .option(
      '-o, --output <file>',
      'save the last result as .parquet, .csv, .json or .jsonl',
      (file) => {
        formatOfFile(file);
        return file;
      },
    )
    .option('--raw-csv', 'do not guard text that a spreadsheet would run as a formula');
}

/** Writes beside the file first, so that a failure leaves an existing one as it was. */
export async function saveResult(cursor: Cursor, file: string, rawCsv?: boolean): Promise<void> {
  const format = formatOfFile(file);
  const partial = path.resolve(`${file}.${process.pid}.partial`);
  try {
    if (format === 'parquet') await cursor.writeParquet(partial);
    else
      await pipeline(
        formatted(cursor.columns, cursor.batches(), { format, rawCsv }),
        createWriteStream(partial),
      );
    await rename(partial, file);
  } catch (cause) {
    await rm(partial, { force: true });
    throw cause instanceof SiltError
      ? cause
      : new SiltError('STORAGE_ERROR', `Cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
