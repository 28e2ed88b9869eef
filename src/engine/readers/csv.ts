import { counted, SiltError } from '../../errors.js';
import { findField, sameName, STRING } from '../../protocol/types.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { quoteString } from '../emit/quote.js';
import type { Job } from '../job.js';
import { csvLayout, isFence } from './csv-layout.js';
import type { CsvLayout } from './csv-layout.js';
import type { ReadOptions } from './options.js';
import { readGroups, withOffsets } from './source.js';
import type { LocalFile, ReadRequest, TextColumn, TextSource } from './source.js';
import {
  fileArguments,
  fileItems,
  findRecord,
  isGzip,
  MAX_RECORD_BYTES,
  recordsOf,
  rewritten,
} from './text-file.js';
import type { TextRecord } from './text-file.js';

interface CsvFile extends LocalFile {
  readonly isTidied?: boolean;
  readonly layout: CsvLayout;
  readonly isCompressed: boolean;
}

async function withLayouts(job: Job, request: ReadRequest): Promise<CsvFile[]> {
  const files = await mapConcurrently(request.files, PARALLEL_REQUESTS, async (file) => {
    job.throwIfCancelled();
    const layout = await csvLayout(file, request);
    return layout ? [{ ...file, layout, isCompressed: await isGzip(file.path) }] : [];
  });
  return files.flat();
}

function checkRecord(
  { label, layout: { dialect, names } }: CsvFile,
  { text, line }: TextRecord,
): void {
  const cells = dialect.cells(text);
  const refuse = (cause: string): never => {
    throw new SiltError(
      'MALFORMED_CSV_RECORD',
      `Line ${line} of ${label} ${cause} The line starts: ${text.split(/[\r\n]/, 1)[0]!.slice(0, 100)}`,
    );
  };
  if (!dialect.isWellQuoted(text))
    refuse(
      'has a quoted value that is not closed, or has text after its closing quote. If quotes are escaped with a backslash, give that in the option escape; if they are plain text, set the option quote to the empty string.',
    );
  if (cells.length < names.length || cells.slice(names.length).some(Boolean))
    refuse(
      `has ${counted(cells.length, 'field')}, but the table in it has ${names.length}. Correct the line, or set the option sep, the option skipRows for lines above the table or the option footerRows for lines below it.`,
    );
}

/** The file's rows alone, with one kind of line end. A faulty row fails. */
async function* tidyText(
  file: CsvFile,
  { comment, footerRows = 0 }: ReadOptions,
): AsyncGenerator<string> {
  const { dialect, firstLine } = file.layout;
  const isRow = ({ text, line }: TextRecord): boolean =>
    line >= firstLine &&
    text.replaceAll(dialect.separator, '').trim() !== '' &&
    !isFence(text) &&
    !(comment && text.startsWith(comment));
  let held: TextRecord[] = [];
  for await (const batch of recordsOf(file, dialect.leavesOpen)) {
    held = held.concat(batch.filter(isRow));
    const rows = held.splice(0, Math.max(held.length - footerRows, 0));
    for (const row of rows) checkRecord(file, row);
    yield rows.map(({ text }) => `${text}\n`).join('');
  }
}

function cellSql(cell: string, { isSpaced }: CsvLayout, options: ReadOptions): string {
  const { ignoreLeadingWhiteSpace = isSpaced, ignoreTrailingWhiteSpace, nullValue } = options;
  const left = ignoreLeadingWhiteSpace ? `ltrim(${cell}, ' \t')` : cell;
  const trimmed = ignoreTrailingWhiteSpace ? `rtrim(${left}, ' \t')` : left;
  const text = trimmed === cell ? cell : `nullif(${trimmed}, '')`;
  return nullValue === undefined ? text : `nullif(${text}, ${quoteString(nullValue)})`;
}

