// A small checkpoint is decoded in JavaScript, so that opening its table does not start the engine.
import { normalizeAction } from '../../protocol/actions.js';
import type { Action } from '../../protocol/actions.js';
import { childTypes } from '../../protocol/types.js';
import type { DataType, StructType } from '../../protocol/types.js';
import { chunkStart, leavesOf } from '../parquet/footer.js';
import type { Footer, RowGroup, SchemaNode } from '../parquet/footer.js';
import { decodeChunk } from '../parquet/pages/decode.js';
import type { DecodedChunk } from '../parquet/pages/decode.js';
import { describeLeaves, ForeignPages, PHYSICAL, REQUIRED } from '../parquet/pages/format.js';
import type { Leaf } from '../parquet/pages/format.js';
import { LENGTH_BYTES } from '../parquet/pages/plain.js';
import type { PlainValues } from '../parquet/pages/plain.js';
import { check } from '../parquet/pages/read.js';
import { REPEATED } from '../parquet/stored-types.js';
import { childNamed, hasMember, STRUCT_STATISTICS } from './part.js';
import type { PartLayout } from './part.js';
import { ACTION_TYPES } from './schema.js';

type Members = Record<string, unknown>;

interface LeafValues extends DecodedChunk {
  readonly leaf: Leaf;
  /** One for each entry, and undefined for NULL. */
  readonly values: unknown[];
}

/** Gives values as `parseAction` would. */
function valueReader(
  { kind }: DataType,
  { element }: Leaf,
): (plain: PlainValues, index: number) => unknown {
  if (kind === 'string' || kind === 'boolean') {
    check(element.field_1 === (kind === 'string' ? PHYSICAL.binary : PHYSICAL.boolean));
    return kind === 'string'
      ? ({ bytes, offsets }, index) =>
          bytes.toString('utf8', offsets![index]! + LENGTH_BYTES, offsets![index + 1])
      : ({ bytes }, index) => bytes[index] !== 0;
  }
  if (element.field_1 === PHYSICAL.int32)
    return (plain, index) => plain.memory.view.getInt32(plain.offsetOf(index), true);
  check(element.field_1 === PHYSICAL.int64);
  return (plain, index) => {
    const value = plain.memory.view.getBigInt64(plain.offsetOf(index), true);
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  };
}

function entryValues({ pages, definitions }: DecodedChunk, leaf: Leaf, type: DataType): unknown[] {
  const read = valueReader(type, leaf);
  const values: unknown[] = [];
  for (const { start, end, plain, positions } of pages)
    for (let index = 0; index < end - start; index++) {
      const position = positions ? positions[index]! : index;
      check(position < plain.count);
      values.push(read(plain, position));
    }
  if (!definitions) return values;
  const { levels, valuesBefore } = definitions;
  const spread = new Array<unknown>(levels.length);
  for (let entry = 0; entry < levels.length; entry++)
    if (levels[entry] === leaf.maxDefinition) spread[entry] = values[valuesBefore[entry]!];
  return spread;
}

/** The list or the map of one row. */
function collectionAt(
  row: number,
  items: LeafValues,
  values: LeafValues | undefined,
  itemLevel: number,
): unknown {
  const { rowStarts } = items.repetitions ?? {};
  const start = rowStarts?.[row] ?? row;
  const level = items.definitions?.levels[start] ?? itemLevel;
  if (level < itemLevel) return level < itemLevel - 1 ? undefined : values ? {} : [];
  const listed = Array.from(
    items.values.slice(start, rowStarts?.[row + 1] ?? row + 1),
    (item) => item ?? null,
  );
  return values
    ? Object.fromEntries(listed.map((key, index) => [key, values.values[start + index] ?? null]))
    : listed;
}

/** Reads a row group's columns as their actions' types, in which lists and maps hold only strings. */
class GroupReader {
  constructor(
    private readonly file: Buffer,
    private readonly leaves: readonly Leaf[],
    private readonly group: RowGroup,
  ) {}

  /** One value for each row. */
  async column(node: SchemaNode | undefined, type: DataType): Promise<unknown[]> {
    if (!node) return [];
    if (type.kind === 'struct') return this.structs(node, type);
    if (type.kind === 'array' || type.kind === 'map') return this.collections(node, type);
    return (await this.leafValues(node, type, 0)).values;
  }

  private async structs(node: SchemaNode, { fields }: StructType): Promise<Members[]> {
    const columns = await Promise.all(
      fields.map(({ name, type }) => this.column(childNamed(node, name), type)),
    );
    const structs = new Array<Members>(this.group.rowCount);
    for (let row = 0; row < structs.length; row++) {
      // Some writers give an absent struct as one whose members are all NULL or empty.
      if ((columns[0]![row] ?? '') === '') continue;
      const members: Members = (structs[row] = {});
      for (let index = 0; index < fields.length; index++)
        if (columns[index]![row] !== undefined) members[fields[index]!.name] = columns[index]![row];
    }
    return structs;
  }

  private async collections(node: SchemaNode, type: DataType): Promise<unknown[]> {
    const [nodes, types] = [leavesOf(node), childTypes(type)];
    check(nodes.length === types.length);
    const [items, values] = (await Promise.all(
      nodes.map((leaf, index) => this.leafValues(leaf, types[index]!, 1)),
    )) as [LeafValues, LeafValues?];
    check(!values || values.values.length === items.values.length);
    const { steps } = items.leaf;
    const itemLevel = steps
      .slice(0, steps.indexOf(REPEATED) + 1)
      .filter((step) => step !== REQUIRED).length;
    return Array.from({ length: this.group.rowCount }, (_, row) =>
      collectionAt(row, items, values, itemLevel),
    );
  }

  private async leafValues(
    { element }: SchemaNode,
    type: DataType,
    depth: number,
  ): Promise<LeafValues> {
    const position = this.leaves.findIndex((leaf) => leaf.element === element);
    const [leaf, metadata] = [this.leaves[position], this.group.chunks[position]];
    check(metadata && leaf?.maxRepetition === depth);
    const start = Number(chunkStart(metadata));
    const bytes = this.file.subarray(start, start + Number(metadata.field_7));
    const chunk = await decodeChunk(bytes, metadata, leaf, this.group.rowCount);
    return { ...chunk, leaf, values: entryValues(chunk, leaf, type) };
  }
}

async function actionsIn(
  file: Buffer,
  footer: Footer,
  { schema, actions: names }: PartLayout,
): Promise<Action[]> {
  const actions: Action[] = [];
  for (const group of footer.rowGroups) {
    const reader = new GroupReader(file, describeLeaves(footer.schema), group);
    for (const name of names)
      for (const body of await reader.column(childNamed(schema, name), ACTION_TYPES[name]))
        if (body) actions.push(normalizeAction({ [name]: body }));
  }
  return actions;
}

/**
 * All the actions of a checkpoint file. Undefined if it takes the engine after all: for unusual or
 * damaged pages, or for statistics that are only there as structs.
 */
export async function decodeCheckpoint(
  file: Buffer,
  footer: Footer,
  layout: PartLayout,
): Promise<Action[] | undefined> {
  try {
    const actions = await actionsIn(file, footer, layout);
    const needsStructs =
      hasMember(layout, STRUCT_STATISTICS) && actions.some(({ add }) => add && !add.stats);
    return needsStructs ? undefined : actions;
  } catch (error) {
    if (error instanceof ForeignPages) return undefined;
    throw error;
  }
}
