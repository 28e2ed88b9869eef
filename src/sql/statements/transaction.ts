import type { Parser } from '../parser/parser.js';

export type TransactionStatement = never;

export function parseTransactionStatement(_parser: Parser): TransactionStatement | undefined {
  return undefined;
}
