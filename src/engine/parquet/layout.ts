import { childTypes, isNested, typeName } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { legacyCalendarOf } from './calendar.js';
import type { Footer, SchemaNode } from './footer.js';
import { leafType, REPEATED } from './stored-types.js';

// How a file's Parquet schema relates to a table's columns, and to another file's schema.

const VARIANT_ANNOTATION = { field_16: { field_1: 1 } };
/** These share a representation, so a reader takes either for the other. */
const STORED_AS: Readonly<Record<string, string>> = {
  string: 'binary',
  timestamp_ntz: 'timestamp',
};

function representation(type: DataType | undefined): string | undefined {
  return type && (STORED_AS[type.kind] ?? typeName(type));
}

/** A node's children that hold values, each with its type. Undefined if one has no place in `type`. */
function membersOf(node: SchemaNode, type: DataType): [SchemaNode, DataType][] | undefined {
  const isStruct = type.kind === 'struct';
  // Lists and maps have a repeated group in between.
  const children = isStruct ? node.children : (node.children[0]?.children ?? []);
  const types = isStruct
    ? children.map(({ name }) => type.fields.find((member) => member.name === name)?.type)
    : childTypes(type);
  if (children.length === 0 || children.length !== types.length || types.some((each) => !each))
    return undefined;
  return children.map((child, index) => [child, types[index]!]);
}

function holds(node: SchemaNode, type: DataType): boolean {
  if (node.element.field_3 === REPEATED) return false;
  if (type.kind === 'variant') return node.children.length > 0;
  if (!isNested(type)) return representation(leafType(node.element)) === representation(type);
  return membersOf(node, type)?.every(([child, childType]) => holds(child, childType)) ?? false;
}

/** Whether a file stores nothing but these fields, in these types: no dropped column, no narrower type. */
export function holdsOnly({ schema }: Footer, fields: readonly Field[]): boolean {
  return (
    membersOf(schema, { kind: 'struct', fields })?.every(([child, type]) => holds(child, type)) ??
    false
  );
}

/** Whether chunks mean the same in a file with another footer. Old writers' chunks may not. */
export function hasPortableChunks({ properties, columnOrders }: Footer): boolean {
  return columnOrders !== undefined && !legacyCalendarOf(properties);
}

/** Equal for two nodes whose chunks are interchangeable, however their writers annotated them. */
function layoutKey({ name, element, children }: SchemaNode): string {
  const { field_1: physical, field_2: length, field_3: repetition, field_9: id } = element;
  const stored = representation(leafType(element));
  const unit = element.field_10?.field_8 ?? (stored === 'timestamp' && element.field_6);
  const own = [name, physical, length ?? 0, repetition, id, stored, unit];
  return `${JSON.stringify(own)}(${children.map(layoutKey).join()})`;
}

/** Whether there are files, and they store the same columns in the same order and way. */
export function haveOneLayout(footers: readonly Footer[]): boolean {
  return new Set(footers.map(({ schema }) => schema.children.map(layoutKey).join())).size === 1;
}

/** Marks the groups that hold variants. */
export function annotateVariants(node: SchemaNode, type: DataType): SchemaNode {
  if (type.kind === 'variant')
    return { ...node, element: { ...node.element, field_10: VARIANT_ANNOTATION } };
  if (!isNested(type)) return node;
  const children = membersOf(node, type)!.map(([child, childType]) =>
    annotateVariants(child, childType),
  );
  return {
    ...node,
    children: type.kind === 'struct' ? children : [{ ...node.children[0]!, children }],
  };
}

/** Whether a file stores each of these columns in just this way. */
export function hasLayoutsOf({ schema }: Footer, columns: readonly SchemaNode[]): boolean {
  const stored = new Map(schema.children.map((child) => [child.name, child]));
  return columns.every(
    (column) =>
      stored.has(column.name) && layoutKey(stored.get(column.name)!) === layoutKey(column),
  );
}
