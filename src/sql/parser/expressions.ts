import { SiltError } from '../../errors.js';
import { BOOLEAN, STRING, VOID } from '../../protocol/types.js';
import { callSyntax } from '../syntax.js';
import type { ExpressionSyntax, NameSyntax, StarSyntax } from '../syntax.js';
import { parseCall } from './calls.js';
import { parseIntervalLiteral } from './intervals.js';
import { literalSyntax, numberLiteral, parseTypedLiteral, valueSyntax } from './literals.js';
import type { Parser } from './parser.js';
import { parsePredicate } from './predicates.js';
import { parseQuery, seesParenthesizedQuery, seesQuery } from './queries.js';
import { parseCollation, parseType } from './types.js';

const NOT_POWER = 3;
const PREDICATE_POWER = 4;
const UNARY_POWER = 12;

/** How tightly each infix operator binds, with its function's name. */
const INFIX: Readonly<Record<string, readonly [number, string]>> = {
  OR: [1, 'or'],
  AND: [2, 'and'],
  '=': [5, '='],
  '==': [5, '='],
  '<=>': [5, '<=>'],
  '<>': [5, '!='],
  '!=': [5, '!='],
  '<': [5, '<'],
  '<=': [5, '<='],
  '>': [5, '>'],
  '>=': [5, '>='],
  '|': [6, '|'],
  '^': [7, '^'],
  '&': [8, '&'],
  '<<': [9, '<<'],
  '>>': [9, '>>'],
  '>>>': [9, '>>>'],
  '+': [10, '+'],
  '-': [10, '-'],
  '||': [10, 'concat'],
  '*': [11, '*'],
  '/': [11, '/'],
  '%': [11, '%'],
  DIV: [11, 'div'],
};
const VARIADIC = new Set(['and', 'or']);
const NEVER_A_COLUMN = new Set(
  'FROM WHERE SELECT AND OR AS WHEN THEN ELSE HAVING UNION JOIN ON'.split(' '),
);

export function parseExpression(parser: Parser): ExpressionSyntax {
  // Long lists are mostly of lone literals, which need none of the climbing.
  const { kind } = parser.peek();
  const { key } = parser.peek(1);
  const isLone = (kind === 'number' || kind === 'string') && (key === ',' || key === ')');
  return isLone ? parsePrimary(parser) : parseAbove(parser, 0);
}

/** An expression that stops before IN, LIKE, BETWEEN, IS, AND and OR. */
export function parseValue(parser: Parser): ExpressionSyntax {
  return parseAbove(parser, PREDICATE_POWER);
}

export function parseName(parser: Parser): NameSyntax {
  return { kind: 'name', at: parser.at, parts: parser.qualifiedName() };
}

function parseAbove(parser: Parser, least: number): ExpressionSyntax {
  return parser.nested(() => {
    let left = parsePrefix(parser);
    for (;;) {
      const { key, at } = parser.peek();
      const [power, name] = INFIX[key] ?? [];
      if (power && name && power > least) {
        const operands = [left];
        do {
          parser.next();
          operands.push(parseAbove(parser, power));
        } while (VARIADIC.has(name) && parser.sees(key));
        parser.link();
        left = callSyntax(name, operands, at);
        continue;
      }
      const predicate = least < PREDICATE_POWER ? parsePredicate(parser, left) : undefined;
      if (!predicate) return left;
      parser.link();
      left = predicate;
    }
  });
}

function parsePrefix(parser: Parser): ExpressionSyntax {
  const at = parser.at;
  if (parser.acceptOneOf('NOT', '!')) return callSyntax('not', [parseAbove(parser, NOT_POWER)], at);
  const sign = parser.acceptOneOf('-', '+', '~');
  if (!sign) return parsePostfix(parser, parsePrimary(parser));
  if (sign === '-' && parser.peek().kind === 'number')
    return parsePostfix(parser, numberLiteral(`-${parser.next().text}`, at));
  return callSyntax(
    { '-': 'negative', '+': 'positive', '~': '~' }[sign],
    [parseAbove(parser, UNARY_POWER)],
    at,
  );
}

/** `column:a.b[0]['c d']` becomes a call of `:` with the path as text. */
function parseJsonPath(parser: Parser, operand: ExpressionSyntax): ExpressionSyntax {
  const { at } = parser.next();
  let path = '$';
  let label: string | undefined;
  const addField = (name: string, isExact: boolean): void => {
    label = name;
    if (!isExact && /^\w+$/.test(name)) path += `.${name}`;
    else path += name.includes("'") ? `["${name}"]` : `['${name}']`;
  };
  if (!parser.sees('[')) addField(parser.identifier(), false);
  for (let step; (step = parser.acceptOneOf('.', '['));) {
    if (step === '.') addField(parser.identifier(), false);
    else if (parser.peek().kind === 'string') addField(parser.string(), true);
    else path += `[${parser.acceptOneOf('*') ?? parser.integer()}]`;
    if (step === '[') parser.expect(']');
  }
  return { ...callSyntax(':', [operand, literalSyntax(path, STRING, at)], at), label };
}

