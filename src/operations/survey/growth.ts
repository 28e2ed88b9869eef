import { setImmediate } from 'node:timers/promises';
import type { Job } from '../../engine/job.js';
import type { CommitFile, LogListing } from '../../log/commit-store.js';
import { fileTimes } from '../../log/commit-times.js';
import { commitInfoOf, readCommits } from '../../log/commits.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { earliestVersion } from '../../log/segment.js';
import { fileKey } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { liveRowCount } from '../../protocol/statistics.js';
import type { Growth } from '../../protocol/survey.js';
import { Mutex } from '../../storage/mutex.js';

/** The chart reaches back until its commits hold this much. */
const MAX_LOG_BYTES = 64 * 1024 ** 2;
const COMMITS_AT_ONCE = 200;

/** Running totals of a table. A `remove` need not say how large its file was, so each file is remembered. */
class Tally {
  readonly growth: Growth = { versions: [], times: [], rows: [], bytes: [] };
  last?: CommitFile;
  private readonly files = new Map<string, { size: number; rows?: number }>();
  private rows = 0;
  private bytes = 0;
  private uncounted = 0;

  private count({ size, rows }: { size: number; rows?: number }, sign: 1 | -1): void {
    this.bytes += sign * size;
    if (rows === undefined) this.uncounted += sign;
    else this.rows += sign * rows;
  }

  private forget(key: string): void {
    const file = this.files.get(key);
    if (file) this.count(file, -1);
    this.files.delete(key);
  }

  record(commit: CommitFile, time: number, actions: readonly Action[]): void {
    for (const { remove } of actions) if (remove) this.forget(fileKey(remove));
    for (const { add } of actions) {
      if (!add) continue;
      const [key, file] = [fileKey(add), { size: add.size, rows: liveRowCount(add) }];
      this.forget(key);
      this.files.set(key, file);
      this.count(file, 1);
    }
    const { versions, times, rows, bytes } = this.growth;
    versions.push(commit.version);
    times.push(commitInfoOf(actions)?.inCommitTimestamp ?? time);
    rows.push(this.uncounted > 0 ? null : this.rows);
    bytes.push(this.bytes);
    this.last = commit;
  }
}

const tallies = new WeakMap<DeltaLog, { readonly turns: Mutex; tally?: Tally }>();

/** The index of the first commit to chart: one whose version can still be rebuilt. */
function firstCharted({ commits, others }: LogListing): number {
  const lastGap = commits.findLastIndex(
    ({ version }, index) => commits[index - 1]?.version !== version - 1,
  );
  const earliest = earliestVersion({ commits: commits.slice(lastGap), others }) ?? Infinity;
  let index = commits.length - 1;
  for (let bytes = 0; index > lastGap && commits[index]!.version > earliest; index--) {
    bytes += commits[index]!.size;
    if (bytes > MAX_LOG_BYTES) break;
  }
  return index;
}

async function updatedTally(job: Job, log: DeltaLog, known: Tally | undefined): Promise<Tally> {
  const listing = await log.commits.list(0);
  const { commits } = listing;
  const times = fileTimes(commits);
  const first = firstCharted(listing);
  const reached = commits.findLastIndex(
    ({ version, etag }) => version === known?.last?.version && etag === known.last.etag,
  );
  const tally = known && reached >= first ? known : new Tally();
  let next = tally === known ? reached + 1 : Math.max(first, 0);
  if (tally !== known && commits[next]?.version) {
    const snapshot = await log.at(job, commits[next]!.version);
    tally.record(
      commits[next]!,
      snapshot.inCommitTimestamp ?? times[next]!,
      (await snapshot.files(job)).map((add) => ({ add })),
    );
    next++;
  }
  while (next < commits.length) {
    for (const { file, actions } of await readCommits(
      log.environment.storage,
      commits.slice(next, next + COMMITS_AT_ONCE),
    ))
      tally.record(file, times[next++]!, actions);
    // Local reads never leave the thread, so other requests would wait for all of this.
    await setImmediate();
    job.throwIfCancelled();
  }
  return tally;
}

/** Rows and bytes after each recent commit. A later call reads only the commits made since. */
export function growthOf(job: Job, log: DeltaLog): Promise<Growth> {
  const kept = tallies.get(log) ?? { turns: new Mutex() };
  tallies.set(log, kept);
  return kept.turns.run(async () =>
    structuredClone((kept.tally = await updatedTally(job, log, kept.tally)).growth),
  );
}
