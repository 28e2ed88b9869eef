// Reads Arrow's buffers directly, and so works with whichever copy of the library made them.
import type * as arrow from 'apache-arrow';
import { shown, SiltError } from '../../errors.js';
import { field } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { viewOf } from '../bytes.js';
import { sparkType, TYPE } from './arrow-types.js';
import type { ColumnValues } from './load.js';
import { isText } from './packed.js';
import type { PackedBytes, VectorValues } from './packed.js';
import { assertDistinctKeys, isInstant, MILLISECONDS_PER_DAY } from './physical.js';
import type { Physical } from './physical.js';
import { bitmapOf, isValid as isSet } from './vectors.js';

export type ArrowRows = arrow.Table | arrow.RecordBatch;

type Range = readonly [start: number, end: number];
type RowTest = (row: number) => boolean;

const DAY_UNIT = 0;
const MICROSECOND_UNIT = 2;
/** The engine takes the ends of a date's or a time's range for infinity, or fails on them. */
const LAST_WORD = 2 ** 31 - 1;
const NANOSECONDS_PER_UNIT = [1_000_000_000n, 1_000_000n, 1000n, 1n];

export function isArrow(value: unknown): value is ArrowRows {
  return typeof (value as Partial<ArrowRows> | null)?.getChildAt === 'function';
}

export function arrowFields(fields: readonly arrow.Field[]): Field[] {
  return fields.map(({ name, type }) => field(name, sparkType(type)));
}

function floorDivide(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor + 1n : value) / divisor;
}

const DICTIONARY_ENTRIES = new WeakMap<arrow.Vector, Physical[]>();

/** Many batches share a dictionary, so it is read once. */
function entriesOf(dictionary: arrow.Vector): Physical[] {
  if (!DICTIONARY_ENTRIES.has(dictionary)) {
    let end = 0;
    const entries = dictionary.data.flatMap(({ length }) =>
      length > 0 ? physicalValues(dictionary.unmemoize().slice(end, (end += length))) : [],
    );
    DICTIONARY_ENTRIES.set(dictionary, entries);
  }
  return DICTIONARY_ENTRIES.get(dictionary)!;
}

