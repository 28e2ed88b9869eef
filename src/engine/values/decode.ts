import { isAscii } from 'node:buffer';
import type { DataChunk, Vector } from '@duckdb/node-bindings';
import { arrayOf, isInterval, mapOf, STRING, structOf } from '../../protocol/types.js';
import type { DataType, DecimalType } from '../../protocol/types.js';
import { castTo } from '../../sql/coercion.js';
import { column } from '../../sql/expression.js';
import { named, project } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { duckdb } from '../engine.js';
import type { PackedBytes } from './packed.js';
import { readBytes } from './string-vectors.js';
import { formatDate, formatDecimal, formatTimestamp, shortestFloat } from './text.js';
import { isValid, vectorData, vectorValidity } from './vectors.js';
import type { TypedArrayConstructor } from './vectors.js';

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

/** Far below the longest string that JavaScript allows. */
const DECODED_BYTES = 16 << 20;

type Reader = (row: number) => Value;

const RECENT_STRINGS = 64;
const MAX_SHARED_LENGTH = 12;

function spells(bytes: Buffer, start: number, end: number, text: string): boolean {
  if (text.length !== end - start) return false;
  for (let at = text.length - 1; at >= 0; at--)
    if (text.charCodeAt(at) !== bytes[start + at]) return false;
  return true;
}

function bytesReader({ bytes, offsets }: PackedBytes, type: DataType): Reader {
  if (type.kind === 'binary')
    return (row) => new Uint8Array(bytes.subarray(offsets[row], offsets[row + 1]));
  if (!isAscii(bytes)) return (row) => bytes.toString('utf8', offsets[row], offsets[row + 1]);
  // Slicing one decoded text is several times faster than decoding each string.
  const text = bytes.toString('latin1');
  // Values that repeat share one string, as the garbage collector would copy each of their own twice.
  const recent = new Array<string>(RECENT_STRINGS).fill('');
  return (row) => {
    const start = offsets[row]!;
    const end = offsets[row + 1]!;
    if (end === start || end - start > MAX_SHARED_LENGTH) return text.slice(start, end);
    const hash = 31 * (end - start) + 7 * bytes[start]! + 13 * bytes[(start + end) >> 1]!;
    const slot = (hash + bytes[end - 1]!) & (RECENT_STRINGS - 1);
    const known = recent[slot]!;
    return spells(bytes, start, end, known) ? known : (recent[slot] = text.slice(start, end));
  };
}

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

/** Gives a function that turns columns into objects with these keys, of which `__proto__` may be one. */
export function objectMaker(
  names: readonly string[],
): (columns: readonly Value[][], count: number) => Record<string, Value>[] {
  // Copies of one template share a shape, which keeps the stores fast however many keys there are.
  const template: Record<string, Value> = Object.fromEntries(names.map((name) => [name, null]));
  return (columns, count) => {
    const objects: Record<string, Value>[] = [];
    for (let row = 0; row < count; row++) objects.push({ ...template });
    columns.forEach((values, index) => {
      const name = names[index]!;
      for (let row = 0; row < count; row++) objects[row]![name] = values[row]!;
    });
    return objects;
  };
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
    const objects = objectMaker(type.fields.map(({ name }) => name))(columns, count);
    return (row) => objects[row]!;
  }
  const entries = vectorData(vector, Uint32Array, count * 4);
  const [child, size] = [api.list_vector_get_child(vector), api.list_vector_get_size(vector)];
  if (type.kind === 'map') {
    const [keys, values] = members(child, [type.key, type.value], size) as [Value[], Value[]];
    return (row) => {
      const map = new Map<Value, Value>();
      const start = entries[row * 4]!;
      for (let at = start; at < start + entries[row * 4 + 2]!; at++)
        map.set(keys[at]!, values[at]!);
      return map;
    };
  }
  const elements = type.kind === 'array' ? decodeVector(child, type.element, size) : [];
  return (row) => elements.slice(entries[row * 4], entries[row * 4]! + entries[row * 4 + 2]!);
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
  const values = new Array<Value>(count).fill(null);
  const validity = vectorValidity(vector, count);
  const fill = (first: number, end: number, read: Reader): void => {
    for (let row = first; row < end; row++)
      if (isValid(validity, row)) values[row] = read(row - first);
  };
  if (type.kind !== 'string' && type.kind !== 'binary')
    fill(0, count, readerFor(vector, type, count));
  else
    for (let first = 0, end; first < count; first = end) {
      const packed = readBytes(vector, count, first, DECODED_BYTES);
      end = first + packed.offsets.length - 1;
      fill(first, end, bytesReader(packed, type));
    }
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
