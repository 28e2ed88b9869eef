import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { hasCode, messageOf, SiltError } from '../errors.js';
import { mapConcurrently, PARALLEL_REQUESTS } from './concurrency.js';
import type {
  ByteRange,
  Draft,
  Entry,
  ListOptions,
  PutOptions,
  Storage,
  StoredFile,
} from './storage.js';

// Calls that return from the page cache are synchronous, being far quicker than a trip through the
// thread pool. Only those that wait for the disk leave the main thread.
const fsync = promisify(fs.fsync);
const unlink = promisify(fs.unlink);

function describe(location: string, stats: fs.Stats): StoredFile {
  const etag = `${stats.ino}-${stats.mtimeMs}-${stats.size}`;
  return { location, size: stats.size, modificationTime: Math.floor(stats.mtimeMs), etag };
}

async function attempt<T>(
  verb: string,
  location: string,
  action: () => T | Promise<T>,
): Promise<T> {
  try {
    return await action();
  } catch (cause) {
    const code = hasCode(cause, 'ENOSPC', 'EDQUOT')
      ? 'STORAGE_FULL'
      : hasCode(cause, 'EACCES', 'EPERM', 'EROFS')
        ? 'STORAGE_ACCESS_DENIED'
        : 'STORAGE_ERROR';
    throw new SiltError(code, `Cannot ${verb} ${location}: ${messageOf(cause)}`, { cause });
  }
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

function statOf(location: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(location, { throwIfNoEntry: false }));
}

async function flush(location: string, flags: string, bytes?: Uint8Array): Promise<void> {
  const descriptor = fs.openSync(location, flags);
  try {
    if (bytes) fs.writeFileSync(descriptor, bytes);
    await fsync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A new name survives a power cut only once its folder is flushed. Windows has no such call. */
async function flushFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await flush(folder, 'r');
}

async function createFolder(folder: string): Promise<void> {
  if (fs.existsSync(folder)) return;
  await createFolder(dirname(folder));
  fs.mkdirSync(folder, { recursive: true });
  await flushFolder(dirname(folder));
}

function listInto(entries: Entry[], folder: string, prefix: string, options: ListOptions): Entry[] {
  for (const child of unlessMissing(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
    const name = prefix + child.name;
    const location = `${folder}/${child.name}`;
    if (options.recursive && child.isDirectory()) {
      listInto(entries, location, `${name}/`, options);
    } else if (name > (options.startAfter ?? '')) {
      const stats = statOf(location);
      // A link to a folder is not followed, so that nothing outside is ever listed for deletion.
      if (!stats || (options.recursive && stats.isDirectory())) continue;
      entries.push({ ...describe(location, stats), name, isFolder: stats.isDirectory() });
    }
  }
  return entries;
}

function readRange(location: string, { start, end }: ByteRange): Buffer {
  const descriptor = fs.openSync(location, 'r');
  try {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Takes a draft's file, if it has these bytes. */
function reuse(draft: Draft | undefined, bytes: Uint8Array): string | undefined {
  if (!draft?.kept) return undefined;
  const { kept } = draft;
  draft.kept = undefined;
  if (Buffer.compare(kept.bytes, bytes) === 0) return kept.location;
  fs.rmSync(kept.location, { force: true });
  return undefined;
}

/** Writes under a hidden name first, so that no reader sees part of a file. */
async function publish(
  location: string,
  bytes: Uint8Array,
  reveal: (from: string, to: string) => void,
  { flush: durable = true, modificationTime, draft }: PutOptions = {},
): Promise<StoredFile> {
  const folder = dirname(location);
  await createFolder(folder);
  const written = reuse(draft, bytes);
  const hidden = written ?? `${folder}/.${randomUUID()}.tmp`;
  try {
    if (!durable) fs.writeFileSync(hidden, bytes);
    else if (!written) await flush(hidden, 'wx', bytes);
    // Half a millisecond more, so that rounding cannot move it into the one before.
    if (modificationTime !== undefined)
      fs.utimesSync(hidden, new Date(), (modificationTime + 0.5) / 1000);
    const stats = fs.statSync(hidden);
    reveal(hidden, location);
    if (durable) await flushFolder(folder);
    return describe(location, stats);
  } catch (error) {
    if (draft && hasCode(error, 'EEXIST')) draft.kept = { location: hidden, bytes };
    throw error;
  } finally {
    if (!draft?.kept) fs.rmSync(hidden, { force: true });
  }
}

export class LocalStorage implements Storage {
  list(folder: string, options: ListOptions = {}): Promise<Entry[]> {
    return attempt('list', folder, () =>
      listInto([], folder, '', options).sort((a, b) => (a.name < b.name ? -1 : 1)),
    );
  }

  head(location: string): Promise<StoredFile | undefined> {
    return attempt('read', location, () => {
      const stats = statOf(location);
      return stats?.isFile() ? describe(location, stats) : undefined;
    });
  }

  get(location: string, range?: ByteRange): Promise<Buffer | undefined> {
    return attempt('read', location, () =>
      unlessMissing(() => (range ? readRange(location, range) : fs.readFileSync(location))),
    );
  }

  putIfAbsent(
    location: string,
    bytes: Uint8Array,
    options?: PutOptions,
  ): Promise<StoredFile | undefined> {
    return attempt('write', location, async () => {
      try {
        // Unlike a rename, a link fails if the name is taken.
        return await publish(location, bytes, fs.linkSync, options);
      } catch (error) {
        if (hasCode(error, 'EEXIST')) return undefined;
        throw error;
      }
    });
  }

  put(location: string, bytes: Uint8Array): Promise<StoredFile> {
    return attempt('write', location, () => publish(location, bytes, fs.renameSync));
  }

  async createStagingFolder(destination: string): Promise<string> {
    // The engine would take it for a separator, and write somewhere else.
    if (destination.includes('\\'))
      throw new SiltError(
        'INVALID_LOCATION',
        `Silt cannot write at ${destination}, which has a backslash in a folder's name.`,
      );
    return attempt('write', destination, async () => {
      await createFolder(destination);
      return fs.mkdtempSync(`${destination}/.silt-staging-`);
    });
  }

  upload(localPath: string, location: string): Promise<StoredFile> {
    return attempt('write', location, async () => {
      await Promise.all([flush(localPath, 'r+'), createFolder(dirname(location))]);
      fs.renameSync(localPath, location);
      await flushFolder(dirname(location));
      return describe(location, fs.statSync(location));
    });
  }

  async delete(locations: readonly string[]): Promise<void> {
    await mapConcurrently(locations, PARALLEL_REQUESTS, (location) =>
      attempt('delete', location, () =>
        unlink(location).catch((error: unknown) => {
          if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
        }),
      ),
    );
  }

  deleteFolderIfEmpty(folder: string): Promise<boolean> {
    return attempt('delete', folder, () => {
      try {
        fs.rmdirSync(folder);
        return true;
      } catch (error) {
        if (hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT', 'ENOTDIR')) return false;
        throw error;
      }
    });
  }

  deleteFolder(folder: string): Promise<void> {
    return attempt('delete', folder, () =>
      fs.promises.rm(folder, { recursive: true, force: true }),
    );
  }
}
