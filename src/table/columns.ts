import { SiltError } from '../errors.js';
import { findField, sameName, typeName } from '../protocol/types.js';
import type { DataType, Field, StructType } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import { suggestion } from '../sql/suggest.js';

/** `parent` is the path of the struct that has the fields, if they are not the table's own. */
export function requireField(
  fields: readonly Field[],
  name: string,
  parent: readonly string[] = [],
): Field {
  const found = findField(fields, name);
  if (found) return found;
  const names = fields.map((field) => field.name);
  const advice = suggestion(name, names) || ` It has ${names.join(', ')}.`;
  throw parent.length > 0
    ? new SiltError(
        'FIELD_NOT_FOUND',
        `${describeName(parent)} has no field named ${name}.${advice}`,
      )
    : new SiltError(
        'UNRESOLVED_COLUMN.WITH_SUGGESTION',
        `The table has no column named ${name}.${advice}`,
      );
}

export function noSuchField(
  parent: readonly string[],
  type: DataType,
  name: string,
  advice = '',
): SiltError {
  return new SiltError(
    'INVALID_FIELD_NAME',
    `${describeName(parent)} is ${typeName(type)}, so it has no field ${name}.${advice}`,
  );
}

export function noColumns(): SiltError {
  return new SiltError('DELTA_EMPTY_DATA', 'A table needs at least one column.');
}

/** The fields that lead to a column or a field of a struct. */
export function requirePath(schema: StructType, path: readonly string[]): Field[] {
  const found: Field[] = [];
  for (const [depth, name] of path.entries()) {
    const type = found.at(-1)?.type ?? schema;
    const parent = path.slice(0, depth);
    if (type.kind !== 'struct') throw noSuchField(parent, type, name);
    found.push(requireField(type.fields, name, parent));
  }
  return found;
}

/** Whether `path` is `prefix`, or lies inside it. */
export function startsWithPath(path: readonly string[], prefix: readonly string[]): boolean {
  return (
    prefix.length <= path.length && prefix.every((name, index) => sameName(name, path[index]!))
  );
}
