import type { DataType, Field } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';
import type { Plan } from '../../sql/plan.js';
import { columnName, nativeCast, quoteString, sqlType, stringList } from '../emit/quote.js';

export interface ParquetScan {
  readonly paths: readonly string[];
  /** Each attribute with the field that it reads. A field that a file lacks reads as NULL. */
  readonly columns: readonly { readonly attribute: Attribute; readonly field: Field }[];
  /** A field's name in the files, at any depth. */
  readonly storedName?: (field: Field) => string;
  /** A column whose value is the same throughout each file, given as partition value text. */
  readonly perFile?: readonly {
    readonly attribute: Attribute;
    readonly values: readonly (string | null)[];
  }[];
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

/** Parses a partition value or a statistic. */
export function parseLoggedValue(text: string, type: DataType): string {
  return type.kind === 'binary' ? `encode(${text})` : nativeCast(text, type);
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
    perFile = [],
    fileIndex,
    rowIndex,
  } = scan;
  const entries = columns.map(({ attribute, field }) =>
    schemaEntry(storedName(field), columnName(attribute), field.type, storedName),
  );
  // An explicit schema also keeps a user's column from shadowing the virtual ones.
  const schema = `MAP {${entries.join(', ') || schemaEntry(' absent ', 'nothing', { kind: 'integer' }, storedName)}}`;
  const selected = columns.map(({ attribute }) => columnName(attribute));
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
