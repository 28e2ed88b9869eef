import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { hasCode } from '../errors.js';
import { decodePath } from '../protocol/actions.js';
import type { Action, AddFile } from '../protocol/actions.js';
import { assertWritable, supportsFeature, withPause } from '../protocol/features.js';
import { assertNoManifests, property } from '../protocol/properties.js';
import { TableDefinition } from '../protocol/table-definition.js';
import type { StoredFile } from '../storage/storage.js';
import { isRefusal } from './commit-attempt.js';
import { commitToLog, createPaused } from './commit-loop.js';
import { isConflict, isolationOf } from './conflicts.js';
import type { ReadSet } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import type { Snapshot } from './snapshot.js';
import { noteTableFiles, sourcesInfo } from './sources.js';

/** How history describes a commit, in Spark's words. */
export interface Operation {
  readonly name: string;
  /** Values that are not strings are logged as JSON text. */
  readonly parameters?: Readonly<Record<string, unknown>>;
  readonly metrics?: Readonly<Record<string, number>>;
  /** Makes a version even with no actions, as VACUUM does to leave a trace in history. */
  readonly evenIfEmpty?: boolean;
}

export interface WriteResult {
  /** The version made, or the current one if there was nothing to change. */
  readonly version: number;
  readonly metrics: Readonly<Record<string, number>>;
}

/** What a caller may attach to any write. */
export interface CommitOptions {
  /** With `version`, makes the write happen once, however often it is tried. */
  readonly appId?: string;
  /** The write is skipped if the table has seen this version, or a later one, from `appId`. */
  readonly version?: number | bigint;
  /** Shown in the table's history. */
  readonly userMetadata?: string;
}

