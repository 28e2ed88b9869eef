import type { ByteRange } from '../storage.js';

export interface ObjectInfo {
  readonly size: number;
  readonly modificationTime: number;
  readonly etag: string;
}

/** A key that ends in a slash is a folder. */
export type ListedObject = ObjectInfo & { readonly key: string };

export interface Listing {
  readonly prefix: string;
  /** Whether to give the keys below a further slash as one folder. */
  readonly shallow: boolean;
  /** A store may give earlier keys too. */
  readonly startAfter?: string;
}

/** A new object's ETag, and its time if the store tells it. */
export type Receipt = Pick<ObjectInfo, 'etag'> & Partial<ObjectInfo>;

export const NO_INFO: ObjectInfo = { size: 0, modificationTime: 0, etag: '' };

/**
 * One bucket or container, by key. Failures are the SDK's own, after its retries; `statusOf` reads
 * the HTTP status from one, so that "not found" and "exists" are told apart in one place.
 */
export interface Bucket {
  /** Set for a store that is not known to honour `ifAbsent`, and names it. */
  readonly unprovenAs?: string;
  statusOf(error: unknown): number | undefined;
  list(listing: Listing): AsyncIterable<ListedObject>;
  head(key: string): Promise<ObjectInfo>;
  get(key: string, range?: ByteRange): Promise<Buffer>;
  put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<Receipt>;
  /** Streams a file of any size. */
  upload(key: string, localPath: string, size: number): Promise<Receipt>;
  /** How many keys one call of `delete` takes. */
  readonly deleteLimit: number;
  delete(keys: readonly string[]): Promise<void>;
}

export function rangeHeader({ start, end }: ByteRange): string {
  return `bytes=${start}-${end - 1}`;
}

export function httpFailure(status: number, message: string): Error & { status: number } {
  return Object.assign(new Error(message), { status });
}

export function ownStatus(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}
