import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Operation, Transaction, WriteResult } from '../log/transaction.js';
import type { Action, AddFile } from '../protocol/actions.js';
import { admitRows } from '../table/admission.js';
import type { OperationContext } from '../table/context.js';
import { assertRemovable } from '../table/rules.js';
import { writeDataFiles, writeMetrics } from '../table/write-files.js';
import { incomingRows } from './insert-rows.js';
import type { InsertSource } from './insert-rows.js';
import { planOverwrite } from './overwrite.js';
import type { OverwriteOptions } from './overwrite.js';

export interface InsertRequest extends InsertSource, OverwriteOptions {
  /** Replaces every row, or those that `replaceWhere`, `partition` or `partitionOverwriteMode` pick. */
  readonly overwrite: boolean;
}

type InsertOptions = Omit<InsertRequest, 'rows' | 'columns'>;

/** A write whose files are in place, ready for `transaction.commit`. */
export interface StagedWrite {
  readonly operation: Operation;
  readonly actions: readonly Action[];
}

/** The commit that appends files which are already written. */
export function stageAppend(added: readonly AddFile[]): StagedWrite {
  return {
    operation: {
      name: 'WRITE',
      parameters: { mode: 'Append', partitionBy: [] },
      metrics: writeMetrics(added),
    },
    actions: added.map((add) => ({ add })),
  };
}

function checkOptions({
  overwrite,
  replaceWhere,
  overwriteSchema,
  partitionOverwriteMode,
  partitionBy,
}: InsertOptions): void {
  const chosen = Object.entries({
    replaceWhere,
    overwriteSchema,
    partitionOverwriteMode: partitionOverwriteMode === 'dynamic',
  })
    .filter(([, value]) => value)
    .map(([name]) => name);
  const refuse = (message: string): never => {
    throw new SiltError('DELTA_ILLEGAL_OPTION', message);
  };
  if (chosen.length > 1) refuse(`${chosen.join(' and ')} cannot be used together.`);
  if (chosen.length > 0 && !overwrite) refuse(`${chosen[0]} is for an overwrite, not an append.`);
  if (partitionBy && !overwriteSchema)
    refuse('partitionBy can change only together with overwriteSchema.');
}

/** The refusals that need no look at the rows. */
export function checkInsert(transaction: Transaction, options: InsertOptions): void {
  checkOptions(options);
  transaction.assertWritable();
  if (options.overwrite) assertRemovable(transaction.table);
}

/** All of an insert but the commit, for a caller that has more to commit with it. */
export async function stageInsert(
  context: OperationContext,
  transaction: Transaction,
  request: InsertRequest,
): Promise<StagedWrite> {
  checkInsert(transaction, request);
  const incoming = await incomingRows(context, transaction, request);
  const admitted = await admitRows(context, transaction, incoming.rows);
  const overwrite = request.overwrite
    ? await planOverwrite(context, transaction, request, incoming.fixed)
    : undefined;
  const added = await writeDataFiles(
    context,
    transaction,
    overwrite?.checked(admitted.rows) ?? admitted.rows,
  );
  const removal = await overwrite?.remove(added);
  const { operation, actions } = stageAppend(added);
  return {
    operation: {
      ...operation,
      parameters: { ...operation.parameters, ...removal?.parameters },
      metrics: { ...operation.metrics, ...removal?.metrics, ...admitted.metrics },
      // A batch that was dropped whole still shows in history.
      evenIfEmpty: Boolean(admitted.metrics.numDroppedRows),
    },
    actions: [...incoming.actions, ...(removal?.actions ?? []), ...actions],
  };
}

export async function insert(
  context: OperationContext,
  log: DeltaLog,
  request: InsertRequest,
): Promise<WriteResult> {
  const transaction = await context.begin(log);
  const { operation, actions } = await stageInsert(context, transaction, request);
  return transaction.commit(context.job, operation, actions);
}
