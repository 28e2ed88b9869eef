import {
  BINARY,
  BOOLEAN,
  DATE,
  decimal,
  DOUBLE,
  FLOAT,
  isIntegral,
  isNested,
  isNumeric,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  typeName,
} from '../../../protocol/types.js';
import type { ArrayType, DataType, MapType, StructType } from '../../../protocol/types.js';
import { canCast } from '../../../sql/coercion.js';
import { member, packStruct } from '../../emit/fragments.js';
import { asText } from '../../emit/numbers.js';
import { nativeCast, quoteString, raise, tryCast } from '../../emit/quote.js';
import { mapList, once } from '../../emit/variables.js';
import type { CastContext } from '../toolkit/forms.js';
import { jsonParts } from './json-text.js';
import { NULL_VARIANT, parseVariant, variantJson, withoutTrailingZeros } from './variant-json.js';

type Mode = 'ansi' | 'try';

/** Spark's type for each of the engine's names for what a variant holds, but for exact numbers. */
export const SCALAR_KINDS: Readonly<Record<string, DataType>> = {
  VARCHAR: STRING,
  BOOL: BOOLEAN,
  FLOAT: FLOAT,
  DOUBLE: DOUBLE,
  BLOB: BINARY,
  DATE: DATE,
  TIMESTAMP_MICROS: TIMESTAMP_NTZ,
  TIMESTAMP_MICROS_TZ: TIMESTAMP,
};

/** Tests for one of the kinds above, or for INT, DECIMAL, ARRAY, OBJECT or VARIANT_NULL. */
export function holds(variant: string, kind: string): string {
  // The engine's names for these two also give the width or the value.
  return kind === 'INT' || kind === 'BOOL'
    ? `contains(variant_type(${variant}), '${kind}')`
    : `variant_type(${variant}) = '${kind}'`;
}

/** A field of an object. The engine's own extraction takes a JSON null for a missing field. */
export function variantField(sql: string, name: string): string {
  const key = quoteString(name);
  return once(
    sql,
    (object) =>
      `coalesce(variant_extract(${object}, ${key}), CASE WHEN variant_exists(${object}, ${key}) THEN ${NULL_VARIANT} END)`,
  );
}

export function variantElement(sql: string, index: number): string {
  return once(
    sql,
    (array) =>
      `coalesce(variant_extract(${array}, CAST(${index + 1} AS UINTEGER)), CASE WHEN variant_array_length(${array}) > ${index} THEN ${NULL_VARIANT} END)`,
  );
}

/** Integers and decimals of any width go through their text. */
function castExactNumber(variant: string, to: DataType, context: CastContext): string {
  const text = asText(variant);
  if (to.kind === 'string') return withoutTrailingZeros(text);
  if (isIntegral(to)) return tryCast(`split_part(${text}, '.', 1)`, to);
  if (isNumeric(to)) return tryCast(text, to);
  const via = to.kind === 'timestamp' ? decimal(30, 8) : DOUBLE;
  return canCast(via, to) ? context.cast(tryCast(text, via), via, to, 'try') : 'NULL';
}

function castScalar(variant: string, to: DataType, context: CastContext): string {
  const branches = Object.entries(SCALAR_KINDS)
    .filter(([, from]) => canCast(from, to))
    .map(
      ([kind, from]) =>
        `WHEN ${holds(variant, kind)} THEN ${context.cast(nativeCast(variant, from), from, to, 'try')}`,
    );
  const others =
    to.kind === 'string'
      ? `CASE WHEN variant_type(${variant}) <> 'VARIANT_NULL' THEN ${variantJson(variant, context)} END`
      : 'NULL';
  return `CASE WHEN ${holds(variant, 'INT')} OR ${holds(variant, 'DECIMAL')} THEN ${castExactNumber(variant, to, context)} ${branches.join(' ')} ELSE ${others} END`;
}

function castNested(
  variant: string,
  to: ArrayType | MapType | StructType,
  mode: Mode,
  context: CastContext,
): string {
  const inner = (value: string, type: DataType): string =>
    castFromVariant(`coalesce(${value}, ${NULL_VARIANT})`, type, mode, context);
  if (to.kind === 'array')
    return mapList(`CAST(${variant} AS VARIANT[])`, (item) => inner(item, to.element));
  if (to.kind === 'struct')
    return packStruct(
      to.fields.map(({ name }) => name),
      to.fields.map(({ name, type }) =>
        castFromVariant(variantField(variant, name), type, mode, context),
      ),
    );
  // The engine extracts only fields that are named in advance, so a map's values go through JSON.
  const entries = mapList(
    `map_entries(${jsonParts(variantJson(variant, context), 'MAP(VARCHAR,JSON)')})`,
    (entry) =>
      `row(${member(entry, 0)}, ${inner(parseVariant(`CAST(${member(entry, 1)} AS VARCHAR)`), to.value)})`,
  );
  return nativeCast(`map_from_entries(${entries})`, to);
}

/** Spark's cast of a variant. */
export function castFromVariant(
  sql: string,
  to: DataType,
  mode: Mode,
  context: CastContext,
): string {
  if (to.kind === 'variant') return sql;
  return once(sql, (variant) => {
    const value = isNested(to)
      ? `CASE WHEN variant_type(${variant}) = '${to.kind === 'array' ? 'ARRAY' : 'OBJECT'}' THEN ${castNested(variant, to, mode, context)} END`
      : nativeCast(castScalar(variant, to, context), to);
    if (mode === 'try' || to.kind === 'string') return value;
    const message = `concat('The variant ', left(CAST(${variant} AS JSON), 200), ${quoteString(` cannot be cast to ${typeName(to)}. Use try_variant_get to get NULL.`)})`;
    return `CASE WHEN variant_type(${variant}) <> 'VARIANT_NULL' THEN coalesce(${value}, ${raise('INVALID_VARIANT_CAST', message, to)}) END`;
  });
}
