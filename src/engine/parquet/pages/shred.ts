import { childTypes } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { Bytes } from '../../bytes.js';
import { packed } from '../../values/packed.js';
import type { Packed, PackedBytes, PackedLists, VectorValues } from '../../values/packed.js';
import { isValid } from '../../values/vectors.js';
import { withRowStarts, withValueCounts } from './decode.js';
import type { DecodedChunk } from './decode.js';
import type { Leaf } from './format.js';
import { LENGTH_BYTES, PlainValues } from './plain.js';

// Takes a column apart into Parquet's leaves. Nothing that it gives shares memory with the column.

const ENDED = -1;
/** What the objects of a chunk take, which matters for a stream of tiny batches. */
const CHUNK_OVERHEAD_BYTES = 512;

/** The entries of the leaves at or below some step of a path, as far as the steps to it decide them. */
interface Entries {
  /** For each, its position in that step's values, or `ENDED` by a NULL or an empty list. */
  readonly positions: Int32Array;
  readonly definitions: Int32Array;
  readonly repetitions?: Int32Array;
}

/** The way down to some values. */
interface Descent {
  /** Absent while each row has one entry, and no step has ended it. */
  readonly entries?: Entries;
  /** The levels of an entry that has come this far. */
  readonly defined: number;
  readonly repeated: number;
  /** The names of the fields, until a list or a map is entered. */
  readonly path?: readonly string[];
}

function endNulls({ positions, definitions }: Entries, validity: Uint8Array, level: number): void {
  for (let entry = 0; entry < positions.length; entry++)
    if (positions[entry] !== ENDED && !isValid(validity, positions[entry]!)) {
      positions[entry] = ENDED;
      definitions[entry] = level;
    }
}

function raise({ positions, definitions }: Entries, level: number): void {
  for (let entry = 0; entry < positions.length; entry++)
    if (positions[entry] !== ENDED) definitions[entry] = level;
}

function itemEntryCount(positions: Int32Array, offsets: Int32Array): number {
  let count = 0;
  for (let entry = 0; entry < positions.length; entry++) {
    const list = positions[entry]!;
    count += list === ENDED ? 1 : Math.max(offsets[list + 1]! - offsets[list]!, 1);
  }
  return count;
}

/** An entry for each item of each list, and one for each list that has none. */
function fillItems(lists: Entries, offsets: Int32Array, at: Descent, items: Entries): void {
  const { positions, definitions, repetitions } = items;
  for (let entry = 0, filled = 0; entry < lists.positions.length; entry++) {
    const list = lists.positions[entry]!;
    const first = filled;
    if (list !== ENDED)
      for (let item = offsets[list]!; item < offsets[list + 1]!; item++) {
        positions[filled] = item;
        repetitions![filled++] = at.repeated + 1;
      }
    if (filled === first) {
      positions[filled] = ENDED;
      definitions[filled++] = list === ENDED ? lists.definitions[entry]! : at.defined;
    }
    repetitions![first] = lists.repetitions ? lists.repetitions[entry]! : 0;
  }
}

function countUp(numbers: Int32Array): Int32Array {
  for (let index = 0; index < numbers.length; index++) numbers[index] = index;
  return numbers;
}

function presentOf(positions: Int32Array): Int32Array {
  const present = new Int32Array(positions.length);
  let count = 0;
  for (let entry = 0; entry < positions.length; entry++)
    if (positions[entry] !== ENDED) present[count++] = positions[entry]!;
  return present.subarray(0, count);
}

function copyFixed(source: Bytes, width: number, chosen: Int32Array, target: Bytes): void {
  for (let index = 0, end; index < chosen.length; index = end) {
    for (end = index + 1; end < chosen.length && chosen[end] === chosen[end - 1]! + 1;) end++;
    source.copy(chosen[index]! * width, (end - index) * width, target, index * width);
  }
}

/** `chosen` are the positions to take, by default all. */
function plainFixed(data: ArrayBufferView, { width }: Leaf, chosen?: Int32Array): Buffer {
  const isNarrow = data instanceof Int8Array || data instanceof Int16Array;
  const { buffer, byteOffset, byteLength } = isNarrow && width > 1 ? new Int32Array(data) : data;
  const all = new Uint8Array(buffer, byteOffset, byteLength);
  const bytes = Buffer.allocUnsafe(chosen ? chosen.length * width : byteLength);
  if (chosen) copyFixed(new Bytes(all), width, chosen, new Bytes(bytes));
  else bytes.set(all);
  // Only a wide decimal has more, and Parquet puts its highest byte first.
  if (width > 8)
    for (let at = 0; at < bytes.length; at += width) bytes.subarray(at, at + width).reverse();
  return bytes;
}

function copyStrings(
  source: Bytes,
  offsets: Int32Array,
  chosen: Int32Array | undefined,
  count: number,
  target: Bytes,
): number {
  let at = 0;
  for (let index = 0; index < count; index++) {
    const position = chosen ? chosen[index]! : index;
    const length = offsets[position + 1]! - offsets[position]!;
    target.view.setInt32(at, length, true);
    source.copy(offsets[position]!, length, target, at + LENGTH_BYTES);
    at += LENGTH_BYTES + length;
  }
  return at;
}

