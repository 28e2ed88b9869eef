import { SiltError } from '../../errors.js';
import type { WriteResult } from '../../log/transaction.js';
import { commitBlock } from '../../operations/commit-block.js';
import type { TransactionStatement } from '../../sql/statements/transaction.js';
import { NO_RESULT } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';

/** Ends the caller's transaction, whether or not it commits. Undefined if it wrote nothing. */
export async function commitTransaction(
  context: StatementContext,
): Promise<WriteResult | undefined> {
  const slot = context.slot!;
  const block = slot.end();
  if (!slot.hasFailed) return commitBlock(context, block, context.commitOptions);
  await block.discard();
  throw new SiltError(
    'TRANSACTION_ABORTED',
    'A statement of this transaction failed, so it was rolled back.',
  );
}

export const TRANSACTION_HANDLERS: Handlers<TransactionStatement> = {
  async begin({ slot }) {
    slot!.begin();
    return NO_RESULT;
  },

  async commit(context) {
    return { fields: [], rows: [], write: await commitTransaction(context) };
  },

  async rollback({ slot }) {
    await slot!.end().discard();
    return NO_RESULT;
  },
};
