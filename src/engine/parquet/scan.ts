import { INT, isInterval, STRING, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';
import type { Plan } from '../../sql/plan.js';
import { castSql } from '../emit/casts.js';
import {
  aliased,
  columnName,
  quoteIdentifier,
  quoteString,
  raise,
  sqlType,
  stringList,
} from '../emit/quote.js';
import { mapList } from '../emit/variables.js';
import { columnReader, schemaEntry } from './column-readers.js';
import type { Layout, WantedField } from './column-readers.js';

/** An attribute with the field that it reads. A field that a file lacks reads as NULL. */
export interface StoredColumn extends WantedField {
  readonly attribute: Attribute;
}

/** A column whose value is the same throughout each file, given as partition value text. */
export interface PerFileColumn {
  readonly attribute: Attribute;
  readonly values: readonly (string | null)[];
}

export interface ParquetScan extends Layout {
  readonly paths: readonly string[];
  readonly columns: readonly StoredColumn[];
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
  if (isInterval(type)) return castSql(text, STRING, type, 'ansi', 'UTC');
  const message = `concat('The log has the partition value ''', ${text}, ${quoteString(`', which is no ${typeName(type)}.`)})`;
  // Spark puts a plus before a year above 9999, and some writers log Hive's name for NULL.
  const invalid = `CASE WHEN ${text} != '__HIVE_DEFAULT_PARTITION__' THEN ${raise('DELTA_PARTITION_COLUMN_CAST_FAILED', message, type)} END`;
  return `coalesce(TRY_CAST(ltrim(${text}, '+') AS ${sqlType(type)}), ${invalid})`;
}

/** The reader's option that declares the columns, and the SQL for each one's value. */
interface DeclaredColumns {
  readonly option: string;
  readonly values: readonly string[];
}

/** Copes with any file, but the engine then takes the scan for one row, and orders joins blindly. */
function mappedColumns(scan: ParquetScan): DeclaredColumns {
  const readers = scan.columns.map((each) => columnReader(each, columnName(each.attribute), scan));
  const entries =
    readers.map(({ entry }) => entry).join(', ') ||
    schemaEntry(' absent ', 'nothing', { type: INT });
  return { option: `schema = MAP {${entries}}`, values: readers.map(({ value }) => value) };
}

/** Lets the engine plan from the footers' row counts and bounds, but fails on a file that lacks a column. */
function plainColumns({ columns, storedName }: ParquetScan): DeclaredColumns {
  const names = columns.map(({ field }) => quoteIdentifier(storedName?.(field) ?? field.name));
  const types = columns.map(
    ({ field }, index) => `${names[index]}: ${quoteString(sqlType(field.type))}`,
  );
  return {
    option: `bound_schema = {${types.join(', ')}}`,
    values: names.map((name) => `files.${name}`),
  };
}

/** The SQL for each value, and the join that the longer lists need. */
function perFileValues(
  perFile: readonly PerFileColumn[],
  fileCount: number,
): { values: string[]; join: string } {
  const joined: string[] = [];
  const sql = perFile.map(({ attribute, values }) => {
    const list = (items: typeof values): string =>
      mapList(stringList(items), (text) => parseLoggedValue(text, attribute.type));
    if (values.every((value) => value === values[0])) return `${list(values.slice(0, 1))}[1]`;
    if (values.length <= MAX_LOOKUP_LIST) return `${list(values)}[CAST(file_index AS BIGINT) + 1]`;
    joined.push(`unnest(${list(values)}) AS ${columnName(attribute)}`);
    return `lookup.${columnName(attribute)}`;
  });
  const lookup = `SELECT CAST(unnest(range(${fileCount})) AS UBIGINT) AS position, ${joined.join(', ')}`;
  return {
    values: sql,
    join: joined.length > 0 ? ` JOIN (${lookup}) AS lookup ON lookup.position = file_index` : '',
  };
}

export function parquetScan(scan: ParquetScan): Plan {
  const { paths, columns, perFile = [], fileIndex, rowIndex } = scan;
  const stored = scan.isPlain ? plainColumns(scan) : mappedColumns(scan);
  const logged = perFileValues(perFile, paths.length);
  const values = [
    ...stored.values,
    ...logged.values,
    ...(fileIndex ? ['CAST(file_index AS INTEGER)'] : []),
    ...(rowIndex ? ['file_row_number'] : []),
  ];
  const output = [
    ...[...columns, ...perFile].map(({ attribute }) => attribute),
    fileIndex,
    rowIndex,
  ].filter((attribute) => attribute !== undefined);
  const selected = output.map((attribute, index) => aliased(values[index]!, attribute));
  const files = `read_parquet(${pathList(paths)}, ${stored.option}, hive_partitioning = false, can_have_nan = true)`;
  return {
    kind: 'native',
    output,
    isEstimated: scan.isPlain,
    sql: `SELECT ${selected.join(', ') || 'NULL AS nothing'} FROM ${files} AS files${logged.join}`,
  };
}
