import { SiltError } from '../../../errors.js';
import {
  decimal,
  DOUBLE,
  INT,
  isFloating,
  isIntegral,
  LONG,
  MAX_PRECISION,
} from '../../../protocol/types.js';
import type { DataType, DecimalType } from '../../../protocol/types.js';
import { asDecimal, castTo } from '../../../sql/coercion.js';
import { intLiteral } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import {
  asHuge,
  asLong,
  asText,
  fromUnscaled,
  MAX_LONG,
  roundedTo,
  tenTo,
  unscaled,
} from '../../emit/numbers.js';
import { nativeCast, raiseAbout, tryCast } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { argumentAs, numericArgument } from '../toolkit/arguments.js';
import { constantOf } from '../toolkit/constants.js';
import { define, labelled } from '../toolkit/define.js';
import { notFoldable, unsupported } from '../toolkit/errors.js';
import { nullOf } from '../toolkit/forms.js';

type Mode = 'round' | 'bround' | 'ceil' | 'floor';

/** An integer divided by a power of ten. */
function dropDigits(sql: string, digits: number, mode: Mode): string {
  const unit = tenTo(Math.min(digits, MAX_PRECISION));
  const half = `5${'0'.repeat(Math.min(digits, MAX_PRECISION) - 1)}`;
  return once(sql, (value) => {
    const [whole, rest] = [`${value} // ${unit}`, `${value} % ${unit}`];
    const movesAway = {
      round: `abs(${rest}) >= ${half}`,
      bround: `abs(${rest}) > ${half} OR abs(${rest}) = ${half} AND ${whole} % 2 <> 0`,
      ceil: `${rest} > 0`,
      floor: `${rest} < 0`,
    }[mode];
    return `(${whole} + if(${movesAway}, sign(${value}), 0))`;
  });
}

function roundedType({ precision, scale }: DecimalType, places: number): DecimalType {
  const whole = precision - scale + 1;
  const kept = Math.min(scale, Math.max(places, 0));
  return decimal(Math.min(Math.max(whole + kept, 1 - places), MAX_PRECISION), kept);
}

function roundDecimal(value: string, from: DecimalType, places: number, mode: Mode): string {
  const to = roundedType(from, places);
  if (places >= from.scale) return nativeCast(value, to);
  if (mode === 'round' && places >= 0) return roundedTo(value, to);
  if ((mode === 'ceil' || mode === 'floor') && places === 0)
    return nativeCast(`${mode}(${value})`, to);
  const digits = dropDigits(unscaled(value, from), from.scale - places, mode);
  return fromUnscaled(
    places < 0 ? `${digits} * ${tenTo(Math.min(-places, MAX_PRECISION))}` : digits,
    to,
  );
}

/** A decimal rounded half to even, for the functions that format numbers. */
export function roundHalfEven(
  value: string,
  from: DecimalType,
  places: number,
): [sql: string, type: DecimalType] {
  return [roundDecimal(value, from, places, 'bround'), roundedType(from, places)];
}

/** The most places for which a power of ten is an exact double. */
const EXACT_PLACES = 22;

/**
 * Spark rounds a double's shortest text. While a tie has at most 15 digits, the text reaches it
 * exactly when the value reaches the double that is nearest to it.
 */
function roundDouble(sql: string, places: number, mode: Mode): string {
  if (Math.abs(places) > EXACT_PLACES)
    throw unsupported(`A double can be rounded to at most ${EXACT_PLACES} places, not ${places}.`);
  const [up, down] =
    places < 0 ? [` / 1e${-places}`, ` * 1e${-places}`] : [` * 1e${places}`, ` / 1e${places}`];
  const exact = decimal(MAX_PRECISION, Math.max(places + 4, 0));
  return once(sql, (value) =>
    once(`floor(abs(${value})${up})`, (whole) => {
      const tie = `(${whole} + 0.5)${down}`;
      const movesAway =
        mode === 'round'
          ? `abs(${value}) >= ${tie}`
          : `abs(${value}) > ${tie} OR abs(${value}) = ${tie} AND ${whole} % 2 = 1`;
      const byText = nativeCast(
        asText(roundDecimal(nativeCast(asText(value), exact), exact, places, mode)),
        DOUBLE,
      );
      return `CASE WHEN ${whole} < 1e14 THEN (${whole} + if(${movesAway}, 1, 0))${down} * sign(${value}) + 0 WHEN ${whole} < 1e17 THEN ${byText} ELSE ${value} END`;
    }),
  );
}

