import { SiltError } from '../../errors.js';
import {
  allFields,
  childNames,
  DEFAULT_KEY,
  GENERATION_KEY,
  identityOf,
  mapChildTypes,
  withMetadata,
} from '../../protocol/columns.js';
import { property } from '../../protocol/properties.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { canWiden } from '../../protocol/type-widening.js';
import {
  childTypes,
  findField,
  isNested,
  sameName,
  sameType,
  structOf,
  typeName,
} from '../../protocol/types.js';
import type { DataType, Field, StringType, StructType } from '../../protocol/types.js';
import { describeName } from '../../sql/describe.js';
import type {
  ColumnAlteration,
  ColumnPath,
  ColumnPosition,
  NewColumn,
} from '../../sql/statements/alteration.js';
import { noSuchField, requireField } from '../../table/columns.js';
import { typeText } from '../../table/declared-types.js';

function childIndex(type: DataType, parent: ColumnPath, name: string): number {
  if (type.kind === 'struct') return type.fields.indexOf(requireField(type.fields, name, parent));
  const names = childNames(type);
  const index = names.findIndex((child) => sameName(child, name));
  if (index >= 0) return index;
  throw noSuchField(
    parent,
    type,
    name,
    names.length > 0 ? ` Step into it with ${names.join(' or ')}.` : '',
  );
}

function editType(
  type: DataType,
  path: ColumnPath,
  edit: (type: DataType) => DataType,
  depth = 0,
): DataType {
  if (depth === path.length) return edit(type);
  const position = childIndex(type, path.slice(0, depth), path[depth]!);
  return mapChildTypes(type, (child, index) =>
    index === position ? editType(child, path, edit, depth + 1) : child,
  );
}

function editFields(
  schema: StructType,
  parent: ColumnPath,
  edit: (fields: readonly Field[]) => readonly Field[],
): StructType {
  return editType(schema, parent, (type) => {
    if (type.kind === 'struct') return structOf(edit(type.fields));
    throw new SiltError(
      'DELTA_UNSUPPORTED_NESTED_FIELD_IN_OPERATION',
      `${describeName(parent)} is ${typeName(type)}, and only the fields of a struct can be added, dropped, moved, renamed or described.`,
    );
  }) as StructType;
}

function placed(
  others: readonly Field[],
  field: Field,
  position: ColumnPosition | undefined,
  parent: ColumnPath,
): Field[] {
  if (position === undefined) return [...others, field];
  const index =
    position === 'first' ? 0 : others.indexOf(requireField(others, position.after, parent)) + 1;
  return others.toSpliced(index, 0, field);
}

/** The rows that the table has would have no value for it. */
function checkAddable(field: Field): void {
  const refuse = (code: Uppercase<string>, what: string, advice: string): never => {
    throw new SiltError(
      code,
      `The column ${field.name} cannot be added with ${what}, as the table's rows have no value for it. ${advice}`,
    );
  };
  if (allFields(structOf([field])).some(({ nullable }) => !nullable))
    refuse(
      'DELTA_OPERATION_NOT_ALLOWED',
      'NOT NULL',
      'Add it, fill it, then use ALTER COLUMN ... SET NOT NULL.',
    );
  if (DEFAULT_KEY in field.metadata)
    refuse(
      'WRONG_COLUMN_DEFAULTS_FOR_DELTA_ALTER_TABLE_ADD_COLUMN_NOT_SUPPORTED',
      'a DEFAULT',
      'Add it, then use ALTER COLUMN ... SET DEFAULT.',
    );
  if (GENERATION_KEY in field.metadata || identityOf(field))
    refuse('DELTA_OPERATION_NOT_ALLOWED', 'GENERATED', 'Declare it in CREATE TABLE.');
}

function fieldExists(path: ColumnPath): SiltError {
  return new SiltError(
    'FIELD_ALREADY_EXISTS',
    `There is already a column named ${describeName(path)}.`,
  );
}

export function addColumn(schema: StructType, { parent, field, position }: NewColumn): StructType {
  checkAddable(field);
  return editFields(schema, parent, (fields) => {
    if (findField(fields, field.name)) throw fieldExists([...parent, field.name]);
    return placed(fields, field, position, parent);
  });
}

function requireMapping(table: TableDefinition, code: Uppercase<string>, what: string): void {
  if (table.columnMapping !== 'none') return;
  throw new SiltError(
    code,
    `${what} needs column mapping. First set the table property 'delta.columnMapping.mode' to 'name'.`,
  );
}

export function dropColumn(
  table: TableDefinition,
  schema: StructType,
  path: ColumnPath,
): StructType {
  const parent = path.slice(0, -1);
  return editFields(schema, parent, (fields) => {
    const dropped = requireField(fields, path.at(-1)!, parent);
    requireMapping(table, 'DELTA_UNSUPPORTED_DROP_COLUMN', `Dropping ${describeName(path)}`);
    return fields.filter((field) => field !== dropped);
  });
}

