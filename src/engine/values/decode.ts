import { isAscii } from 'node:buffer';
import type { DataChunk, Vector } from '@duckdb/node-bindings';
import { arrayOf, isInterval, mapOf, STRING, structOf } from '../../protocol/types.js';
import type { DataType, DecimalType } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { column } from '../../sql/expression.js';
import { named, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { duckdb } from '../engine.js';
import { formatDate, formatDecimal, formatTimestamp } from './text.js';

/** BIGINT is `bigint`; DECIMAL, DATE, timestamps, intervals and VARIANT (as JSON) are strings. */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | Value[]
  | Map<Value, Value>
  | { [field: string]: Value };

/** Rebuilds a type with `change` applied to each part that is not nested. */
export function mapLeafTypes(type: DataType, change: (leaf: DataType) => DataType): DataType {
  if (type.kind === 'array') return arrayOf(mapLeafTypes(type.element, change));
  if (type.kind === 'map')
    return mapOf(mapLeafTypes(type.key, change), mapLeafTypes(type.value, change));
  if (type.kind === 'struct')
    return structOf(
      type.fields.map((member) => ({ ...member, type: mapLeafTypes(member.type, change) })),
    );
  return change(type);
}

/** Has the engine print the types that JavaScript has no value for. */
export function presented(plan: Plan): Plan {
  const shown = (type: DataType): DataType =>
    mapLeafTypes(type, (leaf) => (leaf.kind === 'variant' || isInterval(leaf) ? STRING : leaf));
  const items = plan.output.map((attribute) =>
    named(attribute.name, castTo(column(attribute), shown(attribute.type), 'json')),
  );
  return items.some(({ expression }) => expression.kind === 'cast') ? project(plan, items) : plan;
}

interface TypedArrayConstructor<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBufferLike, offset: number, length: number): T;
}

/** A view of a vector's own memory, valid while its chunk is. */
export function vectorData<T>(
  vector: Vector,
  constructor: TypedArrayConstructor<T>,
  length: number,
): T {
  const bytes = duckdb().vector_get_data(vector, length * constructor.BYTES_PER_ELEMENT);
  return new constructor(bytes.buffer, bytes.byteOffset, length);
}

/** One bit a row, set where it is not NULL; null if no row is. */
export function vectorValidity(vector: Vector, count: number): Uint8Array | null {
  return duckdb().vector_get_validity(vector, Math.ceil(count / 64) * 8);
}

export function isValid(validity: Uint8Array | null, row: number): boolean {
  return !validity || (validity[row >> 3]! & (1 << (row & 7))) !== 0;
}

export const STRING_HEADER_BYTES = 16;
export const MAX_INLINE_BYTES = 12;
/** Less than a page, so that every byte of a span is mapped memory. */
const MAX_SPAN_GAP = 256;
const MAX_SPAN_BYTES = 1 << 24;

/**
 * Visits each string's bytes. A short string sits in its header and a long one behind a pointer;
 * neighbours in memory are fetched as one span, since each fetch is a slow native call.
 */