function readGroup(
  files: readonly CsvFile[],
  offset: number,
  names: readonly string[],
  request: ReadRequest,
): string {
  const { layout, isCompressed, isTidied } = files[0]!;
  const { separator, quote, escape } = layout.dialect;
  const cells = layout.names.map((_, index) => `c${index}`);
  const positions = new Map(layout.names.map((name, index) => [name.toLowerCase(), index]));
  const items = names.map((name, index) => {
    const position = positions.get(name.toLowerCase());
    return `${position === undefined ? 'CAST(NULL AS VARCHAR)' : cellSql(cells[position]!, layout, request.options)} AS t${index}`;
  });
  const settings = [
    fileArguments(files, isCompressed),
    // The engine would go by the first line end, even one inside quotes.
    ...(isTidied ? ["new_line = '\\n'"] : []),
    `auto_detect = false, header = false, allow_quoted_nulls = false, skip = ${layout.skip}, max_line_size = ${MAX_RECORD_BYTES}, buffer_size = ${MAX_RECORD_BYTES}`,
    `delim = ${quoteString(separator)}, quote = ${quoteString(quote)}, escape = ${quoteString(escape)}`,
    `columns = {${cells.map((cell) => `${cell}: 'VARCHAR'`).join(', ')}}`,
  ];
  const isRow = `coalesce(${cells.map((cell) => `CASE WHEN ${cell} >= '!' OR trim(${cell}, ' \t') <> '' THEN true END`).join(', ')}, false)`;
  return `SELECT ${[...items, ...fileItems(files, offset, request)].join(', ')} FROM read_csv(${settings.join(', ')}) WHERE ${isRow}`;
}

/** Every column of every layout, in its first spelling. */
function allNames(layouts: readonly CsvLayout[]): string[] {
  const spellings = new Map<string, string>();
  for (const name of layouts.flatMap(({ names }) => names))
    if (!spellings.has(name.toLowerCase())) spellings.set(name.toLowerCase(), name);
  return [...spellings.values()];
}

/**
 * The engine's strict reader refuses some harmless lines, and its lenient one loses data. So after it
 * fails, `tidy` has it read copies without those lines, or else finds the line that is really at fault.
 */
export async function csvSource(
  job: Job,
  request: ReadRequest,
  tidy: boolean,
): Promise<TextSource> {
  const { options, known } = request;
  const originals = await withLayouts(job, request);
  const needsCopies = tidy || Boolean(options.comment) || Boolean(options.footerRows);
  const copies = needsCopies
    ? await rewritten(job, originals, (_, index) => tidyText(originals[index]!, options))
    : [];
  const read = originals.map((file, index) => ({
    ...file,
    original: file,
    ...(needsCopies && {
      path: copies[index]!.path,
      isCompressed: false,
      isTidied: true,
      layout: { ...file.layout, skip: 0 },
    }),
  }));
  const groups = readGroups(read, ({ layout: { dialect, skip, names, isSpaced }, isCompressed }) =>
    JSON.stringify([dialect.separator, skip, names, isSpaced, isCompressed]),
  );
  const names = allNames(groups.map(([file]) => file!.layout));
  const columns = names.map((name, index): TextColumn => ({
    name,
    sql: `t${index}`,
    type:
      findField(known, name)?.type ??
      (options.inferSchema === false || options.schema ? STRING : undefined),
    locate(file, value) {
      const { dialect, firstLine, names: own } = (file as CsvFile).layout;
      const position = own.findIndex((other) => sameName(other, name));
      return findRecord(
        recordsOf(file, dialect.leavesOpen),
        ({ text, line }) =>
          line >= firstLine && dialect.cells(text)[position]?.trim() === value.trim(),
      );
    },
  }));
  const reads = withOffsets(groups).map(([files, offset]) =>
    readGroup(files, offset, names, request),
  );
  return {
    files: groups.flat().map(({ original }) => original),
    rows: reads.join(' UNION ALL '),
    columns,
    separators: [...new Set(originals.map(({ layout }) => layout.dialect.separator))],
    fields: (conversionOf) =>
      columns.map((column) => {
        const { type, convert } = conversionOf(column);
        return { name: column.name, type, sql: convert(column.sql) };
      }),
  };
}
