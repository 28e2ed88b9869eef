import { SiltError } from '../../errors.js';
import type { Operation, Transaction, WriteResult } from '../../log/transaction.js';
import { removalOf } from '../../protocol/actions.js';
import type { AddFile } from '../../protocol/actions.js';
import { property } from '../../protocol/properties.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { columnsOf, Scope } from '../../sql/analyzer/scope.js';
import { describe } from '../../sql/describe.js';
import type { ExpressionSyntax } from '../../sql/syntax.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import type { OperationContext } from '../../table/context.js';
import { rowAttributes } from '../../table/read-files.js';
import { planSkipping } from '../../table/skipping.js';
import { totalBytes } from '../../table/write-files.js';
import type { Bin } from './bins.js';
import { byPartition, tinyBinsTogether } from './bins.js';

// What OPTIMIZE, REORG and auto-compaction share.

export interface OptimizeResult extends WriteResult {
  readonly details: {
    readonly addedSizes: readonly number[];
    readonly removedSizes: readonly number[];
    readonly consideredFiles: number;
    readonly partitions: number;
    readonly bins: number;
    /** Rows that deletion vectors hid, and that no live file holds now. */
    readonly purgedRows: number;
  };
}

export interface Reorganization {
  readonly operation: Operation;
  readonly consideredFiles: number;
  readonly bins: readonly Bin[];
  rewrite(bin: Bin): Promise<AddFile[]>;
  /** Rewrites several tiny bins at once, where the order of their rows does not matter. */
  rewriteTogether?(bins: readonly Bin[]): Promise<AddFile[]>;
}

/** A bin of this size keeps every core busy, and may need all the memory. */
const LARGE_BIN_BYTES = 16 << 20;
const SMALL_BINS_AT_ONCE = 3;

/** A positive number given by SET, under a name that follows `spark.databricks.delta.`. */
export function numericSetting(context: OperationContext, name: string): number | undefined {
  const key = `spark.databricks.delta.${name}`;
  const value = context.setting(key);
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value) && Number(value) > 0) return Number(value);
  throw new SiltError(
    'INVALID_CONF_VALUE.TYPE_MISMATCH',
    `${key} is '${value}', but must be a whole number above 0.`,
  );
}

export function targetFileSize(context: OperationContext, { metadata }: TableDefinition): number {
  return (
    numericSetting(context, 'optimize.maxFileSize') ?? property(metadata, 'delta.targetFileSize')
  );
}

/**
 * The files of the partitions that a condition picks. They are not recorded as read: moving rows
 * conflicts only with a commit that removes the same files.
 */
export async function selectFiles(
  { job, analyzer }: OperationContext,
  { table, snapshot }: Transaction,
  where: ExpressionSyntax | undefined,
): Promise<{ files: readonly AddFile[]; predicate: string[] }> {
  if (!where) return { files: await snapshot.files(job), predicate: [] };
  const attributes = rowAttributes(table);
  const condition = await analyzer.condition(
    where,
    'WHERE',
    new Scope(columnsOf(attributes.columns, [])),
  );
  const { filter, dataFilters } = planSkipping(attributes, [condition]);
  if (dataFilters.length === 0)
    return { files: await snapshot.files(job, filter), predicate: [describe(condition)] };
  const allowed = table.metadata.partitionColumns.join(', ') || 'this table has none';
  throw new SiltError(
    'DELTA_NON_PARTITION_COLUMN_REFERENCE',
    `WHERE can only use partition columns here (${allowed}), and ${describe(dataFilters[0]!)} needs more.`,
    { at: where.at },
  );
}

function metricsOf(added: readonly AddFile[], removed: readonly AddFile[]): Record<string, number> {
  const sizes = added.map(({ size }) => size).sort((left, right) => left - right);
  const quantile = (fraction: number): number =>
    sizes[Math.min(Math.floor(sizes.length * fraction), sizes.length - 1)] ?? 0;
  return {
    numAddedFiles: added.length,
    numRemovedFiles: removed.length,
    numAddedBytes: totalBytes(added),
    numRemovedBytes: totalBytes(removed),
    minFileSize: quantile(0),
    p25FileSize: quantile(0.25),
    p50FileSize: quantile(0.5),
    p75FileSize: quantile(0.75),
    maxFileSize: quantile(1),
    numDeletionVectorsRemoved: removed.filter(({ deletionVector }) => deletionVector).length,
  };
}

/** Rewrites bins and commits the result, which changes no row. With no bins it makes no version. */
export async function reorganize(
  { job, environment }: OperationContext,
  transaction: Transaction,
  plan: Reorganization,
): Promise<OptimizeResult> {
  const { bins } = plan;
  const atOnce = bins.some((bin) => totalBytes(bin) > LARGE_BIN_BYTES) ? 1 : SMALL_BINS_AT_ONCE;
  const batches = plan.rewriteTogether ? tinyBinsTogether(bins) : bins.map((bin) => [bin]);
  const added = (
    await mapConcurrently(batches, atOnce, (batch) =>
      batch.length > 1 ? plan.rewriteTogether!(batch) : plan.rewrite(batch[0]!),
    )
  ).flat();
  const removed = bins.flat();
  const now = environment.now();
  const result = await transaction.commit(
    job,
    { ...plan.operation, metrics: metricsOf(added, removed) },
    [
      ...removed.map((file) => ({ remove: removalOf(file, now, false) })),
      ...added.map((add) => ({ add })),
    ],
  );
  const details = {
    addedSizes: added.map(({ size }) => size),
    removedSizes: removed.map(({ size }) => size),
    consideredFiles: plan.consideredFiles,
    partitions: byPartition(transaction.table, removed).length,
    bins: bins.length,
    purgedRows: removed.reduce(
      (sum, { deletionVector }) => sum + (deletionVector?.cardinality ?? 0),
      0,
    ),
  };
  return { ...result, details };
}
