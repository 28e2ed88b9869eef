import { SiltError } from '../errors.js';
import type { Commit } from '../log/commits.js';
import type { DeltaLog } from '../log/delta-log.js';
import { readCommitRange } from '../log/history.js';
import { noteTable } from '../log/sources.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { childTypes, isNested, sameType } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import type { Plan } from '../sql/plan.js';
import type { TimeTravelSyntax } from '../sql/syntax.js';
import { recordsChanges } from './change-data.js';
import { changedRows, feedFiles } from './changes/feed-rows.js';
import type { OperationContext } from './context.js';
import { evaluateTime, resolveVersion } from './time-travel.js';

/** Both ends are included. Without `end`, the range runs to the latest version. */
export interface ChangeRange {
  readonly start: TimeTravelSyntax;
  readonly end?: TimeTravelSyntax;
}

/** The first and last version of a range. Two times with no commit between them give `start > end`. */
async function versionsOf(
  context: OperationContext,
  log: DeltaLog,
  latest: number,
  range: ChangeRange,
): Promise<{ start: number; end: number }> {
  const start = await resolveVersion(context, log, range.start, 'atOrAfter');
  const end = range.end ? await resolveVersion(context, log, range.end, 'atOrBefore') : latest;
  if (start > latest)
    throw new SiltError(
      'DELTA_CDC_START_VERSION_AFTER_LATEST',
      `Changes are asked for from version ${start}, but the latest version is ${latest}.`,
    );
  const isReversed =
    'timestamp' in range.start && range.end && 'timestamp' in range.end
      ? (await evaluateTime(context, range.start.timestamp)) >
        (await evaluateTime(context, range.end.timestamp))
      : start > end;
  if (isReversed)
    throw new SiltError(
      'DELTA_INVALID_CDC_RANGE',
      `The range of changes ends, at version ${end}, before it starts, at version ${start}.`,
    );
  return { start, end: Math.min(end, latest) };
}

/** Whether files written under one definition read rightly under a later one, which only adds fields. */
export function readsAs(earlier: TableDefinition, later: TableDefinition): boolean {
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
  const { job } = context;
  const latest = await log.latest(job);
  const { table } = latest;
  const { start, end } = await versionsOf(context, log, latest.version, range);
  if (start > end) return changedRows(job, latest, table, []);
  const commits = await readCommitRange(log, start, end);
  const first = start === latest.version ? table : (await log.at(job, start)).table;
  const files = commits.flatMap(feedFiles).map(({ file }) => file);
  noteTable(job, { location: log.location, table, version: end }, { fromVersion: start, files });
  return changedRows(job, latest, definitionToRead(definitionsIn(first, commits), table), commits);
}
