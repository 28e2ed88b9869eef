import { mapChildTypes, plainType } from './columns.js';
import { property } from './properties.js';
import type { TableDefinition } from './table-definition.js';
import { canWiden } from './type-widening.js';
import { childTypes, field, findField, isNested, structOf } from './types.js';
import type { DataType, Field, StructType } from './types.js';

function mergeTypes(current: DataType, incoming: DataType, widens: boolean): DataType {
  if (current.kind === 'void') return incoming;
  if (current.kind === 'struct' && incoming.kind === 'struct') {
    const kept = current.fields.map((member) => {
      const other = findField(incoming.fields, member.name);
      return other ? { ...member, type: mergeTypes(member.type, other.type, widens) } : member;
    });
    return structOf([
      ...kept,
      ...incoming.fields.filter(({ name }) => !findField(current.fields, name)),
    ]);
  }
  if (isNested(current) && current.kind === incoming.kind)
    return mapChildTypes(current, (child, index) =>
      mergeTypes(child, childTypes(incoming)[index]!, widens),
    );
  return widens && canWiden(current, incoming) ? incoming : current;
}

/**
 * The table's schema with the incoming columns and struct fields that it lacks, at the end, and with
 * wider types if it has type widening on. Any other type stays, and the write casts to it or fails.
 */
export function mergeSchema(
  table: TableDefinition,
  incoming: readonly Pick<Field, 'name' | 'type'>[],
): StructType {
  const offered = structOf(incoming.map(({ name, type }) => field(name, plainType(type))));
  return mergeTypes(
    table.schema,
    offered,
    property(table.metadata, 'delta.enableTypeWidening'),
  ) as StructType;
}
