// Variants from and to JSON text. The engine reads every fraction as a double and a JSON null as
// NULL, where Spark keeps exact decimals and a null variant, so these forms also work on the bytes
// of Parquet's variant encoding.
import { DOUBLE, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../../protocol/types.js';
import { matches, member, replaceMatches } from '../../emit/fragments.js';
import { asHuge } from '../../emit/numbers.js';
import { joinList, mapList, once } from '../../emit/variables.js';
import type { CastContext } from '../toolkit/forms.js';
import { rewriteNumbers, rewriteStrings } from './json-text.js';

export const NULL_VARIANT = `variant_bytes_to_variant(unhex('01000000'))`;

const DECIMAL_HEADER = '28';
const DOUBLE_HEADER = '1C';
/** A decimal's header, scale and 16 bytes. */
const DECIMAL_HEX_LENGTH = 36;
let marker: string | undefined;

/** Opens a string that stands in for a decimal. It is random so that no data can hold it. */
function standInMarker(): string {
  return (marker ??= Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString('hex'));
}

/** How the variant encoding starts a stand-in, in hexadecimal: a short string's header, then the marker. */
function standInStart(): string {
  const header = ((standInMarker().length + DECIMAL_HEX_LENGTH) << 2) | 1;
  return Buffer.from([header, ...Buffer.from(standInMarker())])
    .toString('hex')
    .toUpperCase();
}

function encoded(variant: string): string {
  return `CAST(variant_to_parquet_variant(${variant}) AS STRUCT(metadata BLOB, value BLOB))`;
}

function littleEndian(hex: string, byteCount: number): string {
  return once(
    hex,
    (digits) =>
      `concat(${Array.from({ length: byteCount }, (_, index) => `substr(${digits}, ${2 * (byteCount - index) - 1}, 2)`).join(', ')})`,
  );
}

/** For a number that Spark keeps as a decimal, a string holding that decimal's bytes in hexadecimal. */
function standIn(token: string): string {
  const scale = `length(split_part(${token}, '.', 2))`;
  const digits = `replace(${token}, '.', '')`;
  const isDecimal = `${matches(token, /^-?\d+(?:\.\d+)?$/)} AND CASE WHEN ${scale} > 0 THEN true ELSE TRY_CAST(${token} AS BIGINT) IS NULL END AND ${scale} <= 38 AND length(ltrim(${digits}, '-0')) <= 38`;
  const bytes = `printf('${DECIMAL_HEADER}%02X', ${scale}) || ${littleEndian(`lpad(hex(${asHuge(digits)}), 32, '0')`, 16)}`;
  return `CASE WHEN ${isDecimal} THEN '"${standInMarker()}' || ${bytes} || '"' ELSE ${token} END`;
}

/** Overwrites each stand-in with its decimal. Padding keeps every offset true. */
function withDecimals(variant: string): string {
  const padding = '0'.repeat(standInStart().length + DECIMAL_HEX_LENGTH);
  const patch = (piece: string, position: string): string =>
    `CASE WHEN ${position} = 1 THEN ${piece} ELSE decode(unhex(left(${piece}, ${2 * DECIMAL_HEX_LENGTH}))) || '${padding}' || substr(${piece}, ${2 * DECIMAL_HEX_LENGTH + 1}) END`;
  return once(
    encoded(variant),
    (parts) =>
      `variant_bytes_to_variant(${member(parts, 0)} || unhex(${joinList(mapList(`string_split(hex(${member(parts, 1)}), '${standInStart()}')`, patch))}))`,
  );
}

/** The variant for valid JSON. `json` is repeated. */
export function parseVariant(json: string): string {
  const native = (text: string): string => `CAST(CAST(${text} AS JSON) AS VARIANT)`;
  return `CASE WHEN ${matches(json, /(?:^|[:,[])\s*-?(?:\d+\.\d|\d{19})/)} THEN ${withDecimals(native(rewriteNumbers(json, standIn)))}
    WHEN ${matches(json, /^\s*null/)} THEN ${NULL_VARIANT} ELSE ${native(json)} END`;
}

export function withoutTrailingZeros(number: string): string {
  return replaceMatches(number, /\.0+$|(\.\d*[1-9])0+$/, '\\1');
}

function printNumber(token: string, bytes: string, context: CastContext): string {
  const value = `CAST(${token} AS DOUBLE)`;
  const isDouble = `${matches(token, /[.eE]/)} AND contains(${bytes}, '${DOUBLE_HEADER}' || ${littleEndian(`hex(CAST(CAST(${value} AS BIT) AS BLOB))`, 8)})`;
  return `CASE WHEN ${isDouble} THEN ${context.cast(value, DOUBLE, STRING)} ELSE ${withoutTrailingZeros(token)} END`;
}

function printInstant(token: string, bytes: string, context: CastContext): string {
  const value = `CAST(${token}[2:-2] AS TIMESTAMPTZ)`;
  const offset = once(
    `CAST((epoch(${context.cast(value, TIMESTAMP, TIMESTAMP_NTZ)}) - epoch(${value})) / 60 AS INTEGER)`,
    (minutes) =>
      `printf('%s%02d:%02d', CASE WHEN ${minutes} < 0 THEN '-' ELSE '+' END, abs(${minutes}) // 60, abs(${minutes}) % 60)`,
  );
  return `CASE WHEN contains(${bytes}, hex(${token}[2:-2])) THEN ${token} ELSE concat('"', ${context.cast(value, TIMESTAMP, STRING)}, ${offset}, '"') END`;
}

const MAY_PRINT_OTHERWISE = /\de[\d+-]|\d{8}\.|0\.000|\.\d*0\b|\+00"/;

/**
 * A variant's JSON as Spark prints it. The engine's JSON does not say which numbers are doubles or
 * which strings are timestamps, but the bytes do.
 */
export function variantJson(sql: string, context: CastContext): string {
  const both = once(sql, (variant) =>
    once(
      `CAST(CAST(${variant} AS JSON) AS VARCHAR)`,
      (json) =>
        `row(${json}, CASE WHEN ${matches(json, MAY_PRINT_OTHERWISE)} THEN hex(${member(encoded(variant), 1)}) END)`,
    ),
  );
  return once(both, (pair) => {
    const [json, bytes] = [member(pair, 0), member(pair, 1)];
    const numbered = rewriteNumbers(json, (token) => printNumber(token, bytes, context));
    return `CASE WHEN ${bytes} IS NULL THEN ${json} ELSE ${rewriteStrings(numbered, /^"\d{4}-\d\d-\d\d [\d:.]+\+00"$/, (token) => printInstant(token, bytes, context))} END`;
  });
}
