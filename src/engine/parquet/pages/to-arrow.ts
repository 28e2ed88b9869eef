// Puts a column together again from its leaves, which are in the form of `ownSchema`.
import * as arrow from 'apache-arrow';
import { childTypes } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { emptyData } from '../../values/arrow-schema.js';
import { fixedData, stringData } from './arrow-values.js';
import type { Slots } from './arrow-values.js';
import type { Leaf } from './format.js';
import { copyLevels, entriesOf, valuesOf } from './gather.js';
import type { ChunkRows } from './gather.js';
import { check } from './read.js';

interface LeafRows {
  readonly leaf: Leaf;
  readonly rows: ChunkRows;
}

/** A leaf's entries. Without levels, each row has one and that has a value. */
interface Levels {
  readonly definitions?: Int32Array;
  readonly repetitions?: Int32Array;
}

/** An entry starts a slot of some step if it repeats no deeper, and is defined as far as the list around it. */
interface Depth {
  readonly repeated: number;
  readonly listed: number;
  /** The definition level from which the step's own value is not NULL. */
  readonly defined: number;
}

/** Sets the bit of each slot that has a value, and gives the number of slots. */
function markSlots(
  definitions: Int32Array,
  repetitions: Int32Array | undefined,
  { repeated, listed, defined }: Depth,
  bits: Uint8Array,
): number {
  let slot = 0;
  for (let entry = 0; entry < definitions.length; entry++) {
    const level = definitions[entry]!;
    if (level < listed || (repetitions && repetitions[entry]! > repeated)) continue;
    if (level >= defined) bits[slot >> 3]! |= 1 << (slot & 7);
    slot++;
  }
  return slot;
}

/** Fills in where each list's items end. */
function countItems(
  definitions: Int32Array,
  repetitions: Int32Array,
  { repeated, listed, defined }: Depth,
  offsets: Int32Array,
): void {
  for (let entry = 0, slot = 0, items = 0; entry < definitions.length; entry++) {
    const level = definitions[entry]!;
    if (level < listed || repetitions[entry]! > repeated + 1) continue;
    if (repetitions[entry]! <= repeated) slot++;
    if (level > defined) items++;
    offsets[slot] = items;
  }
}

class Assembler {
  private readonly entries: ChunkRows[];
  private readonly levels: Levels[];
  /** The position of the first leaf that has not been used. */
  private next = 0;

  constructor(private readonly leaves: readonly LeafRows[]) {
    this.entries = leaves.map(({ rows }) => entriesOf(rows));
    this.levels = this.entries.map((entries, position) => {
      const { maxDefinition, maxRepetition } = leaves[position]!.leaf;
      if (maxRepetition === 0 && !entries.items.some(({ definitions }) => definitions)) return {};
      const fresh = (): Int32Array => new Int32Array(entries.size);
      return {
        definitions: copyLevels(entries, 'definitions', maxDefinition, fresh()),
        repetitions: maxRepetition > 0 ? copyLevels(entries, 'repetitions', 0, fresh()) : undefined,
      };
    });
  }

  data(type: DataType, target: arrow.DataType, depth: Depth, length: number): arrow.Data {
    const { definitions, repetitions } = this.levels[this.next]!;
    const validity = definitions && new Uint8Array(Math.ceil(length / 64) * 8);
    // Leaves that disagree are damaged.
    if (validity) check(markSlots(definitions, repetitions, depth, validity) === length);
    const buffers = this.buffers(type, target, depth, { length, validity });
    if (length === 0) return emptyData(target);
    return arrow.makeData({ type: target, length, nullBitmap: validity, ...buffers });
  }

  private buffers(type: DataType, target: arrow.DataType, depth: Depth, slots: Slots): object {
    if (type.kind === 'array' || type.kind === 'map') return this.lists(type, target, depth, slots);
    if (type.kind === 'struct') {
      const inner = { ...depth, defined: depth.defined + 1 };
      const children = type.fields.map((member, index) =>
        this.data(member.type, target.children[index]!.type, inner, slots.length),
      );
      return { children };
    }
    const { leaf } = this.leaves[this.next]!;
    const values = valuesOf(this.entries[this.next++]!);
    check(values.size <= slots.length);
    return leaf.width === 0
      ? stringData(type, values, slots)
      : { data: fixedData(type, leaf, values, slots) };
  }

  private lists(type: DataType, target: arrow.DataType, depth: Depth, { length }: Slots): object {
    const { definitions, repetitions } = this.levels[this.next]!;
    const valueOffsets = new Int32Array(length + 1);
    countItems(definitions!, repetitions!, depth, valueOffsets);
    const count = valueOffsets[length]!;
    const listed = depth.defined + 1;
    const item = { repeated: depth.repeated + 1, listed, defined: listed + 1 };
    const itemType: arrow.DataType = target.children[0]!.type;
    if (type.kind === 'array')
      return { valueOffsets, child: this.data(type.element, itemType, item, count) };
    // A key is never NULL.
    const depths = [{ ...item, defined: listed }, item];
    const children = childTypes(type).map((member, index) =>
      this.data(member, itemType.children[index]!.type, depths[index]!, count),
    );
    const child = arrow.makeData({ type: itemType as arrow.Struct, length: count, children });
    return { valueOffsets, child };
  }
}

/** It shares no memory with the leaves. */
export function columnData(
  type: DataType,
  target: arrow.DataType,
  leaves: readonly LeafRows[],
): arrow.Data {
  const top = { repeated: 0, listed: 0, defined: 1 };
  return new Assembler(leaves).data(type, target, top, leaves[0]!.rows.size);
}
