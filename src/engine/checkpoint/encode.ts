// A small checkpoint is encoded in JavaScript, so that a process that only appends never starts the
// engine. Its pages are kept, and the next checkpoint encodes only the actions that are new.
import type { ColumnMetaData, SchemaElement } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import type { Action } from '../../protocol/actions.js';
import type { DataType } from '../../protocol/types.js';
import { absentPages } from './absent-pages.js';
import type { Pages } from './absent-pages.js';
import { ACTION_TYPES } from './schema.js';
import type { ActionName } from './schema.js';

/** Some consecutive actions of one kind, with the pages of each of its leaves. */
interface Block {
  readonly bodies: readonly object[];
  readonly leaves: readonly Pages[];
}

interface Leaf {
  readonly type: ColumnMetaData['type'];
  readonly path: string[];
  readonly isRepeated: boolean;
}

/** Longer blocks make smaller files, and shorter ones leave less to encode again. */
const BLOCK_ACTIONS = 128;

/** By the first of their actions. */
const blocks = new WeakMap<object, Block>();

const PHYSICAL_TYPES: Partial<Record<DataType['kind'], Omit<SchemaElement, 'name'>>> = {
  boolean: { type: 'BOOLEAN' },
  integer: { type: 'INT32' },
  long: { type: 'INT64' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
};

function schemaOf(
  name: string,
  type: DataType,
  repetition: 'OPTIONAL' | 'REQUIRED' = 'OPTIONAL',
): SchemaElement[] {
  const own = { name, repetition_type: repetition };
  switch (type.kind) {
    case 'struct':
      return [
        { ...own, num_children: type.fields.length },
        ...type.fields.flatMap((member) => schemaOf(member.name, member.type)),
      ];
    case 'array':
      return [
        { ...own, num_children: 1, converted_type: 'LIST' },
        { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
        ...schemaOf('element', type.element),
      ];
    case 'map':
      return [
        { ...own, num_children: 1, converted_type: 'MAP' },
        { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
        ...schemaOf('key', type.key, 'REQUIRED'),
        ...schemaOf('value', type.value),
      ];
    default:
      return [{ ...own, ...PHYSICAL_TYPES[type.kind] }];
  }
}

interface Column {
  readonly schema: readonly SchemaElement[];
  readonly leaves: readonly Leaf[];
}

function describeColumn(name: string, type: DataType): Column {
  const schema = schemaOf(name, type);
  const elements = schema.values();
  const walk = (parent: readonly string[], isInList: boolean): Leaf[] => {
    const {
      name: own,
      type: physical,
      num_children: length = 0,
      repetition_type,
    } = elements.next().value!;
    const [path, isRepeated] = [[...parent, own], isInList || repetition_type === 'REPEATED'];
    if (physical) return [{ type: physical, path, isRepeated }];
    return Array.from({ length }, () => walk(path, isRepeated)).flat();
  };
  return { schema, leaves: walk([], false) };
}

const COLUMNS = new Map(
  Object.entries(ACTION_TYPES).map(([name, type]) => [name, describeColumn(name, type)]),
);

function writerFor(columns: readonly ActionName[]): ParquetWriter {
  const schema = [
    { name: 'schema', num_children: columns.length },
    ...columns.flatMap((name) => COLUMNS.get(name)!.schema),
  ];
  return new ParquetWriter({ writer: new ByteWriter(), schema });
}

/** Other writers put numbers and booleans in maps of strings. */
function stored(value: unknown, type: DataType): unknown {
  if (value === null || value === undefined) return null;
  if (type.kind === 'long') return BigInt(value as number);
  if (type.kind === 'string') return typeof value === 'string' ? value : JSON.stringify(value);
  if (type.kind === 'map')
    return new Map(Object.entries(value).map(([key, item]) => [key, stored(item, type.value)]));
  if (type.kind !== 'struct') return value;
  const members: Record<string, unknown> = {};
  for (const { name, type: member } of type.fields)
    members[name] =
      name === 'dataChange' ? false : stored((value as Record<string, unknown>)[name], member);
  return members;
}

function encodeBlock(name: ActionName, bodies: readonly object[]): Block {
  const file = writerFor([name]);
  const data = bodies.map((body) => stored(body, ACTION_TYPES[name]));
  void file.write({ columnData: [{ name, data, encoding: 'PLAIN', offsetIndex: false }] });
  const bytes = file.writer.getBytes();
  const leaves = file.row_groups[0]!.columns.map(({ meta_data: chunk }): Pages => {
    const start = Number(chunk!.data_page_offset);
    return {
      bytes: bytes.subarray(start, start + Number(chunk!.total_compressed_size)),
      values: Number(chunk!.num_values),
      nulls: Number(chunk!.statistics!.null_count),
      uncompressedSize: Number(chunk!.total_uncompressed_size),
    };
  });
  return { bodies, leaves };
}

function keptBlockAt(bodies: readonly object[], start: number): Block | undefined {
  const block = blocks.get(bodies[start]!);
  if (!block?.bodies.every((body, index) => body === bodies[start + index])) return undefined;
  // A short block at the end gives way to a longer one, or appends would leave a trail of them.
  const next = bodies[start + block.bodies.length];
  return block.bodies.length >= BLOCK_ACTIONS / 2 || !next || blocks.has(next) ? block : undefined;
}

function blocksOf(name: ActionName, bodies: readonly object[]): Block[] {
  const found: Block[] = [];
  for (let start = 0; start < bodies.length; start += found.at(-1)!.bodies.length) {
    let block = keptBlockAt(bodies, start);
    if (!block) {
      const last = Math.min(start + BLOCK_ACTIONS, bodies.length);
      let end = start + 1;
      while (end < last && !keptBlockAt(bodies, end)) end++;
      block = encodeBlock(name, bodies.slice(start, end));
      blocks.set(bodies[start]!, block);
    }
    found.push(block);
  }
  return found;
}

function appendChunk(
  { writer }: ParquetWriter,
  { type, path }: Leaf,
  pages: readonly Pages[],
): ColumnMetaData {
  const start = writer.offset;
  for (const { bytes } of pages) writer.appendBytes(bytes);
  const total = (member: 'values' | 'nulls' | 'uncompressedSize'): bigint =>
    BigInt(pages.reduce((sum, page) => sum + page[member], 0));
  return {
    type,
    encodings: ['PLAIN'],
    path_in_schema: path,
    codec: 'SNAPPY',
    num_values: total('values'),
    total_uncompressed_size: total('uncompressedSize'),
    total_compressed_size: BigInt(writer.offset - start),
    data_page_offset: BigInt(start),
    statistics: { null_count: total('nulls') },
  };
}

/** Plainly encoded Snappy Parquet, with statistics as JSON. The rows are in the order of `columns`. */
export function encodeCheckpoint(
  columns: readonly ActionName[],
  actions: readonly Action[],
): Uint8Array {
  const file = writerFor(columns);
  const byKind = new Map(columns.map((name) => [name, [] as object[]]));
  for (const action of actions) {
    const name = action.add ? 'add' : columns.find((column) => action[column])!;
    byKind.get(name)!.push(action[name]!);
  }
  let rowsAbove = 0;
  const chunks = columns.flatMap((name) => {
    const bodies = byKind.get(name)!;
    const own = blocksOf(name, bodies);
    const above = absentPages(rowsAbove);
    rowsAbove += bodies.length;
    const below = absentPages(actions.length - rowsAbove);
    return COLUMNS.get(name)!.leaves.map((leaf, index) =>
      appendChunk(
        file,
        leaf,
        [
          above(leaf.isRepeated),
          ...own.map(({ leaves }) => leaves[index]!),
          below(leaf.isRepeated),
        ].filter(({ values }) => values > 0),
      ),
    );
  });
  file.num_rows = BigInt(actions.length);
  file.row_groups.push({
    columns: chunks.map((chunk) => ({ meta_data: chunk, file_offset: 0n })),
    total_byte_size: chunks.reduce((sum, chunk) => sum + chunk.total_uncompressed_size, 0n),
    num_rows: file.num_rows,
  });
  void file.finish();
  return file.writer.getBytes();
}
