import { call } from '../../engine/functions/registry.js';
import { editedGroups } from '../../engine/parquet/edited-groups.js';
import { readFooter, rowCountOf, sizeOf } from '../../engine/parquet/footer.js';
import type { Footer } from '../../engine/parquet/footer.js';
import { hasLayoutsOf, haveOneLayout } from '../../engine/parquet/layout.js';
import type { WrittenFile } from '../../engine/parquet/write.js';
import { keepsScanOrder } from '../../engine/row-positions.js';
import type { AddFile } from '../../protocol/actions.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { ascending, column } from '../../sql/expression.js';
import { filter, named, passThrough, project, select, sort } from '../../sql/plan.js';
import type { NamedExpression, Plan } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import { publishFiles } from '../publish-files.js';
import { Splicer } from '../splicer.js';
import {
  encodeRows,
  pickColumns,
  rowGroupRowsLike,
  storedColumns,
  writeDataFiles,
} from '../write-files.js';
import { batchesOf } from './batches.js';
import { FATES, hasFate } from './decision.js';
import type { RowEdits } from './edits.js';
import { columnsAfter, trackingAfter } from './new-rows.js';
import { Patches } from './patches.js';
import type { ChangeTarget } from './target.js';
import { runsOf } from './touched-files.js';
import type { TouchedFile } from './touched-files.js';

/** With more of a file's values new than this, splicing has too little to spare. */
const MAX_NEW_SHARE = 2 / 3;
/** Spliced files are flushed a batch at a time, while the next batch is built. */
const SPLICED_BATCH = { files: 64, bytes: 16 << 20, atOnce: 2, filesAtOnce: 4 };
/**
 * The engine rewrites small files several to a query. It writes this many sorted rows on one
 * thread, so each file of a batch gets them in order.
 */
const ENCODED_BATCH = { files: 100, bytes: 64 << 20, rows: 100_000, atOnce: 2 };
const SMALL_FILE_ROWS = 25_000;

function rowsOf({ file }: TouchedFile): number {
  return physicalRowCount(file) ?? Infinity;
}

/** Copy-on-write: writes each file anew, in its own order, without the rows that leave it. */
class Rewriter {
  private readonly splicer: Splicer;
  private readonly patches: Patches;

  constructor(
    private readonly target: ChangeTarget,
    private readonly edits: RowEdits,
  ) {
    this.splicer = new Splicer(target.context, target.transaction);
    this.patches = new Patches(target, edits, this.splicer);
  }

  /** Edits the files' pages. Gives back the files that this does not suit. */
  async splice(files: readonly TouchedFile[]): Promise<{ added: AddFile[]; left: TouchedFile[] }> {
    const { context, transaction, attributes } = this.target;
    const assigned = this.patches.fields.length / attributes.table.dataFields.length;
    const suited = files.filter(
      (file) => this.splicer.isUsable && (assigned * file.updated) / rowsOf(file) <= MAX_NEW_SHARE,
    );
    this.patches.expect(suited);
    const left = new Set(files);
    const batches = batchesOf(suited, ({ file }) =>
      Math.max(1 / SPLICED_BATCH.files, file.size / SPLICED_BATCH.bytes),
    );
    const added = await mapConcurrently(batches, SPLICED_BATCH.atOnce, async (batch) => {
      const footers = await this.splicer.footers(batch.map(({ file }) => file));
      const staged = await mapConcurrently(
        batch,
        SPLICED_BATCH.filesAtOnce,
        async (file, index) => {
          const base = footers[index];
          const written =
            base && ((await this.editPages(file, base)) ?? (await this.replaceGroups(file, base)));
          if (written) left.delete(file);
          return written?.rowCount ? [written] : [];
        },
      );
      return publishFiles(context, transaction, staged.flat());
    });
    return { added: added.flat(), left: [...left] };
  }

  private async editPages(touched: TouchedFile, base: Footer): Promise<WrittenFile | undefined> {
    const place = await this.patches.take(touched, base.rowGroups[0]!.rowCount);
    if (place && !hasLayoutsOf(base, place.patch.footer.schema.children)) return undefined;
    const groups = editedGroups(base, {
      dropped: [runsOf(touched, 'moved', 'deleted'), await this.splicer.hiddenRows(touched.file)],
      updated: place && {
        runs: runsOf(touched, 'updated'),
        take: place.patch.readFrom(place.firstRow),
      },
    });
    return this.splicer.stage(touched.file, base, groups);
  }

