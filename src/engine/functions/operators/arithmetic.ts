import {
  DOUBLE,
  INT,
  isFloating,
  isIntegral,
  isInterval,
  isNumeric,
  LONG,
  sameType,
} from '../../../protocol/types.js';
import type { DataType, DecimalType } from '../../../protocol/types.js';
import { asDecimal, castTo, operandType } from '../../../sql/coercion.js';
import { literalPrecision } from '../../../sql/exact-numbers.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { fail } from '../../emit/fragments.js';
import { asLong, unscaled, wrapped } from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { once, share } from '../../emit/variables.js';
import { bindDatetimeOperator } from '../datetime/operators.js';
import { quantityArgument } from '../toolkit/arguments.js';
import { define, operator } from '../toolkit/define.js';
import { wrongOperands } from '../toolkit/errors.js';
import { shared } from '../toolkit/forms.js';
import { alignedType, DECIMAL_RULES } from './decimal-arithmetic.js';

type Operator = keyof typeof DECIMAL_RULES;

function isPositiveLiteral(expression: Expression): boolean {
  return expression.kind === 'literal' && Number(expression.value) > 0;
}

/** Both operands as one integral or floating type, or as two decimals. */
function numericOperands(site: CallSite): Expression[] {
  const common = operandType(site.name, site.args[0]!, site.args[1]!);
  const type = common.kind === 'void' ? DOUBLE : common;
  if (!isNumeric(type)) throw wrongOperands(site, 'numbers');
  return site.args.map((operand) =>
    castTo(
      operand,
      type.kind === 'decimal' && operand.type.kind !== 'void'
        ? (literalPrecision(operand) ?? asDecimal(operand.type))
        : type,
    ),
  );
}

/**
 * Fails for a divisor of zero. The engine gives doubles an infinity instead, and does not know that
 * its own exact division can fail, so it would move it ahead of the filters that protect it.
 */
function checkingDivisor(name: '/' | '%', binding: Binding): Binding {
  const { args, type, form } = binding;
  if (isPositiveLiteral(args[1]!)) return binding;
  const failure =
    name === '/'
      ? fail('DIVIDE_BY_ZERO', 'Division by zero. Use try_divide to get NULL.', type)
      : fail('REMAINDER_BY_ZERO', 'Remainder by zero. Use try_mod to get NULL.', type);
  return {
    ...binding,
    form: shared(
      ([a, b], context) =>
        `CASE WHEN ${b} = 0 AND ${a} IS NOT NULL THEN ${failure} ELSE ${form([a!, b!], context)} END`,
    ),
  };
}

function bindUnchecked(name: Operator, operands: Expression[]): Binding {
  const { type } = operands[0]!;
  if (type.kind === 'decimal') {
    const operation = DECIMAL_RULES[name](type, operands[1]!.type as DecimalType);
    return { args: operands, type: operation.type, form: ([a, b]) => operation.sql(a!, b!) };
  }
  const args = name === '/' ? operands.map((operand) => castTo(operand, DOUBLE)) : operands;
  // The engine overflows on the least integer modulo -1.
  if (name === '%' && isIntegral(type) && !isPositiveLiteral(args[1]!))
    return { args, type, form: ([a, b]) => `${a} % if(${b} = -1, - ${b}, ${b})` };
  return { args, type: args[0]!.type, form: ([a, b]) => `${a} ${name} ${b}` };
}

function bindNumeric(name: Operator, site: CallSite): Binding {
  const binding = bindUnchecked(name, numericOperands(site));
  return name === '/' || name === '%' ? checkingDivisor(name, binding) : binding;
}

function bindOperator(name: Operator, site: CallSite): Binding {
  return bindDatetimeOperator(name, site) ?? bindNumeric(name, site);
}

