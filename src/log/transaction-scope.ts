import type { Job } from '../engine/job.js';
import type { DeltaLog } from './delta-log.js';
import { Transaction } from './transaction.js';
import type { CommitOptions } from './transaction.js';
import type { TransactionBlock } from './transaction-block.js';

/** Gives a statement one transaction for each table, so that all its reads of one agree. */
export class TransactionScope {
  private readonly opening = new Map<string, Promise<Transaction>>();
  readonly transactions: Transaction[] = [];

  constructor(
    private readonly options: () => CommitOptions,
    private readonly block?: TransactionBlock,
  ) {}

  begin(job: Job, log: DeltaLog): Promise<Transaction> {
    const transaction = this.opening.get(log.location) ?? this.open(job, log);
    this.opening.set(log.location, transaction);
    return transaction;
  }

  private async open(job: Job, log: DeltaLog): Promise<Transaction> {
    const transaction = this.block
      ? await this.block.begin(job, log, this.options())
      : new Transaction(log, await log.latest(job), this.options());
    this.transactions.push(transaction);
    return transaction;
  }
}
