import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import type { ColumnSummary } from '../../protocol/statistics.js';
import type { Field } from '../../protocol/types.js';
import { onDisk } from '../../storage/local.js';
import type { Job } from '../job.js';
import { ComposedGroup } from './compose-group.js';
import { editedGroups } from './edited-groups.js';
import { MAGIC } from './footer-bytes.js';
import { encodeFooter, movedTo, rowCountOf } from './footer.js';
import type { ChunkMetadata, Footer, RowGroup } from './footer.js';
import type { EncodedChunk } from './pages/encode.js';
import { describeLeaves } from './pages/format.js';
import type { Slice } from './row-groups.js';
import { footerSummaries } from './summaries.js';

/** A local Parquet file that is ready to join a table. */
export interface StagedFile {
  readonly localPath: string;
  readonly rowCount: number;
  summaryOf(path: readonly string[]): ColumnSummary | undefined;
}

/** Further row groups are composed while those before them, of up to this size, wait to be written. */
const BACKLOG_BYTES = 6 << 20;
const MAX_BACKLOG = 4;

/** A file in the making. */
class Assembly {
  readonly rowGroups: RowGroup[] = [];
  private size = 0;

  constructor(
    private readonly path: string,
    private readonly file: FileHandle,
  ) {}

  async addGroup(rowCount: number, chunks: readonly EncodedChunk[]): Promise<void> {
    let offset = BigInt(this.size);
    const moved: ChunkMetadata[] = [];
    for (const { metadata } of chunks) {
      moved.push(movedTo(metadata, offset));
      offset += metadata.field_7;
    }
    this.rowGroups.push({ path: this.path, rowCount, chunks: moved });
    await this.append(chunks.flatMap(({ bytes }) => bytes));
  }

  async append(pieces: Uint8Array[]): Promise<void> {
    const size = pieces.reduce((sum, { length }) => sum + length, 0);
    await onDisk('write', this.path, async () => {
      const { bytesWritten } = await this.file.writev(pieces);
      // A write that is cut short gives no reason until the next one.
      if (bytesWritten < size)
        await this.file.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
    });
    this.size += size;
  }
}

async function assemble(
  job: Job,
  path: string,
  base: Footer,
  groups: Iterable<readonly Slice[]>,
): Promise<Footer> {
  const leaves = describeLeaves(base.schema);
  const file = await onDisk('write', path, () => open(path, 'wx'));
  const assembly = new Assembly(path, file);
  const backlog: { written: Promise<void>; size: number }[] = [];
  try {
    await assembly.append([MAGIC]);
    for (const slices of groups) {
      job.throwIfCancelled();
      const group = new ComposedGroup(slices);
      const written = Promise.all([group.chunks(leaves), backlog.at(-1)?.written]).then(
        async ([chunks]) => {
          await assembly.addGroup(group.rowCount, chunks);
          group.release();
        },
      );
      // A failure is met when its turn comes.
      written.catch(() => undefined);
      backlog.push({ written, size: group.sourceBytes });
      while (
        backlog.length > MAX_BACKLOG ||
        (backlog.length > 1 && backlog.reduce((sum, { size }) => sum + size, 0) > BACKLOG_BYTES)
      )
        await backlog.shift()!.written;
    }
    await backlog.at(-1)?.written;
    const footer = { ...base, rowGroups: assembly.rowGroups };
    await assembly.append([encodeFooter(footer)]);
    return footer;
  } finally {
    await Promise.allSettled(backlog.map(({ written }) => written));
    await onDisk('write', path, () => file.close());
  }
}

/**
 * Builds a file out of rows of other files, with no trip through the engine. It gets the schema of
 * `base`, which `holdsOnly` these fields, and by default its row groups too.
 */
export async function spliceParquet(
  job: Job,
  folder: string,
  base: Footer,
  fields: readonly Field[],
  groups: Iterable<readonly Slice[]> = editedGroups(base, { dropped: [] }),
): Promise<StagedFile> {
  const localPath = `${folder}/${randomUUID()}.parquet`;
  const footer = await assemble(job, localPath, base, groups);
  return {
    localPath,
    rowCount: rowCountOf(footer.rowGroups),
    summaryOf: footerSummaries(footer, fields),
  };
}
