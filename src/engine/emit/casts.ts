import { isFloating, isIntegral, isNested, sameType, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { Cast } from '../../sql/expression.js';
import type { FormContext } from '../../sql/function.js';
import { nativeCast, quoteIdentifier, quoteString, raise, sqlType } from './quote.js';
import { toInstant, toWallClock } from './time-zone.js';
import { freshVariable } from './variables.js';

export type CastContext = Pick<FormContext, 'timeZone' | 'once'>;

function castNested(
  sql: string,
  from: DataType,
  to: DataType,
  mode: Cast['mode'],
  context: CastContext,
): string {
  const item = freshVariable();
  const inner = (value: string, source: DataType, target: DataType): string =>
    castSql(value, source, target, mode, context);
  if (from.kind === 'array' && to.kind === 'array')
    return `list_transform(${sql}, lambda ${item}: ${inner(item, from.element, to.element)})`;
  if (from.kind === 'map' && to.kind === 'map') {
    const entry = `{'key': ${inner(`struct_extract(${item}, 'key')`, from.key, to.key)}, 'value': ${inner(`struct_extract(${item}, 'value')`, from.value, to.value)}}`;
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return nativeCast(sql, to);
  return context.once(sql, (value) => {
    const members = to.fields.map(
      ({ name, type }, index) =>
        `${quoteIdentifier(name)} := ${inner(`struct_extract_at(${value}, ${index + 1})`, from.fields[index]!.type, type)}`,
    );
    return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${members.join(', ')}) END`;
  });
}

function castFromString(
  sql: string,
  to: DataType,
  mode: Cast['mode'],
  context: CastContext,
): string {
  if (to.kind === 'binary') return `encode(${sql})`;
  return context.once(sql, (text) => {
    let parsed = `TRY_CAST(${text} AS ${sqlType(to)})`;
    if (isIntegral(to))
      parsed = `CASE WHEN regexp_full_match(${text}, '\\s*[+-]?\\d+\\s*') THEN ${parsed} END`;
    if (mode === 'try') return parsed;
    const message = `'The value ''' || ${text} || ${quoteString(`' cannot be cast to ${typeName(to)}. Use try_cast to get NULL.`)}`;
    return `CASE WHEN ${text} IS NOT NULL THEN coalesce(${parsed}, ${raise('CAST_INVALID_INPUT', message, to)}) END`;
  });
}

/** Spark's cast, for a pair of types that the analyzer allows. */
export function castSql(
  sql: string,
  from: DataType,
  to: DataType,
  mode: Cast['mode'],
  context: CastContext,
): string {
  if (sameType(from, to)) return sql;
  if (from.kind === 'void') return nativeCast('NULL', to);
  if (isNested(from)) return castNested(sql, from, to, mode, context);
  if (from.kind === 'string') return castFromString(sql, to, mode, context);
  if (from.kind === 'variant' && to.kind === 'string')
    return `CAST(CAST(${sql} AS JSON) AS VARCHAR)`;
  if (from.kind === 'binary' && to.kind === 'string') return `decode(${sql})`;
  if (from.kind === 'timestamp') return nativeCast(toWallClock(sql, context.timeZone), to);
  if (to.kind === 'timestamp') return toInstant(`CAST(${sql} AS TIMESTAMP)`, context.timeZone);
  const value =
    isIntegral(to) && (isFloating(from) || from.kind === 'decimal') ? `trunc(${sql})` : sql;
  return `${mode === 'try' ? 'TRY_CAST' : 'CAST'}(${value} AS ${sqlType(to)})`;
}
