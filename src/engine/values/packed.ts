// Values laid out by column, which is how both the engine and Parquet pages take them.
import { isAscii, isUtf8 } from 'node:buffer';
import type { DataType } from '../../protocol/types.js';
import type { Physical } from './physical.js';
import { bitmapOf } from './vectors.js';

/** Values end to end, as in Arrow. */
export interface PackedBytes {
  readonly bytes: Buffer;
  /** Where each value starts, and then where the last one ends. */
  readonly offsets: Int32Array;
}

/** Whether each value is UTF-8. */
export function isText({ bytes, offsets }: PackedBytes): boolean {
  const splitsCharacter = (offset: number): boolean => (bytes[offset] ?? 0) >> 6 === 0b10;
  return isAscii(bytes) || (isUtf8(bytes) && !offsets.some(splitsCharacter));
}

export interface PackedLists {
  readonly offsets: Int32Array;
  /** Those of a map are its entries, with two members. */
  readonly items: VectorValues;
}

type Content =
  | { readonly data: ArrayBufferView }
  | PackedBytes
  | { readonly members: readonly VectorValues[] }
  | PackedLists
  /** Strings or binaries that are too long to join. */
  | { readonly long: readonly (string | Uint8Array | null)[] };

/** Values laid out by column, as in Arrow. `data` is in the engine's layout. */
export type Packed = Content & { readonly validity?: Uint8Array };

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
function packedText(values: readonly unknown[]): Packed | undefined {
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

function packedBinary(values: readonly (Uint8Array | null)[]): Content {
  const present = values.filter((value) => value !== null);
  return present.reduce((sum, { length }) => sum + length, 0) > MAX_JOINED_LENGTH
    ? { long: values }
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

function memberOf(records: readonly (Physical[] | null)[], index: number): Physical[] {
  const values = new Array<Physical>(records.length).fill(null);
  for (let row = 0; row < records.length; row++) {
    const record = records[row];
    if (record) values[row] = record[index]!;
  }
  return values;
}

function membersOf(records: readonly (Physical[] | null)[], count: number): Content {
  return { members: Array.from({ length: count }, (_, index) => memberOf(records, index)) };
}

function contentOf(type: DataType, values: readonly Physical[]): Content {
  const lists = values as readonly (Physical[] | null)[];
  switch (type.kind) {
    case 'string':
    case 'variant':
      return packedText(values) ?? { long: values as readonly string[] };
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

export function packed(type: DataType, values: VectorValues): Packed {
  if (ArrayBuffer.isView(values)) return { data: values };
  return 'length' in values ? { validity: validityOf(values), ...contentOf(type, values) } : values;
}

function fillIntegers(values: readonly unknown[], data: Int32Array): boolean {
  for (let row = 0; row < data.length; row++) {
    const value = values[row];
    if (typeof value !== 'number' || (data[row] = value | 0) !== value) return false;
  }
  return true;
}

function fillDoubles(values: readonly unknown[], data: Float64Array): boolean {
  for (let row = 0; row < data.length; row++) {
    const value = values[row];
    if (typeof value !== 'number') return false;
    data[row] = value;
  }
  return true;
}

function fillLongs(values: readonly unknown[], data: BigInt64Array): boolean {
  for (let row = 0; row < data.length; row++) {
    const value = values[row];
    if (typeof value !== 'bigint' || BigInt.asIntN(64, value) !== value) return false;
    data[row] = value;
  }
  return true;
}

/** Packs a caller's values in one pass, if they are all plainly of the type and so need no conversion. */
export function packedAsGiven(type: DataType, values: readonly unknown[]): Packed | undefined {
  const filled = <T extends ArrayBufferView>(
    data: T,
    fill: (values: readonly unknown[], data: T) => boolean,
  ): Packed | undefined => (fill(values, data) ? { data } : undefined);
  switch (type.kind) {
    case 'string':
      return packedText(values);
    case 'integer':
      return filled(new Int32Array(values.length), fillIntegers);
    case 'double':
      return filled(new Float64Array(values.length), fillDoubles);
    case 'long':
      return filled(new BigInt64Array(values.length), fillLongs);
    default:
      return undefined;
  }
}
