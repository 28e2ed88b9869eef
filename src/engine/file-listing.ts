import { fileKey } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import { physicalRowCount } from '../protocol/statistics.js';
import { DOUBLE, LONG, mapOf, STRING } from '../protocol/types.js';
import { fileMembers, memberSql } from './checkpoint/part.js';
import type { CheckpointPart } from './checkpoint/part.js';
import { selectFiles } from './checkpoint/read.js';
import { nativeCast, quoteString, stringList } from './emit/quote.js';
import { factsSql } from './file-filter.js';
import type { FileFact } from './file-filter.js';
import type { Job } from './job.js';
import { keptTable } from './table-cache.js';

/**
 * A version's files as a relation that the engine keeps, with the columns `position`, `removed`,
 * `path`, `part` (a list of partition values), `size`, `time`, `records`, `deleted` and `stats`.
 */
export interface FileListing {
  readonly sql: string;
  /** Physical names, in the order of `part`. */
  readonly partitionColumns: readonly string[];
}

export interface FileSources {
  /** Stands for the version. It must never change. */
  readonly owner: object;
  readonly partitionColumns: readonly string[];
  /** The last action on each file since the checkpoint. */
  tail(): readonly Action[];
  withCheckpoint?(use: (parts: readonly CheckpointPart[]) => Promise<void>): Promise<void>;
}

const COLUMNS = [
  'position',
  'removed',
  'path',
  'part',
  'size',
  'time',
  'records',
  'deleted',
  'stats',
];
const TAIL_BATCH = 5000;

const listOf = (items: readonly string[]): string => `CAST([${items.join(', ')}] AS VARCHAR[])`;

function checkpointSql(
  parts: readonly CheckpointPart[],
  action: 'add' | 'remove',
  superseded: readonly string[],
  partitionColumns: readonly string[],
): string {
  return selectFiles(parts, { action, superseded }, (part, position) => {
    const number = (...path: string[]): string =>
      nativeCast(memberSql(part, [action, ...path], LONG), DOUBLE);
    const stats = new Map(fileMembers(part, action)).get('stats') ?? nativeCast('NULL', STRING);
    const values = memberSql(part, [action, 'partitionValues'], mapOf(STRING, STRING));
    return [
      position,
      String(action === 'remove'),
      memberSql(part, [action, 'path'], STRING),
      listOf(
        partitionColumns.map(
          (name) => `nullif(map_extract_value(${values}, ${quoteString(name)}), '')`,
        ),
      ),
      number('size'),
      number(action === 'add' ? 'modificationTime' : 'deletionTimestamp'),
      `TRY_CAST(try(json_extract_string(${stats}, '/numRecords')) AS DOUBLE)`,
      number('deletionVector', 'cardinality'),
      stats,
    ]
      .map((sql, index) => `${sql} AS "${COLUMNS[index]}"`)
      .join(', ');
  });
}

function tailSql(
  actions: readonly Action[],
  first: number,
  partitionColumns: readonly string[],
): string {
  const files = actions.map(({ add, remove }) => (add ?? remove)!);
  const texts = (values: readonly (string | number | boolean | null | undefined)[]): string =>
    `unnest(CAST(${stringList(values.map((value) => value?.toString() ?? null))} AS VARCHAR[]))`;
  const numbers = (values: readonly (number | undefined)[]): string =>
    `TRY_CAST(${texts(values)} AS DOUBLE)`;
  return `SELECT ${[
    // Negative, so that none equals a position in the checkpoint.
    `-1 - unnest(range(${first}, ${first + files.length}))`,
    `${texts(actions.map(({ add }) => !add))} = 'true'`,
    texts(files.map(({ path }) => path)),
    listOf(
      partitionColumns.map((name) =>
        texts(
          files.map(
            ({ partitionValues = {} }) =>
              (Object.hasOwn(partitionValues, name) && partitionValues[name]) || null,
          ),
        ),
      ),
    ),
    numbers(files.map(({ size }) => size)),
    numbers(actions.map(({ add, remove }) => add?.modificationTime ?? remove?.deletionTimestamp)),
    numbers(files.map(physicalRowCount)),
    numbers(files.map(({ deletionVector }) => deletionVector?.cardinality)),
    texts(files.map(({ stats }) => stats)),
  ]
    .map((sql, index) => `${sql} AS "${COLUMNS[index]}"`)
    .join(', ')}`;
}

export async function keepFileListing(
  job: Job,
  { owner, partitionColumns, tail, withCheckpoint }: FileSources,
): Promise<FileListing> {
  const sql = await keptTable(job, {
    owner,
    columns: COLUMNS,
    async build(create) {
      const actions = tail();
      await create(
        Array.from({ length: Math.ceil(actions.length / TAIL_BATCH) || 1 }, (_, batch) =>
          tailSql(
            actions.slice(batch * TAIL_BATCH, (batch + 1) * TAIL_BATCH),
            batch * TAIL_BATCH,
            partitionColumns,
          ),
        ),
      );
      await withCheckpoint?.((parts) => {
        const superseded = actions.map(({ add, remove }) => fileKey((add ?? remove)!));
        return create(
          (['add', 'remove'] as const).map((action) =>
            checkpointSql(parts, action, superseded, partitionColumns),
          ),
        );
      });
    },
  });
  return { sql, partitionColumns };
}

/** Live files, or removed ones. A file whose deletion vector changed has tombstones, but is still live. */
export function filesSql({ sql }: FileListing, removed = false): string {
  if (!removed) return `(FROM ${sql} WHERE NOT removed)`;
  return `(FROM ${sql} WHERE removed AND path NOT IN (SELECT path FROM ${sql} WHERE NOT removed) QUALIFY row_number() OVER (PARTITION BY path ORDER BY "time" DESC) = 1)`;
}

/** A query with the `position` of each of `files`, and `fact0`, `fact1` and so on. */
export function fileFactsSql(
  { partitionColumns }: FileListing,
  files: string,
  facts: readonly FileFact[],
): string {
  const given = facts.map(
    (fact, index) =>
      `${fact.kind === 'partition' ? `part[${partitionColumns.indexOf(fact.name) + 1}]` : nativeCast('NULL', fact.attribute.type)} AS given${index}`,
  );
  return factsSql(`SELECT ${['position', 'stats', ...given].join(', ')} FROM ${files}`, facts);
}
