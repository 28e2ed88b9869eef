import { SiltError } from '../errors.js';
import { TransactionBlock } from '../log/transaction-block.js';
import { Mutex } from '../storage/mutex.js';

/** Holds the transaction of one script, session or `transaction` callback, while there is one. */
export class TransactionSlot {
  block?: TransactionBlock;
  /** After a failed statement only a rollback is left, so that half of the work never lands. */
  hasFailed = false;
  /** Whether the statement whose turn it is takes rows from a source of the caller's. */
  isTakingRows = false;
  /** Statements of one transaction run in turn, each seeing those before it. */
  readonly turns = new Mutex();

  begin(): void {
    if (this.block)
      throw new SiltError(
        'TRANSACTION_ALREADY_ACTIVE',
        'A transaction is already open. COMMIT or ROLLBACK first.',
      );
    this.block = new TransactionBlock();
    this.hasFailed = false;
  }

  /** Closes the transaction and gives it. Nothing of it is in any table yet. */
  end(): TransactionBlock {
    const { block } = this;
    if (!block)
      throw new SiltError(
        'NO_ACTIVE_TRANSACTION',
        'There is no open transaction. Start one with BEGIN.',
      );
    this.block = undefined;
    return block;
  }
}
