import { SiltError } from '../../errors.js';
import type { WriteResult } from '../../log/transaction.js';
import { closable } from '../closable.js';
import { checkOptions } from '../option-checks.js';
import type { WriteOptions } from '../options.js';
import { perform } from '../runner.js';
import { commitTransaction } from '../statements/transaction.js';
import { TransactionSlot } from '../transaction-slot.js';
import { WRITE_KEYS } from './arguments.js';
import { TableHandle } from './handle.js';

/** Gives `work` a handle whose writes become one version when it returns. */
export async function inTransaction(
  handle: TableHandle,
  options: WriteOptions,
  work: (inner: TableHandle, close: () => Promise<void>) => Promise<unknown>,
): Promise<WriteResult> {
  checkOptions('transaction', options, WRITE_KEYS);
  if (handle.caller().slot?.block)
    throw new SiltError(
      'TRANSACTION_ALREADY_ACTIVE',
      'A transaction is already open, and transactions do not nest.',
    );
  const slot = new TransactionSlot();
  const { caller, close } = closable(
    () => ({ session: handle.caller().session, slot }),
    'This transaction has ended.',
  );
  slot.begin();
  try {
    const seen = { version: handle.version, table: handle.definition };
    await work(new TableHandle(caller, handle.reference, handle.located, seen), close);
    const result = await perform(caller(), options, { run: commitTransaction });
    const version = await handle.read({}, async () => handle.version);
    return result ?? { version, metrics: {} };
  } finally {
    await close();
    if (slot.block) await slot.end().discard();
  }
}