export function renameColumn(
  table: TableDefinition,
  schema: StructType,
  path: ColumnPath,
  name: string,
): StructType {
  const parent = path.slice(0, -1);
  return editFields(schema, parent, (fields) => {
    const renamed = requireField(fields, path.at(-1)!, parent);
    requireMapping(table, 'DELTA_UNSUPPORTED_RENAME_COLUMN', `Renaming ${describeName(path)}`);
    if ((findField(fields, name) ?? renamed) !== renamed) throw fieldExists([...parent, name]);
    return fields.map((field) => (field === renamed ? { ...field, name } : field));
  });
}

function holdsAllOf({ limit: to }: StringType, { limit: from }: StringType): boolean {
  if (!to || !from) return !to;
  return to.kind === 'varchar'
    ? to.length >= from.length
    : from.kind === 'char' && to.length === from.length;
}

/** Whether the stored values need no conversion. A nested type's lengths are changed part by part. */
function storesAlike(from: DataType, to: DataType): boolean {
  if (from.kind === 'string' && to.kind === 'string') return holdsAllOf(to, from);
  return from.kind === 'void' || (sameType(from, to) && sameName(typeText(from), typeText(to)));
}

function checkRetyping(
  table: TableDefinition,
  from: DataType,
  to: DataType,
  path: ColumnPath,
): void {
  if (storesAlike(from, to)) return;
  if (canWiden(from, to) && property(table.metadata, 'delta.enableTypeWidening')) return;
  let advice = 'Rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT and a CAST.';
  if (canWiden(from, to))
    advice = "First set the table property 'delta.enableTypeWidening' to true.";
  else if (isNested(from) && from.kind === to.kind)
    advice = `Change its parts, such as ${describeName([...path, childNames(from)[0]!])}.`;
  throw new SiltError(
    'DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP',
    `${describeName(path)} cannot change from ${typeText(from)} to ${typeText(to)}. ${advice}`,
  );
}

function withDefault(field: Field, { path, default: text }: ColumnAlteration): Field {
  if (text === undefined) return field;
  if (text !== null && (path.length > 1 || GENERATION_KEY in field.metadata || identityOf(field)))
    throw new SiltError(
      'DELTA_OPERATION_NOT_ALLOWED',
      `${describeName(path)} cannot have a DEFAULT: that is for top-level columns that are not generated.`,
    );
  return withMetadata(field, { [DEFAULT_KEY]: text ?? undefined });
}

export function alterColumn(
  table: TableDefinition,
  schema: StructType,
  alteration: ColumnAlteration,
): StructType {
  const { path, type, nullable, comment, position } = alteration;
  const retyped = editType(schema, path, (old) => {
    if (type) checkRetyping(table, old, type, path);
    return type && (!isNested(old) || old.kind !== type.kind) ? type : old;
  }) as StructType;
  if ([nullable, comment, position, alteration.default].every((part) => part === undefined))
    return retyped;
  const parent = path.slice(0, -1);
  return editFields(retyped, parent, (fields) => {
    const old = requireField(fields, path.at(-1)!, parent);
    const described =
      comment === undefined ? old : withMetadata(old, { comment: comment ?? undefined });
    const field = { ...withDefault(described, alteration), nullable: nullable ?? old.nullable };
    const stays =
      position === undefined || (position !== 'first' && sameName(position.after, old.name));
    return stays
      ? fields.with(fields.indexOf(old), field)
      : placed(
          fields.filter((other) => other !== old),
          field,
          position,
          parent,
        );
  });
}

/** REPLACE COLUMNS: fields of the same name are the same, and keep their data. */
export function replaceColumns<T extends DataType>(
  table: TableDefinition,
  old: DataType,
  type: T,
  path: ColumnPath = [],
): T {
  if (!isNested(old) || old.kind !== type.kind) {
    checkRetyping(table, old, type, path);
    return type;
  }
  if (old.kind !== 'struct' || type.kind !== 'struct')
    return mapChildTypes(type, (child, index) =>
      replaceColumns(table, childTypes(old)[index]!, child, [...path, childNames(old)[index]!]),
    );
  const dropped = old.fields.find(({ name }) => !findField(type.fields, name));
  if (dropped)
    requireMapping(
      table,
      'DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP',
      `Dropping ${describeName([...path, dropped.name])}`,
    );
  const fields = type.fields.map((field) => {
    const before = findField(old.fields, field.name);
    if (before)
      return {
        ...withMetadata(before, { comment: field.metadata.comment ?? before.metadata.comment }),
        nullable: field.nullable,
        type: replaceColumns(table, before.type, field.type, [...path, field.name]),
      };
    if (dropped)
      throw new SiltError(
        'DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP',
        `It is not clear whether ${field.name} is new or is ${dropped.name} renamed. Use RENAME COLUMN, or drop and add in two steps.`,
      );
    checkAddable(field);
    return field;
  });
  return { ...type, fields };
}