  /** Has the engine encode the row groups from the first changed row to the last, and copies the others. */
  private async replaceGroups(
    touched: TouchedFile,
    base: Footer,
  ): Promise<WrittenFile | undefined> {
    const { context, attributes } = this.target;
    const { table } = attributes;
    const runs = runsOf(touched, ...FATES);
    let [start, end] = [0, 0];
    const before = base.rowGroups.filter(({ rowCount }) => (end += rowCount) <= runs[0]!);
    const after = base.rowGroups.filter(
      ({ rowCount }) => (start += rowCount) - rowCount >= runs.at(-1)!,
    );
    const newShare = 1 - sizeOf([...before, ...after]) / sizeOf(base.rowGroups);
    if (touched.file.deletionVector || newShare > MAX_NEW_SHARE) return undefined;
    const range = { start: rowCountOf(before), end: end - rowCountOf(after) };
    const edits = await this.edits.settled();
    const rows = await this.survivors(edits.allRows([touched], range), this.columns());
    const stored = storedColumns(table);
    const [written] = await encodeRows(
      context,
      table,
      pickColumns(rows, table.schema.fields, stored),
      stored,
      {
        folder: await this.splicer.folder(),
        rowGroupRows: rowGroupRowsLike([touched.file]),
      },
    );
    const middle = written ? (await readFooter(written.localPath))! : { ...base, rowGroups: [] };
    if (!haveOneLayout([base, middle])) return undefined;
    return this.splicer.stage(touched.file, {
      ...base,
      rowGroups: [...before, ...middle.rowGroups, ...after],
    });
  }

  /** Has the engine write the files whole. */
  async encode(files: readonly TouchedFile[]): Promise<AddFile[]> {
    const { target, edits } = this;
    const tracked = trackingAfter(target, edits.decision);
    const batches = batchesOf(files, (each) =>
      rowsOf(each) >= SMALL_FILE_ROWS
        ? Infinity
        : Math.max(
            1 / ENCODED_BATCH.files,
            each.file.size / ENCODED_BATCH.bytes,
            rowsOf(each) / ENCODED_BATCH.rows,
          ),
    );
    // Joining a large file to its edits takes much of the memory.
    const atOnce =
      edits.areStored && files.some(({ file }) => file.size > SPLICED_BATCH.bytes)
        ? 1
        : ENCODED_BATCH.atOnce;
    const added = await mapConcurrently(batches, atOnce, async (batch) => {
      const split = batch.length > 1;
      const items = [
        ...this.columns(),
        ...tracked.items,
        ...(split ? [named('key', column(target.fileKey))] : []),
      ];
      const rows = await this.survivors(
        (await edits.settled()).allRows(batch),
        items,
        split || rowsOf(batch[0]!) < SMALL_FILE_ROWS,
      );
      return writeDataFiles(target.context, target.transaction, rows, {
        skipRules: true,
        singleFile: true,
        extraFields: tracked.fields,
        split,
        rowGroupRows: rowGroupRowsLike(batch.map(({ file }) => file)),
        partition: split ? undefined : batch[0]!.file.partitionValues,
      });
    });
    return added.flat();
  }

  private columns(): NamedExpression[] {
    return columnsAfter(this.target, this.edits.decision, true);
  }

  /** The rows that stay in their files, in their old order. Those that `areFew` are sorted without asking if they need it. */
  private async survivors(
    rows: Plan,
    items: readonly NamedExpression[],
    areFew = false,
  ): Promise<Plan> {
    const { context, fileKey, attributes } = this.target;
    const staying = filter(rows, call('not', hasFate(this.edits.decision, 'moved', 'deleted')));
    const order = [fileKey, attributes.rowIndex];
    // Projected first, so that the sort carries only what is written.
    const narrow = project(staying, [...items, ...order.map(passThrough)]);
    const output = items.map(({ attribute }) => attribute);
    const isInOrder = !areFew && (await keepsScanOrder(context.job, select(narrow, output)));
    return select(
      sort(narrow, isInOrder ? [] : order.map((key) => ascending(column(key)))),
      output,
    );
  }
}

export async function rewriteFiles(
  target: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  const rewriter = new Rewriter(target, edits);
  const { added, left } = await rewriter.splice(files);
  return [...added, ...(await rewriter.encode(left))];
}
