import type { WrittenFile } from '../engine/parquet/write.js';
import type { Transaction } from '../log/transaction.js';
import { encodePath } from '../protocol/actions.js';
import type { AddFile } from '../protocol/actions.js';
import { clusteringColumns } from '../protocol/clustering.js';
import type { FieldPath } from '../protocol/clustering.js';
import { partitionFolder } from '../protocol/partition-path.js';
import { property } from '../protocol/properties.js';
import { hasBounds, indexedColumns, serializeStatistics } from '../protocol/statistics.js';
import type { IndexedColumn } from '../protocol/statistics.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { toLoggedPath } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { measureFiles, pathKey } from './measure-files.js';

export interface PublishOptions {
  /** False when the rows only move, as in compaction. */
  readonly dataChange?: boolean;
  /** A folder below the table's, with a trailing slash. */
  readonly folder?: string;
  /** The clustering columns, if this transaction sets them. */
  readonly clustering?: readonly FieldPath[];
}

/** The columns for which a transaction's new files get statistics. */
export function statisticsColumns(
  { table, snapshot }: Transaction,
  clustering?: readonly FieldPath[],
): IndexedColumn[] {
  return indexedColumns(table, clustering ?? clusteringColumns(table, snapshot.state.domains));
}

/** Where a new data file goes, below the table's folder, and the partition that it belongs to. */
export function placeFile(
  { table, log }: Transaction,
  values: WrittenFile['partitionValues'],
  index = 0,
): { name: string; partitionValues: AddFile['partitionValues'] } {
  const partitionValues = Object.fromEntries(
    table.partitionFields.map((field, position) => [
      table.physicalName(field),
      values[position] ?? null,
    ]),
  );
  const codec = property(table.metadata, 'delta.parquet.compression.codec');
  const name = `part-${String(index).padStart(5, '0')}-${log.environment.uuid()}.${codec}.parquet`;
  return { name: partitionFolder(partitionValues) + name, partitionValues };
}

function lacksBounds(file: WrittenFile, { physicalPath, type }: IndexedColumn): boolean {
  if (!hasBounds(type)) return false;
  const summary = file.summaryOf(physicalPath);
  return summary?.max === undefined && summary?.nullCount !== file.rowCount;
}

/** Each file's `stats`. Columns are read back where the writer gave no bounds, as for some long strings. */
async function statisticsOf(
  { job }: OperationContext,
  { table, snapshot }: Transaction,
  files: readonly WrittenFile[],
  columns: readonly IndexedColumn[],
): Promise<string[]> {
  const unknown = columns.filter((column) => files.some((file) => lacksBounds(file, column)));
  const incomplete = files.filter((file) => unknown.some((column) => lacksBounds(file, column)));
  const staged = incomplete.map(({ localPath }) => ({
    path: toLoggedPath(localPath),
    size: 0,
    partitionValues: {},
  }));
  const measurements =
    staged.length > 0 ? await measureFiles(job, snapshot, table, staged, unknown) : [];
  const measured = new Map(incomplete.map((file, index) => [file, measurements[index]!.summaries]));
  return files.map((file) =>
    serializeStatistics(
      columns,
      file.rowCount,
      (path) => measured.get(file)?.get(pathKey(path)) ?? file.summaryOf(path),
    ),
  );
}

/** Moves staged files into the table's folder, and describes them for the log. */
export async function publishFiles(
  context: OperationContext,
  transaction: Transaction,
  files: readonly WrittenFile[],
  { dataChange = true, folder = '', clustering }: PublishOptions = {},
): Promise<AddFile[]> {
  const statistics = await statisticsOf(
    context,
    transaction,
    files,
    statisticsColumns(transaction, clustering),
  );
  return mapConcurrently(files, PARALLEL_REQUESTS, async (file, index) => {
    context.job.throwIfCancelled();
    const { name, partitionValues } = placeFile(transaction, file.partitionValues, index);
    const location = `${transaction.log.location}/${folder}${name}`;
    const { size, modificationTime } = await transaction.addFile(location, file.localPath);
    return {
      path: encodePath(folder + name),
      partitionValues,
      size,
      modificationTime,
      dataChange,
      stats: statistics[index],
    };
  });
}
