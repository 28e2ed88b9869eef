import { editedGroups, mergedGroups, MIN_FILL } from '../../engine/parquet/edited-groups.js';
import type { EditedGroup } from '../../engine/parquet/edited-groups.js';
import { readFooter, rowCountOf, sizeOf } from '../../engine/parquet/footer.js';
import type { Footer, RowGroup } from '../../engine/parquet/footer.js';
import { haveOneLayout, takesPatch } from '../../engine/parquet/layout.js';
import type { WrittenFile } from '../../engine/parquet/write.js';
import { BLOCK_ROWS } from '../../engine/row-positions.js';
import type { AddFile } from '../../protocol/actions.js';
import { property } from '../../protocol/properties.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { mapConcurrently } from '../../storage/concurrency.js';
import { hiddenRows } from '../deletion-vectors.js';
import { publishFiles } from '../publish-files.js';
import { Splicer } from '../splicer.js';
import { partitionKey, rowGroupRowsLike, totalBytes } from '../write-files.js';
import { batchesOf } from '../batches.js';
import { FATES } from './decision.js';
import type { RowEdits } from './edits.js';
import { Patches } from './patches.js';
import { reencodeFiles, reencodeRange } from './reencode.js';
import type { ChangeTarget } from './target.js';
import { runsOf } from './touched-files.js';
import type { TouchedFile } from './touched-files.js';

/** With more of a file's values new than this, splicing has too little to spare. */
const MAX_NEW_SHARE = 2 / 3;
/** Spliced files are flushed a batch at a time, while the next batch is built. */
const BATCH = { files: 64, bytes: 16 << 20, atOnce: 2, filesAtOnce: 4 };
/** What editing pages keeps busy: its own thread, and Snappy's. */
const MAX_BUSY_THREADS = 2;
/** So many tiny files cost more to write one by one than their rows do. */
const MIN_MERGED_FILES = 32;

interface Original {
  readonly touched: TouchedFile;
  readonly footer: Footer;
}

/** Copy-on-write that edits the files' pages. */
class Rewriter {
  private readonly splicer: Splicer;
  private readonly patches: Patches;
  /** The files that have been dealt with. */
  readonly done = new Set<TouchedFile>();

  constructor(
    private readonly target: ChangeTarget,
    private readonly edits: RowEdits,
  ) {
    this.splicer = new Splicer(target.context, target.transaction);
    this.patches = new Patches(target, edits, this.splicer);
  }

  async rewrite(files: readonly TouchedFile[]): Promise<AddFile[]> {
    const { context, transaction } = this.target;
    const suited = files.filter((file) => this.suits(file));
    this.patches.expect(suited);
    const batches = batchesOf(suited, ({ file }) =>
      Math.max(1 / BATCH.files, file.size / BATCH.bytes),
    );
    const atOnce = context.job.engine.options.memoryLimit === undefined ? BATCH.atOnce : 1;
    const added = await mapConcurrently(batches, atOnce, async (batch) => {
      const staged = await this.splicer.withFooters(
        batch.map(({ file }) => file),
        (footers) =>
          this.stageAll(
            batch.flatMap((touched, index) =>
              footers[index] ? { touched, footer: footers[index] } : [],
            ),
          ),
      );
      this.patches.forget(batch);
      return publishFiles(context, transaction, staged);
    });
    return added.flat();
  }

  private suits(touched: TouchedFile): boolean {
    const { file, deleted, blocks = [] } = touched;
    const losesRowsThroughout =
      deleted > 0 &&
      (blocks.length * BLOCK_ROWS) / (physicalRowCount(file) ?? Infinity) > MAX_NEW_SHARE;
    // Pages are edited on one thread. The engine uses all, and needs no join or sort for these edits.
    const isQuickerEncoded =
      losesRowsThroughout &&
      !this.edits.areStored &&
      file.size >= BATCH.bytes &&
      this.target.context.job.engine.threads > MAX_BUSY_THREADS;
    return (
      this.splicer.isUsable && this.patches.newShare(touched) <= MAX_NEW_SHARE && !isQuickerEncoded
    );
  }

