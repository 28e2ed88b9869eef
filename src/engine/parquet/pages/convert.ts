import { INTERVAL_UNIT_SIZE } from '../../../protocol/types.js';
import { viewOf } from '../../bytes.js';
import { leafType } from '../stored-types.js';
import type { DecodedChunk } from './decode.js';
import { isInMicroseconds, PHYSICAL, REQUIRED } from './format.js';
import type { Leaf } from './format.js';
import { PlainValues } from './plain.js';
import { check } from './read.js';

// Writers store the same column in different forms. These turn the engine's form into another's, and back.

type Conversion = (values: PlainValues, from: Leaf, to: Leaf) => Buffer;

const MICROS_IN_DAY = INTERVAL_UNIT_SIZE.day;
const JULIAN_DAY_OF_EPOCH = 2_440_588;
/** Many readers count an INT96 in 64 bits of nanoseconds, and get any later or earlier one wrong. */
const MAX_INT96_MICROS = 2n ** 63n / 1000n;

/** An INT96 is the nanoseconds into a day, and then that day. */
const toInt96: Conversion = ({ memory: { view }, count }, from, to) => {
  const bytes = Buffer.allocUnsafe(count * to.width);
  const out = viewOf(bytes);
  for (let index = 0; index < count; index++) {
    const micros = view.getBigInt64(index * from.width, true);
    check(micros <= MAX_INT96_MICROS && micros >= -MAX_INT96_MICROS);
    const time = ((micros % MICROS_IN_DAY) + MICROS_IN_DAY) % MICROS_IN_DAY;
    const day = Number((micros - time) / MICROS_IN_DAY) + JULIAN_DAY_OF_EPOCH;
    out.setBigInt64(index * to.width, time * 1000n, true);
    out.setInt32(index * to.width + 8, day, true);
  }
  return bytes;
};

const fromInt96: Conversion = ({ memory: { view }, count }, from, to) => {
  const bytes = Buffer.allocUnsafe(count * to.width);
  const out = viewOf(bytes);
  for (let index = 0; index < count; index++) {
    const time = view.getBigInt64(index * from.width, true) / 1000n;
    const day = view.getInt32(index * from.width + 8, true) - JULIAN_DAY_OF_EPOCH;
    const micros = BigInt(day) * MICROS_IN_DAY + time;
    check(time >= 0n && micros === BigInt.asIntN(64, micros));
    out.setBigInt64(index * to.width, micros, true);
  }
  return bytes;
};

/** Where each byte of a decimal lies, from the lowest. Integers are little-endian, and arrays are not. */
function byteOrder({ element, width }: Leaf): number[] {
  const isInteger = element.field_1 === PHYSICAL.int32 || element.field_1 === PHYSICAL.int64;
  return Array.from({ length: width }, (_, rank) => (isInteger ? rank : width - 1 - rank));
}

/** Both forms have room for the column's precision, so they differ only in bytes that repeat the sign. */
const toOtherDecimal: Conversion = ({ bytes: old, count }, from, to) => {
  const bytes = Buffer.allocUnsafe(count * to.width);
  const [source, target] = [byteOrder(from), byteOrder(to)];
  for (let index = 0; index < count; index++)
    for (let rank = 0, byte = 0; rank < to.width; rank++) {
      byte = rank < from.width ? old[index * from.width + source[rank]!]! : byte & 0x80 ? 0xff : 0;
      bytes[index * to.width + target[rank]!] = byte;
    }
  return bytes;
};

function conversionOf(from: Leaf, to: Leaf): Conversion | 'same' | undefined {
  const isAlike = from.element.field_1 === to.element.field_1 && from.width === to.width;
  if (isAlike)
    return isInMicroseconds(from.element) === isInMicroseconds(to.element) ? 'same' : undefined;
  if (isInMicroseconds(from.element) && to.element.field_1 === PHYSICAL.int96) return toInt96;
  if (from.element.field_1 === PHYSICAL.int96 && isInMicroseconds(to.element)) return fromInt96;
  const isDecimal = leafType(from.element)?.kind === 'decimal';
  return isDecimal && from.width > 0 && to.width > 0 ? toOtherDecimal : undefined;
}

/** Whether `convertChunk` knows these two forms of one type. */
export function isConvertible(from: Leaf, to: Leaf): boolean {
  return conversionOf(from, to) !== undefined;
}

/** For each definition level of `from`, the level in `to`. Undefined for a NULL that `to` has no room for. */
function levelMap(from: Leaf, to: Leaf): (number | undefined)[] {
  const levels: (number | undefined)[] = [];
  let level = 0;
  from.steps.forEach((step, depth) => {
    const canEndHere = to.steps[depth] !== REQUIRED;
    if (step !== REQUIRED) levels.push(canEndHere ? level : undefined);
    if (canEndHere) level++;
  });
  return [...levels, level];
}

/** The same rows, as `to` stores them. Only the engine can rewrite a value that does not fit. */
export function convertChunk(chunk: DecodedChunk, from: Leaf, to: Leaf): DecodedChunk {
  if (from.form === to.form) return chunk;
  const map = levelMap(from, to);
  const definitions = chunk.definitions && {
    ...chunk.definitions,
    levels: chunk.definitions.levels.map((level) => {
      check(map[level] !== undefined);
      return map[level];
    }),
  };
  const convert = conversionOf(from, to)!;
  if (convert === 'same') return { ...chunk, definitions };
  const converted = new Map<PlainValues, PlainValues>();
  for (const plain of new Set(chunk.pages.map(({ plain }) => plain)))
    converted.set(plain, new PlainValues(convert(plain, from, to), plain.count, to.width));
  const pages = chunk.pages.map((page) => ({ ...page, plain: converted.get(page.plain)! }));
  return { ...chunk, definitions, pages };
}
