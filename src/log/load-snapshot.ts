import type { Job } from '../engine/job.js';
import { hasCode, messageOf, SiltError } from '../errors.js';
import type { Action } from '../protocol/actions.js';
import { isOnWebServer } from '../storage/location.js';
import type { Storage } from '../storage/storage.js';
import { CheckpointReader } from './checkpoint.js';
import { readChecksum } from './checksum.js';
import { isSameCommit } from './commit-store.js';
import type { CommitStore, LogListing } from './commit-store.js';
import { readCommitInfo } from './commits.js';
import { lastCheckpointLocation } from './file-names.js';
import { FileTail } from './file-tail.js';
import { UNREADABLE_CHECKPOINT } from './lazy-checkpoint.js';
import type { LazyCheckpoint } from './lazy-checkpoint.js';
import { readVersions } from './replay.js';
import { completeCheckpoints, earliestVersion, latestVersion } from './segment.js';
import type { CheckpointFiles } from './segment.js';
import { Snapshot, usesInCommitTimestamps } from './snapshot.js';
import type { FileState } from './snapshot.js';

interface LoadRequest {
  /** By default, the latest. */
  readonly version?: number;
  /** A snapshot to build on, if it still holds and no newer checkpoint has been written. */
  readonly known?: Snapshot;
  /** Checkpoints that have proved unreadable. */
  readonly avoided?: readonly CheckpointFiles[];
}

/** Between checkpoints. */
const LONGEST_USUAL_INTERVAL = 100;
const GAPS = ['DELTA_TRUNCATED_TRANSACTION_LOG', 'DELTA_VERSIONS_NOT_CONTIGUOUS'];

function sameFiles(
  { files: [left] }: CheckpointFiles,
  { files: [right] }: CheckpointFiles,
): boolean {
  return left!.location === right!.location && left!.etag === right!.etag;
}

/** Builds snapshots of one table from a listing of its log. */
export class SnapshotLoader {
  constructor(
    private readonly storage: Storage,
    private readonly location: string,
    private readonly commits: CommitStore,
  ) {}

  /** The version that `_last_checkpoint` names, or 0. It is a hint, and may be stale or cut short. */
  async hintedVersion(): Promise<number> {
    const hint = await this.storage.get(lastCheckpointLocation(this.location));
    const version = Number(/"version"\s*:\s*(\d+)/.exec(hint?.toString() ?? '')?.[1]);
    return Number.isSafeInteger(version) ? version : 0;
  }

  /** A listing is not atomic, and clean-up may overtake it. So a gap is believed only if it stays the same. */
  async load(job: Job, request: LoadRequest): Promise<Snapshot> {
    for (let complaint: string | undefined; ;) {
      try {
        return await this.loadOnce(job, request);
      } catch (error) {
        if (
          !hasCode(error, ...GAPS, 'DELTA_FILE_NOT_FOUND', UNREADABLE_CHECKPOINT) ||
          messageOf(error) === complaint
        )
          throw error;
        complaint = messageOf(error);
      }
    }
  }

  private async loadOnce(job: Job, request: LoadRequest): Promise<Snapshot> {
    const hinted = await this.hintedVersion();
    const failures: unknown[] = [];
    const avoided = [...(request.avoided ?? [])];
    const fromCheckpoint = async (
      listing: LogListing,
      version: number,
    ): Promise<Snapshot | undefined> => {
      for (const checkpoint of completeCheckpoints(listing).reverse()) {
        if (checkpoint.version > version || avoided.some((other) => sameFiles(checkpoint, other)))
          continue;
        try {
          return await this.build(job, listing, version, checkpoint, { ...request, avoided });
        } catch (error) {
          if (!hasCode(error, UNREADABLE_CHECKPOINT)) throw error;
          failures.push(error);
          avoided.push(checkpoint);
        }
      }
      return undefined;
    };
    try {
      const recent = await this.listRecent(hinted, request.version);
      if (recent) {
        const latest = latestVersion(recent);
        const version = request.version ?? latest;
        const snapshot = version <= latest && (await fromCheckpoint(recent, version));
        if (snapshot) return snapshot;
      }
      const listing = await this.commits.list(0);
      if (latestVersion(listing) < 0) return Snapshot.empty(this.storage, this.location);
      const version = this.checkedVersion(listing, request.version);
      return (
        (await fromCheckpoint(listing, version)) ??
        (await this.build(job, listing, version, undefined, request))
      );
    } catch (error) {
      // The commits behind a damaged checkpoint are often cleaned up. The checkpoint is then the cause.
      throw hasCode(error, ...GAPS) ? (failures[0] ?? error) : error;
    }
  }