function parsePostfix(parser: Parser, primary: ExpressionSyntax): ExpressionSyntax {
  for (let operand = primary; ;) {
    const at = parser.at;
    if (parser.accept('::')) {
      operand = { kind: 'cast', operand, type: parseType(parser), mode: 'ansi', at };
    } else if (parser.sees('COLLATE') && /^(UTF8_|UNICODE)/.test(parser.peek(1).key)) {
      parseCollation(parser);
    } else if (parser.accept('[')) {
      operand = { kind: 'subscript', operand, index: parseExpression(parser), at };
      parser.expect(']');
    } else if (parser.accept('.')) {
      operand = { kind: 'member', operand, name: parser.identifier(), at };
    } else if (parser.sees(':') && (parser.seesIdentifier(1) || parser.peek(1).key === '[')) {
      operand = parseJsonPath(parser, operand);
    } else {
      return operand;
    }
    parser.link();
  }
}

export function parseSubquery(
  parser: Parser,
  use: 'scalar' | 'exists' | 'in',
  operands: readonly ExpressionSyntax[] = [],
): ExpressionSyntax {
  const at = parser.at;
  parser.expect('(');
  const query = parseQuery(parser);
  parser.expect(')');
  return { kind: 'subquery', use, query, operands, at };
}

/** Becomes `case(condition, result, ..., otherwise)`. */
function parseCase(parser: Parser, at: number): ExpressionSyntax {
  const subject = parser.sees('WHEN') ? undefined : parseExpression(parser);
  const args: ExpressionSyntax[] = [];
  do {
    parser.expect('WHEN');
    const test = parseExpression(parser);
    parser.expect('THEN');
    args.push(
      subject ? callSyntax('=', [{ kind: 'subject', at }, test], test.at) : test,
      parseExpression(parser),
    );
  } while (parser.sees('WHEN'));
  if (parser.accept('ELSE')) args.push(parseExpression(parser));
  parser.expect('END');
  const body = callSyntax('case', args, at);
  return subject ? { kind: 'about', subject, body, at } : body;
}

function parseStar(parser: Parser, qualifier: readonly string[], at: number): StarSyntax {
  const excepts = parser.sees('EXCEPT', '(') && !seesQuery(parser, 2) && parser.accept('EXCEPT');
  return { kind: 'star', qualifier, except: excepts ? parser.parenthesized(parseName) : [], at };
}

/** An expression that may carry a name, as in `struct(1 AS n, 2 m)`. */
export function parseNamedValue(parser: Parser, allowsBareName = false): ExpressionSyntax {
  const operand = parseExpression(parser);
  const hasBareName =
    allowsBareName && parser.seesIdentifier() && [',', ')'].includes(parser.peek(1).key);
  return hasBareName || parser.accept('AS')
    ? { kind: 'named', operand, name: parser.identifier(), at: operand.at }
    : operand;
}

function parseParenthesized(parser: Parser): ExpressionSyntax {
  const at = parser.at;
  if (seesParenthesizedQuery(parser)) return parseSubquery(parser, 'scalar');
  const items = parser.parenthesized(() => parseNamedValue(parser));
  if (items.length > 1) return { ...callSyntax('struct', items, at), isTuple: true };
  if (items[0]!.kind !== 'named') return items[0]!;
  throw new SiltError(
    'PARSE_SYNTAX_ERROR',
    `The name ${items[0]!.name} must follow the parentheses. For a struct of one field, use struct(...).`,
    { at },
  );
}

function parsePrimary(parser: Parser): ExpressionSyntax {
  const { kind, key, at } = parser.peek();
  if (kind === 'number') return numberLiteral(parser.next().text, at);
  if (kind === 'string') return literalSyntax(parser.string(), STRING, at);
  if (parser.seesParameter()) return valueSyntax(parser.parameter(), at);
  if (key === '(') return parseParenthesized(parser);
  if (parser.accept('*')) return parseStar(parser, [], at);
  if (parser.accept('NULL')) return literalSyntax(null, VOID, at);
  if (parser.acceptOneOf('TRUE', 'FALSE')) return literalSyntax(key === 'TRUE', BOOLEAN, at);
  if (parser.accept('CASE')) return parseCase(parser, at);
  if (parser.sees('EXISTS', '(') && seesQuery(parser, 2) && parser.accept('EXISTS'))
    return parseSubquery(parser, 'exists');
  if (!parser.seesIdentifier() || NEVER_A_COLUMN.has(key)) parser.fail('an expression');
  const literal = parseTypedLiteral(parser) ?? parseIntervalLiteral(parser);
  if (literal) return literal;
  const name = parseName(parser);
  if (parser.accept('.', '*')) return parseStar(parser, name.parts, at);
  return parser.sees('(') ? parseCall(parser, name) : name;
}
