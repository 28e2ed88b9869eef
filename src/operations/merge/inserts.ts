import { call } from '../../engine/functions/registry.js';
import type { AddFile } from '../../protocol/actions.js';
import { column, intLiteral } from '../../sql/expression.js';
import { extend, filter, named, project, unionAll } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { alignToTable } from '../../table/assignment.js';
import { firstThatHolds } from '../../table/changes/decision.js';
import { writeDataFiles } from '../../table/write-files.js';
import type { ResolvedMerge } from './resolve.js';

/** Writes the rows that the WHEN NOT MATCHED clauses make from the unmatched rows of the source. */
export async function writeInserts(
  { target, clauses: { notMatched } }: ResolvedMerge,
  unmatched: Plan,
): Promise<AddFile[]> {
  if (notMatched.length === 0) return [];
  const { context, transaction } = target;
  const choice = named('choice', firstThatHolds(notMatched.map(({ condition }) => condition)));
  let rows = extend(unmatched, [choice]);
  if (notMatched.length > 1) rows = (await context.job.store(rows)).plan();
  const parts: Plan[] = [];
  for (const [index, { assignments = [] }] of notMatched.entries()) {
    const chosen = filter(rows, call('=', column(choice.attribute), intLiteral(index)));
    const items = assignments.flatMap(({ path, value }) =>
      value === 'default' ? [] : named(path.join('.'), value),
    );
    parts.push(
      alignToTable(
        transaction.table,
        project(chosen, items),
        items.map(({ attribute }) => attribute.name),
      ),
    );
  }
  return writeDataFiles(context, transaction, unionAll(parts));
}
