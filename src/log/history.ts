import { SiltError } from '../errors.js';
import type { CommitInfo } from '../protocol/actions.js';
import { readCommits } from './commits.js';
import type { DeltaLog } from './delta-log.js';

export interface CommitTime {
  readonly version: number;
  /** Milliseconds since the epoch. Each version's is later than the one before. */
  readonly timestamp: number;
}

export interface HistoryEntry extends CommitTime {
  readonly info: CommitInfo;
}

function inOrder(times: readonly CommitTime[]): CommitTime[] {
  let previous = -Infinity;
  return times.map(({ version, timestamp }) => ({
    version,
    timestamp: (previous = Math.max(timestamp, previous + 1)),
  }));
}

/** The newest commits, newest first. */
export async function readHistory(log: DeltaLog, limit = Infinity): Promise<HistoryEntry[]> {
  const { commits } = await log.commits.list(0);
  const times = inOrder(
    commits.map(({ version, modificationTime }) => ({ version, timestamp: modificationTime })),
  );
  const start = Math.max(commits.length - limit, 0);
  const read = await readCommits(log.environment.storage, commits.slice(start));
  return read
    .map(({ actions }, index) => ({
      ...times[start + index]!,
      info: actions.find(({ commitInfo }) => commitInfo)?.commitInfo ?? {},
    }))
    .reverse();
}

/** The version that was current at a time. */
export async function versionAtTime(log: DeltaLog, timestamp: number): Promise<number> {
  const { commits } = await log.commits.list(0);
  const times = inOrder(
    commits.map(({ version, modificationTime }) => ({ version, timestamp: modificationTime })),
  );
  const found = times.findLast((time) => time.timestamp <= timestamp);
  if (found) return found.version;
  throw new SiltError(
    'DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION',
    `${new Date(timestamp).toISOString()} is before the earliest version of the table at ${log.location}.`,
  );
}
