import { buffer } from 'node:stream/consumers';
import { BlobServiceClient, StorageSharedKeyCredential } from '@azure/storage-blob';
import type { BlobItem, ContainerClient, RestError } from '@azure/storage-blob';
import { SiltError } from '../../errors.js';
import type { AzureOptions } from '../options.js';
import type { ByteRange } from '../storage.js';
import { httpFailure, NO_INFO, ownStatus } from './bucket.js';
import type { Bucket, ListedObject, Listing, ObjectInfo, Receipt } from './bucket.js';

const BLOCK_BYTES = 16 * 1024 * 1024;
const TOKEN_LIFE_MS = 3_600_000;

/** The hosts that may be sent a credential without being named in the options. */
const AZURE_HOST =
  /^[a-z0-9.-]+\.(?:core\.(?:windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com)$/i;

/** With a hierarchical namespace, as on ADLS and OneLake, each folder is also an empty blob. */
function isFolder(metadata: Record<string, string> | undefined): boolean {
  return metadata?.hdi_isfolder?.toLowerCase() === 'true';
}

function listed({ name, properties, metadata }: BlobItem): ListedObject {
  const key = isFolder(metadata) ? `${name}/` : name;
  return {
    key,
    size: properties.contentLength!,
    modificationTime: properties.lastModified.getTime(),
    etag: properties.etag,
  };
}

class AzureContainer implements Bucket {
  /** Batches are not offered by every kind of account. */
  readonly deleteLimit = 1;

  constructor(private readonly container: ContainerClient) {}

  statusOf(error: unknown): number | undefined {
    const { statusCode, code } = error as RestError;
    // A failed If-None-Match is a 409 here, but means what a 412 does elsewhere.
    return code === 'BlobAlreadyExists' ? 412 : (statusCode ?? ownStatus(error));
  }

  async *list({ prefix, shallow }: Listing): AsyncGenerator<ListedObject> {
    const options = { prefix, includeMetadata: true };
    if (!shallow)
      for await (const blob of this.container.listBlobsFlat(options)) yield listed(blob);
    else
      for await (const item of this.container.listBlobsByHierarchy('/', options))
        yield item.kind === 'prefix' ? { ...NO_INFO, key: item.name } : listed(item);
  }

  async head(key: string): Promise<ObjectInfo> {
    const { contentLength, lastModified, etag, metadata } = await this.container
      .getBlobClient(key)
      .getProperties();
    if (isFolder(metadata)) throw httpFailure(404, 'That is a folder');
    return { size: contentLength!, modificationTime: lastModified!.getTime(), etag: etag! };
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    const response = await this.container
      .getBlobClient(key)
      .download(range?.start, range && range.end - range.start);
    return buffer(response.readableStreamBody!);
  }

  async put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<Receipt> {
    const { etag, lastModified } = await this.container
      .getBlockBlobClient(key)
      .upload(bytes, bytes.length, { conditions: ifAbsent ? { ifNoneMatch: '*' } : {} });
    return { etag: etag!, modificationTime: lastModified?.getTime() };
  }

  async upload(key: string, localPath: string): Promise<Receipt> {
    const { etag, lastModified } = await this.container
      .getBlockBlobClient(key)
      .uploadFile(localPath, {
        blockSize: BLOCK_BYTES,
        maxSingleShotSize: BLOCK_BYTES,
        concurrency: 4,
      });
    return { etag: etag!, modificationTime: lastModified?.getTime() };
  }

  async delete([key]: readonly string[]): Promise<void> {
    await this.container.getBlobClient(key!).delete();
  }
}

function withVariables(options: AzureOptions): AzureOptions {
  const { env } = process;
  const named = {
    ...options,
    accountName: options.accountName ?? env.AZURE_STORAGE_ACCOUNT_NAME ?? env.AZURE_STORAGE_ACCOUNT,
  };
  if (options.accountKey ?? options.sasToken ?? options.connectionString ?? options.bearerToken)
    return named;
  return {
    ...named,
    accountKey: env.AZURE_STORAGE_ACCOUNT_KEY ?? env.AZURE_STORAGE_KEY,
    sasToken: env.AZURE_STORAGE_SAS_TOKEN,
    connectionString: env.AZURE_STORAGE_CONNECTION_STRING,
  };
}

function serviceUrl(host: string | undefined, { endpoint, accountName }: AzureOptions): string {
  if (endpoint) return endpoint;
  if (!host && accountName) return `https://${accountName}.blob.core.windows.net`;
  if (host && AZURE_HOST.test(host)) return `https://${host.replace('.dfs.', '.blob.')}`;
  const problem = host
    ? `${host} is not an Azure Storage or OneLake host. Give storage.azure.endpoint to use it.`
    : 'This location names no account. Give storage.azure.accountName, or use abfss://container@account.dfs.core.windows.net/path.';
  throw new SiltError('INVALID_LOCATION', problem);
}

async function connect(
  host: string | undefined,
  options: AzureOptions,
): Promise<BlobServiceClient> {
  const { accountKey, sasToken, connectionString, bearerToken } = options;
  const accountName = host?.split('.')[0] ?? options.accountName;
  const fromString = connectionString
    ? BlobServiceClient.fromConnectionString(connectionString)
    : undefined;
  // A connection string is for one account, and must not stand in for another that the location names.
  if (fromString && (!host || fromString.accountName === accountName)) return fromString;
  const url = serviceUrl(host, options);
  if (accountKey)
    return new BlobServiceClient(
      url,
      new StorageSharedKeyCredential(accountName ?? '', accountKey),
    );
  if (sasToken) return new BlobServiceClient(`${url}?${sasToken.replace(/^\?/, '')}`);
  if (bearerToken)
    return new BlobServiceClient(url, {
      getToken: async () => ({
        token: bearerToken,
        expiresOnTimestamp: Date.now() + TOKEN_LIFE_MS,
      }),
    });
  return new BlobServiceClient(url, new (await import('@azure/identity')).DefaultAzureCredential());
}

/** `authority` is `container@host`, or a container alone. On OneLake the container is the workspace. */
export async function openContainer(
  authority: string,
  options: AzureOptions = {},
): Promise<Bucket> {
  const [container, host] = authority.split('@');
  return new AzureContainer(
    (await connect(host, withVariables(options))).getContainerClient(container!),
  );
}
