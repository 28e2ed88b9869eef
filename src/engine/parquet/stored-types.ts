import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import type { Footer, SchemaElement, SchemaNode } from './footer.js';

// The Delta types of a Parquet schema. The numbers are those of parquet.thrift.

export const REPEATED = 2;
export const LIST = 3;
export const [MAP, MAP_KEY_VALUE, DECIMAL] = [1, 2, 5];

const BY_PHYSICAL_TYPE = [
  types.BOOLEAN,
  types.INT,
  types.LONG,
  types.TIMESTAMP,
  types.FLOAT,
  types.DOUBLE,
  types.BINARY,
  types.BINARY,
];
const BY_CONVERTED_TYPE: Readonly<Record<number, DataType>> = {
  0: types.STRING,
  4: types.STRING,
  6: types.DATE,
  9: types.TIMESTAMP,
  10: types.TIMESTAMP,
  15: types.BYTE,
  16: types.SHORT,
  17: types.INT,
  18: types.LONG,
  19: types.STRING,
  20: types.BINARY,
};
const WIDENED_UNSIGNED: Readonly<Record<number, DataType>> = {
  11: types.SHORT,
  12: types.INT,
  13: types.LONG,
  14: types.decimal(20, 0),
};

/** The type that a leaf stores exactly, if Delta has it. */
export function leafType(element: SchemaElement): DataType | undefined {
  const { field_1: physical = -1, field_6: converted, field_10: logical } = element;
  if (logical?.field_8) {
    const { field_1: isUtc, field_2: unit } = logical.field_8;
    const isInNanoseconds = 'field_3' in (unit as object);
    return isInNanoseconds ? undefined : isUtc ? types.TIMESTAMP : types.TIMESTAMP_NTZ;
  }
  if (converted === DECIMAL) return types.decimal(element.field_8!, element.field_7 ?? 0);
  if (converted !== undefined) return BY_CONVERTED_TYPE[converted];
  return logical ? undefined : BY_PHYSICAL_TYPE[physical];
}

/** Older writers put a list's element where the standard has a group around it. */
function elementOf(list: SchemaNode): SchemaNode {
  const repeated = list.children[0]!;
  const isElement =
    repeated.children.length !== 1 || ['array', `${list.name}_tuple`].includes(repeated.name);
  return isElement ? repeated : repeated.children[0]!;
}

function typeOf(node: SchemaNode, file: string): DataType {
  const { name, element, children } = node;
  if (element.field_10?.field_16) return types.VARIANT;
  if (element.field_6 === LIST) return types.arrayOf(typeOf(elementOf(node), file));
  if (element.field_6 === MAP || element.field_6 === MAP_KEY_VALUE) {
    const [key, value] = children[0]!.children.map((child) => typeOf(child, file));
    if (key && value) return types.mapOf(key, value);
  } else if (children.length > 0) return types.structOf(fieldsOf(node, file));
  const type = leafType(element) ?? WIDENED_UNSIGNED[element.field_6 ?? -1];
  if (type) return type;
  throw new SiltError(
    'PARQUET_TYPE_ILLEGAL',
    `The column ${name} of ${file} has a Parquet type that Delta tables cannot hold, such as a time of day or a timestamp in nanoseconds. Copy the rows with CREATE TABLE AS SELECT instead.`,
  );
}

function fieldsOf({ children }: SchemaNode, file: string): Field[] {
  return children.map((child) => {
    const type = typeOf(child, file);
    return types.field(child.name, child.element.field_3 === REPEATED ? types.arrayOf(type) : type);
  });
}

/** A file's columns, as Spark reads them. `file` names it in messages. */
export function storedFields({ schema }: Footer, file: string): Field[] {
  return fieldsOf(schema, file);
}
