import { decodePath } from '../protocol/actions.js';
import type { FilePage, ListedFile } from '../protocol/survey.js';
import { arrayOf, DOUBLE, isDatetime, isNumeric, LONG, STRING } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { newAttribute } from '../sql/expression.js';
import { filter, select } from '../sql/plan.js';
import { columnName, nativeCast, stringList } from './emit/quote.js';
import { figuresOf } from './figures.js';
import type { FileFact, FileFilter } from './file-filter.js';
import { fileFactsSql, filesSql } from './file-listing.js';
import type { FileListing } from './file-listing.js';
import type { Job } from './job.js';
import type { Value } from './values/decode.js';

export interface FileChoice {
  readonly removed?: boolean;
  readonly partition?: readonly (string | null)[];
  /** Only the files that a query reads, or only those that it skips. */
  readonly show?: 'read' | 'skipped';
  readonly order?: 'partition' | 'size' | 'time' | 'range';
  readonly offset: number;
  readonly limit: number;
}

export interface FilePageQuery extends FileChoice {
  /** A column's least and greatest value in each file. */
  readonly bounds?: readonly [FileFact, FileFact];
  /** The test of partition values alone, and the whole test. An absent one keeps every file. */
  readonly tests?: { readonly partitions?: FileFilter; readonly whole?: FileFilter };
}

const ORDERS = {
  partition: 'part, "time"',
  size: 'size DESC',
  time: '"time" DESC',
  range: 'low, high',
};

async function passesSql(
  job: Job,
  listing: FileListing,
  files: string,
  test: FileFilter | undefined,
): Promise<string> {
  if (!test) return 'true';
  const position = newAttribute('position', LONG);
  const output = [position, ...test.facts.map(({ attribute }) => attribute)];
  const sql = `FROM (${fileFactsSql(listing, files, test.facts)}) AS facts(${output.map(columnName).join(', ')})`;
  return `position IN (${await job.compile(select(filter({ kind: 'native', sql, output }, test.condition), [position]))})`;
}

/** Numbers and times are placed by their value, and anything else by its rank. */
function placesSql(table: string, type: DataType): string {
  const bounds = `(SELECT low AS bound FROM ${table} UNION SELECT high FROM ${table}) WHERE bound IS NOT NULL`;
  const measure = isNumeric(type)
    ? 'CAST(bound AS DOUBLE)'
    : isDatetime(type)
      ? 'epoch(bound)'
      : 'rank() OVER (ORDER BY bound)';
  const place =
    '(measure - min(measure) OVER ()) / nullif(max(measure) OVER () - min(measure) OVER (), 0)';
  return `SELECT bound, CAST(${place} AS DOUBLE) AS place FROM (SELECT bound, ${measure} AS measure FROM ${bounds}) WHERE isfinite(CAST(measure AS DOUBLE))`;
}

function listedFile(row: Value[]): ListedFile {
  const [path, partition, bytes, time, rows, deletedRows, skippedBy, min, max, start, end] = row;
  const range =
    min === null || max === null
      ? undefined
      : { min: String(min), max: String(max), start: start ?? 0, end: end ?? 1 };
  return {
    path: decodePath(path as string),
    partition,
    bytes,
    time,
    rows,
    deletedRows,
    skippedBy,
    range,
  } as ListedFile;
}

async function judgedFilesSql(
  job: Job,
  listing: FileListing,
  { removed, partition, bounds, tests }: FilePageQuery,
): Promise<string> {
  const all = filesSql(listing, removed);
  const files = partition
    ? `(FROM ${all} WHERE part = CAST(${stringList(partition)} AS VARCHAR[]))`
    : all;
  const [inPartition, isRead] = [
    await passesSql(job, listing, files, tests?.partitions),
    await passesSql(job, listing, files, tests?.whole),
  ];
  const verdict = `CASE WHEN ${isRead} THEN NULL WHEN ${inPartition} THEN 'statistics' ELSE 'partition' END`;
  const none = nativeCast('NULL', DOUBLE);
  const source = bounds
    ? `${files} JOIN (${fileFactsSql(listing, files, bounds)}) USING (position)`
    : files;
  return `SELECT path, part, size, "time", records, deleted, ${verdict} AS skipped, ${bounds ? 'fact0' : none} AS low, ${bounds ? 'fact1' : none} AS high FROM ${source}`;
}

export async function pageOfFiles(
  job: Job,
  listing: FileListing,
  query: FilePageQuery,
): Promise<FilePage> {
  const { show, order = 'partition', offset, limit, bounds, tests } = query;
  const table = job.temporaryTable();
  await job.query(`CREATE TABLE ${table} AS ${await judgedFilesSql(job, listing, query)}`);
  const shown = show && tests ? `skipped IS ${show === 'read' ? '' : 'NOT'} NULL` : 'true';
  const terms = {
    total: `count(*) FILTER (${shown})`,
    read: 'count(*) FILTER (skipped IS NULL)',
    byPartition: "count(*) FILTER (skipped = 'partition')",
    byStatistics: "count(*) FILTER (skipped = 'statistics')",
    bytesRead: 'coalesce(sum(size) FILTER (skipped IS NULL), 0)',
    bytes: 'coalesce(sum(size), 0)',
  };
  const { total, ...skipping } = await figuresOf(job, terms, table);
  const type = bounds?.[0].attribute.type ?? DOUBLE;
  const ordering = `ORDER BY ${ORDERS[order]}, path`;
  const rows = await job.query(
    `WITH places AS MATERIALIZED (${placesSql(table, type)})
     SELECT page.*, lows.place, highs.place FROM (FROM ${table} WHERE ${shown} ${ordering} LIMIT ${limit} OFFSET ${offset}) page
     LEFT JOIN places lows ON lows.bound = low LEFT JOIN places highs ON highs.bound = high ${ordering}`,
    [STRING, arrayOf(STRING), DOUBLE, DOUBLE, DOUBLE, DOUBLE, STRING, type, type, DOUBLE, DOUBLE],
  );
  return {
    total,
    items: rows.map(listedFile),
    skipping: tests && skipping,
  };
}
