import type { Job } from '../engine/job.js';
import type { Action } from '../protocol/actions.js';
import { property } from '../protocol/properties.js';
import { isLocal } from '../storage/location.js';
import { writeCheckpoint } from './checkpoint-writer.js';
import { writeChecksum } from './checksum.js';
import { cleanUpLogIfDue } from './clean-up.js';
import { commitInfoOf } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import type { TableSize } from './file-tail.js';
import type { Snapshot } from './snapshot.js';

/** Operations that remove only live files and add only new ones. Others may log a live file again. */
const COUNTABLE_OPERATIONS = new Set([
  'WRITE',
  'STREAMING UPDATE',
  'COPY INTO',
  'DELETE',
  'UPDATE',
  'MERGE',
  'OPTIMIZE',
]);

/** The table's size after a commit, if that is certain without reading its checkpoint. */
async function sizeAfter(
  before: Snapshot,
  after: Snapshot,
  actions: readonly Action[],
): Promise<TableSize | undefined> {
  if (after.isInMemory) return after.knownSize();
  const isCountable =
    COUNTABLE_OPERATIONS.has(commitInfoOf(actions)?.operation ?? '') ||
    actions.every(({ add, remove }) => !add && !remove);
  const previous =
    isCountable && before.version === after.version - 1 ? await before.knownSize() : undefined;
  if (!previous) return undefined;
  let { count, bytes } = previous;
  for (const { add, remove } of actions) {
    if (add) [count, bytes] = [count + 1, bytes + add.size];
    if (remove) [count, bytes] = [count - 1, bytes - (remove.size ?? NaN)];
  }
  return Number.isNaN(bytes) ? undefined : { count, bytes };
}

async function leaveChecksum(
  job: Job,
  before: Snapshot,
  after: Snapshot,
  actions: readonly Action[],
  isCheckpointed: boolean,
): Promise<void> {
  const isPlainAppend = actions.every(
    ({ add, txn, commitInfo, domainMetadata }) => add ?? txn ?? commitInfo ?? domainMetadata,
  );
  // On an object store it would add requests to every append.
  if (isPlainAppend && !isCheckpointed && !isLocal(after.location)) return;
  const size =
    (await sizeAfter(before, after, actions)) ??
    (isCheckpointed ? await after.size(job) : undefined);
  if (!size) return;
  after.rememberSize(size);
  await writeChecksum(after, size, commitInfoOf(actions)?.txnId);
}

/**
 * The upkeep that follows a commit: its checksum and, on the interval, a checkpoint and log clean-up.
 * It never fails.
 */
export async function afterCommit(
  job: Job,
  log: DeltaLog,
  before: Snapshot,
  after: Snapshot,
  actions: readonly Action[],
): Promise<void> {
  log.remember(after);
  try {
    const isDue =
      after.version > 0 &&
      after.version % property(after.table.metadata, 'delta.checkpointInterval') === 0;
    if (!after.isHeld)
      await leaveChecksum(job, before, after, actions, isDue).catch(() => undefined);
    if (!isDue || after.state.commitFile?.isUnpublished) return;
    await writeCheckpoint(job, log, after);
    await cleanUpLogIfDue(job, log, after);
  } catch {
    // The commit stands, and the next round covers what this one would have.
  }
}