/** Arrow's own getters round timestamps and give decimals as words, so those are read here. */
function readerOf(vector: arrow.Vector): (row: number) => Physical {
  const { type, values, dictionary } = vector.data[0]!;
  const within =
    <T extends Physical>(read: (row: number) => T, fits: (value: T) => boolean) =>
    (row: number): T => {
      const value = read(row);
      if (fits(value)) return value;
      throw new SiltError(
        'CAST_OVERFLOW',
        `The Arrow data has a ${String(type)} that is out of range: it is stored as ${shown(value)}. Make it NULL or correct it.`,
      );
    };
  switch (type.typeId as number) {
    case TYPE.dictionary: {
      const entries = entriesOf(dictionary!);
      return (row) => entries[Number(values[row])]!;
    }
    case TYPE.timestamp: {
      const unit = NANOSECONDS_PER_UNIT[(type as arrow.Timestamp).unit]!;
      return within((row) => floorDivide(values[row] * unit, 1000n), isInstant);
    }
    case TYPE.date: {
      const isInDays = (type as arrow.Date_).unit === DAY_UNIT;
      const days = (row: number): number =>
        isInDays ? values[row] : Number(floorDivide(values[row], BigInt(MILLISECONDS_PER_DAY)));
      return within(days, (value) => Math.abs(value) < LAST_WORD);
    }
    case TYPE.decimal: {
      const view = viewOf(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
      const limit = 10n ** BigInt((type as arrow.Decimal).precision);
      return within(
        (row) => (view.getBigInt64(row * 16 + 8, true) << 64n) | view.getBigUint64(row * 16, true),
        (unscaled) => unscaled < limit && unscaled > -limit,
      );
    }
    case TYPE.int:
      return sparkType(type).kind === 'long' ? (row) => BigInt(values[row]) : (row) => values[row];
    default:
      return (row) => vector.get(row);
  }
}

/** For a vector of one chunk, whose type is not nested. */
function physicalValues(
  vector: arrow.Vector,
  [start, end]: Range = [0, vector.length],
  isPresent: RowTest = () => true,
): Physical[] {
  const read = readerOf(vector);
  const data = vector.data[0]!;
  const values: Physical[] = [];
  for (let row = start; row < end; row++)
    values.push(data.getValid(row) && isPresent(row) ? read(row) : null);
  return values;
}

/** Whether each value is stored just as the engine stores it. */
function hasEngineLayout({ type, values }: arrow.Data): boolean {
  switch (type.typeId as number) {
    case TYPE.int:
      return (type as arrow.Int).isSigned;
    case TYPE.float:
      return !(values instanceof Uint16Array);
    case TYPE.date:
      return (type as arrow.Date_).unit === DAY_UNIT;
    case TYPE.timestamp:
      return (type as arrow.Timestamp).unit === MICROSECOND_UNIT;
    default:
      return false;
  }
}

/** Whether the highest word of any value is near either end of its range. */
function hasExtremes(values: Int32Array | BigInt64Array): boolean {
  const words = new Int32Array(values.buffer, values.byteOffset, values.byteLength >> 2);
  const step = values.BYTES_PER_ELEMENT >> 2;
  for (let at = step - 1; at < words.length; at += step)
    if (Math.abs(words[at]!) > LAST_WORD - 8) return true;
  return false;
}

function damaged({ type }: arrow.Data): SiltError {
  return new SiltError(
    'INVALID_ROWS',
    `The Arrow data is damaged: a ${String(type)} value lies outside its buffer.`,
  );
}

/** Counts ascending offsets from the first. False if one is below the one before. */
function rebase(offsets: Int32Array): boolean {
  const first = offsets[0]!;
  for (let row = 0, last = first; row < offsets.length; row++) {
    if (offsets[row]! < last) return false;
    last = offsets[row]!;
    offsets[row] = last - first;
  }
  return true;
}

/** Where each row's items or bytes start, counted from the first row's, and the range of them all. */
function extentsOf(data: arrow.Data, [start, end]: Range): { offsets: Int32Array; range: Range } {
  const isFixed = data.type.typeId === TYPE.fixedList;
  const stored: unknown = data.valueOffsets;
  const offsetOf = (row: number): number =>
    isFixed ? row * data.stride : Number(data.valueOffsets[row]);
  const [first, last] = [offsetOf(start), offsetOf(end)];
  const offsets =
    stored instanceof Int32Array
      ? stored.slice(start, end + 1)
      : Int32Array.from({ length: end - start + 1 }, (_, row) => offsetOf(start + row) - first);
  const available = (data.children[0] ?? data.values).length;
  // The engine would read whatever memory such an offset points to.
  if (first >= 0 && last <= available && rebase(offsets) && offsets.at(-1) === last - first)
    return { offsets, range: [first, last] };
  throw damaged(data);
}

function flagsOf(bits: Uint8Array, first: number, count: number): Uint8Array {
  const flags = new Uint8Array(count);
  for (let row = 0; row < count; row++) flags[row] = isSet(bits, first + row) ? 1 : 0;
  return flags;
}

/** Undefined if the bytes are not all text, which the engine requires even of NULLs. */
function packedBytes(data: arrow.Data, rows: Range): PackedBytes | undefined {
  const { offsets, range } = extentsOf(data, rows);
  const { buffer, byteOffset, length } = (data.values as Uint8Array).subarray(...range);
  const bytes = Buffer.from(buffer, byteOffset, length);
  const packed = { bytes, offsets };
  return sparkType(data.type).kind === 'binary' || isText(packed) ? packed : undefined;
}

/** Arrow's builders let a map have a NULL key, or one key twice. `offsets` count from `first`. */
function checkKeys(
  map: arrow.Vector,
  offsets: Int32Array,
  first: number,
  validity: Uint8Array | undefined,
  column: string,
): void {
  const keys = physicalValues(map.getChildAt(0)!.getChildAt(0)!, [first, first + offsets.at(-1)!]);
  for (let row = 0; row + 1 < offsets.length; row++) {
    if (!isSet(validity ?? null, row)) continue;
    const own = keys.slice(offsets[row], offsets[row + 1]);
    if (own.includes(null))
      throw new SiltError('NULL_MAP_KEY', `A map for the column ${column} has a NULL key.`);
    if (own.length > 1) assertDistinctKeys(own, column);
  }
}

/** `isPresent` is false where a struct around the vector is NULL, which its members must then be too. */
function vectorValues(
  vector: arrow.Vector,
  rows: Range,
  column: string,
  isPresent?: RowTest,
): VectorValues {
  const data = vector.data[0]!;
  const [start, end] = rows;
  if (start === end) return [];
  const isValid: RowTest | undefined =
    data.nullCount > 0 ? (row) => data.getValid(row) && (isPresent?.(row) ?? true) : isPresent;
  const validity = isValid && bitmapOf(end - start, (row) => isValid(start + row));
  switch (data.type.typeId as number) {
    case TYPE.bool:
      return { validity, data: flagsOf(data.values, data.offset + start, end - start) };
    case TYPE.struct: {
      const members = data.children.map((_, index) =>
        vectorValues(vector.getChildAt(index)!, rows, column, isValid),
      );
      return { validity, members };
    }
    case TYPE.list:
    case TYPE.largeList:
    case TYPE.fixedList:
    case TYPE.map: {
      const { offsets, range } = extentsOf(data, rows);
      if (data.type.typeId === TYPE.map) checkKeys(vector, offsets, range[0], validity, column);
      return { validity, offsets, items: vectorValues(vector.getChildAt(0)!, range, column) };
    }
    case TYPE.utf8:
    case TYPE.largeUtf8:
    case TYPE.binary:
    case TYPE.largeBinary: {
      const packed = packedBytes(data, rows);
      if (packed) return { validity, ...packed };
    }
  }
  if (hasEngineLayout(data)) {
    if (data.values.length < end) throw damaged(data);
    const values = data.values.subarray(start, end);
    const isTime = [TYPE.date, TYPE.timestamp].includes(data.type.typeId);
    if (!isTime || !hasExtremes(values)) return { validity, data: values };
  }
  return physicalValues(vector, rows, isPresent);
}

/** The columns of each batch, for `loadColumns`. One that has a conversion goes through it value by value. */
export function* arrowColumns(
  rows: ArrowRows,
  conversions: readonly (((value: Physical) => Physical) | undefined)[] = [],
): Generator<ColumnValues[]> {
  for (const batch of 'batches' in rows ? rows.batches : [rows])
    yield batch.schema.fields.map(({ name }, index) => {
      const [vector, convert] = [batch.getChildAt(index)!, conversions[index]];
      return {
        length: batch.numRows,
        slice: (...range) =>
          convert ? physicalValues(vector, range).map(convert) : vectorValues(vector, range, name),
      };
    });
}
