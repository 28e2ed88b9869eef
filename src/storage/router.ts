import { SiltError } from '../errors.js';
import { LocalStorage } from './local.js';
import { isInside, isLocal, originOf } from './location.js';
import type { Bucket } from './object/bucket.js';
import { ObjectStorage } from './object/object-storage.js';
import type { StorageOptions } from './options.js';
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

/** The same endpoints, with none of the credentials that `given` replaces. */
function withCredentials(options: StorageOptions, given: StorageOptions): StorageOptions {
  const { s3, azure, gcs } = options;
  return {
    s3: given.s3 ? { ...s3, anonymous: false, ...given.s3 } : s3,
    azure: given.azure
      ? { endpoint: azure?.endpoint, accountName: azure?.accountName, ...given.azure }
      : azure,
    gcs: given.gcs ? { endpoint: gcs?.endpoint, projectId: gcs?.projectId, ...given.gcs } : gcs,
  };
}

/** Sends each call to the store that its location names. */
export class StorageRouter implements Storage {
  readonly cacheSize?: number;
  private readonly local = new LocalStorage();
  private readonly byOrigin = new Map<string, Storage>();
  private readonly mounts = new Map<string, () => Promise<Storage>>();

  constructor(private readonly options: StorageOptions) {
    checkOptions(options);
    this.cacheSize = options.cacheSize;
  }

  /** Reaches one folder with credentials of its own, which are asked for before each request. */
  mount(folder: string, credentials: () => Promise<StorageOptions>): void {
    const routers = new WeakMap<StorageOptions, StorageRouter>();
    this.mounts.set(folder, async () => {
      const given = await credentials();
      if (!routers.has(given))
        routers.set(given, new StorageRouter(withCredentials(this.options, given)));
      return routers.get(given)!;
    });
  }

  private async storeFor(location: string): Promise<Storage> {
    if (isLocal(location)) return this.local;
    for (const [folder, open] of this.mounts)
      if (location === folder || isInside(location, folder)) return open();
    const origin = originOf(location);
    const storage =
      this.byOrigin.get(origin) ??
      new ObjectStorage(origin, () => openBucket(origin, this.options), this.options);
    this.byOrigin.set(origin, storage);
    return storage;
  }

  async list(folder: string, options?: ListOptions): Promise<Entry[]> {
    return (await this.storeFor(folder)).list(folder, options);
  }

  async head(location: string): Promise<StoredFile | undefined> {
    return (await this.storeFor(location)).head(location);
  }

  async get(location: string, range?: ByteRange): Promise<Buffer | undefined> {
    return (await this.storeFor(location)).get(location, range);
  }

  async putIfAbsent(
    location: string,
    bytes: Uint8Array,
    options?: PutOptions,
  ): Promise<StoredFile | undefined> {
    return (await this.storeFor(location)).putIfAbsent(location, bytes, options);
  }

  async put(location: string, bytes: Uint8Array, options?: PlaceOptions): Promise<PlacedFile> {
    return (await this.storeFor(location)).put(location, bytes, options);
  }

  async createStagingFolder(destination: string): Promise<string> {
    return (await this.storeFor(destination)).createStagingFolder(destination);
  }

  async upload(localPath: string, location: string, options?: PlaceOptions): Promise<PlacedFile> {
    return (await this.storeFor(location)).upload(localPath, location, options);
  }

  async delete(locations: readonly string[]): Promise<void> {
    const byStore = new Map<Storage, string[]>();
    for (const location of locations) {
      const store = isLocal(location) ? this.local : await this.storeFor(location);
      if (!byStore.has(store)) byStore.set(store, []);
      byStore.get(store)!.push(location);
    }
    for (const [store, some] of byStore) await store.delete(some);
  }

  async deleteFolderIfEmpty(folder: string): Promise<boolean> {
    return (await this.storeFor(folder)).deleteFolderIfEmpty(folder);
  }

  async deleteFolder(folder: string): Promise<void> {
    return (await this.storeFor(folder)).deleteFolder(folder);
  }
}
