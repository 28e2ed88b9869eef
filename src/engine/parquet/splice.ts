import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { messageOf, SiltError, hasCode } from '../../errors.js';
import type { ColumnSummary } from '../../protocol/statistics.js';
import type { Field } from '../../protocol/types.js';
import type { Job } from '../job.js';
import { chunkStart, encodeFooter, MAGIC, rowCountOf } from './footer.js';
import type { Chunk, ChunkMetadata, Footer } from './footer.js';
import { footerSummaries } from './summaries.js';

/** A local Parquet file that is ready to join a table. */
export interface StagedFile {
  readonly localPath: string;
  readonly rowCount: number;
  summaryOf(path: readonly string[]): ColumnSummary | undefined;
}

interface Extent {
  readonly path: string;
  readonly start: number;
  end: number;
}

const BUFFER_SIZE = 4 << 20;

/**
 * What stays true of a chunk wherever it lies: type, encodings, column, codec, counts, sizes and
 * statistics. Page indexes and bloom filters are optional and lie outside it, so they are left behind.
 */
const PORTABLE_MEMBERS = [1, 2, 3, 4, 5, 6, 7, 9, 11, 12, 13].map((id) => `field_${id}`);

function movedTo(metadata: ChunkMetadata, offset: bigint): ChunkMetadata {
  const shift = offset - chunkStart(metadata);
  const { field_9: data, field_11: dictionary } = metadata;
  const moved: Record<string, unknown> = {
    ...metadata,
    field_9: data + shift,
    field_11: dictionary ? dictionary + shift : undefined,
  };
  return Object.fromEntries(
    PORTABLE_MEMBERS.map((name) => [name, moved[name]]),
  ) as unknown as ChunkMetadata;
}

/** The byte ranges of the chunks, with neighbours joined. */
function extentsOf(chunks: readonly Chunk[]): Extent[] {
  const extents: Extent[] = [];
  for (const { path, metadata } of chunks) {
    const start = Number(chunkStart(metadata));
    const end = start + Number(metadata.field_7);
    const last = extents.at(-1);
    if (last?.path === path && last.end === start) last.end = end;
    else extents.push({ path, start, end });
  }
  return extents;
}

async function append(
  job: Job,
  target: FileHandle,
  { path, start, end }: Extent,
  buffer: Buffer,
): Promise<void> {
  const source = await open(path);
  try {
    for (let offset = start; offset < end;) {
      job.throwIfCancelled();
      const { bytesRead } = await source.read(
        buffer,
        0,
        Math.min(buffer.length, end - offset),
        offset,
      );
      if (bytesRead === 0)
        throw new SiltError('FAILED_READ_FILE.NO_HINT', `${path} is shorter than its footer says.`);
      await target.writeFile(buffer.subarray(0, bytesRead));
      offset += bytesRead;
    }
  } finally {
    await source.close();
  }
}

async function assemble(job: Job, localPath: string, footer: Footer): Promise<void> {
  let offset = BigInt(MAGIC.length);
  const rowGroups = footer.rowGroups.map(({ rowCount, chunks }) => ({
    rowCount,
    chunks: chunks.map(({ metadata }) => {
      const moved = { path: localPath, metadata: movedTo(metadata, offset) };
      offset += metadata.field_7;
      return moved;
    }),
  }));
  const buffer = Buffer.allocUnsafe(Math.min(BUFFER_SIZE, Number(offset)));
  const target = await open(localPath, 'wx');
  try {
    await target.writeFile(MAGIC);
    for (const extent of extentsOf(footer.rowGroups.flatMap(({ chunks }) => chunks)))
      await append(job, target, extent, buffer);
    await target.writeFile(encodeFooter({ ...footer, rowGroups }));
  } finally {
    await target.close();
  }
}

/**
 * Builds the file that a footer describes, by copying each chunk as bytes from the file where it
 * lies. The chunks must fit the footer's schema, which `holdsOnly` these fields.
 */
export async function spliceParquet(
  job: Job,
  folder: string,
  footer: Footer,
  fields: readonly Field[],
): Promise<StagedFile> {
  const localPath = `${folder}/${randomUUID()}.parquet`;
  try {
    await assemble(job, localPath, footer);
  } catch (cause) {
    if (cause instanceof SiltError) throw cause;
    const code = hasCode(cause, 'ENOSPC', 'EDQUOT') ? 'STORAGE_FULL' : 'STORAGE_ERROR';
    throw new SiltError(code, `Cannot write ${localPath}: ${messageOf(cause)}`, { cause });
  }
  return {
    localPath,
    rowCount: rowCountOf(footer.rowGroups),
    summaryOf: footerSummaries(footer, fields),
  };
}
