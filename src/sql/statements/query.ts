import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import type { QuerySyntax } from '../syntax.js';

export type QueryStatement = { readonly kind: 'query'; readonly query: QuerySyntax };

export function parseQueryStatement(parser: Parser): QueryStatement | undefined {
  return seesQuery(parser) ? { kind: 'query', query: parseQuery(parser) } : undefined;
}
