import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import { deleteRows, removeFiles } from '../table/change-rows.js';
import type { OperationContext } from '../table/context.js';
import { rowAttributes } from '../table/read-files.js';
import { beginRemoving, changeMetrics, resolveSelection } from './row-changes.js';
import type { RowSelection } from './row-changes.js';

export async function deleteFrom(
  context: OperationContext,
  log: DeltaLog,
  request: RowSelection,
): Promise<WriteResult> {
  const { environment, job } = context;
  const startedAt = environment.now();
  const transaction = await beginRemoving(context, log);
  const attributes = rowAttributes(transaction.table);
  const { condition, predicate } = await resolveSelection(context, attributes, request);
  const changes = await deleteRows(context, transaction, attributes, condition);
  const metrics = {
    numDeletedRows: changes.deletedRows,
    ...changeMetrics(changes, environment.now() - startedAt),
  };
  return transaction.commit(
    job,
    { name: 'DELETE', parameters: { predicate }, metrics },
    changes.actions,
  );
}

export async function truncate(context: OperationContext, log: DeltaLog): Promise<WriteResult> {
  const { environment, job } = context;
  const startedAt = environment.now();
  const transaction = await beginRemoving(context, log);
  const { actions, removed } = await removeFiles(
    context,
    transaction,
    await transaction.readFiles(job),
  );
  const metrics = {
    numRemovedFiles: removed.length,
    executionTimeMs: environment.now() - startedAt,
  };
  return transaction.commit(job, { name: 'TRUNCATE', metrics }, actions);
}
