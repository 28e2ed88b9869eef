import type { FileTotals } from '../engine/checkpoint/read.js';
import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { hasCode, SiltError } from '../errors.js';
import type {
  Action,
  AddFile,
  DomainMetadata,
  RemoveFile,
  SetTransaction,
} from '../protocol/actions.js';
import { assertReadable, isPaused, supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { liveRowCount } from '../protocol/statistics.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { runTasks } from '../storage/concurrency.js';
import type { Storage } from '../storage/storage.js';
import { MAX_ACTIONS_IN_MEMORY } from './checkpoint.js';
import { readChecksum } from './checksum.js';
import { isSameCommit } from './commit-store.js';
import type { CommitFile } from './commit-store.js';
import { commitInfoOf } from './commits.js';
import { FileTail } from './file-tail.js';
import type { TableSize } from './file-tail.js';
import { UNREADABLE_CHECKPOINT } from './lazy-checkpoint.js';
import type { LazyCheckpoint } from './lazy-checkpoint.js';
import type { CheckpointFiles } from './segment.js';

/** Where a snapshot's files are. */
export interface FileState {
  /** The checkpoint that replay started from. */
  readonly checkpoint?: CheckpointFiles;
  /** Its file actions, unless they are few enough to be in `tail`. */
  readonly lazy?: LazyCheckpoint;
  readonly tail: FileTail;
  /** Reads a version by another way than `checkpoint`. */
  readonly reload?: (job: Job, version: number) => Promise<Snapshot>;
}

interface State {
  /** -1 where there is no table yet. */
  readonly version: number;
  /** The commit of this version, unless it was cleaned up. */
  readonly commitFile?: CommitFile;
  /** Whether it includes changes of a transaction that are not in the log yet. */
  readonly isStaged?: boolean;
  readonly inCommitTimestamp?: number;
  readonly definition?: TableDefinition;
  readonly transactions: ReadonlyMap<string, SetTransaction>;
  readonly domains: ReadonlyMap<string, DomainMetadata>;
}

const MAX_RELOADS = 3;

export function tableNotFound(location: string): SiltError {
  return new SiltError(
    'DELTA_TABLE_NOT_FOUND',
    `There is no Delta table at ${location}. A table is a folder that holds _delta_log.`,
  );
}

export function usesInCommitTimestamps({ protocol, metadata }: TableDefinition): boolean {
  return (
    supportsFeature(protocol, 'inCommitTimestamp') &&
    property(metadata, 'delta.enableInCommitTimestamps')
  );
}

function withTableActions(state: State, actions: readonly Action[], location: string): State {
  let { definition, transactions, domains } = state;
  const protocol = actions.findLast((action) => action.protocol)?.protocol ?? definition?.protocol;
  const metadata = actions.findLast((action) => action.metaData)?.metaData ?? definition?.metadata;
  // Only the last protocol counts: a feature that was dropped since need not be understood.
  if (protocol && protocol !== definition?.protocol) assertReadable(protocol, location);
  if (!protocol || !metadata) {
    throw new SiltError(
      'DELTA_STATE_RECOVER_ERROR',
      `The log at ${location} has no ${protocol ? 'metaData' : 'protocol'} action up to version ${state.version}.`,
    );
  }
  if (protocol !== definition?.protocol || metadata !== definition.metadata)
    definition = new TableDefinition(protocol, metadata);
  const txns = actions.flatMap(({ txn }) => (txn ? [[txn.appId, txn] as const] : []));
  if (txns.length > 0) transactions = new Map([...transactions, ...txns]);
  const changed = actions.flatMap(({ domainMetadata: entry }) =>
    entry ? [[entry.domain, entry] as const] : [],
  );
  if (changed.length > 0)
    domains = new Map([...new Map([...domains, ...changed])].filter(([, { removed }]) => !removed));
  return { ...state, definition, transactions, domains };
}

/** One version of a table: a checkpoint, and the commits after it in memory. Immutable. */
export class Snapshot {
  /** Its size, once somebody has worked it out. */
  private measured?: TableSize;

  private constructor(
    readonly storage: Storage,
    readonly location: string,
    readonly state: State,
    private fileState: FileState,
  ) {}

  /** The state before version 0. */
  static empty(storage: Storage, location: string): Snapshot {
    return new Snapshot(
      storage,
      location,
      { version: -1, transactions: new Map(), domains: new Map() },
      { tail: FileTail.EMPTY },
    );
  }

  get version(): number {
    return this.state.version;
  }

  get exists(): boolean {
    return this.state.version >= 0;
  }

  get table(): TableDefinition {
    if (this.state.definition) return this.state.definition;
    throw tableNotFound(this.location);
  }

  /** The checkpoint that this snapshot builds on. */
  get checkpoint(): CheckpointFiles | undefined {
    return this.fileState.checkpoint;
  }

  /** Whether the next commit will be held back from other engines. */
  get isPaused(): boolean {
    return this.state.definition !== undefined && isPaused(this.state.definition.protocol);
  }

  /** Whether this version had not been published when it was read. */
  get isHeld(): boolean {
    return this.state.commitFile?.isHeld === true;
  }

  get isInMemory(): boolean {
    return !this.fileState.lazy;
  }

  /** Whether a checkpoint of it would be read into memory, and so gain a follower nothing. */
  get isSmall(): boolean {
    return this.isInMemory && this.fileState.tail.length <= MAX_ACTIONS_IN_MEMORY;
  }

  /** Undefined unless the table has in-commit timestamps at this version. */
  get inCommitTimestamp(): number | undefined {
    const { definition, inCommitTimestamp } = this.state;
    return definition && usesInCommitTimestamps(definition) ? inCommitTimestamp : undefined;
  }

  /** When this version was committed, in milliseconds since the epoch; 0 where there is no table. */
  get timestamp(): number {
    return (
      this.inCommitTimestamp ??
      (this.state.commitFile ?? this.checkpoint?.files[0])?.modificationTime ??
      0
    );
  }

  /** The snapshot after some commits, each given as its actions. */
  advance(
    commits: readonly (readonly Action[])[],
    version: number,
    commitFile?: CommitFile,
  ): Snapshot {
    const tableActions = commits.flatMap((actions) =>
      actions.filter(({ add, remove, commitInfo }) => !add && !remove && !commitInfo),
    );
    const same = version === this.version ? this.state : undefined;
    const state = {
      ...this.state,
      version,
      commitFile: commitFile ?? same?.commitFile,
      isStaged:
        same &&
        (same.isStaged || commits.some((actions) => actions.some((action) => !action.commitInfo))),
      inCommitTimestamp:
        commitInfoOf(commits.at(-1) ?? [])?.inCommitTimestamp ?? same?.inCommitTimestamp,
    };
    const files = { ...this.fileState, tail: this.fileState.tail.after(commits) };
    return new Snapshot(
      this.storage,
      this.location,
      withTableActions(state, tableActions, this.location),
      files,
    );
  }

  /** The same version, with its files taken from elsewhere. */
  basedOn(files: FileState): Snapshot {
    const snapshot = new Snapshot(this.storage, this.location, this.state, files);
    snapshot.measured = this.measured;
    return snapshot;
  }

  /** Runs `read`, and runs it again on other log files if the checkpoint proves damaged or gone. */
  async withFiles<T>(job: Job, read: (files: FileState) => Promise<T>): Promise<T> {
    for (let reloads = 0; ; reloads++) {
      const files = this.fileState;
      try {
        return await read(files);
      } catch (error) {
        if (!hasCode(error, UNREADABLE_CHECKPOINT) || reloads === MAX_RELOADS) throw error;
        const other = await files.reload?.(job, this.version).catch(() => undefined);
        job.throwIfCancelled();
        if (!other?.exists || !isSameCommit(other.state.commitFile, this.state.commitFile))
          throw error;
        this.fileState = {
          ...other.fileState,
          tail: other.fileState.tail.after([files.tail.actions()]),
        };
      }
    }
  }

  /** The live files that pass a filter. */
  files(job: Job, filter?: FileFilter): Promise<AddFile[]> {
    return this.withFiles(job, async ({ lazy, tail }) => {
      const [older, newer] = await runTasks(
        { overlap: true },
        async () => (await lazy?.files(job, filter)) ?? [],
        () => tail.files(job, filter),
      );
      return older.filter((file) => !tail.has(file)).concat(newer);
    });
  }

  /** The `remove` of each file that is no longer live. Expired ones may be among them. */
  tombstones(job: Job): Promise<RemoveFile[]> {
    return this.withFiles(job, async ({ lazy, tail }) => {
      const older = (await lazy?.tombstones(job, tail.keys())) ?? [];
      return older.concat(tail.actions().flatMap(({ remove }) => remove ?? []));
    });
  }

  /** The number, size and live rows of the live files that pass a filter. */
  totals(job: Job, filter?: FileFilter): Promise<FileTotals> {
    return this.withFiles(job, async ({ lazy, tail }) => {
      let { count, bytes, rows } = (await lazy?.totals(job, tail.keys(), {
        filter,
        withRows: true,
      })) ?? { count: 0, bytes: 0, rows: 0 as number | undefined };
      for (const file of await tail.files(job, filter)) {
        const live = rows === undefined ? undefined : liveRowCount(file);
        count++;
        bytes += file.size;
        rows = live === undefined ? undefined : rows! + live;
      }
      return { count, bytes, rows };
    });
  }

  /** The number and size of the live files. Cheaper than `totals`. */
  async size(job: Job): Promise<TableSize> {
    return (this.measured ??=
      (await this.knownSize()) ??
      (await this.withFiles(job, async ({ lazy, tail }) => {
        const older = await lazy?.totals(job, tail.keys(), { withRows: false });
        return {
          count: (older?.count ?? 0) + tail.size.count,
          bytes: (older?.bytes ?? 0) + tail.size.bytes,
        };
      })));
  }

  /** The size, if it can be had without reading the checkpoint. */
  async knownSize(): Promise<TableSize | undefined> {
    const { lazy, tail } = this.fileState;
    if (!lazy) return tail.size;
    const { commitFile, isStaged } = this.state;
    if (isStaged || !commitFile) return this.measured;
    return (this.measured ??= (await readChecksum(this.storage, this.location, commitFile))?.size);
  }

  /** Notes a size that the writer of this version has worked out. */
  rememberSize(size: TableSize): void {
    this.measured = size;
  }
}
