export type PrimitiveKind =
  | 'boolean'
  | 'byte'
  | 'short'
  | 'integer'
  | 'long'
  | 'float'
  | 'double'
  | 'binary'
  | 'date'
  | 'timestamp'
  | 'timestamp_ntz'
  | 'variant'
  | 'void';

export interface PrimitiveType {
  readonly kind: PrimitiveKind;
}

export interface StringType {
  readonly kind: 'string';
  /** Set only in a declaration of CHAR(n) or VARCHAR(n). */
  readonly limit?: { readonly kind: 'char' | 'varchar'; readonly length: number };
}

export interface DecimalType {
  readonly kind: 'decimal';
  readonly precision: number;
  readonly scale: number;
}

export type IntervalUnit = 'year' | 'month' | 'day' | 'hour' | 'minute' | 'second';

/** An ANSI interval: a count of months, or of microseconds. */
export interface IntervalType {
  readonly kind: 'yearMonthInterval' | 'dayTimeInterval';
  readonly from: IntervalUnit;
  readonly to: IntervalUnit;
}

export interface ArrayType {
  readonly kind: 'array';
  readonly element: DataType;
  readonly containsNull: boolean;
}

export interface MapType {
  readonly kind: 'map';
  readonly key: DataType;
  readonly value: DataType;
  readonly valueContainsNull: boolean;
}

export interface StructType {
  readonly kind: 'struct';
  readonly fields: readonly Field[];
}

export interface Field {
  readonly name: string;
  readonly type: DataType;
  readonly nullable: boolean;
  readonly metadata: Readonly<Record<string, unknown>>;
}

export type DataType =
  PrimitiveType | StringType | DecimalType | IntervalType | ArrayType | MapType | StructType;

export const BOOLEAN: DataType = { kind: 'boolean' };
export const BYTE: DataType = { kind: 'byte' };
export const SHORT: DataType = { kind: 'short' };
export const INT: DataType = { kind: 'integer' };
export const LONG: DataType = { kind: 'long' };
export const FLOAT: DataType = { kind: 'float' };
export const DOUBLE: DataType = { kind: 'double' };
export const STRING: DataType = { kind: 'string' };
export const BINARY: DataType = { kind: 'binary' };
export const DATE: DataType = { kind: 'date' };
export const TIMESTAMP: DataType = { kind: 'timestamp' };
export const TIMESTAMP_NTZ: DataType = { kind: 'timestamp_ntz' };
export const VARIANT: DataType = { kind: 'variant' };
export const VOID: DataType = { kind: 'void' };

export const MAX_PRECISION = 38;
/** A decimal of so few digits goes to its nearest double, and back, by scaling alone. */
export const DOUBLE_DIGITS = 15;

export function decimal(precision: number, scale: number): DecimalType {
  return { kind: 'decimal', precision, scale };
}

export function interval(from: IntervalUnit, to: IntervalUnit = from): IntervalType {
  const kind = from === 'year' || from === 'month' ? 'yearMonthInterval' : 'dayTimeInterval';
  return { kind, from, to };
}

/** Each unit in months or microseconds, largest first. */
export const INTERVAL_UNIT_SIZE: Readonly<Record<IntervalUnit, bigint>> = {
  year: 12n,
  month: 1n,
  day: 86_400_000_000n,
  hour: 3_600_000_000n,
  minute: 60_000_000n,
  second: 1_000_000n,
};
export const INTERVAL_UNITS = Object.keys(INTERVAL_UNIT_SIZE) as readonly IntervalUnit[];

/** The fields of an interval type, largest first. */
export function intervalUnits({ from, to }: IntervalType): IntervalUnit[] {
  return INTERVAL_UNITS.slice(INTERVAL_UNITS.indexOf(from), INTERVAL_UNITS.indexOf(to) + 1);
}

export function arrayOf(element: DataType, containsNull = true): ArrayType {
  return { kind: 'array', element, containsNull };
}

export function mapOf(key: DataType, value: DataType, valueContainsNull = true): MapType {
  return { kind: 'map', key, value, valueContainsNull };
}

