import { isInterval, STRING, typeName } from '../../protocol/types.js';
import type { DataType, Field } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';
import type { Plan } from '../../sql/plan.js';
import { castSql } from '../emit/casts.js';
import { columnName, quoteString, raise, sqlType, stringList } from '../emit/quote.js';
import { once } from '../emit/variables.js';
import { rebasedSql } from './calendar.js';
import type { LegacyCalendar } from './calendar.js';

/** An attribute with the field that it reads. A field that a file lacks reads as NULL. */
export interface StoredColumn {
  readonly attribute: Attribute;
  readonly field: Field;
}

/** A column whose value is the same throughout each file, given as partition value text. */
export interface PerFileColumn {
  readonly attribute: Attribute;
  readonly values: readonly (string | null)[];
}

export interface ParquetScan {
  readonly paths: readonly string[];
  readonly columns: readonly StoredColumn[];
  /** A field's name in the files, at any depth. */
  readonly storedName?: (field: Field) => string;
  /** Set if the files' old dates must be converted. */
  readonly calendar?: LegacyCalendar;
  /** Whether every file is known to hold every struct and variant, with the members' own types. */
  readonly isUniform?: boolean;
  readonly perFile?: readonly PerFileColumn[];
  /** An INT: the position of the row's file in `paths`. */
  readonly fileIndex?: Attribute;
  /** A BIGINT: the position of the row in its file. */
  readonly rowIndex?: Attribute;
}

/** The engine copies a constant list for each vector of rows, so longer ones are joined. */
const MAX_LOOKUP_LIST = 256;

/** The engine would take `[`, `*` and `?` for a pattern. */
export function pathList(paths: readonly string[]): string {
  return stringList(paths.map((path) => path.replace(/[[*?]/g, '[$&]')));
}

/** Parses a partition value. One with no zone is in UTC. */
export function parseLoggedValue(text: string, type: DataType): string {
  if (type.kind === 'string') return text;
  if (type.kind === 'binary') return `encode(${text})`;
  if (isInterval(type)) return castSql(text, STRING, type, 'ansi', { timeZone: 'UTC', once });
  const message = `concat('The log has the partition value ''', ${text}, ${quoteString(`', which is no ${typeName(type)}.`)})`;
  // Spark puts a plus before a year above 9999, and some writers log Hive's name for NULL.
  const invalid = `CASE WHEN ${text} != '__HIVE_DEFAULT_PARTITION__' THEN ${raise('DELTA_PARTITION_COLUMN_CAST_FAILED', message, type)} END`;
  return `coalesce(TRY_CAST(ltrim(${text}, '+') AS ${sqlType(type)}), ${invalid})`;
}

function schemaEntry(
  key: string,
  name: string,
  type: DataType,
  storedName: (field: Field) => string,
): string {
  const child = (childKey: string, childName: string, childType: DataType): string =>
    schemaEntry(childKey, childName, childType, storedName);
  let children: string[] = [];
  if (type.kind === 'struct')
    children = type.fields.map((member) => child(storedName(member), member.name, member.type));
  if (type.kind === 'array') children = [child('list', 'element', type.element)];
  if (type.kind === 'map')
    children = [child('key', 'key', type.key), child('value', 'value', type.value)];
  const nested = children.length > 0 ? `MAP {${children.join(', ')}}` : 'NULL';
  return `${quoteString(key)}: {name: ${quoteString(name)}, type: ${quoteString(sqlType(type))}, default_value: NULL${children.length > 0 ? `, children: ${nested}` : ''}}`;
}

export function parquetScan(scan: ParquetScan): Plan {
  const {
    paths,
    columns,
    storedName = ({ name }) => name,
    calendar,
    isUniform = false,
    perFile = [],
    fileIndex,
    rowIndex,
  } = scan;
  const entries = columns.map(({ attribute, field }) =>
    schemaEntry(storedName(field), columnName(attribute), field.type, storedName),
  );
  // An explicit schema also keeps a user's column from shadowing the virtual ones.
  const schema = `MAP {${entries.join(', ') || schemaEntry(' absent ', 'nothing', { kind: 'integer' }, storedName)}}`;
  const selected = columns.map(({ attribute, field }) => {
    const name = columnName(attribute);
    // The engine reads only the members that are used, but fails or casts them wrongly where
    // files differ. It does not see through TRY, and then reads the whole value.
    const hasMembers = field.type.kind === 'struct' || field.type.kind === 'variant';
    const value = hasMembers && !isUniform ? `TRY(${name})` : name;
    return `${calendar ? rebasedSql(value, field.type, calendar) : value} AS ${name}`;
  });
  const joined: string[] = [];
  for (const { attribute, values } of perFile) {
    const name = columnName(attribute);
    const list = (items: typeof values): string =>
      `list_transform(${stringList(items)}, lambda text: ${parseLoggedValue('text', attribute.type)})`;
    if (values.every((value) => value === values[0]))
      selected.push(`${list(values.slice(0, 1))}[1] AS ${name}`);
    else if (values.length <= MAX_LOOKUP_LIST)
      selected.push(`${list(values)}[CAST(file_index AS BIGINT) + 1] AS ${name}`);
    else {
      selected.push(name);
      joined.push(`unnest(${list(values)}) AS ${name}`);
    }
  }
  if (fileIndex) selected.push(`CAST(file_index AS INTEGER) AS ${columnName(fileIndex)}`);
  if (rowIndex) selected.push(`file_row_number AS ${columnName(rowIndex)}`);
  const files = `read_parquet(${pathList(paths)}, schema = ${schema}, hive_partitioning = false, can_have_nan = true)`;
  const lookup =
    joined.length > 0
      ? ` JOIN (SELECT CAST(unnest(range(${paths.length})) AS UBIGINT) AS listed, ${joined.join(', ')}) ON listed = file_index`
      : '';
  const output = [
    ...[...columns, ...perFile].map(({ attribute }) => attribute),
    fileIndex,
    rowIndex,
  ].filter((attribute) => attribute !== undefined);
  return {
    kind: 'native',
    output,
    sql: `SELECT ${selected.join(', ') || 'NULL AS nothing'} FROM ${files}${lookup}`,
  };
}
