import { messageOf, SiltError } from '../errors.js';
import { parseJson, toJson } from './json.js';
import { arrayOf, decimal, interval, mapOf, structOf, typeName } from './types.js';
import type { DataType, Field, IntervalUnit, PrimitiveKind, StructType } from './types.js';

type TypeJson =
  | string
  | { type: 'array'; elementType: TypeJson; containsNull: boolean }
  | { type: 'map'; keyType: TypeJson; valueType: TypeJson; valueContainsNull: boolean }
  | { type: 'struct'; fields: FieldJson[] }
  | { type: 'udt'; sqlType: TypeJson };

interface FieldJson {
  name: string;
  type: TypeJson;
  nullable: boolean;
  metadata?: Record<string, unknown>;
}

const PLAIN_TYPES = new Set(
  'boolean byte short integer long float double string binary date timestamp timestamp_ntz variant void'.split(
    ' ',
  ),
);

function plainTypeFromJson(name: string): DataType {
  if (PLAIN_TYPES.has(name)) return { kind: name as PrimitiveKind };
  const digits = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name);
  if (digits) return decimal(Number(digits[1]), Number(digits[2]));
  const units = /^interval (\w+)(?: to (\w+))?$/.exec(name);
  if (units) return interval(units[1] as IntervalUnit, units[2] as IntervalUnit | undefined);
  throw new SiltError(
    'DELTA_UNSUPPORTED_DATA_TYPES',
    `The table has a column of type ${name}, which Silt cannot read.`,
  );
}

function typeFromJson(json: TypeJson): DataType {
  if (typeof json === 'string') return plainTypeFromJson(json);
  switch (json.type) {
    case 'array':
      return arrayOf(typeFromJson(json.elementType), json.containsNull);
    case 'map':
      return mapOf(
        typeFromJson(json.keyType),
        typeFromJson(json.valueType),
        json.valueContainsNull,
      );
    case 'struct':
      if (json.fields.some(({ name }) => typeof name !== 'string'))
        throw new TypeError('A field has no name.');
      return structOf(
        json.fields.map(({ name, type, nullable, metadata }): Field => ({
          name,
          type: typeFromJson(type),
          nullable,
          metadata: metadata ?? {},
        })),
      );
    case 'udt':
      return typeFromJson(json.sqlType);
    default:
      return plainTypeFromJson(toJson(json));
  }
}

export function typeToJson(type: DataType): TypeJson {
  switch (type.kind) {
    case 'array':
      return {
        type: 'array',
        elementType: typeToJson(type.element),
        containsNull: type.containsNull,
      };
    case 'map':
      return {
        type: 'map',
        keyType: typeToJson(type.key),
        valueType: typeToJson(type.value),
        valueContainsNull: type.valueContainsNull,
      };
    case 'struct':
      return {
        type: 'struct',
        fields: type.fields.map(({ name, type, nullable, metadata }) => ({
          name,
          type: typeToJson(type),
          nullable,
          metadata,
        })),
      };
    case 'decimal':
    case 'yearMonthInterval':
    case 'dayTimeInterval':
      return typeName(type);
    default:
      return type.kind;
  }
}

/** Reads `metaData.schemaString`. */
export function parseSchema(schemaString: string): StructType {
  try {
    return typeFromJson(parseJson(schemaString) as TypeJson) as StructType;
  } catch (cause) {
    if (cause instanceof SiltError) throw cause;
    throw new SiltError(
      'DELTA_MALFORMED_LOG_FILE',
      `The table's schemaString is not a schema: ${messageOf(cause)}`,
      { cause },
    );
  }
}

export function serializeSchema(schema: StructType): string {
  return toJson(typeToJson(schema));
}
