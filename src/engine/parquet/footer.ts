import { setImmediate as nextTurn } from 'node:timers/promises';
import { viewOf } from '../bytes.js';
import { footerBytes, MAGIC } from './footer-bytes.js';
import { decodeThrift, encodeThrift, readListHeader, readVarInt, ThriftByte } from './thrift.js';

// Footers stay in the form of parquet.thrift, with members named by their ids there. A reader's
// friendlier form would lose whatever that reader does not know.

export interface SchemaElement {
  /** The physical type. */ readonly field_1?: number;
  /** The length of a fixed-length type. */ readonly field_2?: number;
  /** The repetition. */ readonly field_3?: number;
  /** The name. */ readonly field_4: Uint8Array;
  /** The number of children. */ readonly field_5?: number;
  /** The converted type. */ readonly field_6?: number;
  /** The scale. */ readonly field_7?: number;
  /** The precision. */ readonly field_8?: number;
  /** The field id. */ readonly field_9?: number;
  /** The logical type, a union. */ readonly field_10?: Readonly<
    Record<string, Readonly<Record<string, unknown>> | undefined>
  >;
}

export interface ChunkStatistics {
  /** The number of NULLs. */ readonly field_3?: bigint;
  /** The maximum. */ readonly field_5?: Uint8Array;
  /** The minimum. */ readonly field_6?: Uint8Array;
  /** Whether the maximum is a value, and not cut short. */ readonly field_7?: boolean;
  /** The same of the minimum. */ readonly field_8?: boolean;
  /** The number of NaNs. */ readonly field_9?: bigint;
}

/** One leaf column of one row group. */
export interface ChunkMetadata {
  /** The physical type. */ readonly field_1: number;
  /** The encodings of its pages. */ readonly field_2: readonly number[];
  /** The column's path. */ readonly field_3: readonly Uint8Array[];
  /** The codec. */ readonly field_4: number;
  /** The number of entries. */ readonly field_5: bigint;
  /** The uncompressed size. */ readonly field_6: bigint;
  /** The size in the file. */ readonly field_7: bigint;
  /** The offset of the first data page. */ readonly field_9: bigint;
  /** The offset of the dictionary page. */ readonly field_11?: bigint;
  readonly field_12?: ChunkStatistics;
  /** How many pages have each encoding. */ readonly field_13?: readonly object[];
}

interface FileMetadata {
  /** The row groups, each with its column chunks and its number of rows. */
  readonly field_4: readonly {
    readonly field_1: readonly { readonly field_3: ChunkMetadata }[];
    readonly field_3: bigint;
  }[];
  /** Keys and values. */ readonly field_5?: readonly {
    readonly field_1: Uint8Array;
    readonly field_2?: Uint8Array;
  }[];
  /** The writer's name. */ readonly field_6?: Uint8Array;
  /** How each column's bounds are ordered. */ readonly field_7?: readonly object[];
  /** How columns are encrypted. */ readonly field_8?: object;
}

export interface SchemaNode {
  readonly name: string;
  readonly element: SchemaElement;
  readonly children: readonly SchemaNode[];
}

export interface RowGroup {
  /** The local file in which it lies. */
  readonly path: string;
  readonly rowCount: number;
  /** One for each leaf of the schema. */
  readonly chunks: readonly ChunkMetadata[];
}

export interface Footer {
  readonly schema: SchemaNode;
  readonly rowGroups: readonly RowGroup[];
  readonly properties: ReadonlyMap<string, string>;
  readonly createdBy?: Uint8Array;
  /** Whether it says how its bounds are ordered, and in a way that holds under the types' own order. */
  readonly hasOrderedBounds: boolean;
}

/** Each file's schema is compared with this many of those seen last, before it is parsed. */
const RECENT_SCHEMAS = 64;
const FOOTERS_PER_TURN = 100;
const TYPE_ORDER = { field_1: {} };
/** The type's own, the total order of floats, and that of INT96, whose bounds the first has readers ignore. */
const KNOWN_ORDERS = ['field_1', 'field_2', 'field_3'];

function text(bytes: Uint8Array = new Uint8Array()): string {
  return Buffer.from(bytes).toString();
}

/** A schema, and the start of a footer that holds it. */
const recent: { readonly root: SchemaNode; readonly bytes: Buffer }[] = [];

/** Stops before the row groups, which are most of a footer. */
function parseSchema(footer: Buffer): (typeof recent)[number] {
  // A footer starts with a version and the schema's list, each after the byte that names it.
  const reader = { view: viewOf(footer), offset: 1 };
  readVarInt(reader);
  reader.offset++;
  readListHeader(reader);
  const readNode = (): SchemaNode => {
    const stored = decodeThrift<SchemaElement>(reader);
    const element = { ...stored, field_4: stored.field_4.slice() };
    const children = Array.from({ length: element.field_5 ?? 0 }, readNode);
    return { name: text(element.field_4), element, children };
  };
  return { root: readNode(), bytes: Buffer.from(footer.subarray(0, reader.offset)) };
}

