import type { AddFile } from '../protocol/actions.js';
import { DOUBLE, DOUBLE_DIGITS } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { attributesIn } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { emitPlan } from './emit/plans.js';
import { columnName, nativeCast, quoteString, sqlType, stringList } from './emit/quote.js';
import type { Job } from './job.js';
import { parseLoggedValue } from './parquet/scan.js';
import { keptTable } from './table-cache.js';
import type { CreateTable } from './table-cache.js';

/** Something that the log says about a file. It is NULL where the log does not say. */
export type FileFact =
  | { readonly kind: 'partition'; readonly attribute: Attribute; readonly name: string }
  | { readonly kind: 'statistic'; readonly attribute: Attribute; readonly path: readonly string[] };

/** Keeps the files for which `condition`, over the facts' attributes, is true. */
export interface FileFilter {
  readonly facts: readonly FileFact[];
  readonly condition: Expression;
}

type Filterable = Pick<AddFile, 'partitionValues' | 'stats'>;

const MAX_BATCH_LENGTH = 1 << 23;
const TYPICAL_VALUE_LENGTH = 16;

export function partitionValueSql(text: string, type: DataType): string {
  return parseLoggedValue(`nullif(${text}, '')`, type);
}

/**
 * JSON from which values of these types can be read exactly. The engine reads a fraction as a double,
 * which would round a long decimal, so then every number is turned into text.
 */
export function exactJson(json: string, types: readonly DataType[]): string {
  if (!types.some((type) => type.kind === 'decimal' && type.precision > DOUBLE_DIGITS)) return json;
  return String.raw`regexp_replace(${json}, '"((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*)', '"\1\2"', 'g')`;
}

function jsonPointer(path: readonly string[]): string {
  return path.map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/**
 * A query with `position` and a typed column for each fact. `source` has `position`, `stats` and,
 * for each fact, `given<index>`: the text of a partition value, or a statistic if it is known already.
 */
export function factsSql(source: string, facts: readonly FileFact[]): string {
  const statistics = facts.filter((fact) => fact.kind === 'statistic');
  const types = statistics.map(({ attribute }) => attribute.type);
  const pointers = statistics.map(({ path }) => quoteString(jsonPointer(path)));
  const logged =
    statistics.length === 0
      ? 'NULL'
      : `try(json_extract_string(${exactJson('stats', types)}, [${pointers.join(', ')}]))`;
  const columns = facts.map((fact, index) => {
    const { type } = fact.attribute;
    const value =
      fact.kind === 'partition'
        ? partitionValueSql(`given${index}`, type)
        : `coalesce(TRY_CAST(logged[${statistics.indexOf(fact) + 1}] AS ${sqlType(type)}), given${index})`;
    return `${value} AS fact${index}`;
  });
  return `SELECT ${['position', ...columns].join(', ')} FROM (SELECT *, ${logged} AS logged FROM (${source}))`;
}

/** Queries that together give the facts of some files. No one of them is longer than a string can be. */
function listedFactsSql(files: readonly Filterable[], facts: readonly FileFact[]): string[] {
  const queries: string[] = [];
  let [start, length] = [0, 0];
  files.forEach(({ stats }, index) => {
    length += (stats?.length ?? 0) + facts.length * TYPICAL_VALUE_LENGTH;
    if (length < MAX_BATCH_LENGTH && index < files.length - 1) return;
    queries.push(batchFactsSql(files.slice(start, index + 1), start, facts));
    [start, length] = [index + 1, 0];
  });
  return queries;
}

function batchFactsSql(
  files: readonly Filterable[],
  firstPosition: number,
  facts: readonly FileFact[],
): string {
  const column = (text: (file: Filterable) => string | null | undefined): string =>
    `unnest(${stringList(files.map((file) => text(file) ?? null))})`;
  const stats = facts.some(({ kind }) => kind === 'statistic')
    ? column((file) => file.stats)
    : 'NULL';
  const given = facts.map((fact, index) => {
    const value =
      fact.kind === 'partition'
        ? column(({ partitionValues }) =>
            Object.hasOwn(partitionValues, fact.name) ? partitionValues[fact.name] : null,
          )
        : nativeCast('NULL', fact.attribute.type);
    return `${value} AS given${index}`;
  });
  return factsSql(
    `SELECT ${[`unnest(range(${firstPosition}, ${firstPosition + files.length})) AS position`, `${stats} AS stats`, ...given].join(', ')}`,
    facts,
  );
}

function usedFacts({ facts, condition }: FileFilter): FileFact[] {
  const used = new Set(attributesIn(condition).map(({ id }) => id));
  return facts.filter(({ attribute }) => used.has(attribute.id));
}

/** A query for the positions that pass, among rows shaped by `factsSql`. */
function passingSql(
  job: Job,
  rows: string,
  facts: readonly FileFact[],
  condition: Expression,
): string {
  const output = facts.map(({ attribute }) => attribute);
  const sql = `SELECT ${['position', ...output.map((attribute, index) => `fact${index} AS ${columnName(attribute)}`)].join(', ')} FROM ${rows}`;
  const input = { kind: 'native', sql, output } as const;
  return `SELECT position FROM (${emitPlan({ kind: 'filter', input, condition, output }, new Map(), job.options.timeZone ?? 'UTC')})`;
}

/** The files that pass a filter, as a query for their positions. */
export interface Matches {
  readonly sql: string;
}

/** Filters a fixed set of files, `owner`, whose typed facts stay in the engine for the next time. */
export async function matchKept(
  job: Job,
  owner: object,
  filter: FileFilter,
  build: (facts: readonly FileFact[], create: CreateTable) => Promise<void>,
): Promise<Matches> {
  const facts = usedFacts(filter);
  const columns = facts.map((fact) =>
    JSON.stringify([
      fact.kind === 'partition' ? fact.name : fact.path,
      sqlType(fact.attribute.type),
    ]),
  );
  const table = await keptTable(job, { owner, columns, build: (create) => build(facts, create) });
  return { sql: passingSql(job, table, facts, filter.condition) };
}

export async function positionsOf(job: Job, { sql }: Matches, limit?: number): Promise<number[]> {
  const rows = await job.query(
    `SELECT ${nativeCast('position', DOUBLE)} FROM (${sql})${limit ? ` LIMIT ${limit}` : ''}`,
    [DOUBLE],
  );
  return rows.map(([position]) => position as number).sort((a, b) => a - b);
}

export async function filterFiles<F extends Filterable>(
  job: Job,
  files: readonly F[],
  filter: FileFilter | undefined,
): Promise<readonly F[]> {
  if (!filter || files.length === 0) return files;
  const facts = usedFacts(filter);
  const passing: number[][] = [];
  for (const batch of listedFactsSql(files, facts))
    passing.push(
      await positionsOf(job, { sql: passingSql(job, `(${batch})`, facts, filter.condition) }),
    );
  return passing.flat().map((position) => files[position]!);
}

/** As `filterFiles`, for a list that never changes and will be filtered again. */
export async function filterKeptFiles(
  job: Job,
  files: readonly AddFile[],
  filter: FileFilter | undefined,
): Promise<readonly AddFile[]> {
  if (!filter || files.length === 0) return files;
  const matches = await matchKept(job, files, filter, (facts, create) =>
    create(listedFactsSql(files, facts)),
  );
  return (await positionsOf(job, matches)).map((position) => files[position]!);
}
