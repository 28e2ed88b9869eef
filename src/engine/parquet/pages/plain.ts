import { Bytes, viewOf } from '../../bytes.js';
import { ForeignPages } from './format.js';

/** The size of the length that stands before a string. */
export const LENGTH_BYTES = 4;

/** Levels, like a string, have their length before them. */
export function withLength(bytes: Uint8Array): Uint8Array[] {
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32LE(bytes.length);
  return [length, bytes];
}

function offsetsOf(view: DataView, size: number, count: number): Int32Array {
  const offsets = new Int32Array(count + 1);
  for (let index = 1, offset = 0; index <= count; index++) {
    const length = view.getInt32(offset, true);
    if (length < 0 || length > size) throw new ForeignPages();
    offsets[index] = offset += LENGTH_BYTES + length;
  }
  return offsets;
}

/** Values in Parquet's PLAIN encoding. They are moved as bytes, and never interpreted. */
export class PlainValues {
  readonly memory: Bytes;
  readonly offsets?: Int32Array;

  constructor(
    readonly bytes: Buffer,
    readonly count: number,
    readonly width: number,
  ) {
    this.memory = new Bytes(bytes);
    this.offsets = width === 0 ? offsetsOf(this.memory.view, bytes.length, count) : undefined;
    if (this.offsetOf(count) > bytes.length) throw new ForeignPages();
  }

  offsetOf(index: number): number {
    return this.offsets ? this.offsets[index]! : index * this.width;
  }

  /** Gives the offset in `target` after the copy. */
  copy(start: number, end: number, target: Bytes, at: number): number {
    const from = this.offsetOf(start);
    const length = this.offsetOf(end) - from;
    this.memory.copy(from, length, target, at);
    return at + length;
  }
}

// One multiplication spreads four bits over the bytes of a word, and another gathers them.
const spread = (bits: number): number => Math.imul(bits, 0x00204081) & 0x01010101;
const gathered = (word: number): number => Math.imul(word, 0x01020408) >>> 24;

function spreadAll(bits: DataView, size: number, bytes: DataView): void {
  for (let at = 0; at < size; at++) {
    bytes.setInt32(at * 8, spread(bits.getUint8(at) & 0xf), true);
    bytes.setInt32(at * 8 + 4, spread(bits.getUint8(at) >> 4), true);
  }
}

function gatherAll(bytes: DataView, size: number, bits: Buffer): void {
  for (let at = 0; at < size; at++)
    bits[at] =
      gathered(bytes.getInt32(at * 8, true)) | (gathered(bytes.getInt32(at * 8 + 4, true)) << 4);
}

/** A byte for each of the bits in which booleans are stored. */
export function unpackBooleans(bits: Uint8Array, count: number): Buffer {
  const size = Math.ceil(count / 8);
  if (size > bits.length) throw new ForeignPages();
  const bytes = Buffer.allocUnsafe(size * 8);
  spreadAll(viewOf(bits), size, viewOf(bytes));
  return bytes.subarray(0, count);
}

/** Each byte is 0 or 1. */
export function packBooleans(bytes: Uint8Array): Buffer {
  const bits = Buffer.alloc(Math.ceil(bytes.length / 8));
  const whole = bytes.length >> 3;
  gatherAll(viewOf(bytes), whole, bits);
  for (let at = whole * 8; at < bytes.length; at++) bits[whole]! |= bytes[at]! << (at & 7);
  return bits;
}
