// Values into the engine's vectors.
import type { Vector } from '@duckdb/node-bindings';
import { childTypes } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { duckdb } from '../engine.js';
import type { Physical } from './physical.js';
import { writeBytes } from './string-vectors.js';
import type { PackedBytes } from './string-vectors.js';
import { bitmapOf, copyInto } from './vectors.js';

type Content =
  | { readonly data: ArrayBufferView }
  | PackedBytes
  | { readonly members: readonly VectorValues[] }
  | { readonly offsets: Int32Array; readonly items: VectorValues };

/** Values laid out by column, as in Arrow. `data` is in the engine's layout. */
type Packed = Content & { readonly validity?: Uint8Array };

/** What one vector takes. A typed array must be in the engine's layout, and has no NULLs. */
export type VectorValues = readonly Physical[] | ArrayBufferView | Packed;

/** Values that are longer than this together are few enough to hand over one by one. */
const MAX_JOINED_LENGTH = 16 << 20;

function validityOf(values: readonly unknown[]): Uint8Array | undefined {
  return values.includes(null) ? bitmapOf(values.length, (row) => values[row] !== null) : undefined;
}

function offsetsOf<T>(values: readonly (T | null)[], lengthOf: (value: T) => number): Int32Array {
  const offsets = new Int32Array(values.length + 1);
  values.forEach((value, row) => {
    offsets[row + 1] = offsets[row]! + (value === null ? 0 : lengthOf(value));
  });
  return offsets;
}

/**
 * Undefined unless each value is NULL or well-formed text, and they are short enough to join. Text
 * in ASCII is checked as a whole, since looking into a string that was concatenated makes a copy of it.
 */
export function packedText(values: readonly unknown[]): Packed | undefined {
  const offsets = new Int32Array(values.length + 1);
  for (let row = 0, length = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === 'string') length += value.length;
    else if (value !== null) return undefined;
    if (length > MAX_JOINED_LENGTH) return undefined;
    offsets[row + 1] = length;
  }
  const texts = values as readonly (string | null)[];
  const [bytes, validity] = [Buffer.from(texts.join('')), validityOf(texts)];
  if (bytes.length === offsets.at(-1)) return { validity, bytes, offsets };
  return texts.every((text) => text?.isWellFormed() ?? true)
    ? { validity, bytes, offsets: offsetsOf(texts, (text) => Buffer.byteLength(text)) }
    : undefined;
}

function packedBinary(values: readonly (Uint8Array | null)[]): PackedBytes | undefined {
  const present = values.filter((value) => value !== null);
  return present.reduce((sum, { length }) => sum + length, 0) > MAX_JOINED_LENGTH
    ? undefined
    : { bytes: Buffer.concat(present), offsets: offsetsOf(values, ({ length }) => length) };
}

function longs(values: readonly (bigint | number | null)[]): BigInt64Array {
  const data = new BigInt64Array(values.length);
  const words = new Int32Array(data.buffer);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] ?? 0;
    if (typeof value === 'bigint') data[row] = value;
    else {
      words[row * 2] = value;
      words[row * 2 + 1] = Math.floor(value / 2 ** 32);
    }
  }
  return data;
}

function wideDecimals(values: readonly (bigint | null)[]): BigInt64Array {
  const halves = new BigInt64Array(values.length * 2);
  values.forEach((value, row) => {
    halves[row * 2] = value ?? 0n;
    halves[row * 2 + 1] = (value ?? 0n) >> 64n;
  });
  return halves;
}

function fixedWidthData(type: DataType, values: readonly Physical[]): ArrayBufferView {
  const numbers = <T extends { [index: number]: number }>(data: T): T => {
    for (let row = 0; row < values.length; row++) data[row] = Number(values[row]);
    return data;
  };
  const { length } = values;
  const precision = type.kind === 'decimal' ? type.precision : undefined;
  if (type.kind === 'double') return numbers(new Float64Array(length));
  if (type.kind === 'float') return numbers(new Float32Array(length));
  if (type.kind === 'boolean' || type.kind === 'byte') return numbers(new Int8Array(length));
  if (type.kind === 'short' || (precision && precision <= 4))
    return numbers(new Int16Array(length));
  if (
    ['integer', 'date', 'yearMonthInterval', 'void'].includes(type.kind) ||
    (precision && precision <= 9)
  )
    return numbers(new Int32Array(length));
  return precision && precision > 18 ? wideDecimals(values as bigint[]) : longs(values as bigint[]);
}

function membersOf(records: readonly (Physical[] | null)[], count: number): Content {
  const member = (index: number): Physical[] => records.map((record) => record?.[index] ?? null);
  return { members: Array.from({ length: count }, (_, index) => member(index)) };
}

/** Undefined for strings that are too long to join. */
function contentOf(type: DataType, values: readonly Physical[]): Content | undefined {
  const lists = values as readonly (Physical[] | null)[];
  switch (type.kind) {
    case 'string':
    case 'variant':
      return packedText(values);
    case 'binary':
      return packedBinary(values as readonly (Uint8Array | null)[]);
    case 'struct':
      return membersOf(lists, type.fields.length);
    case 'array':
    case 'map': {
      const items: Physical[] = [];
      for (const list of lists) for (const item of list ?? []) items.push(item);
      return {
        offsets: offsetsOf(lists, ({ length }) => length),
        items: type.kind === 'map' ? membersOf(items as Physical[][], 2) : items,
      };
    }
    default:
      return { data: fixedWidthData(type, values) };
  }
}

function writeValidity(vector: Vector, bits: Uint8Array | undefined): void {
  if (!bits) return;
  duckdb().vector_ensure_validity_writable(vector);
  duckdb().copy_data_to_vector_validity(vector, 0, bits.buffer as ArrayBuffer, 0, bits.length);
}

function writeLists(
  vector: Vector,
  type: DataType,
  offsets: Int32Array,
  items: VectorValues,
): void {
  const api = duckdb();
  // Each list is an offset and a length, of two words each.
  const entries = new Uint32Array((offsets.length - 1) * 4);
  for (let row = 0; row + 1 < offsets.length; row++) {
    entries[row * 4] = offsets[row]!;
    entries[row * 4 + 2] = offsets[row + 1]! - offsets[row]!;
  }
  copyInto(vector, entries);
  const count = offsets.at(-1)!;
  api.list_vector_reserve(vector, count);
  api.list_vector_set_size(vector, count);
  // The entries of a map are structs, whose members are the map's own child types.
  if (count > 0)
    writeVector(
      api.list_vector_get_child(vector),
      type.kind === 'array' ? type.element : type,
      items,
    );
}

function writePacked(vector: Vector, type: DataType, packed: Packed): void {
  if ('data' in packed) copyInto(vector, packed.data);
  else if ('bytes' in packed) writeBytes(vector, packed);
  else if ('items' in packed) writeLists(vector, type, packed.offsets, packed.items);
  else
    childTypes(type).forEach((member, index) =>
      writeVector(duckdb().struct_vector_get_child(vector, index), member, packed.members[index]!),
    );
  writeValidity(vector, packed.validity);
}

export function writeVector(vector: Vector, type: DataType, values: VectorValues): void {
  if (ArrayBuffer.isView(values)) return copyInto(vector, values);
  if (!('length' in values)) return writePacked(vector, type, values);
  const content = contentOf(type, values);
  if (content) return writePacked(vector, type, { validity: validityOf(values), ...content });
  values.forEach((value, row) => {
    if (value !== null)
      duckdb().vector_assign_string_element_len(vector, row, Buffer.from(value as string));
  });
  writeValidity(vector, validityOf(values));
}
