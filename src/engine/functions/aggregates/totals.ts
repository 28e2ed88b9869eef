import {
  BOOLEAN,
  decimal,
  DOUBLE,
  interval,
  isIntegral,
  isInterval,
  LONG,
  MAX_PRECISION,
  VOID,
} from '../../../protocol/types.js';
import type { DataType, DecimalType, IntervalType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { literal } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { nativeCast, sqlType } from '../../emit/quote.js';
import { once, share } from '../../emit/variables.js';
import { fail } from '../collections/sql.js';
import { argumentAs, checkArity, generic, numericArgument, wrongType } from '../define.js';
import { aggregate, allPresent, quantityArgument } from './define.js';

/** A value in `type`. One that does not fit is an error, or NULL in the `try_` functions. */
function fitted(value: string, type: DataType, name: string): string {
  const narrowed = `TRY_CAST(${value} AS ${sqlType(type)})`;
  if (name.startsWith('try_')) return narrowed;
  const code = isInterval(type)
    ? 'INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION'
    : 'ARITHMETIC_OVERFLOW';
  return `CASE WHEN ${value} IS NOT NULL THEN coalesce(${narrowed}, ${fail(code, `Overflow in ${name}. Cast to a wider type first.`, type)}) END`;
}

function sumType(input: DataType): DataType {
  if (input.kind === 'decimal')
    return decimal(Math.min(input.precision + 10, MAX_PRECISION), input.scale);
  return isIntegral(input) ? LONG : isInterval(input) ? input : DOUBLE;
}

function bindSum(site: CallSite): Binding {
  const value = quantityArgument(site);
  const type = sumType(value.type);
  if (type.kind === 'double')
    return {
      args: [castTo(value, type)],
      type,
      form: (args, context) => context.aggregate('sum', args),
    };
  return {
    args: [value],
    type,
    form: (args, context) =>
      once(context.aggregate('sum', args), (total) => fitted(total, type, site.name)),
  };
}

const powerOfTen = (exponent: number): string => `CAST('1${'0'.repeat(exponent)}' AS HUGEINT)`;

/** Integer division that rounds halves away from zero. */
function roundedQuotient(total: string, count: string): string {
  return `((2 * ${total} + sign(${total}) * ${count}) // (2 * ${count}))`;
}

/** The engine averages decimals as doubles, so this divides their digits as integers. */
function decimalMean(input: DecimalType, type: DecimalType, name: string): Form {
  const shift = powerOfTen(type.scale - input.scale);
  const unit = nativeCast(`'0.${'1'.padStart(type.scale, '0')}'`, decimal(type.scale, type.scale));
  return ([total, count]) => {
    const digits =
      input.precision + input.scale <= 27
        ? `CAST(${total} * 1${'0'.repeat(input.scale)} AS HUGEINT)`
        : `CAST(replace(CAST(${total} AS VARCHAR), '.', '') AS HUGEINT)`;
    const mean = once(
      digits,
      (whole) =>
        `TRY_CAST(TRY(${whole} // ${count} * ${shift} + ${roundedQuotient(`(${whole} % ${count} * ${shift})`, count!)}) AS DECIMAL(38,0))`,
    );
    const overflow = name.startsWith('try_')
      ? 'NULL'
      : fail(
          'NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION',
          `The result of ${name} has more than 38 digits. Use try_avg to get NULL.`,
          type,
        );
    return `CASE WHEN ${count} > 0 THEN coalesce(${nativeCast(`${mean} * ${unit}`, type)}, ${overflow}) END`;
  };
}

export function widestInterval({ kind }: IntervalType): IntervalType {
  return kind === 'yearMonthInterval' ? interval('year', 'month') : interval('day', 'second');
}

function bindAverage(site: CallSite): Binding {
  const value = quantityArgument(site);
  const input = value.type;
  const from = (type: DataType, mean: Form): Binding => ({
    args: [input.kind === 'float' ? castTo(value, DOUBLE) : value],
    type,
    form: (args, context) =>
      share([context.aggregate('sum', args), context.aggregate('count', args)], (...parts) =>
        mean(parts, context),
      ),
  });
  if (input.kind === 'decimal') {
    const type = decimal(
      Math.min(input.precision + 4, MAX_PRECISION),
      Math.min(input.scale + 4, MAX_PRECISION),
    );
    return from(type, decimalMean(input, type, site.name));
  }
  if (isInterval(input))
    return from(widestInterval(input), ([total, count]) =>
      nativeCast(
        roundedQuotient(`CAST(${fitted(total!, input, site.name)} AS HUGEINT)`, count!),
        input,
      ),
    );
  return from(DOUBLE, ([total, count]) => `CAST(${total} AS DOUBLE) / ${count}`);
}

/** The mean of one of two arguments, over the rows that have both. */
function pairedAverage(name: string, index: number): FunctionDefinition {
  return aggregate(`${name}(y, x)`, (site) => {
    const values = [numericArgument(site, 0), numericArgument(site, 1)];
    const paired = site.call(
      'if',
      site.call('isnotnull', values[1 - index]!),
      values[index]!,
      literal(null, VOID),
    );
    return bindAverage({ ...site, args: [paired] });
  });
}

function bindCount(site: CallSite): Binding {
  checkArity(site, 1, Infinity);
  const { args, modifiers } = site;
  const [first] = args;
  if (args.length > 1)
    return {
      args,
      type: LONG,
      form: (values, context) =>
        context.aggregate('count', [`row(${values.join(', ')})`], { where: allPresent(values) }),
    };
  const countsRows = first!.kind === 'literal' && first!.value !== null && !modifiers.distinct;
  return {
    args,
    type: LONG,
    form: (values, context) => context.aggregate('count', countsRows ? ['*'] : values),
  };
}

function logical(names: string, engineName: string): FunctionDefinition {
  return aggregate(`${names}(condition)`, (site) => ({
    args: [argumentAs(site, 0, BOOLEAN)],
    type: BOOLEAN,
    form: (args, context) => context.aggregate(engineName, args),
  }));
}

function bitwise(name: string): FunctionDefinition {
  return aggregate(`${name}(expr)`, (site) => {
    const { type } = site.args[0]!;
    if (!isIntegral(type)) throw wrongType(site, 0, 'an integer');
    return { args: site.args, type, form: (args, context) => context.aggregate(name, args) };
  });
}

export const TOTALS: readonly FunctionDefinition[] = [
  generic('count(expr, ...)', bindCount, { role: 'aggregate' }),
  aggregate('count_if(condition)', (site) => ({
    args: [argumentAs(site, 0, BOOLEAN)],
    type: LONG,
    form: ([condition], context) => context.aggregate('count', [`nullif(${condition}, false)`]),
  })),
  aggregate('sum(expr)', bindSum),
  aggregate('try_sum(expr)', bindSum),
  aggregate('avg|mean(expr)', bindAverage),
  aggregate('try_avg(expr)', bindAverage),
  pairedAverage('regr_avgy', 0),
  pairedAverage('regr_avgx', 1),
  logical('bool_and|every', 'bool_and'),
  logical('bool_or|any|some', 'bool_or'),
  ...['bit_and', 'bit_or', 'bit_xor'].map(bitwise),
];
