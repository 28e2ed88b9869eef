import fs from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasCode, messageOf, SiltError } from '../errors.js';
import {
  createFolder,
  flushFile,
  flushFolder,
  placeUnflushed,
  publish,
  renameIfAbsent,
  unlessMissing,
  unlink,
} from './local-writes.js';
import type {
  ByteRange,
  Entry,
  ListOptions,
  PlacedFile,
  PlaceOptions,
  PutOptions,
  Storage,
  StoredFile,
} from './storage.js';

/** Deleting on the main thread is quickest, but a long list must not keep other work waiting. */
const LONGEST_TURN_MS = 10;

function describe(location: string, stats: fs.Stats): StoredFile {
  // Joined, as a template would keep each of its parts in memory.
  const etag = [stats.ino, stats.mtimeMs, stats.size].join('-');
  return { location, size: stats.size, modificationTime: Math.floor(stats.mtimeMs), etag };
}

function failure(verb: string, location: string, cause: unknown): SiltError {
  if (cause instanceof SiltError) return cause;
  const code = hasCode(cause, 'ENOSPC', 'EDQUOT')
    ? 'STORAGE_FULL'
    : hasCode(cause, 'EACCES', 'EPERM', 'EROFS')
      ? 'STORAGE_ACCESS_DENIED'
      : 'STORAGE_ERROR';
  return new SiltError(code, `Cannot ${verb} ${location}: ${messageOf(cause)}`, { cause });
}

/** Runs an action on a local file, and gives its failure a storage code. */
export async function onDisk<T>(
  verb: string,
  location: string,
  action: () => T | Promise<T>,
): Promise<T> {
  try {
    return await action();
  } catch (cause) {
    throw failure(verb, location, cause);
  }
}

function statOf(location: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(location, { throwIfNoEntry: false }));
}

function listInto(entries: Entry[], folder: string, prefix: string, options: ListOptions): Entry[] {
  for (const child of unlessMissing(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
    const name = prefix + child.name;
    const location = `${folder}/${child.name}`;
    if (options.recursive && child.isDirectory()) {
      listInto(entries, location, `${name}/`, options);
    } else if (name > (options.startAfter ?? '') && options.skips?.(name) !== true) {
      const stats = statOf(location);
      // A link to a folder is not followed, so that nothing outside is ever listed for deletion.
      if (!stats || (options.recursive && stats.isDirectory())) continue;
      const { size, modificationTime, etag } = describe(location, stats);
      entries.push({ location, size, modificationTime, etag, name, isFolder: stats.isDirectory() });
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

function placed(location: string, create: () => void): PlacedFile {
  const flushing = placeUnflushed(location, create);
  const flushed = onDisk('write', location, () => flushing);
  // A write that is abandoned never asks how its flush went.
  flushed.catch(() => undefined);
  return { ...describe(location, fs.statSync(location)), flushed };
}

export class LocalStorage implements Storage {
  list(folder: string, options: ListOptions = {}): Promise<Entry[]> {
    return onDisk('list', folder, () =>
      listInto([], folder, '', options).sort((a, b) => (a.name < b.name ? -1 : 1)),
    );
  }

  head(location: string): Promise<StoredFile | undefined> {
    return onDisk('read', location, () => {
      const stats = statOf(location);
      return stats?.isFile() ? describe(location, stats) : undefined;
    });
  }

  get(location: string, range?: ByteRange): Promise<Buffer | undefined> {
    return onDisk('read', location, () =>
      unlessMissing(() => (range ? readRange(location, range) : fs.readFileSync(location))),
    );
  }

  putIfAbsent(
    location: string,
    bytes: Uint8Array,
    options?: PutOptions,
  ): Promise<StoredFile | undefined> {
    return onDisk('write', location, async () => {
      try {
        return describe(location, await publish(location, bytes, renameIfAbsent, options));
      } catch (error) {
        if (hasCode(error, 'EEXIST')) return undefined;
        throw error;
      }
    });
  }

  put(location: string, bytes: Uint8Array, { isUnread }: PlaceOptions = {}): Promise<PlacedFile> {
    return onDisk('write', location, async () =>
      isUnread
        ? placed(location, () => fs.writeFileSync(location, bytes))
        : describe(location, await publish(location, bytes, fs.renameSync)),
    );
  }

  async createStagingFolder(destination: string): Promise<string> {
    // The engine would take it for a separator, and write somewhere else.
    if (destination.includes('\\'))
      throw new SiltError(
        'INVALID_LOCATION',
        `Silt cannot write at ${destination}, which has a backslash in a folder's name.`,
      );
    return onDisk('write', destination, async () => {
      await createFolder(destination);
      return fs.mkdtempSync(`${destination}/.silt-staging-`);
    });
  }

  upload(
    localPath: string,
    location: string,
    { isUnread }: PlaceOptions = {},
  ): Promise<PlacedFile> {
    return onDisk('write', location, async () => {
      if (isUnread) return placed(location, () => fs.renameSync(localPath, location));
      await Promise.all([flushFile(localPath), createFolder(dirname(location))]);
      fs.renameSync(localPath, location);
      await flushFolder(dirname(location));
      return describe(location, fs.statSync(location));
    });
  }

  async delete(locations: readonly string[]): Promise<void> {
    let turnStart = performance.now();
    for (const location of locations) {
      try {
        unlink(location);
      } catch (cause) {
        throw failure('delete', location, cause);
      }
      if (performance.now() - turnStart < LONGEST_TURN_MS) continue;
      await setImmediate();
      turnStart = performance.now();
    }
  }

  deleteFolderIfEmpty(folder: string): Promise<boolean> {
    return onDisk('delete', folder, () => {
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
    return onDisk('delete', folder, () => fs.promises.rm(folder, { recursive: true, force: true }));
  }
}
