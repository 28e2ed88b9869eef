import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { identityOf } from '../protocol/columns.js';
import { describe } from '../sql/describe.js';
import type { MergeClauseKind } from '../sql/statements/row-changes.js';
import { runTasks } from '../storage/concurrency.js';
import { insertsAsChangeData } from '../table/change-data.js';
import { applyEdits, NO_CHANGES } from '../table/change-rows.js';
import type { AppliedChanges } from '../table/change-rows.js';
import { suitsOverlap } from '../table/changes/overlap.js';
import type { OperationContext } from '../table/context.js';
import { assertRemovable } from '../table/rules.js';
import { totalBytes, totalRows } from '../table/write-files.js';
import { writeInserts } from './merge/inserts.js';
import { matchRows } from './merge/match.js';
import type { Matches } from './merge/match.js';
import { surveySource } from './merge/prune.js';
import { resolveMerge } from './merge/resolve.js';
import type { MergeRequest, ResolvedMerge } from './merge/resolve.js';
import { stableSource } from './merge/source.js';
import { vectorCounts } from './row-changes.js';

function parametersOf({ on, clauses }: ResolvedMerge): Record<string, unknown> {
  const described = (when: MergeClauseKind): unknown[] =>
    clauses[when].map(({ written, assignments }) => ({
      predicate: written && describe(written),
      actionType: when === 'notMatched' ? 'insert' : assignments ? 'update' : 'delete',
    }));
  return {
    predicate: [describe(on)],
    matchedPredicates: described('matched'),
    notMatchedPredicates: described('notMatched'),
    notMatchedBySourcePredicates: described('notMatchedBySource'),
  };
}

function metricsOf(
  { bySource }: Matches,
  changes: AppliedChanges,
  inserted: readonly AddFile[],
): Record<string, number> {
  const added = [...changes.added, ...inserted];
  const vectors = vectorCounts(changes);
  return {
    numTargetRowsInserted: totalRows(inserted),
    numTargetRowsUpdated: changes.updatedRows,
    numTargetRowsMatchedUpdated: changes.updatedRows - bySource.updated,
    numTargetRowsNotMatchedBySourceUpdated: bySource.updated,
    numTargetRowsDeleted: changes.deletedRows,
    numTargetRowsMatchedDeleted: changes.deletedRows - bySource.deleted,
    numTargetRowsNotMatchedBySourceDeleted: bySource.deleted,
    numTargetRowsCopied: changes.copiedRows,
    numOutputRows: totalRows(added),
    numTargetFilesAdded: added.length,
    numTargetFilesRemoved: changes.removed.length,
    numTargetBytesAdded: totalBytes(added),
    numTargetBytesRemoved: totalBytes(changes.removed),
    numTargetDeletionVectorsAdded: vectors.added,
    numTargetDeletionVectorsRemoved: vectors.removed,
    numTargetDeletionVectorsUpdated: vectors.updated,
  };
}

export async function merge(
  context: OperationContext,
  log: DeltaLog,
  request: MergeRequest,
): Promise<WriteResult> {
  const { environment, job } = context;
  const startedAt = environment.now();
  const transaction = await context.begin(log);
  transaction.assertWritable();
  const resolved = await resolveMerge(context, transaction, request);
  const source = await stableSource(resolved);
  const storedAt = environment.now();

  const survey = await surveySource(resolved, source);
  const matches = await matchRows(resolved, source, survey);
  const { edits } = matches;
  const matchedAt = environment.now();
  if (edits?.touched.length) assertRemovable(transaction.table);
  // Drawing identity values redefines the table, which must not happen under a rewrite.
  const overlap =
    suitsOverlap(job, survey.rowCount) && !transaction.table.schema.fields.some(identityOf);
  const [changes, { files: inserted, metrics: expectations }] = await runTasks(
    { overlap },
    async () => (edits ? applyEdits(resolved.target, edits) : NO_CHANGES),
    () => writeInserts(resolved, matches.unmatched),
  );
  const recorded =
    changes.changeFiles.length > 0 ? await insertsAsChangeData(context, transaction, inserted) : [];

  const finishedAt = environment.now();
  const metrics = {
    numSourceRows: survey.rowCount,
    ...metricsOf(matches, changes, inserted),
    ...expectations,
    numTargetChangeFilesAdded: changes.changeFiles.length + recorded.length,
    executionTimeMs: finishedAt - startedAt,
    materializeSourceTimeMs: storedAt - startedAt,
    scanTimeMs: matchedAt - storedAt,
    rewriteTimeMs: finishedAt - matchedAt,
  };
  return transaction.commit(job, { name: 'MERGE', parameters: parametersOf(resolved), metrics }, [
    ...changes.actions,
    ...inserted.map((add) => ({ add })),
    ...recorded,
  ]);
}
