import { MAX_PRECISION } from '../../protocol/types.js';
import type { DecimalType } from '../../protocol/types.js';
import { nativeCast } from './quote.js';

// Exact arithmetic that the engine lacks, shared by casts, operators and functions.

export function tenTo(exponent: number): string {
  return `1${'0'.repeat(exponent)}`;
}

export function asInt(sql: string): string {
  return `CAST(${sql} AS INTEGER)`;
}

export function asLong(sql: string): string {
  return `CAST(${sql} AS BIGINT)`;
}

export function asText(sql: string): string {
  return `CAST(${sql} AS VARCHAR)`;
}

/** Division that rounds down, for a positive divisor. It names `value` twice. */
export function floorDiv(value: string, divisor: number | bigint): string {
  return `(${value} // ${divisor} - CAST(${value} % ${divisor} < 0 AS INTEGER))`;
}

/** Integer division that rounds half away from zero. It names both operands several times. */
export function roundedDiv(value: string, divisor: string): string {
  const half = `(abs(${divisor}) >> 1)`;
  return `(if(${value} < 0, ${value} - ${half}, ${value} + ${half}) // ${divisor})`;
}

/** The most digits that the engine holds in 64 bits, where its arithmetic is many times faster. */
export const NARROW_DIGITS = 18;

/** A decimal's digits as an integer. */
export function unscaled(
  value: string,
  { precision, scale }: DecimalType,
  asInteger = asHuge,
): string {
  if (scale === 0) return asInteger(value);
  if (precision + scale >= MAX_PRECISION) return asInteger(`replace(${asText(value)}, '.', '')`);
  const width = precision + scale < NARROW_DIGITS ? NARROW_DIGITS : MAX_PRECISION;
  return asInteger(`${value} * CAST(${tenTo(scale)} AS DECIMAL(${width},0))`);
}

/** A decimal rounded half up into `type`. The engine's cast does the same, but more slowly. */
export function roundedTo(value: string, type: DecimalType): string {
  return nativeCast(`round(${value}, ${type.scale})`, type);
}

/** The decimal whose digits are those of an integer. */
export function fromUnscaled(digits: string, { precision, scale }: DecimalType): string {
  const whole = `CAST(${digits} AS DECIMAL(38,0))`;
  const unit = `CAST('0.${'1'.padStart(scale, '0')}' AS DECIMAL(${scale},${scale}))`;
  return `CAST(${scale === 0 ? whole : `${whole} * ${unit}`} AS DECIMAL(${precision},${scale}))`;
}

/** The low `bits` bits of an integer, as a signed number. */
export function wrapped(value: string, bits: number): string {
  const half = 1n << BigInt(bits - 1);
  return `(((${asHuge(value)} + ${half}) & ${2n * half - 1n}) - ${half})`;
}

export function asHuge(sql: string): string {
  return `CAST(${sql} AS HUGEINT)`;
}

/** The low `bits` bits of an integer, as a HUGEINT that is not negative. */
export function lowBits(value: string, bits: number): string {
  return `(${asHuge(value)} & ${2n ** BigInt(bits) - 1n})`;
}

export const MAX_LONG = 2n ** 63n - 1n;