/** The root of an encoded footer's schema. Files that follow one another with the same one share it. */
export function schemaIn(footer: Buffer): SchemaNode {
  const known = recent.find(({ bytes }) => bytes.equals(footer.subarray(0, bytes.length)));
  if (known) return known.root;
  recent.unshift(parseSchema(footer));
  recent.splice(RECENT_SCHEMAS);
  return recent[0]!.root;
}

/** Remembers what follows from a schema, which thousands of files may share. */
export function bySchema<T>(derive: (root: SchemaNode) => T): (root: SchemaNode) => T {
  const derived = new WeakMap<SchemaNode, T>();
  return (root) => {
    if (!derived.has(root)) derived.set(root, derive(root));
    return derived.get(root)!;
  };
}

export function leavesOf(node: SchemaNode): SchemaNode[] {
  return node.element.field_1 === undefined ? node.children.flatMap(leavesOf) : [node];
}

/** Undefined for one that is damaged or encrypted. */
export function decodeFooter(bytes: Buffer, path: string): Footer | undefined {
  try {
    const file = decodeThrift<FileMetadata>({ view: viewOf(bytes), offset: 0 });
    if (file.field_8) return undefined;
    return {
      schema: schemaIn(bytes),
      rowGroups: file.field_4.map((group) => ({
        path,
        rowCount: Number(group.field_3),
        chunks: group.field_1.map((chunk) => chunk.field_3),
      })),
      properties: new Map(file.field_5?.map((entry) => [text(entry.field_1), text(entry.field_2)])),
      createdBy: file.field_6,
      hasOrderedBounds:
        file.field_7?.every((order) => KNOWN_ORDERS.some((id) => id in order)) ?? false,
    };
  } catch {
    return undefined;
  }
}

/** Undefined for a file that is missing, damaged or encrypted. A scan of it says which. */
export function readFooter(path: string): Footer | undefined {
  const bytes = footerBytes(path);
  return bytes && decodeFooter(bytes, path);
}

/** Reading a footer blocks, so other work gets a turn now and then. */
export async function mapFooters<T>(
  paths: readonly string[],
  map: (footer: Footer | undefined, index: number) => T,
): Promise<T[]> {
  const results: T[] = [];
  for (const [index, path] of paths.entries())
    if (results.push(map(readFooter(path), index)) % FOOTERS_PER_TURN === 0) await nextTurn();
  return results;
}

export function chunkStart({ field_9: data, field_11: dictionary }: ChunkMetadata): bigint {
  return dictionary && dictionary < data ? dictionary : data;
}

export function rowCountOf(rowGroups: readonly RowGroup[]): number {
  return rowGroups.reduce((sum, { rowCount }) => sum + rowCount, 0);
}

export function sizeOf(rowGroups: readonly RowGroup[]): number {
  let size = 0;
  for (const { chunks } of rowGroups) for (const chunk of chunks) size += Number(chunk.field_7);
  return size;
}

/** Page indexes and bloom filters are optional and lie outside a chunk, so they are left behind. */
export function movedTo(chunk: ChunkMetadata, offset: bigint): ChunkMetadata {
  const { field_1, field_2, field_3, field_4, field_5, field_6, field_7, field_12, field_13 } =
    chunk;
  const shift = offset - chunkStart(chunk);
  const field_9 = chunk.field_9 + shift;
  const field_11 = chunk.field_11 ? chunk.field_11 + shift : undefined;
  return {
    field_1,
    field_2,
    field_3,
    field_4,
    field_5,
    field_6,
    field_7,
    field_9,
    field_11,
    field_12,
    field_13,
  };
}

/** The encoder takes every number for 32 bits, but a width and a variant's version have 8. */
function withByteMembers(element: SchemaElement): object {
  const { field_10: integer, field_16: variant } = element.field_10 ?? {};
  const members = integer ?? variant;
  if (members?.field_1 === undefined) return element;
  const typed = { ...members, field_1: new ThriftByte(Number(members.field_1)) };
  return { ...element, field_10: integer ? { field_10: typed } : { field_16: typed } };
}

function flatten(node: SchemaNode): object[] {
  return [withByteMembers(node.element), ...node.children.flatMap(flatten)];
}

/**
 * The end of a file whose chunks already lie where their metadata says. It has no properties,
 * and orders each column by its type, as its chunks may come from writers with different orders.
 */
export function encodeFooter({ schema, rowGroups, createdBy }: Footer): Uint8Array {
  const encoded = encodeThrift({
    field_1: 1,
    field_2: flatten(schema),
    field_3: BigInt(rowCountOf(rowGroups)),
    field_4: rowGroups.map((group) => ({
      field_1: group.chunks.map((chunk) => ({ field_2: 0n, field_3: chunk })),
      field_2: group.chunks.reduce((sum, chunk) => sum + chunk.field_6, 0n),
      field_3: BigInt(group.rowCount),
      field_5: chunkStart(group.chunks[0]!),
      field_6: BigInt(sizeOf([group])),
    })),
    field_6: createdBy,
    field_7: leavesOf(schema).map(() => TYPE_ORDER),
  });
  const length = Buffer.allocUnsafe(Uint32Array.BYTES_PER_ELEMENT);
  length.writeUInt32LE(encoded.length);
  return Buffer.concat([encoded, length, MAGIC]);
}
