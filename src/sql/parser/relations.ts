import { SiltError } from '../../errors.js';
import { STRING } from '../../protocol/types.js';
import type {
  ExpressionSyntax,
  JoinType,
  RelationSyntax,
  TableFunctionSyntax,
  TableName,
  TableSyntax,
  TimeTravelSyntax,
} from '../syntax.js';
import { parseDescribed } from './described.js';
import { parseExpression, parseValue } from './expressions.js';
import { literalSyntax } from './literals.js';
import type { Parser } from './parser.js';
import { parseQuery, parseValues, seesParenthesizedQuery, seesQuery } from './queries.js';
import { parseLateralView, parsePivot, parseSample, parseUnpivot } from './reshaping.js';

/** Words that start the next clause, and so are never an alias without AS. */
const CLAUSE_WORDS = new Set(
  `ANTI CLUSTER CROSS DISTRIBUTE EXCEPT FROM FULL GROUP HAVING INNER INTERSECT JOIN LATERAL LEFT LIMIT
  MINUS NATURAL OFFSET ON ORDER PIVOT QUALIFY RIGHT SELECT SEMI SET SORT TABLESAMPLE UNION UNPIVOT USING
  WHEN WHERE WINDOW WITH`.split(/\s+/),
);

function startsClause(parser: Parser): boolean {
  const { key } = parser.peek();
  const after = parser.peek(1).key;
  return CLAUSE_WORDS.has(key) && (key === 'FROM' || (after !== ',' && after !== 'FROM'));
}

export function parseAliasName(parser: Parser): string | undefined {
  const named = parser.accept('AS') || (parser.seesIdentifier() && !startsClause(parser));
  return named ? parser.identifier() : undefined;
}

export function withAlias(parser: Parser, relation: RelationSyntax): RelationSyntax {
  const at = parser.at;
  const name = parseAliasName(parser);
  if (name === undefined) return relation;
  return {
    kind: 'alias',
    relation,
    name,
    columns: parser.sees('(') ? parser.identifierList() : undefined,
    at,
  };
}

export function parseTableName(parser: Parser): TableName {
  return { at: parser.at, parts: parser.qualifiedName() };
}

/** A table's name, or its path in quotes, as Delta's own commands allow. */
export function parseTableOrPath(parser: Parser): TableName {
  if (parser.seesIdentifier()) return parseTableName(parser);
  const { at } = parser;
  const path = parser.string();
  // A bare word would be taken for a table in a schema named `delta`.
  return { at, parts: ['delta', /[./:\\]/.test(path) ? path : `./${path}`] };
}

/** `@v3` or `@yyyyMMddHHmmssSSS`. */
function parseAtSuffix(parser: Parser): TimeTravelSyntax {
  const { text, at } = parser.peek();
  if (!/^(v\d+|\d{17})$/i.test(text))
    parser.fail('v and a version, or a time as yyyyMMddHHmmssSSS');
  parser.next();
  if (/^v/i.test(text)) return { version: Number(text.slice(1)) };
  return {
    timestamp: literalSyntax(
      text.replace(/^(.{4})(..)(..)(..)(..)(..)/, '$1-$2-$3 $4:$5:$6.'),
      STRING,
      at,
    ),
  };
}

export function parseTimeTravel(parser: Parser): TimeTravelSyntax | undefined {
  if (parser.accept('@')) return parseAtSuffix(parser);
  const asOf = (...words: string[]): boolean =>
    words.some((word) => parser.accept(word, 'AS', 'OF') || parser.accept('FOR', word, 'AS', 'OF'));
  if (asOf('VERSION', 'SYSTEM_VERSION')) return { version: parser.integer() };
  return asOf('TIMESTAMP', 'SYSTEM_TIME') ? { timestamp: parseValue(parser) } : undefined;
}

export function parseTableReference(parser: Parser): TableSyntax {
  return { kind: 'table', ...parseTableName(parser), asOf: parseTimeTravel(parser) };
}

