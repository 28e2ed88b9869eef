import {
  canEncodeSmall,
  encodeSmall,
  printPhysical,
  summarizeColumn,
} from '../engine/parquet/encode-small.js';
import type { Physical } from '../engine/values/physical.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import { encodePath } from '../protocol/actions.js';
import type { AddFile } from '../protocol/actions.js';
import { partitionText } from '../protocol/partition-path.js';
import { property } from '../protocol/properties.js';
import { serializeStatistics } from '../protocol/statistics.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { Field } from '../protocol/types.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { OperationContext } from '../table/context.js';
import { placeFile, statisticsColumns } from '../table/publish-files.js';
import { needsNoRowWork } from '../table/rules.js';
import { storedColumns } from '../table/write-files.js';
import { stageAppend } from './insert.js';

/** Above this many values the engine is faster. */
const MAX_SMALL_VALUES = 20_000;

/** Whether this many rows can be appended without the engine. */
export function suitsSmallAppend(table: TableDefinition, rowCount: number): boolean {
  const { fields } = table.schema;
  return (
    rowCount * fields.length <= MAX_SMALL_VALUES &&
    fields.every(({ type }) => canEncodeSmall(type)) &&
    table.partitionFields.every(({ type }) => type.kind !== 'binary') &&
    property(table.metadata, 'delta.parquet.compression.codec') === 'snappy' &&
    needsNoRowWork(table)
  );
}

interface Partition {
  readonly values: (string | null)[];
  readonly rows: number[];
}

type Columns = ReadonlyMap<Field, readonly Physical[]>;

function partitionsOf(
  { partitionFields }: TableDefinition,
  columns: Columns,
  rowCount: number,
): Partition[] {
  const partitions = new Map<string, Partition>();
  for (let row = 0; row < rowCount; row++) {
    const values = partitionFields.map((field) => {
      const value = columns.get(field)![row]!;
      return partitionText(value === null ? null : printPhysical(value, field.type), field.type);
    });
    const key = JSON.stringify(values);
    if (!partitions.has(key)) partitions.set(key, { values, rows: [] });
    partitions.get(key)!.rows.push(row);
  }
  return [...partitions.values()];
}

async function writePartition(
  transaction: Transaction,
  columns: Columns,
  { values, rows }: Partition,
): Promise<AddFile> {
  const { table, log } = transaction;
  const stored = storedColumns(table).map((field) => ({
    field: { ...field, name: table.physicalName(field) },
    fieldId: table.fieldId(field),
    values: rows.map((row) => columns.get(field)![row]!),
  }));
  const byName = new Map(stored.map((column) => [column.field.name, column]));
  const stats = serializeStatistics(statisticsColumns(transaction), rows.length, ([name]) => {
    const column = byName.get(name!)!;
    return summarizeColumn(column.values, column.field.type);
  });
  const { name, partitionValues } = placeFile(transaction, values);
  const location = `${log.location}/${name}`;
  transaction.wrote([location]);
  const { size, modificationTime } = await log.environment.storage.put(
    location,
    await encodeSmall(stored),
  );
  return {
    path: encodePath(name),
    partitionValues,
    size,
    modificationTime,
    dataChange: true,
    stats,
  };
}

/**
 * Appends checked values, one list for each column of a table that `suitsSmallAppend`. Gives
 * undefined if one breaks NOT NULL, so that the usual path can refuse the batch in its own words.
 */
export async function appendSmall(
  { job }: OperationContext,
  transaction: Transaction,
  values: readonly (readonly Physical[])[],
): Promise<WriteResult | undefined> {
  const { table } = transaction;
  const columns = new Map(table.schema.fields.map((field, index) => [field, values[index]!]));
  const hasNull = (field: Field): boolean =>
    columns
      .get(field)!
      .some((value) => value === null || (value === '' && table.partitionFields.includes(field)));
  if (table.schema.fields.some((field) => !field.nullable && hasNull(field))) return undefined;
  transaction.assertWritable();
  const partitions = partitionsOf(table, columns, values[0]!.length);
  const added = await mapConcurrently(partitions, PARALLEL_REQUESTS, (partition) =>
    writePartition(transaction, columns, partition),
  );
  const { operation, actions } = stageAppend(added);
  return transaction.commit(job, operation, actions);
}
