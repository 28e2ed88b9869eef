import { isIntegral, isInterval } from '../../../protocol/types.js';
import type { Call, Cast, Expression } from '../../../sql/expression.js';
import type { LiteralValue } from '../../../sql/syntax.js';

const INTEGER_OPERATORS = new Map<string, (left: number, right: number) => number>([
  ['+', (left, right) => left + right],
  ['-', (left, right) => left - right],
  ['*', (left, right) => left * right],
  ['negative', (value) => -value],
]);

function foldCast({ operand, type }: Cast): LiteralValue | undefined {
  const value = constantOf(operand);
  if (value === null || value === undefined) return value;
  if (type.kind === 'string')
    return operand.type.kind === 'string' || isIntegral(operand.type) ? String(value) : undefined;
  return type.kind === 'integer' && !isInterval(operand.type) && /^-?\d{1,9}$/.test(String(value))
    ? Number(value)
    : undefined;
}

function foldCall({ name, type, args }: Call): LiteralValue | undefined {
  const operator =
    type.kind === 'integer' && args.every((argument) => argument.type.kind === 'integer')
      ? INTEGER_OPERATORS.get(name)
      : undefined;
  if (!operator && (name !== 'concat' || type.kind !== 'string')) return undefined;
  const values = args.map(constantOf);
  if (values.includes(undefined)) return undefined;
  if (values.includes(null)) return null;
  const result = operator?.(Number(values[0]), Number(values[1]));
  if (result === undefined) return values.join('');
  return result === (result | 0) ? result : undefined;
}

/** The value of a literal, or of literals that are joined, cast or summed; undefined for anything else. */
export function constantOf(expression: Expression): LiteralValue | undefined {
  if (expression.kind === 'literal') return expression.value;
  if (expression.kind === 'cast') return foldCast(expression);
  return expression.kind === 'call' ? foldCall(expression) : undefined;
}
