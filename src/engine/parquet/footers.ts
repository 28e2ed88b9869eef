import { STRING } from '../../protocol/types.js';
import type { Job } from '../job.js';
import type { LegacyCalendar } from './calendar.js';
import { pathList } from './scan.js';

const SPARK = 'org.apache.spark.';

/** For each file with a footer row that passes `where`, the JSON of an object made from those rows. */
async function footerEntries(
  job: Job,
  reader: string,
  paths: readonly string[],
  entry: string,
  where: string,
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const rows = await job.query(
    `SELECT file_name, CAST(json_group_object(${entry}) AS VARCHAR) FROM ${reader}(${pathList([...new Set(paths)])}) WHERE ${where} GROUP BY file_name`,
    [STRING, STRING],
  );
  return new Map(rows as [string, string][]);
}

/** By path, a JSON object from each field id to that field's name. A file with no ids is left out. */
export function namesByFieldId(job: Job, paths: readonly string[]): Promise<Map<string, string>> {
  return footerEntries(job, 'parquet_schema', paths, 'field_id, name', 'field_id IS NOT NULL');
}

type Calendar = Omit<LegacyCalendar, 'widenedDates'>;

/** The files that Spark wrote in its legacy calendar, by path. */
export async function legacyCalendars(
  job: Job,
  paths: readonly string[],
): Promise<Map<string, Calendar>> {
  const keys = ['version', 'legacyDateTime', 'legacyINT96', 'timeZone', 'sql.parquet.row.metadata'];
  const footers = await footerEntries(
    job,
    'parquet_kv_metadata',
    paths,
    `substr(CAST(key AS VARCHAR), ${SPARK.length + 1}), left(CAST(value AS VARCHAR), 64)`,
    `key IN (${keys.map((key) => `'${SPARK}${key}'`).join(', ')})`,
  );
  const legacy = [...footers].flatMap(([path, json]) => {
    const footer = JSON.parse(json) as Record<string, string | undefined>;
    // Spark left its schema in the footer long before it left its version there.
    const version = parseFloat(footer.version ?? '2');
    const dates = version < 3 || 'legacyDateTime' in footer;
    const int96 = version < 3.1 || 'legacyINT96' in footer;
    return dates || int96
      ? [{ path, dates, int96, timeZone: footer.timeZone ?? job.options.timeZone ?? 'UTC' }]
      : [];
  });
  const undecided = legacy.filter(({ dates, int96 }) => dates !== int96).map(({ path }) => path);
  const withInt96 = await footerEntries(
    job,
    'parquet_schema',
    undecided,
    'name, 1',
    "type = 'INT96'",
  );
  return new Map(
    legacy.map(({ path, dates, int96, timeZone }) => [
      path,
      { dates, timestamps: withInt96.has(path) ? int96 : dates, timeZone },
    ]),
  );
}

/** The lower-case paths of a schema's groups, given its elements in the footer's order. */
function groupPaths(
  elements: readonly (readonly [name: string, children: number | null])[],
): Set<string> {
  const paths = new Set<string>();
  let next = 1;
  const visit = (parent: readonly string[], count: number): void => {
    for (let child = 0; child < count; child++) {
      const [name, children] = elements[next++]!;
      const path = [...parent, name.toLowerCase()];
      if (children) paths.add(JSON.stringify(path));
      visit(path, children ?? 0);
    }
  };
  visit([], elements[0]?.[1] ?? 0);
  return paths;
}

/** Whether each file has a group of columns, such as a struct, at every one of these paths. */
export async function allHaveGroups(
  job: Job,
  files: readonly string[],
  groups: readonly (readonly string[])[],
): Promise<boolean> {
  const schemas = await job.query(
    `SELECT DISTINCT CAST(to_json(list(json_array(name, num_children) ORDER BY column_id)) AS VARCHAR) FROM parquet_schema(${pathList([...new Set(files)])}) GROUP BY file_name`,
    [STRING],
  );
  const wanted = groups.map((path) => JSON.stringify(path.map((name) => name.toLowerCase())));
  return schemas.every(([json]) => {
    const stored = groupPaths(JSON.parse(json as string) as [string, number | null][]);
    return wanted.every((path) => stored.has(path));
  });
}
