import { typeToJson } from '../../protocol/schema.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { sameName, typeName } from '../../protocol/types.js';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  integer: 'INT',
  void: 'NULL',
  yearMonthInterval: 'INTERVAL',
  dayTimeInterval: 'INTERVAL',
};

/** A table's columns as Unity Catalog lists them. */
export function columnsOf({ schema, metadata: { partitionColumns } }: TableDefinition): object[] {
  return schema.fields.map(({ name, type, nullable, metadata }, position) => {
    const partition = partitionColumns.findIndex((column) => sameName(column, name));
    return {
      name,
      position,
      nullable,
      comment: metadata.comment,
      type_name: TYPE_NAMES[type.kind] ?? type.kind.toUpperCase(),
      type_text: typeName(type),
      type_json: JSON.stringify({ name, type: typeToJson(type), nullable, metadata: {} }),
      ...(type.kind === 'decimal' && { type_precision: type.precision, type_scale: type.scale }),
      ...(partition >= 0 && { partition_index: partition }),
    };
  });
}
