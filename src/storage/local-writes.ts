// Writing to the local disk so that a file survives a power cut. Calls that return from the page
// cache are synchronous, being far quicker than a trip through the thread pool. Only a flush waits
// for the disk, so flushes that need no order between them are issued together.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { hasCode, messageOf, SiltError } from '../errors.js';
import { Mutex } from './mutex.js';
import type { Draft, PutOptions } from './storage.js';

const fsync = promisify(fs.fsync);

/** One fewer than Node's pool has threads, which the engine's calls need too. */
const LANES = [new Mutex(), new Mutex(), new Mutex()];
let flushesQueued = 0;
const waitingFlushes = new Map<string, Promise<void>>();
/** Folders whose names are not durable yet. The write that made one may be slower, or have failed. */
const newFolders = new Set<string>();

export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export function unlink(location: string): void {
  unlessMissing(() => fs.unlinkSync(location));
}

async function flush(location: string, flags: string): Promise<void> {
  const descriptor = fs.openSync(location, flags);
  try {
    await fsync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function flushFile(location: string): Promise<void> {
  return flush(location, 'r+');
}

/** A new name survives a power cut only once its folder is flushed. Windows has no such call. */
export async function flushFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await flush(folder, 'r');
}

/** A flush that has yet to start also serves those who ask for the same one meanwhile. */
function queueFlush(location: string, start: typeof flushFile): Promise<void> {
  const flushed =
    waitingFlushes.get(location) ??
    LANES[flushesQueued++ % LANES.length]!.run(() => {
      waitingFlushes.delete(location);
      return start(location);
    });
  waitingFlushes.set(location, flushed);
  return flushed;
}

/** Gives the new ones among the folder and those above it. */
function makeFolder(folder: string): string[] {
  if (fs.existsSync(folder) && !newFolders.has(folder)) return [];
  const above = makeFolder(dirname(folder));
  fs.mkdirSync(folder, { recursive: true });
  newFolders.add(folder);
  return [...above, folder];
}

async function flushNames(folders: readonly string[]): Promise<void> {
  await Promise.all(folders.map((folder) => queueFlush(dirname(folder), flushFolder)));
  for (const folder of folders) newFolders.delete(folder);
}

export async function createFolder(folder: string): Promise<void> {
  await flushNames(makeFolder(folder));
}

/** Has `create` make a file under its own name. The promise is for its flush. */
export function placeUnflushed(location: string, create: () => void): Promise<unknown> {
  const folders = makeFolder(dirname(location));
  create();
  return Promise.all([
    queueFlush(location, flushFile),
    flushNames(folders),
    queueFlush(dirname(location), flushFolder),
  ]);
}

/** Takes a draft's file, if it has these bytes. */
function reuse(draft: Draft | undefined, bytes: Uint8Array): string | undefined {
  if (!draft?.kept) return undefined;
  const { kept } = draft;
  draft.kept = undefined;
  if (Buffer.compare(kept.bytes, bytes) === 0) return kept.location;
  unlink(kept.location);
  return undefined;
}

/** Writes under a hidden name first, so that no reader sees part of a file. */
export async function publish(
  location: string,
  bytes: Uint8Array,
  reveal: (from: string, to: string) => void,
  { flush: isDurable = true, modificationTime, draft, after }: PutOptions = {},
): Promise<fs.Stats> {
  const folder = dirname(location);
  await createFolder(folder);
  const written = reuse(draft, bytes);
  const hidden = written ?? `${folder}/.${randomUUID()}.tmp`;
  let stats: fs.Stats;
  try {
    if (!written) fs.writeFileSync(hidden, bytes, { flag: 'wx' });
    if (!written && isDurable) await flushFile(hidden);
    await after;
    // Half a millisecond more, so that rounding cannot move it into the one before.
    if (modificationTime !== undefined)
      fs.utimesSync(hidden, new Date(), (modificationTime + 0.5) / 1000);
    stats = fs.statSync(hidden);
    reveal(hidden, location);
  } catch (error) {
    if (draft && hasCode(error, 'EEXIST')) draft.kept = { location: hidden, bytes };
    else unlink(hidden);
    throw error;
  }
  try {
    if (isDurable) await flushFolder(folder);
  } catch (cause) {
    const message = `${location} was written, but may not survive a power cut: ${messageOf(cause)}`;
    throw new SiltError('STORAGE_NOT_DURABLE', message, { cause });
  }
  return stats;
}

/** Unlike a rename, it fails if the name is taken. */
export function renameIfAbsent(from: string, to: string): void {
  fs.linkSync(from, to);
  try {
    fs.unlinkSync(from);
  } catch {
    // The file is in place and has yet to be flushed. VACUUM takes the other name.
  }
}
