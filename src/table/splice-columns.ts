import { call } from '../engine/functions/registry.js';
import type { Job } from '../engine/job.js';
import { readFooter, sizeOf } from '../engine/parquet/footer.js';
import type { Chunk, Footer } from '../engine/parquet/footer.js';
import { chunkPositions, hasLayoutsOf, withChunks } from '../engine/parquet/layout.js';
import { parquetScan } from '../engine/parquet/scan.js';
import type { WrittenFile } from '../engine/parquet/write.js';
import type { Transaction } from '../log/transaction.js';
import type { AddFile } from '../protocol/actions.js';
import { field, LONG } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { column, newAttribute } from '../sql/expression.js';
import { aggregate, named } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { OperationContext } from './context.js';
import {
  canReplaceChunks,
  MIN_COPIED_SHARE,
  publishSpliced,
  spliceableFooters,
} from './file-chunks.js';
import { encodeRows, stagingFolder } from './write-files.js';

/** New values for some columns, in every row of several files. */
export interface ColumnChange {
  readonly files: ReadonlyMap<number, AddFile>;
  readonly columns: readonly Field[];
  /** Those columns, then the row's position in its file, then the file's key in `files`. */
  readonly rows: Plan;
}

/** Delta allows no `=` in a stored name, so this cannot clash with a column. */
const POSITION = field('row=', LONG);

/** The engine orders only the rows that it flushes together, and a slip would mix up rows. */
async function areInOrder(job: Job, written: readonly WrittenFile[]): Promise<boolean> {
  const [attribute, rowIndex] = [newAttribute('stated', LONG), newAttribute('row', LONG)];
  const paths = written.map(({ localPath }) => localPath);
  const rows = parquetScan({ paths, columns: [{ attribute, field: POSITION }], rowIndex });
  const test = named('same', call('bool_and', call('<=>', column(attribute), column(rowIndex))));
  return (await job.rows(aggregate(rows, [], [test])))[0]![0] === true;
}

function copiedShare(bases: readonly Footer[], replaced: readonly string[]): number {
  const chunksOf = (base: Footer): readonly Chunk[] => base.rowGroups[0]!.chunks;
  const gone = bases.flatMap((base) =>
    chunkPositions(base, replaced).map((position) => chunksOf(base)[position]!),
  );
  return 1 - sizeOf(gone) / sizeOf(bases.flatMap(chunksOf));
}

/** `base` with the columns of a written file, if their rows and layouts match. */
async function combined(
  base: Footer,
  written: WrittenFile | undefined,
): Promise<Footer | undefined> {
  const footer = written && (await readFooter(written.localPath));
  if (footer?.rowGroups.length !== 1) return undefined;
  const [old, piece, columns] = [
    base.rowGroups[0]!,
    footer.rowGroups[0]!,
    footer.schema.children.slice(0, -1),
  ];
  if (piece.rowCount !== old.rowCount || !hasLayoutsOf(base, columns)) return undefined;
  const positions = chunkPositions(
    base,
    columns.map(({ name }) => name),
  );
  return { ...base, rowGroups: [withChunks(old, positions, piece)] };
}

/**
 * Rewrites files of one row group each, by encoding the changed columns of all in one query and
 * copying the rest as bytes. Undefined if that is unsafe: rewrite them in another way then.
 */
export async function spliceColumns(
  context: OperationContext,
  transaction: Transaction,
  { files, columns, rows }: ColumnChange,
): Promise<AddFile[] | undefined> {
  const { table } = transaction;
  if (!canReplaceChunks(table, columns)) return undefined;
  const bases = await spliceableFooters(context.job, transaction, [...files.values()]);
  if (!bases?.every(({ rowGroups }) => rowGroups.length === 1)) return undefined;
  const names = columns.map((each) => table.physicalName(each));
  if (copiedShare(bases, names) < MIN_COPIED_SHARE) return undefined;
  const folder = await stagingFolder(context, transaction);
  const written = await encodeRows(context, table, rows, [...columns, POSITION], {
    folder,
    orderBy: POSITION.name,
  });
  if (written.length !== files.size || !(await areInOrder(context.job, written))) return undefined;
  const byKey = new Map(written.map((file) => [Number(file.partitionValues[0]), file]));
  const spliced = await mapConcurrently(
    [...files],
    PARALLEL_REQUESTS,
    async ([key, { partitionValues }], index) => {
      const footer = await combined(bases[index]!, byKey.get(key));
      return footer && { ...footer, partitionValues };
    },
  );
  return spliced.every((footer) => footer !== undefined)
    ? publishSpliced(context, transaction, spliced, true)
    : undefined;
}
