import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import { fileKey } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import type { ReadSet } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import type { Snapshot } from './snapshot.js';
import { takeSources } from './sources.js';
import type { Source } from './sources.js';
import { Transaction } from './transaction.js';
import type { CommitOptions, Operation } from './transaction.js';

export interface StagedStatement {
  readonly operation: Operation;
  readonly actions: readonly Action[];
  /** The locations of the files that it wrote. */
  readonly files: readonly string[];
  readonly sources: readonly Source[];
}

/** A table as a block sees it. */
export interface BlockTable {
  readonly log: DeltaLog;
  /** The version at the block's first use of the table. */
  readonly base: Snapshot;
  readonly reads: ReadSet;
  readonly statements: StagedStatement[];
  /** `base` with the block's own writes. */
  current: Snapshot;
}

/** A statement within a block. Its commit only stages. */
class StagingTransaction extends Transaction {
  constructor(
    private readonly block: TransactionBlock,
    private readonly target: BlockTable,
    options: CommitOptions,
  ) {
    super(target.log, target.current, options, target.reads);
  }

  override get isPlain(): boolean {
    return false;
  }

  override assertWritable(): void {
    super.assertWritable();
    this.block.claim(this.target);
  }

  protected override async record(
    job: Job,
    operation: Operation,
    actions: readonly Action[],
  ): Promise<number> {
    const { target } = this;
    await this.flushed();
    target.statements.push({
      operation,
      actions,
      files: this.uncommitted.splice(0),
      sources: takeSources(job),
    });
    target.current = target.current.advance(
      [actions],
      target.base.version,
      target.base.state.commitFile,
    );
    return target.base.version;
  }
}

/** What lies between BEGIN and COMMIT: statements that see their own writes to one table. */
export class TransactionBlock {
  private readonly tables = new Map<string, BlockTable>();
  /** The one table that the block writes. */
  written?: BlockTable;

  async begin(job: Job, log: DeltaLog, options: CommitOptions): Promise<Transaction> {
    let table = this.tables.get(log.location);
    if (!table) {
      const base = await log.latest(job);
      table = {
        log,
        base,
        current: base,
        reads: { filters: [], paths: new Set() },
        statements: [],
      };
      this.tables.set(log.location, table);
    }
    return new StagingTransaction(this, table, options);
  }

  /** Deletes the files that the block wrote. VACUUM takes whatever this fails to. */
  async discard(): Promise<void> {
    const files = this.written?.statements.flatMap((statement) => statement.files) ?? [];
    await this.written?.log.environment.storage.delete(files).catch(() => undefined);
  }

  claim(table: BlockTable): void {
    this.written ??= table;
    if (this.written === table) return;
    throw new SiltError(
      'TRANSACTION_NOT_SUPPORTED.MULTIPLE_TABLES',
      `This transaction writes the table at ${this.written.log.location}, so it cannot also write ${table.log.location}. A Delta commit covers one table.`,
    );
  }
}

/** The net effect of statements, less their protocol and metadata: one action for each thing changed. */
export function netActions(statements: readonly StagedStatement[]): Action[] {
  const net = new Map<string, Action>();
  for (const { actions } of statements) {
    for (const action of actions) {
      const { add, remove, cdc, txn, domainMetadata } = action;
      const file = add ?? remove;
      if (file) {
        const key = `file ${fileKey(file)}`;
        // A file that the block itself added, and now removes, was never in the table.
        if (remove && net.get(key)?.add) net.delete(key);
        else net.set(key, action);
      }
      if (cdc) net.set(`cdc ${cdc.path}`, action);
      if (txn) net.set(`txn ${txn.appId}`, action);
      if (domainMetadata) net.set(`domain ${domainMetadata.domain}`, action);
    }
  }
  return [...net.values()];
}
