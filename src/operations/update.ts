import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import type { AssignmentSyntax } from '../sql/statements/row-changes.js';
import { applyEdits } from '../table/change-rows.js';
import { pickRows } from '../table/changes/edits.js';
import { ChangeTarget } from '../table/changes/target.js';
import type { OperationContext } from '../table/context.js';
import {
  beginRemoving,
  changeMetrics,
  resolveAssignments,
  resolveSelection,
} from './row-changes.js';
import type { RowSelection } from './row-changes.js';

export interface UpdateRequest extends RowSelection {
  readonly assignments: readonly AssignmentSyntax[];
}

export async function update(
  context: OperationContext,
  log: DeltaLog,
  request: UpdateRequest,
): Promise<WriteResult> {
  const { environment, job } = context;
  const startedAt = environment.now();
  const transaction = await beginRemoving(context, log);
  const target = new ChangeTarget(context, transaction);
  const { scope, condition, predicate } = await resolveSelection(target, request);
  const assignments = await resolveAssignments(
    context,
    request.assignments,
    request.qualifier,
    scope,
  );
  const changes = await applyEdits(target, await pickRows(target, { condition, assignments }));
  const metrics = {
    numUpdatedRows: changes.updatedRows,
    ...changeMetrics(changes, environment.now() - startedAt),
  };
  return transaction.commit(
    job,
    { name: 'UPDATE', parameters: { predicate }, metrics },
    changes.actions,
  );
}
