import type { Job } from '../engine/job.js';
import type { RemoveFile } from '../protocol/actions.js';
import type { CommitFile } from './commit-store.js';
import { readCommits } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import { commitLocation } from './file-names.js';
import type { Snapshot } from './snapshot.js';

/** The commits up to a snapshot's that other engines cannot see yet, oldest first. */
export async function heldCommits(
  log: DeltaLog,
  { version, isHeld }: Snapshot,
): Promise<CommitFile[]> {
  if (!isHeld) return [];
  // The hint never names a held version.
  const { commits } = await log.commits.list(await log.loader.hintedVersion());
  return commits.filter((commit) => commit.isHeld && commit.version <= version);
}

/**
 * Copies the held commits up to a snapshot's to their usual names, in order, and gives their number.
 * Any number of processes may do so at once. The held files stay until log clean-up, so that a late
 * writer still finds their versions taken.
 */
export async function publishHeld(job: Job, log: DeltaLog, snapshot: Snapshot): Promise<number> {
  const { storage } = log.environment;
  const held = await heldCommits(log, snapshot);
  for (const { version, location, modificationTime } of held) {
    job.throwIfCancelled();
    const content = await storage.get(location);
    // Clean-up takes a held file only after another process has published it.
    if (content)
      await storage.putIfAbsent(commitLocation(log.location, version), content, {
        modificationTime,
      });
  }
  return held.length;
}

/** Every file that a held commit names. Other engines read it now, or will as the commits appear. */
export async function filesOfHeldCommits(
  log: DeltaLog,
  snapshot: Snapshot,
): Promise<Pick<RemoveFile, 'path' | 'deletionVector'>[]> {
  const commits = await readCommits(log.environment.storage, await heldCommits(log, snapshot));
  return commits.flatMap(({ actions }) =>
    actions.flatMap(({ add, remove, cdc }) => add ?? remove ?? cdc ?? []),
  );
}
