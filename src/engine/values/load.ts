import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Vector } from '@duckdb/node-bindings';
import { STRING } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';
import { castSql } from '../emit/casts.js';
import { sqlType } from '../emit/quote.js';
import { once } from '../emit/variables.js';
import { duckdb } from '../engine.js';
import { translateError } from '../errors.js';
import { storedRows } from '../job.js';
import type { Job, StoredRows } from '../job.js';
import { mapLeafTypes, MAX_INLINE_BYTES, STRING_HEADER_BYTES, vectorData } from './decode.js';
import type { Physical } from './physical.js';

/** One column's values. A typed array must already be in the engine's layout, and has no NULLs. */
export type ColumnValues = readonly Physical[] | Int32Array | BigInt64Array | Float64Array;

const CHUNK_ROWS = 2048;
const MAX_JOINED_LENGTH = 1 << 24;

function copyInto(vector: Vector, data: ArrayBufferView): void {
  duckdb().copy_data_to_vector(
    vector,
    0,
    data.buffer as ArrayBuffer,
    data.byteOffset,
    data.byteLength,
  );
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
  const isWide = precision !== undefined && precision > 18;
  const data = new BigInt64Array(isWide ? length * 2 : length);
  for (let row = 0; row < length; row++) {
    const value = (values[row] ?? 0n) as bigint;
    if (isWide) data.set([value, value >> 64n], row * 2);
    else data[row] = value;
  }
  return data;
}

function writeValidity(vector: Vector, values: readonly Physical[]): void {
  if (!values.includes(null)) return;
  const bits = new Uint8Array(Math.ceil(values.length / 64) * 8);
  for (let row = 0; row < values.length; row++)
    if (values[row] !== null) bits[row >> 3]! |= 1 << (row & 7);
  duckdb().vector_ensure_validity_writable(vector);
  duckdb().copy_data_to_vector_validity(vector, 0, bits.buffer, 0, bits.length);
}

/** All the values' bytes, end to end, and each one's length. */
function joinBytes(values: readonly (string | Uint8Array | null)[]): {
  bytes: Buffer;
  lengths: number[];
} {
  if (values.some((value) => value instanceof Uint8Array)) {
    return {
      bytes: Buffer.concat(values.filter((value) => value instanceof Uint8Array)),
      lengths: values.map((value) => value?.length ?? 0),
    };
  }
  const text = values.join('');
  const bytes = Buffer.from(text);
  const isAscii = bytes.length === text.length;
  return {
    bytes,
    lengths: values.map((value) =>
      value === null ? 0 : isAscii ? value.length : Buffer.byteLength(value),
    ),
  };
}

/**
 * Hands the vector all the bytes as one string, then points each row's header into that. A native
 * call for each string would cost more than the rest of the load.
 */
function writeStrings(vector: Vector, values: readonly (string | Uint8Array | null)[]): void {
  if (values.reduce((sum, value) => sum + (value?.length ?? 0), 0) > MAX_JOINED_LENGTH) {
    return values.forEach(
      (value, row) =>
        value !== null &&
        duckdb().vector_assign_string_element_len(vector, row, Buffer.from(value)),
    );
  }
  const { bytes, lengths } = joinBytes(values);
  duckdb().vector_assign_string_element_len(vector, 0, bytes);
  const [, , baseLow = 0, baseHigh = 0] = vectorData(vector, Uint32Array, 4);
  const words = new Uint32Array(values.length * 4);
  const headers = new Uint8Array(words.buffer);
  for (let row = 0, offset = 0; row < lengths.length; offset += lengths[row++]!) {
    const length = lengths[row]!;
    words[row * 4] = length;
    // A short string lies in its header, and so do the first four bytes of a long one.
    const inlined = length <= MAX_INLINE_BYTES ? length : 4;
    for (let index = 0; index < inlined; index++)
      headers[row * STRING_HEADER_BYTES + 4 + index] = bytes[offset + index]!;
    if (length <= MAX_INLINE_BYTES) continue;
    words[row * 4 + 2] = baseLow + offset;
    words[row * 4 + 3] = baseHigh + Math.floor((baseLow + offset) / 2 ** 32);
  }
  copyInto(vector, words);
}

