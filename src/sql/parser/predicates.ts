import { BOOLEAN, STRING } from '../../protocol/types.js';
import { callSyntax } from '../syntax.js';
import type { ExpressionSyntax } from '../syntax.js';
import { parseExpression, parseSubquery, parseValue } from './expressions.js';
import { literalSyntax } from './literals.js';
import type { Parser } from './parser.js';
import { seesParenthesizedQuery } from './queries.js';

const PATTERN_OPERATORS = ['LIKE', 'ILIKE', 'RLIKE', 'REGEXP'];

function parseIs(parser: Parser, operand: ExpressionSyntax, at: number): ExpressionSyntax {
  const negated = parser.accept('NOT');
  const not = (test: ExpressionSyntax, flip: boolean): ExpressionSyntax =>
    flip ? callSyntax('not', [test], at) : test;
  if (parser.acceptOneOf('NULL', 'UNKNOWN'))
    return callSyntax(negated ? 'isnotnull' : 'isnull', [operand], at);
  if (parser.accept('DISTINCT', 'FROM'))
    return not(callSyntax('<=>', [operand, parseValue(parser)], at), !negated);
  const truth =
    parser.acceptOneOf('TRUE', 'FALSE') ?? parser.fail('NULL, TRUE, FALSE or DISTINCT FROM');
  return not(
    callSyntax('<=>', [operand, literalSyntax(truth === 'TRUE', BOOLEAN, at)], at),
    negated,
  );
}

function parseIn(parser: Parser, operand: ExpressionSyntax, at: number): ExpressionSyntax {
  if (!seesParenthesizedQuery(parser))
    return callSyntax('in', [operand, ...parser.parenthesized(parseExpression)], at);
  const operands = operand.kind === 'call' && operand.name === 'struct' ? operand.args : [operand];
  return parseSubquery(parser, 'in', operands);
}

function parsePattern(
  parser: Parser,
  operator: string,
  operand: ExpressionSyntax,
  negated: boolean,
  at: number,
): ExpressionSyntax {
  const name = operator === 'REGEXP' ? 'rlike' : operator.toLowerCase();
  const test = (...args: ExpressionSyntax[]): ExpressionSyntax => {
    const match = callSyntax(name, args, at);
    return negated ? callSyntax('not', [match], at) : match;
  };
  const isLike = name !== 'rlike';
  const quantifier =
    isLike && parser.peek(1).key === '(' && parser.acceptOneOf('ANY', 'SOME', 'ALL');
  if (quantifier) {
    const tests = parser
      .parenthesized(parseExpression)
      .map((pattern) => test({ kind: 'subject', at }, pattern));
    return {
      kind: 'about',
      subject: operand,
      body: callSyntax(quantifier === 'ALL' ? 'and' : 'or', tests, at),
      at,
    };
  }
  const pattern = parseValue(parser);
  return isLike && parser.accept('ESCAPE')
    ? test(operand, pattern, literalSyntax(parser.string(), STRING, at))
    : test(operand, pattern);
}

/** IS, IN, BETWEEN, LIKE and their kin, if one follows `operand`. */
export function parsePredicate(
  parser: Parser,
  operand: ExpressionSyntax,
): ExpressionSyntax | undefined {
  const at = parser.at;
  if (parser.accept('IS')) return parseIs(parser, operand, at);
  const negated = parser.sees('NOT') || parser.sees('!');
  const operator = parser.peek(negated ? 1 : 0).key;
  if (operator !== 'IN' && operator !== 'BETWEEN' && !PATTERN_OPERATORS.includes(operator))
    return undefined;
  if (negated) parser.next();
  parser.next();
  if (PATTERN_OPERATORS.includes(operator))
    return parsePattern(parser, operator, operand, negated, at);
  const test = operator === 'IN' ? parseIn(parser, operand, at) : parseBetween(parser, operand, at);
  return negated ? callSyntax('not', [test], at) : test;
}

function parseBetween(parser: Parser, operand: ExpressionSyntax, at: number): ExpressionSyntax {
  const low = parseValue(parser);
  parser.expect('AND');
  return callSyntax('between', [operand, low, parseValue(parser)], at);
}