  /** The end of the log, from about where a version's checkpoint should be. */
  private async listRecent(hinted: number, version = Infinity): Promise<LogListing | undefined> {
    if (version >= hinted) return hinted > 0 ? this.commits.list(hinted) : undefined;
    const start = version - LONGEST_USUAL_INTERVAL;
    // A web server shows no checkpoint but the last.
    if (start <= 0 || !Number.isInteger(start) || isOnWebServer(this.location)) return undefined;
    const listing = await this.commits.list(start);
    // Where the log is cleaned up, only all of it tells which versions are left.
    return listing.commits[0]?.version === start ? listing : undefined;
  }

  /** The files of a snapshot that starts at a checkpoint. */
  filesFrom(
    checkpoint: CheckpointFiles,
    lazy: LazyCheckpoint | undefined,
    avoided: readonly CheckpointFiles[] = [],
  ): FileState {
    return {
      checkpoint,
      lazy,
      tail: FileTail.EMPTY,
      reload: (job, version) => this.load(job, { version, avoided: [...avoided, checkpoint] }),
    };
  }

  private checkedVersion(listing: LogListing, wanted: number | undefined): number {
    const latest = latestVersion(listing);
    const earliest = earliestVersion(listing) ?? 0;
    if (wanted === undefined) return latest;
    if (Number.isInteger(wanted) && wanted >= earliest && wanted <= latest) return wanted;
    throw new SiltError(
      'DELTA_VERSION_NOT_FOUND',
      `The table at ${this.location} has no version ${wanted}. Its versions are ${earliest} to ${latest}.`,
    );
  }

  private async build(
    job: Job,
    listing: LogListing,
    version: number,
    checkpoint: CheckpointFiles | undefined,
    { known, avoided }: LoadRequest,
  ): Promise<Snapshot> {
    const { storage, location } = this;
    const commitAt = (wanted: number): LogListing['commits'][number] | undefined =>
      listing.commits.findLast((commit) => commit.version === wanted);
    const read = (first: number): Promise<Action[][]> =>
      readVersions(job, storage, location, listing, first, version);
    let snapshot = Snapshot.empty(storage, location);
    const holds =
      known?.state.commitFile &&
      known.version <= version &&
      isSameCommit(commitAt(known.version), known.state.commitFile);
    if (holds && (known.checkpoint?.version ?? -1) >= (checkpoint?.version ?? -1)) {
      snapshot = known.advance(await read(known.version + 1), version, commitAt(version));
    } else if (checkpoint) {
      const commits = await read(checkpoint.version + 1);
      const commit = commitAt(checkpoint.version);
      const { actions, lazy } = await new CheckpointReader(job, storage, location).open(
        checkpoint,
        async () => commit && (await readChecksum(storage, location, commit))?.tableActions,
      );
      snapshot = snapshot
        .basedOn(this.filesFrom(checkpoint, lazy, avoided))
        .advance([actions, ...commits], version, commitAt(version));
    } else {
      snapshot = snapshot.advance(await read(0), version, commitAt(version));
    }
    return this.withInCommitTimestamp(snapshot);
  }

  /** Checkpoints and compactions leave out `commitInfo`. */
  private async withInCommitTimestamp(snapshot: Snapshot): Promise<Snapshot> {
    const { commitFile, inCommitTimestamp } = snapshot.state;
    if (!commitFile || inCommitTimestamp !== undefined || !usesInCommitTimestamps(snapshot.table))
      return snapshot;
    return snapshot.advance(
      [[{ commitInfo: (await readCommitInfo(this.storage, commitFile)) ?? {} }]],
      snapshot.version,
      commitFile,
    );
  }
}
