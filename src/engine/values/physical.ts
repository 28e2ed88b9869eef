import { shown, SiltError } from '../../errors.js';
import { toJson } from '../../protocol/json.js';
import { sameName, typeName } from '../../protocol/types.js';
import type { DataType, Field, MapType } from '../../protocol/types.js';
import { suggestion } from '../../sql/suggest.js';
import { parseDate, parseDecimal, parseTimestamp } from './text.js';

/**
 * A checked value as Parquet and the engine hold it: days, microseconds and unscaled decimals.
 * A struct is its members in order, and a map is a list of pairs.
 */
export type Physical = null | boolean | number | bigint | string | Uint8Array | Physical[];

/** The engine also takes a 64-bit value as a `number` that is exact, which costs far less to make. */
export type LongForm = 'bigint' | 'any';

/** Gives undefined for a value that the type cannot hold. */
type Converter = (value: unknown) => Physical | undefined;

export const MILLISECONDS_PER_DAY = 86_400_000;

function integerOf(bits: number): Converter {
  const limit = 2 ** (bits - 1);
  return (value) => {
    const number = typeof value === 'bigint' ? Number(value) : value;
    return typeof number === 'number' &&
      Number.isInteger(number) &&
      number >= -limit &&
      number < limit
      ? number
      : undefined;
  };
}

const fitsLong = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

function toLong(value: unknown): bigint | number | undefined {
  if (typeof value === 'bigint') return fitsLong(value) ? value : undefined;
  return Number.isSafeInteger(value) ? (value as number) : undefined;
}

function toDouble(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'bigint' && Number.isSafeInteger(Number(value))
    ? Number(value)
    : undefined;
}

function toFloat(value: unknown): number | undefined {
  const number = toDouble(value);
  if (number === undefined) return undefined;
  return Number.isFinite(number) === Number.isFinite(Math.fround(number))
    ? Math.fround(number)
    : undefined;
}

function millisecondsOf(value: unknown): number | undefined {
  const milliseconds = value instanceof Date ? value.getTime() : NaN;
  return Number.isNaN(milliseconds) ? undefined : milliseconds;
}

function toDate(value: unknown): number | undefined {
  if (typeof value === 'string') return parseDate(value);
  const milliseconds = millisecondsOf(value);
  return milliseconds === undefined ? undefined : Math.floor(milliseconds / MILLISECONDS_PER_DAY);
}

/** Whether microseconds are a time to the engine, which gives the ends of their range other meanings. */
export function isInstant(micros: bigint): boolean {
  return micros >= -9_223_372_022_400_000_000n && micros < 2n ** 63n - 1n;
}

function toTimestamp(value: unknown): bigint | number | undefined {
  if (typeof value === 'string') {
    const micros = parseTimestamp(value);
    return typeof micros === 'bigint' && !isInstant(micros) ? undefined : micros;
  }
  const milliseconds = millisecondsOf(value);
  if (milliseconds === undefined) return undefined;
  return toLong(milliseconds * 1000) ?? BigInt(milliseconds) * 1000n;
}

/** Rows often come in the order of their dates, and comparing a text is quicker than reading it. */
function keepingLast(convert: Converter): Converter {
  let text: unknown;
  let last: Physical | undefined;
  return (value) => {
    if (typeof value !== 'string') return convert(value);
    if (value !== text) last = convert((text = value));
    return last;
  };
}

function asBigInt(convert: Converter): Converter {
  return (value) => {
    const long = convert(value);
    return typeof long === 'number' ? BigInt(long) : long;
  };
}

function decimalOf(precision: number, scale: number): Converter {
  const limit = 10n ** BigInt(precision);
  return (value) => {
    const unscaled = ['string', 'number', 'bigint'].includes(typeof value)
      ? parseDecimal(String(value), scale)
      : undefined;
    return unscaled !== undefined && unscaled < limit && unscaled > -limit ? unscaled : undefined;
  };
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return (
    value.constructor === Object || Object.prototype.toString.call(value) === '[object Object]'
  );
}

/** Keys that differ in JavaScript, such as 1 and 1n or two equal dates, may be stored as one. */
export function assertDistinctKeys(keys: readonly unknown[], path: string): void {
  const seen = new Set<string>();
  for (const key of keys) {
    const text = typeof key === 'object' ? toJson(key) : String(key as string);
    if (seen.has(text))
      throw new SiltError(
        'DUPLICATED_MAP_KEY',
        `A map for the column ${path} has the key ${shown(key)} twice.`,
      );
    seen.add(text);
  }
}

function listConverter(element: (value: unknown) => Physical): Converter {
  return (value) => {
    if (!Array.isArray(value)) return undefined;
    // Unlike `map`, this visits holes.
    const items: Physical[] = [];
    for (const item of value) items.push(element(item));
    return items;
  };
}

