import { SiltError } from '../../errors.js';
import { childTypes, containsType, STRING, typeName } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { member } from '../emit/fragments.js';
import { quoteIdentifier, quoteString, raise } from '../emit/quote.js';

// The engine's SQL for values on their way into a file.

export function isStored({ type }: Field): boolean {
  return type.kind !== 'void';
}

/** The engine can write a variant only as a top-level column. */
export function hasNestedVariant(type: DataType): boolean {
  return childTypes(type).some((child) => containsType(child, ({ kind }) => kind === 'variant'));
}

/** Parquet has no type for VOID, so such fields are left out. That must leave something. */
export function assertStorable(type: DataType): void {
  const isEmptied = (part: DataType): boolean =>
    part.kind === 'struct'
      ? !part.fields.some(isStored)
      : childTypes(part).some(({ kind }) => kind === 'void');
  if (!containsType(type, isEmptied)) return;
  throw new SiltError(
    'DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE',
    `Rows of ${typeName(type)} cannot be stored: an array, map, struct or table holds nothing but VOID. Cast the NULLs to a type.`,
  );
}

/** A value without its VOID fields, and with each variant inside it as the two binaries that encode it. */
export function storedValue(value: string, type: DataType, depth = 0): string {
  if (!containsType(type, ({ kind }) => kind === 'void' || kind === 'variant')) return value;
  const item = `item${depth}`;
  const inner = (part: string, partType: DataType): string =>
    storedValue(part, partType, depth + 1);
  const unlessNull = (result: string): string =>
    `CASE WHEN ${value} IS NOT NULL THEN ${result} END`;
  switch (type.kind) {
    case 'array':
      return `list_transform(${value}, lambda ${item}: ${inner(item, type.element)})`;
    case 'map':
      return `map_from_entries(list_transform(map_entries(${value}), lambda ${item}: {key: ${inner(`${item}.key`, type.key)}, value: ${inner(`${item}.value`, type.value)}}))`;
    case 'struct': {
      const members = type.fields.flatMap((field, index) =>
        isStored(field)
          ? `${quoteIdentifier(field.name)}: ${inner(member(value, index), field.type)}`
          : [],
      );
      return unlessNull(`{${members.join(', ')}}`);
    }
    default:
      return depth === 0 ? value : unlessNull(`variant_to_parquet_variant(${value})`);
  }
}

/** A value that is equal for the rows of one partition, and prints as `partitionText` expects. */
export function partitionKey(value: string, type: DataType): string {
  switch (type.kind) {
    case 'string':
      return `nullif(${value}, '')`;
    case 'binary': {
      const message = `concat(${quoteString("A BINARY partition value must be UTF-8 text, and X'")}, hex(${value}), ${quoteString("' is not.")})`;
      const refusal = raise('DELTA_PARTITION_COLUMN_CAST_FAILED', message, STRING);
      return `CASE WHEN octet_length(${value}) > 0 THEN coalesce(try(decode(${value})), ${refusal}) END`;
    }
    case 'float':
    case 'double':
      // As text, -0.0 stays apart from 0.0.
      return `CAST(${value} AS VARCHAR)`;
    default:
      return value;
  }
}

/** A query as the relation `source`, for use with `asOptional`. No stored name holds an `=`. The engine cannot foresee a volatile function, and this one costs nothing for each row. */
export function keptRows(query: string): string {
  return `(SELECT *, current_query_id() IS NOT NULL AS "is=kept" FROM (${query})) AS source`;
}

/** Hides from the engine that a value is never NULL. */
export function asOptional(value: string): string {
  return `CASE WHEN source."is=kept" THEN ${value} END`;
}
