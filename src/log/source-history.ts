import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { Job } from '../engine/job.js';
import { fileTimes } from './commit-times.js';
import { readCommitInfo } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import type { CommitTime } from './history.js';
import { loggedSources } from './sources.js';
import type { LoggedSource } from './sources.js';

interface Remembered {
  readonly etag: string;
  readonly operation?: string;
  readonly inCommitTimestamp?: number;
  readonly sources: readonly LoggedSource[];
}

export interface SourcedCommit extends CommitTime, Pick<Remembered, 'operation' | 'sources'> {}

/** A commit never changes, so its first line is read once however often lineage is asked for. */
const remembered = new WeakMap<DeltaLog, ReadonlyMap<number, Remembered>>();

/** The commits still in the log that read from elsewhere, oldest first. */
export async function sourcedCommits(job: Job, log: DeltaLog): Promise<SourcedCommit[]> {
  const known = remembered.get(log);
  const { commits } = await log.commits.list(0);
  const entries = await mapConcurrently(
    commits,
    PARALLEL_REQUESTS,
    async (file): Promise<Remembered> => {
      const entry = known?.get(file.version);
      if (entry?.etag === file.etag) return entry;
      job.throwIfCancelled();
      const info = (await readCommitInfo(log.environment.storage, file)) ?? {};
      const { operation, inCommitTimestamp } = info;
      return { etag: file.etag, operation, inCommitTimestamp, sources: loggedSources(info) };
    },
  );
  remembered.set(log, new Map(commits.map(({ version }, index) => [version, entries[index]!])));
  const times = fileTimes(commits);
  return entries.flatMap(({ operation, inCommitTimestamp, sources }, index) =>
    sources.length > 0
      ? {
          version: commits[index]!.version,
          timestamp: inCommitTimestamp ?? times[index]!,
          operation,
          sources,
        }
      : [],
  );
}
