import type { DecimalType } from '../../protocol/types.js';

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
  const rest = `abs(${value} % ${divisor})`;
  return `(${value} // ${divisor} + CASE WHEN ${rest} >= abs(${divisor}) - ${rest} THEN sign(${value}) * sign(${divisor}) ELSE 0 END)`;
}

/** A decimal's digits as a HUGEINT. */
export function unscaled(value: string, { precision, scale }: DecimalType): string {
  if (scale === 0) return `CAST(${value} AS HUGEINT)`;
  if (precision + scale > 37) return `CAST(replace(${asText(value)}, '.', '') AS HUGEINT)`;
  const width = precision + scale < 18 ? 18 : 38;
  return `CAST(${value} * CAST(${tenTo(scale)} AS DECIMAL(${width},0)) AS HUGEINT)`;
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
  return `(((CAST(${value} AS HUGEINT) + ${half}) & ${2n * half - 1n}) - ${half})`;
}

export function asHuge(sql: string): string {
  return `CAST(${sql} AS HUGEINT)`;
}

/** The low `bits` bits of an integer, as a HUGEINT that is not negative. */
export function lowBits(value: string, bits: number): string {
  return `(${asHuge(value)} & ${2n ** BigInt(bits) - 1n})`;
}

export const MAX_LONG = 2n ** 63n - 1n;
