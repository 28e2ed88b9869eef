import { call } from '../../engine/functions/registry.js';
import { ROW_GROUP_ROWS } from '../../engine/parquet/write.js';
import { keepsScanOrder } from '../../engine/row-positions.js';
import { hasCode } from '../../errors.js';
import type { AddFile } from '../../protocol/actions.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { ascending, column } from '../../sql/expression.js';
import { filter, named, passThrough, project, select, sort } from '../../sql/plan.js';
import type { NamedExpression, Plan } from '../../sql/plan.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import { spliceColumns } from '../splice-columns.js';
import { PARALLEL_QUERIES, spliceDataFile } from '../splice-file.js';
import type { FileChange } from '../splice-file.js';
import { rowGroupRowsLike, writeDataFiles } from '../write-files.js';
import { alteredColumns } from './altered-columns.js';
import { hasFate } from './decision.js';
import type { RowEdits, TouchedFile } from './edits.js';
import { columnsAfter, trackingAfter } from './new-rows.js';
import type { ChangeTarget } from './target.js';

/** Files with fewer rows are rewritten several to a query, since starting one costs more than they do. */
const SMALL_FILE_ROWS = 25_000;
/** A file of this size keeps every core busy by itself. */
const LARGE_FILE_BYTES = 16 * 2 ** 20;
const BATCH_FILES = 100;
const BATCH_BYTES = 64 * 2 ** 20;
/** A smaller file is encoded sooner than its footer is taken apart and put together. */
const MIN_SPLICED_BYTES = 128 * 2 ** 10;

interface Batching {
  /** A file with this many rows stays alone. */
  readonly aloneFrom: number;
  readonly rows: number;
}

/** The engine writes this many sorted rows on one thread, so each file of a batch gets them in order. */
const WHOLE_ROWS: Batching = { aloneFrom: SMALL_FILE_ROWS, rows: 100_000 };
const SOME_COLUMNS: Batching = { aloneFrom: ROW_GROUP_ROWS + 1, rows: 500_000 };

function batchesOf(files: readonly TouchedFile[], limits: Batching): TouchedFile[][] {
  const batches: TouchedFile[][] = [];
  let open: TouchedFile[] = [];
  let [openRows, openBytes] = [0, 0];
  for (const each of files) {
    const rows = physicalRowCount(each.file) ?? Infinity;
    if (rows >= limits.aloneFrom) {
      batches.push([each]);
      continue;
    }
    const isFull = openRows + rows > limits.rows || openBytes + each.file.size > BATCH_BYTES;
    if (isFull || open.length === BATCH_FILES) [open, openRows, openBytes] = [[], 0, 0];
    if (open.push(each) === 1) batches.push(open);
    openRows += rows;
    openBytes += each.file.size;
  }
  return batches;
}

/** Lining columns up by a sort pays only if it spares a good share of them. */
const MAX_SORTED_SHARE = 0.7;

/** Copy-on-write: writes each file anew, in its own order, without the rows that leave it. */
class Rewriter {
  /** Set once several row groups at a time have proved too much for the memory limit. */
  private serial = false;
  /** Set once a file's rows have come out of order. A sort is never wrong, so no more are asked about. */
  private sorts = false;

  constructor(
    private readonly target: ChangeTarget,
    private readonly edits: RowEdits,
  ) {}

  /** Encodes only the columns that change, several files to a query. Gives back the files that this does not suit. */
  async spliceInBatches(
    files: readonly TouchedFile[],
  ): Promise<{ added: AddFile[]; left: TouchedFile[] }> {
    const left = new Set(files);
    const fitting = this.target.tracking
      ? []
      : files.filter(({ file }) => !file.deletionVector && file.size >= MIN_SPLICED_BYTES);
    const batches = batchesOf(fitting, SOME_COLUMNS).filter(({ length }) => length > 1);
    let suits = true;
    const added = await mapConcurrently(batches, 2, async (batch) => {
      const spliced = suits ? await this.spliceTogether(batch) : undefined;
      if (spliced) for (const file of batch) left.delete(file);
      // The other batches are likely to be no different.
      else suits = false;
      return spliced ?? [];
    });
    return { added: added.flat(), left: [...left] };
  }

  private async spliceTogether(batch: readonly TouchedFile[]): Promise<AddFile[] | undefined> {
    const { context, transaction, attributes, fileKey } = this.target;
    const positions = await this.fewAltered(batch, MAX_SORTED_SHARE);
    if (!positions) return undefined;
    const all = this.columns();
    const items = [
      ...positions.map((position) => all[position]!),
      named('row', column(attributes.rowIndex)),
      named('key', column(fileKey)),
    ];
    return spliceColumns(context, transaction, {
      files: new Map(batch.map(({ key, file }) => [key, file])),
      columns: positions.map((position) => attributes.table.schema.fields[position]!),
      rows: this.result(this.edits.allRows(batch), items, false),
    });
  }

