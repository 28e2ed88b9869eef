// The engine gives each string or binary value a header of four words: its length, and then either
// its bytes, if they fit, or its first four and a pointer. A native call for each value would cost
// more than all the rest of a transfer, so whole vectors are read and written here.
import type { Vector } from '@duckdb/node-bindings';
import { Bytes, viewOf } from '../bytes.js';
import { duckdb } from '../engine.js';
import type { PackedBytes } from './packed.js';
import { copyInto, isValid, vectorData, vectorValidity } from './vectors.js';

const HEADER_WORDS = 4;
const MAX_INLINE_BYTES = 12;
/** Less than a page, so that every byte of a span is mapped memory. */
const MAX_SPAN_GAP = 256;
const MAX_SPAN_BYTES = 16 << 20;

const addressIn = (headers: Uint32Array, row: number): number =>
  headers[row * HEADER_WORDS + 2]! + headers[row * HEADER_WORDS + 3]! * 2 ** 32;

/** The memory of a long value, and of the long ones after it that lie close behind. */
function spanFrom(headers: Uint32Array, offsets: Int32Array, first: number): Uint8Array {
  const start = addressIn(headers, first);
  let end = start;
  for (let row = first; row + 1 < offsets.length && end - start < MAX_SPAN_BYTES; row++) {
    const length = offsets[row + 1]! - offsets[row]!;
    if (length <= MAX_INLINE_BYTES) continue;
    const gap = addressIn(headers, row) - end;
    if (gap < 0 || gap > MAX_SPAN_GAP) break;
    end += gap + length;
  }
  const pointer = headers.byteOffset + (first * HEADER_WORDS + 2) * 4;
  return duckdb().get_data_from_pointer(headers.buffer as ArrayBuffer, pointer, end - start);
}

function gather(headers: Uint32Array, offsets: Int32Array): Buffer {
  const total = offsets.at(-1)!;
  // A short value is copied with the rest of its header, which the next value then overwrites.
  const bytes = Buffer.allocUnsafeSlow(total + MAX_INLINE_BYTES).fill(0, total);
  const target = new Bytes(bytes);
  let span: Uint8Array = bytes.subarray(0, 0);
  let [source, spanStart] = [target, 0];
  for (let row = 0; row + 1 < offsets.length; row++) {
    const to = offsets[row]!;
    const length = offsets[row + 1]! - to;
    if (length <= MAX_INLINE_BYTES) {
      for (let word = 0; word * 4 < length; word++)
        target.view.setUint32(to + word * 4, headers[row * HEADER_WORDS + 1 + word]!, true);
      continue;
    }
    let from = addressIn(headers, row) - spanStart;
    if (from < 0 || from + length > span.length) {
      span = spanFrom(headers, offsets, row);
      source = new Bytes(span);
      spanStart += from;
      from = 0;
    }
    source.copy(from, length, target, to);
  }
  return bytes.subarray(0, total);
}

/** A copy of the values from row `first` on: as many as fit in `limit` bytes, and at least one. */
export function readBytes(vector: Vector, size: number, first: number, limit: number): PackedBytes {
  const validity = vectorValidity(vector, size);
  const headers = vectorData(vector, Uint32Array, size * HEADER_WORDS);
  const ends = new Int32Array(size - first + 1);
  let count = 0;
  for (let row = first, total = 0; row < size; row++) {
    if (isValid(validity, row)) total += headers[row * HEADER_WORDS]!;
    if (total > limit && count > 0) break;
    ends[++count] = total;
  }
  const offsets = ends.subarray(0, count + 1);
  return { bytes: gather(headers.subarray(first * HEADER_WORDS), offsets), offsets };
}

/** Hands the vector all the bytes as one value, then points each row's header into that. */
export function writeBytes(vector: Vector, { bytes, offsets }: PackedBytes): void {
  duckdb().vector_assign_string_element_len(vector, 0, bytes);
  const headers = vectorData(vector, Uint32Array, (offsets.length - 1) * HEADER_WORDS).slice();
  const base = addressIn(headers, 0);
  const source = viewOf(bytes);
  /** Four bytes, with zeros in place of those from `end` on. */
  const wordAt = (at: number, end: number): number => {
    if (at + 4 <= end) return source.getInt32(at, true);
    let word = 0;
    for (let byte = end - 1; byte >= at; byte--) word = (word << 8) | bytes[byte]!;
    return word;
  };
  for (let row = 0, header = 0; row + 1 < offsets.length; row++, header += HEADER_WORDS) {
    const start = offsets[row]!;
    const end = offsets[row + 1]!;
    const isInline = end - start <= MAX_INLINE_BYTES;
    headers[header] = end - start;
    headers[header + 1] = wordAt(start, end);
    headers[header + 2] = isInline ? wordAt(start + 4, end) : base + start;
    headers[header + 3] = isInline ? wordAt(start + 8, end) : Math.floor((base + start) / 2 ** 32);
  }
  copyInto(vector, headers);
}
