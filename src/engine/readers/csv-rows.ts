// Tells the rows of a table from what people put around them: a title, a header, units and totals.
import { SiltError } from '../../errors.js';
import { findField } from '../../protocol/types.js';
import type { CsvDialect } from './csv-dialect.js';
import type { LocalFile, ReadRequest } from './source.js';
import { lastLine } from './text-file.js';
import type { TextRecord } from './text-file.js';

export interface Row {
  /** Its position among the file's records. */
  readonly index: number;
  readonly line: number;
  readonly cells: readonly string[];
  /** The cells that are not blank, trimmed. */
  readonly filled: readonly string[];
}

const LONGEST_PREAMBLE = 30;
const NUMBER_OR_TIME = /^[-+]?\d[\d.,:/ T+-]*Z?$/;
const YEAR = /^(19|20)\d\d$/;
const TOTAL = /^((grand )?totals?|sum|summe|gesamt):?$/i;

const isData = (cell = ''): boolean => NUMBER_OR_TIME.test(cell.trim());

/** Years also serve as the names of columns. */
export const holdsNames = ({ filled }: Row): boolean =>
  filled.every((cell) => !isData(cell) || YEAR.test(cell));

export function rowOf({ text, line }: TextRecord, index: number, dialect: CsvDialect): Row {
  const cells = dialect.cells(text);
  return { index, line, cells, filled: cells.map((cell) => cell.trim()).filter(Boolean) };
}

/** Passes over a title, or over notes that end with a blank row, if a fuller row of names follows. */
export function tableStart(rows: readonly Row[]): number {
  let [start, fullest] = [0, rows[0]!.filled.length];
  for (const [position, row] of rows.slice(0, LONGEST_PREAMBLE).entries()) {
    if (row.filled.length <= fullest) continue;
    const isSetApart = row.index > rows[position - 1]!.index + 1;
    const followsTitle = fullest === 1 && (rows[0]!.cells.length === 1 || row.filled.length > 2);
    if ((isSetApart || followsTitle) && holdsNames(row)) start = position;
    fullest = row.filled.length;
  }
  return start;
}

function unclear(file: LocalFile, { line, filled }: Row, question: string): SiltError {
  return new SiltError(
    'UNABLE_TO_INFER_SCHEMA',
    `${line ? `Line ${line}` : 'The last line'} of ${file.label} (${filled.join(', ').slice(0, 80)}) ${question}`,
  );
}

export function hasHeader(
  file: LocalFile,
  rows: readonly Row[],
  { options, known }: ReadRequest,
): boolean {
  const [first, second, third] = rows as [Row, Row?, Row?];
  const groupsColumns =
    second &&
    third &&
    second.filled.length > first.filled.length + 1 &&
    holdsNames(first) &&
    holdsNames(second) &&
    !holdsNames(third);
  if (groupsColumns && options.skipRows === undefined)
    throw unclear(
      file,
      first,
      `seems to stand above the header. Set the option skipRows to ${second.line - 1} to pass over it, or to 0 to take it as the header.`,
    );
  if (options.header !== undefined) return options.header;
  const startsWithYears = YEAR.test(first.cells[0]!) && YEAR.test(second?.cells[0] ?? '');
  if (
    (holdsNames(first) && !startsWithYears) ||
    first.filled.some((cell) => findField(known, cell))
  )
    return true;
  if (isData(first.cells[0]) || options.schema) return false;
  throw unclear(file, first, 'could be a header or a row. Set the option header to true or false.');
}

/** A row of units would turn every column of numbers under it into text. */
export function assertNoUnits(file: LocalFile, [first, ...others]: readonly Row[]): void {
  if (!first || others.length < 2 || first.filled.length === first.cells.length) return;
  const isUnit = (cell: string, index: number): boolean => {
    const below = others.map(({ cells }) => cells[index]?.trim()).filter(Boolean);
    return !isData(cell) && below.length > 1 && below.every((value) => isData(value));
  };
  if (first.cells.every((cell, index) => cell.trim() === '' || isUnit(cell, index)))
    throw unclear(
      file,
      first,
      'seems to hold units. Delete it, or set the option header to true to load it as a row.',
    );
}

/** A row of totals would be counted twice in every sum. */
export async function assertNoTotals(
  file: LocalFile,
  rows: readonly Row[],
  dialect: CsvDialect,
  isWholeFile: boolean,
): Promise<void> {
  const last = isWholeFile
    ? rows.at(-1)
    : rowOf({ text: await lastLine(file), line: 0 }, 0, dialect);
  const isTotal = ({ filled: [label = '', ...sums] }: Row): boolean =>
    TOTAL.test(label) && sums.some(isData);
  if (last && rows.length > 2 && isTotal(last) && !rows.slice(0, -1).some(isTotal))
    throw unclear(
      file,
      last,
      'seems to hold totals. Set the option footerRows to 1 to leave it out, or to 0 to load it as a row.',
    );
}
