import {
  BOOLEAN,
  decimal,
  DOUBLE,
  isIntegral,
  isInterval,
  LONG,
  MAX_PRECISION,
  VOID,
} from '../../../protocol/types.js';
import type { DataType, DecimalType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { literal } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { fail } from '../../emit/fragments.js';
import { asHuge, fromUnscaled, roundedDiv, tenTo, unscaled } from '../../emit/numbers.js';
import { nativeCast, tryCast } from '../../emit/quote.js';
import { once, share, unlessNull } from '../../emit/variables.js';
import { widestInterval } from '../datetime/calendar.js';
import { argumentAs, isTry, numericArgument, quantityArgument } from '../toolkit/arguments.js';
import { aggregate } from '../toolkit/define.js';
import { wrongType } from '../toolkit/errors.js';
import { nativeAggregate } from '../toolkit/forms.js';

/** Spark also totals timestamps, as seconds. */
function addend(site: CallSite): Expression {
  const value = site.args[0]!;
  return value.type.kind === 'timestamp' ? castTo(value, DOUBLE) : quantityArgument(site, 0);
}

/** A total in `type`. One that does not fit is an error, or NULL in the `try_` functions. */
function fitted(total: string, type: DataType, site: CallSite): string {
  if (isTry(site)) return tryCast(total, type);
  const code = isInterval(type)
    ? 'INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION'
    : 'ARITHMETIC_OVERFLOW';
  const overflow = fail(code, `Overflow in ${site.name}. Cast to a wider type first.`, type);
  return unlessNull([total], `coalesce(${tryCast(total, type)}, ${overflow})`);
}

function sumType(input: DataType): DataType {
  if (input.kind === 'decimal')
    return decimal(Math.min(input.precision + 10, MAX_PRECISION), input.scale);
  return isIntegral(input) ? LONG : isInterval(input) ? input : DOUBLE;
}

function bindSum(site: CallSite): Binding {
  const value = addend(site);
  const type = sumType(value.type);
  if (type.kind === 'double')
    return {
      args: [castTo(value, type)],
      type,
      form: nativeAggregate('sum'),
    };
  return {
    args: [value],
    type,
    form: (args, context) =>
      once(context.aggregate('sum', args), (total) => fitted(total, type, site)),
  };
}

/** The engine averages decimals as doubles, so this divides their digits as integers. */
function decimalMean(input: DecimalType, type: DecimalType, site: CallSite): Form {
  const shift = tenTo(type.scale - input.scale);
  const overflow = isTry(site)
    ? 'NULL'
    : fail(
        'NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION',
        `The result of ${site.name} has more than ${MAX_PRECISION} digits. Use try_avg to get NULL.`,
        type,
      );
  return ([total, count]) => {
    const mean = once(
      unscaled(total!, sumType(input) as DecimalType),
      (digits) =>
        `TRY(${fromUnscaled(`${digits} // ${count} * ${shift} + ${roundedDiv(`(${digits} % ${count} * ${shift})`, count!)}`, type)})`,
    );
    return `CASE WHEN ${count} > 0 THEN coalesce(${mean}, ${overflow}) END`;
  };
}

function bindAverage(site: CallSite): Binding {
  const value = addend(site);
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
    return from(type, decimalMean(input, type, site));
  }
  if (isInterval(input))
    return from(widestInterval(input), ([total, count]) =>
      nativeCast(
        once(asHuge(fitted(total!, input, site)), (sum) => roundedDiv(sum, count!)),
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
  const { args, modifiers } = site;
  const [first] = args;
  if (args.length > 1)
    return {
      args,
      type: LONG,
      form: (values, context) =>
        context.aggregate('count', [`row(${values.join(', ')})`], {
          where: values.map((value) => `${value} IS NOT NULL`).join(' AND '),
        }),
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
    form: nativeAggregate(engineName),
  }));
}

function bitwise(name: string): FunctionDefinition {
  return aggregate(`${name}(expr)`, (site) => {
    const { type } = site.args[0]!;
    if (!isIntegral(type)) throw wrongType(site, 0, 'an integer');
    return { args: site.args, type, form: nativeAggregate(name) };
  });
}

export const TOTALS: readonly FunctionDefinition[] = [
  aggregate('count(expr, ...)', bindCount),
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
