import type { Parser } from '../parser/parser.js';

export type TransactionStatement =
  { readonly kind: 'begin' } | { readonly kind: 'commit' } | { readonly kind: 'rollback' };

export function parseTransactionStatement(parser: Parser): TransactionStatement | undefined {
  if (parser.accept('START', 'TRANSACTION')) return { kind: 'begin' };
  const word = parser.acceptOneOf('BEGIN', 'COMMIT', 'ROLLBACK');
  if (!word) return undefined;
  parser.acceptOneOf('TRANSACTION', 'WORK');
  return { kind: word.toLowerCase() as Lowercase<typeof word> };
}
