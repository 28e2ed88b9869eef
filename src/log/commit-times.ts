import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import { property } from '../protocol/properties.js';
import type { CommitFile } from './commit-store.js';
import { readCommitInfo } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import { earliestVersion, missingCommit } from './segment.js';
import { usesInCommitTimestamps } from './snapshot.js';

/**
 * Which version a time stands for. `asOf` and `atOrBefore` give the one that was current then, but
 * `asOf` refuses a time after the latest commit, whose answer could still change. `atOrAfter` gives
 * the first one committed from then on.
 */
export type TimeBound = 'asOf' | 'atOrBefore' | 'atOrAfter';

/** Each commit file's time, moved on where needed so that it is later than the one before. */
export function fileTimes(commits: readonly CommitFile[]): number[] {
  let previous = -Infinity;
  return commits.map(
    ({ modificationTime }) => (previous = Math.max(modificationTime, previous + 1)),
  );
}

interface Timeline {
  readonly commits: readonly CommitFile[];
  /** The indexes to search for `timestamp`, within which times only rise. */
  readonly range: readonly [start: number, end: number];
  timeOf(index: number): Promise<number>;
}

async function timelineFor(
  job: Job,
  log: DeltaLog,
  timestamp: number,
  bound: TimeBound,
): Promise<Timeline> {
  const { table, storage } = await log.latest(job);
  const listing = await log.commits.list(0);
  const first = bound === 'atOrAfter' ? 0 : (earliestVersion(listing) ?? 0);
  const commits = listing.commits.filter(({ version }) => version >= first);
  const times = fileTimes(listing.commits).slice(listing.commits.length - commits.length);
  const enabledVersion = usesInCommitTimestamps(table)
    ? (property(table.metadata, 'delta.inCommitTimestampEnablementVersion') ?? 0)
    : Infinity;
  const split = commits.findLastIndex(({ version }) => version < enabledVersion) + 1;
  const timeOf = async (index: number): Promise<number> => {
    if (index < split) return times[index]!;
    const time = (await readCommitInfo(storage, commits[index]!))?.inCommitTimestamp;
    if (time !== undefined) return time;
    throw new SiltError(
      'DELTA_MISSING_COMMIT_TIMESTAMP',
      `The table has in-commit timestamps, but ${commits[index]!.location} has none.`,
    );
  };
  // Once a table is copied, its files' times may be later than the in-commit ones that follow them.
  const isInCommit = split < commits.length && timestamp >= (await timeOf(split));
  return { commits, timeOf, range: isInCommit ? [split, commits.length] : [0, split] };
}

/** The index of the last commit at or before a time, or -1. */
async function search({ range, timeOf }: Timeline, timestamp: number): Promise<number> {
  let [low, high] = range;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((await timeOf(middle)) <= timestamp) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The version for a time, in milliseconds since the epoch. */
export async function versionAtTime(
  job: Job,
  log: DeltaLog,
  timestamp: number,
  bound: TimeBound = 'asOf',
): Promise<number> {
  const timeline = await timelineFor(job, log, timestamp, bound);
  const { commits, timeOf } = timeline;
  if (commits.length === 0)
    throw new SiltError(
      'DELTA_NO_COMMITS_FOUND',
      `The log at ${log.location} has no commits left to tell the time by. Ask for a version.`,
    );
  const outside = async (side: string, index: number): Promise<string> =>
    `${new Date(timestamp).toISOString()} is ${side} version of the table at ${log.location}, which is ${commits[index]!.version}, of ${new Date(await timeOf(index)).toISOString()}.`;
  const index = await search(timeline, timestamp);
  if (index < 0) {
    if (bound === 'atOrAfter' && commits[0]!.version === 0) return 0;
    throw new SiltError(
      'DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION',
      await outside('before the earliest available', 0),
    );
  }
  const { version } = commits[index]!;
  if ((await timeOf(index)) === timestamp) return version;
  const next = commits[index + 1]?.version;
  if (next === undefined && bound !== 'atOrBefore')
    throw new SiltError(
      'DELTA_TIMESTAMP_GREATER_THAN_COMMIT',
      await outside('after the latest', index),
    );
  if (next !== undefined && next !== version + 1)
    throw missingCommit(
      log.location,
      version + 1,
      `the version at ${new Date(timestamp).toISOString()} is unknown`,
    );
  return bound === 'atOrAfter' ? version + 1 : version;
}
