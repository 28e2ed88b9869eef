import { decimal, DOUBLE, integralBits, isIntegral } from '../protocol/types.js';
import type { DataType, DecimalType } from '../protocol/types.js';
import { literal } from './expression.js';
import type { Expression, Literal } from './expression.js';

// Integral and decimal literals, converted before any SQL is written: the SQL stays short, and a
// column that is compared with one needs no cast, so that the filter reaches the Parquet reader.

export type Rounding = 'exact' | 'floor' | 'ceiling';

export function isExactLiteral(expression: Expression): expression is Literal {
  return (
    expression.kind === 'literal' &&
    expression.value !== null &&
    (isIntegral(expression.type) || expression.type.kind === 'decimal')
  );
}

function rescale({ value }: Literal, scale: number, rounding: Rounding): bigint | undefined {
  const [whole = '', fraction = ''] = String(value).split('.');
  const kept = BigInt(whole + fraction.slice(0, scale).padEnd(scale, '0'));
  if (!/[1-9]/.test(fraction.slice(scale))) return kept;
  if (rounding === 'exact') return undefined;
  const isNegative = whole.startsWith('-');
  if (rounding === 'floor') return isNegative ? kept - 1n : kept;
  return isNegative ? kept : kept + 1n;
}

export function formatDecimal(unscaled: bigint | number, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function decimalLiteral(unscaled: bigint, type: DecimalType): Literal | undefined {
  const fits = (unscaled < 0n ? -unscaled : unscaled) < 10n ** BigInt(type.precision);
  return fits ? literal(formatDecimal(unscaled, type.scale), type) : undefined;
}

/** An exact literal as another numeric type, or undefined if it does not fit. */
export function convertLiteral(
  source: Literal,
  type: DataType,
  rounding: Rounding = 'exact',
): Literal | undefined {
  if (type.kind === 'double') return literal(Number(source.value) || 0, DOUBLE);
  if (type.kind !== 'decimal' && !isIntegral(type)) return undefined;
  const value = rescale(source, type.kind === 'decimal' ? type.scale : 0, rounding);
  if (value === undefined) return undefined;
  if (type.kind === 'decimal') return decimalLiteral(value, type);
  if (BigInt.asIntN(integralBits(type), value) !== value) return undefined;
  return literal(type.kind === 'long' ? value : Number(value), type);
}

/** Beside a decimal, Spark gives an integer literal only as many digits as it has. */
export function literalPrecision(expression: Expression): DecimalType | undefined {
  if (
    !isExactLiteral(expression) ||
    expression.type.kind === 'decimal' ||
    expression.type.kind === 'byte'
  )
    return undefined;
  return decimal(String(expression.value).replace('-', '').length, 0);
}