function roundInteger(sql: string, type: DataType, places: number, mode: Mode): string {
  if (places >= 0) return sql;
  const digits = Math.min(-places, 20);
  return once(sql, (value) => {
    const rounded = tryCast(`${dropDigits(asHuge(value), digits, mode)} * ${tenTo(digits)}`, type);
    return `coalesce(${rounded}, ${raiseAbout('ARITHMETIC_OVERFLOW', 'Rounding ', value, ' overflows. Cast it to a wider type first.', type)})`;
  });
}

function placesOf(site: CallSite): number | null {
  const places = site.args.length > 1 ? constantOf(argumentAs(site, 1, INT)) : 0;
  if (places !== undefined) return places === null ? null : Number(places);
  throw notFoldable(site, 1);
}

function bindRound(site: CallSite, mode: Mode): Binding {
  const args = [numericArgument(site, 0)];
  const [from, places] = [args[0]!.type, placesOf(site)];
  const type = from.kind === 'decimal' ? roundedType(from, places ?? 0) : from;
  const written = [site.args[0]!, site.args[1] ?? intLiteral(0)];
  if (places === null) return { args, written, type, form: nullOf(type) };
  return {
    args,
    written,
    type,
    form: ([value], context) => {
      if (from.kind === 'decimal') return roundDecimal(value!, from, places, mode);
      if (isIntegral(from)) return roundInteger(value!, type, places, mode);
      return context.cast(
        roundDouble(context.cast(value!, from, DOUBLE), places, mode),
        DOUBLE,
        type,
      );
    },
  };
}

/** Java's conversion, which gives 0 for NaN and the nearest long for what is out of range. */
function saturatedLong(value: string): string {
  return once(
    value,
    (whole) =>
      `coalesce(${tryCast(whole, LONG)}, ${asLong(`CASE WHEN isnan(${whole}) THEN 0 WHEN ${whole} > 0 THEN ${MAX_LONG} WHEN ${whole} < 0 THEN -9223372036854775808 END`)})`,
  );
}

/** The decimal that Spark casts a number to, for a function that takes only decimals. */
export function decimalFor(type: DataType): DecimalType {
  if (type.kind === 'double') return decimal(30, 15);
  return type.kind === 'float' ? decimal(14, 7) : asDecimal(type);
}

function bindBound(site: CallSite, mode: Mode): Binding {
  const operand = numericArgument(site, 0);
  const { type } = operand;
  if (site.args.length === 1 && isIntegral(type))
    return { args: [operand], type: LONG, form: ([value]) => asLong(value!) };
  if (site.args.length === 1 && isFloating(type))
    return { args: [operand], type: LONG, form: ([value]) => saturatedLong(`${mode}(${value})`) };
  const places = placesOf(site);
  if (places === null)
    throw new SiltError(
      'INVALID_PARAMETER_VALUE.INTEGER',
      `The scale of ${site.name} cannot be NULL.`,
    );
  const exact = decimalFor(type);
  if (site.args.length === 1 && exact.scale === 0)
    return { args: [operand], type, form: ([value]) => value! };
  return {
    args: [castTo(operand, exact)],
    type: roundedType(exact, places),
    form: ([value]) => roundDecimal(value!, exact, places, mode),
  };
}

function bound(names: string, mode: Mode): FunctionDefinition {
  return labelled(
    define(`${names}(expr[, scale])`, (site) => bindBound(site, mode)),
    (args, name) =>
      `${args.length === 1 && name === mode ? name.toUpperCase() : name}(${args.join(', ')})`,
  );
}

export const ROUNDING: readonly FunctionDefinition[] = [
  define('round(expr[, scale])', (site) => bindRound(site, 'round')),
  define('bround(expr[, scale])', (site) => bindRound(site, 'bround')),
  bound('ceil|ceiling', 'ceil'),
  bound('floor', 'floor'),
];
