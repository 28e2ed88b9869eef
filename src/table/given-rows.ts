import { statSync } from 'node:fs';
import type { Job, StoredRows } from '../engine/job.js';
import { ValueWriter } from '../engine/parquet/encode-values.js';
import { hasOwnLayout } from '../engine/parquet/own-schema.js';
import { loadColumns } from '../engine/values/load.js';
import type { ColumnBatches } from '../engine/values/load.js';
import type { Transaction } from '../log/transaction.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { sameType, structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { attributesFor } from '../sql/expression.js';
import type { Plan, ScanSource } from '../sql/plan.js';
import { toLoggedPath } from '../storage/location.js';
import type { OperationContext } from './context.js';
import { readDataFiles, rowAttributes } from './read-files.js';
import { needsNoRowWork } from './rules.js';
import { noteStagedFiles } from './whole-files.js';
import { physicalFields, stagingFolder, storedColumns } from './write-files.js';

/** Whether values of a table's own types can be stored with no trip through the engine. */
export function takesValues(table: TableDefinition): boolean {
  return (
    table.schema.fields.every(({ type }) => hasOwnLayout(type)) &&
    property(table.metadata, 'delta.parquet.compression.codec') === 'snappy' &&
    needsNoRowWork(table)
  );
}

const writers = new WeakMap<TableDefinition, ValueWriter>();

/** Encodes the `storedColumns` of a table that `takesValues`. */
export function valueWriter(table: TableDefinition): ValueWriter {
  if (!writers.has(table)) {
    const fields = physicalFields(table, storedColumns(table));
    writers.set(table, new ValueWriter({ fields, fieldId: (field) => table.fieldId(field) }));
  }
  return writers.get(table)!;
}

/** A caller's rows: in batches of columns, or as a query of the caller's own. */
export type GivenRows = { readonly fields: readonly Field[] } & (
  { readonly batches: ColumnBatches } | { readonly query: Plan }
);

/** Has the engine hold the rows. */
export function storeRows(job: Job, rows: GivenRows): Promise<StoredRows> {
  return 'query' in rows
    ? job.store(rows.query)
    : loadColumns(job, attributesFor(rows.fields), rows.batches);
}

/**
 * Takes in rows that are meant for a table. Those that it will most likely store as they are become
 * its data files at once, which `writeDataFiles` then keeps. The engine holds any others.
 */
export async function receiveRows(
  context: OperationContext,
  transaction: Transaction,
  rows: GivenRows,
): Promise<Plan> {
  if ('query' in rows) return rows.query;
  const { job } = context;
  const { table, snapshot } = transaction;
  const fits = sameType(structOf(rows.fields), table.schema) && table.partitionFields.length === 0;
  if (!fits || !takesValues(table)) return (await storeRows(job, rows)).plan();
  const files = await valueWriter(table).write(
    job,
    rows.batches,
    await stagingFolder(context, transaction),
    property(table.metadata, 'delta.targetFileSize'),
  );
  const attributes = rowAttributes(table);
  const staged = files.map(({ localPath }) => ({
    path: toLoggedPath(localPath),
    size: statSync(localPath).size,
    partitionValues: {},
  }));
  const source: ScanSource = {
    label: 'the rows',
    open: async ({ needed }) => ({
      plan: await readDataFiles(job, snapshot, staged, attributes, { needed }),
    }),
  };
  noteStagedFiles(source, { table, files });
  return { kind: 'scan', source, output: attributes.columns };
}