function parseTableFunction(parser: Parser): TableFunctionSyntax {
  const { text, at } = parser.next();
  const args: ExpressionSyntax[] = [];
  const options: [string, ExpressionSyntax][] = [];
  if (!parser.accept('(', ')')) {
    parser.parenthesized(() => {
      if (parser.peek(1).key !== '=>') return args.push(parseExpression(parser));
      const name = parser.identifier();
      parser.next();
      return options.push([name, parseExpression(parser)]);
    });
  }
  return { kind: 'tableFunction', name: text.toLowerCase(), args, options, at };
}

function parseUnaliased(parser: Parser): RelationSyntax {
  const described = parseDescribed(parser);
  if (described) return described;
  if (parser.sees('VALUES') && seesQuery(parser))
    return { kind: 'derived', query: parseValues(parser) };
  if (parser.peek().kind === 'string')
    parser.fail('a table. To read a file, write csv.`path` or read_files(...)');
  if (!parser.sees('(')) {
    const isFunction =
      parser.seesIdentifier() && parser.peek(1).key === '(' && !parser.sees('IDENTIFIER');
    return isFunction ? parseTableFunction(parser) : parseTableReference(parser);
  }
  const isQuery = seesParenthesizedQuery(parser);
  parser.next();
  const inner: RelationSyntax = isQuery
    ? { kind: 'derived', query: parseQuery(parser) }
    : parser.nested(() => parseFrom(parser));
  parser.expect(')');
  return inner;
}

/** One table, subquery, VALUES list or table function, with its alias. */
export function parseRelation(parser: Parser): RelationSyntax {
  return parseSample(parser, withAlias(parser, parseSample(parser, parseUnaliased(parser))));
}

function parseJoinType(parser: Parser, natural: boolean): JoinType | undefined {
  const { at } = parser;
  const side = parser.acceptOneOf('LEFT', 'RIGHT', 'FULL', 'INNER', 'CROSS');
  const filtering =
    side === undefined || side === 'LEFT' ? parser.acceptOneOf('SEMI', 'ANTI') : undefined;
  if (!side && !filtering && !parser.sees('JOIN')) return undefined;
  const type = filtering ?? side ?? 'INNER';
  const isOuter = type === 'LEFT' || type === 'RIGHT' || type === 'FULL';
  if (natural && !isOuter && type !== 'INNER')
    throw new SiltError(
      'INCOMPATIBLE_JOIN_TYPES',
      `A ${type} JOIN cannot be NATURAL. Write its condition with ON.`,
      { at },
    );
  if (isOuter) parser.accept('OUTER');
  parser.expect('JOIN');
  return type === 'CROSS' ? 'inner' : (type.toLowerCase() as JoinType);
}

function parseJoin(parser: Parser, left: RelationSyntax): RelationSyntax | undefined {
  const at = parser.at;
  const comma = parser.accept(',');
  const natural = !comma && parser.accept('NATURAL');
  const type = comma ? 'inner' : parseJoinType(parser, natural);
  if (!type) return natural ? parser.fail('JOIN') : undefined;
  const lateral = parser.accept('LATERAL');
  const join = { kind: 'join', type, left, lateral, right: parseRelation(parser), at } as const;
  if (comma) return join;
  if (natural) return { ...join, using: 'natural' };
  if (parser.accept('USING')) return { ...join, using: parser.identifierList() };
  return { ...join, on: parser.accept('ON') ? parseExpression(parser) : undefined };
}

/** A join, LATERAL VIEW, PIVOT or UNPIVOT that builds on `relation`, if one comes next. */
export function parseExtension(
  parser: Parser,
  relation: RelationSyntax,
): RelationSyntax | undefined {
  return (
    parseLateralView(parser, relation) ??
    parsePivot(parser, relation) ??
    parseUnpivot(parser, relation) ??
    parseJoin(parser, relation)
  );
}

export function parseFrom(parser: Parser): RelationSyntax {
  if (parser.peek(1).key === '(' || parser.peek(2).key === '(') parser.accept('LATERAL');
  for (let relation = parseRelation(parser); ; parser.link()) {
    const extended = parseExtension(parser, relation);
    if (!extended) return relation;
    relation = extended;
  }
}
