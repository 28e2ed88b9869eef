import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import { columnsOf, Scope } from '../sql/analyzer/scope.js';
import { describe } from '../sql/describe.js';
import { TRUE } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import type { AssignmentSyntax } from '../sql/statements/row-changes.js';
import type { ExpressionSyntax } from '../sql/syntax.js';
import { requireField, storeAs } from '../table/assignment.js';
import { changeRows } from '../table/change-rows.js';
import type { OperationContext } from '../table/context.js';
import { rowAttributes } from '../table/read-files.js';
import { assertRemovable } from '../table/rules.js';
import { totalRows } from '../table/write-files.js';

export interface RowChangeRequest {
  /** The names that qualify the table's columns. */
  readonly qualifier: readonly string[];
  readonly where?: ExpressionSyntax;
  /** Absent for a DELETE. */
  readonly assignments?: readonly AssignmentSyntax[];
}

export async function updateOrDelete(
  context: OperationContext,
  log: DeltaLog,
  request: RowChangeRequest,
): Promise<WriteResult> {
  const { analyzer, environment, job } = context;
  const transaction = await context.begin(log);
  const { table } = transaction;
  transaction.assertWritable();
  assertRemovable(table);
  const target = rowAttributes(table);
  const scope = new Scope(columnsOf(target.columns, request.qualifier));
  const condition = request.where ? await analyzer.condition(request.where, 'WHERE', scope) : TRUE;
  const assignments = request.assignments && new Map<number, Expression>();
  for (const { column, value } of request.assignments ?? []) {
    const field = requireField(table.schema.fields, column.parts.at(-1)!);
    assignments?.set(
      table.schema.fields.indexOf(field),
      storeAs(await analyzer.expression(value, 'SET', scope), field),
    );
  }
  const { added, removed, changedRows } = await changeRows(
    context,
    transaction,
    target,
    condition,
    assignments,
  );
  const metrics = {
    numRemovedFiles: removed.length,
    numAddedFiles: added.length,
    numCopiedRows: totalRows(added) - (assignments ? changedRows : 0),
    [assignments ? 'numUpdatedRows' : 'numDeletedRows']: changedRows,
  };
  const operation = {
    name: assignments ? 'UPDATE' : 'DELETE',
    parameters: { predicate: request.where ? [describe(condition)] : [] },
    metrics,
  };
  return transaction.commit(job, operation, [
    ...removed.map((file) => ({ remove: removalOf(file, environment.now()) })),
    ...added.map((add) => ({ add })),
  ]);
}
