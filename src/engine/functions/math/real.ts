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
import { strictExp, strictLog, strictLog10 } from './strict-math.js';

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

/** One step of Newton's method makes the root of a perfect cube exact. */
const cbrt = shared(([x]) => once(`cbrt(${x})`, (root) => `CASE WHEN abs(${x}) BETWEEN 1e-300 AND 1e300 THEN ${root} + (${x} / (${root} * ${root}) - ${root}) / 3 ELSE ${root} END`));

/** Kahan's forms, which keep the digits that `ln(1 + x)` and `exp(x) - 1` lose near zero. */
const log1p = shared(
  ([x]) =>
    `CASE WHEN 1 + ${x} = 1 THEN ${x} WHEN ${x} >= 0.5 OR ${x} > -1 AND 1 + ${x} - 1 = ${x} THEN ln(1 + ${x}) WHEN ${x} > -1 THEN ln(1 + ${x}) + (${x} - (1 + ${x} - 1)) / (1 + ${x}) END`,
);
const expm1 = shared(([x]) =>
  once(
    `exp(${x})`,
    (power) =>
      `CASE WHEN ${power} = 1 THEN ${x} WHEN abs(${x}) < 0.5 THEN (${power} - 1) * ${x} / ln(${power}) ELSE ${power} - 1 END`,
  ),
);

const hypot = strict(([x, y]) =>
  once(
    `CASE WHEN greatest(abs(${x}), abs(${y})) > 1e150 THEN pow(2, 600) WHEN greatest(abs(${x}), abs(${y})) < 1e-150 THEN pow(2, -600) ELSE 1 END`,
    (scale) =>
      `CASE WHEN isinf(${x}) OR isinf(${y}) THEN CAST('inf' AS DOUBLE) ELSE ${scale} * sqrt(pow(${x} / ${scale}, 2) + pow(${y} / ${scale}, 2)) END`,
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
  ...[
    'sqrt',
    
    'sin',
    'cos',
    'tan',
    'asin',
    'acos',
    'atan',
    'sinh',
    'cosh',
    'tanh',
  ].map((name) => real(`${name}(expr)`, 1, native(name))),
  real('cbrt(expr)', 1, cbrt),
 real('exp(expr)', 1, ([x]) => strictExp(x!)),
 real('cot(expr)', 1, ([x]) => `1 / tan(${x})`),
  real('sec(expr)', 1, ([x]) => `1 / cos(${x})`),
  real('csc(expr)', 1, ([x]) => `1 / sin(${x})`),
  ...['asinh', 'acosh', 'atanh'].map((name) => real(`${name}(expr)`, 1, native(name))),
  real('atan2(y, x)', 2, ([y, x]) => `atan2(${y} + 0, ${x} + 0)`),
  real('degrees(expr)', 1, ([x]) => `${x} * 57.29577951308232e0`),
  real('radians(expr)', 1, ([x]) => `${x} * 0.017453292519943295e0`),
  real('e()', 0, () => 'exp(1)'),
  real('pi()', 0, () => 'pi()'),
  real(
    'power|pow(base, exponent)',
    2,
    shared(
      ([x, y]) =>
        `CASE WHEN abs(${x}) = 1 AND NOT isfinite(${y}) THEN ${NAN} ELSE pow(${x}, ${y}) END`,
    ),
  ),
  real('expm1(expr)', 1, expm1),
  real('hypot(x, y)', 2, hypot),
  scalar('ln(expr)', [DOUBLE], DOUBLE, ln),
  overloaded(
    logToBase,
    labelled(scalar('log(expr)', [DOUBLE], DOUBLE, ln), ([x]) => `LOG(E(), ${x})`),
    ({ args }) => args.length < 2,
  ),
  real('log10(expr)', 1, ([x]) => strictLog10(x!)),
  real(
    'log2(expr)',
    1,
    ([x]) => `${strictLog(x!)} / ln(2)`,
  ),
  real('log1p(expr)', 1, log1p),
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