function writeMembers(
  vector: Vector,
  types: readonly DataType[],
  records: readonly Physical[],
): void {
  types.forEach((type, index) => {
    const values = records.map((record) => (record as Physical[] | null)?.[index] ?? null);
    writeVector(duckdb().struct_vector_get_child(vector, index), type, values);
  });
}

/** Writes each list's offset and length, and gives all their items. */
function writeListEntries(vector: Vector, lists: readonly Physical[]): Physical[] {
  const entries = new Uint32Array(lists.length * 4);
  const items: Physical[] = [];
  lists.forEach((list, row) => {
    entries[row * 4] = items.length;
    for (const item of (list as Physical[] | null) ?? []) items.push(item);
    entries[row * 4 + 2] = items.length - entries[row * 4]!;
  });
  copyInto(vector, entries);
  duckdb().list_vector_reserve(vector, items.length);
  duckdb().list_vector_set_size(vector, items.length);
  return items;
}

function writeVector(vector: Vector, type: DataType, values: ColumnValues): void {
  if (values.length === 0) return;
  if (ArrayBuffer.isView(values)) return copyInto(vector, values);
  const api = duckdb();
  writeValidity(vector, values);
  switch (type.kind) {
    case 'string':
    case 'variant':
    case 'binary':
      return writeStrings(vector, values as readonly (string | Uint8Array | null)[]);
    case 'struct':
      return writeMembers(
        vector,
        type.fields.map((member) => member.type),
        values,
      );
    case 'array':
    case 'map': {
      const items = writeListEntries(vector, values);
      const child = api.list_vector_get_child(vector);
      return type.kind === 'map'
        ? writeMembers(child, [type.key, type.value], items)
        : writeVector(child, type.element, items);
    }
    default:
      return copyInto(vector, fixedWidthData(type, values));
  }
}

/** Hands rows to the engine. Each batch is a list of columns, in the order of `attributes`. */
export async function loadColumns(
  job: Job,
  attributes: readonly Attribute[],
  batches: Iterable<readonly ColumnValues[]> | AsyncIterable<readonly ColumnValues[]>,
): Promise<StoredRows> {
  const api = duckdb();
  const table = job.temporaryTable();
  // A variant arrives as JSON text.
  const stagedTypes = attributes.map(({ type }) =>
    mapLeafTypes(type, (leaf) => (leaf.kind === 'variant' ? STRING : leaf)),
  );
  await job.query(
    `CREATE TABLE ${table} (${stagedTypes.map((type, index) => `p${index} ${sqlType(type)}`).join(', ')})`,
  );
  const connection = await job.engine.connect();
  const appender = api.appender_create(connection, null, table);
  const logicalTypes = attributes.map((_, index) => api.appender_column_type(appender, index));
  const chunk = api.create_data_chunk(logicalTypes);
  const translating = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      throw translateError(error);
    }
  };
  let rowCount = 0;
  try {
    for await (const columns of batches) {
      // A source that never waits would keep timers, signals and other callers from running.
      if (rowCount > 0) await nextTurn();
      job.throwIfCancelled();
      const length = columns[0]!.length;
      for (let start = 0; start < length; start += CHUNK_ROWS) {
        api.data_chunk_reset(chunk);
        api.data_chunk_set_size(chunk, Math.min(CHUNK_ROWS, length - start));
        columns.forEach((values, index) =>
          writeVector(
            api.data_chunk_get_vector(chunk, index),
            attributes[index]!.type,
            values.slice(start, start + CHUNK_ROWS),
          ),
        );
        translating(() => api.append_data_chunk(appender, chunk));
      }
      rowCount += length;
    }
  } finally {
    translating(() => api.appender_close_sync(appender));
    job.engine.recycle(connection);
  }
  const columns = attributes.map(
    ({ type }, index) =>
      `${castSql(`p${index}`, stagedTypes[index]!, type, 'json', { timeZone: 'UTC', once })} AS p${index}`,
  );
  return storedRows(`(SELECT ${columns.join(', ')} FROM ${table})`, attributes, rowCount);
}
