import { DOUBLE, INT, isInterval, LONG } from '../../../protocol/types.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { asLong, MAX_LONG } from '../../emit/numbers.js';
import { once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { define, labelled, overloaded, scalar } from '../toolkit/define.js';
import { native, shared, strict } from '../toolkit/forms.js';
import { strictAcos, strictAsin, strictAtan, strictAtan2 } from './strict-angles.js';
import {
  strictAcosh,
  strictAsinh,
  strictAtanh,
  strictCosh,
  strictSinh,
  strictTanh,
} from './strict-hyperbolic.js';
import {
  strictExp,
  strictExpm1,
  strictLog,
  strictLog10,
  strictLog1p,
} from './strict-logarithms.js';
import { strictCbrt, strictHypot, strictPow } from './strict-powers.js';

const NAN = "CAST('NaN' AS DOUBLE)";

/** A function of doubles. Spark names these in capitals, unless a synonym was written. */
function real(signature: string, form: Form): FunctionDefinition {
  const definition = scalar(signature, [DOUBLE, DOUBLE], DOUBLE, form);
  return labelled(
    definition,
    (args, name) =>
      `${name === definition.names[0] ? name.toUpperCase() : name}(${args.join(', ')})`,
  );
}

const hypot = strict(([x, y]) =>
  once(
    `CASE WHEN greatest(abs(${x}), abs(${y})) > 1e150 THEN pow(2, 600) WHEN greatest(abs(${x}), abs(${y})) < 1e-150 THEN pow(2, -600) ELSE 1 END`,
    (scale) =>
      `CASE WHEN isinf(${x}) OR isinf(${y}) THEN CAST('inf' AS DOUBLE) ELSE ${scale} * ${strictHypot(`${x} / ${scale}`, `${y} / ${scale}`)} END`,
  ),
);

const signum = shared(([x]) => `CASE WHEN ${x} = 0 OR isnan(${x}) THEN ${x} ELSE sign(${x}) END`);

function bindWidthBucket(site: CallSite): Binding {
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
      const isValid = `${count} > 0 AND ${count} < ${MAX_LONG} AND NOT isnan(${value}) AND ${low} <> ${high} AND isfinite(CAST(${low} AS DOUBLE)) AND isfinite(CAST(${high} AS DOUBLE))`;
      const inside = asLong(
        `trunc(CAST(${count} AS DOUBLE) * (${value} - ${low}) / (${high} - ${low}))`,
      );
      return `CASE WHEN NOT (${isValid}) THEN NULL WHEN if(${low} < ${high}, ${value} < ${low}, ${value} > ${low}) THEN 0 WHEN if(${low} < ${high}, ${value} >= ${high}, ${value} <= ${high}) THEN ${count} + 1 ELSE ${inside} + 1 END`;
    }),
  };
}

export const REAL_FUNCTIONS: readonly FunctionDefinition[] = [
  ...['sqrt', 'sin', 'cos', 'tan'].map((name) => real(`${name}(expr)`, native(name))),
  ...Object.entries({
    asin: strictAsin,
    acos: strictAcos,
    atan: strictAtan,
    sinh: strictSinh,
    cosh: strictCosh,
    tanh: strictTanh,
    asinh: strictAsinh,
    acosh: strictAcosh,
    atanh: strictAtanh,
    cbrt: strictCbrt,
    expm1: strictExpm1,
    log1p: strictLog1p,
  }).map(([name, write]) =>
    real(
      `${name}(expr)`,
      shared(([x]) => write(x!)),
    ),
  ),
  real('exp(expr)', ([x]) => strictExp(x!)),
  real('cot(expr)', ([x]) => `1 / tan(${x})`),
  real('sec(expr)', ([x]) => `1 / cos(${x})`),
  real('csc(expr)', ([x]) => `1 / sin(${x})`),

  real(
    'atan2(y, x)',
    shared(([y, x]) => strictAtan2(y!, x!)),
  ),
  real('degrees(expr)', ([x]) => `${x} * 57.29577951308232e0`),
  real('radians(expr)', ([x]) => `${x} * 0.017453292519943295e0`),
  real('e()', () => 'exp(1)'),
  real('pi()', () => 'pi()'),
  real(
    'power|pow(base, exponent)',
    shared(
      ([x, y]) =>
        `CASE WHEN abs(${x}) = 1 AND NOT isfinite(${y}) THEN ${NAN} ELSE ${strictPow(x!, y!)} END`,
    ),
  ),
  real('hypot(x, y)', hypot),
  scalar('ln(expr)', [DOUBLE], DOUBLE, ([x]) => strictLog(x!)),
  labelled(
    scalar('log([base, ]expr)', [DOUBLE, DOUBLE], DOUBLE, (args) =>
      args.map(strictLog).reverse().join(' / '),
    ),
    (args) => `LOG(${args.length === 1 ? 'E(), ' : ''}${args.join(', ')})`,
  ),
  real('log10(expr)', ([x]) => strictLog10(x!)),
  real('log2(expr)', ([x]) => `${strictLog(x!)} / ln(2)`),
  overloaded(
    real('signum|sign(expr)', signum),
    define('signum(interval)', ({ args }) => ({
      args,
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
  define('width_bucket(value, min, max, count)', bindWidthBucket),
];
