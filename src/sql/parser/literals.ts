import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { formatDecimal } from '../exact-numbers.js';
import { callSyntax } from '../syntax.js';
import type { ExpressionSyntax, LiteralValue } from '../syntax.js';
import type { Parser } from './parser.js';

export function literalSyntax(value: LiteralValue, type: DataType, at: number): ExpressionSyntax {
  return { kind: 'literal', value, type, at };
}

function outOfRange(text: string, type: string, at: number): SiltError {
  return new SiltError(
    'INVALID_NUMERIC_LITERAL_RANGE',
    `${text} is outside the range of ${type}.`,
    { at },
  );
}

function decimalLiteral(text: string, at: number): ExpressionSyntax {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] =
    /^(-?)(\d*)\.?(\d*)(?:e(.+))?$/i.exec(text)!;
  const shift = fraction.length - Number(exponent);
  if (Math.abs(shift) > types.MAX_PRECISION) throw outOfRange(text, 'decimal', at);
  const scale = Math.max(shift, 0);
  const magnitude = BigInt(whole + fraction + '0'.repeat(scale - shift));
  const precision = Math.max(String(magnitude).length, scale);
  if (precision > types.MAX_PRECISION) throw outOfRange(text, 'decimal', at);
  return literalSyntax(
    formatDecimal(sign ? -magnitude : magnitude, scale),
    types.decimal(precision, scale),
    at,
  );
}

const INTEGER_SUFFIXES: Readonly<Record<string, DataType>> = {
  Y: types.BYTE,
  S: types.SHORT,
  L: types.LONG,
};

/** A number with Spark's type for its spelling. The text may start with a minus sign. */
export function numberLiteral(text: string, at: number): ExpressionSyntax {
  if (/^-?\d{1,9}$/.test(text)) return literalSyntax(Number(text) || 0, types.INT, at);
  const [, digits = '', written = ''] = /^(.*?)(bd|[lsydf])?$/i.exec(text)!;
  const suffix = written.toUpperCase();
  if (suffix === 'D' || suffix === 'F' || (!suffix && /e/i.test(digits))) {
    const [value, type] =
      suffix === 'F' ? [Math.fround(Number(digits)), types.FLOAT] : [Number(digits), types.DOUBLE];
    if (!Number.isFinite(value)) throw outOfRange(text, types.typeName(type), at);
    return literalSyntax(value, type, at);
  }
  const fits = (type: DataType): boolean =>
    /^-?\d+$/.test(digits) &&
    BigInt.asIntN(types.integralBits(type), BigInt(digits)) === BigInt(digits);
  const type = suffix ? INTEGER_SUFFIXES[suffix] : [types.INT, types.LONG].find(fits);
  if (type && !fits(type)) throw outOfRange(text, types.typeName(type), at);
  if (type) return literalSyntax(type.kind === 'long' ? BigInt(digits) : Number(digits), type, at);
  return decimalLiteral(digits, at);
}

const TYPED_LITERALS: Readonly<Record<string, DataType>> = {
  DATE: types.DATE,
  TIMESTAMP: types.TIMESTAMP,
  TIMESTAMP_LTZ: types.TIMESTAMP,
  TIMESTAMP_NTZ: types.TIMESTAMP_NTZ,
};

function textAs(type: DataType, text: string, at: number): ExpressionSyntax {
  return {
    kind: 'cast',
    operand: literalSyntax(text, types.STRING, at),
    type,
    mode: 'literal',
    at,
  };
}

/** `DATE '2024-01-01'` and its kin, and `X'1AFF'`. */
export function parseTypedLiteral(parser: Parser): ExpressionSyntax | undefined {
  const { key, at } = parser.peek();
  const type = TYPED_LITERALS[key];
  if (parser.peek(1).kind !== 'string' || (!type && key !== 'X')) return undefined;
  parser.next();
  const text = parser.string();
  if (type) return textAs(type, text, at);
  if (!/^[0-9a-f]*$/i.test(text))
    throw new SiltError('INVALID_TYPED_LITERAL', `X'${text}' is not hexadecimal.`, { at });
  return literalSyntax(Buffer.from(text.length % 2 ? `0${text}` : text, 'hex'), types.BINARY, at);
}

/** A bound parameter's value as a literal, so that it can never be read as SQL. */
export function valueSyntax(value: unknown, at: number): ExpressionSyntax {
  if (value === null || value === undefined) return literalSyntax(null, types.VOID, at);
  if (typeof value === 'string') return literalSyntax(value, types.STRING, at);
  if (typeof value === 'boolean') return literalSyntax(value, types.BOOLEAN, at);
  if (typeof value === 'bigint')
    return numberLiteral(`${value}${BigInt.asIntN(64, value) === value ? 'L' : ''}`, at);
  if (typeof value === 'number')
    return Number.isSafeInteger(value)
      ? numberLiteral(String(value), at)
      : literalSyntax(value, types.DOUBLE, at);
  if (value instanceof Uint8Array) return literalSyntax(value, types.BINARY, at);
  if (value instanceof Date && !Number.isNaN(value.getTime()))
    return textAs(types.TIMESTAMP, value.toISOString(), at);
  const call = (name: string, values: unknown[]): ExpressionSyntax =>
    callSyntax(
      name,
      values.map((item) => valueSyntax(item, at)),
      at,
    );
  if (Array.isArray(value)) return call('array', value);
  if (value instanceof Map) return call('map', [...value].flat());
  if (typeof value === 'object' && !(value instanceof Date))
    return call('named_struct', Object.entries(value).flat());
  throw new SiltError('INVALID_SQL_ARG', `${String(value)} cannot be a parameter's value.`, { at });
}
