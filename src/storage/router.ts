import { SiltError } from '../errors.js';
import { LocalStorage } from './local.js';
import { isInside, isLocal, originOf } from './location.js';
import type { Bucket } from './object/bucket.js';
import { ObjectStorage } from './object/object-storage.js';
import type { StorageOptions } from './options.js';
import type { ByteRange, Entry, ListOptions, PutOptions, Storage, StoredFile } from './storage.js';

const KNOWN_OPTIONS: Readonly<Record<string, readonly string[]>> = {
  s3: [
    'endpoint',
    'region',
    'accessKeyId',
    'secretAccessKey',
    'sessionToken',
    'forcePathStyle',
    'anonymous',
  ],
  azure: ['endpoint', 'accountName', 'accountKey', 'sasToken', 'connectionString', 'bearerToken'],
  gcs: ['endpoint', 'projectId', 'keyFilename', 'credentials', 'bearerToken'],
  cacheSize: [],
  provider: [],
};

/** An ignored endpoint would send the request, and perhaps other credentials, to the wrong place. */
function checkOptions(options: StorageOptions): void {
  const refuse = (name: string, known: readonly string[]): never => {
    throw new SiltError(
      'INVALID_OPTIONS',
      `storage has no option ${name}. Use ${known.join(', ')}.`,
    );
  };
  for (const [store, given] of Object.entries(options)) {
    const known =
      KNOWN_OPTIONS[store] ??
      refuse(store, [
        's3: { endpoint, region, accessKeyId, … }',
        'azure: { … }',
        'gcs: { … }',
        'cacheSize',
      ]);
    const unknown =
      known.length > 0 && Object.keys(given ?? {}).find((name) => !known.includes(name));
    if (unknown) refuse(`${store}.${unknown}`, known);
  }
}

/** Each SDK is loaded on first use. */
async function openBucket(origin: string, options: StorageOptions): Promise<Bucket> {
  const [scheme, authority] = origin.split('://') as [string, string];
  switch (scheme.toLowerCase()) {
    case 's3':
    case 's3a':
      return new (await import('./object/s3.js')).S3Bucket(authority, options.s3);
    case 'abfss':
    case 'abfs':
    case 'wasbs':
    case 'az':
      return (await import('./object/azure.js')).openContainer(authority, options.azure);
    case 'gs':
      return new (await import('./object/gcs.js')).GcsBucket(authority, options.gcs);
    case 'https':
    case 'http':
      return new (await import('./object/http.js')).HttpSite(origin);
    case 'memory':
      return (await import('./object/memory.js')).memoryBucket(authority);
    default:
      throw new SiltError(
        'STORAGE_UNSUPPORTED',
        `There is no store for ${scheme}://. Use a local path, s3://, abfss://, az://, gs:// or https://.`,
      );
  }
}

/** Sends each call to the store that its location names. */
export class StorageRouter implements Storage {
  readonly cacheSize?: number;
  private readonly local = new LocalStorage();
  private readonly byOrigin = new Map<string, Storage>();
  private readonly mounts = new Map<string, Storage>();

  constructor(private readonly options: StorageOptions) {
    checkOptions(options);
    this.cacheSize = options.cacheSize;
  }

  /** Reaches one folder with other options, such as a table's own credentials. */
  mount(folder: string, options: StorageOptions): void {
    this.mounts.set(folder, new StorageRouter({ ...this.options, ...options }));
  }

  private storeFor(location: string): Storage {
    if (isLocal(location)) return this.local;
    for (const [folder, storage] of this.mounts)
      if (location === folder || isInside(location, folder)) return storage;
    const origin = originOf(location);
    const storage =
      this.byOrigin.get(origin) ??
      new ObjectStorage(origin, () => openBucket(origin, this.options), this.options);
    this.byOrigin.set(origin, storage);
    return storage;
  }

  list(folder: string, options?: ListOptions): Promise<Entry[]> {
    return this.storeFor(folder).list(folder, options);
  }

  head(location: string): Promise<StoredFile | undefined> {
    return this.storeFor(location).head(location);
  }

  get(location: string, range?: ByteRange): Promise<Buffer | undefined> {
    return this.storeFor(location).get(location, range);
  }

  putIfAbsent(
    location: string,
    bytes: Uint8Array,
    options?: PutOptions,
  ): Promise<StoredFile | undefined> {
    return this.storeFor(location).putIfAbsent(location, bytes, options);
  }

  put(location: string, bytes: Uint8Array): Promise<StoredFile> {
    return this.storeFor(location).put(location, bytes);
  }

  createStagingFolder(destination: string): Promise<string> {
    return this.storeFor(destination).createStagingFolder(destination);
  }

  upload(localPath: string, location: string): Promise<StoredFile> {
    return this.storeFor(location).upload(localPath, location);
  }

  async delete(locations: readonly string[]): Promise<void> {
    const byStore = new Map<Storage, string[]>();
    for (const location of locations) {
      const store = this.storeFor(location);
      if (!byStore.has(store)) byStore.set(store, []);
      byStore.get(store)!.push(location);
    }
    for (const [store, some] of byStore) await store.delete(some);
  }

  deleteFolderIfEmpty(folder: string): Promise<boolean> {
    return this.storeFor(folder).deleteFolderIfEmpty(folder);
  }

  deleteFolder(folder: string): Promise<void> {
    return this.storeFor(folder).deleteFolder(folder);
  }
}
