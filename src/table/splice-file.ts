import { readFooter, sizeOf } from '../engine/parquet/footer.js';
import type { Footer, RowGroup } from '../engine/parquet/footer.js';
import { chunkPositions, hasLayoutsOf, withChunks } from '../engine/parquet/layout.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import type { Field } from '../protocol/types.js';
import type { Plan } from '../sql/plan.js';
import { mapConcurrently } from '../storage/concurrency.js';
import type { OperationContext } from './context.js';
import {
  canReplaceChunks,
  MIN_COPIED_SHARE,
  publishSpliced,
  spliceableFooters,
} from './file-chunks.js';
import { encodeRows, pickColumns, stagingFolder, storedColumns } from './write-files.js';

/** Positions of rows in a file. `end` is exclusive. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

export interface FileChange {
  /** Ranges, in order of their starts, that cover the rows that change or go. */
  readonly changed: readonly RowRange[];
  /** Ask for one row group at a time, and do so even if little can be copied. */
  readonly piecewise?: boolean;
  /** Encode one run at a time, which needs less memory. */
  readonly serial?: boolean;
  /** The only columns that change, if no row goes. */
  readonly columns?: readonly Field[];
  /**
   * What some row groups become. With `columns`, those columns of every row, in order. Without, the
   * table's columns for any rows of the same partition. No rule is checked.
   */
  rows(range: RowRange): Promise<Plan>;
}

/** A query on one row group keeps about one core busy. Node runs at most four at a time. */
export const PARALLEL_QUERIES = 3;

/** Neighbouring row groups that are all copied, or all re-encoded. */
interface Run extends RowRange {
  readonly groups: readonly RowGroup[];
  readonly isTouched: boolean;
}

/** Splits a file into runs. `joins` says whether a touched group may share a query with the run before it. */
function runsOf(
  { rowGroups }: Footer,
  changed: readonly RowRange[],
  joins: (run: Run, group: RowGroup) => boolean,
): Run[] {
  const runs: { start: number; end: number; groups: RowGroup[]; isTouched: boolean }[] = [];
  let next = 0;
  for (const group of rowGroups) {
    const last = runs.at(-1);
    const start = last?.end ?? 0;
    const end = start + group.rowCount;
    while (next < changed.length && changed[next]!.end <= start) next++;
    const isTouched = next < changed.length && changed[next]!.start < end;
    if (last?.isTouched === isTouched && (!isTouched || joins(last, group))) {
      last.groups.push(group);
      last.end = end;
    } else runs.push({ start, end, groups: [group], isTouched });
  }
  return runs;
}

/** The engine cuts row groups of one size, and then a shorter one. */
function continuesEvenly({ groups }: Run, { rowCount }: RowGroup): boolean {
  const size = groups[0]!.rowCount;
  return groups.at(-1)!.rowCount === size && rowCount <= size;
}

/** Re-encodes parts of one file. */
class Splice {
  /** False once the engine has encoded a column in another way than the file does. */
  fits = true;
  /** How many runs are encoded at a time. */
  readonly width: number;
  private readonly encoded: readonly Field[];
  /** Where the chunks of the encoded columns stand in a row group. */
  private readonly positions: readonly number[];
  private folder?: Promise<string>;

  constructor(
    private readonly context: OperationContext,
    private readonly transaction: Transaction,
    private readonly base: Footer,
    private readonly change: FileChange,
  ) {
    const { table } = transaction;
    this.encoded = change.columns ?? storedColumns(table);
    this.width = change.serial ? 1 : PARALLEL_QUERIES;
    this.positions = chunkPositions(
      base,
      this.encoded.map((field) => table.physicalName(field)),
    );
  }

  /** The share of the file's bytes that is copied. */
  copiedShare(runs: readonly Run[]): number {
    const touched = runs.flatMap(({ groups, isTouched }) => (isTouched ? groups : []));
    const replaced = touched.flatMap(({ chunks }) =>
      this.positions.map((position) => chunks[position]!),
    );
    return 1 - sizeOf(replaced) / sizeOf(this.base.rowGroups.flatMap(({ chunks }) => chunks));
  }

  /** The row groups that take the place of a run. */
  async replace(run: Run): Promise<readonly RowGroup[]> {
    if (!run.isTouched || !this.fits) return run.groups;
    const { groups } = run;
    const pieces = await this.encode(run);
    if (!this.change.columns)
      return pieces.map((piece) => withChunks(groups[0]!, this.positions, piece));
    const linesUp =
      pieces.length === groups.length &&
      pieces.every(({ rowCount }, index) => rowCount === groups[index]!.rowCount);
    if (linesUp)
      return pieces.map((piece, index) => withChunks(groups[index]!, this.positions, piece));
    this.fits &&= groups.length > 1;
    let end = run.start;
    const singles = groups.map((group) => ({
      start: end,
      end: (end += group.rowCount),
      groups: [group],
      isTouched: true,
    }));
    return this.fits
      ? (await mapConcurrently(singles, this.width, (single) => this.replace(single))).flat()
      : [];
  }

  private async encode({ start, end, groups }: Run): Promise<readonly RowGroup[]> {
    const { context, transaction, change, encoded } = this;
    const { table } = transaction;
    const rows = pickColumns(
      await change.rows({ start, end }),
      change.columns ?? table.schema.fields,
      encoded,
    );
    const size = groups[0]!.rowCount;
    const rowGroupRows = groups.length === 1 ? 2 * size + 1 : change.columns && size;
    const folder = await (this.folder ??= stagingFolder(context, transaction));
    const [written] = await encodeRows(context, table, rows, encoded, { folder, rowGroupRows });
    if (!written) return [];
    const { schema, rowGroups } = (await readFooter(written.localPath))!;
    this.fits &&= hasLayoutsOf(this.base, schema.children);
    return rowGroups;
  }
}

/**
 * Rewrites a data file by re-encoding only the row groups and columns that change, and copying
 * the rest as bytes. Undefined if that is unsafe or not worth it: rewrite it in full then.
 */
export async function spliceDataFile(
  context: OperationContext,
  transaction: Transaction,
  file: AddFile,
  change: FileChange,
): Promise<AddFile | undefined> {
  const { columns, changed, piecewise } = change;
  if (columns && !canReplaceChunks(transaction.table, columns)) return undefined;
  const [base] = (await spliceableFooters(context.job, transaction, [file])) ?? [];
  if (!base) return undefined;
  const runs = runsOf(
    base,
    changed,
    (run, group) => !piecewise && (!columns || continuesEvenly(run, group)),
  );
  const splice = new Splice(context, transaction, base, change);
  if (splice.copiedShare(runs) < MIN_COPIED_SHARE && !(piecewise && base.rowGroups.length > 1))
    return undefined;
  const rowGroups = (
    await mapConcurrently(runs, splice.width, (run) => splice.replace(run))
  ).flat();
  if (!splice.fits || rowGroups.length === 0) return undefined;
  const { partitionValues } = file;
  const [added] = await publishSpliced(
    context,
    transaction,
    [{ ...base, rowGroups, partitionValues }],
    true,
  );
  return added;
}
