import type { Value } from '../../engine/values/decode.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { WriteResult } from '../../log/transaction.js';
import { cloneTable } from '../../operations/clone.js';
import { convertToDelta } from '../../operations/convert.js';
import { optimize } from '../../operations/optimize.js';
import type { OptimizeResult } from '../../operations/optimize.js';
import { purgeTable } from '../../operations/reorg.js';
import { repairTable } from '../../operations/repair.js';
import { restore } from '../../operations/restore.js';
import { vacuum } from '../../operations/vacuum.js';
import { BOOLEAN, DOUBLE, fieldsOf, LONG, STRING, structOf } from '../../protocol/types.js';
import type { MaintenanceStatement } from '../../sql/statements/maintenance.js';
import type { TableName } from '../../sql/syntax.js';
import { toUrl } from '../../storage/location.js';
import { defineTable } from '../define-table.js';
import { countsOutcome, NO_RESULT, rowsOutcome } from '../outcome.js';
import type { Handlers, Outcome } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';

const FILE_SIZES = structOf(
  fieldsOf({ min: LONG, max: LONG, avg: DOUBLE, totalFiles: LONG, totalSize: LONG }),
);
const OPTIMIZE_METRICS = structOf(
  fieldsOf({
    numFilesAdded: LONG,
    numFilesRemoved: LONG,
    filesAdded: FILE_SIZES,
    filesRemoved: FILE_SIZES,
    partitionsOptimized: LONG,
    numBins: LONG,
    numBatches: LONG,
    totalConsideredFiles: LONG,
    totalFilesSkipped: LONG,
    deletionVectorStats: structOf(
      fieldsOf({ numDeletionVectorsRemoved: LONG, numDeletionVectorRowsRemoved: LONG }),
    ),
  }),
);

function fileSizes(sizes: readonly number[]): Value {
  const sorted = sizes.toSorted((left, right) => left - right).map(BigInt);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  return {
    min: sorted[0] ?? null,
    max: sorted.at(-1) ?? null,
    avg: total / (sizes.length || 1),
    totalFiles: BigInt(sizes.length),
    totalSize: BigInt(total),
  };
}

function optimizeOutcome(url: string, { details, ...write }: OptimizeResult): Outcome {
  const { addedSizes, removedSizes, consideredFiles, bins } = details;
  const metrics = {
    numFilesAdded: BigInt(addedSizes.length),
    numFilesRemoved: BigInt(removedSizes.length),
    filesAdded: fileSizes(addedSizes),
    filesRemoved: fileSizes(removedSizes),
    partitionsOptimized: BigInt(details.partitions),
    numBins: BigInt(bins),
    numBatches: bins > 0 ? 1n : 0n,
    totalConsideredFiles: BigInt(consideredFiles),
    totalFilesSkipped: BigInt(consideredFiles - removedSizes.length),
    deletionVectorStats: {
      numDeletionVectorsRemoved: BigInt(write.metrics.numDeletionVectorsRemoved ?? 0),
      numDeletionVectorRowsRemoved: BigInt(details.purgedRows),
    },
  };
  return { ...rowsOutcome({ path: STRING, metrics: OPTIMIZE_METRICS }, [[url, metrics]]), write };
}

/** A column for each metric, with its name in snake case. */
function metricsOutcome(write: WriteResult): Outcome {
  const snakeCase = (name: string): string =>
    name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return countsOutcome(
    write,
    Object.fromEntries(
      Object.entries(write.metrics).map(([name, count]) => [snakeCase(name), count]),
    ),
  );
}

/** A Delta table, or the folder in a name such as parquet.`path`. */
async function tableOrFolder(
  { names }: StatementContext,
  name: TableName,
): Promise<{ log: DeltaLog; isParquet: boolean }> {
  const path = await names.pathIn(name, 'parquet');
  const { log } = path === undefined ? await names.table(name) : names.atPath(path);
  return { log, isParquet: path !== undefined };
}

export const MAINTENANCE_HANDLERS: Handlers<MaintenanceStatement> = {
  async optimize(context, statement) {
    const { log, url } = await context.names.table(statement.table);
    return optimizeOutcome(url, await optimize(context, log, statement));
  },

  async reorg(context, statement) {
    const { log, url } = await context.names.table(statement.table);
    return optimizeOutcome(url, await purgeTable(context, log, statement));
  },

  async vacuum(context, statement) {
    const { log, url } = await context.names.table(statement.table);
    const { files } = await vacuum(context, log, statement);
    return rowsOutcome(
      { path: STRING },
      statement.dryRun ? files.map((file) => [toUrl(file)]) : [[url]],
    );
  },

  async restore(context, { table, asOf }) {
    const { log } = await context.names.table(table);
    return metricsOutcome(await restore(context, log, asOf));
  },

  async clone(context, statement) {
    const { log: source, isParquet } = await tableOrFolder(context, statement.source);
    const request = { ...statement, source, isParquet, asOf: statement.source.asOf };
    const written = await defineTable(context, statement, ({ log }) =>
      cloneTable(context, log, request),
    );
    return written ? metricsOutcome(written) : NO_RESULT;
  },

  async convert(context, statement) {
    const { log } = await tableOrFolder(context, statement.table);
    await convertToDelta(context, log, statement);
    return NO_RESULT;
  },

  async repair(context, statement) {
    const { log } = await context.names.table(statement.table);
    const { missing } = await repairTable(context, log, statement);
    return rowsOutcome(
      {
        dataFilePath: STRING,
        dataFileMissing: BOOLEAN,
        deletionVectorPath: STRING,
        deletionVectorFileMissing: BOOLEAN,
      },
      missing.map(({ data, vector, isDataMissing, isVectorMissing }) => [
        toUrl(data),
        isDataMissing,
        vector ? toUrl(vector) : null,
        isVectorMissing,
      ]),
    );
  },
};
