import type { Job } from '../engine/job.js';
import { call } from '../engine/functions/registry.js';
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Snapshot } from '../log/snapshot.js';
import { noteTable } from '../log/sources.js';
import { fileKey, removalOf } from '../protocol/actions.js';
import type { AddFile } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { findField } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { castTo } from '../sql/coercion.js';
import { column, intLiteral, literal, stringLiteral } from '../sql/expression.js';
import { named, project, unionAll } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import type { TimeTravelSyntax } from '../sql/syntax.js';
import { changedRows } from '../table/changes/feed-rows.js';
import { noColumns, requireField } from '../table/columns.js';
import type { OperationContext } from '../table/context.js';
import { columnsOfBoth, onlyEvolved } from '../table/diff/columns.js';
import { netRows } from '../table/diff/net-rows.js';
import { resolveVersion } from '../table/time-travel.js';

export interface DiffRequest {
  readonly from: TimeTravelSyntax;
  /** By default, the latest version. */
  readonly to?: TimeTravelSyntax;
  /** Columns that identify a row, so that a delete and an insert can be shown as an update. */
  readonly key?: readonly string[];
}

async function snapshotAt(
  context: OperationContext,
  log: DeltaLog,
  asOf: TimeTravelSyntax | undefined,
): Promise<Snapshot> {
  if (!asOf) return (await context.begin(log)).snapshot;
  return log.at(context.job, await resolveVersion(context, log, asOf, 'atOrBefore'));
}

function without(files: readonly AddFile[], others: readonly AddFile[]): AddFile[] {
  const keys = new Set(others.map(fileKey));
  return files.filter((file) => !keys.has(fileKey(file)));
}

/** The rows that go and come with some files, as `columns` and a sign. */
function signedRows(
  job: Job,
  snapshot: Snapshot,
  table: TableDefinition,
  { gone = [], come = [] }: { gone?: readonly AddFile[]; come?: readonly AddFile[] },
  columns: readonly Field[],
): Plan {
  const actions = [
    ...gone.map((file) => ({ remove: removalOf(file, 0) })),
    ...come.map((file) => ({ add: { ...file, dataChange: true } })),
  ];
  const rows = changedRows(job, snapshot, table, [
    { version: snapshot.version, timestamp: 0, actions },
  ]);
  const { fields } = table.schema;
  const values = columns.map(({ name, type }) => {
    const own = findField(fields, name);
    return named(
      name,
      own ? castTo(column(rows.output[fields.indexOf(own)]!), type) : literal(null, type),
    );
  });
  const isInsert = call('=', column(rows.output[fields.length]!), stringLiteral('insert'));
  return project(rows, [
    ...values,
    named('sign', call('if', isInsert, intLiteral(1), intLiteral(-1))),
  ]);
}

/** The rows to delete and insert to turn one version into another: the columns, then `_change_type`. */
export async function diffTable(
  context: OperationContext,
  log: DeltaLog,
  request: DiffRequest,
): Promise<Plan> {
  const { job } = context;
  if (request.key?.length === 0)
    throw new SiltError('INVALID_OPTIONS', 'A key needs at least one column.');
  const from = await snapshotAt(context, log, request.from);
  const to = await snapshotAt(context, log, request.to);
  const [earlier, later] = from.version <= to.version ? [from, to] : [to, from];
  const isEvolved = onlyEvolved(earlier.table, later.table);
  const columns = isEvolved ? later.table.schema.fields : columnsOfBoth(earlier.table, later.table);
  if (columns.length === 0) throw noColumns();
  const key = (request.key ?? []).map((name) => columns.indexOf(requireField(columns, name)));
  const [before, after] = [await from.files(job), await to.files(job)];
  const [gone, come] = isEvolved
    ? [without(before, after), without(after, before)]
    : [before, after];
  noteTable(job, later, { fromVersion: earlier.version, files: [...gone, ...come] });
  const parts = isEvolved
    ? [signedRows(job, later, later.table, { gone, come }, columns)]
    : [
        signedRows(job, from, from.table, { gone }, columns),
        signedRows(job, to, to.table, { come }, columns),
      ];
  return netRows(unionAll(parts), columns, key);
}
