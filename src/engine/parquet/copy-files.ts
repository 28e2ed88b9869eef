// Parquet files that are already stored as the writer would store them need no encoding again.
import { open, rm } from 'node:fs/promises';
import type { IndexedColumn } from '../../protocol/statistics.js';
import { literal } from '../../sql/expression.js';
import { named, ONE_ROW, project } from '../../sql/plan.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { onDisk } from '../../storage/local.js';
import { flushFile } from '../../storage/local-writes.js';
import type { Job } from '../job.js';
import { readFooter, rowCountOf, sizeOf } from './footer.js';
import type { Footer, RowGroup } from './footer.js';
import { hasPortableChunks, haveOneLayout } from './layout.js';
import { ForeignPages, isEditable, PAGE } from './pages/format.js';
import { spliceParquet } from './splice.js';
import { verified } from './verify.js';
import { ROW_GROUP_BYTES, ROW_GROUP_ROWS, writeParquet } from './write.js';
import type { ParquetWrite, WrittenFile } from './write.js';

/** Row groups below this share of the writer's own would make every later scan slower. */
const MIN_FILL = 1 / 8;
/** One file is checked while the next is copied. */
const FILES_AT_ONCE = 2;
/** Copying keeps one core busy, so a load is shared among files unless they would be smaller than this. */
const MIN_SHARED_BYTES = 64 << 20;

function areFullEnough(groups: readonly RowGroup[]): boolean {
  const bytes = groups
    .flatMap(({ chunks }) => chunks)
    .reduce((sum, { field_6: uncompressed }) => sum + Number(uncompressed), 0);
  const fullGroups = Math.max(rowCountOf(groups) / ROW_GROUP_ROWS, bytes / ROW_GROUP_BYTES);
  return groups.length > 0 && fullGroups >= MIN_FILL * groups.length;
}

/** Not every reader of a table knows version 2 pages, and a footer does not tell of them. */
async function hasVersion1Pages({ rowGroups: [group] }: Footer): Promise<boolean> {
  if (!group) return true;
  const file = await open(group.path);
  try {
    // A page's header starts with the tag of its kind, and then the kind.
    const { buffer } = await file.read(Buffer.alloc(2), 0, 2, Number(group.chunks[0]!.field_9));
    return buffer[1] === PAGE.data;
  } finally {
    await file.close();
  }
}

async function portableFooter(path: string): Promise<Footer | undefined> {
  const footer = readFooter(path);
  const isPortable =
    footer &&
    (await hasPortableChunks(footer)) &&
    footer.rowGroups.every(({ chunks }) => chunks.every(isEditable)) &&
    (await hasVersion1Pages(footer));
  return isPortable ? footer : undefined;
}

/** The footer of a row that the writer has stored. */
async function writersFooter(job: Job, write: ParquetWrite): Promise<Footer> {
  const nulls = write.fields.map(({ name, type }) => named(name, literal(null, type)));
  const [sample] = await writeParquet(job, project(ONE_ROW, nulls), write);
  const footer = readFooter(sample!.localPath);
  await rm(sample!.localPath);
  return footer!;
}

function inFilesOf(targetSize: number, groups: readonly RowGroup[]): RowGroup[][] {
  const files: RowGroup[][] = [];
  let room = 0;
  for (const group of groups) {
    if (room <= 0) [files[files.length], room] = [[], targetSize];
    files.at(-1)!.push(group);
    room -= sizeOf([group]);
  }
  return files;
}

/**
 * What `writeParquet` would make of the rows of these files, by copying their row groups as bytes and
 * reading the copies back. Undefined if the files are stored in another way, or a copy is not sound.
 */
export async function copyParquet(
  job: Job,
  paths: readonly string[],
  write: ParquetWrite,
  indexed: readonly IndexedColumn[],
): Promise<WrittenFile[] | undefined> {
  const { folder, fields, codec, targetSize = Infinity } = write;
  if (codec !== 'snappy') return undefined;
  const footers = await mapConcurrently(paths, PARALLEL_REQUESTS, portableFooter);
  if (!footers.every((footer) => footer !== undefined)) return undefined;
  const groups = footers.flatMap(({ rowGroups }) => rowGroups).filter(({ rowCount }) => rowCount);
  if (!areFullEnough(groups)) return undefined;
  const own = await writersFooter(job, write);
  if (!haveOneLayout([own, ...footers])) return undefined;
  const copy = async (rowGroups: RowGroup[]): Promise<WrittenFile | undefined> => {
    try {
      const footer = { ...footers[0]!, schema: own.schema, rowGroups };
      const copied = await spliceParquet(job, folder, footer, fields);
      // The disk is idle during the check, which leaves little for the commit to wait for.
      const flushing = onDisk('write', copied.localPath, () => flushFile(copied.localPath));
      flushing.catch(() => undefined);
      const file = await verified(job, copied, fields, indexed, rowGroups[0]!).finally(
        () => flushing,
      );
      return file && { ...file, partitionValues: [] };
    } catch (error) {
      if (error instanceof ForeignPages) return undefined;
      throw error;
    }
  };
  const size = Math.min(targetSize, Math.max(sizeOf(groups) / FILES_AT_ONCE, MIN_SHARED_BYTES));
  const files = await mapConcurrently(inFilesOf(size, groups), FILES_AT_ONCE, copy);
  return files.every((file) => file !== undefined) ? files : undefined;
}
