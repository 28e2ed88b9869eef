import type { DeltaLog } from '../log/delta-log.js';
import type { Transaction } from '../log/transaction.js';
import { isQualifiedBy, Scope } from '../sql/analyzer/scope.js';
import { describe } from '../sql/describe.js';
import { TRUE } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import type { AssignmentSyntax } from '../sql/statements/row-changes.js';
import type { ExpressionSyntax } from '../sql/syntax.js';
import type { Assignment } from '../table/assignment.js';
import { resolveAssigned } from '../table/assignment.js';
import type { AppliedChanges } from '../table/change-rows.js';
import type { ChangeTarget } from '../table/changes/target.js';
import type { OperationContext } from '../table/context.js';
import { assertRemovable } from '../table/rules.js';
import { totalBytes } from '../table/write-files.js';

/** What UPDATE and DELETE share. */
export interface RowSelection {
  /** The names that qualify the table's columns: its alias, or its name. */
  readonly qualifier: readonly string[];
  readonly where?: ExpressionSyntax;
}

export async function beginRemoving(
  context: OperationContext,
  log: DeltaLog,
): Promise<Transaction> {
  const transaction = await context.begin(log);
  transaction.assertWritable();
  assertRemovable(transaction.table);
  return transaction;
}

export async function resolveSelection(
  target: ChangeTarget,
  { qualifier, where }: RowSelection,
): Promise<{ scope: Scope; condition: Expression; predicate: string[] }> {
  const scope = new Scope(target.scopeColumns(qualifier));
  const condition = where ? await target.context.analyzer.condition(where, 'WHERE', scope) : TRUE;
  return { scope, condition, predicate: where ? [describe(condition)] : [] };
}

/** The column and fields that an assignment names, without the table's name in front. */
export function assignedPath(
  { column: { parts } }: AssignmentSyntax,
  qualifier: readonly string[],
): readonly string[] {
  for (let count = Math.min(parts.length - 1, qualifier.length); count > 0; count--) {
    if (isQualifiedBy({ name: '', value: TRUE, qualifier }, parts.slice(0, count)))
      return parts.slice(count);
  }
  return parts;
}

/** `scope` is what the values can see. */
export async function resolveAssignments(
  context: OperationContext,
  syntax: readonly AssignmentSyntax[],
  qualifier: readonly string[],
  scope: Scope,
): Promise<Assignment[]> {
  const assignments: Assignment[] = [];
  for (const each of syntax)
    assignments.push({
      path: assignedPath(each, qualifier),
      value: await resolveAssigned(context, each.value, 'An assignment', scope),
    });
  return assignments;
}

/** How many deletion vectors a change adds, removes and replaces. A replaced one counts in all three. */
export function vectorCounts({ masked, removed }: AppliedChanges): {
  added: number;
  removed: number;
  updated: number;
} {
  const updated = masked.filter(({ deletionVector }) => deletionVector).length;
  return {
    added: masked.length,
    removed: updated + removed.filter(({ deletionVector }) => deletionVector).length,
    updated,
  };
}

/** The metrics that Spark gives both UPDATE and DELETE. */
export function changeMetrics(
  changes: AppliedChanges,
  executionTimeMs: number,
): Record<string, number> {
  const vectors = vectorCounts(changes);
  return {
    numRemovedFiles: changes.removed.length,
    numRemovedBytes: totalBytes(changes.removed),
    numAddedFiles: changes.added.length,
    numAddedBytes: totalBytes(changes.added),
    numCopiedRows: changes.copiedRows,
    numAddedChangeFiles: changes.changeFiles.length,
    numDeletionVectorsAdded: vectors.added,
    numDeletionVectorsRemoved: vectors.removed,
    numDeletionVectorsUpdated: vectors.updated,
    executionTimeMs,
    scanTimeMs: executionTimeMs - changes.writeTimeMs,
    rewriteTimeMs: changes.writeTimeMs,
  };
}
