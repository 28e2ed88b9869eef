import type { Job } from '../engine/job.js';
import { hasCode, SiltError } from '../errors.js';
import { PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { CommitFile } from './commit-store.js';
import { commitInfoOf, readCommits } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import { readHistory } from './history.js';
import type { TimedCommit } from './history.js';
import type { Snapshot } from './snapshot.js';

const LISTED_AHEAD = 200;
const BYTES_READ_AHEAD = 1 << 22;

export function assertSameTable(latest: Snapshot, id: string, nextVersion: number): void {
  if (latest.table.metadata.id === id && nextVersion <= latest.version + 1) return;
  throw new SiltError(
    'DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE',
    `The stream was reading the table ${id} and needs its version ${nextVersion}, but ${latest.location} now holds the table ${latest.table.metadata.id} at version ${latest.version}. To read that from its start, use a new checkpoint or appId.`,
  );
}

export function cleanedUp({ location }: DeltaLog, version: number, cause?: unknown): SiltError {
  return new SiltError(
    'DELTA_MISSING_FILES_UNEXPECTED_VERSION',
    `The stream needs version ${version} of the table at ${location}, which has been cleaned up. Start again from a snapshot, with a new checkpoint or appId, and raise 'delta.logRetentionDuration'.`,
    { cause },
  );
}

/** Reads a table's commits in order. It builds no snapshots, so a commit costs the same however long the log is. */
export class CommitFollower {
  private listed: CommitFile[] = [];
  private read: TimedCommit[] = [];
  /** While the last commit seen is there unchanged, it is the same table and none after it was cleaned up. */
  private anchor?: CommitFile;
  private lastTime?: number;

  constructor(
    private readonly log: DeltaLog,
    private readonly tableId: string,
    private unlisted: number,
    /** A version that is known to exist. */
    private knownVersion: number,
  ) {}

  /** The next commit, if there is one yet. It stays the next until `advance`. */
  async peek(job: Job): Promise<TimedCommit | undefined> {
    if (this.read.length > 0) return this.read[0];
    try {
      await this.fill(job);
    } catch (error) {
      if (!hasCode(error, 'DELTA_FILE_NOT_FOUND')) throw error;
      // Since it was listed, it was cleaned up or published under another name.
      this.unlisted -= this.listed.splice(0).length;
      this.anchor = undefined;
      await this.fill(job);
    }
    return this.read[0];
  }

  advance(): void {
    this.read.shift();
  }

  private async fill(job: Job): Promise<void> {
    if (this.listed.length === 0) {
      const files = (await this.afterAnchor()) ?? (await this.fromListing(job));
      if (files.length === 0 && this.unlisted <= this.knownVersion)
        throw cleanedUp(this.log, this.unlisted);
      this.anchor &&= files.at(-1) ?? this.anchor;
      this.unlisted += files.length;
      this.listed = files;
    }
    if (this.listed.length > 0) await this.readAhead();
  }

  private async afterAnchor(): Promise<CommitFile[] | undefined> {
    const { anchor } = this;
    if (!anchor) return undefined;
    const [own, ...files] = await this.log.commits.since(anchor.version, LISTED_AHEAD);
    return own?.etag === anchor.etag ? files : undefined;
  }

  private async fromListing(job: Job): Promise<CommitFile[]> {
    const { log, unlisted } = this;
    const latest = await log.latest(job);
    assertSameTable(latest, this.tableId, unlisted);
    this.knownVersion = latest.version;
    // Only a listing shows held commits.
    this.anchor = latest.isPaused || latest.isHeld ? undefined : latest.state.commitFile;
    if (latest.version < unlisted) return [];
    const { commits } = await log.commits.list(unlisted);
    return commits.filter(
      ({ version }, index) => version === unlisted + index && version <= latest.version,
    );
  }

  private async readAhead(): Promise<void> {
    const { log, listed } = this;
    let bytes = 0;
    const files = listed
      .slice(0, PARALLEL_REQUESTS)
      .filter(({ size }, index) => (bytes += size) <= BYTES_READ_AHEAD || index === 0);
    this.lastTime ??= (await readHistory(log, 1, files[0]!.version - 1))[0]?.timestamp ?? -Infinity;
    for (const commit of await readCommits(log.environment.storage, files)) {
      const { version, modificationTime } = commit.file;
      this.lastTime =
        commitInfoOf(commit.actions)?.inCommitTimestamp ??
        Math.max(modificationTime, this.lastTime + 1);
      // It may have paused publishing.
      if (commit.actions.some(({ protocol }) => protocol)) this.anchor = undefined;
      this.read.push({ ...commit, version, timestamp: this.lastTime });
    }
    listed.splice(0, files.length);
  }
}
