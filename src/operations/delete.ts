import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import { deleteMatching, removeFiles } from '../table/change-rows.js';
import { ChangeTarget } from '../table/changes/target.js';
import type { OperationContext } from '../table/context.js';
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
  const target = new ChangeTarget(context, transaction);
  const { condition, predicate } = await resolveSelection(target, request);
  const changes = await deleteMatching(target, condition);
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
