import { readFile } from 'node:fs/promises';
import type { ByteRange } from '../storage.js';
import { httpFailure, NO_INFO, ownStatus } from './bucket.js';
import type { Bucket, ListedObject, Listing, ObjectInfo } from './bucket.js';

export class MemoryBucket implements Bucket {
  readonly deleteLimit = 1000;
  readonly statusOf = ownStatus;
  private readonly objects = new Map<string, ObjectInfo & { readonly bytes: Buffer }>();
  private writes = 0;

  constructor(private readonly now: () => number = Date.now) {}

  async *list({ prefix, shallow }: Listing): AsyncGenerator<ListedObject> {
    for (const [key, object] of [...this.objects]) {
      if (!key.startsWith(prefix)) continue;
      const slash = shallow ? key.indexOf('/', prefix.length) : -1;
      yield slash < 0 ? { ...object, key } : { ...NO_INFO, key: key.slice(0, slash + 1) };
    }
  }

  async head(key: string): Promise<ObjectInfo & { readonly bytes: Buffer }> {
    const object = this.objects.get(key);
    if (object) return object;
    throw httpFailure(404, 'No such object');
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    return Buffer.from((await this.head(key)).bytes.subarray(range?.start, range?.end));
  }

  async put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<ObjectInfo> {
    if (ifAbsent && this.objects.has(key)) throw httpFailure(412, 'The object exists');
    const info = { size: bytes.length, modificationTime: this.now(), etag: String(++this.writes) };
    this.objects.set(key, { ...info, bytes: Buffer.from(bytes) });
    return info;
  }

  async upload(key: string, localPath: string): Promise<ObjectInfo> {
    return this.put(key, await readFile(localPath), false);
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (const key of keys) this.objects.delete(key);
  }
}

const buckets = new Map<string, MemoryBucket>();

/** The bucket behind `memory://name`, which lasts as long as the process. */
export function memoryBucket(name: string): MemoryBucket {
  if (!buckets.has(name)) buckets.set(name, new MemoryBucket());
  return buckets.get(name)!;
}
