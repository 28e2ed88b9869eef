import type { Transaction } from '../log/transaction.js';
import type { AddFile, ChangeDataFile } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { field, STRING } from '../protocol/types.js';
import { stringLiteral } from '../sql/expression.js';
import { named, passThrough, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { OperationContext } from './context.js';
import { readDataFiles, rowAttributes } from './read-files.js';
import { writeDataFiles } from './write-files.js';

export const CHANGE_TYPE = field('_change_type', STRING);

export function recordsChanges({ protocol, metadata }: TableDefinition): boolean {
  return (
    property(metadata, 'delta.enableChangeDataFeed') && supportsFeature(protocol, 'changeDataFeed')
  );
}

/** Writes rows that have the table's columns and then a change type. */
export async function writeChangeData(
  context: OperationContext,
  transaction: Transaction,
  rows: Plan,
): Promise<ChangeDataFile[]> {
  const files = await writeDataFiles(context, transaction, rows, {
    dataChange: false,
    extraFields: [CHANGE_TYPE],
    folder: '_change_data/',
  });
  return files.map(({ path, partitionValues, size }) => ({
    path,
    partitionValues,
    size,
    dataChange: false,
  }));
}

/**
 * Records the rows of new files as inserts. A commit that has any change data is read from that
 * alone, so it needs this; one that has none does not.
 */
export async function insertsAsChangeData(
  context: OperationContext,
  transaction: Transaction,
  added: readonly AddFile[],
): Promise<{ cdc: ChangeDataFile }[]> {
  if (added.length === 0) return [];
  const attributes = rowAttributes(transaction.table);
  const rows = await readDataFiles(context.job, transaction.snapshot, added, attributes);
  const typed = project(rows, [
    ...attributes.columns.map(passThrough),
    named(CHANGE_TYPE.name, stringLiteral('insert')),
  ]);
  return (await writeChangeData(context, transaction, typed)).map((cdc) => ({ cdc }));
}
