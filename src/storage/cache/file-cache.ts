import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import path from 'node:path';
import { hasCode } from '../../errors.js';
import { nameOf } from '../location.js';
import { SparseCopy } from './sparse-copy.js';

const FOLDER_PREFIX = `silt-cache-${hostname()}-`;
/** Each copy takes up at least a block of disk, and an entry in memory. */
const OVERHEAD_BYTES = 16 * 1024;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, 'ESRCH');
  }
}

/** One that only this user can enter. It goes when the process does, or if that is killed, with the next. */
function createFolder(): string {
  for (const name of readdirSync(tmpdir()).filter((entry) => entry.startsWith(FOLDER_PREFIX))) {
    const pid = /^(\d+)-\w{6}$/.exec(name.slice(FOLDER_PREFIX.length))?.[1];
    try {
      if (pid && !isRunning(Number(pid))) rmSync(path.join(tmpdir(), name), { recursive: true });
    } catch {
      // It is another user's.
    }
  }
  const folder = mkdtempSync(path.join(tmpdir(), `${FOLDER_PREFIX}${process.pid}-`));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * The process's copies of remote files, least recently used first. It is not shared between
 * processes: one that read a hole in another's copy would get wrong rows, and no error.
 */
class FileCache {
  private folder?: string;
  private copiesMade = 0;
  /** A running total, as there may be far more copies than a statement uses. */
  private bytesHeld = 0;
  private readonly copies = new Map<string, SparseCopy>();

  /** The copy stays until `giveBack`. `key` must differ whenever the content might. */
  borrow(key: string, location: string, size: number): SparseCopy {
    const copy =
      this.copies.get(key) ??
      new SparseCopy(this.newPath(location), location, size, (bytes) => (this.bytesHeld += bytes));
    this.copies.delete(key);
    this.copies.set(key, copy);
    copy.borrowers++;
    return copy;
  }

  /** The engine goes by a name's ending, such as `.csv.gz`. */
  private newPath(location: string): string {
    this.folder ??= createFolder();
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return path.join(
      this.folder,
      `${++this.copiesMade}-${nameOf(location)
        .replace(/[^\w.-]/g, '_')
        .slice(-100)}`,
    );
  }

  giveBack(copies: readonly SparseCopy[]): void {
    for (const copy of copies) copy.borrowers--;
  }

  /** Removes copies that nobody is using, until all fit in `limit` bytes. */
  async trim(limit: number): Promise<void> {
    const evicted: SparseCopy[] = [];
    for (const [key, copy] of this.copies) {
      if (this.bytesHeld + this.copies.size * OVERHEAD_BYTES <= limit) break;
      if (copy.borrowers > 0) continue;
      this.copies.delete(key);
      this.bytesHeld -= copy.bytesHeld;
      evicted.push(copy);
    }
    for (const copy of evicted) await copy.remove();
  }
}

export const FILE_CACHE = new FileCache();
