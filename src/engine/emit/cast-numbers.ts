import {
  BYTE,
  decimal,
  DOUBLE,
  INTERVAL_UNIT_SIZE,
  isFloating,
  isIntegral,
  isInterval,
  LONG,
  typeName,
} from '../../protocol/types.js';
import type { DataType, DecimalType, IntervalType } from '../../protocol/types.js';
import { asDecimal } from '../../sql/coercion.js';
import type { Cast } from '../../sql/expression.js';
import { digitText, DOUBLE_BITS } from './cast-to-text.js';
import {
  asText,
  floorDiv,
  fromUnscaled,
  MAX_LONG,
  roundedDiv,
  tenTo,
  unscaled,
} from './numbers.js';
import { nativeCast, raiseAbout, tryCast } from './quote.js';
import { once } from './variables.js';

type Mode = Cast['mode'];

/** `attempt` gives NULL for a value that does not fit, which is an error unless the mode is `try`. */
function checked(
  sql: string,
  to: DataType,
  mode: Mode,
  attempt: (value: string) => string,
): string {
  if (mode === 'try') return once(sql, attempt);
  const code =
    mode === 'store'
      ? 'CAST_OVERFLOW_IN_TABLE_INSERT'
      : to.kind === 'decimal'
        ? 'NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION'
        : 'CAST_OVERFLOW';
  const advice = ` does not fit ${typeName(to)}. Use a wider type, or try_cast to get NULL.`;
  return once(
    sql,
    (value) => `coalesce(${attempt(value)}, ${raiseAbout(code, 'The value ', value, advice, to)})`,
  );
}

function wholeDigits(type: DataType): number {
  const { precision, scale } = asDecimal(type);
  return type.kind === 'long' ? 19 : precision - scale;
}

function toIntegral(sql: string, from: DataType, to: DataType, mode: Mode): string {
  if (isIntegral(from))
    return wholeDigits(from) <= wholeDigits(to)
      ? nativeCast(sql, to)
      : checked(sql, to, mode, (value) => tryCast(value, to));
  return checked(sql, to, mode, (value) => {
    const whole = tryCast(`trunc(${value})`, to);
    // The largest long rounds up to this double, so Java lets it through.
    return isFloating(from) && to.kind === 'long'
      ? `if(${value} = ${MAX_LONG + 1n}, ${MAX_LONG}, ${whole})`
      : whole;
  });
}

/** The engine rounds twice once a decimal's digits outgrow the mantissa, but parses text exactly. */
function decimalToFloating(sql: string, from: DecimalType, to: DataType): string {
  if (to.kind === 'float' || from.scale > 22) return nativeCast(asText(sql), to);
  if (from.precision <= 15) return nativeCast(sql, to);
  return once(sql, (value) =>
    once(
      nativeCast(value, to),
      (near) =>
        `CASE WHEN abs(${near}) < 9e${15 - from.scale} THEN ${near} ELSE ${nativeCast(asText(value), to)} END`,
    ),
  );
}

function toFloating(sql: string, from: DataType, to: DataType): string {
  if (from.kind === 'decimal') return decimalToFloating(sql, from, to);
  if (from.kind !== 'double') return nativeCast(sql, to);
  return once(
    sql,
    (value) =>
      `coalesce(${tryCast(value, to)}, ${nativeCast(`${value} * CAST('inf' AS DOUBLE)`, to)})`,
  );
}

/** Spark rounds a double's shortest text. Away from ties and the mantissa's end, that is plain rounding. */
function floatingToDecimal(sql: string, to: DecimalType, mode: Mode): string {
  const finite = once(
    nativeCast(sql, DOUBLE),
    (value) => `CASE WHEN isfinite(${value}) THEN ${value} END`,
  );
  return checked(finite, to, mode, (value) =>
    once(
      `abs(${value}) * 1e${to.scale}`,
      (scaled) =>
        `CASE WHEN ${scaled} < 1e${Math.min(12, to.precision - 1)} AND abs(${scaled} - floor(${scaled}) - 0.5) > 0.001 THEN ${tryCast(value, to)} ELSE ${tryCast(`if(${value} < 0, '-', '') || ${digitText(value, DOUBLE_BITS)}`, to)} END`,
    ),
  );
}

