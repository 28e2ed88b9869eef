import type { DeltaLog } from '../log/delta-log.js';
import type { WriteResult } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { Plan } from '../sql/plan.js';
import { alignToTable } from '../table/assignment.js';
import type { OperationContext } from '../table/context.js';
import { assertRemovable } from '../table/rules.js';
import { writeDataFiles, writeMetrics } from '../table/write-files.js';

export interface InsertRequest {
  readonly overwrite: boolean;
  /** Where the rows' columns go: to all by position, to those of their own names, or to these. */
  readonly columns: 'position' | 'name' | readonly string[];
  rows(table: TableDefinition): Promise<Plan>;
}

export async function insert(
  context: OperationContext,
  log: DeltaLog,
  request: InsertRequest,
): Promise<WriteResult> {
  const { job, environment } = context;
  const { overwrite, columns } = request;
  const transaction = await context.begin(log);
  const { table } = transaction;
  transaction.assertWritable();
  if (overwrite) assertRemovable(table);
  const rows = await request.rows(table);
  const names =
    typeof columns === 'string'
      ? (columns === 'name' ? rows.output : table.schema.fields).map(({ name }) => name)
      : columns;
  const added = await writeDataFiles(context, transaction, alignToTable(table, rows, names));
  const removed = overwrite ? await transaction.readFiles(job) : [];
  const operation = {
    name: 'WRITE',
    parameters: { mode: overwrite ? 'Overwrite' : 'Append', partitionBy: [] },
    metrics: writeMetrics(added),
  };
  return transaction.commit(job, operation, [
    ...removed.map((file) => ({ remove: removalOf(file, environment.now()) })),
    ...added.map((add) => ({ add })),
  ]);
}
