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

/** Gives false if the table's size is unknown. A checksum is a shortcut, so a failure is passed over. */
async function leaveChecksum(
  snapshot: Snapshot,
  actions: readonly Action[],
  measure: () => Promise<TableSize | undefined>,
): Promise<boolean> {
  try {
    const size = await measure();
    if (!size) return false;
    snapshot.rememberSize(size);
    await writeChecksum(snapshot, size, commitInfoOf(actions)?.txnId);
  } catch {
    // Readers work the size out themselves.
  }
  return true;
}

function isPlainAppend(actions: readonly Action[]): boolean {
  return actions.every(
    ({ add, txn, commitInfo, domainMetadata }) => add ?? txn ?? commitInfo ?? domainMetadata,
  );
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
    // On an object store a checksum would add requests to every append.
    const wantsChecksum =
      !after.isHeld && (isDue || isLocal(after.location) || !isPlainAppend(actions));
    const lacksSize =
      wantsChecksum &&
      !(await leaveChecksum(after, actions, () => sizeAfter(before, after, actions)));
    if (!isDue) return;
    const isPublished = !after.state.commitFile?.isUnpublished;
    const latest = isPublished ? await writeCheckpoint(job, log, after) : after;
    // It is quicker to measure now that no later commit supersedes any of the checkpoint's files.
    if (lacksSize) await leaveChecksum(latest, actions, () => latest.size(job));
    if (isPublished) await cleanUpLogIfDue(job, log, after);
  } catch {
    // The commit stands, and the next round covers what this one would have.
  }
}
