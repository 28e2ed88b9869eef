import { LIMITS, tooComplex } from '../limits.js';
import type { ExpressionSyntax, GroupBySyntax } from '../syntax.js';
import { parseExpression } from './expressions.js';
import type { Parser } from './parser.js';

type Keys = readonly ExpressionSyntax[];

function checkCount(parser: Parser, count: number): void {
  if (count > LIMITS.groupingSets)
    throw tooComplex(`has more than ${LIMITS.groupingSets} grouping sets`, parser.at);
}

function rollup(parser: Parser, parts: readonly Keys[]): Keys[] {
  checkCount(parser, parts.length);
  return [...parts.map((_, dropped) => parts.slice(0, parts.length - dropped).flat()), []];
}

/** Every way to take one set from each list. */
function product(parser: Parser, lists: readonly (readonly Keys[])[]): Keys[] {
  return lists.reduce<Keys[]>(
    (sets, list) => {
      checkCount(parser, sets.length * list.length);
      return sets.flatMap((set) => list.map((more) => [...set, ...more]));
    },
    [[]],
  );
}

function cube(parser: Parser, parts: readonly Keys[]): Keys[] {
  return product(
    parser,
    parts.map((part) => [part, []]),
  );
}

/** `a`, `(a, b)` or `()`. */
function parseSet(parser: Parser): Keys {
  if (parser.accept('(', ')')) return [];
  const key = parseExpression(parser);
  return key.kind === 'call' && key.isTuple ? key.args : [key];
}

/** The sets of a ROLLUP, CUBE or GROUPING SETS, if one comes next. */
function parseAnalytics(parser: Parser): Keys[] | undefined {
  if (parser.accept('GROUPING', 'SETS')) {
    const sets = parser
      .nested(() => parser.parenthesized(() => parseAnalytics(parser) ?? [parseSet(parser)]))
      .flat();
    checkCount(parser, sets.length);
    return sets;
  }
  const kind = parser.peek(1).key === '(' && parser.acceptOneOf('ROLLUP', 'CUBE');
  return kind
    ? (kind === 'CUBE' ? cube : rollup)(parser, parser.parenthesized(parseSet))
    : undefined;
}

function withSets(listed: Keys, sets: readonly Keys[]): GroupBySyntax {
  const keys = [...new Set([...listed, ...sets.flat()])];
  const positions = new Map(keys.map((key, position) => [key, position]));
  return { keys, sets: sets.map((set) => set.map((key) => positions.get(key)!)) };
}

/** Parses what follows GROUP BY. */
export function parseGroupBy(parser: Parser): GroupBySyntax {
  if (parser.peek(1).key !== ',' && parser.accept('ALL')) return { keys: 'all' };
  if (parser.accept('(', ')')) return { keys: [] };
  const items = parser.commaSeparated(() => parseAnalytics(parser) ?? parseExpression(parser));
  const keys = items.filter((item): item is ExpressionSyntax => !Array.isArray(item));
  if (keys.length < items.length)
    return withSets(
      [],
      product(
        parser,
        items.map((item) => (Array.isArray(item) ? item : [[item]])),
      ),
    );
  const singles = keys.map((key) => [key]);
  if (parser.accept('WITH', 'ROLLUP')) return withSets(keys, rollup(parser, singles));
  if (parser.accept('WITH', 'CUBE')) return withSets(keys, cube(parser, singles));
  return parser.sees('GROUPING', 'SETS') ? withSets(keys, parseAnalytics(parser)!) : { keys };
}
