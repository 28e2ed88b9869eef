import { selectAllFrom } from '../syntax.js';
import type {
  CommonTableSyntax,
  ExpressionSyntax,
  QuerySyntax,
  RelationSyntax,
  SelectSyntax,
  SetOperationSyntax,
  SortSyntax,
  ValuesSyntax,
  WindowSyntax,
} from '../syntax.js';
import { parseSortKey, parseWindow } from './calls.js';
import { parseExpression } from './expressions.js';
import { parseGroupBy } from './group-by.js';
import type { Parser } from './parser.js';
import { parsePipes } from './pipes.js';
import { parseAliasName, parseFrom, parseTableReference, withAlias } from './relations.js';

const DEFAULT_RECURSION_LEVEL = 100;
const SET_OPERATORS = {
  UNION: 'union',
  INTERSECT: 'intersect',
  EXCEPT: 'except',
  MINUS: 'except',
} as const;
const CONTINUES_QUERY = new Set([
  ...Object.keys(SET_OPERATORS),
  ')',
  '|>',
  'ORDER',
  'SORT',
  'CLUSTER',
  'DISTRIBUTE',
  'LIMIT',
  'OFFSET',
]);

/** Whether a query starts `ahead` tokens on, perhaps behind parentheses. */
export function seesQuery(parser: Parser, ahead = 0): boolean {
  let index = ahead;
  while (parser.peek(index).key === '(') index++;
  const { key } = parser.peek(index);
  if (key === 'VALUES' || key === 'TABLE')
    return ![',', ')', '.'].includes(parser.peek(index + 1).key);
  return key === 'SELECT' || key === 'WITH' || key === 'FROM';
}

/** Tells `((SELECT 1) UNION SELECT 2)` from `((SELECT 1) + 2)` and `((SELECT 1) a JOIN b)`. */
export function seesParenthesizedQuery(parser: Parser): boolean {
  let ahead = 1;
  for (; parser.peek(ahead).key === '('; ahead++) {
    if (!CONTINUES_QUERY.has(parser.peek(parser.closing(ahead) + 1).key)) return false;
  }
  return parser.sees('(') && seesQuery(parser, ahead);
}

function parseCommonTable(parser: Parser, recursive: boolean): CommonTableSyntax {
  const at = parser.at;
  const name = parser.identifier();
  const columns = parser.sees('(') && !seesQuery(parser) ? parser.identifierList() : undefined;
  const level = parser.accept('MAX', 'RECURSION', 'LEVEL')
    ? parser.integer()
    : DEFAULT_RECURSION_LEVEL;
  parser.accept('AS');
  parser.expect('(');
  const query = parseQuery(parser);
  parser.expect(')');
  parser.link();
  return { name, columns, query, maxRecursionLevel: recursive ? level : undefined, at };
}

export function parseCommonTables(parser: Parser): CommonTableSyntax[] {
  if (!parser.accept('WITH')) return [];
  const recursive = parser.peek(1).key !== 'AS' && parser.accept('RECURSIVE');
  return parser.commaSeparated(() => parseCommonTable(parser, recursive));
}

export function parseQuery(parser: Parser): QuerySyntax {
  return parser.nested(() => {
    const tables = parseCommonTables(parser);
    const body = parsePipes(parser, parseQueryBody(parser));
    return tables.length > 0 ? { kind: 'with', tables, body } : body;
  });
}

/** One machine has one partition, so distributing changes nothing, and SORT BY sorts all the rows. */
function parseOrder(parser: Parser): SortSyntax[] {
  if (parser.accept('CLUSTER', 'BY'))
    return parser
      .commaSeparated(parseExpression)
      .map((expression) => ({ expression, descending: false, nullsFirst: true }));
  if (parser.accept('DISTRIBUTE', 'BY')) parser.commaSeparated(parseExpression);
  else if (parser.accept('ORDER', 'BY')) return parser.commaSeparated(parseSortKey);
  return parser.accept('SORT', 'BY') ? parser.commaSeparated(parseSortKey) : [];
}

function parseOrdering(parser: Parser, query: QuerySyntax): QuerySyntax {
  const orderBy = parseOrder(parser);
  const body =
    query.kind === 'select'
      ? { ...query, windows: [...query.windows, ...parseNamedWindows(parser)] }
      : query;
  const limit =
    parser.accept('LIMIT') && !parser.accept('ALL') ? parseExpression(parser) : undefined;
  const offset = parser.accept('OFFSET') ? parseExpression(parser) : undefined;
  return orderBy.length > 0 || limit || offset
    ? { kind: 'ordered', body, orderBy, limit, offset }
    : body;
}

