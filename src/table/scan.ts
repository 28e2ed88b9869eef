import type { Job } from '../engine/job.js';
import type { Transaction } from '../log/transaction.js';
import { columnsOf } from '../sql/analyzer/scope.js';
import type { Relation } from '../sql/analyzer/scope.js';
import type { ScanSource } from '../sql/plan.js';
import { readDataFiles, rowAttributes } from './read-files.js';
import { planSkipping } from './skipping.js';

/** A table in a query. It picks its files once the query's filters are known. */
export function tableRelation(
  job: Job,
  transaction: Transaction,
  name: readonly string[],
): Relation {
  const { snapshot } = transaction;
  const attributes = rowAttributes(snapshot.table);
  const source: ScanSource = {
    label: name.join('.'),
    async open({ filters, needed }) {
      const files = await transaction.readFiles(job, planSkipping(attributes, filters).filter);
      return { plan: await readDataFiles(job, snapshot, files, attributes, { needed }) };
    },
  };
  return {
    plan: { kind: 'scan', source, output: attributes.columns },
    columns: columnsOf(attributes.columns, name),
  };
}
