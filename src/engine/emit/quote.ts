import type { ErrorCode } from '../../errors.js';
import type { DataType } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';

export function quoteString(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  // A NUL would end the statement where it crosses into C.
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

/** The text of SQL that is one string literal. */
export function unquoteString(sql: string): string | undefined {
  if (!sql.startsWith("'") || !sql.endsWith("'")) return undefined;
  const text = sql.slice(1, -1).replaceAll("''", "'");
  return quoteString(text) === sql ? text : undefined;
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""').replaceAll('\0', '\uFFFD') || ' '}"`;
}

export function columnName({ id }: Attribute): string {
  return `c${id}`;
}

/** An item of a select list. */
export function aliased(sql: string, attribute: Attribute): string {
  const name = columnName(attribute);
  return sql === name ? sql : `${sql} AS ${name}`;
}

/** A VARCHAR[] as one literal, which parses many times faster than a literal for each item. */
export function stringList(items: readonly (string | null)[]): string {
  return `from_json(${quoteString(JSON.stringify(items))}, '["VARCHAR"]')`;
}

const PLAIN_TYPES = {
  boolean: 'BOOLEAN',
  byte: 'TINYINT',
  short: 'SMALLINT',
  integer: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  string: 'VARCHAR',
  binary: 'BLOB',
  date: 'DATE',
  timestamp: 'TIMESTAMPTZ',
  timestamp_ntz: 'TIMESTAMP',
  variant: 'VARIANT',
  void: 'INTEGER',
  yearMonthInterval: 'INTEGER',
  dayTimeInterval: 'BIGINT',
};

/** How the engine holds a type. Intervals are counts of months or of microseconds. */
export function sqlType(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'array':
      return `${sqlType(type.element)}[]`;
    case 'map':
      return `MAP(${sqlType(type.key)}, ${sqlType(type.value)})`;
    case 'struct':
      if (type.fields.length === 0) return 'STRUCT';
      return `STRUCT(${type.fields.map(({ name, type: member }) => `${quoteIdentifier(name)} ${sqlType(member)}`).join(', ')})`;
    default:
      return PLAIN_TYPES[type.kind];
  }
}

/** The engine's own cast, whose rules are not Spark's. */
export function nativeCast(sql: string, type: DataType): string {
  return `CAST(${sql} AS ${sqlType(type)})`;
}

export function tryCast(sql: string, type: DataType): string {
  return `TRY_${nativeCast(sql, type)}`;
}

export const RAISED = /<silt:([\w.]+)>([\s\S]*)<\/silt>/;

/**
 * An expression of `type` that fails with a SiltError when it is evaluated. It is a failing cast,
 * since the engine's `error()` counts as volatile and would stop constants from folding and
 * filters from reaching the Parquet reader.
 */
export function raise(code: ErrorCode, messageSql: string, type: DataType): string {
  return nativeCast(
    `CAST(CAST(concat('<silt:${code}>', ${messageSql}, '</silt>') AS INTEGER) AS VARCHAR)`,
    type,
  );
}

/** Like `raise`, with a message that quotes a value. Where the value is NULL, so is the result. */
export function raiseAbout(
  code: ErrorCode,
  before: string,
  valueSql: string,
  after: string,
  type: DataType,
): string {
  const message = `${quoteString(`<silt:${code}>${before}`)} || ${valueSql} || ${quoteString(`${after}</silt>`)}`;
  return nativeCast(`CAST(CAST(${message} AS INTEGER) AS VARCHAR)`, type);
}
