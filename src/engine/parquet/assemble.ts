import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { mapConcurrently } from '../../storage/concurrency.js';
import { onDisk } from '../../storage/local.js';
import type { Job } from '../job.js';
import { MAGIC } from './footer-bytes.js';
import { encodeFooter, movedTo } from './footer.js';
import type { Footer, RowGroup } from './footer.js';
import type { EncodedChunk } from './pages/encode.js';
import { describeLeaves } from './pages/format.js';
import type { Leaf } from './pages/format.js';

/** A row group whose chunks are yet to be made. */
export interface NewGroup {
  readonly rowCount: number;
  /** About the memory that it takes until it is released. */
  readonly heldBytes: number;
  /** Called before any chunk is asked for. */
  load?(): Promise<void>;
  /** `position` is the leaf's among those of the schema. */
  chunk(leaf: Leaf, position: number): Promise<EncodedChunk>;
  /** Called once its chunks are written. */
  release(): void;
}

/** Enough to keep the threads that run Snappy busy. */
const CHUNKS_AT_ONCE = 4;
/** Further row groups are made while those before them, of up to this size, wait to be written. */
const BACKLOG_BYTES = 6 << 20;
const MAX_BACKLOG = 4;

async function chunksOf(group: NewGroup, leaves: readonly Leaf[]): Promise<EncodedChunk[]> {
  await group.load?.();
  return mapConcurrently(leaves, CHUNKS_AT_ONCE, (leaf, position) => group.chunk(leaf, position));
}

/** The row group that some chunks make up, when they lie end to end from `start`. */
function placed(
  path: string,
  rowCount: number,
  chunks: readonly EncodedChunk[],
  start: number,
): RowGroup {
  let offset = BigInt(start);
  const moved = chunks.map(({ metadata }) => {
    const chunk = movedTo(metadata, offset);
    offset += metadata.field_7;
    return chunk;
  });
  return { path, rowCount, chunks: moved };
}

/** A file in the making. */
class Assembly {
  readonly rowGroups: RowGroup[] = [];
  size = 0;

  constructor(
    private readonly path: string,
    private readonly file: FileHandle,
  ) {}

  async addGroup(group: NewGroup, chunks: readonly EncodedChunk[]): Promise<void> {
    this.rowGroups.push(placed(this.path, group.rowCount, chunks, this.size));
    await this.append(chunks.flatMap(({ bytes }) => bytes));
    group.release();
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

/**
 * Writes a new file in `folder` that has the schema of `base`. It takes row groups until there are
 * no more, or it has reached `targetSize`.
 */
export async function assembleFile(
  job: Job,
  folder: string,
  base: Footer,
  groups: Iterator<NewGroup> | AsyncIterator<NewGroup>,
  targetSize = Infinity,
): Promise<{ path: string; footer: Footer }> {
  const path = `${folder}/${randomUUID()}.parquet`;
  const leaves = describeLeaves(base.schema);
  const file = await onDisk('write', path, () => open(path, 'wx'));
  const assembly = new Assembly(path, file);
  const backlog: { written: Promise<void>; size: number }[] = [];
  const isCrowded = (): boolean => {
    const held = backlog.reduce((sum, { size }) => sum + size, 0);
    return (
      backlog.length > MAX_BACKLOG ||
      (backlog.length > 1 && held > BACKLOG_BYTES) ||
      (backlog.length > 0 && assembly.size + held >= targetSize)
    );
  };
  try {
    await assembly.append([MAGIC]);
    for (let next = await groups.next(); !next.done; next = await groups.next()) {
      job.throwIfCancelled();
      const group = next.value;
      const written = Promise.all([chunksOf(group, leaves), backlog.at(-1)?.written]).then(
        ([chunks]) => assembly.addGroup(group, chunks),
      );
      // A failure is met when its turn comes.
      written.catch(() => undefined);
      backlog.push({ written, size: group.heldBytes });
      while (isCrowded()) await backlog.shift()!.written;
      if (assembly.size >= targetSize) break;
    }
    await backlog.at(-1)?.written;
    const footer = { ...base, rowGroups: assembly.rowGroups };
    await assembly.append([encodeFooter(footer)]);
    return { path, footer };
  } finally {
    await Promise.allSettled(backlog.map(({ written }) => written));
    await onDisk('write', path, () => file.close());
  }
}

/** A file of one row group, in memory. */
export function assembleBytes(
  base: Footer,
  rowCount: number,
  chunks: readonly EncodedChunk[],
): { bytes: Buffer; footer: Footer } {
  const footer = { ...base, rowGroups: [placed('', rowCount, chunks, MAGIC.length)] };
  const pieces = [MAGIC, ...chunks.flatMap(({ bytes }) => bytes), encodeFooter(footer)];
  return { bytes: Buffer.concat(pieces), footer };
}
