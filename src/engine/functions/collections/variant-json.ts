// Variants from and to JSON text. The engine reads every fraction as a double and a JSON null as
// NULL, where Spark keeps exact decimals and a null variant, so these forms also work on the bytes
// of Parquet's variant encoding.
import { DOUBLE, STRING, TIMESTAMP } from '../../../protocol/types.js';
import { joinList, once } from '../../emit/variables.js';
import { NUMBER_START, rewriteTokens } from './json-text.js';
import { mapIndexed, matches, member, replaceMatches } from './sql.js';
import type { ValueContext } from './sql.js';

export const NULL_VARIANT = `variant_bytes_to_variant(unhex('01000000'))`;

const DECIMAL_HEADER = '28';
const DOUBLE_HEADER = '1C';
/** Two Unicode noncharacters, which open a string that stands in for a decimal. */
const STAND_IN = '\\uFDD0\\uFDD1';
/** The header of a 42-byte string, and then those characters. */
const STAND_IN_BYTES = 'A9EFB790EFB791';
/** A decimal's header, scale and 16 bytes. */
const DECIMAL_HEX_LENGTH = 36;

function encoded(variant: string): string {
  return `CAST(variant_to_parquet_variant(${variant}) AS STRUCT(metadata BLOB, value BLOB))`;
}

function littleEndian(hex: string): string {
  return `reverse(${replaceMatches(hex, /(.)(.)/, '\\2\\1')})`;
}

/** For a number that Spark keeps as a decimal, a string holding that decimal's bytes in hexadecimal. */
function standIn(token: string): string {
  const scale = `length(split_part(${token}, '.', 2))`;
  const digits = `replace(${token}, '.', '')`;
  const isDecimal = `${matches(token, /^-?\d+(?:\.\d+)?$/)} AND (${scale} > 0 OR TRY_CAST(${token} AS BIGINT) IS NULL) AND ${scale} <= 38 AND length(ltrim(${digits}, '-0')) <= 38`;
  const bytes = `printf('${DECIMAL_HEADER}%02X', ${scale}) || ${littleEndian(`lpad(hex(CAST(${digits} AS HUGEINT)), 32, '0')`)}`;
  return `CASE WHEN ${isDecimal} THEN '"${STAND_IN}' || ${bytes} || '"' ELSE ${token} END`;
}

/** Overwrites each stand-in with its decimal. Padding keeps every offset true. */
function withDecimals(variant: string): string {
  const padding = '0'.repeat(STAND_IN_BYTES.length + DECIMAL_HEX_LENGTH);
  const patch = (piece: string, position: string): string =>
    `CASE WHEN ${position} = 1 THEN ${piece} ELSE decode(unhex(${piece}[:${2 * DECIMAL_HEX_LENGTH}])) || '${padding}' || ${piece}[${2 * DECIMAL_HEX_LENGTH + 1}:] END`;
  return once(
    encoded(variant),
    (parts) =>
      `variant_bytes_to_variant(${member(parts, 0)} || unhex(${joinList(mapIndexed(`string_split(hex(${member(parts, 1)}), '${STAND_IN_BYTES}')`, patch))}))`,
  );
}

/** The variant for valid JSON. `json` is repeated. */
export function parseVariant(json: string): string {
  const native = (text: string): string => `CAST(CAST(${text} AS JSON) AS VARIANT)`;
  return `CASE WHEN ${matches(json, /(?:^|[:,[])\s*-?(?:\d+\.\d|\d{19})/)} THEN ${withDecimals(native(rewriteTokens(json, standIn)))}
    WHEN ${matches(json, /^\s*null/)} THEN ${NULL_VARIANT} ELSE ${native(json)} END`;
}

export function withoutTrailingZeros(number: string): string {
  return replaceMatches(number, /\.0+$|(\.\d*[1-9])0+$/, '\\1');
}

/** The engine's JSON does not say which numbers are doubles or which strings are timestamps, but the bytes do. */
function printToken(token: string, bytes: string, context: ValueContext): string {
  const number = once(
    `CAST(${token} AS DOUBLE)`,
    (value) =>
      `CASE WHEN contains(${bytes}, '${DOUBLE_HEADER}' || ${littleEndian(`hex(CAST(CAST(${value} AS BIT) AS BLOB))`)}) THEN ${context.cast(value, DOUBLE, STRING)} ELSE ${withoutTrailingZeros(token)} END`,
  );
  const instant = once(`CAST(${token}[2:-2] AS TIMESTAMPTZ)`, (value) => {
    const offset = `(epoch(${context.cast(value, TIMESTAMP, { kind: 'timestamp_ntz' })}) - epoch(${value}))`;
    const minutes = `CAST(abs(${offset}) / 60 AS INTEGER)`;
    return `printf('"%s%s%02d:%02d"', ${context.cast(value, TIMESTAMP, STRING)}, CASE WHEN ${offset} < 0 THEN '-' ELSE '+' END, ${minutes} // 60, ${minutes} % 60)`;
  });
  return `CASE WHEN ${matches(token, NUMBER_START)} AND ${matches(token, /[.eE]/)} THEN ${number}
    WHEN ${matches(token, /^"\d{4}-\d\d-\d\d [\d:.]+\+00"$/)} AND NOT contains(${bytes}, hex(${token}[2:-2])) THEN ${instant} ELSE ${token} END`;
}

/** A variant's JSON as Spark prints it. */
export function variantJson(sql: string, context: ValueContext): string {
  return once(sql, (variant) =>
    once(`CAST(CAST(${variant} AS JSON) AS VARCHAR)`, (json) => {
      const rewritten = once(`hex(${member(encoded(variant), 1)})`, (bytes) =>
        rewriteTokens(json, (token) => printToken(token, bytes, context)),
      );
      return `CASE WHEN ${matches(json, /\de[\d+-]|\d{8}\.|0\.000|\.\d*0\b|\+00"/)} THEN ${rewritten} ELSE ${json} END`;
    }),
  );
}
