// Reads Arrow's buffers directly, and so works with whichever copy of the library made them.
import type * as arrow from 'apache-arrow';
import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import type { ColumnValues } from './load.js';
import type { Physical } from './physical.js';

export type ArrowRows = arrow.Table | arrow.RecordBatch;

/** The ids of Arrow's format. */
const TYPE = {
  dictionary: -1,
  null: 1,
  int: 2,
  float: 3,
  binary: 4,
  utf8: 5,
  bool: 6,
  decimal: 7,
  date: 8,
  timestamp: 10,
  list: 12,
  struct: 13,
  fixedBinary: 15,
  fixedList: 16,
  map: 17,
  largeBinary: 19,
  largeUtf8: 20,
  largeList: 21,
  binaryView: 23,
  utf8View: 24,
};
const SIGNED: Readonly<Record<number, DataType>> = {
  8: types.BYTE,
  16: types.SHORT,
  32: types.INT,
  64: types.LONG,
};
const NANOSECONDS_PER_UNIT = [1_000_000_000n, 1_000_000n, 1000n, 1n];

export function isArrow(value: unknown): value is ArrowRows {
  return typeof (value as Partial<ArrowRows> | null)?.getChildAt === 'function';
}

function sparkType(type: arrow.DataType): DataType {
  const child = (index: number, parent = type): DataType => sparkType(parent.children[index]!.type);
  switch (type.typeId as number) {
    case TYPE.dictionary:
      return sparkType((type as arrow.Dictionary).dictionary);
    case TYPE.null:
      return types.VOID;
    case TYPE.bool:
      return types.BOOLEAN;
    case TYPE.int: {
      const { bitWidth, isSigned } = type as arrow.Int;
      return SIGNED[isSigned ? bitWidth : bitWidth * 2] ?? types.decimal(20, 0);
    }
    case TYPE.float:
      return (type as arrow.Float).precision === 2 ? types.DOUBLE : types.FLOAT;
    case TYPE.utf8:
    case TYPE.largeUtf8:
    case TYPE.utf8View:
      return types.STRING;
    case TYPE.binary:
    case TYPE.largeBinary:
    case TYPE.fixedBinary:
    case TYPE.binaryView:
      return types.BINARY;
    case TYPE.date:
      return types.DATE;
    case TYPE.timestamp:
      return (type as arrow.Timestamp).timezone ? types.TIMESTAMP : types.TIMESTAMP_NTZ;
    case TYPE.list:
    case TYPE.largeList:
    case TYPE.fixedList:
      return types.arrayOf(child(0));
    case TYPE.struct:
      return types.structOf(arrowFields(type.children));
    case TYPE.map:
      return types.mapOf(child(0, type.children[0]!.type), child(1, type.children[0]!.type));
    case TYPE.decimal: {
      const { precision, scale, bitWidth } = type as arrow.Decimal;
      if (bitWidth === 128 && scale >= 0) return types.decimal(precision, scale);
    }
  }
  throw new SiltError(
    'UNSUPPORTED_ARROWTYPE',
    `Delta has no type for Arrow's ${String(type)}. Convert that column first.`,
  );
}

export function arrowFields(fields: readonly arrow.Field[]): Field[] {
  return fields.map(({ name, type }) => types.field(name, sparkType(type)));
}

function floorDivide(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor + 1n : value) / divisor;
}

function listReader(vector: arrow.Vector, data: arrow.Data): (row: number) => Physical {
  const items = physicalValues(vector.getChildAt(0)!);
  const offset = (row: number): number =>
    data.type.typeId === TYPE.fixedList ? row * data.stride : Number(data.valueOffsets[row]);
  return (row) => items.slice(offset(row), offset(row + 1));
}

/** Arrow's own getters round timestamps and give views for nested values, so those are read here. */
function readerOf(vector: arrow.Vector): (row: number) => Physical {
  const data = vector.data[0]!;
  const { type, values } = data;
  switch (type.typeId as number) {
    case TYPE.dictionary: {
      const dictionary = data.dictionary!;
      let end = 0;
      const entries = dictionary.data.flatMap(({ length }) =>
        length > 0 ? physicalValues(dictionary.unmemoize().slice(end, (end += length))) : [],
      );
      return (row) => entries[Number(values[row])]!;
    }
    case TYPE.timestamp:
      return (row) =>
        floorDivide(values[row] * NANOSECONDS_PER_UNIT[(type as arrow.Timestamp).unit]!, 1000n);
    case TYPE.date:
      return (row) => Math.floor(vector.get(row) / 86_400_000);
    case TYPE.decimal:
      return (row) =>
        BigInt.asIntN(
          128,
          [3, 2, 1, 0].reduce((sum, word) => (sum << 32n) | BigInt(values[row * 4 + word]), 0n),
        );
    case TYPE.int:
      return sparkType(type).kind === 'long' ? (row) => BigInt(values[row]) : (row) => values[row];
    case TYPE.struct: {
      const members = data.children.map((_, index) => physicalValues(vector.getChildAt(index)!));
      return (row) => members.map((member) => member[row]!);
    }
    case TYPE.list:
    case TYPE.largeList:
    case TYPE.fixedList:
    case TYPE.map:
      return listReader(vector, data);
    default:
      return (row) => vector.get(row);
  }
}

/** For a vector of one chunk. */
function physicalValues(vector: arrow.Vector): Physical[] {
  const read = readerOf(vector);
  const data = vector.data[0]!;
  return Array.from({ length: vector.length }, (_, row) => (data.getValid(row) ? read(row) : null));
}

function columnValues(vector: arrow.Vector): ColumnValues {
  const { values, type, nullCount, length } = vector.data[0]!;
  const isNumber = type.typeId === TYPE.int || type.typeId === TYPE.float;
  const hasEngineLayout =
    isNumber &&
    (values instanceof Int32Array ||
      values instanceof BigInt64Array ||
      values instanceof Float64Array);
  return hasEngineLayout && nullCount === 0 ? values.subarray(0, length) : physicalValues(vector);
}

const ROWS_AT_A_TIME = 65_536;

/** The columns of each batch, for `loadColumns`. */
export function* arrowColumns(rows: ArrowRows): Generator<ColumnValues[]> {
  for (const batch of 'batches' in rows ? rows.batches : [rows]) {
    for (let start = 0; start < batch.numRows; start += ROWS_AT_A_TIME) {
      const part = batch.slice(start, Math.min(start + ROWS_AT_A_TIME, batch.numRows));
      yield part.schema.fields.map((_, index) => columnValues(part.getChildAt(index)!));
    }
  }
}
