import { findField } from '../../protocol/types.js';
import { CsvDialect } from './csv-dialect.js';
import {
  assertNoTotals,
  assertNoUnits,
  hasHeader,
  holdsNames,
  rowOf,
  tableStart,
} from './csv-rows.js';
import type { Row } from './csv-rows.js';
import type { ReadOptions } from './options.js';
import type { LocalFile, ReadRequest } from './source.js';
import { notText, recordsOf } from './text-file.js';

/** Where the table is in a CSV file, as its first records show. */
export interface CsvLayout {
  readonly dialect: CsvDialect;
  /** How many records come before the first row, the header and blank ones included. */
  readonly skip: number;
  readonly firstLine: number;
  readonly names: readonly string[];
  /** Whether a space follows every separator. */
  readonly isSpaced: boolean;
}

/** A comma comes last, since numbers and prose also hold commas. */
const SEPARATORS = ['\t', ';', '|', ','];
const SAMPLED_RECORDS = 200;
/** How much of a file is searched for separators. */
const SAMPLED_CHARACTERS = 4096;
const FENCE = /^```\w*\s*$/;
const SEPARATOR_LINE = /^"?sep=(.)"?\s*$/i;

export function isFence(text: string): boolean {
  return FENCE.test(text);
}

async function firstRows(
  file: LocalFile,
  dialect: CsvDialect,
  { skipRows = 0, comment }: ReadOptions,
): Promise<Row[]> {
  const rows: Row[] = [];
  let index = -1;
  for await (const batch of recordsOf(file, dialect.leavesOpen))
    for (const { text, line } of batch) {
      if (index++ < 0 && /^(?:[^\0]\0){2}/.test(text)) throw notText(file.label);
      if (
        line <= skipRows ||
        isFence(text) ||
        SEPARATOR_LINE.test(text) ||
        (comment && text.startsWith(comment))
      )
        continue;
      const row = rowOf({ text, line }, index, dialect);
      if (row.filled.length > 0 && rows.push(row) === SAMPLED_RECORDS) return rows;
    }
  return rows;
}

/** How many rows have the table's width, or 0 if most of the text lies in one column. */
function regularity(rows: readonly Row[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width, count] = [...counts].sort(([a, m], [b, n]) => b * n - a * m || b - a)[0] ?? [1, 0];
  const isTable =
    width > 1 &&
    (rows[0]!.cells.length > 1 ||
      (count > 1 && holdsNames(rows.find(({ cells }) => cells.length === width)!)));
  return isTable ? count : 0;
}

async function splitBest(
  file: LocalFile,
  options: ReadOptions,
): Promise<{ dialect: CsvDialect; rows: Row[] }> {
  let start = '';
  for await (const batch of recordsOf(file)) {
    start += batch.map(({ text }) => `${text}\n`).join('');
    if (start.length > SAMPLED_CHARACTERS) break;
  }
  const declared = options.sep ?? SEPARATOR_LINE.exec(start.split('\n', 1)[0]!)?.[1];
  let best: { dialect: CsvDialect; rows: Row[]; score: number } | undefined;
  for (const separator of declared
    ? [declared]
    : SEPARATORS.filter((each) => start.includes(each))) {
    const dialect = new CsvDialect(separator, options);
    const rows = await firstRows(file, dialect, options);
    const score = regularity(rows);
    if (declared || score > (best?.score ?? 0)) best = { dialect, rows, score };
  }
  if (best) return best;
  // One column. If its values hold commas, those do not split it.
  const dialect = new CsvDialect(/^.*,/.test(start) ? ',' : '\x1f', options);
  return { dialect, rows: await firstRows(file, dialect, options) };
}

/** As in Spark, an empty name becomes `_c` and a repeated one is numbered, by its position. */
function uniqueNames(header: readonly string[]): string[] {
  const names = header.map((cell, index) => cell.trim() || `_c${index}`);
  const counts = new Map<string, number>();
  for (const name of names)
    counts.set(name.toLowerCase(), (counts.get(name.toLowerCase()) ?? 0) + 1);
  return names.map((name, index) => {
    if (counts.get(name.toLowerCase()) === 1) return name;
    let numbered = name + index;
    while (counts.has(numbered.toLowerCase())) numbered += '_';
    counts.set(numbered.toLowerCase(), 1);
    return numbered;
  });
}

function columnNames(
  header: readonly string[] | undefined,
  width: number,
  { options: { schema }, positional }: ReadRequest,
): readonly string[] {
  const own = uniqueNames(header?.slice(0, width) ?? Array<string>(width).fill(''));
  const given = schema ?? (header ? undefined : positional);
  // A schema whose names are not the header's applies by position.
  const isByPosition =
    given?.length === width && !(header && own.some((name) => findField(given, name)));
  return isByPosition ? given.map(({ name }) => name) : own;
}

/** Undefined for a file with nothing in it. */
export async function csvLayout(
  file: LocalFile,
  request: ReadRequest,
): Promise<CsvLayout | undefined> {
  const { options } = request;
  const { dialect, rows: all } = await splitBest(file, options);
  if (all.length === 0) return undefined;
  const rows = all.slice(
    options.skipRows === undefined && options.header !== false ? tableStart(all) : 0,
  );
  const first = rows[0]!;
  const header = hasHeader(file, rows, request) ? first.cells : undefined;
  const body = rows.slice(header ? 1 : 0);
  if (header && options.header === undefined) assertNoUnits(file, body);
  if (options.footerRows === undefined)
    await assertNoTotals(file, body, dialect, all.length < SAMPLED_RECORDS);
  let width = first.cells.length;
  // Separators after the last column make no column.
  while (header && rows.every(({ cells }) => !cells[width - 1]?.trim())) width--;
  return {
    dialect,
    skip: first.index + (header ? 1 : 0),
    firstLine: first.line + (header ? 1 : 0),
    names: columnNames(header, width, request),
    isSpaced: width > 1 && first.cells.slice(1, width).every((cell) => cell.startsWith(' ')),
  };
}