  private async stageAll(originals: readonly Original[]): Promise<WrittenFile[]> {
    const outputs = this.shouldMerge(originals) ? [originals] : originals.map((each) => [each]);
    return (await mapConcurrently(outputs, BATCH.filesAtOnce, (each) => this.stage(each))).flat();
  }

  private shouldMerge(originals: readonly Original[]): boolean {
    if (originals.length < MIN_MERGED_FILES) return false;
    const { table } = this.target.attributes;
    const files = originals.map(({ touched }) => touched.file);
    const maxRows = MIN_FILL * rowGroupRowsLike(files);
    const partitions = new Set(files.map((file) => partitionKey(table, file)));
    return (
      partitions.size === 1 &&
      files.every(
        (file) => (physicalRowCount(file) ?? Infinity) < maxRows && !file.clusteringProvider,
      ) &&
      totalBytes(files) <= property(table.metadata, 'delta.targetFileSize') &&
      haveOneLayout(originals.map(({ footer }) => footer))
    );
  }

  private async stage(originals: readonly Original[]): Promise<WrittenFile[]> {
    const written =
      (await this.editPages(originals)) ??
      (originals.length === 1 && (await this.replaceGroups(originals[0]!)));
    if (!written) return [];
    for (const { touched } of originals) this.done.add(touched);
    return written.rowCount > 0 ? [written] : [];
  }

  private async editPages(originals: readonly Original[]): Promise<WrittenFile | undefined> {
    const sources: Iterable<EditedGroup>[] = [];
    for (const { touched, footer } of originals) {
      const place = await this.patches.take(touched, footer);
      if (place && !takesPatch(footer, place.patch.footer)) return undefined;
      const dropped = [
        runsOf(touched, 'moved', 'deleted'),
        await hiddenRows(this.target.transaction.snapshot, touched.file),
      ];
      const updated = place && {
        runs: runsOf(touched, 'updated'),
        take: place.patch.readFrom(place.firstRow),
      };
      sources.push(editedGroups(footer, { dropped, updated }));
    }
    const files = originals.map(({ touched }) => touched.file);
    const groups = sources.length > 1 ? mergedGroups(sources, rowGroupRowsLike(files)) : sources[0];
    return this.splicer.stage(files[0]!, originals[0]!.footer, groups);
  }

  /** Has the engine encode the row groups from the first changed row to the last, and copies the others. */
  private async replaceGroups({ touched, footer }: Original): Promise<WrittenFile | undefined> {
    const { rowGroups } = footer;
    const runs = runsOf(touched, ...FATES);
    const before: RowGroup[] = [];
    const after: RowGroup[] = [];
    let end = 0;
    for (const group of rowGroups) {
      if (end >= runs.at(-1)!) after.push(group);
      end += group.rowCount;
      if (end <= runs[0]!) before.push(group);
    }
    const newShare = 1 - sizeOf([...before, ...after]) / sizeOf(rowGroups);
    if (touched.file.deletionVector || newShare > MAX_NEW_SHARE) return undefined;
    const range = { start: rowCountOf(before), end: end - rowCountOf(after) };
    const written = await reencodeRange(
      this.target,
      this.edits,
      touched,
      range,
      await this.splicer.folder(),
    );
    const middle = written ? readFooter(written.localPath)! : { ...footer, rowGroups: [] };
    if (!haveOneLayout([footer, middle])) return undefined;
    return this.splicer.stage(touched.file, {
      ...footer,
      rowGroups: [...before, ...middle.rowGroups, ...after],
    });
  }
}

/** Writes each file anew, in its own order, without the rows that leave it. Many tiny files become one. */
export async function rewriteFiles(
  target: ChangeTarget,
  edits: RowEdits,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  const rewriter = new Rewriter(target, edits);
  const spliced = await rewriter.rewrite(files);
  const left = files.filter((file) => !rewriter.done.has(file));
  return [...spliced, ...(await reencodeFiles(target, edits, left))];
}
