import { arrayOf, STRING } from '../../protocol/types.js';
import type { Job } from '../job.js';
import type { LegacyCalendar } from './calendar.js';
import { pathList } from './scan.js';

/** An element of a file's Parquet schema. */
export interface StoredNode {
  readonly name: string;
  readonly id: number | null;
  readonly isRepeated: boolean;
  /** A leaf's physical type, or the annotation of a group, such as LIST or VARIANT. */
  readonly type: string | null;
  readonly children: readonly StoredNode[];
}

type Element = [
  name: string,
  id: number | null,
  isRepeated: boolean,
  type: string | null,
  children: number | null,
];

function schemaTree(elements: readonly Element[]): StoredNode {
  let next = 0;
  const read = (): StoredNode => {
    const [name, id, isRepeated, type, count] = elements[next++]!;
    return { name, id, isRepeated, type, children: Array.from({ length: count ?? 0 }, read) };
  };
  return read();
}

/** Sums up each file's footer rows as JSON. Files that give the same JSON share one parsed value. */
async function summaries<T>(
  job: Job,
  paths: readonly string[],
  reader: string,
  summary: string,
  parse: (json: unknown) => T,
): Promise<Map<string, T>> {
  const byPath = new Map<string, T>();
  if (paths.length === 0) return byPath;
  const ofFiles = `SELECT file_name, CAST(${summary} AS VARCHAR) AS summary FROM ${reader}(${pathList([...new Set(paths)])}) GROUP BY file_name`;
  const rows = await job.query(
    `SELECT summary, list(file_name) FROM (${ofFiles}) WHERE summary IS NOT NULL GROUP BY summary`,
    [STRING, arrayOf(STRING)],
  );
  for (const [json, files] of rows as [string, string[]][]) {
    const value = parse(JSON.parse(json));
    for (const file of files) byPath.set(file, value);
  }
  return byPath;
}

/** The root of each file's schema, by path. */
export function storedSchemas(
  job: Job,
  paths: readonly string[],
): Promise<Map<string, StoredNode>> {
  const element = `json_array(name, field_id, repetition_type = 'REPEATED', CASE WHEN duckdb_type = 'VARIANT' THEN 'VARIANT' ELSE coalesce(type, converted_type) END, num_children)`;
  return summaries(
    job,
    paths,
    'parquet_schema',
    `to_json(list(${element} ORDER BY column_id))`,
    (json) => schemaTree(json as Element[]),
  );
}

const MAX_REMEMBERED_FILES = 20_000;
const columnNames = new Map<string, ReadonlySet<string>>();

/** The sets of top-level columns that the files have, in lower case. Data files never change, so each is read once. */
export async function storedColumnNames(
  job: Job,
  paths: readonly string[],
): Promise<Set<ReadonlySet<string>>> {
  if (columnNames.size > MAX_REMEMBERED_FILES) columnNames.clear();
  const bySchema = new Map<StoredNode, ReadonlySet<string>>();
  for (const [path, schema] of await storedSchemas(
    job,
    paths.filter((each) => !columnNames.has(each)),
  )) {
    if (!bySchema.has(schema))
      bySchema.set(schema, new Set(schema.children.map(({ name }) => name.toLowerCase())));
    columnNames.set(path, bySchema.get(schema)!);
  }
  return new Set(paths.map((path) => columnNames.get(path) ?? new Set()));
}

const SPARK = 'org.apache.spark.';
const SPARK_SCHEMA_KEY = `'${SPARK}sql.parquet.row.metadata'`;

/** The calendar of each file that Spark wrote in its legacy one, by path. */
export function legacyCalendars(
  job: Job,
  paths: readonly string[],
): Promise<Map<string, LegacyCalendar | undefined>> {
  const keys = ['version', 'legacyDateTime', 'legacyINT96', 'timeZone'].map(
    (key) => `'${SPARK}${key}'`,
  );
  const entry = `[CAST(key AS VARCHAR), CASE WHEN key != ${SPARK_SCHEMA_KEY} THEN CAST(value AS VARCHAR) END]`;
  const summary = `to_json(list(${entry}) FILTER (key IN (${keys.join(', ')}, ${SPARK_SCHEMA_KEY})))`;
  return summaries(job, paths, 'parquet_kv_metadata', summary, (json) => {
    const footer = new Map(
      (json as [string, string | null][]).map(([key, value]) => [key.slice(SPARK.length), value]),
    );
    // Spark left its schema in the footer long before it left its version there.
    const version = parseFloat(footer.get('version') ?? '2');
    const datetimes = version < 3 || footer.has('legacyDateTime');
    const int96 = version < 3.1 || footer.has('legacyINT96');
    return datetimes || int96
      ? { datetimes, int96, timeZone: footer.get('timeZone') ?? job.options.timeZone ?? 'UTC' }
      : undefined;
  });
}
