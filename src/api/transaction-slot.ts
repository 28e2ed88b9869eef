import { AsyncLocalStorage } from 'node:async_hooks';
import { SiltError } from '../errors.js';
import { TransactionBlock } from '../log/transaction-block.js';
import { Mutex } from '../storage/mutex.js';

/** Holds the transaction of one script, session or `transaction` callback, while there is one. */
export class TransactionSlot {
  block?: TransactionBlock;
  /** After a failed statement only a rollback is left, so that half of the work never lands. */
  hasFailed = false;
  /** Set while the statement whose turn it is takes a caller's rows. Only calls from their source have a store. */
  private source?: AsyncLocalStorage<true>;
  private readonly turns = new Mutex();
  /** Each starts a read that has not had its turn yet. */
  private readonly waitingReads = new Set<() => unknown>();

  /** Statements of one transaction run in turn, each seeing those before it. */
  inTurn<T>(
    run: () => Promise<T>,
    { onlyReads, takesRows }: { readonly onlyReads?: boolean; readonly takesRows: boolean },
  ): Promise<T> {
    if (onlyReads) return this.reading(run);
    if (this.source?.getStore())
      throw new SiltError(
        'WRITE_INSIDE_ROW_SOURCE',
        'The rows for one write of this transaction come from code that starts another, and each would wait for the other. Make that write before or after.',
      );
    return this.turns.run(takesRows ? () => this.takingRows(run) : run);
  }

  /** A read does not wait for a write that is taking rows, as it may be where those come from. */
  private reading<T>(run: () => Promise<T>): Promise<T> {
    if (this.source) return run();
    return new Promise((resolve, reject) => {
      const start = (): unknown => this.waitingReads.delete(start) && run().then(resolve, reject);
      this.waitingReads.add(start);
      void this.turns.run(async () => start());
    });
  }

  private takingRows<T>(run: () => Promise<T>): Promise<T> {
    for (const start of this.waitingReads) start();
    const source = (this.source = new AsyncLocalStorage());
    return source.run(true, run).finally(() => {
      // While it is enabled, every promise of the process is slower.
      source.disable();
      this.source = undefined;
    });
  }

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
