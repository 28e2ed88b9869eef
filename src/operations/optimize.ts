import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Transaction } from '../log/transaction.js';
import { clusteringColumns } from '../protocol/clustering.js';
import { supportsFeature } from '../protocol/features.js';
import { hasBounds } from '../protocol/statistics.js';
import { findField, typeName } from '../protocol/types.js';
import type { DataType } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import { suggestion } from '../sql/suggest.js';
import type { ExpressionSyntax } from '../sql/syntax.js';
import type { OperationContext } from '../table/context.js';
import { statisticsColumns } from '../table/publish-files.js';
import { byPartition, clusteringBins, compactionBins, inCube } from './optimize/bins.js';
import type { Bin } from './optimize/bins.js';
import { compacting } from './optimize/compact.js';
import { numericSetting, reorganize, selectFiles, targetFileSize } from './optimize/reorganize.js';
import type { OptimizeResult, Reorganization } from './optimize/reorganize.js';
import { sortBin } from './optimize/rewrite.js';

export type { OptimizeResult };

type ColumnPath = readonly string[];

export interface OptimizeRequest {
  /** A condition on partition columns. */
  readonly where?: ExpressionSyntax;
  readonly zOrderBy?: readonly ColumnPath[];
  /** Also recluster files that were clustered by other columns. */
  readonly full?: boolean;
  /** In bytes. Overrides the table's target file size. */
  readonly targetSize?: number;
}

/** A cube of this many full files is not sorted again. */
const FILES_PER_SETTLED_CUBE = 4;
/** A file this near the target size gains nothing from compaction. */
const FULL_FILE_SHARE = 0.75;

/** A column of ZORDER BY, as the schema spells it. */
function resolveKey(
  context: OperationContext,
  transaction: Transaction,
  written: ColumnPath,
): ColumnPath {
  const { table } = transaction;
  const name = describeName(written);
  let type = table.schema as DataType;
  const path = written.map((step) => {
    const fields = type.kind === 'struct' ? type.fields : [];
    const found = findField(fields, step);
    if (!found)
      throw new SiltError(
        'DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST',
        `ZORDER BY names ${name}, which the table lacks.${suggestion(
          step,
          fields.map((each) => each.name),
        )}`,
      );
    if (table.partitionFields.includes(found))
      throw new SiltError(
        'DELTA_ZORDERING_ON_PARTITION_COLUMN',
        `${name} is a partition column, so each file has one value of it already. Z-order by other columns.`,
      );
    type = found.type;
    return found.name;
  });
  if (!hasBounds(type) && type.kind !== 'boolean' && type.kind !== 'binary')
    throw new SiltError(
      'DELTA_OPERATION_NOT_SUPPORTED_FOR_DATATYPES',
      `Cannot Z-order by ${name}, a ${typeName(type)}. Choose numbers, strings, dates or timestamps.`,
    );
  const isChecked =
    context
      .setting('spark.databricks.delta.optimize.zorder.checkStatsCollection.enabled')
      ?.toLowerCase() !== 'false';
  if (
    isChecked &&
    !statisticsColumns(transaction).some(
      ({ logicalPath }) => describeName(logicalPath) === describeName(path),
    )
  )
    throw new SiltError(
      'DELTA_ZORDERING_ON_COLUMN_WITHOUT_STATS',
      `${name} has no statistics, so ordering by it would skip no file. Add it to 'delta.dataSkippingStatsColumns'.`,
    );
  return path;
}

function assertAllowed(
  { table }: Transaction,
  clusterBy: readonly ColumnPath[],
  request: OptimizeRequest,
): void {
  const isClustered = supportsFeature(table.protocol, 'clustering');
  if (isClustered && request.where)
    throw new SiltError(
      'DELTA_CLUSTERING_WITH_PARTITION_PREDICATE',
      'A table with CLUSTER BY has no partitions. Run OPTIMIZE without WHERE.',
    );
  if (isClustered && request.zOrderBy?.length)
    throw new SiltError(
      'DELTA_CLUSTERING_WITH_ZORDER_BY',
      'A table with CLUSTER BY is ordered by those columns. Run OPTIMIZE without ZORDER BY.',
    );
  if (request.full && clusterBy.length === 0)
    throw new SiltError(
      'DELTA_OPTIMIZE_FULL_NOT_SUPPORTED',
      'OPTIMIZE FULL is for tables with CLUSTER BY columns. Leave FULL out.',
    );
  if (request.targetSize !== undefined && !(request.targetSize >= 1))
    throw new SiltError(
      'INVALID_OPTIONS',
      `The target size is ${request.targetSize}, but must be a number of bytes above 0.`,
    );
}

/** Compacts small files, Z-orders, or clusters a table that has CLUSTER BY columns. */
export async function optimize(
  context: OperationContext,
  log: DeltaLog,
  request: OptimizeRequest = {},
): Promise<OptimizeResult> {
  log.commits.catalog?.assertAccepts('OPTIMIZE', []);
  const transaction = await context.begin(log);
  const { table, snapshot } = transaction;
  transaction.assertWritable();
  const clusterBy = clusteringColumns(table, snapshot.state.domains).map((path) =>
    path.map(({ name }) => name),
  );
  assertAllowed(transaction, clusterBy, request);
  const zOrderBy = (request.zOrderBy ?? []).map((path) => resolveKey(context, transaction, path));
  const { files, predicate } = await selectFiles(context, transaction, request.where);
  const targetSize = request.targetSize ?? targetFileSize(context, table);
  const columns = clusterBy.map((path) => describeName(path));
  const full = request.full ?? false;

  const clustering = (): Pick<Reorganization, 'bins' | 'rewrite'> => ({
    bins: clusteringBins(files, {
      columns,
      full,
      settledSize:
        numericSetting(context, 'optimize.clustering.mergeStrategy.minCubeSize.threshold') ??
        FILES_PER_SETTLED_CUBE * targetSize,
    }),
    async rewrite(bin: Bin) {
      const id = context.environment.uuid();
      return (await sortBin(context, transaction, bin, clusterBy, targetSize)).map((file) =>
        inCube(file, id, columns),
      );
    },
  });
  const zOrdering = (): Pick<Reorganization, 'bins' | 'rewrite'> => ({
    bins: byPartition(table, files),
    rewrite: (bin) => sortBin(context, transaction, bin, zOrderBy, targetSize),
  });
  const compaction = (): Pick<Reorganization, 'bins' | 'rewrite' | 'rewriteTogether'> => {
    const smallSize =
      numericSetting(context, 'optimize.minFileSize') ?? FULL_FILE_SHARE * targetSize;
    return {
      bins: byPartition(table, files).flatMap((partition) =>
        compactionBins(partition, smallSize, targetSize),
      ),
      ...compacting(context, transaction),
    };
  };
  const strategy = clusterBy.length > 0 ? clustering : zOrderBy.length > 0 ? zOrdering : compaction;
  const parameters = {
    predicate,
    zOrderBy: zOrderBy.map((path) => describeName(path)),
    clusterBy: columns,
    auto: false,
    isFull: clusterBy.length > 0 ? full : undefined,
  };
  return reorganize(context, transaction, {
    ...strategy(),
    operation: { name: 'OPTIMIZE', parameters },
    consideredFiles: files.length,
  });
}
