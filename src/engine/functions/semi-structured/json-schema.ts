// Infers the schema of one literal, while the statement is analyzed.
import { isLosslessNumber, parse } from 'lossless-json';
import { SiltError } from '../../../errors.js';
import {
  arrayOf,
  BOOLEAN,
  decimal,
  DOUBLE,
  field,
  isNumeric,
  LONG,
  MAX_PRECISION,
  STRING,
  structOf,
  typeName,
  VARIANT,
  VOID,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { widerType } from '../../../sql/coercion.js';
import { quoteName } from '../../../sql/describe.js';

/** How JSON's schema inference and a variant's differ. */
interface Dialect {
  readonly objectWord: string;
  /** The type of values that have no common one. */
  readonly mixed: DataType;
  fractionType(text: string): DataType;
  /** Gives undefined to drop a field. */
  tidy(type: DataType): DataType | undefined;
}

function integerType(text: string): DataType {
  const value = BigInt(text);
  const digits = text.replace('-', '').length;
  return BigInt.asIntN(64, value) === value
    ? LONG
    : digits > MAX_PRECISION
      ? DOUBLE
      : decimal(digits, 0);
}

function exactFractionType(text: string): DataType {
  const [, whole = '', fraction = ''] = /^-?0?(\d*)\.(\d*?)0*$/.exec(text) ?? [];
  const precision = Math.max(whole.length + fraction.length, 1);
  return /e/i.test(text) || precision > MAX_PRECISION
    ? DOUBLE
    : decimal(precision, fraction.length);
}

function withoutEmptyParts(type: DataType): DataType | undefined {
  if (type.kind === 'void') return STRING;
  if (type.kind === 'array') {
    const element = withoutEmptyParts(type.element);
    return element && arrayOf(element);
  }
  if (type.kind !== 'struct') return type;
  const fields = type.fields.flatMap(({ name, type: member }) => {
    const kept = withoutEmptyParts(member);
    return kept ? [field(name, kept)] : [];
  });
  return fields.length > 0 ? structOf(fields) : undefined;
}

export const JSON_DIALECT: Dialect = {
  objectWord: 'STRUCT',
  mixed: STRING,
  fractionType: () => DOUBLE,
  tidy: withoutEmptyParts,
};
export const VARIANT_DIALECT: Dialect = {
  objectWord: 'OBJECT',
  mixed: VARIANT,
  fractionType: exactFractionType,
  tidy: (type) => type,
};

function objectType(members: readonly (readonly [string, DataType])[], dialect: Dialect): DataType {
  const merged = new Map<string, DataType>();
  for (const [name, type] of members)
    merged.set(name, merge(merged.get(name) ?? VOID, type, dialect));
  return structOf([...merged.keys()].sort().map((name) => field(name, merged.get(name)!)));
}

function merge(left: DataType, right: DataType, dialect: Dialect): DataType {
  if (left.kind === 'array' && right.kind === 'array')
    return arrayOf(merge(left.element, right.element, dialect));
  if (left.kind === 'struct' && right.kind === 'struct')
    return objectType(
      [...left.fields, ...right.fields].map(({ name, type }) => [name, type]),
      dialect,
    );
  const alike =
    left.kind === right.kind ||
    [left, right].every(isNumeric) ||
    [left.kind, right.kind].includes('void');
  return (alike && widerType(left, right)) || dialect.mixed;
}

function infer(value: unknown, dialect: Dialect): DataType {
  if (value === null || (value === '' && dialect === JSON_DIALECT)) return VOID;
  if (isLosslessNumber(value))
    return /[.e]/i.test(value.value) ? dialect.fractionType(value.value) : integerType(value.value);
  if (Array.isArray(value))
    return arrayOf(
      value.reduce<DataType>((type, item) => merge(type, infer(item, dialect), dialect), VOID),
    );
  if (typeof value === 'object')
    return objectType(
      Object.entries(value).map(([name, item]) => [name, infer(item, dialect)]),
      dialect,
    );
  return typeof value === 'string' ? STRING : BOOLEAN;
}

function schemaText(type: DataType, dialect: Dialect): string {
  if (type.kind === 'array') return `ARRAY<${schemaText(type.element, dialect)}>`;
  if (type.kind !== 'struct') return typeName(type).toUpperCase();
  return `${dialect.objectWord}<${type.fields.map((field) => `${quoteName(field.name)}: ${schemaText(field.type, dialect)}`).join(', ')}>`;
}

export function schemaOfJson(json: string, dialect: Dialect): string {
  let value: unknown;
  try {
    value = parse(json);
  } catch (cause) {
    throw new SiltError(
      'MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION',
      `${json.slice(0, 200)} is not strict JSON.`,
      { cause },
    );
  }
  const type = infer(value, dialect);
  const nothing = structOf([]);
  return schemaText(
    dialect.tidy(type) ?? (type.kind === 'array' ? arrayOf(nothing) : nothing),
    dialect,
  );
}
