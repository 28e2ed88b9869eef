import { isDatetime, isFloating, isNumeric } from '../../protocol/types.js';
import { isConstant, rewrite } from '../../sql/expression.js';
import type { Call, Cast, Expression } from '../../sql/expression.js';

/** Functions of a date or time that never decrease as it grows, whatever their other arguments. */
const TRUNCATIONS = new Set([
  'year',
  'to_date',
  'date',
  'date_trunc',
  'trunc',
  'unix_date',
  'unix_seconds',
  'unix_millis',
  'unix_micros',
]);

function keepsOrder({ operand: { type: from }, type: to }: Cast): boolean {
  // No other type has a place for NaN.
  if (isFloating(from)) return isFloating(to);
  return (isNumeric(from) && isNumeric(to)) || (isDatetime(from) && isDatetime(to));
}

function takesPrefix({ name, args }: Call, operand: Expression): boolean {
  const [text, start] = args;
  if (text !== operand || text.type.kind !== 'string') return false;
  const length = args[name === 'left' ? 1 : 2];
  if (length?.kind !== 'literal') return false;
  return (
    name === 'left' ||
    ((name === 'substring' || name === 'substr') &&
      start?.kind === 'literal' &&
      (start.value === 0 || start.value === 1))
  );
}

/** The one argument of a call that is not constant. */
export function variableArgument({ args }: Call): Expression | undefined {
  const variable = args.filter((argument) => !isConstant(argument));
  return variable.length === 1 ? variable[0] : undefined;
}

/** What is left of an expression without the outer steps that keep their operand's order. */
export function monotoneCore(expression: Expression): Expression {
  if (expression.kind === 'cast')
    return keepsOrder(expression) ? monotoneCore(expression.operand) : expression;
  if (expression.kind !== 'call') return expression;
  const operand = variableArgument(expression);
  const isMonotone =
    operand &&
    ((TRUNCATIONS.has(expression.name) && isDatetime(operand.type)) ||
      takesPrefix(expression, operand));
  return isMonotone ? monotoneCore(operand) : expression;
}

/** The expression, with `value` in the place of its part `core`. */
export function appliedTo(expression: Expression, core: Expression, value: Expression): Expression {
  return rewrite(expression, (node) => (node === core ? value : undefined));
}
