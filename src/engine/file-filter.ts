import type { AddFile } from '../protocol/actions.js';
import { LONG } from '../protocol/types.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { emitPlan } from './emit/plans.js';
import { columnName, quoteString, sqlType, stringList } from './emit/quote.js';
import type { Job } from './job.js';
import { parseLoggedValue } from './parquet/scan.js';

/** Something that the log says about a file. It is NULL where the log does not say. */
export type FileFact =
  | { readonly kind: 'partition'; readonly attribute: Attribute; readonly name: string }
  | { readonly kind: 'statistic'; readonly attribute: Attribute; readonly path: readonly string[] };

/** Keeps the files for which `condition`, over the facts' attributes, is true. */
export interface FileFilter {
  readonly facts: readonly FileFact[];
  readonly condition: Expression;
}

function factSql(fact: FileFact): string {
  const { type } = fact.attribute;
  if (fact.kind === 'partition')
    return parseLoggedValue(`nullif(partition_values[${quoteString(fact.name)}], '')`, type);
  const pointer = fact.path
    .map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`)
    .join('');
  return `TRY_CAST(json_extract_string(stats, ${quoteString(pointer)}) AS ${sqlType(type)})`;
}

/** Filters a query that has a row for each file, with the columns `partition_values` and `stats`. */
export function filteredFilesSql(
  job: Job,
  files: string,
  { facts, condition }: FileFilter,
): string {
  const sql = `SELECT ${['*', ...facts.map((fact) => `${factSql(fact)} AS ${columnName(fact.attribute)}`)].join(', ')} FROM (${files})`;
  const output = facts.map(({ attribute }) => attribute);
  return emitPlan(
    { kind: 'filter', input: { kind: 'native', sql, output }, condition, output },
    new Map(),
    job.options.timeZone ?? 'UTC',
  );
}

export async function filterFiles<F extends Pick<AddFile, 'partitionValues' | 'stats'>>(
  job: Job,
  files: readonly F[],
  filter: FileFilter | undefined,
): Promise<readonly F[]> {
  if (!filter || files.length === 0) return files;
  const column = (kind: FileFact['kind'], text: (file: F) => string | null): string =>
    filter.facts.some((fact) => fact.kind === kind)
      ? `unnest(${stringList(files.map(text))})`
      : 'CAST(NULL AS VARCHAR)';
  const listing = `SELECT unnest(range(${files.length})) AS listed, ${column('statistic', (file) => file.stats ?? null)} AS stats,
    from_json(${column('partition', (file) => JSON.stringify(file.partitionValues))}, '"MAP(VARCHAR, VARCHAR)"') AS partition_values`;
  const kept = await job.query(`SELECT listed FROM (${filteredFilesSql(job, listing, filter)})`, [
    LONG,
  ]);
  return kept.map(([index]) => files[Number(index)]!);
}
