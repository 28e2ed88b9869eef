import { allFields, mapChildTypes, withMetadata } from './columns.js';
import { COLUMN_ID_KEY, PHYSICAL_NAME_KEY } from './table-definition.js';
import { mapFields } from './types.js';
import type { DataType, Field, StructType } from './types.js';

/**
 * Gives each field that lacks them an id above `maxId` and a physical name. `physicalName` must
 * never repeat a name, or a new column would show a dropped one's values.
 */
export function assignColumnMapping(
  schema: StructType,
  maxId: number,
  physicalName: (field: Field) => string,
): { schema: StructType; maxId: number } {
  let lastId = allFields(schema).reduce(
    (max, { metadata }) => Math.max(max, Number(metadata[COLUMN_ID_KEY] ?? 0)),
    maxId,
  );
  const assignField = (field: Field): Field => {
    const mapped = withMetadata(field, {
      [COLUMN_ID_KEY]: field.metadata[COLUMN_ID_KEY] ?? ++lastId,
      [PHYSICAL_NAME_KEY]: field.metadata[PHYSICAL_NAME_KEY] ?? physicalName(field),
    });
    return { ...mapped, type: assign(field.type) };
  };
  const assign = (type: DataType): DataType =>
    type.kind === 'struct'
      ? { ...type, fields: type.fields.map(assignField) }
      : mapChildTypes(type, assign);
  return { schema: assign(schema) as StructType, maxId: lastId };
}

export function withoutColumnMapping(schema: StructType): StructType {
  return mapFields(schema, (field) =>
    withMetadata(field, {
      [COLUMN_ID_KEY]: undefined,
      [PHYSICAL_NAME_KEY]: undefined,
      'delta.columnMapping.nested.ids': undefined,
    }),
  );
}
