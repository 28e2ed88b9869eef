import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { SiltError } from '../../errors.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../concurrency.js';
import type { StorageOptions } from '../options.js';
import type { ByteRange, Entry, ListOptions, Storage, StoredFile } from '../storage.js';
import type { Bucket, Receipt } from './bucket.js';
import { storageFailure } from './failures.js';

const NOT_FOUND = 404;
const CONFLICT = 409;
const PRECONDITION_FAILED = 412;
const RANGE_NOT_SATISFIABLE = 416;
const NOT_IMPLEMENTED = 501;
const MAX_CONFLICT_TRIES = 8;

/** Stores that have been seen to refuse a second conditional put. */
const provenStores = new Set<string>();

/** `Storage` on one bucket of any object store. */
export class ObjectStorage implements Storage {
  private bucket?: Promise<Bucket>;

  constructor(
    private readonly origin: string,
    private readonly open: () => Promise<Bucket>,
    private readonly options: StorageOptions = {},
  ) {}

  private keyOf(location: string): string {
    return location.slice(this.origin.length + 1);
  }

  /** Gives undefined for a failure with one of the `expected` statuses. */
  private async request<T>(
    verb: string,
    location: string,
    send: (bucket: Bucket, key: string) => Promise<T>,
    ...expected: number[]
  ): Promise<T | undefined> {
    let bucket: Bucket | undefined;
    try {
      bucket = await (this.bucket ??= this.open());
      return await send(bucket, this.keyOf(location));
    } catch (error) {
      const status = bucket?.statusOf(error);
      if (status !== undefined && expected.includes(status)) return undefined;
      throw storageFailure(`Cannot ${verb} ${location}`, error, status, this.options);
    }
  }

  /** Stores quote an ETag in some answers and not in others. */
  private describe(
    location: string,
    size: number,
    { etag, modificationTime = Date.now() }: Receipt,
  ): StoredFile {
    return { location, size, modificationTime, etag: etag.replaceAll('"', '') };
  }

  async list(
    folder: string,
    { startAfter = '', recursive = false }: ListOptions = {},
  ): Promise<Entry[]> {
    const entries = new Map<string, Entry>();
    await this.request('list', folder, async (bucket, key) => {
      const prefix = key && `${key}/`;
      for await (const object of bucket.list({
        prefix,
        shallow: !recursive,
        startAfter: startAfter ? prefix + startAfter : undefined,
      })) {
        const isFolder = object.key.endsWith('/');
        const name = object.key.slice(prefix.length, isFolder ? -1 : undefined);
        if (name <= startAfter || (recursive && isFolder)) continue;
        entries.set(name, {
          ...this.describe(`${folder}/${name}`, object.size, object),
          name,
          isFolder,
        });
      }
    });
    return [...entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async head(location: string): Promise<StoredFile | undefined> {
    const info = this.keyOf(location)
      ? await this.request('read', location, (bucket, key) => bucket.head(key), NOT_FOUND)
      : undefined;
    return info && this.describe(location, info.size, info);
  }

  get(location: string, range?: ByteRange): Promise<Buffer | undefined> {
    const read = (bucket: Bucket, key: string): Promise<Buffer> =>
      bucket
        .get(key, range)
        .catch((error: unknown) =>
          bucket.statusOf(error) === RANGE_NOT_SATISFIABLE
            ? Buffer.alloc(0)
            : Promise.reject(error),
        );
    return this.request('read', location, read, NOT_FOUND);
  }

  /** Some stores that speak S3 ignore the condition, and there racing writers would overwrite each other. */
  private async proveConditionalPut(bucket: Bucket, key: string): Promise<void> {
    if (bucket.unprovenAs === undefined || provenStores.has(bucket.unprovenAs)) return;
    const probe = key.replace(/[^/]*$/, `.${randomUUID()}.tmp`);
    const put = (): Promise<number | undefined> =>
      bucket.put(probe, Buffer.of(0), true).then(
        () => undefined,
        (error: unknown) =>
          [PRECONDITION_FAILED, NOT_IMPLEMENTED].includes(bucket.statusOf(error) ?? 0)
            ? bucket.statusOf(error)
            : Promise.reject(error),
      );
    const status = (await put()) ?? (await put());
    // A writer may lack the right to delete, and VACUUM clears such files.
    await bucket.delete([probe]).catch(() => undefined);
    if (status === PRECONDITION_FAILED) return void provenStores.add(bucket.unprovenAs);
    throw new SiltError(
      'STORAGE_UNSUPPORTED',
      `The store behind ${this.origin} does not honour conditional writes, so two writers could overwrite each other's commits. Silt only reads there.`,
    );
  }

  async putIfAbsent(location: string, bytes: Uint8Array): Promise<StoredFile | undefined> {
    const send = async (bucket: Bucket, key: string): Promise<Receipt | undefined> => {
      await this.proveConditionalPut(bucket, key);
      for (let tries = 1; ; tries++) {
        try {
          return await bucket.put(key, bytes, true);
        } catch (error) {
          // A 409 on S3 means that a rival's put was under way, and it may yet fail.
          if (bucket.statusOf(error) !== CONFLICT || tries === MAX_CONFLICT_TRIES) throw error;
          await setTimeout(Math.random() * 10 * 2 ** tries);
        }
      }
    };
    const receipt = await this.request('write', location, send, PRECONDITION_FAILED);
    return receipt && this.describe(location, bytes.length, receipt);
  }

  async put(location: string, bytes: Uint8Array): Promise<StoredFile> {
    return this.describe(
      location,
      bytes.length,
      (await this.request('write', location, (bucket, key) => bucket.put(key, bytes, false)))!,
    );
  }

  createStagingFolder(): Promise<string> {
    return mkdtemp(path.join(tmpdir(), 'silt-staging-'));
  }

  async upload(localPath: string, location: string): Promise<StoredFile> {
    const { size } = await stat(localPath);
    const receipt = await this.request('write', location, (bucket, key) =>
      bucket.upload(key, localPath, size),
    );
    await rm(localPath);
    return this.describe(location, size, receipt!);
  }

  async delete(locations: readonly string[]): Promise<void> {
    if (locations.length === 0) return;
    const limit = (await this.request(
      'delete',
      locations[0]!,
      async (bucket) => bucket.deleteLimit,
    ))!;
    const batches = Array.from({ length: Math.ceil(locations.length / limit) }, (_, index) =>
      locations.slice(index * limit, (index + 1) * limit),
    );
    await mapConcurrently(batches, PARALLEL_REQUESTS, (batch) =>
      this.request(
        'delete',
        batch[0]!,
        (bucket) => bucket.delete(batch.map((location) => this.keyOf(location))),
        NOT_FOUND,
      ),
    );
  }

  async deleteFolderIfEmpty(): Promise<boolean> {
    return false;
  }

  async deleteFolder(folder: string): Promise<void> {
    await this.delete(
      (await this.list(folder, { recursive: true })).map(({ location }) => location),
    );
  }
}
