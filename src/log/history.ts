import type { CommitInfo } from '../protocol/actions.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { CommitFile } from './commit-store.js';
import { fileTimes } from './commit-times.js';
import { commitInfoOf, readCommitInfo, readCommits } from './commits.js';
import type { Commit } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import { missingCommit } from './segment.js';

export interface CommitTime {
  readonly version: number;
  /** Milliseconds since the epoch: the in-commit timestamp, or else the file's time, kept in order. */
  readonly timestamp: number;
}

export interface HistoryEntry extends CommitTime {
  readonly info: CommitInfo;
}

export interface TimedCommit extends Commit, CommitTime {}

/** How many earlier commits are listed as well, since their files' times may move later ones on. */
const LOOK_BACK = 100;

/**
 * Whether the commits before a listing cannot have moved on the time of `version`. Their files are
 * no later than the listing's first, and each moves a time on by 1 ms at most. A listing whose files
 * are out of order, as after a copy, says nothing of earlier ones.
 */
function settlesTimesFrom(commits: readonly CommitFile[], version: number): boolean {
  const earlier = commits.filter((commit) => commit.version <= version);
  const isInOrder = earlier.every(
    ({ modificationTime }, index) =>
      modificationTime >= (earlier[index - 1]?.modificationTime ?? 0),
  );
  const [first, last] = [earlier[0], earlier.at(-1)];
  return (
    isInOrder && first !== undefined && last!.modificationTime >= first.modificationTime + version
  );
}

/** The commits from `version` on, and enough before it for `fileTimes` to agree with the whole log. */
async function listFrom(log: DeltaLog, version: number): Promise<readonly CommitFile[]> {
  if (version > LOOK_BACK) {
    const { commits } = await log.commits.list(version - LOOK_BACK);
    if (settlesTimesFrom(commits, version)) return commits;
  }
  return (await log.commits.list(0)).commits;
}

/** At most `limit` commits, newest first, from version `latest` back. */
export async function readHistory(
  log: DeltaLog,
  limit = Infinity,
  latest = Infinity,
): Promise<HistoryEntry[]> {
  const from = limit === Infinity ? 0 : Math.min(await log.loader.hintedVersion(), latest) - limit;
  let listed = await listFrom(log, from);
  // The hint may be ahead of the log.
  if (from > LOOK_BACK && (listed.at(-1)?.version ?? 0) < from + limit)
    listed = await listFrom(log, 0);
  const commits = listed.filter(({ version }) => version <= latest);
  const times = fileTimes(commits).reverse();
  const files = commits.toReversed().slice(0, limit);
  const infos = await mapConcurrently(files, PARALLEL_REQUESTS, (file) =>
    readCommitInfo(log.environment.storage, file),
  );
  // In-commit timestamps count back to where they were last switched on, as in time travel.
  let isInCommit = true;
  return files.map(({ version }, index) => {
    const info = infos[index] ?? {};
    isInCommit &&= info.inCommitTimestamp !== undefined;
    return { version, timestamp: isInCommit ? info.inCommitTimestamp! : times[index]!, info };
  });
}

/** The commits of versions `first` to `last`, both included. Fails if any of them is missing. */
export async function readCommitRange(
  log: DeltaLog,
  first: number,
  last: number,
): Promise<TimedCommit[]> {
  const listed = await listFrom(log, first);
  const start = listed.findIndex(({ version }) => version >= first);
  for (let version = first; version <= last; version++) {
    if (start >= 0 && listed[start + version - first]?.version === version) continue;
    throw missingCommit(
      log.location,
      version,
      `the changes of versions ${first} to ${last} cannot be read. It may have been cleaned up`,
    );
  }
  const times = fileTimes(listed);
  const commits = await readCommits(
    log.environment.storage,
    listed.slice(start, start + Math.max(last - first + 1, 0)),
  );
  return commits.map((commit, index) => ({
    ...commit,
    version: commit.file.version,
    timestamp: commitInfoOf(commit.actions)?.inCommitTimestamp ?? times[start + index]!,
  }));
}