function attempted(names: string, name: Operator): FunctionDefinition {
  return define(`${names}(left, right)`, (site) => {
    const binding = bindOperator(name, site);
    const divides = name === '/' || name === '%';
    return {
      ...binding,
      label: undefined,
      form: shared(
        ([a, b], context) =>
          `try(${binding.form([a!, divides ? `nullif(${b}, 0)` : b!], context)})`,
      ),
    };
  });
}

function bindIntegralDivision(site: CallSite): Binding {
  const [left, right] = site.args.map(({ type }) => type) as [DataType, DataType];
  if (isInterval(left) && left.kind === right.kind)
    return { args: site.args, type: LONG, form: ([a, b]) => asLong(`${a} // ${b}`) };
  const args = site.args.every(({ type }) => type.kind === 'void')
    ? site.args
    : numericOperands(site);
  const [first, second] = args.map(({ type }) => type) as [DataType, DataType];
  if (isFloating(first))
    throw wrongOperands(
      site,
      'integers or decimals',
      sameType(left, right) ? undefined : 'BINARY_OP_DIFF_TYPES',
    );
  if (first.kind !== 'decimal')
    return {
      args: args.map((operand) => castTo(operand, LONG)),
      type: LONG,
      form: ([a, b]) => `${a} // ${b}`,
    };
  const aligned = alignedType(first, asDecimal(second));
  return {
    args,
    type: LONG,
    form: (values) =>
      asLong(
        wrapped(
          values.map((value) => unscaled(nativeCast(value, aligned), aligned)).join(' // '),
          64,
        ),
      ),
  };
}

function bindPositiveModulo(site: CallSite): Binding {
  const { args, type, form } = bindNumeric('%', site);
  return {
    args,
    type,
    form: ([a, b], context) =>
      share([a!, b!], (value, divisor) =>
        once(form([value, divisor], context), (rest) =>
          nativeCast(
            `CASE WHEN ${rest} < 0 AND ${isFloating(type) ? 'true' : `${divisor} > 0`} THEN (${rest} + ${divisor}) % ${divisor} ELSE ${rest} END`,
            type,
          ),
        ),
      ),
  };
}

function signed(
  signature: string,
  form: (value: string, type: DataType) => string,
): FunctionDefinition {
  return define(signature, (site) => {
    const operand = quantityArgument(site, 0);
    return { args: [operand], type: operand.type, form: ([value]) => form(value!, operand.type) };
  });
}

function bitwise(name: string, form: (a: string, b: string) => string): FunctionDefinition {
  return operator(name, (site) => {
    const type = operandType(name, site.args[0]!, site.args[1]!);
    if (!isIntegral(type) && type.kind !== 'void') throw wrongOperands(site, 'integers');
    const args = site.args.map((operand) => castTo(operand, isIntegral(type) ? type : INT));
    return { args, type: args[0]!.type, form: ([a, b]) => form(a!, b!) };
  });
}

export const ARITHMETIC: readonly FunctionDefinition[] = [
  ...(['+', '-', '*', '/', '%'] as const).map((name) =>
    operator(name, (site) => bindOperator(name, site)),
  ),
  bitwise('&', (a, b) => `${a} & ${b}`),
  bitwise('|', (a, b) => `${a} | ${b}`),
  bitwise('^', (a, b) => `xor(${a}, ${b})`),
  define('div(dividend, divisor)', (site) => checkingDivisor('/', bindIntegralDivision(site))),
  define('mod(dividend, divisor)', (site) => bindOperator('%', site)),
  define('pmod(dividend, divisor)', bindPositiveModulo),
  attempted('try_add', '+'),
  attempted('try_subtract', '-'),
  attempted('try_multiply', '*'),
  attempted('try_divide', '/'),
  attempted('try_mod', '%'),
  // The engine would widen the least constant of a type, where Spark overflows.
  signed(
    'negative(expr)',
    (value, type) => `${isIntegral(type) ? nativeCast('0', type) : ''} - ${value}`,
  ),
  signed('positive(expr)', (value) => value),
  signed('abs(expr)', (value) => `abs(${value})`),
];
