import { rm } from 'node:fs/promises';
import { readFooter, sizeOf } from '../../engine/parquet/footer.js';
import type { RowGroup } from '../../engine/parquet/footer.js';
import type { WrittenFile } from '../../engine/parquet/write.js';
import { zOrder } from '../../engine/z-order.js';
import type { Transaction } from '../../log/transaction.js';
import type { AddFile } from '../../protocol/actions.js';
import { INT } from '../../protocol/types.js';
import type { Field } from '../../protocol/types.js';
import { newAttribute } from '../../sql/expression.js';
import { extend, named, select } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import type { OperationContext } from '../../table/context.js';
import { valueAt } from '../../table/measure-files.js';
import { publishFiles } from '../../table/publish-files.js';
import { readDataFiles, rowAttributes } from '../../table/read-files.js';
import { rowTracking } from '../../table/row-tracking.js';
import { Splicer } from '../../table/splicer.js';
import {
  encodeRows,
  partitionValuesOf,
  rowGroupRowsLike,
  stagingFolder,
  storedColumns,
  totalBytes,
  totalRows,
} from '../../table/write-files.js';
import type { Bin } from './bins.js';

const PIECES_AT_ONCE = 4;

interface Encoding {
  /** The columns to order by, each as the exact names that lead to it. */
  readonly keys?: readonly (readonly string[])[];
  readonly rowGroupRows?: number;
}

/** Stages the live rows of each bin as one file, in which they keep their row ids. */
export async function encodeBins(
  context: OperationContext,
  transaction: Transaction,
  bins: readonly Bin[],
  { keys = [], rowGroupRows = rowGroupRowsLike(bins.flat()) }: Encoding = {},
): Promise<WrittenFile[]> {
  const { job } = context;
  const { table, snapshot } = transaction;
  const attributes = rowAttributes(table);
  const tracking = rowTracking(table);
  const stored = new Set(storedColumns(table));
  const kept = [
    ...table.schema.fields
      .map((field, index) => ({ field, attribute: attributes.columns[index]! }))
      .filter(({ field }) => stored.has(field)),
    ...(tracking ? [tracking.rowId, tracking.commitVersion] : []).filter(({ field }) => field),
  ];
  const binKey = {
    attribute: newAttribute('bin', INT),
    values: bins.flatMap((bin, index) => bin.map(() => String(index))),
  };
  const perFile = bins.length > 1 ? [binKey] : [];
  const output = [...kept, ...perFile].map(({ attribute }) => attribute);
  const values = keys.map((path) => valueAt(attributes, path));
  const sortKeys = values.map((value) =>
    value.kind === 'column'
      ? { attribute: value.attribute, expression: value }
      : named('key', value),
  );
  const read = select(
    await readDataFiles(job, snapshot, bins.flat(), attributes, { tracking, perFile }),
    output,
  );
  const keyed = extend(
    read,
    sortKeys.filter(({ attribute }) => !output.includes(attribute)),
  );
  const rows: Plan =
    keys.length > 0
      ? select(
          await zOrder(
            job,
            keyed,
            sortKeys.map(({ attribute }) => attribute),
          ),
          output,
        )
      : read;
  const fields = kept.map(({ field }) => field as Field);
  const written = await encodeRows(context, table, rows, fields, {
    folder: await stagingFolder(context, transaction),
    rowGroupRows,
  });
  return written.map((file) => ({
    ...file,
    partitionValues: partitionValuesOf(
      table,
      bins[Number(file.partitionValues[0] ?? 0)]![0]!.partitionValues,
    ),
  }));
}

/** Cuts row groups into `count` runs of about equal size. */
function cut(rowGroups: readonly RowGroup[], count: number): RowGroup[][] {
  const total = sizeOf(rowGroups);
  const runs = Array.from({ length: count }, (): RowGroup[] => []);
  let before = 0;
  for (const group of rowGroups) {
    const size = sizeOf([group]);
    runs[Math.floor(((before + size / 2) / total) * count)]!.push(group);
    before += size;
  }
  return runs.filter((run) => run.length > 0);
}

/**
 * Rewrites a bin in the order of some keys. The engine keeps an order only within one file, so
 * that file is then cut into files of about the target size.
 */
export async function sortBin(
  context: OperationContext,
  transaction: Transaction,
  bin: Bin,
  keys: Encoding['keys'],
  targetSize: number,
): Promise<AddFile[]> {
  const count = Math.max(Math.round(totalBytes(bin) / targetSize), 1);
  const rowsPerFile = Math.ceil(totalRows(bin) / count);
  const rowGroupRows = Math.min(rowGroupRowsLike(bin), (count > 1 && rowsPerFile) || Infinity);
  const sorted = await encodeBins(context, transaction, [bin], { keys, rowGroupRows });
  if (count === 1 || !sorted[0])
    return publishFiles(context, transaction, sorted, { dataChange: false });
  const footer = readFooter(sorted[0].localPath)!;
  const splicer = new Splicer(context, transaction);
  const pieces = await mapConcurrently(
    cut(footer.rowGroups, Math.min(count, footer.rowGroups.length)),
    PIECES_AT_ONCE,
    async (rowGroups) => (await splicer.stage(bin[0]!, { ...footer, rowGroups }))!,
  );
  await rm(sorted[0].localPath);
  return publishFiles(context, transaction, pieces, { dataChange: false });
}
