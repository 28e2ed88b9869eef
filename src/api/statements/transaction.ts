import type { TransactionStatement } from '../../sql/statements/transaction.js';
import type { Handlers } from '../outcome.js';

export const TRANSACTION_HANDLERS: Handlers<TransactionStatement> = {};
