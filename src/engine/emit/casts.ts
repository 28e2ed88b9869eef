import { isDatetime, isNested, sameType } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { Cast } from '../../sql/expression.js';
import type { FormContext } from '../../sql/function.js';
import { parseVariant, variantJson } from '../functions/semi-structured/variant-json.js';
import { castFromVariant } from '../functions/semi-structured/variant-values.js';
import { castFromText } from './cast-from-text.js';
import { castNumber } from './cast-numbers.js';
import { castToText } from './cast-to-text.js';
import { member, packStruct } from './fragments.js';
import { asText } from './numbers.js';
import { nativeCast } from './quote.js';
import { toInstant, toWallClock } from './time-zone.js';
import { ifPresent, mapList } from './variables.js';

function castNested(
  sql: string,
  from: DataType,
  to: DataType,
  inner: (value: string, from: DataType, to: DataType) => string,
): string {
  if (from.kind === 'array' && to.kind === 'array')
    return mapList(sql, (item) => inner(item, from.element, to.element));
  if (from.kind === 'map' && to.kind === 'map') {
    const entries = mapList(
      `map_entries(${sql})`,
      (entry) =>
        `{'key': ${inner(`${entry}['key']`, from.key, to.key)}, 'value': ${inner(`${entry}['value']`, from.value, to.value)}}`,
    );
    return `map_from_entries(${entries})`;
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return nativeCast(sql, to);
  return ifPresent(sql, (value) => {
    const members = to.fields.map(({ type }, index) =>
      inner(member(value, index), from.fields[index]!.type, type),
    );
    return packStruct(
      to.fields.map(({ name }) => name),
      members,
    );
  });
}

function castDatetime(sql: string, from: DataType, to: DataType, timeZone: string): string {
  if (to.kind === 'timestamp')
    return toInstant(from.kind === 'date' ? `CAST(${sql} AS TIMESTAMP)` : sql, timeZone);
  if (from.kind !== 'timestamp') return nativeCast(sql, to);
  return to.kind === 'date'
    ? nativeCast(toWallClock(sql, timeZone), to)
    : toWallClock(sql, timeZone);
}

/** Spark's cast, for a pair of types that the analyzer allows. */
export function castSql(
  sql: string,
  from: DataType,
  to: DataType,
  mode: Cast['mode'],
  timeZone: string,
): string {
  if (sameType(from, to)) return sql;
  if (from.kind === 'void') return nativeCast(sql === 'NULL' ? sql : asText(sql), to);
  const variants: Pick<FormContext, 'cast'> = {
    cast: (value, source, target, inner = 'ansi') =>
      castSql(value, source, target, inner, timeZone),
  };
  if (mode === 'json' && from.kind === 'variant') return variantJson(sql, variants);
  if (mode === 'json' && to.kind === 'variant') return parseVariant(sql);
  if (from.kind === 'variant')
    return castFromVariant(sql, to, mode === 'try' ? 'try' : 'ansi', variants);
  if (to.kind === 'variant') return nativeCast(sql, to);
  if (to.kind === 'string')
    return castToText(sql, from, timeZone, (value) => variantJson(value, variants));
  if (from.kind === 'string') return castFromText(sql, to, mode, timeZone);
  if (isNested(from))
    return castNested(sql, from, to, (value, source, target) =>
      castSql(value, source, target, mode, timeZone),
    );
  if (isDatetime(from) && isDatetime(to)) return castDatetime(sql, from, to, timeZone);
  return castNumber(sql, from, to, mode);
}
