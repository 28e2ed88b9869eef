import { editedGroups } from '../../engine/parquet/edited-groups.js';
import type { Runs } from '../../engine/parquet/edited-groups.js';
import { readFooter } from '../../engine/parquet/footer.js';
import type { Footer } from '../../engine/parquet/footer.js';
import { haveOneLayout } from '../../engine/parquet/layout.js';
import { isDecodable } from '../../engine/parquet/pages/format.js';
import { leafPositions, rowsIn } from '../../engine/parquet/row-groups.js';
import type { Slice } from '../../engine/parquet/row-groups.js';
import type { WrittenFile } from '../../engine/parquet/write.js';
import type { Transaction } from '../../log/transaction.js';
import type { AddFile } from '../../protocol/actions.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import type { OperationContext } from '../../table/context.js';
import { publishFiles } from '../../table/publish-files.js';
import { Splicer } from '../../table/splicer.js';
import { rowGroupRowsLike } from '../../table/write-files.js';
import type { Bin } from './bins.js';
import type { Reorganization } from './reorganize.js';
import { encodeBins } from './rewrite.js';

/** Row groups below this share of a full one scan slowly, so they are merged. */
const MIN_FILL = 1 / 4;
/** A file with fewer rows is mostly footer, which the engine reads sooner and does not keep. */
const MIN_SPLICED_ROWS = 500;

interface Source {
  readonly footer: Footer;
  readonly hidden: Runs;
}

/** The sources' live rows, in row groups of up to `fullRows` unless they come larger. */
function* mergedGroups(sources: readonly Source[], fullRows: number): Generator<Slice[]> {
  const positions = leafPositions(sources[0]!.footer);
  let open: Slice[][] = [];
  let room = fullRows;
  for (const { footer, hidden } of sources)
    for (const slices of editedGroups(footer, { dropped: [hidden] }, positions)) {
      const rows = rowsIn(slices);
      // One that is large enough stays alone, and so is copied as it is.
      const taken = rows >= MIN_FILL * fullRows ? fullRows : rows;
      if (taken > room) {
        yield open.flat();
        [open, room] = [[], fullRows];
      }
      open.push(slices);
      room -= taken;
    }
  if (open.length > 0) yield open.flat();
}

/** The bin as one file, made of its files' pages. The engine first encodes those that do not suit. */
async function splice(
  context: OperationContext,
  transaction: Transaction,
  splicer: Splicer,
  bin: Bin,
): Promise<WrittenFile | undefined> {
  const fullRows = rowGroupRowsLike(bin);
  const candidates = bin.filter((file) => (physicalRowCount(file) ?? 0) >= MIN_SPLICED_ROWS);
  const footers = await splicer.footers(candidates);
  const suits = (file: AddFile, { rowGroups }: Footer): boolean =>
    rowGroups.every(({ chunks }) => chunks.every(isDecodable)) ||
    (!file.deletionVector && rowGroups.every(({ rowCount }) => rowCount >= MIN_FILL * fullRows));
  const spliced = new Map(
    candidates.flatMap((file, index) => {
      const footer = footers[index];
      return footer && suits(file, footer) ? [[file, footer] as const] : [];
    }),
  );
  if (!haveOneLayout([...spliced.values()])) return undefined;
  const sources = await mapConcurrently(
    [...spliced],
    PARALLEL_REQUESTS,
    async ([file, footer]) => ({
      footer,
      hidden: await splicer.hiddenRows(file),
    }),
  );
  const others = bin.filter((file) => !spliced.has(file));
  const [rest] = others.length > 0 ? await encodeBins(context, transaction, [others]) : [];
  const base = sources[0]!.footer;
  if (rest) sources.push({ footer: (await readFooter(rest.localPath))!, hidden: [] });
  if (!haveOneLayout([base, sources.at(-1)!.footer])) return undefined;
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
      const spliced = splicer.isUsable && (await splice(context, transaction, splicer, bin));
      return spliced ? publish([spliced]) : rewriteTogether([bin]);
    },
  };
}
