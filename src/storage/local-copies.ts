import { FILE_CACHE } from './cache/file-cache.js';
import { parquetRanges } from './cache/parquet-ranges.js';
import type { ColumnChoice } from './cache/parquet-ranges.js';
import { mapConcurrently, PARALLEL_REQUESTS } from './concurrency.js';
import { isLocal } from './location.js';
import type { Storage } from './storage.js';

/** A copy is reused only if all of these are the same, so give what is known. */
export interface WantedFile {
  readonly location: string;
  readonly size: number;
  readonly etag?: string;
  readonly modificationTime?: number;
}

/** Who asks for local copies. They stay in place until its clean-ups run. */
export interface Borrower {
  defer(cleanup: () => Promise<unknown>): void;
  throwIfCancelled(): void;
}

const DEFAULT_CACHE_SIZE = 4 * 1024 ** 3;

/** One storage's credentials must not open what another's fetched. */
const storageIds = new WeakMap<Storage, number>();
let lastStorageId = 0;

function cacheSizeOf(storage: Storage): number {
  return storage.cacheSize ?? DEFAULT_CACHE_SIZE;
}

/**
 * Paths at which the engine, which reads only the local disk, finds these files. With `columns`
 * they are Parquet files, of which only the footer and those columns may be read.
 */
export async function localPaths(
  storage: Storage,
  borrower: Borrower,
  files: readonly WantedFile[],
  columns?: ColumnChoice,
): Promise<string[]> {
  const remote = files.filter(({ location }) => !isLocal(location));
  if (remote.length === 0) return files.map(({ location }) => location);
  if (!storageIds.has(storage)) storageIds.set(storage, ++lastStorageId);
  const copies = remote.map(({ location, size, etag, modificationTime }) =>
    FILE_CACHE.borrow(
      JSON.stringify([storageIds.get(storage), location, size, etag ?? modificationTime]),
      location,
      size,
    ),
  );
  borrower.defer(() => {
    FILE_CACHE.giveBack(copies);
    return FILE_CACHE.trim(cacheSizeOf(storage));
  });
  await FILE_CACHE.trim(
    cacheSizeOf(storage) - copies.reduce((sum, copy) => sum + copy.size - copy.bytesHeld, 0),
  );
  await mapConcurrently(copies, PARALLEL_REQUESTS, async (copy) => {
    borrower.throwIfCancelled();
    await copy.fetch(
      storage,
      columns ? await parquetRanges(storage, copy, columns) : [{ start: 0, end: copy.size }],
    );
  });
  let next = 0;
  return files.map(({ location }) => (isLocal(location) ? location : copies[next++]!.path));
}

/** Splits files, by position, into runs whose copies fit in the cache together. */
export function cacheSizedRuns(
  storage: Storage,
  files: readonly WantedFile[],
): { start: number; end: number }[] {
  const runs = [{ start: 0, end: 0 }];
  let bytes = 0;
  files.forEach(({ location, size }, index) => {
    const cost = isLocal(location) ? 0 : size;
    if (bytes > 0 && bytes + cost > cacheSizeOf(storage)) {
      runs.push({ start: index, end: index });
      bytes = 0;
    }
    runs.at(-1)!.end++;
    bytes += cost;
  });
  return runs;
}
