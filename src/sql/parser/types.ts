import { SiltError } from '../../errors.js';
import * as types from '../../protocol/types.js';
import type { DataType, Field, IntervalType, IntervalUnit } from '../../protocol/types.js';
import type { Parser } from './parser.js';

const SIMPLE_TYPES: Readonly<Record<string, DataType>> = {
  BOOLEAN: types.BOOLEAN,
  TINYINT: types.BYTE,
  BYTE: types.BYTE,
  SMALLINT: types.SHORT,
  SHORT: types.SHORT,
  INT: types.INT,
  INTEGER: types.INT,
  BIGINT: types.LONG,
  LONG: types.LONG,
  FLOAT: types.FLOAT,
  REAL: types.FLOAT,
  DOUBLE: types.DOUBLE,
  STRING: types.STRING,
  BINARY: types.BINARY,
  DATE: types.DATE,
  TIMESTAMP: types.TIMESTAMP,
  TIMESTAMP_LTZ: types.TIMESTAMP,
  TIMESTAMP_NTZ: types.TIMESTAMP_NTZ,
  VARIANT: types.VARIANT,
  VOID: types.VOID,
};

function parseDecimal(parser: Parser, at: number): DataType {
  const sizes = parser.sees('(') ? parser.parenthesized(() => parser.integer()) : [];
  if (sizes.length > 2)
    throw new SiltError(
      'UNSUPPORTED_DATATYPE',
      `DECIMAL(${sizes.join()}) is not a type. Give a precision and a scale.`,
      { at },
    );
  const [precision = 10, scale = 0] = sizes;
  if (precision >= 1 && precision <= types.MAX_PRECISION && scale <= precision)
    return types.decimal(precision, scale);
  throw new SiltError(
    'DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION',
    `DECIMAL(${precision},${scale}) is not a type: precision runs from 1 to 38, and scale from 0 to the precision.`,
    { at },
  );
}

export function parseIntervalUnits(parser: Parser): IntervalType {
  const unit = (): IntervalUnit =>
    (
      parser.acceptOneOf('YEAR', 'MONTH', 'DAY', 'HOUR', 'MINUTE', 'SECOND') ??
      parser.fail('an interval unit')
    ).toLowerCase() as IntervalUnit;
  const from = unit();
  const { at } = parser;
  if (!parser.accept('TO')) return types.interval(from);
  const type = types.interval(from, unit());
  if (types.intervalUnits(type).length > 1 && types.interval(type.to).kind === type.kind)
    return type;
  throw new SiltError(
    'INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION',
    `No interval runs from ${from} to ${type.to}. Use YEAR TO MONTH, or a range within DAY TO SECOND.`,
    { at },
  );
}

/** `name [:] type [NOT NULL] [COMMENT text]`. */
export function parseField(parser: Parser): Field {
  const name = parser.identifier();
  parser.accept(':');
  const type = parseType(parser);
  const nullable = !parser.accept('NOT', 'NULL');
  return {
    name,
    type,
    nullable,
    metadata: parser.accept('COMMENT') ? { comment: parser.string() } : {},
  };
}

function inAngles(parser: Parser, parse: () => DataType): DataType {
  parser.expect('<');
  const type = parser.nested(parse);
  parser.expectClosingAngle();
  return type;
}

export function parseCollation(parser: Parser): void {
  const { at } = parser.next();
  if (!parser.accept('UTF8_BINARY'))
    throw new SiltError(
      'UNSUPPORTED_FEATURE.COLLATION',
      `${parser.peek().text} is not supported: the only collation is UTF8_BINARY. To ignore case, compare lower(value).`,
      { at },
    );
}

export function parseType(parser: Parser): DataType {
  if (parser.peek().kind !== 'word') parser.fail('a type');
  const { key, text, at } = parser.next();
  switch (key) {
    case 'DECIMAL':
    case 'DEC':
    case 'NUMERIC':
      return parseDecimal(parser, at);
    case 'CHAR':
    case 'CHARACTER':
    case 'VARCHAR': {
      if (!parser.accept('('))
        throw new SiltError(
          'DATATYPE_MISSING_SIZE',
          `${key} needs a length, as in ${key}(10). Or use STRING.`,
          { at },
        );
      const length = parser.integer();
      parser.expect(')');
      return { kind: 'string', limit: { kind: key === 'VARCHAR' ? 'varchar' : 'char', length } };
    }
    case 'INTERVAL':
      if (parser.sees(')'))
        throw new SiltError(
          'UNSUPPORTED_DATATYPE',
          'INTERVAL needs its units, as in INTERVAL DAY. To add a count of days, use n * INTERVAL 1 DAY.',
          { at },
        );
      return parseIntervalUnits(parser);
    case 'ARRAY':
      return inAngles(parser, () => types.arrayOf(parseType(parser)));
    case 'MAP':
      return inAngles(parser, () => {
        const keyType = parseType(parser);
        parser.expect(',');
        return types.mapOf(keyType, parseType(parser));
      });
    case 'STRUCT':
      if (parser.accept('<>')) return types.structOf([]);
      return inAngles(parser, () => types.structOf(parser.commaSeparated(parseField)));
  }
  if (key === 'TIMESTAMP' && parser.accept('WITHOUT', 'TIME', 'ZONE')) return types.TIMESTAMP_NTZ;
  if (key === 'STRING' && parser.sees('COLLATE')) parseCollation(parser);
  const type = SIMPLE_TYPES[key];
  if (type) return type;
  throw new SiltError(
    'UNSUPPORTED_DATATYPE',
    `${text} is not a type. Use one such as INT, BIGINT, DOUBLE, DECIMAL(p,s), STRING, DATE or TIMESTAMP.`,
    { at },
  );
}

/** A type, or a list of fields such as `id INT, name STRING`, which is a struct. */
export function parseSchemaText(parser: Parser): DataType {
  const isFieldList =
    parser.peek(1).key === ':' || (parser.seesIdentifier(1) && !parser.sees('INTERVAL'));
  return isFieldList ? types.structOf(parser.commaSeparated(parseField)) : parseType(parser);
}
