import type { Job } from '../engine/job.js';
import { hasCode } from '../errors.js';
import { DAY } from '../protocol/durations.js';
import { assertWritable, supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { isLocal, nameOf } from '../storage/location.js';
import { CheckpointReader } from './checkpoint.js';
import type { LogListing } from './commit-store.js';
import { fileTimes } from './commit-times.js';
import type { DeltaLog } from './delta-log.js';
import {
  hadoopChecksumLocation,
  isHeldCheckpoint,
  parseLogFileName,
  sidecarFolder,
} from './file-names.js';
import { UNREADABLE_CHECKPOINT } from './lazy-checkpoint.js';
import { completeCheckpoints } from './segment.js';
import type { CheckpointFiles } from './segment.js';
import type { Snapshot } from './snapshot.js';

/** For each log, a version that must expire before there is anything more to delete. */
const nextToExpire = new WeakMap<DeltaLog, number>();

function withHadoopChecksums(locations: readonly string[]): string[] {
  return locations.flatMap((location) =>
    isLocal(location) ? [location, hadoopChecksumLocation(location)] : location,
  );
}

/** The newest checkpoint at or before the cutoff that can stand in for all that precedes it. */
async function findBoundary(
  job: Job,
  log: DeltaLog,
  snapshot: Snapshot,
  listing: LogListing,
  cutoff: number,
): Promise<CheckpointFiles | undefined> {
  const times = fileTimes(listing.commits);
  const lastExpired =
    listing.commits.findLast((_, index) => times[index]! <= cutoff)?.version ?? -1;
  const { protocol, metadata } = snapshot.table;
  // Protected history goes all at once or not at all.
  const lowest = supportsFeature(protocol, 'checkpointProtection')
    ? property(metadata, 'delta.requireCheckpointProtectionBeforeVersion')
    : 0;
  const reader = new CheckpointReader(job, snapshot.storage, log.location);
  for (const checkpoint of completeCheckpoints(listing).reverse()) {
    if (checkpoint.version > lastExpired || checkpoint.version < lowest) continue;
    // Other engines cannot start from it.
    if (isHeldCheckpoint(checkpoint.files[0]!.location)) continue;
    try {
      const { actions, lazy } = await reader.open(checkpoint);
      await lazy?.verify(job);
      if (actions.some((action) => action.protocol) && actions.some((action) => action.metaData))
        return checkpoint;
    } catch (error) {
      if (!hasCode(error, UNREADABLE_CHECKPOINT)) throw error;
    }
  }
  return undefined;
}

async function deleteUnusedSidecars(
  job: Job,
  log: DeltaLog,
  retained: readonly CheckpointFiles[],
  released: ReadonlySet<string>,
): Promise<number> {
  const { storage } = log.environment;
  // A young one that no deleted checkpoint named may belong to a checkpoint that is being written.
  const candidates = (await storage.list(sidecarFolder(log.location))).filter(
    ({ name, isFolder, modificationTime }) =>
      !isFolder &&
      !name.startsWith('.') &&
      (released.has(name) || modificationTime < log.environment.now() - DAY),
  );
  if (candidates.length === 0) return 0;
  const used = await sidecarNames(job, log, retained);
  const unused = candidates.filter(({ name }) => !used.has(name));
  await storage.delete(withHadoopChecksums(unused.map(({ location }) => location)));
  return unused.length;
}

async function sidecarNames(
  job: Job,
  log: DeltaLog,
  checkpoints: readonly CheckpointFiles[],
): Promise<Set<string>> {
  const reader = new CheckpointReader(job, log.environment.storage, log.location);
  return new Set(
    (
      await mapConcurrently(checkpoints, PARALLEL_REQUESTS, (checkpoint) =>
        reader.sidecars(checkpoint),
      )
    )
      .flat()
      .map(nameOf),
  );
}

async function deleteExpired(
  job: Job,
  log: DeltaLog,
  snapshot: Snapshot,
  cutoff: number,
): Promise<number> {
  const { storage } = snapshot;
  const listing = await log.commits.list(0);
  const checkpoints = completeCheckpoints(listing);
  const boundary = (await findBoundary(job, log, snapshot, listing, cutoff))?.version;
  const oldestKept = boundary ?? listing.commits[0]?.version ?? 0;
  nextToExpire.set(
    log,
    checkpoints.find(({ version }) => version > oldestKept)?.version ?? snapshot.version,
  );
  if (boundary === undefined) return 0;

  const hasSidecars = supportsFeature(snapshot.table.protocol, 'v2Checkpoint');
  const expired = hasSidecars ? checkpoints.filter(({ version }) => version < boundary) : [];
  const released = await sidecarNames(job, log, expired).catch(() => new Set<string>());
  const commits = listing.commits.filter(({ version }) => version < boundary);
  // Strictly oldest first: a writer that finds its own commit relies on all later ones being there.
  for (const { location } of commits) {
    job.throwIfCancelled();
    await storage.delete(withHadoopChecksums([location]));
  }
  const others = listing.others.filter(
    ({ location }) => (parseLogFileName(nameOf(location))?.version ?? Infinity) < boundary,
  );
  await storage.delete(withHadoopChecksums(others.map(({ location }) => location)));
  const sidecars = await deleteUnusedSidecars(
    job,
    log,
    checkpoints.filter(({ version }) => version >= boundary),
    released,
  );
  return commits.length + others.length + sidecars;
}

/**
 * Deletes the log files that are older than the retention (in milliseconds; by default the table's)
 * and that a checkpoint has made needless. Gives their number.
 */
export async function cleanUpLog(job: Job, log: DeltaLog, retention?: number): Promise<number> {
  const snapshot = await log.latest(job);
  const { protocol, metadata } = snapshot.table;
  assertWritable(protocol, log.location);
  return deleteExpired(
    job,
    log,
    snapshot,
    log.environment.now() - (retention ?? property(metadata, 'delta.logRetentionDuration')),
  );
}

/** The clean-up after a checkpoint. As in Spark its cutoff is a midnight, so it has work once a day at most. */
export async function cleanUpLogIfDue(job: Job, log: DeltaLog, snapshot: Snapshot): Promise<void> {
  const { metadata } = snapshot.table;
  if (
    !property(metadata, 'delta.enableExpiredLogCleanup') ||
    snapshot.isHeld ||
    log.commits.catalog
  )
    return;
  const cutoff =
    Math.floor((log.environment.now() - property(metadata, 'delta.logRetentionDuration')) / DAY) *
    DAY;
  const witness = await log.commits.find(nextToExpire.get(log) ?? 0, 'published');
  if (!witness || witness.modificationTime <= cutoff)
    await deleteExpired(job, log, snapshot, cutoff);
}
