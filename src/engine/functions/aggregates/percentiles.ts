import { SiltError } from '../../../errors.js';
import { arrayOf, DOUBLE, isDatetime, isInterval } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import { intLiteral, isConstant, literal } from '../../../sql/expression.js';
import type { Expression, Literal } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { nativeCast } from '../../emit/quote.js';
import { ifPresent, mapList, once } from '../../emit/variables.js';
import { widestInterval } from '../datetime/calendar.js';
import { quantityArgument } from '../toolkit/arguments.js';
import { aggregate } from '../toolkit/define.js';
import { notFoldable, unsupported, wrongValue } from '../toolkit/errors.js';
import { sortList } from '../toolkit/ordering.js';
import { checkUnorderedWindow } from './windows.js';

/** The literals that a percentage, or an array of them, is made of. */
function literalsIn(fraction: Expression): Literal[] {
  if (fraction.kind === 'cast') return literalsIn(fraction.operand);
  if (fraction.kind === 'call' && fraction.name === 'array')
    return fraction.args.flatMap(literalsIn);
  return fraction.kind === 'literal' ? [fraction] : [];
}

function fractionArgument(site: CallSite, index: number): Expression {
  const fraction = site.args[index]!;
  if (!isConstant(fraction)) throw notFoldable(site, index);
  for (const { value } of literalsIn(fraction)) {
    if (value === null) throw wrongValue(site, index, 'from 0 to 1', 'UNEXPECTED_NULL');
    if (!(Number(value) >= 0 && Number(value) <= 1)) throw wrongValue(site, index, 'from 0 to 1');
  }
  return castTo(fraction, fraction.type.kind === 'array' ? arrayOf(DOUBLE) : DOUBLE);
}

function quantile(
  method: 'cont' | 'disc',
  value: Expression,
  fraction: Expression,
  descending = false,
): Binding {
  const type: DataType = fraction.type.kind === 'array' ? arrayOf(value.type, false) : value.type;
  const form: Form = ([item, share], context) =>
    descending
      ? `0 - ${context.aggregate(`quantile_${method}`, [`-${item}`, share!])}`
      : context.aggregate(`quantile_${method}`, [item!, share!]);
  return {
    args: [value, fraction],
    type,
    form: (args, context) => nativeCast(form(args, context), type),
  };
}

/** Spark's own arithmetic. The engine's differs in the last digit, but a window cannot afford a list for each row. */
function interpolated(
  site: CallSite,
  value: Expression,
  fraction: Expression,
  descending = false,
): Binding {
  const binding = quantile('cont', value, fraction, descending);
  if (site.modifiers.over) return binding;
  const form: Form = ([item, fractions], context) => {
    const values = context.aggregate('list', [item!], { where: `${item} IS NOT NULL` });
    return ifPresent(sortList(values, DOUBLE, descending ? 'DESC' : 'ASC', 'LAST'), (sorted) => {
      const at = (share: string): string =>
        once(`(len(${sorted}) - 1) * ${share}`, (position) => {
          const [low, high] = ['floor', 'ceil'].map(
            (round) => `${sorted}[CAST(${round}(${position}) AS BIGINT) + 1]`,
          );
          return `CASE WHEN ${low} = ${high} THEN ${low} ELSE (ceil(${position}) - ${position}) * ${low} + (${position} - floor(${position})) * ${high} END`;
        });
      return fraction.type.kind === 'array' ? mapList(fractions!, at) : at(fractions!);
    });
  };
  return { ...binding, form };
}

/** Works in doubles. An interval is a count of months or microseconds, whose fraction is dropped. */
function inDoubles(site: CallSite, bind: (value: Expression) => Binding): Binding {
  const value = quantityArgument(site, 0);
  if (!isInterval(value.type)) return bind(castTo(value, DOUBLE));
  const unit = widestInterval(value.type);
  const { type, args, form } = bind(literal(null, DOUBLE));
  const whole = (sql: string): string => nativeCast(`trunc(${sql})`, unit);
  return {
    args: [value, ...args.slice(1)],
    type: type.kind === 'array' ? arrayOf(unit, false) : unit,
    form: ([count, ...rest], context) => {
      const result = form([nativeCast(count!, DOUBLE), ...rest], context);
      return type.kind === 'array' ? mapList(result, whole) : whole(result);
    },
  };
}

function inverseDistribution(method: 'cont' | 'disc'): FunctionDefinition {
  return aggregate(`percentile_${method}(percentage)`, (site) => {
    checkUnorderedWindow(site);
    const [key, ...others] = site.modifiers.withinGroup ?? [];
    if (!key)
      throw new SiltError(
        'INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING',
        `${site.name} needs WITHIN GROUP (ORDER BY expr).`,
      );
    if (others.length > 0)
      throw new SiltError(
        'INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS',
        `${site.name} can be ordered by only one expression.`,
      );
    if (site.modifiers.distinct)
      throw new SiltError(
        'INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED',
        `${site.name} takes no DISTINCT.`,
      );
    const fraction = fractionArgument(site, 0);
    return inDoubles({ ...site, args: [key.expression] }, (value) =>
      method === 'cont'
        ? interpolated(site, value, fraction, key.descending)
        : quantile(method, value, fraction, key.descending),
    );
  });
}

export const PERCENTILES: readonly FunctionDefinition[] = [
  aggregate('median(expr)', (site) => {
    checkUnorderedWindow(site);
    return inDoubles(site, (value) => quantile('cont', value, literal(0.5, DOUBLE)));
  }),
  aggregate('percentile(expr, percentage[, frequency])', (site) => {
    const frequency = site.args[2] ?? intLiteral(1);
    if (frequency.kind !== 'literal' || Number(frequency.value) !== 1)
      throw unsupported('percentile takes no frequency other than 1.');
    return inDoubles(site, (value) => interpolated(site, value, fractionArgument(site, 1)));
  }),
  inverseDistribution('cont'),
  inverseDistribution('disc'),
  // The exact answer is within any accuracy, and is Spark's own on small groups.
  aggregate('percentile_approx|approx_percentile(expr, percentage[, accuracy])', (site) => {
    const value = isDatetime(site.args[0]!.type) ? site.args[0]! : quantityArgument(site, 0);
    return quantile('disc', value, fractionArgument(site, 1));
  }),
];
