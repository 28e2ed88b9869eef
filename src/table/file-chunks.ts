import type { Job } from '../engine/job.js';
import { readFooter } from '../engine/parquet/footer.js';
import type { Footer } from '../engine/parquet/footer.js';
import { hasPortableChunks, holdsOnly } from '../engine/parquet/layout.js';
import { spliceParquet } from '../engine/parquet/splice.js';
import { isStored } from '../engine/parquet/stored-values.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { Field } from '../protocol/types.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { localPaths } from '../storage/local-copies.js';
import { resolveLoggedPath } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { publishFiles } from './publish-files.js';
import { rowTracking } from './row-tracking.js';
import { partitionValuesOf, physicalFields, stagingFolder, storedColumns } from './write-files.js';

// A table's data files as column chunks, from which new files can be built without decoding.

/** With less of a file than this to copy, it is quicker to re-encode everything. */
export const MIN_COPIED_SHARE = 1 / 3;

const PARALLEL_COPIES = 4;

/** Each file's footer, or undefined where it cannot be read. */
export async function readFooters(
  job: Job,
  { snapshot }: Transaction,
  files: readonly AddFile[],
): Promise<(Footer | undefined)[]> {
  const wanted = files.map(({ path, size, modificationTime }) => ({
    location: resolveLoggedPath(snapshot.location, path),
    size,
    modificationTime,
  }));
  return mapConcurrently(
    await localPaths(snapshot.storage, job, wanted),
    PARALLEL_REQUESTS,
    (path) => readFooter(path),
  );
}

/** Whether each of these columns has chunks of its own in a data file. */
export function canReplaceChunks(table: TableDefinition, columns: readonly Field[]): boolean {
  return columns.every((field) => isStored(field) && !table.partitionFields.includes(field));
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

/** Builds and publishes the files that some footers describe. */
export async function publishSpliced(
  context: OperationContext,
  transaction: Transaction,
  footers: readonly (Footer & Pick<AddFile, 'partitionValues'>)[],
  dataChange: boolean,
): Promise<AddFile[]> {
  const { table } = transaction;
  const folder = await stagingFolder(context, transaction);
  const fields = physicalFields(table, storedColumns(table));
  const files = await mapConcurrently(footers, PARALLEL_COPIES, async (footer) => ({
    ...(await spliceParquet(context.job, folder, footer, fields)),
    partitionValues: partitionValuesOf(table, footer.partitionValues),
  }));
  return publishFiles(context, transaction, files, { dataChange });
}