function mapConverter(type: MapType, path: string, longs: LongForm): Converter {
  const toKey = physicalConverter(type.key, `${path}.key`, longs);
  const toItem = physicalConverter(type.value, `${path}.value`, longs);
  return (value) => {
    const pairs: Physical[][] = [];
    const add = (item: unknown, key: unknown): void => void pairs.push([toKey(key), toItem(item)]);
    if (value instanceof Map) value.forEach(add);
    else if (isRecord(value)) for (const key of Object.keys(value)) add(value[key], key);
    else return undefined;
    if (pairs.some((pair) => pair[0] === null)) return undefined;
    if (type.key.kind !== 'string')
      assertDistinctKeys(
        pairs.map(([key]) => key),
        path,
      );
    return pairs;
  };
}

function structConverter(fields: readonly Field[], path: string, longs: LongForm): Converter {
  const place = memberPlacer(fields, `${path}.`);
  const converters = fields.map(({ name, type }) =>
    physicalConverter(type, `${path}.${name}`, longs),
  );
  const nulls: Physical[] = fields.map(() => null);
  return (value) => {
    if (!isRecord(value)) return undefined;
    const members = nulls.slice();
    place(value, (index, member) => (members[index] = converters[index]!(member)));
    return members;
  };
}

const ACCEPTED: Partial<Record<DataType['kind'], string>> = {
  long: 'a bigint, or a whole number that is exact',
  date: "a Date or text such as '2024-01-31'",
  timestamp: "a Date or text such as '2024-01-31T12:00:00.000001Z'",
  timestamp_ntz: "a Date or text such as '2024-01-31T12:00:00.000001'",
  binary: 'a Uint8Array',
  string: 'a string with no lone surrogate',
};

function converterFor(type: DataType, path: string, longs: LongForm): Converter {
  const long = (convert: Converter): Converter =>
    longs === 'bigint' ? asBigInt(convert) : convert;
  switch (type.kind) {
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? value : undefined);
    case 'byte':
      return integerOf(8);
    case 'short':
      return integerOf(16);
    case 'integer':
    case 'yearMonthInterval':
      return integerOf(32);
    case 'long':
    case 'dayTimeInterval':
      return long(toLong);
    case 'float':
      return toFloat;
    case 'double':
      return toDouble;
    case 'string':
      return (value) => (typeof value === 'string' && value.isWellFormed() ? value : undefined);
    case 'binary':
      return (value) => (value instanceof Uint8Array ? value : undefined);
    case 'date':
      return keepingLast(toDate);
    case 'timestamp':
    case 'timestamp_ntz':
      return long(toTimestamp);
    case 'decimal':
      return decimalOf(type.precision, type.scale);
    case 'variant':
      return (value) => (typeof value === 'string' ? value : toJson(value));
    case 'void':
      return () => undefined;
    case 'array':
      return listConverter(physicalConverter(type.element, `${path}.element`, longs));
    case 'map':
      return mapConverter(type, path, longs);
    case 'struct':
      return structConverter(type.fields, path, longs);
  }
}

/** Checks a JavaScript value against a type. `path` names the column in the error. */
export function physicalConverter(
  type: DataType,
  path: string,
  longs: LongForm = 'bigint',
): (value: unknown) => Physical {
  const convert = converterFor(type, path, longs);
  return (value) => {
    if (value === null || value === undefined) return null;
    const physical = convert(value);
    if (physical !== undefined) return physical;
    const advice = ACCEPTED[type.kind] ? ` Pass ${ACCEPTED[type.kind]}.` : '';
    throw new SiltError(
      'CAST_INVALID_INPUT',
      `${shown(value)} does not fit the column ${path}, of type ${typeName(type)}.${advice}`,
    );
  };
}

/** Hands each member of an object to `store`, by its place in `fields`. Refuses unknown keys. */
export function memberPlacer(
  fields: readonly Field[],
  prefix = '',
): (record: Record<string, unknown>, store: (index: number, member: unknown) => void) => void {
  const names = fields.map(({ name }) => name);
  const positions = new Map(
    names.flatMap((name, index) => [
      [name.toLowerCase(), index],
      [name, index],
    ]),
  );
  const positionOf = (key: string, record: Record<string, unknown>): number => {
    const index = positions.get(key) ?? positions.get(key.toLowerCase());
    if (index === undefined) {
      throw new SiltError(
        'DELTA_METADATA_MISMATCH',
        `There is no column named ${prefix}${key}.${suggestion(key, names) || ` The columns are ${names.join(', ')}.`} To add it to a table, write with mergeSchema.`,
      );
    }
    if (
      names[index] === key ||
      !Object.keys(record).some((other) => other !== key && sameName(other, key))
    )
      return index;
    throw new SiltError(
      'COLUMN_ALREADY_EXISTS',
      `A row sets ${prefix}${names[index]} twice, in different cases.`,
    );
  };
  return (record, store) => {
    let index = -1;
    for (const key in record) {
      index = names[index + 1] === key ? index + 1 : positionOf(key, record);
      store(index, record[key]);
    }
  };
}