export function field(name: string, type: DataType, nullable = true): Field {
  return { name, type, nullable, metadata: {} };
}

export function structOf(fields: readonly Field[]): StructType {
  return { kind: 'struct', fields };
}

/** Nullable fields from names and types, for schemas that are fixed in code. */
export function fieldsOf(types: Readonly<Record<string, DataType>>): Field[] {
  return Object.entries(types).map(([name, type]) => field(name, type));
}

export function isIntegral({ kind }: DataType): boolean {
  return kind === 'byte' || kind === 'short' || kind === 'integer' || kind === 'long';
}

export function integralBits({ kind }: DataType): number {
  return kind === 'byte' ? 8 : kind === 'short' ? 16 : kind === 'integer' ? 32 : 64;
}

export function isFloating({ kind }: DataType): boolean {
  return kind === 'float' || kind === 'double';
}

export function isNumeric(type: DataType): boolean {
  return isIntegral(type) || isFloating(type) || type.kind === 'decimal';
}

export function isTimestamp({ kind }: DataType): boolean {
  return kind === 'timestamp' || kind === 'timestamp_ntz';
}

export function isDatetime(type: DataType): boolean {
  return type.kind === 'date' || isTimestamp(type);
}

export function isInterval(type: DataType): type is IntervalType {
  return type.kind === 'yearMonthInterval' || type.kind === 'dayTimeInterval';
}

export function isNested(type: DataType): type is ArrayType | MapType | StructType {
  return type.kind === 'array' || type.kind === 'map' || type.kind === 'struct';
}

export function childTypes(type: DataType): readonly DataType[] {
  if (type.kind === 'array') return [type.element];
  if (type.kind === 'map') return [type.key, type.value];
  return type.kind === 'struct' ? type.fields.map((child) => child.type) : [];
}

export function containsType(type: DataType, test: (type: DataType) => boolean): boolean {
  return test(type) || childTypes(type).some((child) => containsType(child, test));
}

/** Rebuilds a type with `change` applied to every struct field in it, innermost first. */
export function mapFields<T extends DataType>(type: T, change: (field: Field) => Field): T {
  switch (type.kind) {
    case 'array':
      return { ...type, element: mapFields(type.element, change) };
    case 'map':
      return { ...type, key: mapFields(type.key, change), value: mapFields(type.value, change) };
    case 'struct':
      return {
        ...type,
        fields: type.fields.map((child) =>
          change({ ...child, type: mapFields(child.type, change) }),
        ),
      };
    default:
      return type;
  }
}

/** Names ignore case, as in Spark. */
export function sameName(left: string, right: string): boolean {
  return left === right || left.toLowerCase() === right.toLowerCase();
}

/** The first name that repeats an earlier one, ignoring case. */
export function repeatedName(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name.toLowerCase()).size);
}

export function findField(fields: readonly Field[], name: string): Field | undefined {
  return fields.find((candidate) => sameName(candidate.name, name));
}

const SQL_NAMES: Partial<Record<DataType['kind'], string>> = {
  byte: 'tinyint',
  short: 'smallint',
  integer: 'int',
  long: 'bigint',
};

/** Spark's name for a type, such as `int` or `array<decimal(10,2)>`. */
export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'yearMonthInterval':
    case 'dayTimeInterval':
      return `interval ${type.from}${type.to === type.from ? '' : ` to ${type.to}`}`;
    case 'array':
      return `array<${typeName(type.element)}>`;
    case 'map':
      return `map<${typeName(type.key)},${typeName(type.value)}>`;
    case 'struct':
      return `struct<${type.fields.map((child) => `${child.name}:${typeName(child.type)}`).join(',')}>`;
    default:
      return SQL_NAMES[type.kind] ?? type.kind;
  }
}

/** Equality that ignores nullability and field metadata. */
export function sameType(left: DataType, right: DataType): boolean {
  return left === right || (left.kind === right.kind && typeName(left) === typeName(right));
}
