import { mapChildTypes, metadataText, withMetadata } from '../protocol/columns.js';
import {
  childTypes,
  containsType,
  isNested,
  STRING,
  structOf,
  typeName,
} from '../protocol/types.js';
import type { DataType, Field, StructType } from '../protocol/types.js';
import { quoteName } from '../sql/describe.js';
import { parseWhole } from '../sql/parser/parser.js';
import { parseType } from '../sql/parser/types.js';

/** The log has only `string`. Spark keeps a column's type as declared under this key. */
const DECLARED_TYPE_KEY = '__CHAR_VARCHAR_TYPE_STRING';

export function hasLengthLimit(type: DataType): boolean {
  return containsType(type, (inner) => inner.kind === 'string' && inner.limit !== undefined);
}

function withLimitsOf(type: DataType, declared: DataType | undefined): DataType {
  if (type.kind !== declared?.kind) return type;
  return type.kind === 'string'
    ? declared
    : mapChildTypes(type, (child, index) => withLimitsOf(child, childTypes(declared)[index]));
}

function withoutLimits(type: DataType): DataType {
  return type.kind === 'string' ? STRING : mapChildTypes(type, withoutLimits);
}

interface TypeStyle {
  readonly upperCase?: boolean;
  /** What follows the type of each struct field. */
  readonly suffix?: (field: Field) => string;
}

/** A type as SQL, with its CHAR and VARCHAR lengths. */
export function typeText(type: DataType, style: TypeStyle = {}): string {
  const word = (text: string): string => (style.upperCase ? text.toUpperCase() : text);
  if (type.kind === 'string' && type.limit) return word(`${type.limit.kind}(${type.limit.length})`);
  if (!isNested(type)) return word(typeName(type));
  const parts =
    type.kind === 'struct'
      ? type.fields.map(
          (member) =>
            `${quoteName(member.name)}:${typeText(member.type, style)}${style.suffix?.(member) ?? ''}`,
        )
      : childTypes(type).map((child) => typeText(child, style));
  return `${word(type.kind)}<${parts.join(',')}>`;
}

/** A column's type as DESCRIBE shows it: with its lengths, and with no name quoted. */
export function declaredTypeName(field: Field): string {
  return metadataText(field, DECLARED_TYPE_KEY) ?? typeName(field.type);
}

/** A column as it was declared: its CHAR and VARCHAR lengths are in its type. */
export function asDeclared(field: Field): Field {
  const text = metadataText(field, DECLARED_TYPE_KEY);
  if (text === undefined) return field;
  return {
    ...withMetadata(field, { [DECLARED_TYPE_KEY]: undefined }),
    type: withLimitsOf(field.type, parseWhole(text, parseType)),
  };
}

export function declaredSchema(schema: StructType): StructType {
  return structOf(schema.fields.map(asDeclared));
}

/** A schema as the log stores it. */
export function storedSchema(schema: StructType): StructType {
  return structOf(
    declaredSchema(schema).fields.map((field) =>
      hasLengthLimit(field.type)
        ? {
            ...withMetadata(field, { [DECLARED_TYPE_KEY]: typeText(field.type) }),
            type: withoutLimits(field.type),
          }
        : field,
    ),
  );
}
