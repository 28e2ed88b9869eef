import {
  DATE,
  INT,
  interval,
  isDatetime,
  isFloating,
  isIntegral,
  isInterval,
  isTimestamp,
  STRING,
  TIMESTAMP,
} from '../../../protocol/types.js';
import type { DataType, IntervalType } from '../../../protocol/types.js';
import { asDecimal, castTo, operandType } from '../../../sql/coercion.js';
import type { Call, Expression } from '../../../sql/expression.js';
import type { Binding, CallSite } from '../../../sql/function.js';
import { fail } from '../../emit/fragments.js';
import { asHuge, roundedDiv, tenTo, unscaled } from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { share } from '../../emit/variables.js';
import { argumentAs, numericArgument } from '../toolkit/arguments.js';
import { wrongOperands, wrongType } from '../toolkit/errors.js';
import { nullOf, shared } from '../toolkit/forms.js';
import {
  addDays,
  addDayTime,
  addElapsed,
  addMonths,
  MICROS_PER_DAY,
  wallClockOf,
  widestInterval,
} from './calendar.js';
import { dayTimeMicros } from './construction.js';

type Sign = '+' | '-';

const signedSql = (sign: Sign, amount: string): string => (sign === '+' ? amount : `(- ${amount})`);

function isCalendarInterval(amount: Expression): amount is Call {
  return amount.kind === 'call' && amount.name === 'make_interval';
}

function bindShift(sign: Sign, start: Expression, amount: Expression, unit: IntervalType): Binding {
  const isMonths = unit.kind === 'yearMonthInterval';
  if (isCalendarInterval(amount)) return bindCalendarShift(sign, start, amount);
  if (start.type.kind === 'date' && unit.to === 'day')
    return {
      args: [start, amount],
      type: DATE,
      written: [start, amount],
      label: ([date, days]) =>
        `date_add(${date}, ${signedSql(sign, `extractansiintervaldays(${days})`)})`,
      form: ([date, micros]) => `${date} ${sign} CAST(${micros} // ${MICROS_PER_DAY} AS INTEGER)`,
    };
  const keepsType = isTimestamp(start.type) || (isMonths && start.type.kind === 'date');
  const type = keepsType ? start.type : TIMESTAMP;
  const result = start.type.kind === 'string' ? STRING : type;
  return {
    args: [castTo(start, type), amount],
    type: result,
    form: ([value, count], context) =>
      context.cast(
        (isMonths ? addMonths : addDayTime)(
          value!,
          type,
          signedSql(sign, count!),
          context.timeZone,
        ),
        type,
        result,
      ),
  };
}

/** `make_interval` gives months, days and elapsed time, which are added in turn. */
function bindCalendarShift(sign: Sign, start: Expression, { args }: Call): Binding {
  const shifted = isTimestamp(start.type) ? start.type : TIMESTAMP;
  return {
    args: [castTo(start, shifted), ...args],
    type: start.type,
    form: ([time, years, months, weeks, days, hours, minutes, seconds], context) => {
      const { timeZone } = context;
      const byMonths = addMonths(
        time!,
        shifted,
        signedSql(sign, `(${years} * 12 + ${months})`),
        timeZone,
      );
      const byDays = addDays(
        byMonths,
        shifted,
        signedSql(sign, `(${weeks} * 7 + ${days})`),
        timeZone,
      );
      return context.cast(
        addElapsed(
          byDays,
          shifted,
          signedSql(sign, dayTimeMicros('0', hours!, minutes!, seconds!)),
        ),
        shifted,
        start.type,
      );
    },
  };
}

function bindDifference(site: CallSite): Binding {
  const types = site.args.map(({ type }) => type);
  const type =
    types.find(({ kind }) => kind === 'timestamp_ntz') ?? types.find(isTimestamp) ?? DATE;
  const args = site.args.map((_, index) => argumentAs(site, index, type));
  if (type.kind === 'date')
    return { args, type: interval('day'), form: ([a, b]) => `(${a} - ${b}) * ${MICROS_PER_DAY}` };
  return {
    args,
    type: interval('day', 'second'),
    form: (values, { timeZone }) =>
      values.map((value) => `epoch_us(${wallClockOf(value, type, timeZone)})`).join(' - '),
  };
}

