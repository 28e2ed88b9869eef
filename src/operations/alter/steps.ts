import type { DeltaLog } from '../../log/delta-log.js';
import { Transaction } from '../../log/transaction.js';
import type { OperationContext } from '../../table/context.js';
import type { StagedWrite } from '../insert.js';
import { setProperties, unsetProperties } from './properties.js';

/** Dropping a feature takes several commits, each on the table as the one before left it. */
export class Steps {
  constructor(
    readonly context: OperationContext,
    readonly log: DeltaLog,
  ) {}

  async begin(): Promise<Transaction> {
    return new Transaction(this.log, await this.log.latest(this.context.job));
  }

  async commit(
    stage: (transaction: Transaction) => StagedWrite | Promise<StagedWrite>,
  ): Promise<number> {
    const transaction = await this.begin();
    try {
      const { operation, actions } = await stage(transaction);
      return (await transaction.commit(this.context.job, operation, actions)).version;
    } finally {
      await transaction.abandon();
    }
  }

  unset(key: string): Promise<number> {
    return this.commit((transaction) => unsetProperties(this.context, transaction, [key]));
  }

  set(properties: Record<string, string>): Promise<number> {
    return this.commit((transaction) => setProperties(this.context, transaction, properties));
  }
}