function toDecimal(sql: string, from: DataType, to: DecimalType, mode: Mode): string {
  if (isFloating(from)) return floatingToDecimal(sql, to, mode);
  const carry = asDecimal(from).scale > to.scale ? 1 : 0;
  if (wholeDigits(from) + carry <= wholeDigits(to)) return nativeCast(sql, to);
  return checked(sql, to, mode, (value) => tryCast(value, to));
}

function fromInterval(sql: string, from: IntervalType, to: DataType, mode: Mode): string {
  const size = INTERVAL_UNIT_SIZE[isInterval(to) ? to.to : from.to];
  if (isInterval(to)) return to.to === 'second' ? sql : `(${sql} // ${size} * ${size})`;
  if (to.kind === 'decimal' && from.to === 'second')
    return toDecimal(fromUnscaled(sql, decimal(19, 6)), decimal(19, 6), to, mode);
  return castNumber(nativeCast(`${sql} // ${size}`, LONG), LONG, to, mode);
}

function toInterval(sql: string, from: DataType, to: IntervalType, mode: Mode): string {
  const exact = asDecimal(from);
  return checked(sql, to, mode, (value) =>
    once(`${unscaled(value, exact)} * ${INTERVAL_UNIT_SIZE[to.to]}`, (total) =>
      tryCast(roundedDiv(total, tenTo(exact.scale)), to),
    ),
  );
}

function fromTimestamp(sql: string, to: DataType, mode: Mode): string {
  const micros = `epoch_us(${sql})`;
  return isIntegral(to)
    ? toIntegral(
        once(micros, (value) => floorDiv(value, 1e6)),
        LONG,
        to,
        mode,
      )
    : castNumber(`(${micros} / 1000000)`, DOUBLE, to, mode);
}

function toTimestamp(sql: string, from: DataType, to: DataType, mode: Mode): string {
  const scaled = (value: string): string => {
    if (isFloating(from)) return `trunc(${nativeCast(value, DOUBLE)} * 1000000)`;
    const exact = asDecimal(from);
    return exact.scale > 6
      ? `${unscaled(value, exact)} // ${tenTo(exact.scale - 6)}`
      : `${unscaled(value, exact)} * ${tenTo(6 - exact.scale)}`;
  };
  // Spark clamps a count that is out of range, even in try_cast. Here it is refused.
  const instant = (seconds: string): string =>
    checked(seconds, to, 'ansi', (value) => `make_timestamptz(${tryCast(scaled(value), LONG)})`);
  if (!isFloating(from)) return instant(sql);
  return once(
    sql,
    (value) =>
      `CASE WHEN isfinite(${value}) THEN ${instant(value)} ELSE ${mode === 'try' ? 'NULL' : raiseAbout('CAST_INVALID_INPUT', 'The value ', value, ' cannot be cast to timestamp.', to)} END`,
  );
}

/** Spark's cast between numbers, and between a number and a boolean, timestamp or interval. */
export function castNumber(sql: string, from: DataType, to: DataType, mode: Mode): string {
  if (from.kind === to.kind && to.kind !== 'decimal' && !isInterval(to)) return sql;
  if (to.kind === 'boolean') return `(${sql} <> 0)`;
  if (from.kind === 'boolean') return castNumber(nativeCast(sql, BYTE), BYTE, to, mode);
  if (isInterval(from)) return fromInterval(sql, from, to, mode);
  if (isInterval(to)) return toInterval(sql, from, to, mode);
  if (from.kind === 'timestamp') return fromTimestamp(sql, to, mode);
  if (to.kind === 'timestamp') return toTimestamp(sql, from, to, mode);
  if (to.kind === 'decimal') return toDecimal(sql, from, to, mode);
  return isFloating(to) ? toFloating(sql, from, to) : toIntegral(sql, from, to, mode);
}
