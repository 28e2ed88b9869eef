import { copyParquet } from '../engine/parquet/copy-files.js';
import { ROW_GROUP_ROWS, writeParquet } from '../engine/parquet/write.js';
import type { ParquetWrite, WrittenFile } from '../engine/parquet/write.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { indexedColumns, physicalRowCount } from '../protocol/statistics.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { mapFields, structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import { column } from '../sql/expression.js';
import { named, project, select } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { OperationContext } from './context.js';
import { publishFiles } from './publish-files.js';
import type { PublishOptions } from './publish-files.js';
import { enforceRules } from './rules.js';
import { stagedFilesIn, wholeFilesIn } from './whole-files.js';

export interface WriteOptions extends PublishOptions {
  /** For rows that were checked before, or are carried over. Rows that only move are never checked. */
  readonly skipRules?: boolean;
  /** One file for each partition, however large. In a table without partitions, rows keep their order. */
  readonly singleFile?: boolean;
  /** The partition that every row is in. With `singleFile`, rows then keep their order. */
  readonly partition?: AddFile['partitionValues'];
  /** Overrides the table's target file size. */
  readonly targetSize?: number;
  /** See `rowGroupRowsLike`. */
  readonly rowGroupRows?: number;
  /** More columns to store, which follow the table's in the rows: row ids, or a change type. */
  readonly extraFields?: readonly Field[];
  /** The rows end with one more column, which is not stored. Rows that differ in it never share a file. */
  readonly split?: boolean;
}

const STORED_ROW_GROUP_BYTES = 32 << 20;

/** The columns that new data files store. */
export function storedColumns(table: TableDefinition): readonly Field[] {
  return supportsFeature(table.protocol, 'materializePartitionColumns')
    ? table.schema.fields
    : table.dataFields;
}

/** Fields under their names in data files, at every depth. */
export function physicalFields(table: TableDefinition, fields: readonly Field[]): readonly Field[] {
  return mapFields(structOf(fields), (field) => ({ ...field, name: table.physicalName(field) }))
    .fields;
}

/** A logged partition's values, in the order of the table's partition columns. */
export function partitionValuesOf(
  table: TableDefinition,
  partition: AddFile['partitionValues'],
): (string | null)[] {
  return table.partitionFields.map((field) => partition[table.physicalName(field)] || null);
}

/** Equal for the files of one partition. */
export function partitionKey(table: TableDefinition, file: AddFile): string {
  return JSON.stringify(partitionValuesOf(table, file.partitionValues));
}

/** A local folder for files in the making. It is deleted when the statement ends. */
export async function stagingFolder(
  { job, environment }: OperationContext,
  { log }: Transaction,
): Promise<string> {
  const folder = await environment.storage.createStagingFolder(log.location);
  job.defer(() => environment.storage.deleteFolder(folder));
  return folder;
}

/** Encodes rows in a table's way. They have `columns`, and then any that split them into files. */
export async function encodeRows(
  { job }: OperationContext,
  table: TableDefinition,
  rows: Plan,
  columns: readonly Field[],
  options: Pick<ParquetWrite, 'folder' | 'targetSize' | 'rowGroupRows'>,
): Promise<WrittenFile[]> {
  const fields = physicalFields(table, columns);
  const typed = project(
    rows,
    rows.output.map((attribute, index) =>
      named(attribute.name, castTo(column(attribute), (fields[index] ?? attribute).type)),
    ),
  );
  const write: ParquetWrite = {
    ...options,
    fields,
    partitionCount: rows.output.length - fields.length,
    fieldId: (field) => table.fieldId(field),
    codec: property(table.metadata, 'delta.parquet.compression.codec'),
  };
  const sources = wholeFilesIn(
    typed,
    fields.map(({ name }) => name),
  );
  return (
    (sources && (await copyParquet(job, sources, write, indexedColumns(table, [])))) ??
    writeParquet(job, typed, write)
  );
}

/** Picks fields from rows that have the columns `all`. */
export function pickColumns(rows: Plan, all: readonly Field[], wanted: readonly Field[]): Plan {
  const positions = new Map(all.map((field, index) => [field, index]));
  const items = wanted.map((field) =>
    named(field.name, castTo(column(rows.output[positions.get(field)!]!), field.type)),
  );
  return project(rows, [
    ...items,
    ...rows.output.slice(all.length).map((key) => named(key.name, column(key))),
  ]);
}

/** Writes rows that have exactly the table's columns. Nothing is in the table until it commits. */
export async function writeDataFiles(
  context: OperationContext,
  transaction: Transaction,
  rows: Plan,
  options: WriteOptions = {},
): Promise<AddFile[]> {
  const { table } = transaction;
  const { extraFields = [], partition, singleFile } = options;
  const staged = stagedFilesIn(rows, table)?.map((file) => ({ ...file, partitionValues: [] }));
  if (staged && !options.folder) return publishFiles(context, transaction, staged, options);
  const isChecked = options.skipRules === true || options.dataChange === false;
  const checked = isChecked ? rows : await enforceRules(context, table, rows);
  const all = [...table.schema.fields, ...extraFields];
  const wanted = select(checked, checked.output.slice(0, all.length + (options.split ? 1 : 0)));
  const stored = [...storedColumns(table), ...extraFields];
  const keyed = pickColumns(wanted, all, [...stored, ...(partition ? [] : table.partitionFields)]);
  const files = await encodeRows(context, table, keyed, stored, {
    folder: await stagingFolder(context, transaction),
    rowGroupRows: options.rowGroupRows,
    targetSize: singleFile
      ? undefined
      : (options.targetSize ?? property(table.metadata, 'delta.targetFileSize')),
  });
  const placed = partition
    ? files.map((file) => ({ ...file, partitionValues: partitionValuesOf(table, partition) }))
    : files;
  return publishFiles(context, transaction, placed, options);
}

export function totalBytes(files: readonly { readonly size?: number }[]): number {
  return files.reduce((sum, { size = 0 }) => sum + size, 0);
}

export function totalRows(files: readonly AddFile[]): number {
  return files.reduce((sum, file) => sum + (physicalRowCount(file) ?? 0), 0);
}

/** The rows of a row group, for rows like those of these files. Wide rows get fewer, to bound memory. */
export function rowGroupRowsLike(files: readonly AddFile[]): number {
  const fitting = Math.ceil((STORED_ROW_GROUP_BYTES * totalRows(files)) / totalBytes(files));
  return Math.min(fitting || ROW_GROUP_ROWS, ROW_GROUP_ROWS);
}

/** Spark's metrics for a plain write. */
export function writeMetrics(files: readonly AddFile[]): Record<string, number> {
  return {
    numFiles: files.length,
    numOutputRows: totalRows(files),
    numOutputBytes: totalBytes(files),
  };
}
