import { call } from '../../engine/functions/registry.js';
import { SiltError } from '../../errors.js';
import type { AddFile } from '../../protocol/actions.js';
import { describeName } from '../../sql/describe.js';
import { column, intLiteral } from '../../sql/expression.js';
import { mayFail } from '../../sql/may-fail.js';
import { extend, filter, named, project, unionAll } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { admitRows } from '../../table/admission.js';
import { completeRows } from '../../table/assignment.js';
import { firstThatHolds } from '../../table/changes/decision.js';
import { requireField } from '../../table/columns.js';
import { writeDataFiles } from '../../table/write-files.js';
import type { MergeClause, ResolvedMerge } from './resolve.js';

export interface Inserts {
  readonly files: readonly AddFile[];
  /** What the table's expectations counted. */
  readonly metrics: Readonly<Record<string, number>>;
}

function insertedRows(
  { target }: ResolvedMerge,
  { assignments = [], matching }: MergeClause,
  rows: Plan,
): Promise<Plan> {
  const { table } = target.transaction;
  const items = assignments.flatMap(({ path, value }) => {
    if (path.length > 1)
      throw new SiltError(
        'DELTA_UNSUPPORTED_NESTED_FIELD_IN_OPERATION',
        `INSERT takes whole columns, but ${describeName(path)} is a field. Build its column with named_struct.`,
      );
    const { name } = requireField(table.schema.fields, path[0]!);
    return value === 'default' ? [] : named(name, value);
  });
  return completeRows(
    target.context,
    table,
    project(rows, items),
    items.map(({ attribute }) => attribute.name),
    matching,
  );
}

/** The rows that each clause takes. */
async function rowsByClause({ target, clauses }: ResolvedMerge, unmatched: Plan): Promise<Plan[]> {
  const { notMatched } = clauses;
  const [{ condition, written }, another] = notMatched as [MergeClause, MergeClause?];
  if (!another && !mayFail(condition)) return [filter(unmatched, written)];
  const choice = named('choice', firstThatHolds(notMatched.map((clause) => clause.condition)));
  // Stored, so that the clauses agree on which row is whose, and no condition meets a matched row.
  const rows = (await target.context.job.store(extend(unmatched, [choice]))).plan();
  return notMatched.map((_, index) =>
    filter(rows, call('=', column(choice.attribute), intLiteral(index))),
  );
}

/** Writes the rows that the WHEN NOT MATCHED clauses make from the unmatched rows of the source. */
export async function writeInserts(
  merge: ResolvedMerge,
  unmatched: Plan | undefined,
): Promise<Inserts> {
  const { notMatched } = merge.clauses;
  if (notMatched.length === 0) return { files: [], metrics: {} };
  const { context, transaction } = merge.target;
  // The clauses are checked against the table even if no row reaches them.
  const rows: Plan = unmatched ?? { kind: 'values', output: merge.source.plan.output, rows: [] };
  const parts = await Promise.all(
    (await rowsByClause(merge, rows)).map((own, index) =>
      insertedRows(merge, notMatched[index]!, own),
    ),
  );
  const admitted = await admitRows(context, transaction, unionAll(parts));
  return {
    files: unmatched ? await writeDataFiles(context, transaction, admitted.rows) : [],
    metrics: admitted.metrics,
  };
}
