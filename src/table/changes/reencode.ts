import { call } from '../../engine/functions/registry.js';
import type { WrittenFile } from '../../engine/parquet/write.js';
import type { AddFile } from '../../protocol/actions.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { column } from '../../sql/expression.js';
import { extend, filter, named } from '../../sql/plan.js';
import type { NamedExpression, Plan } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import {
  encodeRows,
  pickColumns,
  rowGroupRowsLike,
  storedColumns,
  writeDataFiles,
} from '../write-files.js';
import { batchesOf } from '../batches.js';
import { hasFate } from './decision.js';
import type { RowEdits } from './edits.js';
import { columnsAfter, trackingAfter } from './new-rows.js';
import type { ChangeTarget } from './target.js';
import type { RowRange, TouchedFile } from './touched-files.js';

// Copy-on-write by the engine, which copes with any file.

/**
 * Small files are rewritten several to a query. The engine writes this many sorted rows on one
 * thread, so each file of a batch gets them in order.
 */
const BATCH = { files: 100, bytes: 64 << 20, rows: 100_000, atOnce: 2 };
const SMALL_FILE_ROWS = 25_000;
/** Joining a larger file to its edits takes much of the memory. */
const LARGE_FILE_BYTES = 16 << 20;

function batchShare({ file }: TouchedFile): number {
  const rows = physicalRowCount(file) ?? Infinity;
  if (rows >= SMALL_FILE_ROWS) return Infinity;
  return Math.max(1 / BATCH.files, file.size / BATCH.bytes, rows / BATCH.rows);
}

/** The rows that stay in their files, in their old order. */
async function survivors(
  target: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
  { extra = [], range }: { extra?: readonly NamedExpression[]; range?: RowRange },
): Promise<Plan> {
  const { decision } = edits;
  const items = [...columnsAfter(target, decision, true), ...extra];
  const rows = (await edits.settled()).allRows(files, range);
  const staying = filter(rows, call('not', hasFate(decision, 'moved', 'deleted')));
  const output = items.map(({ attribute }) => attribute);
  return target.inFileOrder(extend(staying, items), output, batchShare(files[0]!) > 1);
}

/** Stages what becomes of some of a file's rows, unless none is left. */
export async function reencodeRange(
  target: ChangeTarget,
  edits: RowEdits,
  touched: TouchedFile,
  range: RowRange,
  folder: string,
): Promise<WrittenFile | undefined> {
  const { table } = target.attributes;
  const stored = storedColumns(table);
  const rows = pickColumns(
    await survivors(target, edits, [touched], { range }),
    table.schema.fields,
    stored,
  );
  const rowGroupRows = rowGroupRowsLike([touched.file]);
  return (await encodeRows(target.context, table, rows, stored, { folder, rowGroupRows }))[0];
}

export async function reencodeFiles(
  target: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  const tracked = trackingAfter(target, edits.decision);
  const isHeavy = edits.areStored && files.some(({ file }) => file.size > LARGE_FILE_BYTES);
  const added = await mapConcurrently(
    batchesOf(files, batchShare),
    isHeavy ? 1 : BATCH.atOnce,
    async (batch) => {
      const split = batch.length > 1;
      const extra = [...tracked.items, ...(split ? [named('key', column(target.fileKey))] : [])];
      return writeDataFiles(
        target.context,
        target.transaction,
        await survivors(target, edits, batch, { extra }),
        {
          skipRules: true,
          singleFile: true,
          extraFields: tracked.fields,
          split,
          rowGroupRows: rowGroupRowsLike(batch.map(({ file }) => file)),
          partition: split ? undefined : batch[0]!.file.partitionValues,
        },
      );
    },
  );
  return added.flat();
}
