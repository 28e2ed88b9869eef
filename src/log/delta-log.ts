import type { Job } from '../engine/job.js';
import type { Environment } from '../storage/storage.js';
import { Checkpoint } from './checkpoint.js';
import { FolderCommitStore } from './commit-store.js';
import type { CommitFile, CommitStore, LogListing } from './commit-store.js';
import { readCommits } from './commits.js';
import { logFolder } from './file-names.js';
import { completeCheckpoints, segmentOf } from './segment.js';
import { Snapshot } from './snapshot.js';

/** Further behind than this, listing the log beats asking for each commit in turn. */
const MAX_COMMITS_TO_FOLLOW = 20;

/** One table's log. It remembers the newest snapshot, and brings it up to date on each use. */
export class DeltaLog {
  private newest?: Snapshot;

  constructor(
    readonly environment: Environment,
    readonly location: string,
    readonly commits: CommitStore = new FolderCommitStore(environment.storage, location),
  ) {}

  /** The latest version, or an empty snapshot if there is no table. */
  async latest(job: Job): Promise<Snapshot> {
    const snapshot = (this.newest && (await this.follow(this.newest))) ?? (await this.load(job));
    this.newest = snapshot;
    return snapshot;
  }

  async at(job: Job, version: number): Promise<Snapshot> {
    return this.load(job, version);
  }

  /** Offers a snapshot that a writer already has, to save reading it back. */
  remember(snapshot: Snapshot): void {
    if (snapshot.version >= (this.newest?.version ?? -1)) this.newest = snapshot;
  }

  /** Whether the snapshot's own commit is still there: not cleaned up, nor the table made anew. */
  async stillHolds({ state: { commitFile } }: Snapshot): Promise<boolean> {
    return (
      commitFile !== undefined &&
      (await this.commits.find(commitFile.version))?.etag === commitFile.etag
    );
  }

  private async follow(snapshot: Snapshot): Promise<Snapshot | undefined> {
    const newer: CommitFile[] = [];
    for (let next; (next = await this.commits.find(snapshot.version + newer.length + 1));) {
      if (newer.push(next) > MAX_COMMITS_TO_FOLLOW) return undefined;
    }
    // Asked last: clean-up deletes oldest first, so if ours is still there, none after it is gone.
    if (!(await this.stillHolds(snapshot))) return undefined;
    return this.replay(snapshot, newer);
  }

  private async replay(base: Snapshot, files: readonly CommitFile[]): Promise<Snapshot> {
    const last = files.at(-1);
    if (!last) return base;
    const commits = await readCommits(this.environment.storage, files);
    return base.advance(
      commits.map(({ actions }) => actions),
      last.version,
      last,
    );
  }

  /** Lists from the checkpoint that `_last_checkpoint` names, if that hint proves good. */
  private async list(version = Infinity): Promise<LogListing> {
    const hint = await this.environment.storage.get(`${logFolder(this.location)}/_last_checkpoint`);
    const hinted = Number(/"version"\s*:\s*(\d+)/.exec(hint?.toString() ?? '')?.[1]);
    if (hinted > 0 && hinted <= version) {
      const listing = await this.commits.list(hinted);
      if (completeCheckpoints(listing).some((checkpoint) => checkpoint.version <= version))
        return listing;
    }
    return this.commits.list(0);
  }

  private async load(job: Job, version?: number): Promise<Snapshot> {
    const { storage } = this.environment;
    const listing = await this.list(version);
    const segment = segmentOf(this.location, listing, version);
    let base = Snapshot.empty(storage, this.location);
    if (segment?.checkpoint) {
      const checkpoint = new Checkpoint(storage, segment.checkpoint);
      const commitFile = listing.commits.find((commit) => commit.version === checkpoint.version);
      base = base
        .advance([await checkpoint.tableActions(job)], checkpoint.version, commitFile)
        .basedOn(checkpoint);
    }
    return this.replay(base, segment?.commits ?? []);
  }
}
