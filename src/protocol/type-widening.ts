import { childNames, mapChildTypes, TYPE_CHANGES_KEY, withMetadata } from './columns.js';
import { typeToJson } from './schema.js';
import { childTypes, decimal, findField, isIntegral, isNested, sameType } from './types.js';
import type { DataType } from './types.js';

const INTEGRAL_ORDER = ['byte', 'short', 'integer', 'long'];

/** Whether every value of one plain type is also one of another, by the protocol's list of type changes. */
export function canWiden(from: DataType, to: DataType): boolean {
  if (to.kind === 'decimal') {
    const digits = isIntegral(from) ? decimal(from.kind === 'long' ? 20 : 10, 0) : from;
    return (
      digits.kind === 'decimal' &&
      to.scale >= digits.scale &&
      to.precision - to.scale >= digits.precision - digits.scale
    );
  }
  if (isIntegral(from) && isIntegral(to))
    return INTEGRAL_ORDER.indexOf(from.kind) <= INTEGRAL_ORDER.indexOf(to.kind);
  if (to.kind === 'double')
    return from.kind === 'float' || (isIntegral(from) && from.kind !== 'long');
  return from.kind === 'date' && to.kind === 'timestamp_ntz';
}

/** The changes that one field records: its own and those of its arrays and maps, but not of inner structs. */
function typeChanges(from: DataType, to: DataType, path: readonly string[]): object[] {
  if (!isNested(from)) {
    if (sameType(from, to) || !canWiden(from, to)) return [];
    return [
      {
        fromType: typeToJson(from),
        toType: typeToJson(to),
        ...(path.length > 0 && { fieldPath: path.join('.') }),
      },
    ];
  }
  if (from.kind === 'struct' || from.kind !== to.kind) return [];
  return childTypes(from).flatMap((child, index) =>
    typeChanges(child, childTypes(to)[index]!, [...path, childNames(from)[index]!]),
  );
}

/** Notes each widening in its field's metadata. `extra` goes into each new note. */
export function recordTypeChanges<T extends DataType>(
  before: DataType,
  after: T,
  extra: object,
): T {
  if (before.kind !== after.kind) return after;
  if (before.kind !== 'struct' || after.kind !== 'struct')
    return mapChildTypes(after, (child, index) =>
      recordTypeChanges(childTypes(before)[index]!, child, extra),
    );
  const fields = after.fields.map((field) => {
    const old = findField(before.fields, field.name);
    if (!old) return field;
    const changes = typeChanges(old.type, field.type, []).map((change) => ({
      ...change,
      ...extra,
    }));
    const earlier = (field.metadata[TYPE_CHANGES_KEY] ?? []) as object[];
    const noted =
      changes.length > 0
        ? withMetadata(field, { [TYPE_CHANGES_KEY]: [...earlier, ...changes] })
        : field;
    return { ...noted, type: recordTypeChanges(old.type, field.type, extra) };
  });
  return { ...after, fields };
}
