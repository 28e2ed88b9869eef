import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import { decodePath, serializeActions } from '../protocol/actions.js';
import type { Action, AddFile, CommitInfo } from '../protocol/actions.js';
import { assertWritable } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { writeCheckpoint } from './checkpoint-writer.js';
import { readCommits } from './commits.js';
import { checkConflicts } from './conflicts.js';
import type { ReadSet } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import type { Snapshot } from './snapshot.js';

/** How history describes a commit, in Spark's words. */
export interface Operation {
  readonly name: string;
  /** Values that are not strings are logged as JSON text. */
  readonly parameters?: Readonly<Record<string, unknown>>;
  readonly metrics?: Readonly<Record<string, number>>;
}

export interface WriteResult {
  /** The version made, or the current one if there was nothing to change. */
  readonly version: number;
  readonly metrics: Readonly<Record<string, number>>;
}

function asText(values: Readonly<Record<string, unknown>> = {}): Record<string, string> {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

/** A statement's view of one table: a snapshot, what was read of it, and the right to commit. */
export class Transaction {
  private readonly reads: ReadSet = { filters: [], paths: new Set() };
  private redefined?: TableDefinition;

  constructor(
    readonly log: DeltaLog,
    readonly snapshot: Snapshot,
  ) {}

  /** The table as this transaction will leave it. */
  get table(): TableDefinition {
    return this.redefined ?? this.snapshot.table;
  }

  /** Changes the protocol or metadata as part of the commit. Call before writing data. */
  redefine(table: TableDefinition): void {
    this.redefined = table;
  }

  /** Call before any work, so that a table that cannot be written is refused early. */
  assertWritable(): void {
    if (this.snapshot.exists) assertWritable(this.snapshot.table.protocol, this.log.location);
  }

  /** The files that pass a filter. A rival commit that would change the answer conflicts. */
  async readFiles(job: Job, filter?: FileFilter): Promise<AddFile[]> {
    const files = await this.snapshot.files(job, filter);
    this.reads.filters.push(filter);
    for (const { path } of files) this.reads.paths.add(decodePath(path));
    return files;
  }

  /** Commits the actions, with any redefinition. With neither, it makes no version. */
  async commit(job: Job, operation: Operation, changes: readonly Action[]): Promise<WriteResult> {
    const { log, table } = this;
    const metrics = operation.metrics ?? {};
    const before = this.snapshot.state.definition;
    const actions = [
      ...(table.protocol === before?.protocol ? [] : [{ protocol: table.protocol }]),
      ...(table.metadata === before?.metadata ? [] : [{ metaData: table.metadata }]),
      ...changes,
    ];
    if (actions.length === 0) return { version: this.snapshot.version, metrics };
    this.assertWritable();
    const lines = [{ commitInfo: this.commitInfo(operation, actions) }, ...actions];
    const content = Buffer.from(serializeActions(lines));

    for (let base = this.snapshot; ;) {
      job.throwIfCancelled();
      if (base.state.commitFile && !(await log.stillHolds(base))) {
        throw new SiltError(
          'DELTA_METADATA_CHANGED',
          `The table at ${log.location} was replaced or cleaned up during this operation. Try again.`,
        );
      }
      const version = base.version + 1;
      const file = await log.commits.commit(version, content);
      if (file) {
        await this.afterCommit(job, base.advance([lines], version, file));
        return { version, metrics };
      }
      const winners = await readCommits(
        log.environment.storage,
        (await log.commits.list(version)).commits,
      );
      for (const winner of winners) {
        await checkConflicts(job, this.reads, actions, winner);
        base = base.advance([winner.actions], winner.file.version, winner.file);
      }
    }
  }

  private commitInfo(
    { name, parameters, metrics }: Operation,
    actions: readonly Action[],
  ): CommitInfo {
    const { environment } = this.log;
    return {
      timestamp: environment.now(),
      operation: name,
      operationParameters: asText(parameters),
      readVersion: this.snapshot.exists ? this.snapshot.version : undefined,
      isolationLevel: 'Serializable',
      isBlindAppend: this.reads.filters.length === 0 && actions.every(({ remove }) => !remove),
      operationMetrics: asText(metrics),
      engineInfo: 'Silt',
      txnId: environment.uuid(),
    };
  }

  private async afterCommit(job: Job, snapshot: Snapshot): Promise<void> {
    this.log.remember(snapshot);
    try {
      if (
        snapshot.version === 0 ||
        snapshot.version % property(snapshot.table.metadata, 'delta.checkpointInterval') !== 0
      )
        return;
      this.log.remember(
        snapshot.basedOn(await writeCheckpoint(job, snapshot, this.log.environment.now())),
      );
    } catch {
      // The commit stands, and the next checkpoint covers what this one would have.
    }
  }
}
