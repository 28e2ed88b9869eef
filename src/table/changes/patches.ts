import { readFooter, rowCountOf } from '../../engine/parquet/footer.js';
import type { Footer } from '../../engine/parquet/footer.js';
import { Patch } from '../../engine/parquet/patch.js';
import { isStored } from '../../engine/parquet/stored-values.js';
import { ROW_GROUP_ROWS } from '../../engine/parquet/write.js';
import { SiltError } from '../../errors.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import type { Field } from '../../protocol/types.js';
import type { Attribute } from '../../sql/expression.js';
import { filter } from '../../sql/plan.js';
import type { Splicer } from '../splicer.js';
import { encodeRows, pickColumns, rowGroupRowsLike, storedColumns } from '../write-files.js';
import { batchesOf } from '../batches.js';
import { hasFate } from './decision.js';
import type { RowEdits } from './edits.js';
import type { ChangeTarget } from './target.js';
import type { TouchedFile } from './touched-files.js';

/** Bounds what is sorted at once. */
const PATCH_LIMIT = { rows: 1_000_000, bytes: 32 << 20 };
const QUICKLY_SORTED_ROWS = 20_000;

/**
 * Each batch reads all of a MERGE's source. For more than this one patch serves all the files, and
 * the engine is then done with its memory before the pages need theirs.
 */
const FEW_BATCHES = 3;

/** The updated rows of some files, of which one patch holds the new values. */
interface PatchBatch {
  readonly files: readonly TouchedFile[];
  encoding?: Promise<Patch>;
}

/** The new values of updated rows, which the engine encodes for several files at a time. */
export class Patches {
  /** The stored columns that the statement assigns. */
  private readonly fields: readonly Field[];
  private readonly values: readonly Attribute[];
  private readonly places = new Map<TouchedFile, { batch: PatchBatch; firstRow: number }>();

  constructor(
    private readonly target: ChangeTarget,
    private readonly edits: RowEdits,
    private readonly splicer: Splicer,
  ) {
    const { table } = target.attributes;
    const stored = new Set(storedColumns(table).filter(isStored));
    const assigned = [...edits.decision.values].filter(([position]) =>
      stored.has(table.schema.fields[position]!),
    );
    this.fields = assigned.map(([position]) => table.schema.fields[position]!);
    this.values = assigned.map(([, value]) => value);
  }

  /** The share of a file's values that are assigned. */
  newShare({ file, updated }: TouchedFile): number {
    const columns = this.fields.length / this.target.attributes.table.dataFields.length;
    return (columns * updated) / (physicalRowCount(file) ?? Infinity);
  }

  /** Announces the files that will be asked about, in the order of their keys. */
  expect(files: readonly TouchedFile[]): void {
    const updated = files.filter((file) => file.updated > 0 && this.fields.length > 0);
    const batches = batchesOf(updated, (file) => this.share(file));
    for (const members of this.edits.areStored && batches.length > FEW_BATCHES
      ? [updated]
      : batches) {
      const batch = { files: members };
      let firstRow = 0;
      for (const file of members) {
        this.places.set(file, { batch, firstRow });
        firstRow += file.updated;
      }
    }
  }

  /** The patch with a file's rows, and where they start. Undefined if none of its stored values is assigned. */
  async take(
    file: TouchedFile,
    { rowGroups }: Footer,
  ): Promise<{ patch: Patch; firstRow: number } | undefined> {
    const place = this.places.get(file);
    if (!place) return undefined;
    const { batch, firstRow } = place;
    batch.encoding ??= this.encode(batch.files, rowGroups[0]?.rowCount ?? 0);
    return { patch: await batch.encoding, firstRow };
  }

  /** A patch leaves memory once all of its files are forgotten. */
  forget(files: readonly TouchedFile[]): void {
    for (const file of files) this.places.delete(file);
  }

  /** A file with many updated rows has a patch to itself, whose row groups can then line up with its own. */
  private share(touched: TouchedFile): number {
    const { file, updated } = touched;
    if (updated > ROW_GROUP_ROWS) return Infinity;
    return Math.max(
      updated / PATCH_LIMIT.rows,
      (this.newShare(touched) * file.size) / PATCH_LIMIT.bytes,
    );
  }

  private async encode(files: readonly TouchedFile[], groupRows: number): Promise<Patch> {
    const { target, edits, fields } = this;
    const { context, attributes } = target;
    const rowCount = files.reduce((sum, { updated }) => sum + updated, 0);
    const updated = filter(edits.changes(files), hasFate(edits.decision, 'updated'));
    const mayBeSorted = !edits.areStored && rowCount > QUICKLY_SORTED_ROWS;
    const rows = await target.inFileOrder(updated, this.values, mayBeSorted);
    const [written] = await encodeRows(
      context,
      attributes.table,
      pickColumns(rows, fields, fields),
      fields,
      {
        folder: await this.splicer.folder(),
        rowGroupRows:
          files.length === 1 && groupRows > 0 && rowCount > groupRows
            ? groupRows
            : rowGroupRowsLike(files.map(({ file }) => file)),
      },
    );
    const footer = written && readFooter(written.localPath);
    if (!footer || rowCountOf(footer.rowGroups) !== rowCount)
      throw new SiltError(
        'INTERNAL_ERROR',
        `The statement picked ${rowCount} rows to update, and then ${written?.rowCount ?? 0}. Nothing was changed.`,
      );
    return new Patch(footer);
  }
}
