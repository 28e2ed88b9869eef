import { noteSources } from '../log/sources.js';
import { netActions } from '../log/transaction-block.js';
import type { TransactionBlock } from '../log/transaction-block.js';
import { Transaction } from '../log/transaction.js';
import type { CommitOptions, WriteResult } from '../log/transaction.js';
import type { Action } from '../protocol/actions.js';
import { recordFileChanges } from '../table/change-data.js';
import type { OperationContext } from '../table/context.js';
import { totalBytes } from '../table/write-files.js';

/**
 * A commit that has any change data is read from that alone. So if one statement wrote some, the
 * changes of those that left theirs to be inferred from their files are written out too.
 */
async function completeChangeData(
  context: OperationContext,
  transaction: Transaction,
  statements: readonly (readonly Action[])[],
): Promise<Action[]> {
  const inferred = statements.filter((actions) => !actions.some(({ cdc }) => cdc));
  if (inferred.length === 0 || inferred.length === statements.length) return [];
  return recordFileChanges(context, transaction, inferred);
}

/** Commits the statements of a block as one version. Undefined if none of them wrote. */
export async function commitBlock(
  context: OperationContext,
  { written }: TransactionBlock,
  options: CommitOptions,
): Promise<WriteResult | undefined> {
  if (!written) return undefined;
  const { log, base, current, reads, statements } = written;
  const transaction = new Transaction(log, base, options, reads);
  transaction.redefine(current.table);
  const actions = netActions(statements);
  const added = actions.flatMap(({ add }) => add ?? []);
  const removed = actions.flatMap(({ remove }) => remove ?? []);
  const operation = {
    name: 'TRANSACTION',
    parameters: { operations: statements.map((statement) => statement.operation.name) },
    metrics: {
      numStatements: statements.length,
      numAddedFiles: added.length,
      numAddedBytes: totalBytes(added),
      numRemovedFiles: removed.length,
      numRemovedBytes: totalBytes(removed),
    },
  };
  noteSources(
    context.job,
    statements.flatMap(({ sources }) => sources),
  );
  transaction.wrote(statements.flatMap(({ files }) => files));
  try {
    const recorded = await completeChangeData(
      context,
      transaction,
      statements.map((statement) => statement.actions),
    );
    return await transaction.commit(context.job, operation, [...actions, ...recorded]);
  } finally {
    await transaction.abandon();
  }
}
