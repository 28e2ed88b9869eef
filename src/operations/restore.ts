import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import { assertWritable } from '../protocol/features.js';
import type { TimeTravelSyntax } from '../sql/syntax.js';
import { adoptedDefinition, assertFilesPresent, changeTo } from '../table/adopt-state.js';
import type { OperationContext } from '../table/context.js';
import { evaluateTime, resolveVersion } from '../table/time-travel.js';
import { totalBytes } from '../table/write-files.js';

/** Makes a new version that has the rows, schema and properties of an earlier one. */
export async function restore(
  context: OperationContext,
  log: DeltaLog,
  asOf: TimeTravelSyntax,
): Promise<WriteResult> {
  const { job } = context;
  const transaction = await context.begin(log);
  transaction.assertWritable();
  const version = await resolveVersion(context, log, asOf, 'atOrBefore');
  const past = await log.at(job, version);
  if (version >= transaction.snapshot.version)
    throw new SiltError(
      'DELTA_CANNOT_RESTORE_TABLE_VERSION',
      `Version ${version} is the latest one, so there is nothing to undo. Choose an earlier version from DESCRIBE HISTORY.`,
    );
  assertWritable(past.table.protocol, log.location);
  transaction.redefine(adoptedDefinition(transaction, past.table));
  const files = await past.files(job);
  const { added, removed, actions } = await changeTo(
    context,
    transaction,
    files,
    past.state.domains,
  );
  await assertFilesPresent(past, added, 'restored');
  const parameters =
    'version' in asOf
      ? { version }
      : { timestamp: new Date(await evaluateTime(context, asOf.timestamp)).toISOString() };
  const metrics = {
    tableSizeAfterRestore: totalBytes(files),
    numOfFilesAfterRestore: files.length,
    numRemovedFiles: removed.length,
    numRestoredFiles: added.length,
    removedFilesSize: totalBytes(removed),
    restoredFilesSize: totalBytes(added),
  };
  return transaction.commit(job, { name: 'RESTORE', parameters, metrics }, actions);
}
