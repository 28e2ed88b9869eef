import { selectAllFrom } from '../syntax.js';
import type {
  CommonTableSyntax,
  ExpressionSyntax,
  GroupBySyntax,
  QuerySyntax,
  SelectSyntax,
  ValuesSyntax,
  WindowSyntax,
} from '../syntax.js';
import { parseSortKey, parseWindow } from './calls.js';
import { parseExpression } from './expressions.js';
import type { Parser } from './parser.js';
import { parseAliasName, parseFrom, parseTableReference, withAlias } from './relations.js';

/** Whether a query starts `ahead` tokens on, perhaps behind parentheses. */
export function seesQuery(parser: Parser, ahead = 0): boolean {
  let index = ahead;
  while (parser.peek(index).key === '(') index++;
  const { key } = parser.peek(index);
  if (key === 'VALUES' || key === 'TABLE')
    return ![',', ')', '.'].includes(parser.peek(index + 1).key);
  return key === 'SELECT' || key === 'WITH';
}

function parseCommonTable(parser: Parser): CommonTableSyntax {
  const at = parser.at;
  const name = parser.identifier();
  const columns = parser.sees('(') && !seesQuery(parser) ? parser.identifierList() : undefined;
  parser.accept('AS');
  parser.expect('(');
  const query = parseQuery(parser);
  parser.expect(')');
  return { name, columns, query, at };
}

export function parseCommonTables(parser: Parser): CommonTableSyntax[] {
  return parser.accept('WITH') ? parser.commaSeparated(parseCommonTable) : [];
}

export function parseQuery(parser: Parser): QuerySyntax {
  return parser.nested(() => {
    const tables = parseCommonTables(parser);
    const body = parseOrdering(parser, parseSetOperations(parser, ['UNION', 'EXCEPT', 'MINUS']));
    return tables.length > 0 ? { kind: 'with', tables, body } : body;
  });
}

function parseOrdering(parser: Parser, body: QuerySyntax): QuerySyntax {
  let orderBy = parser.accept('ORDER', 'BY') ? parser.commaSeparated(parseSortKey) : [];
  // One machine has one partition, so distributing changes nothing and SORT BY sorts it all.
  if (parser.accept('DISTRIBUTE', 'BY')) parser.commaSeparated(parseExpression);
  if (parser.accept('SORT', 'BY') || parser.accept('CLUSTER', 'BY'))
    orderBy = parser.commaSeparated(parseSortKey);
  const limit =
    parser.accept('LIMIT') && !parser.accept('ALL') ? parseExpression(parser) : undefined;
  const offset = parser.accept('OFFSET') ? parseExpression(parser) : undefined;
  return orderBy.length > 0 || limit || offset
    ? { kind: 'ordered', body, orderBy, limit, offset }
    : body;
}

function parseSetOperations(parser: Parser, operators: string[]): QuerySyntax {
  const operand = (): QuerySyntax =>
    operators.includes('INTERSECT')
      ? parseQueryPrimary(parser)
      : parseSetOperations(parser, ['INTERSECT']);
  for (let left = operand(); ;) {
    const at = parser.at;
    const written = parser.acceptOneOf(...operators);
    if (!written) return left;
    const all = parser.acceptOneOf('ALL', 'DISTINCT') === 'ALL';
    const operator =
      written === 'UNION' ? 'union' : written === 'INTERSECT' ? 'intersect' : 'except';
    left = { kind: 'setOperation', operator, all, left, right: operand(), at };
  }
}

function parseQueryPrimary(parser: Parser): QuerySyntax {
  const at = parser.at;
  if (parser.sees('SELECT')) return parseSelect(parser);
  if (parser.accept('TABLE')) return selectAllFrom(parseTableReference(parser), at);
  if (parser.sees('VALUES')) {
    const query = parseValues(parser);
    const relation = withAlias(parser, { kind: 'derived', query });
    return relation.kind === 'derived' ? query : selectAllFrom(relation, at);
  }
  if (!parser.accept('(')) parser.fail('SELECT or VALUES');
  const query = parseQuery(parser);
  parser.expect(')');
  return query;
}

export function parseValues(parser: Parser): ValuesSyntax {
  const { at } = parser.next();
  const rows = parser.commaSeparated(() => {
    const parenthesized = parser.sees('(');
    const row = parseExpression(parser);
    return parenthesized &&
      row.kind === 'call' &&
      row.name === 'struct' &&
      parser.source[row.at] === '('
      ? row.args
      : [row];
  });
  return { kind: 'values', rows, at };
}

function parseSelectItem(parser: Parser): ExpressionSyntax {
  const operand = parseExpression(parser);
  const name = parseAliasName(parser);
  return name === undefined ? operand : { kind: 'named', operand, name, at: operand.at };
}

function parseGroupBy(parser: Parser): GroupBySyntax {
  return { keys: parser.accept('ALL') ? 'all' : parser.commaSeparated(parseExpression) };
}

function parseNamedWindow(parser: Parser): [string, WindowSyntax] {
  const name = parser.identifier();
  parser.expect('AS');
  return [name, parseWindow(parser)];
}

function parseSelect(parser: Parser): SelectSyntax {
  return {
    kind: 'select',
    at: parser.next().at,
    distinct: parser.acceptOneOf('DISTINCT', 'ALL') === 'DISTINCT',
    items: parser.commaSeparated(parseSelectItem),
    from: parser.accept('FROM') ? parseFrom(parser) : undefined,
    where: parser.accept('WHERE') ? parseExpression(parser) : undefined,
    groupBy: parser.accept('GROUP', 'BY') ? parseGroupBy(parser) : undefined,
    having: parser.accept('HAVING') ? parseExpression(parser) : undefined,
    windows: parser.accept('WINDOW') ? parser.commaSeparated(parseNamedWindow) : [],
    qualify: parser.accept('QUALIFY') ? parseExpression(parser) : undefined,
  };
}
