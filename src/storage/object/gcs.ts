import { IdempotencyStrategy, Storage } from '@google-cloud/storage';
import type {
  ApiError,
  Bucket as GoogleBucket,
  FileMetadata,
  GetFilesOptions,
} from '@google-cloud/storage';
import { OAuth2Client } from 'google-auth-library';
import type { GcsOptions } from '../options.js';
import type { ByteRange } from '../storage.js';
import { NO_INFO } from './bucket.js';
import type { Bucket, ListedObject, Listing, ObjectInfo } from './bucket.js';

/** Below this, a resumable upload's extra request costs more than starting again would. */
const RESUMABLE_FROM_BYTES = 16 * 1024 * 1024;

/** The generation stands in for the ETag, which also changes with an object's metadata. */
function infoOf({ size, updated, generation }: FileMetadata): ObjectInfo {
  return { size: Number(size), modificationTime: Date.parse(updated!), etag: String(generation) };
}

export class GcsBucket implements Bucket {
  readonly deleteLimit = 1;
  private readonly bucket: GoogleBucket;

  constructor(name: string, { endpoint, bearerToken, ...identity }: GcsOptions = {}) {
    const storage = new Storage({
      ...identity,
      apiEndpoint: endpoint,
      useAuthWithCustomEndpoint: Boolean(identity.keyFilename ?? identity.credentials),
      // Every write here is conditional, or repeats the same bytes under the same name.
      retryOptions: { idempotencyStrategy: IdempotencyStrategy.RetryAlways, maxRetries: 5 },
      ...(bearerToken && {
        authClient: bearerClient(bearerToken),
        useAuthWithCustomEndpoint: true,
      }),
    });
    this.bucket = storage.bucket(name);
  }

  statusOf(error: unknown): number | undefined {
    const { code, status } = error as ApiError & { status?: number };
    return typeof code === 'number' ? code : status;
  }

  async *list({ prefix, shallow, startAfter }: Listing): AsyncGenerator<ListedObject> {
    let query: GetFilesOptions | null = {
      prefix,
      autoPaginate: false,
      ...(shallow && { delimiter: '/' }),
      ...(startAfter && { startOffset: startAfter }),
    };
    while (query) {
      const [files, next, response] = await this.bucket.getFiles(query);
      for (const key of (response as { prefixes?: string[] }).prefixes ?? [])
        yield { ...NO_INFO, key };
      for (const { name, metadata } of files) yield { ...infoOf(metadata), key: name };
      query = next as GetFilesOptions | null;
    }
  }

  async head(key: string): Promise<ObjectInfo> {
    return infoOf((await this.bucket.file(key).getMetadata())[0]);
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    return (
      await this.bucket.file(key).download(range && { start: range.start, end: range.end - 1 })
    )[0];
  }

  async put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<ObjectInfo> {
    const file = this.bucket.file(key);
    await file.save(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), {
      resumable: false,
      ...(ifAbsent && { preconditionOpts: { ifGenerationMatch: 0 } }),
    });
    return infoOf(file.metadata);
  }

  async upload(key: string, localPath: string, size: number): Promise<ObjectInfo> {
    const [file] = await this.bucket.upload(localPath, {
      destination: key,
      resumable: size >= RESUMABLE_FROM_BYTES,
    });
    return infoOf(file.metadata);
  }

  async delete([key]: readonly string[]): Promise<void> {
    await this.bucket.file(key!).delete();
  }
}

function bearerClient(token: string): OAuth2Client {
  const client = new OAuth2Client();
  client.setCredentials({ access_token: token });
  return client;
}
