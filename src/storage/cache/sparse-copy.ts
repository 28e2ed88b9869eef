import { open, rm, writeFile } from 'node:fs/promises';
import { SiltError } from '../../errors.js';
import { mapConcurrently } from '../concurrency.js';
import { Mutex } from '../mutex.js';
import type { ByteRange, Storage } from '../storage.js';

const REQUEST_BYTES = 8 * 1024 * 1024;
const REQUESTS_PER_FILE = 4;
/** A gap this small costs less to fetch than another request does. */
const MAX_GAP_BYTES = 1024;

function merged(ranges: readonly ByteRange[], gap: number): ByteRange[] {
  const result: ByteRange[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && range.start <= last.end + gap)
      result[result.length - 1] = { start: last.start, end: Math.max(last.end, range.end) };
    else result.push(range);
  }
  return result;
}

/** The parts of `wanted` outside `held`, in pieces of one request each. Both are sorted and disjoint. */
function missingPieces(wanted: readonly ByteRange[], held: readonly ByteRange[]): ByteRange[] {
  const pieces: ByteRange[] = [];
  let next = 0;
  for (const { start, end } of wanted) {
    for (let at = start; at < end;) {
      while (next < held.length && held[next]!.end <= at) next++;
      const { start: heldFrom = Infinity, end: heldTo = Infinity } = held[next] ?? {};
      if (heldFrom <= at) at = heldTo;
      else pieces.push({ start: at, end: (at = Math.min(end, heldFrom, at + REQUEST_BYTES)) });
    }
  }
  return pieces;
}

/** A local file with the length of a remote one, of which only the fetched ranges take up disk. */
export class SparseCopy {
  private held: ByteRange[] = [];
  private exists = false;
  private readonly turns = new Mutex();
  /** How many statements are using it. */
  borrowers = 0;
  bytesHeld = 0;

  constructor(
    readonly path: string,
    readonly location: string,
    readonly size: number,
    private readonly onGrowth: (bytes: number) => void,
  ) {}

  fetch(storage: Storage, ranges: readonly ByteRange[]): Promise<void> {
    return this.turns.run(async () => {
      const pieces = missingPieces(merged(ranges, MAX_GAP_BYTES), this.held);
      if (this.exists && pieces.length === 0) return;
      if (!this.exists) await writeFile(this.path, '', { mode: 0o600 });
      this.exists = true;
      const file = await open(this.path, 'r+');
      try {
        await file.truncate(this.size);
        await mapConcurrently(pieces, REQUESTS_PER_FILE, async (piece) => {
          const bytes = await this.download(storage, piece);
          for (let done = 0; done < bytes.length;)
            done += (await file.write(bytes, done, bytes.length - done, piece.start + done))
              .bytesWritten;
        });
      } finally {
        await file.close();
      }
      this.held = merged([...this.held, ...pieces], 0);
      const fetched = pieces.reduce((sum, { start, end }) => sum + end - start, 0);
      this.bytesHeld += fetched;
      this.onGrowth(fetched);
    });
  }

  private async download(storage: Storage, range: ByteRange): Promise<Buffer> {
    const bytes = await storage.get(this.location, range);
    if (!bytes)
      throw new SiltError(
        'FAILED_READ_FILE.FILE_NOT_EXIST',
        `The file ${this.location} is missing. It may have been vacuumed or deleted.`,
      );
    if (bytes.length === range.end - range.start) return bytes;
    throw new SiltError(
      'FAILED_READ_FILE.NO_HINT',
      `The file ${this.location} is shorter than the ${this.size} bytes that it should have.`,
    );
  }

  /** Bytes that `fetch` has brought. */
  async read({ start, end }: ByteRange): Promise<Buffer> {
    const file = await open(this.path, 'r');
    try {
      return (await file.read(Buffer.alloc(end - start), 0, end - start, start)).buffer;
    } finally {
      await file.close();
    }
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }
}