  /** The positions of the columns that change, if no row leaves and they are less than a share of all. */
  private async fewAltered(
    files: readonly TouchedFile[],
    share: number,
  ): Promise<number[] | undefined> {
    if (files.some(({ moved, deleted }) => moved + deleted > 0)) return undefined;
    const areFew = (count: number): boolean =>
      count < share * this.target.attributes.table.dataFields.length;
    const positions = await alteredColumns(this.target, this.edits, files, areFew);
    return positions.length > 0 && areFew(positions.length) ? positions : undefined;
  }

  async rewrite(batch: readonly TouchedFile[]): Promise<AddFile[]> {
    const [touched] = batch as [TouchedFile];
    if ((physicalRowCount(touched.file) ?? Infinity) < SMALL_FILE_ROWS)
      return this.encode(batch, true);
    const { context, tracking } = this.target;
    const needsSort =
      this.sorts ||
      !(await keepsScanOrder(
        context.job,
        this.result(this.edits.allRows(batch), this.columns(), false),
      ));
    this.sorts ||= needsSort && this.edits.areStored;
    // Row ids and deletion vectors go by position, so such files are always encoded anew.
    const spliced =
      !tracking && !touched.file.deletionVector && (await this.splice(touched, needsSort));
    return spliced ? [spliced] : this.encode(batch, needsSort);
  }

  private columns(): NamedExpression[] {
    return columnsAfter(this.target, this.edits.decision, true);
  }

  private result(rows: Plan, items: readonly NamedExpression[], sorted: boolean): Plan {
    const { fileKey, attributes } = this.target;
    const staying = filter(rows, call('not', hasFate(this.edits.decision, 'moved', 'deleted')));
    const order = [fileKey, attributes.rowIndex];
    // Projected first, so that the sort carries only what is written.
    const narrow = project(staying, [...items, ...order.map(passThrough)]);
    return select(
      sort(narrow, sorted ? order.map((key) => ascending(column(key))) : []),
      items.map(({ attribute }) => attribute),
    );
  }

  /** Encodes only the row groups, and if no row leaves only the columns, that change. */
  private async splice(touched: TouchedFile, needsSort: boolean): Promise<AddFile | undefined> {
    const { context, transaction, attributes } = this.target;
    const { schema } = attributes.table;
    const { edits } = this;
    const positions = await this.fewAltered([touched], needsSort ? MAX_SORTED_SHARE : 1);
    const byColumn = positions !== undefined;
    const all = this.columns();
    const items = byColumn ? positions.map((position) => all[position]!) : all;
    const change: FileChange = {
      changed: touched.ranges,
      piecewise: needsSort && !byColumn,
      columns: positions?.map((position) => schema.fields[position]!),
      // One thread reads a row group, which keeps its order. Where new columns must line up with old ones, that is made certain.
      rows: (range) =>
        Promise.resolve(this.result(edits.allRows([touched], range), items, byColumn && needsSort)),
    };
    if (!this.serial) {
      try {
        return await spliceDataFile(context, transaction, touched.file, change);
      } catch (error) {
        if (!hasCode(error, 'OUT_OF_MEMORY')) throw error;
        this.serial = true;
      }
    }
    return spliceDataFile(context, transaction, touched.file, { ...change, serial: true });
  }

  private encode(batch: readonly TouchedFile[], sorted: boolean): Promise<AddFile[]> {
    const { target, edits } = this;
    const tracked = trackingAfter(target, edits.decision);
    const split = batch.length > 1;
    const items = [
      ...this.columns(),
      ...tracked.items,
      ...(split ? [named('key', column(target.fileKey))] : []),
    ];
    return writeDataFiles(
      target.context,
      target.transaction,
      this.result(edits.allRows(batch), items, sorted),
      {
        skipRules: true,
        singleFile: true,
        extraFields: tracked.fields,
        split,
        rowGroupRows: rowGroupRowsLike(batch.map(({ file }) => file)),
        partition: split ? undefined : batch[0]!.file.partitionValues,
      },
    );
  }
}

export async function rewriteFiles(
  target: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  const rewriter = new Rewriter(target, edits);
  const { added, left } = await rewriter.spliceInBatches(files);
  const batches = batchesOf(left, WHOLE_ROWS);
  const isSmall = ([first]: TouchedFile[]): boolean => first!.file.size < LARGE_FILE_BYTES;
  const small = await mapConcurrently(batches.filter(isSmall), PARALLEL_QUERIES, (batch) =>
    rewriter.rewrite(batch),
  );
  // With two at a time, one is encoded while the other is flushed to disk.
  const large = await mapConcurrently(
    batches.filter((batch) => !isSmall(batch)),
    edits.areStored ? 1 : 2,
    (batch) => rewriter.rewrite(batch),
  );
  return [added, ...small, ...large].flat();
}
