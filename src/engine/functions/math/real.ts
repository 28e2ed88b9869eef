import { DOUBLE, INT, isInterval, LONG } from '../../../protocol/types.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { asLong } from '../../emit/numbers.js';
import { once } from '../../emit/variables.js';
import {
  argumentAs,
  checkArity,
  generic,
  labelled,
  native,
  overloaded,
  scalar,
  shared,
  strict,
} from '../define.js';
import { strictAcos, strictAsin, strictAtan, strictAtan2 } from './strict-angles.js';
import {
  strictCosh,
  strictExp,
  strictExpm1,
  strictLog,
  strictLog10,
  strictLog1p,
} from './strict-math.js';
import { strictCbrt, strictHypot, strictPow } from './strict-powers.js';

const NAN = "CAST('NaN' AS DOUBLE)";

/** Spark names these in capitals, unless a synonym was written. */
function real(text: string, arity: number, form: Form): FunctionDefinition {
  const definition = scalar(
    text,
    Array.from({ length: arity }, () => DOUBLE),
    DOUBLE,
    form,
  );
  return labelled(
    definition,
    (args, name) =>
      `${name === definition.names[0] ? name.toUpperCase() : name}(${args.join(', ')})`,
  );
}

const ln: Form = ([x]) => strictLog(x!);

const hypot = strict(([x, y]) =>
  once(
    `CASE WHEN greatest(abs(${x}), abs(${y})) > 1e150 THEN pow(2, 600) WHEN greatest(abs(${x}), abs(${y})) < 1e-150 THEN pow(2, -600) ELSE 1 END`,
    (scale) =>
      `CASE WHEN isinf(${x}) OR isinf(${y}) THEN CAST('inf' AS DOUBLE) ELSE ${scale} * ${strictHypot(`${x} / ${scale}`, `${y} / ${scale}`)} END`,
  ),
);

const signum = shared(([x]) => `CASE WHEN ${x} = 0 OR isnan(${x}) THEN ${x} ELSE sign(${x}) END`);

function bindWidthBucket(site: CallSite): Binding {
  checkArity(site, 4);
  const { type } = site.args[0]!;
  const bounds = [0, 1, 2].map((index) =>
    argumentAs(
      site,
      index,
      isInterval(type)
        ? { ...type, to: type.kind === 'dayTimeInterval' ? 'second' : 'month' }
        : DOUBLE,
    ),
  );
  return {
    args: [...bounds, argumentAs(site, 3, LONG)],
    type: LONG,
    form: strict(([value, low, high, count]) => {
      const isValid = `${count} > 0 AND ${count} < 9223372036854775807 AND NOT isnan(${value}) AND ${low} <> ${high} AND isfinite(CAST(${low} AS DOUBLE)) AND isfinite(CAST(${high} AS DOUBLE))`;
      const inside = asLong(
        `trunc(CAST(${count} AS DOUBLE) * (${value} - ${low}) / (${high} - ${low}))`,
      );
      return `CASE WHEN NOT (${isValid}) THEN NULL WHEN if(${low} < ${high}, ${value} < ${low}, ${value} > ${low}) THEN 0 WHEN if(${low} < ${high}, ${value} >= ${high}, ${value} <= ${high}) THEN ${count} + 1 ELSE ${inside} + 1 END`;
    }),
  };
}

const logToBase = real(
  'log([base, ]expr)',
  2,
  ([base, x]) => `${strictLog(x!)} / ${strictLog(base!)}`,
);

export const REAL_FUNCTIONS: readonly FunctionDefinition[] = [
  ...['sqrt', 'sin', 'cos', 'tan', 'sinh', 'tanh'].map((name) =>
    real(`${name}(expr)`, 1, native(name)),
  ),
  ...Object.entries({
    asin: strictAsin,
    acos: strictAcos,
    atan: strictAtan,
    cosh: strictCosh,
    cbrt: strictCbrt,
    expm1: strictExpm1,
    log1p: strictLog1p,
  }).map(([name, write]) =>
    real(
      `${name}(expr)`,
      1,
      shared(([x]) => write(x!)),
    ),
  ),
  real('exp(expr)', 1, ([x]) => strictExp(x!)),
  real('cot(expr)', 1, ([x]) => `1 / tan(${x})`),
  real('sec(expr)', 1, ([x]) => `1 / cos(${x})`),
  real('csc(expr)', 1, ([x]) => `1 / sin(${x})`),
  ...['asinh', 'acosh', 'atanh'].map((name) => real(`${name}(expr)`, 1, native(name))),
  real(
    'atan2(y, x)',
    2,
    shared(([y, x]) => strictAtan2(y!, x!)),
  ),
  real('degrees(expr)', 1, ([x]) => `${x} * 57.29577951308232e0`),
  real('radians(expr)', 1, ([x]) => `${x} * 0.017453292519943295e0`),
  real('e()', 0, () => 'exp(1)'),
  real('pi()', 0, () => 'pi()'),
  real(
    'power|pow(base, exponent)',
    2,
    shared(
      ([x, y]) =>
        `CASE WHEN abs(${x}) = 1 AND NOT isfinite(${y}) THEN ${NAN} ELSE ${strictPow(x!, y!)} END`,
    ),
  ),

  real('hypot(x, y)', 2, hypot),
  scalar('ln(expr)', [DOUBLE], DOUBLE, ln),
  overloaded(
    logToBase,
    labelled(scalar('log(expr)', [DOUBLE], DOUBLE, ln), ([x]) => `LOG(E(), ${x})`),
    ({ args }) => args.length < 2,
  ),
  real('log10(expr)', 1, ([x]) => strictLog10(x!)),
  real('log2(expr)', 1, ([x]) => `${strictLog(x!)} / ln(2)`),

  overloaded(
    real('signum|sign(expr)', 1, signum),
    generic('signum(interval)', ({ args }) => ({
      args: args.slice(0, 1),
      type: DOUBLE,
      form: ([amount]) => `CAST(sign(${amount}) AS DOUBLE)`,
    })),
    ({ args }) => args.length === 1 && isInterval(args[0]!.type),
  ),
  scalar(
    'rint(expr)',
    [DOUBLE],
    DOUBLE,
    shared(
      ([x]) =>
        `CASE WHEN abs(${x} - trunc(${x})) = 0.5 THEN 2 * round(${x} / 2) ELSE round(${x}) END`,
    ),
  ),
  scalar(
    'factorial(n)',
    [INT],
    LONG,
    shared(([n]) => `CASE WHEN ${n} BETWEEN 0 AND 20 THEN ${asLong(`factorial(${n})`)} END`),
  ),
  generic('width_bucket(value, min, max, count)', bindWidthBucket),
];
