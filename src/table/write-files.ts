import { writeParquet } from '../engine/parquet/write.js';
import type { WrittenFile } from '../engine/parquet/write.js';
import type { Transaction } from '../log/transaction.js';
import { encodePath } from '../protocol/actions.js';
import type { AddFile } from '../protocol/actions.js';
import { partitionFolder } from '../protocol/partition-path.js';
import { property } from '../protocol/properties.js';
import { indexedColumns, physicalRowCount, serializeStatistics } from '../protocol/statistics.js';
import { mapFields, structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import { column } from '../sql/expression.js';
import { named, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { OperationContext } from './context.js';
import { enforceRules } from './rules.js';

export interface WriteOptions {
  /** False when the rows only move, as in compaction. They are then not checked again. */
  readonly dataChange?: boolean;
  /** One file for each partition, however large. */
  readonly singleFile?: boolean;
  /** Overrides the table's target file size. */
  readonly targetSize?: number;
  /** More columns to store, which follow the table's in the rows: row ids, or a change type. */
  readonly extraFields?: readonly Field[];
  /** A folder below the table's, with a trailing slash. */
  readonly folder?: string;
}

/** Moves staged files into the table's folder, and describes them for the log. */
export function publishFiles(
  { environment }: OperationContext,
  transaction: Transaction,
  files: readonly WrittenFile[],
  options: WriteOptions = {},
): Promise<AddFile[]> {
  const { table, log } = transaction;
  const indexed = indexedColumns(table);
  const codec = property(table.metadata, 'delta.parquet.compression.codec');
  return mapConcurrently(files, PARALLEL_REQUESTS, async (file, index) => {
    const partitionValues = Object.fromEntries(
      table.partitionFields.map((field, position) => [
        table.physicalName(field),
        file.partitionValues[position] ?? null,
      ]),
    );
    const path = `${options.folder ?? ''}${partitionFolder(partitionValues)}part-${String(index).padStart(5, '0')}-${environment.uuid()}.${codec}.parquet`;
    const { size, modificationTime } = await environment.storage.upload(
      file.localPath,
      `${log.location}/${path}`,
    );
    const stats = serializeStatistics(indexed, file.rowCount, file.summaryOf);
    return {
      path: encodePath(path),
      partitionValues,
      size,
      modificationTime,
      dataChange: options.dataChange ?? true,
      stats,
    };
  });
}

/** Writes rows that have exactly the table's columns. Nothing is in the table until it commits. */
export async function writeDataFiles(
  context: OperationContext,
  transaction: Transaction,
  rows: Plan,
  options: WriteOptions = {},
): Promise<AddFile[]> {
  const { job, environment } = context;
  const { table } = transaction;
  const { extraFields = [] } = options;
  const checked = options.dataChange === false ? rows : await enforceRules(context, table, rows);
  const all = [...table.schema.fields, ...extraFields];
  const stored = [...table.dataFields, ...extraFields];
  const { fields } = mapFields(structOf(stored), (field) => ({
    ...field,
    name: table.physicalName(field),
  }));
  const items = [...stored, ...table.partitionFields].map((field, index) =>
    named(
      field.name,
      castTo(column(checked.output[all.indexOf(field)]!), (fields[index] ?? field).type),
    ),
  );

  const folder = await environment.storage.createStagingFolder(transaction.log.location);
  job.defer(() => environment.storage.deleteFolder(folder));
  const files = await writeParquet(job, project(checked, items), {
    folder,
    fields,
    partitionCount: table.partitionFields.length,
    fieldId: (field) => table.fieldId(field),
    codec: property(table.metadata, 'delta.parquet.compression.codec'),
    targetSize: options.singleFile
      ? undefined
      : (options.targetSize ?? property(table.metadata, 'delta.targetFileSize')),
  });
  return publishFiles(context, transaction, files, options);
}

export function totalBytes(files: readonly { readonly size?: number }[]): number {
  return files.reduce((sum, { size = 0 }) => sum + size, 0);
}

export function totalRows(files: readonly AddFile[]): number {
  return files.reduce((sum, file) => sum + (physicalRowCount(file) ?? 0), 0);
}

/** Spark's metrics for a plain write. */
export function writeMetrics(files: readonly AddFile[]): Record<string, number> {
  return {
    numFiles: files.length,
    numOutputRows: totalRows(files),
    numOutputBytes: totalBytes(files),
  };
}
