import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import type { QuerySyntax } from '../syntax.js';

export type ExplainMode = 'simple' | 'extended' | 'formatted';

export type QueryStatement =
  | { readonly kind: 'query'; readonly query: QuerySyntax }
  | { readonly kind: 'explain'; readonly query: QuerySyntax; readonly mode: ExplainMode };

const MODES = { EXTENDED: 'extended', COST: 'extended', FORMATTED: 'formatted' } as const;

export function parseQueryStatement(parser: Parser): QueryStatement | undefined {
  if (!parser.accept('EXPLAIN'))
    return seesQuery(parser) ? { kind: 'query', query: parseQuery(parser) } : undefined;
  const mode = parser.acceptOneOf('EXTENDED', 'COST', 'FORMATTED');
  if (!seesQuery(parser)) parser.fail('a query, which is all that EXPLAIN takes');
  return { kind: 'explain', mode: mode ? MODES[mode] : 'simple', query: parseQuery(parser) };
}
