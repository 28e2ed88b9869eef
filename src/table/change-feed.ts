import { SiltError } from '../errors.js';
import { readCommits } from '../log/commits.js';
import type { Commit } from '../log/commits.js';
import type { DeltaLog } from '../log/delta-log.js';
import { readHistory } from '../log/history.js';
import type { CommitTime } from '../log/history.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { childTypes, isNested, sameType } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import type { Plan } from '../sql/plan.js';
import type { TimeTravelSyntax } from '../sql/syntax.js';
import { recordsChanges } from './change-data.js';
import { changedRows } from './changes/feed-rows.js';
import type { OperationContext } from './context.js';
import { evaluateTime } from './time-travel.js';

/** Both ends are included. Without `end`, the range runs to the latest version. */
export interface ChangeRange {
  readonly start: TimeTravelSyntax;
  readonly end?: TimeTravelSyntax;
}

/** The first and last version of a range. Two times with no commit between them give `start > end`. */
async function versionsOf(
  context: OperationContext,
  log: DeltaLog,
  times: readonly CommitTime[],
  latest: number,
  range: ChangeRange,
): Promise<{ start: number; end: number }> {
  const resolve = async (
    bound: TimeTravelSyntax,
    isStart: boolean,
  ): Promise<{ version: number; time?: number }> => {
    if ('version' in bound) return bound;
    const time = await evaluateTime(context, bound.timestamp);
    const when = `${new Date(time).toISOString()} is`;
    const found = isStart
      ? times.find(({ timestamp }) => timestamp >= time)
      : times.findLast(({ timestamp }) => timestamp <= time);
    if (!found && isStart)
      throw new SiltError(
        'DELTA_TIMESTAMP_GREATER_THAN_COMMIT',
        `${when} after the latest version of the table at ${log.location}.`,
      );
    // Commits before the oldest that is left may have been in the range.
    if (!found || (found === times[0] && found.version > 0 && time < found.timestamp))
      throw new SiltError(
        'DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION',
        `${when} before the earliest version of the table at ${log.location}.`,
      );
    return { version: found.version, time };
  };
  const start = await resolve(range.start, true);
  const end = range.end ? await resolve(range.end, false) : { version: latest };
  if (start.version > latest)
    throw new SiltError(
      'DELTA_CDC_START_VERSION_AFTER_LATEST',
      `Changes are asked for from version ${start.version}, but the latest version is ${latest}.`,
    );
  if (
    start.time !== undefined && end.time !== undefined
      ? start.time > end.time
      : start.version > end.version
  )
    throw new SiltError(
      'DELTA_INVALID_CDC_RANGE',
      `The range of changes ends, at version ${end.version}, before it starts, at version ${start.version}.`,
    );
  return { start: start.version, end: Math.min(end.version, latest) };
}

/** Whether files written under one definition read rightly under a later one, which only adds fields. */
function readsAs(earlier: TableDefinition, later: TableDefinition): boolean {
  const fits = (from: DataType, to: DataType): boolean => {
    if (!isNested(from)) return sameType(from, to);
    if (from.kind !== 'struct' || to.kind !== 'struct')
      return (
        from.kind === to.kind &&
        childTypes(from).every((child, index) => fits(child, childTypes(to)[index]!))
      );
    const byName = new Map(to.fields.map((field) => [field.name, field]));
    return from.fields.every((field) => {
      const other = byName.get(field.name);
      return (
        other !== undefined &&
        earlier.physicalName(field) === later.physicalName(other) &&
        fits(field.type, other.type)
      );
    });
  };
  const partitions = ({ metadata }: TableDefinition): string =>
    JSON.stringify(metadata.partitionColumns);
  return (
    earlier === later ||
    (fits(earlier.schema, later.schema) && partitions(earlier) === partitions(later))
  );
}

/** The table's definition at the first commit and after each change, by version. */
function definitionsIn(
  first: TableDefinition,
  commits: readonly Commit[],
): Map<number, TableDefinition> {
  const definitions = new Map([[commits[0]!.file.version, first]]);
  let current = first;
  for (const { file, actions } of commits.slice(1)) {
    const protocol = actions.find((action) => action.protocol)?.protocol;
    const metadata = actions.find(({ metaData }) => metaData)?.metaData;
    if (!protocol && !metadata) continue;
    current = new TableDefinition(protocol ?? current.protocol, metadata ?? current.metadata);
    definitions.set(file.version, current);
  }
  return definitions;
}

/** The definition under which to read the range: the latest where Spark uses that, else the range's last. */
function definitionToRead(
  definitions: ReadonlyMap<number, TableDefinition>,
  latest: TableDefinition,
): TableDefinition {
  let previous: TableDefinition | undefined;
  for (const [version, table] of definitions) {
    if (!recordsChanges(table))
      throw new SiltError(
        'DELTA_MISSING_CHANGE_DATA',
        `Changes were not recorded at version ${version}. Ask only for versions at which 'delta.enableChangeDataFeed' was true.`,
      );
    if (previous && !readsAs(previous, table))
      throw new SiltError(
        'DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE',
        `Version ${version} renamed, dropped or retyped a column, or changed the partitioning. Read the changes up to version ${version - 1} and those from version ${version} separately.`,
      );
    previous = table;
  }
  return latest.columnMapping === 'none' && readsAs(previous!, latest) ? latest : previous!;
}

/**
 * The rows that a range of commits changed: the table's columns, then `_change_type`,
 * `_commit_version` and `_commit_timestamp`. A range that cannot be given whole is refused.
 */
export async function changeFeed(
  context: OperationContext,
  log: DeltaLog,
  range: ChangeRange,
): Promise<Plan> {
  const { job, environment } = context;
  const latest = await log.latest(job);
  const { table } = latest;
  const times = (await readHistory(log)).reverse();
  const { start, end } = await versionsOf(context, log, times, latest.version, range);
  if (start > end) return changedRows(job, latest, table, []);

  const files = (await log.commits.list(start)).commits.filter(({ version }) => version <= end);
  if (files.length !== end - start + 1)
    throw new SiltError(
      'DELTA_TRUNCATED_TRANSACTION_LOG',
      `Versions ${start} to ${end} of the table at ${log.location} are no longer all in its log, which starts at version ${times[0]?.version ?? latest.version}.`,
    );
  const commits = await readCommits(environment.storage, files);
  const first = start === latest.version ? table : (await log.at(job, start)).table;
  const timeOf = new Map(times.map(({ version, timestamp }) => [version, timestamp]));
  const timed = commits.map(({ file: { version }, actions }) => ({
    version,
    timestamp: timeOf.get(version)!,
    actions,
  }));
  return changedRows(job, latest, definitionToRead(definitionsIn(first, commits), table), timed);
}
