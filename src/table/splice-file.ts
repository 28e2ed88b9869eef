
import type { Job } from '../engine/job.js';
import { leavesOf, readFooter, sizeOf } from '../engine/parquet/footer.js';
import type { Footer, RowGroup } from '../engine/parquet/footer.js';
import { hasPortableChunks, holdsOnly, layoutKey } from '../engine/parquet/layout.js';
import { spliceParquet } from '../engine/parquet/splice.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import type { Field } from '../protocol/types.js';

import type { Plan } from '../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { localPaths } from '../storage/local-copies.js';
import { resolveLoggedPath } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { publishFiles } from './publish-files.js';
import { rowTracking } from './row-tracking.js';
import {
  encodeRows,
  partitionValuesOf,
  physicalFields,
  pickColumns,
  stagingFolder,
  storedColumns,
} from './write-files.js';

/** Positions of rows in a file. `end` is exclusive. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

export interface FileChange {
  /** Ranges, in order of their starts, that cover the rows that change or go. */
  readonly changed: readonly RowRange[];
  /** Work a row group at a time even if little can be copied. */
  readonly piecewise?: boolean;
  /** The only columns that change, if no row goes. */
  readonly columns?: readonly Field[];
  /**
   * What a row group becomes. With `columns`, those columns of every row, in order. Without, the
   * table's columns for any rows of the same partition. No rule is checked.
   */
  rows(range: RowRange): Promise<Plan>;
}

/** Below this, one query that re-encodes everything beats a query for each row group. */
const MIN_COPIED_SHARE = 1 / 3;

/** A query on one row group keeps about one core busy. Node runs at most four at a time. */
export const PARALLEL_QUERIES = 3;

/** Each file's footer, or undefined where it cannot be read. */
export async function readFooters(
  job: Job,
  { snapshot }: Transaction,
  files: readonly AddFile[],
): Promise<(Footer | undefined)[]> {
  const wanted = files.map(({ path, size }) => ({
    location: resolveLoggedPath(snapshot.location, path),
    size,
  }));
  return mapConcurrently(
    await localPaths(snapshot.storage, job, wanted),
    PARALLEL_REQUESTS,
    (path) => readFooter(path),
  );
}

/** The files' footers, if each file's chunks are all live data that can move to a new file as they are. */
export async function spliceableFooters(
  job: Job,
  transaction: Transaction,
  files: readonly AddFile[],
): Promise<Footer[] | undefined> {
  const { table } = transaction;
  // Row ids follow from a row's place, so moving it means storing them in a new column.
  if (rowTracking(table) || files.some(({ deletionVector }) => deletionVector)) return undefined;
  const stored = storedColumns(table);
  const fields = physicalFields(table, stored);
  const partitions = table.partitionFields
    .filter((field) => stored.includes(field))
    .map((field) => table.physicalName(field));
  const footers = await readFooters(job, transaction, files);
  const fits = (footer: Footer | undefined): footer is Footer =>
    footer !== undefined &&
    hasPortableChunks(footer) &&
    holdsOnly(footer, fields) &&
    partitions.every((name) => footer.schema.children.some((child) => child.name === name));
  return footers.every(fits) ? footers : undefined;
}

/** Builds and publishes the files that some footers describe, in one partition. */
export async function publishSpliced(
  context: OperationContext,
  transaction: Transaction,
  footers: readonly Footer[],
  { partitionValues, dataChange }: Pick<AddFile, 'partitionValues' | 'dataChange'>,
): Promise<AddFile[]> {
  const { table } = transaction;
  const folder = await stagingFolder(context, transaction);
  const fields = physicalFields(table, storedColumns(table));
  const files = await mapConcurrently(footers, PARALLEL_QUERIES, async (footer) => ({
    ...(await spliceParquet(context.job, folder, footer, fields)),
    partitionValues: partitionValuesOf(table, partitionValues),
  }));
  return publishFiles(context, transaction, files, { dataChange });
}

