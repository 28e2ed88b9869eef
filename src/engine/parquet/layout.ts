import { childTypes, isNested, typeName } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import { legacyCalendarOf } from './calendar.js';
import { bySchema, sizeOf } from './footer.js';
import type { Footer, SchemaNode } from './footer.js';
import { isConvertible } from './pages/convert.js';
import { describeLeaves } from './pages/format.js';
import type { Leaf } from './pages/format.js';
import { leafType, REPEATED } from './stored-types.js';

// How a file's Parquet schema relates to a table's columns, and to another file's schema.

const VARIANT_ANNOTATION = { field_16: { field_1: 1 } };
/** These share a representation, so a reader takes either for the other. */
const STORED_AS: Readonly<Record<string, string>> = {
  string: 'binary',
  timestamp_ntz: 'timestamp',
};

/** A row group is held whole while its rows move. */
const MAX_GROUP_BYTES = 256 << 20;
/** A marker and a length stand before an Arrow message. */
const ARROW_PREFIX_BYTES = 8;

/** The id that a file must give a field, if fields are known by their ids. */
export type FieldIds = (field: Field) => number | undefined;

function representation(type: DataType | undefined): string | undefined {
  return type && (STORED_AS[type.kind] ?? typeName(type));
}

/** A node's children that hold values, each with its type. Undefined if one has no place in `type`. */
function membersOf(
  node: SchemaNode,
  type: DataType,
  idOf?: FieldIds,
): [SchemaNode, DataType][] | undefined {
  const isStruct = type.kind === 'struct';
  // Lists and maps have a repeated group in between.
  const children = isStruct ? node.children : (node.children[0]?.children ?? []);
  const types = isStruct
    ? children.map(({ name, element }) => {
        const member = type.fields.find((field) => field.name === name);
        return member && (!idOf || idOf(member) === element.field_9) ? member.type : undefined;
      })
    : childTypes(type);
  if (children.length === 0 || children.length !== types.length || types.some((each) => !each))
    return undefined;
  return children.map((child, index) => [child, types[index]!]);
}

function holds(node: SchemaNode, type: DataType, idOf?: FieldIds): boolean {
  if (node.element.field_3 === REPEATED) return false;
  if (type.kind === 'variant') return node.children.length > 0;
  if (!isNested(type)) return representation(leafType(node.element)) === representation(type);
  return (
    membersOf(node, type, idOf)?.every(([child, childType]) => holds(child, childType, idOf)) ??
    false
  );
}

/** Whether a file stores nothing but these fields, in these types: no dropped column, no narrower type. */
export function holdsOnly(schema: SchemaNode, fields: readonly Field[], idOf?: FieldIds): boolean {
  return (
    membersOf(schema, { kind: 'struct', fields }, idOf)?.every(([child, type]) =>
      holds(child, type, idOf),
    ) ?? false
  );
}

/** Arrow's C++ writer puts all of a categorical column's values in every row group, used there or not. */
async function mayHoldUnusedValues({ createdBy, properties }: Footer): Promise<boolean> {
  const schema = properties.get('ARROW:schema');
  if (!schema || !Buffer.from(createdBy ?? []).includes('parquet-cpp')) return false;
  const { Message } = await import('apache-arrow/ipc/metadata/message');
  try {
    const message = Message.decode(Buffer.from(schema, 'base64').subarray(ARROW_PREFIX_BYTES));
    return !message.isSchema() || message.header().dictionaries.size > 0;
  } catch {
    return true;
  }
}

/** Whether chunks can move to a file with another footer, and take nothing along but their rows. */
export async function hasPortableChunks(footer: Footer): Promise<boolean> {
  return (
    footer.hasOrderedBounds &&
    !legacyCalendarOf(footer.properties) &&
    footer.rowGroups.every((group) => sizeOf([group]) <= MAX_GROUP_BYTES) &&
    !(await mayHoldUnusedValues(footer))
  );
}

/** Equal for two nodes whose chunks are interchangeable, however their writers annotated them. */
function layoutKey({ name, element, children }: SchemaNode): string {
  const { field_1: physical, field_2: length, field_3: repetition, field_9: id } = element;
  const stored = representation(leafType(element));
  const unit = element.field_10?.field_8 ?? (stored === 'timestamp' && element.field_6);
  const own = [name, physical, length ?? 0, repetition, id, stored, unit];
  return `${JSON.stringify(own)}(${children.map(layoutKey).join()})`;
}

const layoutOf = bySchema(({ children }) => children.map(layoutKey).join());

/** Whether there are files, and they store the same columns in the same order and way. */
export function haveOneLayout(footers: readonly Footer[]): boolean {
  return new Set(footers.map(({ schema }) => layoutOf(schema))).size === 1;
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

/**
 * Whether a file has just the leaves of each of some columns, and of the same types, in a form that
 * `accepts` beside theirs.
 */
export function hasLeavesOf(
  schema: SchemaNode,
  columns: SchemaNode,
  accepts: (stored: Leaf, other: Leaf) => boolean,
): boolean {
  const names = new Set(columns.children.map(({ name }) => name));
  const children = schema.children.filter(({ name }) => names.has(name));
  const stored = new Map(describeLeaves({ ...schema, children }).map((leaf) => [leaf.key, leaf]));
  const leaves = describeLeaves(columns);
  const typeOf = ({ element }: Leaf): string | undefined => representation(leafType(element));
  return (
    leaves.length === stored.size &&
    leaves.every((leaf) => {
      const own = stored.get(leaf.key);
      return own && typeOf(own) === typeOf(leaf) && accepts(own, leaf);
    })
  );
}

const takers = bySchema((patch) =>
  bySchema((file) => hasLeavesOf(file, patch, (own, leaf) => isConvertible(leaf, own))),
);

/** Whether a patch's values can go into a file. */
export function takesPatch(file: Footer, patch: Footer): boolean {
  return takers(patch.schema)(file.schema);
}