export function visitBytes(
  vector: Vector,
  count: number,
  visit: (row: number, span: Buffer, start: number, end: number) => void,
): void {
  const validity = vectorValidity(vector, count);
  const words = vectorData(vector, Uint32Array, count * 4);
  const headers = Buffer.from(words.buffer, words.byteOffset, words.byteLength);
  const lengthOf = (row: number): number => (isValid(validity, row) ? words[row * 4]! : -1);
  const addressOf = (row: number): number => words[row * 4 + 2]! + words[row * 4 + 3]! * 2 ** 32;
  let span: Buffer = headers;
  let spanStart = 0;
  let spanEnd = 0;
  for (let row = 0; row < count; row++) {
    const length = lengthOf(row);
    const header = row * STRING_HEADER_BYTES;
    if (length <= MAX_INLINE_BYTES) {
      if (length >= 0) visit(row, headers, header + 4, header + 4 + length);
      continue;
    }
    const address = addressOf(row);
    if (address < spanStart || address + length > spanEnd) {
      [spanStart, spanEnd] = [address, address + length];
      for (let next = row + 1; next < count && spanEnd - spanStart < MAX_SPAN_BYTES; next++) {
        if (lengthOf(next) <= MAX_INLINE_BYTES) continue;
        const gap = addressOf(next) - spanEnd;
        if (gap < 0 || gap > MAX_SPAN_GAP) break;
        spanEnd += gap + lengthOf(next);
      }
      const bytes = duckdb().get_data_from_pointer(
        words.buffer as ArrayBuffer,
        words.byteOffset + header + 8,
        spanEnd - spanStart,
      );
      span = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    visit(row, span, address - spanStart, address - spanStart + length);
  }
}

function decodeStrings(vector: Vector, count: number): Value[] {
  const values = new Array<Value>(count).fill(null);
  const wholeSpans = new Map<Buffer, string | undefined>();
  visitBytes(vector, count, (row, span, start, end) => {
    // Slicing one decoded span is several times faster than decoding each string.
    if (!wholeSpans.has(span))
      wholeSpans.set(span, isAscii(span) ? span.toString('latin1') : undefined);
    values[row] = wholeSpans.get(span)?.slice(start, end) ?? span.toString('utf8', start, end);
  });
  return values;
}

/** The shortest decimal that is this FLOAT, so that 1.1 comes back as 1.1. */
export function shortestFloat(value: number): number {
  for (let digits = 6; digits < 10 && value !== 0; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return value;
}

type Reader = (row: number) => Value;

export function unscaledReader(
  vector: Vector,
  { precision }: DecimalType,
  count: number,
): (row: number) => number | bigint {
  if (precision > 18) {
    const halves = vectorData(vector, BigInt64Array, count * 2);
    return (row) => (halves[row * 2 + 1]! << 64n) | BigInt.asUintN(64, halves[row * 2]!);
  }
  const data =
    precision > 9
      ? vectorData(vector, BigInt64Array, count)
      : precision > 4
        ? vectorData(vector, Int32Array, count)
        : vectorData(vector, Int16Array, count);
  return (row) => data[row]!;
}

/** Sets a property whatever its name, `__proto__` included. */
export function setMember(object: Record<string, Value>, name: string, value: Value): void {
  if (name === '__proto__')
    Object.defineProperty(object, name, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  else object[name] = value;
}

function nestedReader(vector: Vector, type: DataType, count: number): Reader {
  const api = duckdb();
  const members = (parent: Vector, types: readonly DataType[], length: number): Value[][] =>
    types.map((member, index) =>
      decodeVector(api.struct_vector_get_child(parent, index), member, length),
    );
  if (type.kind === 'struct') {
    const columns = members(
      vector,
      type.fields.map((member) => member.type),
      count,
    );
    return (row) => {
      const object = {};
      type.fields.forEach(({ name }, index) => setMember(object, name, columns[index]![row]!));
      return object;
    };
  }
  const entries = vectorData(vector, Uint32Array, count * 4);
  const slice = (items: Value[], row: number): Value[] =>
    items.slice(entries[row * 4], entries[row * 4]! + entries[row * 4 + 2]!);
  const [child, size] = [api.list_vector_get_child(vector), api.list_vector_get_size(vector)];
  if (type.kind === 'map') {
    const [keys, values] = members(child, [type.key, type.value], size) as [Value[], Value[]];
    return (row) =>
      new Map(slice(keys, row).map((key, index) => [key, values[entries[row * 4]! + index]!]));
  }
  const elements = type.kind === 'array' ? decodeVector(child, type.element, size) : [];
  return (row) => slice(elements, row);
}

function readerFor(vector: Vector, type: DataType, count: number): Reader {
  const read = <T extends Value>(
    constructor: TypedArrayConstructor<ArrayLike<T>>,
    convert?: (value: T) => Value,
  ): Reader => {
    const data = vectorData(vector, constructor, count);
    return convert ? (row) => convert(data[row]!) : (row) => data[row]!;
  };
  switch (type.kind) {
    case 'boolean':
      return read<number>(Uint8Array, Boolean);
    case 'byte':
      return read(Int8Array);
    case 'short':
      return read(Int16Array);
    case 'integer':
      return read(Int32Array);
    case 'long':
      return read(BigInt64Array);
    case 'float':
      return read(Float32Array, shortestFloat);
    case 'double':
      return read(Float64Array);
    case 'date':
      return read(Int32Array, formatDate);
    case 'timestamp':
      return read<bigint>(BigInt64Array, (micros) => formatTimestamp(micros, 'Z'));
    case 'timestamp_ntz':
      return read<bigint>(BigInt64Array, formatTimestamp);
    case 'decimal': {
      const unscaled = unscaledReader(vector, type, count);
      return (row) => formatDecimal(unscaled(row), type.scale);
    }
    case 'void':
      return () => null;
    default:
      return nestedReader(vector, type, count);
  }
}

function decodeVector(vector: Vector, type: DataType, count: number): Value[] {
  if (count === 0) return [];
  if (type.kind === 'string') return decodeStrings(vector, count);
  const values = new Array<Value>(count).fill(null);
  if (type.kind === 'binary') {
    visitBytes(
      vector,
      count,
      (row, span, start, end) => (values[row] = new Uint8Array(span.subarray(start, end))),
    );
    return values;
  }
  const validity = vectorValidity(vector, count);
  const read = readerFor(vector, type, count);
  for (let row = 0; row < count; row++) if (isValid(validity, row)) values[row] = read(row);
  return values;
}

export function decodeChunk(chunk: DataChunk, types: readonly DataType[]): Value[][] {
  const count = duckdb().data_chunk_get_size(chunk);
  return types.map((type, index) =>
    decodeVector(duckdb().data_chunk_get_vector(chunk, index), type, count),
  );
}

export function toRows(columns: readonly Value[][]): Value[][] {
  return (columns[0] ?? []).map((_, row) => columns.map((values) => values[row]!));
}
