import type { ColumnStatistics, FileLayout, Page, PartitionTotals } from '../protocol/survey.js';
import { arrayOf, DOUBLE, STRING } from '../protocol/types.js';
import { nativeCast } from './emit/quote.js';
import type { FileFact } from './file-filter.js';
import { asDoubles, figuresOf } from './figures.js';
import { fileFactsSql, filesSql } from './file-listing.js';
import type { FileListing } from './file-listing.js';
import type { FileChoice } from './file-pages.js';
import type { Job } from './job.js';

const TOTALS = {
  files: 'count(*)',
  bytes: 'coalesce(sum(size), 0)',
  rows: 'CASE WHEN count(records) = count(*) THEN coalesce(sum(records - coalesce(deleted, 0)), 0) END',
};
/** The first bar is for files under 4 KB and the last for those of 1 GB or more. Each is 4 times the one before. */
const HISTOGRAM_BOUNDS = [0, ...Array.from({ length: 10 }, (_, step) => 4096 * 4 ** step)];

export interface MeasuredLayout extends Omit<FileLayout, 'advice'> {
  /** Small files that share their partition with another, so that OPTIMIZE can merge them. */
  readonly mergeableFiles: number;
}

export async function measureLayout(
  job: Job,
  listing: FileListing,
  smallSize: number,
): Promise<MeasuredLayout> {
  const live = filesSql(listing);
  const terms = {
    ...TOTALS,
    partitions: listing.partitionColumns.length > 0 ? 'count(DISTINCT part)' : '0',
    filesWithVectors: 'count(deleted)',
    deletedRows: 'coalesce(sum(deleted), 0)',
    removedFiles: `(SELECT count(*) FROM ${filesSql(listing, true)})`,
    mergeableFiles: `(SELECT coalesce(sum(small), 0) FROM (SELECT count(*) AS small FROM ${live} WHERE size < ${smallSize} GROUP BY part) WHERE small > 1)`,
  };
  const totals = await figuresOf(job, terms, live);
  const bars = HISTOGRAM_BOUNDS.map((from, index): [number, string] => [
    from,
    `count(*) FILTER (size >= ${from} AND size < ${HISTOGRAM_BOUNDS[index + 1] ?? "'inf'"})`,
  ]);
  const counts = await figuresOf(job, Object.fromEntries(bars), live);
  return { ...totals, histogram: HISTOGRAM_BOUNDS.map((from) => ({ from, files: counts[from]! })) };
}

export async function pageOfPartitions(
  job: Job,
  listing: FileListing,
  { removed, offset, limit }: Pick<FileChoice, 'removed' | 'offset' | 'limit'>,
): Promise<Page<PartitionTotals>> {
  const files = filesSql(listing, removed);
  const { total } = await figuresOf(job, { total: 'count(DISTINCT part)' }, files);
  // Values are text in the log, where 10 would come before 9.
  const order = listing.partitionColumns.map(
    (_, index) => `TRY_CAST(part[${index + 1}] AS DOUBLE), part[${index + 1}]`,
  );
  const rows = await job.query(
    `SELECT part, ${asDoubles(Object.values(TOTALS))} FROM ${files} GROUP BY part ORDER BY ${[...order, 'part'].join(', ')} LIMIT ${limit} OFFSET ${offset}`,
    [arrayOf(STRING), DOUBLE, DOUBLE, DOUBLE],
  );
  return {
    total,
    items: rows.map(
      ([values, files, bytes, rows]) => ({ values, files, bytes, rows }) as PartitionTotals,
    ),
  };
}

/** A partition column has its value as both bounds, and no count of NULLs. */
export type ColumnFacts = readonly [low: FileFact, high: FileFact, nulls?: FileFact];

export async function totalColumns(
  job: Job,
  listing: FileListing,
  columns: readonly ColumnFacts[],
): Promise<Pick<ColumnStatistics, 'min' | 'max' | 'nulls'>[]> {
  if (columns.length === 0) return [];
  const facts = [...new Set(columns.flat())].filter((fact) => fact !== undefined);
  const nameOf = (fact: FileFact): string => `fact${facts.indexOf(fact)}`;
  const terms = columns.flatMap(([low, high, counted]) => {
    const nulls = counted
      ? nameOf(counted)
      : `CASE WHEN ${nameOf(low)} IS NULL THEN records ELSE 0 END`;
    const bound = (name: string, fact: FileFact): string =>
      `CASE WHEN bool_and(${counted ? `coalesce(${nameOf(fact)} IS NOT NULL OR ${nulls} = records OR records = 0, false)` : 'true'}) THEN ${name}(${nameOf(fact)}) END`;
    return [
      bound('min', low),
      bound('max', high),
      nativeCast(`CASE WHEN count(${nulls}) = count(*) THEN sum(${nulls}) END`, DOUBLE),
    ];
  });
  const live = filesSql(listing);
  const [row] = await job.query(
    `SELECT ${terms.join(', ')} FROM ${live} JOIN (${fileFactsSql(listing, live, facts)}) USING (position)`,
    columns.flatMap(([{ attribute }]) => [attribute.type, attribute.type, DOUBLE]),
  );
  return columns.map((_, index) => {
    const [min, max, nulls] = row!.slice(index * 3, index * 3 + 3);
    return {
      min: min?.toString() ?? null,
      max: max?.toString() ?? null,
      nulls: nulls as number | null,
    };
  });
}