function bindDays(sign: Sign, site: CallSite, dateAt: number): Binding {
  const { kind } = site.args[1 - dateAt]!.type;
  if (!['byte', 'short', 'integer'].includes(kind))
    throw wrongType(site, 1 - dateAt, 'an int or an interval');
  return {
    args: [site.args[dateAt]!, castTo(site.args[1 - dateAt]!, INT)],
    type: DATE,
    label: (texts) =>
      `date_${sign === '+' ? 'add' : 'sub'}(${texts[dateAt]}, ${texts[1 - dateAt]})`,
    form: ([date, days]) => `${date} ${sign} ${days}`,
  };
}

function bindAdditive(sign: Sign, site: CallSite): Binding {
  const [left, right] = site.args as [Expression, Expression];
  const label = ([first, second]: string[]): string => `${first} ${sign} ${second}`;
  const hasMonths = site.args.some(({ type }) => type.kind === 'yearMonthInterval');
  const isStart = ({ type }: Expression): boolean =>
    isDatetime(type) || (type.kind === 'string' && !hasMonths);
  if (isInterval(right.type) && isStart(left))
    return { label, ...bindShift(sign, left, right, right.type) };
  if (isInterval(left.type) && isStart(right) && sign === '+')
    return { label, ...bindShift(sign, right, left, left.type) };
  if (
    sign === '-' &&
    (isDatetime(right.type) ||
      (isDatetime(left.type) && ['string', 'void'].includes(right.type.kind)))
  )
    return bindDifference(site);
  if (
    site.args.some(({ type }) => type.kind === 'void') &&
    site.args.some(({ type }) => isDatetime(type))
  ) {
    const type = site.args.find((operand) => isTimestamp(operand.type))?.type ?? TIMESTAMP;
    return { args: [], type, form: nullOf(type) };
  }
  const dateAt = site.args.findIndex(({ type }) => type.kind === 'date');
  if (dateAt >= 0) return bindDays(sign, site, dateAt);
  const type = operandType(sign, left, right);
  if (!isInterval(type)) throw wrongOperands(site, 'numbers, or a time and an interval');
  return {
    args: site.args.map((operand) => castTo(operand, type)),
    type,
    form: ([a, b]) => `${a} ${sign} ${b}`,
  };
}

function scaledSql(name: '*' | '/', amount: string, factor: string, type: DataType): string {
  if (isFloating(type)) return `round(${amount} ${name} CAST(${factor} AS DOUBLE))`;
  if (isIntegral(type) && name === '*') return `${asHuge(amount)} * ${factor}`;
  const exact = asDecimal(type);
  const [digits, unit] = [unscaled(factor, exact), tenTo(exact.scale)];
  return share(
    name === '*' ? [`${amount} * ${digits}`, unit] : [`${asHuge(amount)} * ${unit}`, digits],
    roundedDiv,
  );
}

function bindScaling(name: '*' | '/', site: CallSite, intervalAt: number): Binding {
  const amount = site.args[intervalAt]!;
  const factor = numericArgument(site, 1 - intervalAt);
  if (name === '*' && isCalendarInterval(amount) && isIntegral(factor.type))
    return site.call(
      'make_interval',
      ...amount.args.map((part) => site.call('*', part, factor)),
    ) as Call;
  const type = widestInterval(amount.type);
  return {
    args: [amount, factor],
    written: [amount, site.args[1 - intervalAt]!],
    type,
    form: shared(([count, by]) => {
      const scaled = nativeCast(scaledSql(name, count!, by!, factor.type), type);
      const failure = fail(
        'INTERVAL_DIVIDED_BY_ZERO',
        'An interval is divided by zero. Use try_divide to get NULL.',
        type,
      );
      return name === '*'
        ? scaled
        : `CASE WHEN ${by} = 0 AND ${count} IS NOT NULL THEN ${failure} ELSE ${scaled} END`;
    }),
  };
}

/** Arithmetic on dates, timestamps and intervals; undefined if neither operand is one. */
export function bindDatetimeOperator(
  name: '+' | '-' | '*' | '/' | '%',
  site: CallSite,
): Binding | undefined {
  const intervalAt = site.args.findIndex(({ type }) => isInterval(type));
  if (name === '+' || name === '-')
    return intervalAt >= 0 || site.args.some(({ type }) => isDatetime(type))
      ? bindAdditive(name, site)
      : undefined;
  return (name === '*' && intervalAt >= 0) || (name === '/' && intervalAt === 0)
    ? bindScaling(name, site, intervalAt)
    : undefined;
}
