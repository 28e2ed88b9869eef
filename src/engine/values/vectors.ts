// The memory of the engine's vectors.
import type { Vector } from '@duckdb/node-bindings';
import { duckdb } from '../engine.js';

export interface TypedArrayConstructor<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBufferLike, offset: number, length: number): T;
}

/** A vector's data. The binding does not promise a copy, so copy what must outlive the chunk. */
export function vectorData<T>(
  vector: Vector,
  constructor: TypedArrayConstructor<T>,
  length: number,
): T {
  const bytes = duckdb().vector_get_data(vector, length * constructor.BYTES_PER_ELEMENT);
  return new constructor(bytes.buffer, bytes.byteOffset, length);
}

export function copyInto(
  vector: Vector,
  { buffer, byteOffset, byteLength }: ArrayBufferView,
): void {
  duckdb().copy_data_to_vector(vector, 0, buffer as ArrayBuffer, byteOffset, byteLength);
}

/** The engine's bitmaps are whole 64-bit words. */
const bitmapBytes = (count: number): number => Math.ceil(count / 64) * 8;

/** One bit a row, set where it is not NULL; null if no row is. Like `vectorData`, it may be a view. */
export function vectorValidity(vector: Vector, count: number): Uint8Array | null {
  return duckdb().vector_get_validity(vector, bitmapBytes(count));
}

export function isValid(validity: Uint8Array | null, row: number): boolean {
  return !validity || (validity[row >> 3]! & (1 << (row & 7))) !== 0;
}

export function bitmapOf(count: number, test: (row: number) => boolean): Uint8Array {
  const bits = new Uint8Array(bitmapBytes(count));
  for (let row = 0; row < count; row++) if (test(row)) bits[row >> 3]! |= 1 << (row & 7);
  return bits;
}