/** The row groups that overlap one of the ranges, each with its rows. */
function overlapping({ rowGroups }: Footer, ranges: readonly RowRange[]): Map<RowGroup, RowRange> {
  const touched = new Map<RowGroup, RowRange>();
  let end = 0;
  let next = 0;
  for (const group of rowGroups) {
    const start = end;
    end += group.rowCount;
    while (next < ranges.length && ranges[next]!.end <= start) next++;
    if (next < ranges.length && ranges[next]!.start < end) touched.set(group, { start, end });
  }
  return touched;
}

/** The positions among a row group's chunks of those that store these top-level columns, in their order. */
function chunkPositions({ schema }: Footer, names: readonly string[]): number[] {
  const positions = new Map(leavesOf(schema).map((leaf, index) => [leaf, index]));
  return names.flatMap((name) =>
    schema.children
      .filter((child) => child.name === name)
      .flatMap(leavesOf)
      .map((leaf) => positions.get(leaf)!),
  );
}

/** An old row group with the chunks of a re-encoded `piece` in place. Undefined if they do not fit. */
function merge(
  base: Footer,
  old: RowGroup,
  piece: Footer,
  keepsRows: boolean,
): RowGroup[] | undefined {
  const layouts = new Map(base.schema.children.map((child) => [child.name, layoutKey(child)]));
  if (piece.schema.children.some((child) => layouts.get(child.name) !== layoutKey(child)))
    return undefined;
  const positions = chunkPositions(
    base,
    piece.schema.children.map(({ name }) => name),
  );
  const linesUp = keepsRows
    ? piece.rowGroups[0]?.rowCount === old.rowCount
    : positions.length === old.chunks.length;
  if (!linesUp) return undefined;
  return piece.rowGroups.map(({ rowCount, chunks }) => {
    const merged = [...old.chunks];
    positions.forEach((position, index) => (merged[position] = chunks[index]!));
    return { rowCount, chunks: merged };
  });
}

/**
 * Rewrites a data file by re-encoding only the row groups and columns that change, and copying
 * the rest as bytes. Undefined if that is unsafe or not worth it: rewrite it in full then.
 */
export async function spliceDataFile(
  context: OperationContext,
  transaction: Transaction,
  file: AddFile,
  change: FileChange,
): Promise<AddFile | undefined> {
  const { job } = context;
  const { table } = transaction;
  const { columns } = change;
  if (columns?.some((field) => table.partitionFields.includes(field) || field.type.kind === 'void'))
    return undefined;
  const [base] = (await spliceableFooters(job, transaction, [file])) ?? [];
  if (!base || (!columns && base.rowGroups.length < 2)) return undefined;
  const touched = overlapping(base, change.changed);
  const encoded = columns ?? storedColumns(table);
  const positions = chunkPositions(
    base,
    encoded.map((field) => table.physicalName(field)),
  );
  const replaced = [...touched.keys()].flatMap(({ chunks }) =>
    positions.map((position) => chunks[position]!),
  );
  const copiesLittle =
    sizeOf(replaced) >
    (1 - MIN_COPIED_SHARE) * sizeOf(base.rowGroups.flatMap(({ chunks }) => chunks));
  if (copiesLittle && !(change.piecewise && base.rowGroups.length > 1)) return undefined;

  const folder = await stagingFolder(context, transaction);
  let fits = true;
  const rowGroups = await mapConcurrently(base.rowGroups, PARALLEL_QUERIES, async (old) => {
    const range = touched.get(old);
    if (!range || !fits) return [old];
    const rows = pickColumns(await change.rows(range), columns ?? table.schema.fields, encoded);
    const [written] = await encodeRows(context, table, rows, encoded, {
      folder,
      rowGroupRows: 2 * old.rowCount + 1,
    });
    const merged = written
      ? merge(base, old, (await readFooter(written.localPath))!, columns !== undefined)
      : columns
        ? undefined
        : [];
    fits &&= merged !== undefined;
    return merged ?? [];
  });
  if (!fits || rowGroups.every((groups) => groups.length === 0)) return undefined;
  const [added] = await publishSpliced(
    context,
    transaction,
    [{ ...base, rowGroups: rowGroups.flat() }],
    { ...file, dataChange: true },
  );
  return added;
}
