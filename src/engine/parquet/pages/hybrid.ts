import { viewOf } from '../../bytes.js';
import { readVarInt } from '../thrift.js';
import { ForeignPages } from './format.js';

// Parquet's mix of runs and bit-packed groups, which holds levels and dictionary positions. Most of
// a rewrite's time in JavaScript is spent here, so it works on words and not on bytes.

/** A value and the bits before it in its byte must fit in one word. */
const MAX_WIDTH = 24;
const PAIR_WIDTH = 12;
const GROUP = 8;
/** Snappy shortens lesser runs as well as a run of their own would. */
const MIN_RUN = 32;
/** Some readers unpack a whole run at once. This many groups have a header of one byte. */
const MAX_GROUPS = 63;

export function bitWidth(largest: number): number {
  return 32 - Math.clz32(largest);
}

function unpack(
  bytes: Buffer,
  offset: number,
  width: number,
  into: Int32Array,
  start: number,
  end: number,
  view: DataView,
): void {
  const mask = (1 << width) - 1;
  const wordsEnd = Math.min(end, start + Math.floor(((bytes.length - offset - 4) * 8) / width));
  let index = start;
  let bit = 0;
  // Two values that start a pair fit in one word with the bits before them.
  if (width <= PAIR_WIDTH)
    for (; index + 1 < wordsEnd; index += 2, bit += 2 * width) {
      const word = view.getInt32(offset + (bit >> 3), true) >> (bit & 7);
      into[index] = word & mask;
      into[index + 1] = (word >> width) & mask;
    }
  for (; index < wordsEnd; index++, bit += width)
    into[index] = (view.getInt32(offset + (bit >> 3), true) >> (bit & 7)) & mask;
  for (; index < end; index++, bit += width) {
    const size = ((bit & 7) + width + 7) >> 3;
    into[index] = (bytes.readIntLE(offset + (bit >> 3), size) >> (bit & 7)) & mask;
  }
}

/** Fills `into`, which must start as zeros. */
export function decodeHybrid(bytes: Buffer, width: number, into: Int32Array): void {
  if (width === 0) return;
  if (width > MAX_WIDTH) throw new ForeignPages();
  const reader = { view: viewOf(bytes), offset: 0 };
  for (let start = 0, end; start < into.length; start = end) {
    const header = readVarInt(reader);
    const count = header >>> 1;
    if (header & 1) {
      end = Math.min(start + count * GROUP, into.length);
      unpack(bytes, reader.offset, width, into, start, end, reader.view);
      reader.offset += count * width;
    } else {
      end = start + count;
      into.fill(bytes.readUIntLE(reader.offset, (width + 7) >> 3), start, end);
      reader.offset += (width + 7) >> 3;
    }
  }
}

function writeRun(out: Buffer, at: number, value: number, count: number, width: number): number {
  let header = count << 1;
  for (; header > 0x7f; header >>>= 7) out[at++] = header | 0x80;
  out[at] = header;
  return out.writeUIntLE(value, at + 1, (width + 7) >> 3);
}

/** The encoding of `count` equal values. */
export function encodeRun(value: number, count: number, width: number): Buffer {
  const out = Buffer.allocUnsafe(GROUP);
  return out.subarray(0, writeRun(out, 0, value, count, width));
}

/** Writes whole groups, and up to a word beyond them. */
function pack(
  values: Int32Array,
  start: number,
  end: number,
  width: number,
  out: DataView,
  at: number,
): void {
  let word = 0;
  let used = 0;
  for (let index = start; index < end; index++) {
    let value = values[index]!;
    let size = width;
    if (width <= PAIR_WIDTH && index + 1 < end) {
      value |= values[++index]! << width;
      size += width;
    }
    word |= value << used;
    used += size;
    if (used >= 32) {
      out.setInt32(at, word, true);
      at += 4;
      used -= 32;
      word = value >> (size - used);
    }
  }
  out.setInt32(at, word, true);
}

function runEnd(values: Int32Array, start: number): number {
  const value = values[start];
  let end = start + 1;
  while (end < values.length && values[end] === value) end++;
  return end;
}

function startsRun(values: Int32Array, start: number): boolean {
  const last = start + MIN_RUN - 1;
  return last < values.length && values[last] === values[start] && runEnd(values, start) > last;
}

/** `width` is at least 1. The result starts with `prefix`. */
export function encodeHybrid(values: Int32Array, width: number, prefix?: Uint8Array): Buffer {
  const start = prefix?.length ?? 0;
  const out = Buffer.alloc(start + Math.ceil(values.length / GROUP) * (width + 1) + GROUP);
  if (prefix) out.set(prefix);
  return out.subarray(0, writeHybrid(values, width, out, viewOf(out), start));
}

function writeHybrid(
  values: Int32Array,
  width: number,
  out: Buffer,
  view: DataView,
  at: number,
): number {
  for (let start = 0; start < values.length;) {
    let groups = 0;
    let end = start;
    for (; groups < MAX_GROUPS && end < values.length && !startsRun(values, end); end += GROUP)
      groups++;
    if (groups > 0) {
      out[at] = (groups << 1) | 1;
      pack(values, start, Math.min(end, values.length), width, view, at + 1);
      at += 1 + groups * width;
    } else {
      end = runEnd(values, start);
      at = writeRun(out, at, values[start]!, end - start, width);
    }
    start = end;
  }
  return at;
}
