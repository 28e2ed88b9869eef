import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import { parseTableName } from '../parser/relations.js';
import type { QuerySyntax, TableName } from '../syntax.js';

export interface InsertStatement {
  readonly kind: 'insert';
  readonly table: TableName;
  readonly overwrite: boolean;
  readonly columns: 'position' | 'name' | readonly string[];
  readonly query: QuerySyntax;
}

export function parseInsertStatement(parser: Parser): InsertStatement | undefined {
  if (!parser.accept('INSERT')) return undefined;
  const overwrite =
    (parser.acceptOneOf('INTO', 'OVERWRITE') ?? parser.fail('INTO or OVERWRITE')) === 'OVERWRITE';
  parser.accept('TABLE');
  const table = parseTableName(parser);
  const listed = parser.sees('(') && !seesQuery(parser) ? parser.identifierList() : undefined;
  const columns = listed ?? (parser.accept('BY', 'NAME') ? 'name' : 'position');
  return { kind: 'insert', table, overwrite, columns, query: parseQuery(parser) };
}
