import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import type { OperationContext } from '../table/context.js';
import { findBrokenFiles } from '../table/file-locations.js';
import type { BrokenFile } from '../table/file-locations.js';
import { assertRemovable } from '../table/rules.js';

export interface RepairResult extends WriteResult {
  readonly missing: readonly Omit<BrokenFile, 'file'>[];
}

/**
 * FSCK REPAIR TABLE: drops the entries of files that are gone. A file whose deletion vector is
 * gone is dropped too, since keeping it would bring deleted rows back.
 */
export async function repairTable(
  context: OperationContext,
  log: DeltaLog,
  { dryRun = false }: { readonly dryRun?: boolean } = {},
): Promise<RepairResult> {
  const { job, environment } = context;
  const transaction = await context.begin(log);
  const { snapshot, table } = transaction;
  if (!dryRun) transaction.assertWritable();
  const broken = await findBrokenFiles(snapshot, await snapshot.files(job));
  const missing = broken.map(({ data, vector, isDataMissing, isVectorMissing }) => ({
    data,
    vector,
    isDataMissing,
    isVectorMissing,
  }));
  const metrics = { numRemovedFiles: broken.length };
  if (dryRun) return { version: snapshot.version, metrics, missing };
  if (broken.length > 0) assertRemovable(table);
  const actions = broken.map(({ file }) => ({ remove: removalOf(file, environment.now()) }));
  return { ...(await transaction.commit(job, { name: 'FSCK', metrics }, actions)), missing };
}
