import { isDeepStrictEqual } from 'node:util';
import type { Job } from '../engine/job.js';
import type { Physical } from '../engine/values/physical.js';
import { printPhysical } from '../engine/values/text.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import { encodePath } from '../protocol/actions.js';
import type { AddFile } from '../protocol/actions.js';
import { partitionText } from '../protocol/partition-path.js';
import { serializeStatistics } from '../protocol/statistics.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { Field } from '../protocol/types.js';
import { Batcher } from '../storage/batcher.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { OperationContext } from '../table/context.js';
import { takesValues, valueWriter } from '../table/given-rows.js';
import { placeFile, statisticsColumns } from '../table/publish-files.js';
import { storedColumns } from '../table/write-files.js';
import { stageAppend } from './insert.js';

/** Above this many values, or this much text and binary, rows are not worth holding back for company. */
const MAX_SMALL_VALUES = 20_000;
const MAX_SMALL_BYTES = 1 << 20;

/** Whether this many rows can be appended without the engine. */
export function suitsSmallAppend(table: TableDefinition, rowCount: number): boolean {
  const { fields } = table.schema;
  return (
    rowCount * fields.length <= MAX_SMALL_VALUES &&
    table.partitionFields.every(({ type }) => type.kind !== 'binary') &&
    takesValues(table)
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
  const stored = storedColumns(table).map((field) => rows.map((row) => columns.get(field)![row]!));
  const { bytes, summaryOf } = await valueWriter(table).encode(stored, rows.length);
  const stats = serializeStatistics(statisticsColumns(transaction), rows.length, summaryOf);
  const { name, partitionValues } = placeFile(transaction, values);
  const { size, modificationTime } = await transaction.addFile(`${log.location}/${name}`, bytes);
  return {
    path: encodePath(name),
    partitionValues,
    size,
    modificationTime,
    dataChange: true,
    stats,
  };
}

interface Append {
  readonly job: Job;
  readonly transaction: Transaction;
  /** A list for each column. */
  readonly values: readonly (readonly Physical[])[];
}

/** Writes the rows of them all in the transaction of the first. */
function writeTogether(appends: readonly Append[]): Promise<AddFile[]> {
  const { transaction } = appends[0]!;
  const { table } = transaction;
  const columns = new Map(
    table.schema.fields.map((field, index) => [
      field,
      appends.flatMap(({ values }) => values[index]!),
    ]),
  );
  const rowCount = appends.reduce((sum, { values }) => sum + values[0]!.length, 0);
  return mapConcurrently(partitionsOf(table, columns, rowCount), PARALLEL_REQUESTS, (partition) =>
    writePartition(transaction, columns, partition),
  );
}

function commit({ job, transaction }: Append, added: readonly AddFile[]): Promise<WriteResult> {
  const { operation, actions } = stageAppend(added);
  return transaction.commit(job, operation, actions);
}

/** Undefined if a file cannot be written, which may be the fault of only one of them. */
async function commitTogether(appends: readonly Append[]): Promise<WriteResult | undefined> {
  const first = appends[0]!;
  let added: AddFile[];
  try {
    added = await writeTogether(appends);
  } catch (error) {
    if (appends.length === 1) throw error;
    await first.transaction.abandon();
    return undefined;
  }
  return commit(first, added);
}

interface Queue {
  readonly table: TableDefinition;
  readonly batcher: Batcher<Append, WriteResult | undefined>;
}

const queues = new WeakMap<DeltaLog, Queue>();

/** Only appends that were checked against the same definition can share a commit. */
function queueFor({ log, table }: Transaction): Queue {
  const known = queues.get(log);
  if (known && isDeepStrictEqual(known.table, table)) return known;
  const queue = { table, batcher: new Batcher(commitTogether) };
  queues.set(log, queue);
  return queue;
}

function isBulky(values: Append['values']): boolean {
  let bytes = 0;
  for (const column of values)
    for (const value of column)
      if (typeof value === 'string' || value instanceof Uint8Array) bytes += value.length;
  return bytes > MAX_SMALL_BYTES;
}

function breaksNotNull(
  { schema, partitionFields }: TableDefinition,
  values: Append['values'],
): boolean {
  return schema.fields.some(
    (field, index) =>
      !field.nullable &&
      (values[index]!.includes(null) ||
        (partitionFields.includes(field) && values[index]!.includes(''))),
  );
}

/**
 * Appends checked values, one list for each column of a table that `suitsSmallAppend`. Those that
 * overlap in time share a commit, which they would otherwise queue for. Gives undefined if they are
 * bulky or break NOT NULL, so that the usual path can write the batch or refuse it in its own words.
 */
export async function appendSmall(
  { job }: OperationContext,
  transaction: Transaction,
  values: Append['values'],
): Promise<WriteResult | undefined> {
  const { table } = transaction;
  if (isBulky(values) || breaksNotNull(table, values)) return undefined;
  transaction.assertWritable();
  const append = { job, transaction, values };
  // One caller's cancellation must not fail the others.
  const mayShare = transaction.isPlain && !job.options.signal;
  const shared = mayShare ? await queueFor(transaction).batcher.add(append) : undefined;
  if (!shared) return commit(append, await writeTogether([append]));
  const { version, metrics } = shared;
  return { version, metrics: { ...metrics, numOutputRows: values[0]!.length } };
}
