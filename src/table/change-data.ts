import type { Transaction } from '../log/transaction.js';
import type { Action, AddFile, ChangeDataFile } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { select } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { CHANGE_TYPE, changedRows } from './changes/feed-rows.js';
import type { OperationContext } from './context.js';
import { writeDataFiles } from './write-files.js';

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
 * Writes out the changes that some groups of `add` and `remove` actions imply. A commit that has
 * any change data is read from that alone, so it needs this; one that has none does not.
 */
export async function recordFileChanges(
  context: OperationContext,
  transaction: Transaction,
  groups: readonly (readonly Action[])[],
): Promise<{ cdc: ChangeDataFile }[]> {
  const { snapshot, table } = transaction;
  const rows = changedRows(
    context.job,
    snapshot,
    table,
    groups.map((actions) => ({ version: 0, timestamp: 0, actions })),
  );
  const typed = select(rows, rows.output.slice(0, table.schema.fields.length + 1));
  return (await writeChangeData(context, transaction, typed)).map((cdc) => ({ cdc }));
}

export async function insertsAsChangeData(
  context: OperationContext,
  transaction: Transaction,
  added: readonly AddFile[],
): Promise<{ cdc: ChangeDataFile }[]> {
  return added.length === 0
    ? []
    : recordFileChanges(context, transaction, [added.map((add) => ({ add }))]);
}
