import type { Job } from '../engine/job.js';
import type { DeltaLog } from './delta-log.js';
import { Transaction } from './transaction.js';

/** Gives a statement one transaction for each table, so that all its reads of one agree. */
export class TransactionScope {
  private readonly open = new Map<string, Promise<Transaction>>();

  begin(job: Job, log: DeltaLog): Promise<Transaction> {
    const transaction =
      this.open.get(log.location) ??
      log.latest(job).then((snapshot) => new Transaction(log, snapshot));
    this.open.set(log.location, transaction);
    return transaction;
  }
}
