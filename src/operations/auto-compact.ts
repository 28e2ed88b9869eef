import type { DeltaLog } from '../log/delta-log.js';
import { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import type { OperationContext } from '../table/context.js';
import { partitionKey } from '../table/write-files.js';
import { byPartition, compactionBins } from './optimize/bins.js';
import { compacting } from './optimize/compact.js';
import { numericSetting, reorganize } from './optimize/reorganize.js';

const MIN_SMALL_FILES = 50;
const TARGET_SIZE = 128 << 20;

async function compactPartitions(
  context: OperationContext,
  log: DeltaLog,
  written: readonly AddFile[],
): Promise<void> {
  const transaction = new Transaction(log, await log.latest(context.job));
  const { table, snapshot } = transaction;
  const targetSize =
    numericSetting(context, 'autoCompact.maxFileSize') ??
    Math.min(TARGET_SIZE, property(table.metadata, 'delta.targetFileSize'));
  const smallSize = numericSetting(context, 'autoCompact.minFileSize') ?? targetSize / 2;
  const minFiles = numericSetting(context, 'autoCompact.minNumFiles') ?? MIN_SMALL_FILES;
  const touched = new Set(written.map((file) => partitionKey(table, file)));
  const small = (await snapshot.files(context.job)).filter(
    (file) =>
      file.size < smallSize && !file.clusteringProvider && touched.has(partitionKey(table, file)),
  );
  const plan = {
    operation: {
      name: 'OPTIMIZE',
      parameters: { predicate: [], zOrderBy: [], clusterBy: [], auto: true },
    },
    consideredFiles: small.length,
    bins: byPartition(table, small)
      .filter((partition) => partition.length >= minFiles)
      .flatMap((partition) => compactionBins(partition, smallSize, targetSize)),
    ...compacting(context, transaction),
  };
  await reorganize(context, transaction, plan).finally(() => transaction.abandon());
}

/** Call after a commit. If the table asks for it, compacts the written partitions that have many small files. */
export async function autoCompact(
  context: OperationContext,
  log: DeltaLog,
  { metadata }: TableDefinition,
  added: readonly AddFile[],
): Promise<void> {
  try {
    const wish =
      context.setting('spark.databricks.delta.autoCompact.enabled') ??
      property(metadata, 'delta.autoOptimize.autoCompact');
    const written = added.filter(({ dataChange }) => dataChange);
    // A catalog that manages a table also maintains it.
    if (wish.toLowerCase() !== 'false' && written.length > 0 && !log.commits.catalog)
      await compactPartitions(context, log, written);
  } catch {
    // The write stands, and the next one tries again.
  }
}
