import { ForeignPages } from './format.js';

/** The size of the length that stands before a string. */
export const LENGTH_BYTES = 4;
/** Fewer bytes are copied sooner by a loop than by a call. */
const SHORT_COPY = 64;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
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
  readonly view: DataView;
  readonly offsets?: Int32Array;

  constructor(
    readonly bytes: Buffer,
    readonly count: number,
    private readonly width: number,
  ) {
    this.view = viewOf(bytes);
    this.offsets = width === 0 ? offsetsOf(this.view, bytes.length, count) : undefined;
    if (this.offsetOf(count) > bytes.length) throw new ForeignPages();
  }

  offsetOf(index: number): number {
    return this.offsets ? this.offsets[index]! : index * this.width;
  }

  /** Gives the offset in `target` after the copy. */
  copy(start: number, end: number, target: Buffer, at: number): number {
    const { bytes } = this;
    const from = this.offsetOf(start);
    const length = this.offsetOf(end) - from;
    if (length > SHORT_COPY)
      target.set(new Uint8Array(bytes.buffer, bytes.byteOffset + from, length), at);
    else for (let index = 0; index < length; index++) target[at + index] = bytes[from + index]!;
    return at + length;
  }
}

/** A byte for each of the bits in which booleans are stored. */
export function unpackBooleans(bits: Buffer, count: number): Buffer {
  if (count > bits.length * 8) throw new ForeignPages();
  const bytes = Buffer.allocUnsafe(count);
  for (let index = 0; index < count; index++) bytes[index] = (bits[index >> 3]! >> (index & 7)) & 1;
  return bytes;
}

export function packBooleans(bytes: Buffer): Buffer {
  const bits = Buffer.alloc((bytes.length + 7) >> 3);
  for (let index = 0; index < bytes.length; index++)
    bits[index >> 3]! |= bytes[index]! << (index & 7);
  return bits;
}
