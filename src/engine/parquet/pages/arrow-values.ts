// The values of one leaf, in the buffers that Arrow has for them.
import type { DataType } from '../../../protocol/types.js';
import { Bytes } from '../../bytes.js';
import { isText } from '../../values/packed.js';
import { isValid } from '../../values/vectors.js';
import type { ValuePage } from './decode.js';
import { ForeignPages } from './format.js';
import type { Leaf } from './format.js';
import { plainSize } from './gather.js';
import { LENGTH_BYTES, packBooleans } from './plain.js';
import { RANGE } from './ranges.js';
import type { Ranges } from './ranges.js';
import { check } from './read.js';

/** The places for some values. Those that `validity` leaves out take none. */
export interface Slots {
  readonly length: number;
  readonly validity?: Uint8Array;
}

/** A batch is one row group, which can stand for far more. The engine gives such rows in smaller ones. */
export const MAX_BATCH_BYTES = 192 << 20;
const DECIMAL_WORDS = 4;

function lookUpWords(
  dictionary: Int32Array,
  size: number,
  positions: Int32Array,
  start: number,
  end: number,
  target: Int32Array,
  at: number,
): void {
  for (let index = start; index < end; index++) {
    const first = positions[index]! * size;
    if (first >= dictionary.length) throw new ForeignPages();
    target[at++] = dictionary[first]!;
    for (let word = 1; word < size; word++) target[at++] = dictionary[first + word]!;
  }
}

/** A dictionary starts a buffer, and so on a word. Booleans have none. */
function wordsOf({ buffer, byteOffset }: Uint8Array, size: number): Int32Array {
  return new Int32Array(buffer, byteOffset, size >> 2);
}

function copyFixed({ data, items }: Ranges<ValuePage>, width: number, bytes: Uint8Array): void {
  const [target, words] = [new Bytes(bytes), wordsOf(bytes, bytes.length)];
  const dictionaries = items.map(
    ({ plain, positions }) => positions && wordsOf(plain.bytes, plain.count * width),
  );
  for (let at = 0, filled = 0; at < data.length; at += RANGE) {
    const { plain, positions } = items[data[at]!]!;
    const start = data[at + 1]!;
    const end = data[at + 2]!;
    if (!positions) plain.copy(start, end, target, filled);
    else
      lookUpWords(dictionaries[data[at]!]!, width >> 2, positions, start, end, words, filled >> 2);
    filled += (end - start) * width;
  }
}

/** Moves values of `size` items each, which lie end to end, out to their slots, from the last. */
function spread(
  items: Uint8Array | Int32Array,
  size: number,
  count: number,
  { length, validity }: Slots,
): void {
  for (let slot = length - 1; slot >= count; slot--) {
    const from = isValid(validity!, slot) ? --count * size : -1;
    for (let item = 0; item < size; item++)
      items[slot * size + item] = from < 0 ? 0 : items[from + item]!;
  }
}

/** Arrow gives every decimal four words, with the lowest first. */
function widened(bytes: Uint8Array, width: number, length: number): Int32Array {
  const { view } = new Bytes(bytes);
  const stored = width / 4;
  const words = new Int32Array(length * DECIMAL_WORDS);
  for (let slot = 0; slot < length; slot++)
    for (let rank = 0, word = 0; rank < DECIMAL_WORDS; rank++) {
      if (stored === DECIMAL_WORDS) word = view.getInt32((slot + 1) * width - 4 * (rank + 1));
      else word = rank < stored ? view.getInt32(slot * width + 4 * rank, true) : word >> 31;
      words[slot * DECIMAL_WORDS + rank] = word;
    }
  return words;
}

function narrowed(
  words: Int32Array,
  Narrow: typeof Int8Array | typeof Int16Array,
): ArrayBufferView {
  const narrow = new Narrow(words);
  check(words.every((word, index) => word === narrow[index]));
  return narrow;
}

export function fixedData(
  type: DataType,
  { width }: Leaf,
  values: Ranges<ValuePage>,
  slots: Slots,
): ArrayBufferView {
  const bytes = Buffer.allocUnsafeSlow(slots.length * width);
  copyFixed(values, width, bytes);
  if (width === 1) spread(bytes, 1, values.size, slots);
  else spread(wordsOf(bytes, bytes.length), width >> 2, values.size, slots);
  if (type.kind === 'boolean') return new Uint8Array(packBooleans(bytes));
  if (type.kind === 'decimal') return widened(bytes, width, slots.length);
  if (type.kind !== 'byte' && type.kind !== 'short') return new Uint8Array(bytes.buffer);
  return narrowed(new Int32Array(bytes.buffer), type.kind === 'byte' ? Int8Array : Int16Array);
}

/** Gives how many of `ends` are filled. */
function copyStrings(
  { plain: { memory, offsets }, positions }: ValuePage,
  start: number,
  end: number,
  target: Bytes,
  ends: Int32Array,
  filled: number,
): number {
  for (let index = start, at = ends[filled]!; index < end; index++) {
    const position = positions ? positions[index]! : index;
    const from = offsets![position]! + LENGTH_BYTES;
    const length = offsets![position + 1]! - from;
    memory.copy(from, length, target, at);
    ends[++filled] = at += length;
  }
  return filled;
}

function spreadOffsets(offsets: Int32Array, count: number, { length, validity }: Slots): void {
  for (let slot = length - 1; slot >= count; slot--) {
    offsets[slot + 1] = offsets[count]!;
    if (isValid(validity!, slot)) count--;
  }
}

export function stringData(
  type: DataType,
  values: Ranges<ValuePage>,
  slots: Slots,
): { data: Uint8Array; valueOffsets: Int32Array } {
  const size = plainSize(values) - LENGTH_BYTES * values.size;
  check(size <= MAX_BATCH_BYTES);
  const bytes = Buffer.allocUnsafeSlow(size);
  const offsets = new Int32Array(slots.length + 1);
  const [target, { data, items }] = [new Bytes(bytes), values];
  for (let at = 0, filled = 0; at < data.length; at += RANGE)
    filled = copyStrings(items[data[at]!]!, data[at + 1]!, data[at + 2]!, target, offsets, filled);
  spreadOffsets(offsets, values.size, slots);
  check(type.kind === 'binary' || isText({ bytes, offsets }));
  return { data: new Uint8Array(bytes.buffer), valueOffsets: offsets };
}
