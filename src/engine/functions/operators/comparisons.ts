import {
  BOOLEAN,
  interval,
  isIntegral,
  isNested,
  isTimestamp,
  LONG,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo, commonType, operandType, unify } from '../../../sql/coercion.js';
import { convertLiteral, isExactLiteral } from '../../../sql/exact-numbers.js';
import type { Rounding } from '../../../sql/exact-numbers.js';
import {
  intLiteral,
  isConstant,
  isVolatile,
  literal,
  stringLiteral,
} from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { bareNumber } from '../../emit/literals.js';
import { ifPresent } from '../../emit/variables.js';
import { checkOrderable } from '../toolkit/arguments.js';
import { define, operator } from '../toolkit/define.js';
import { shared } from '../toolkit/forms.js';
import { orderingKey } from '../toolkit/ordering.js';

/** How a literal on the right may be rounded to the left side's type without changing the answer. */
const LITERAL_ROUNDING: Readonly<Record<string, Rounding>> = {
  '>': 'floor',
  '<=': 'floor',
  '>=': 'ceiling',
  '<': 'ceiling',
};
const MIRRORED = { exact: 'exact', floor: 'ceiling', ceiling: 'floor' } as const;

/** A literal in the exact numeric type of what it is compared with, so that the column stays bare. */
function narrowed(
  value: Expression,
  type: DataType,
  rounding: Rounding = 'exact',
): Expression | undefined {
  if (!isIntegral(type) && type.kind !== 'decimal') return undefined;
  if (value.kind !== 'literal') return undefined;
  if (value.value === null) return value.type.kind === 'void' ? literal(null, type) : undefined;
  if (isIntegral(type) && value.type.kind === 'string' && /^-?\d{1,18}$/.test(String(value.value)))
    return convertLiteral(literal(BigInt(String(value.value)), LONG), type);
  return isExactLiteral(value) ? convertLiteral(value, type, rounding) : undefined;
}

function charLength({ kind, type }: Expression): number | undefined {
  return kind === 'column' && type.kind === 'string' && type.limit?.kind === 'char'
    ? type.limit.length
    : undefined;
}

/** CHAR(n) columns are stored padded, so what they are compared with is padded too. */
function padChars({ args, call }: CallSite): readonly Expression[] {
  if (!args.some(charLength)) return args;
  const lengths = args.map((item) =>
    item.kind === 'literal' && item.type.kind === 'string'
      ? [...String(item.value ?? '')].length
      : item.type.kind === 'void'
        ? 0
        : charLength(item),
  );
  if (!lengths.every((length) => length !== undefined)) return args;
  const longest = lengths.reduce((most, length) => Math.max(most, length));
  return args.map((item, index) => {
    const missing = longest - lengths[index]!;
    if (item.kind !== 'literal')
      return missing > 0 ? call('rpad', item, intLiteral(longest)) : item;
    return item.value === null ? item : stringLiteral(String(item.value) + ' '.repeat(missing));
  });
}

/** Structs compare by position, so all take the field names of the first. */
function withNamesOf(model: DataType, type: DataType): DataType {
  if (model.kind === 'array' && type.kind === 'array')
    return { ...type, element: withNamesOf(model.element, type.element) };
  if (
    model.kind !== 'struct' ||
    type.kind !== 'struct' ||
    model.fields.length !== type.fields.length
  )
    return type;
  return {
    ...type,
    fields: model.fields.map((member, index) => ({
      ...member,
      type: withNamesOf(member.type, type.fields[index]!.type),
    })),
  };
}

function comparable(site: CallSite): [Expression, ...Expression[]] {
  const args = padChars(site);
  return args.map((item) => castTo(item, withNamesOf(args[0]!.type, item.type))) as [
    Expression,
    ...Expression[],
  ];
}

/** A constant time as the date that it rounds to, so that a date column stays bare. */
function narrowedTime(
  { call }: CallSite,
  time: Expression,
  type: DataType,
  rounding: Rounding,
): Expression | undefined {
  if (type.kind !== 'date' || !isTimestamp(time.type) || rounding === 'exact' || !isConstant(time))
    return undefined;
  if (rounding === 'floor') return castTo(time, type);
  return call('+', castTo(call('-', time, literal(1n, interval('second'))), type), intLiteral(1));
}

function comparedOperands(site: CallSite): Expression[] {
  const { name } = site;
  const [left, right] = comparable(site) as [Expression, Expression];
  const type = operandType(name, left, right);
  checkOrderable(name, type);
  const rounding = LITERAL_ROUNDING[name] ?? 'exact';
  const narrow = (
    value: Expression,
    { type: other }: Expression,
    how: Rounding,
  ): Expression | undefined => narrowed(value, other, how) ?? narrowedTime(site, value, other, how);
  const onRight = narrow(right, left, rounding);
  if (onRight) return [left, onRight];
  const onLeft = narrow(left, right, MIRRORED[rounding]);
  return onLeft ? [onLeft, right] : [castTo(left, type), castTo(right, type)];
}

function bindComparison(site: CallSite, sql: string): Binding {
  const args = comparedOperands(site);
  const { type } = args[0]!;
  const operand =
    isNested(type) && site.name in LITERAL_ROUNDING
      ? (value: string): string => ifPresent(value, (name) => orderingKey(name, type))
      : bareNumber;
  return { args, type: BOOLEAN, form: (values) => values.map(operand).join(` ${sql} `) };
}

function bindIn(site: CallSite): Binding {
  const written = comparable(site);
  const [value, ...list] = written;
  const type = commonType(
    written.map((item) => item.type),
    'IN',
  );
  checkOrderable('IN', type);
  const items =
    type.kind === 'double' ? [undefined] : list.map((item) => narrowed(item, value.type));
  const args = items.every((item) => item !== undefined)
    ? [value, ...items]
    : written.map((item) => castTo(item, type));
  return {
    args,
    type: BOOLEAN,
    form: (values) => `${values[0]} IN (${values.slice(1).map(bareNumber).join(', ')})`,
  };
}

const NULL_SAFE_EQUAL = 'IS NOT DISTINCT FROM';

function bindBetween(site: CallSite): Binding | Expression {
  const [value, low, high] = site.args as [Expression, Expression, Expression];
  if (!isVolatile(value))
    return site.call('and', site.call('>=', value, low), site.call('<=', value, high));
  return {
    args: unify(site.args, 'BETWEEN'),
    type: BOOLEAN,
    form: shared(([drawn, least, most]) => `${drawn} BETWEEN ${least} AND ${most}`),
  };
}

export const COMPARISONS: readonly FunctionDefinition[] = [
  ...['=', '!=', '<', '<=', '>', '>='].map((name) =>
    operator(name, (site) => bindComparison(site, name)),
  ),
  operator('<=>', (site) => bindComparison(site, NULL_SAFE_EQUAL)),
  define('equal_null(left, right)', (site) => bindComparison(site, NULL_SAFE_EQUAL)),
  operator('in', bindIn, 'value, item, ...'),
  operator('between', bindBetween, 'value, low, high'),
];
