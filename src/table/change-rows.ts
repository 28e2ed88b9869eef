import { call } from '../engine/functions/registry.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { attributesFor, column, intLiteral } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import * as plans from '../sql/plan.js';
import type { OperationContext } from './context.js';
import { readDataFiles } from './read-files.js';
import type { RowAttributes } from './read-files.js';
import { planSkipping } from './skipping.js';
import { writeDataFiles } from './write-files.js';

export interface ChangedFiles {
  readonly removed: readonly AddFile[];
  readonly added: readonly AddFile[];
  readonly changedRows: number;
}

/** Rewrites the files that hold matching rows. Without `assignments` those rows are deleted. */
export async function changeRows(
  context: OperationContext,
  transaction: Transaction,
  target: RowAttributes,
  condition: Expression,
  assignments?: ReadonlyMap<number, Expression>,
): Promise<ChangedFiles> {
  const { job } = context;
  const { snapshot } = transaction;
  const candidates = await transaction.readFiles(job, planSkipping(target, [condition]).filter);
  const matching = plans.filter(await readDataFiles(job, snapshot, candidates, target), condition);
  const values = [...(assignments?.values() ?? [])].map((value) => plans.named('value', value));
  // Evaluated once, so that finding rows and rewriting them cannot disagree.
  const changes = await job.store(
    plans.project(matching, [
      plans.passThrough(target.fileIndex),
      plans.passThrough(target.rowIndex),
      ...values,
    ]),
  );
  const touched = await job.rows(plans.distinct(plans.select(changes.plan(), [target.fileIndex])));

  const added: AddFile[] = [];
  for (const [index] of touched) {
    const output = attributesFor(changes.plan().output);
    const [file, row, ...newValues] = output.map(column);
    const ofFile = plans.filter(
      changes.plan(output),
      call('=', file!, intLiteral(index as number)),
    );
    const old = await readDataFiles(job, snapshot, [candidates[index as number]!], target);
    const joined = plans.join(
      assignments ? 'left' : 'anti',
      old,
      ofFile,
      call('=', column(target.rowIndex), row!),
    );
    const assigned = [...(assignments?.keys() ?? [])];
    const items = target.columns.map((attribute, position) => {
      const value = newValues[assigned.indexOf(position)];
      return plans.named(
        attribute.name,
        value ? call('if', call('isnull', row!), column(attribute), value) : column(attribute),
      );
    });
    added.push(
      ...(await writeDataFiles(context, transaction, plans.project(joined, items), {
        singleFile: true,
      })),
    );
  }
  return {
    removed: touched.map(([index]) => candidates[index as number]!),
    added,
    changedRows: changes.rowCount,
  };
}