function plainStrings({ bytes, offsets }: PackedBytes, chosen?: Int32Array): Buffer {
  const count = chosen?.length ?? offsets.length - 1;
  const plain = Buffer.allocUnsafe(bytes.length + LENGTH_BYTES * count);
  return plain.subarray(0, copyStrings(new Bytes(bytes), offsets, chosen, count, new Bytes(plain)));
}

/** Strings that are too long to join each get a page. */
function longStrings(values: readonly (string | Uint8Array)[], chosen?: Int32Array): PlainValues[] {
  return Array.from(chosen ?? values.keys(), (position) => {
    const value = values[position]!;
    const plain = Buffer.allocUnsafe(LENGTH_BYTES + Buffer.byteLength(value));
    plain.writeUInt32LE(plain.length - LENGTH_BYTES);
    if (typeof value === 'string') plain.write(value, LENGTH_BYTES);
    else plain.set(value, LENGTH_BYTES);
    return new PlainValues(plain, 1, 0);
  });
}

/** Takes apart the columns of some rows, one after another. */
export class Shredder {
  /** One for each leaf so far. */
  readonly chunks: DecodedChunk[] = [];
  /** By the JSON of its path, the NULLs of each list and map that is in no other. No footer tells those. */
  readonly nullCounts = new Map<string, number>();
  /** About the memory that the chunks take. */
  byteCount = 0;

  constructor(
    private readonly leaves: readonly Leaf[],
    readonly rowCount: number,
  ) {}

  add(name: string, type: DataType, values: VectorValues): void {
    this.value(type, values, { defined: 0, repeated: 0, path: [name] }, true);
  }

  /** A copy, as each leaf's levels are changed and freed on their own. */
  private entriesAt({ entries }: Descent): Entries {
    const { rowCount } = this;
    return entries
      ? {
          positions: entries.positions.slice(),
          definitions: entries.definitions.slice(),
          repetitions: entries.repetitions?.slice(),
        }
      : { positions: countUp(new Int32Array(rowCount)), definitions: new Int32Array(rowCount) };
  }

  private value(type: DataType, values: VectorValues, from: Descent, isOptional: boolean): void {
    const content = packed(type, values);
    let at = from;
    if (isOptional) {
      const entries = content.validity && this.entriesAt(from);
      if (entries) endNulls(entries, content.validity!, from.defined);
      at = { ...from, entries: entries ?? from.entries, defined: from.defined + 1 };
    }
    if ('items' in content) return this.items(type, content, at);
    if (!('members' in content)) return this.leaf(content, at);
    childTypes(type).forEach((member, index) => {
      const path =
        at.path && type.kind === 'struct' ? [...at.path, type.fields[index]!.name] : undefined;
      this.value(member, content.members[index]!, { ...at, path }, true);
    });
  }

  private items(type: DataType, { offsets, items }: PackedLists, at: Descent): void {
    const lists = at.entries ?? this.entriesAt(at);
    if (at.path)
      this.nullCounts.set(
        JSON.stringify(at.path),
        this.rowCount - presentOf(lists.positions).length,
      );
    const count = itemEntryCount(lists.positions, offsets);
    const [positions, definitions, repetitions] = [0, 1, 2].map(() => new Int32Array(count));
    const entries = { positions: positions!, definitions: definitions!, repetitions };
    fillItems(lists, offsets, at, entries);
    const inner = { entries, defined: at.defined + 1, repeated: at.repeated + 1 };
    const members = type.kind === 'map' && 'members' in items ? items.members : undefined;
    childTypes(type).forEach((child, index) =>
      this.value(child, members?.[index] ?? items, inner, type.kind === 'array' || index > 0),
    );
  }

  private leaf(content: Packed, at: Descent): void {
    const leaf = this.leaves[this.chunks.length]!;
    const entries = at.entries && this.entriesAt(at);
    if (entries) raise(entries, at.defined);
    const chosen = entries && presentOf(entries.positions);
    const count = chosen?.length ?? this.rowCount;
    const whole = (bytes: Buffer): PlainValues[] => [new PlainValues(bytes, count, leaf.width)];
    let plains: PlainValues[] = [];
    if (count > 0 && 'data' in content) plains = whole(plainFixed(content.data, leaf, chosen));
    if (count > 0 && 'bytes' in content) plains = whole(plainStrings(content, chosen));
    if ('long' in content) plains = longStrings(content.long as string[], chosen);
    let end = 0;
    const pages = plains.map((plain) => ({
      start: end,
      end: (end += plain.count),
      plain,
      positions: undefined,
      isNew: true,
    }));
    for (const { bytes } of plains) this.byteCount += bytes.length;
    this.byteCount += CHUNK_OVERHEAD_BYTES + 2 * (entries?.definitions.byteLength ?? 0);
    this.chunks.push({
      repetitions: entries?.repetitions && withRowStarts(entries.repetitions, this.rowCount),
      definitions: entries && withValueCounts(entries.definitions, leaf.maxDefinition),
      pages,
    });
  }
}