function asText(values: Readonly<Record<string, unknown>> = {}): Record<string, string> {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

/** A statement's view of one table: a snapshot, what was read of it, and the right to commit. */
export class Transaction {
  private redefined?: TableDefinition;
  /** Files that were written for it, and that no commit can have named yet. */
  protected readonly uncommitted: string[] = [];
  private readonly flushes: Promise<unknown>[] = [];
  /** The files that its commit added to the table. */
  added: readonly AddFile[] = [];
  /** Set before a table is created, to hold its rows back from other engines. */
  startsPaused = false;

  constructor(
    readonly log: DeltaLog,
    readonly snapshot: Snapshot,
    private readonly options: CommitOptions = {},
    readonly reads: ReadSet = { filters: [], paths: new Set() },
  ) {}

  /** The table as this transaction will leave it. */
  get table(): TableDefinition {
    return this.redefined ?? this.snapshot.table;
  }

  /** Whether the table already has this write, by its `appId` and `version`. */
  get isRepeat(): boolean {
    const { appId, version } = this.options;
    const seen = appId === undefined ? undefined : this.snapshot.state.transactions.get(appId);
    return seen !== undefined && version !== undefined && seen.version >= version;
  }

  /** Whether it has nothing of its own to commit, so that another's commit may carry its rows. */
  get isPlain(): boolean {
    const { appId, userMetadata } = this.options;
    return (
      appId === undefined &&
      userMetadata === undefined &&
      !this.redefined &&
      this.reads.filters.length === 0
    );
  }

  /** Changes the protocol or metadata as part of the commit. Call before writing data. */
  redefine(table: TableDefinition): void {
    // Only a switch pauses or resumes, whatever a RESTORE or CLONE brings along.
    const protocol = withPause(
      table.protocol,
      this.snapshot.exists ? this.snapshot.isPaused : this.startsPaused,
    );
    this.redefined =
      protocol === table.protocol ? table : new TableDefinition(protocol, table.metadata);
  }

  /** Call before any work, so that a table that cannot be written is refused early. */
  assertWritable(): void {
    this.log.commits.assertWritable?.();
    if (this.snapshot.exists) assertWritable(this.snapshot.table.protocol, this.log.location);
  }

  /** The files that pass a filter. A rival commit that would change the answer conflicts. */
  async readFiles(job: Job, filter?: FileFilter): Promise<AddFile[]> {
    const files = await this.snapshot.files(job, filter);
    this.recordRead(filter, files);
    noteTableFiles(job, this.snapshot, files);
    return files;
  }

  /** For a read that did not go through `readFiles`. With no filter it covers the whole table. */
  recordRead(filter: FileFilter | undefined, files: readonly AddFile[] = []): void {
    this.reads.filters.push(filter);
    for (const { path } of files) this.reads.paths.add(decodePath(path));
  }

  /** Notes new files, so that they are deleted if the transaction is abandoned. */
  wrote(locations: readonly string[]): void {
    for (const location of locations) this.uncommitted.push(location);
  }

  /** Stores a new file, from its bytes or a staged path. It is durable by the time of the commit. */
  async addFile(location: string, content: Uint8Array | string): Promise<StoredFile> {
    const { storage } = this.log.environment;
    this.wrote([location]);
    const file = await (typeof content === 'string'
      ? storage.upload(content, location, { isUnread: true })
      : storage.put(location, content, { isUnread: true }));
    if (file.flushed) this.flushes.push(file.flushed);
    return file;
  }

  /** Resolves once the files added so far are durable. */
  protected flushed(): Promise<unknown> {
    const all = Promise.all(this.flushes);
    // A commit may fail before it comes to wait for them.
    all.catch(() => undefined);
    return all;
  }

  /** VACUUM takes whatever this fails to. */
  async abandon(): Promise<void> {
    this.flushes.length = 0;
    await this.log.environment.storage.delete(this.uncommitted.splice(0)).catch(() => undefined);
  }

  /** Commits the actions, with any redefinition. With neither, it makes no version. */
  async commit(job: Job, operation: Operation, changes: readonly Action[]): Promise<WriteResult> {
    const { snapshot, table } = this;
    if (this.isRepeat) {
      await this.abandon();
      return { version: snapshot.version, metrics: {} };
    }
    const metrics = operation.metrics ?? {};
    const before = snapshot.state.definition;
    const { appId, version } = this.options;
    const actions = [
      ...(table.protocol === before?.protocol ? [] : [{ protocol: table.protocol }]),
      ...(table.metadata === before?.metadata ? [] : [{ metaData: table.metadata }]),
      ...(appId === undefined || version === undefined
        ? []
        : [{ txn: { appId, version, lastUpdated: this.log.environment.now() } }]),
      ...changes,
    ];
    if (actions.length === 0 && !operation.evenIfEmpty)
      return { version: snapshot.version, metrics };
    this.assertWritable();
    if (changes.some(({ add, remove }) => add ?? remove)) assertNoManifests(table.metadata);
    return { version: await this.record(job, operation, actions), metrics };
  }

  /** Makes the actions part of the table, and gives their version. */
  protected async record(
    job: Job,
    { name, parameters, metrics }: Operation,
    actions: readonly Action[],
  ): Promise<number> {
    const { log, snapshot: base, table, reads } = this;
    const isolation = isolationOf(table.metadata, actions);
    const tracksRows =
      supportsFeature(table.protocol, 'rowTracking') &&
      property(table.metadata, 'delta.enableRowTracking');
    const info = {
      operation: name,
      operationParameters: asText(parameters),
      readVersion: base.exists ? base.version : undefined,
      isolationLevel: isolation,
      isBlindAppend: reads.filters.length === 0 && actions.every(({ remove }) => !remove),
      operationMetrics: asText(metrics),
      userMetadata: this.options.userMetadata,
      tags: tracksRows ? { 'delta.rowTracking.preserved': 'true' } : undefined,
      engineInfo: 'Silt',
      txnId: log.environment.uuid(),
      ...sourcesInfo(job),
    };
    const written = this.uncommitted.splice(0);
    try {
      const version = await (this.startsPaused && !base.exists ? createPaused : commitToLog)(
        job,
        log,
        { base, table, reads, isolation, actions, info, flushed: this.flushed() },
      );
      this.added = actions.flatMap(({ add }) => add ?? []);
      return version;
    } catch (error) {
      // After any other failure the commit might have landed.
      if (
        isConflict(error) ||
        isRefusal(error) ||
        hasCode(error, 'OPERATION_CANCELED', 'DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_OPERATION')
      )
        this.wrote(written);
      throw error;
    }
  }
}
