import { filterFiles } from '../engine/file-filter.js';
import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import { fileKey } from '../protocol/actions.js';
import type { Action, AddFile, DomainMetadata, SetTransaction } from '../protocol/actions.js';
import { assertReadable } from '../protocol/features.js';
import { TableDefinition } from '../protocol/table-definition.js';
import type { Storage } from '../storage/storage.js';
import type { Checkpoint } from './checkpoint.js';
import type { CommitFile } from './commit-store.js';

interface State {
  /** -1 where there is no table yet. */
  readonly version: number;
  /** The commit of this version, unless it was cleaned up. */
  readonly commitFile?: CommitFile;
  readonly definition?: TableDefinition;
  readonly checkpoint?: Checkpoint;
  /** The last `add` or `remove` of each file since the checkpoint, by `fileKey`. */
  readonly tail: ReadonlyMap<string, Action>;
  readonly transactions: ReadonlyMap<string, SetTransaction>;
  readonly domains: ReadonlyMap<string, DomainMetadata>;
}

/** One version of a table: a lazy checkpoint, and the commits after it in memory. Immutable. */
export class Snapshot {
  private constructor(
    readonly storage: Storage,
    readonly location: string,
    readonly state: State,
  ) {}

  /** The state before version 0. */
  static empty(storage: Storage, location: string): Snapshot {
    return new Snapshot(storage, location, {
      version: -1,
      tail: new Map(),
      transactions: new Map(),
      domains: new Map(),
    });
  }

  get version(): number {
    return this.state.version;
  }

  get exists(): boolean {
    return this.state.version >= 0;
  }

  get table(): TableDefinition {
    if (this.state.definition) return this.state.definition;
    throw new SiltError('DELTA_TABLE_NOT_FOUND', `There is no Delta table at ${this.location}.`);
  }

  /** The snapshot after some commits, each given as its actions. */
  advance(
    commits: readonly (readonly Action[])[],
    version: number,
    commitFile?: CommitFile,
  ): Snapshot {
    const tail = new Map(this.state.tail);
    const transactions = new Map(this.state.transactions);
    const domains = new Map(this.state.domains);
    let { definition } = this.state;
    let protocol = definition?.protocol;
    let metadata = definition?.metadata;
    for (const actions of commits) {
      // Line order means nothing, so within a commit an add outlives a remove of the same file.
      for (const action of actions) if (action.remove) tail.set(fileKey(action.remove), action);
      for (const action of actions) {
        const { add, txn, domainMetadata } = action;
        if (add) tail.set(fileKey(add), action);
        if (txn) transactions.set(txn.appId, txn);
        if (domainMetadata?.removed) domains.delete(domainMetadata.domain);
        else if (domainMetadata) domains.set(domainMetadata.domain, domainMetadata);
        protocol = action.protocol ?? protocol;
        metadata = action.metaData ?? metadata;
      }
    }
    if (!protocol || !metadata) {
      throw new SiltError(
        'DELTA_STATE_RECOVER_ERROR',
        `The log at ${this.location} has no ${protocol ? 'metaData' : 'protocol'} action up to version ${version}.`,
      );
    }
    if (protocol !== definition?.protocol || metadata !== definition.metadata) {
      assertReadable(protocol, this.location);
      definition = new TableDefinition(protocol, metadata);
    }
    return new Snapshot(this.storage, this.location, {
      ...this.state,
      version,
      commitFile,
      definition,
      tail,
      transactions,
      domains,
    });
  }

  /** The same state, with its files taken from a checkpoint of this version. */
  basedOn(checkpoint: Checkpoint): Snapshot {
    return new Snapshot(this.storage, this.location, {
      ...this.state,
      checkpoint,
      tail: new Map(),
    });
  }

  private addedSinceCheckpoint(): AddFile[] {
    return [...this.state.tail.values()].flatMap(({ add }) => add ?? []);
  }

  /** The live files that pass a filter. */
  async files(job: Job, filter?: FileFilter): Promise<AddFile[]> {
    const { checkpoint, tail } = this.state;
    const older = (await checkpoint?.files(job, filter)) ?? [];
    const newer = await filterFiles(job, this.addedSinceCheckpoint(), filter);
    return [...older.filter((file) => !tail.has(fileKey(file))), ...newer];
  }

  /** How many live files there are, and their size. */
  async totals(job: Job): Promise<{ count: number; bytes: number }> {
    const { checkpoint, tail } = this.state;
    const older = (await checkpoint?.totals(job, [...tail.keys()])) ?? { count: 0, bytes: 0 };
    const newer = this.addedSinceCheckpoint();
    return {
      count: older.count + newer.length,
      bytes: newer.reduce((sum, { size }) => sum + size, older.bytes),
    };
  }
}
