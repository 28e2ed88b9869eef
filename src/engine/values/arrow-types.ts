import type * as arrow from 'apache-arrow';
import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';

/** The ids of Arrow's format. */
export const TYPE = {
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

export function sparkType(type: arrow.DataType): DataType {
  const child = (index: number, parent = type): DataType => sparkType(parent.children[index]!.type);
  switch (type.typeId as number) {
    case TYPE.dictionary: {
      const entry = sparkType((type as arrow.Dictionary).dictionary);
      if (types.isNested(entry)) break;
      return entry;
    }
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
      return types.structOf(
        type.children.map(({ name }, index) => types.field(name, child(index))),
      );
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
