import { editedGroups, mergedGroups, MIN_FILL } from '../../engine/parquet/edited-groups.js';
import { readFooter } from '../../engine/parquet/footer.js';
import type { Footer } from '../../engine/parquet/footer.js';
import { haveOneLayout } from '../../engine/parquet/layout.js';
import { isEditable } from '../../engine/parquet/pages/format.js';
import type { WrittenFile } from '../../engine/parquet/write.js';
import type { Transaction } from '../../log/transaction.js';
import type { AddFile } from '../../protocol/actions.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import type { OperationContext } from '../../table/context.js';
import { hiddenRows } from '../../table/deletion-vectors.js';
import { publishFiles } from '../../table/publish-files.js';
import { Splicer } from '../../table/splicer.js';
import { rowGroupRowsLike } from '../../table/write-files.js';
import type { Bin } from './bins.js';
import type { Reorganization } from './reorganize.js';
import { encodeBins } from './rewrite.js';

/** A file with fewer rows is mostly footer, which the engine reads sooner and does not keep. */
const MIN_SPLICED_ROWS = 500;

/** The bin as one file, made of its files' pages. The engine first encodes those that do not suit. */
async function splice(
  context: OperationContext,
  transaction: Transaction,
  splicer: Splicer,
  bin: Bin,
  footers: ReadonlyMap<AddFile, Footer | undefined>,
): Promise<WrittenFile | undefined> {
  const fullRows = rowGroupRowsLike(bin);
  const suits = (file: AddFile, { rowGroups }: Footer): boolean =>
    rowGroups.every(({ chunks }) => chunks.every(isEditable)) ||
    (!file.deletionVector && rowGroups.every(({ rowCount }) => rowCount >= MIN_FILL * fullRows));
  const spliced = new Map(
    [...footers].flatMap(([file, footer]) =>
      footer && suits(file, footer) ? [[file, footer] as const] : [],
    ),
  );
  if (!haveOneLayout([...spliced.values()])) return undefined;
  const base = spliced.values().next().value!;
  const sources = await mapConcurrently([...spliced], PARALLEL_REQUESTS, async ([file, footer]) =>
    editedGroups(footer, { dropped: [await hiddenRows(transaction.snapshot, file)] }),
  );
  const others = bin.filter((file) => !spliced.has(file));
  const [rest] = others.length > 0 ? await encodeBins(context, transaction, [others]) : [];
  if (rest) {
    const footer = readFooter(rest.localPath)!;
    if (!haveOneLayout([base, footer])) return undefined;
    sources.push(editedGroups(footer, { dropped: [] }));
  }
  return splicer.stage(bin[0]!, base, mergedGroups(sources, fullRows));
}

/** Rewrites each bin as one file, with no deleted row, dropped column or narrower type. */
export function compacting(
  context: OperationContext,
  transaction: Transaction,
): Pick<Reorganization, 'rewrite' | 'rewriteTogether'> {
  const splicer = new Splicer(context, transaction);
  const publish = (files: readonly WrittenFile[]): Promise<AddFile[]> =>
    publishFiles(
      context,
      transaction,
      files.filter(({ rowCount }) => rowCount > 0),
      { dataChange: false },
    );
  const rewriteTogether = async (bins: readonly Bin[]): Promise<AddFile[]> =>
    publish(await encodeBins(context, transaction, bins));
  return {
    rewriteTogether,
    async rewrite(bin) {
      const candidates = bin.filter(
        (file) => splicer.isUsable && (physicalRowCount(file) ?? 0) >= MIN_SPLICED_ROWS,
      );
      const spliced = await splicer.withFooters(candidates, (footers) =>
        splice(
          context,
          transaction,
          splicer,
          bin,
          new Map(candidates.map((file, index) => [file, footers[index]])),
        ),
      );
      return spliced ? publish([spliced]) : rewriteTogether([bin]);
    },
  };
}