/** A run of the same operator becomes one node, so that long chains stay flat. */
function parseChain(
  parser: Parser,
  first: QuerySyntax,
  words: (keyof typeof SET_OPERATORS)[],
  parseOperand: (parser: Parser) => QuerySyntax,
): QuerySyntax {
  let chain: (SetOperationSyntax & { operands: QuerySyntax[] }) | undefined;
  for (let at = parser.at, word; (word = parser.acceptOneOf(...words)); at = parser.at) {
    const operator = SET_OPERATORS[word];
    const all = parser.acceptOneOf('ALL', 'DISTINCT') === 'ALL';
    if (chain?.operator !== operator || chain.all !== all) {
      parser.link();
      chain = { kind: 'setOperation', operator, all, operands: [chain ?? first], at };
    }
    chain.operands.push(parseOperand(parser));
  }
  return chain ?? first;
}

function parseIntersections(parser: Parser, first = parseQueryPrimary(parser)): QuerySyntax {
  return parseChain(parser, first, ['INTERSECT'], parseQueryPrimary);
}

/** Set operations, then ORDER BY and LIMIT. */
export function parseQueryBody(parser: Parser, first = parseQueryPrimary(parser)): QuerySyntax {
  return parseOrdering(
    parser,
    parseChain(
      parser,
      parseIntersections(parser, first),
      ['UNION', 'EXCEPT', 'MINUS'],
      parseIntersections,
    ),
  );
}

function parseQueryPrimary(parser: Parser): QuerySyntax {
  const at = parser.at;
  if (parser.sees('SELECT')) return parseSelect(parser);
  if (parser.accept('TABLE')) return selectAllFrom(parseTableReference(parser), at);
  if (parser.accept('FROM')) {
    const from = parseFrom(parser);
    return parser.sees('SELECT') ? parseSelect(parser, from) : selectAllFrom(from, at);
  }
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
    const row = parseExpression(parser);
    return row.kind === 'call' && row.name === 'struct' && row.args.length > 0 ? row.args : [row];
  });
  return { kind: 'values', rows, at };
}

/** `[name]`, as T-SQL quotes it. */
function parseBracketedName(parser: Parser): ExpressionSyntax {
  const { at } = parser.next();
  do parser.identifier();
  while (!parser.accept(']'));
  return { kind: 'name', parts: [parser.textFrom(at).slice(1, -1)], at };
}

export function parseSelectItem(parser: Parser): ExpressionSyntax {
  const operand = parser.sees('[') ? parseBracketedName(parser) : parseExpression(parser);
  const { at } = operand;
  if (operand.kind === 'star' || parser.sees('FOR')) return operand;
  if (parser.sees('(') || (parser.peek(1).key === '(' && parser.accept('AS')))
    return { kind: 'multiNamed', operand, names: parser.identifierList(), at };
  const name = parseAliasName(parser);
  return name === undefined ? operand : { kind: 'named', operand, name, at };
}

function parseNamedWindows(parser: Parser): [string, WindowSyntax][] {
  if (!parser.accept('WINDOW')) return [];
  return parser.commaSeparated(() => {
    const name = parser.identifier();
    parser.expect('AS');
    return [name, parseWindow(parser)];
  });
}

/** `from` is given when the FROM clause came first. */
export function parseSelect(parser: Parser, from?: RelationSyntax): SelectSyntax {
  return {
    kind: 'select',
    at: parser.next().at,
    distinct: parser.acceptOneOf('DISTINCT', 'ALL') === 'DISTINCT',
    items: parser.commaSeparated(parseSelectItem),
    from: from ?? (parser.accept('FROM') ? parseFrom(parser) : undefined),
    where: parser.accept('WHERE') ? parseExpression(parser) : undefined,
    groupBy: parser.accept('GROUP', 'BY') ? parseGroupBy(parser) : undefined,
    having: parser.accept('HAVING') ? parseExpression(parser) : undefined,
    windows: parseNamedWindows(parser),
    qualify: parser.accept('QUALIFY') ? parseExpression(parser) : undefined,
  };
}
