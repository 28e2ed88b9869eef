import type { Vector } from '@duckdb/node-bindings';
import * as arrow from 'apache-arrow';
import { SiltError } from '../../errors.js';
import type { DataType } from '../../protocol/types.js';
import type { Plan } from '../../sql/plan.js';
import { duckdb } from '../engine.js';
import type { Job } from '../job.js';
import { emptyData } from './arrow-schema.js';
import type { ArrowBatches } from './arrow-schema.js';
import { unscaledReader } from './decode.js';
import { readBytes } from './string-vectors.js';
import { bitmapOf, isValid, vectorData, vectorValidity } from './vectors.js';

/** Some rows of a vector. A list's items need not lie in order in the engine, but must in Arrow. */
interface Rows {
  readonly vector: Vector;
  /** The vector's own length. */
  readonly size: number;
  /** Absent for all rows in order. */
  readonly selection?: readonly number[];
}

type Buffers = Partial<Record<'data' | 'valueOffsets' | 'child' | 'children', unknown>>;

function fixedWidthBuffers({ vector, size, selection }: Rows, width: number): Buffers {
  const bytes = vectorData(vector, Uint8Array, size * width);
  if (!selection) return { data: bytes.slice() };
  const data = new Uint8Array(selection.length * width);
  selection.forEach((row, position) =>
    data.set(bytes.subarray(row * width, (row + 1) * width), position * width),
  );
  return { data };
}

function decimalBuffers(
  { vector, size, selection }: Rows,
  type: Extract<DataType, { kind: 'decimal' }>,
  length: number,
): Buffers {
  const read = unscaledReader(vector, type, size);
  const halves = new BigInt64Array(length * 2);
  for (let position = 0; position < length; position++) {
    const value = BigInt(read(selection?.[position] ?? position));
    halves[position * 2] = value;
    halves[position * 2 + 1] = value >> 64n;
  }
  return { data: new Uint32Array(halves.buffer) };
}

/** Arrow's offsets have 32 bits. */
const MAX_BATCH_BYTES = 2 ** 31 - 1;

function stringBuffers({ vector, size, selection }: Rows): Buffers {
  const { bytes, offsets } = readBytes(vector, size, 0, MAX_BATCH_BYTES);
  if (offsets.length <= size)
    throw new SiltError(
      'UNSUPPORTED_ARROWTYPE',
      `${size} values of one column take more than the 2 GB that fit in an Arrow batch. Read them as objects.`,
    );
  if (!selection) return { data: bytes, valueOffsets: offsets };
  const pieces = selection.map((row) => bytes.subarray(offsets[row], offsets[row + 1]));
  const valueOffsets = new Int32Array(selection.length + 1);
  pieces.forEach(
    (piece, position) => (valueOffsets[position + 1] = valueOffsets[position]! + piece.length),
  );
  return { data: Buffer.concat(pieces), valueOffsets };
}

function memberData(rows: Rows, types: readonly DataType[], parent: arrow.DataType): arrow.Data[] {
  return types.map((type, index) =>
    toData(
      { ...rows, vector: duckdb().struct_vector_get_child(rows.vector, index) },
      type,
      parent.children[index]!.type,
    ),
  );
}

function listBuffers(
  { vector, size, selection }: Rows,
  type: DataType,
  target: arrow.DataType,
  length: number,
): Buffers {
  const entries = vectorData(vector, Uint32Array, size * 4);
  const validity = vectorValidity(vector, size);
  const valueOffsets = new Int32Array(length + 1);
  const picked: number[] = [];
  for (let position = 0; position < length; position++) {
    const row = selection?.[position] ?? position;
    for (let item = 0; isValid(validity, row) && item < entries[row * 4 + 2]!; item++)
      picked.push(entries[row * 4]! + item);
    valueOffsets[position + 1] = picked.length;
  }
  const isInOrder = picked.every((item, position) => item === position);
  const items = {
    vector: duckdb().list_vector_get_child(vector),
    size: isInOrder ? picked.length : duckdb().list_vector_get_size(vector),
    selection: isInOrder ? undefined : picked,
  };
  const itemType: arrow.DataType = target.children[0]!.type;
  if (type.kind === 'array') return { valueOffsets, child: toData(items, type.element, itemType) };
  const children = type.kind === 'map' ? memberData(items, [type.key, type.value], itemType) : [];
  return {
    valueOffsets,
    child: arrow.makeData({ type: itemType as arrow.Struct, length: picked.length, children }),
  };
}

function buffersOf(rows: Rows, type: DataType, target: arrow.DataType, length: number): Buffers {
  switch (type.kind) {
    case 'void':
      return {};
    case 'boolean': {
      const flags = vectorData(rows.vector, Uint8Array, rows.size);
      return {
        data: bitmapOf(length, (position) => flags[rows.selection?.[position] ?? position] !== 0),
      };
    }
    case 'decimal':
      return decimalBuffers(rows, type, length);
    case 'string':
    case 'binary':
      return stringBuffers(rows);
    case 'struct':
      return {
        children: memberData(
          rows,
          type.fields.map((member) => member.type),
          target,
        ),
      };
    case 'array':
    case 'map':
      return listBuffers(rows, type, target, length);
    default:
      return fixedWidthBuffers(rows, (target.ArrayType as typeof Int32Array).BYTES_PER_ELEMENT);
  }
}

function toData(rows: Rows, type: DataType, target: arrow.DataType): arrow.Data {
  const { vector, size, selection } = rows;
  const length = selection?.length ?? size;
  if (length === 0) return emptyData(target);
  const validity = vectorValidity(vector, size);
  const nullBitmap =
    validity &&
    (selection
      ? bitmapOf(length, (position) => isValid(validity, selection[position]!))
      : new Uint8Array(validity));
  return arrow.makeData({
    type: target,
    length,
    nullBitmap,
    ...buffersOf(rows, type, target, length),
  });
}

/** The rows of a plan that is `presented`. */
export async function* queriedBatches(
  job: Job,
  plan: Plan,
  batches: ArrowBatches,
): AsyncGenerator<arrow.RecordBatch> {
  for await (const chunk of job.chunks(await job.compile(plan))) {
    const size = duckdb().data_chunk_get_size(chunk);
    const children = plan.output.map(({ type }, index) =>
      toData(
        { vector: duckdb().data_chunk_get_vector(chunk, index), size },
        type,
        batches.typeOf(index),
      ),
    );
    // Otherwise its memory waits for the garbage collector, and each later chunk needs fresh pages.
    duckdb().data_chunk_reset(chunk);
    yield batches.of(size, children);
  }
}
