import { SiltError } from '../../errors.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { canWiden } from '../../protocol/type-widening.js';
import { childTypes, findField, isNested, sameType, typeName } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';

/**
 * Whether columns were at most added, renamed, dropped or widened, so that the files of both
 * versions can be compared under the later one's schema, and those that they share left unread.
 */
export function onlyEvolved(earlier: TableDefinition, later: TableDefinition): boolean {
  const fits = (from: DataType, to: DataType): boolean => {
    if (!isNested(from)) return sameType(from, to) || (later.mayBeWidened && canWiden(from, to));
    if (from.kind !== 'struct' || to.kind !== 'struct')
      return (
        from.kind === to.kind &&
        childTypes(from).every((child, index) => fits(child, childTypes(to)[index]!))
      );
    const successors = new Map(to.fields.map((field) => [later.physicalName(field), field]));
    const kept = from.fields.filter((field) => successors.has(earlier.physicalName(field)));
    return (
      kept.length > 0 &&
      from.fields.every((field) => {
        const successor = successors.get(earlier.physicalName(field));
        if (successor) return fits(field.type, successor.type);
        // A column that was dropped and added again has lost its values in every row.
        return later.columnMapping !== 'none' && !findField(to.fields, field.name);
      })
    );
  };
  const partitions = (table: TableDefinition): string =>
    JSON.stringify(table.partitionFields.map((field) => table.physicalName(field)));
  // Older files have no field ids to be found by.
  const gainedIds = later.columnMapping === 'id' && earlier.columnMapping !== 'id';
  return (
    !gainedIds && fits(earlier.schema, later.schema) && partitions(earlier) === partitions(later)
  );
}

/** The columns of two unrelated schemas, matched by name. */
export function columnsOfBoth(earlier: TableDefinition, later: TableDefinition): Field[] {
  const matched = later.schema.fields.map((field) => {
    const old = findField(earlier.schema.fields, field.name);
    if (
      !old ||
      old.type.kind === 'void' ||
      sameType(old.type, field.type) ||
      canWiden(old.type, field.type)
    )
      return field;
    if (canWiden(field.type, old.type)) return { ...field, type: old.type };
    throw new SiltError(
      'DIFF_INCOMPATIBLE_SCHEMA_CHANGE',
      `The column ${field.name} changed from ${typeName(old.type)} to ${typeName(field.type)} between the two versions, so their rows cannot be compared. Query each with VERSION AS OF, and cast it.`,
    );
  });
  return [...matched, ...earlier.schema.fields.filter(({ name }) => !findField(matched, name))];
}
