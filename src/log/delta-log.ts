import type { Job } from '../engine/job.js';
import { hasCode, SiltError } from '../errors.js';
import type { Protocol } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import { isLocal } from '../storage/location.js';
import type { Environment } from '../storage/storage.js';
import { FolderCommitStore, isSameCommit } from './commit-store.js';
import type { CommitStore } from './commit-store.js';
import { readCommits } from './commits.js';
import { SnapshotLoader } from './load-snapshot.js';
import type { Snapshot } from './snapshot.js';

/** Further behind than this, listing the log beats asking for each commit in turn. */
const MAX_COMMITS_TO_FOLLOW = { local: 200, remote: 20 };
/** A follower looks this often for a newer checkpoint, so that its tail stays short. */
const COMMITS_BETWEEN_LISTINGS = 100;

/** One table's log. It remembers the newest snapshot, and brings it up to date on each use. */
export class DeltaLog {
  readonly loader: SnapshotLoader;
  private newest?: Snapshot;
  /** The last one that time travel asked for. */
  private past?: Snapshot;
  private listedVersion = -1;

  constructor(
    readonly environment: Environment,
    readonly location: string,
    readonly commits: CommitStore = new FolderCommitStore(environment.storage, location),
  ) {
    this.loader = new SnapshotLoader(environment.storage, location, commits);
  }

  /** The latest version, or an empty snapshot if there is no table. */
  async latest(job: Job): Promise<Snapshot> {
    const known = this.newest;
    let snapshot = known && (await this.follow(known));
    if (!snapshot) {
      snapshot = await this.loader.load(job, { known });
      this.listedVersion = snapshot.version;
    }
    if (snapshot.exists) this.assertReachable(snapshot.table.protocol);
    // It may be older than the known one, if the table was made anew; but not than a writer's since.
    if (this.newest === known || snapshot.version > this.newest!.version) this.newest = snapshot;
    return snapshot;
  }

  async at(job: Job, version: number): Promise<Snapshot> {
    const known = [this.newest, this.past].find(
      (snapshot) => snapshot?.exists && snapshot.version === version,
    );
    if (known && (await this.stillHolds(known))) return known;
    const snapshot = await this.loader.load(job, { version });
    if (snapshot.exists) this.assertReachable(snapshot.table.protocol);
    return (this.past = snapshot);
  }

  /** The folder of a catalog-managed table may lack its latest commits, and decides nothing. */
  assertReachable(protocol: Protocol): void {
    if (this.commits.catalog || !supportsFeature(protocol, 'catalogManaged')) return;
    throw new SiltError(
      'DELTA_PATH_BASED_ACCESS_TO_CATALOG_MANAGED_TABLE_BLOCKED',
      `A table with the catalogManaged feature cannot be read, written or made by its path, ${this.location}. Attach its catalog with the unity option, and use its name.`,
    );
  }

  /** Offers a snapshot that a writer already has, to save reading it back. */
  remember(snapshot: Snapshot): void {
    if (snapshot.version >= (this.newest?.version ?? -1)) this.newest = snapshot;
  }

  /** Whether the snapshot's own commit is still there: not cleaned up, nor the table made anew. */
  async stillHolds({ version, checkpoint, state: { commitFile } }: Snapshot): Promise<boolean> {
    // A held file alone proves nothing, as another engine's clean-up leaves it behind.
    if (commitFile?.isHeld)
      return isSameCommit((await this.commits.list(version)).commits[0], commitFile);
    if (commitFile)
      return isSameCommit(await this.commits.find(commitFile.version, 'published'), commitFile);
    // With no commit of its own to vouch for it, the log must carry on from it with no gap.
    const { commits, others } = await this.commits.list(Math.max(checkpoint?.version ?? 0, 0));
    const next = commits.find((commit) => commit.version > version)?.version ?? version + 1;
    return (
      next === version + 1 &&
      (!checkpoint || others.some(({ etag }) => etag === checkpoint.files[0]!.etag))
    );
  }

  private async follow(snapshot: Snapshot): Promise<Snapshot | undefined> {
    const lastLook = Math.max(this.listedVersion, snapshot.checkpoint?.version ?? -1);
    const { commitFile } = snapshot.state;
    const isDueToLook = snapshot.version - lastLook > COMMITS_BETWEEN_LISTINGS && !snapshot.isSmall;
    if (!commitFile || isDueToLook) return undefined;
    // Only a listing shows held commits.
    if (snapshot.isPaused || snapshot.isHeld) return undefined;
    const most = MAX_COMMITS_TO_FOLLOW[isLocal(this.location) ? 'local' : 'remote'];
    const [own, ...newer] = await this.commits.since(snapshot.version, most + 1);
    if (own?.etag !== commitFile.etag || newer.length > most) return undefined;
    const last = newer.at(-1);
    if (!last) return snapshot;
    const commits = await readCommits(this.environment.storage, newer).catch((error: unknown) => {
      if (!hasCode(error, 'DELTA_FILE_NOT_FOUND')) throw error;
    });
    const followed =
      commits &&
      snapshot.advance(
        commits.map(({ actions }) => actions),
        last.version,
        last,
      );
    return followed?.isPaused ? undefined : (followed ?? undefined);
  }
}
