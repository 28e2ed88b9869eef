import { holdsOnly } from '../engine/parquet/layout.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { supportsFeature } from '../protocol/features.js';
import type { ExpressionSyntax } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import { rowTracking } from '../table/row-tracking.js';
import { readFooters, requiredIds } from '../table/splicer.js';
import { physicalFields } from '../table/write-files.js';
import { byPartition, packFiles } from './optimize/bins.js';
import { compacting } from './optimize/compact.js';
import { reorganize, selectFiles, targetFileSize } from './optimize/reorganize.js';
import type { OptimizeResult } from './optimize/reorganize.js';

/** The features under which a file can hold what the schema no longer shows. */
const HIDING_FEATURES = ['columnMapping', 'typeWidening', 'typeWidening-preview'];

/** The files with deleted rows, a dropped column, or a column in a type that was widened since. */
async function filesToPurge(
  { job }: OperationContext,
  transaction: Transaction,
  files: readonly AddFile[],
): Promise<AddFile[]> {
  const { table } = transaction;
  const tracking = rowTracking(table);
  const hidden = [tracking?.rowId.field, tracking?.commitVersion.field].filter(
    (field) => field !== undefined,
  );
  const fields = physicalFields(table, [...table.schema.fields, ...hidden]);
  const mayHide = HIDING_FEATURES.some((name) => supportsFeature(table.protocol, name));
  const suspects = mayHide ? files.filter(({ deletionVector }) => !deletionVector) : [];
  const footers = await readFooters(job, transaction, suspects, () => false);
  return [
    ...files.filter(({ deletionVector }) => deletionVector),
    ...suspects.filter(
      (_, index) =>
        !footers[index] || !holdsOnly(footers[index].schema, fields, requiredIds(table)),
    ),
  ];
}

/** REORG ... APPLY (PURGE). It commits `transaction`, so that it can be one step of several. */
export async function purge(
  context: OperationContext,
  transaction: Transaction,
  where?: ExpressionSyntax,
): Promise<OptimizeResult> {
  const { table } = transaction;
  transaction.assertWritable();
  const { files, predicate } = await selectFiles(context, transaction, where);
  const stale = await filesToPurge(context, transaction, files);
  return reorganize(context, transaction, {
    operation: { name: 'REORG', parameters: { predicate, applyPurge: true } },
    consideredFiles: files.length,
    bins: byPartition(table, stale).flatMap((partition) =>
      packFiles(partition, targetFileSize(context, table)),
    ),
    rewrite: compacting(context, transaction).rewrite,
  });
}

export async function purgeTable(
  context: OperationContext,
  log: DeltaLog,
  { where }: { readonly where?: ExpressionSyntax } = {},
): Promise<OptimizeResult> {
  log.commits.catalog?.assertAccepts('REORG', []);
  return purge(context, await context.begin(log), where);
}
