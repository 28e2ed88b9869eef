import type { Parser } from '../parser/parser.js';
import type { TableName } from '../syntax.js';
import { parseTableOrPath } from './inspection.js';

export interface LineageStatement {
  readonly kind: 'describeLineage';
  readonly table: TableName;
  readonly direction?: 'upstream' | 'downstream';
}

export function parseLineageStatement(parser: Parser): LineageStatement | undefined {
  // With nothing after it, LINEAGE is the name of a table to describe.
  const { kind, key } = parser.peek(2);
  const isFollowed = parser.seesIdentifier(2) || kind === 'string' || [':', '?'].includes(key);
  if (!isFollowed || !(parser.accept('DESCRIBE', 'LINEAGE') || parser.accept('DESC', 'LINEAGE')))
    return undefined;
  const table = parseTableOrPath(parser);
  const direction = (['upstream', 'downstream'] as const).find((word) =>
    parser.accept(word.toUpperCase()),
  );
  return { kind: 'describeLineage', table, direction };
}
