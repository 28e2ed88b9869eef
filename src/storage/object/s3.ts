import { createReadStream } from 'node:fs';
import * as aws from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import type { S3Options } from '../options.js';
import type { ByteRange } from '../storage.js';
import { httpFailure, NO_INFO, ownStatus, rangeHeader } from './bucket.js';
import type { Bucket, ListedObject, Listing, ObjectInfo, Receipt } from './bucket.js';

const MIN_PART_BYTES = 16 * 1024 * 1024;
const MAX_PARTS = 10_000;

function createClient(options: S3Options, endpoint: string | undefined): aws.S3Client {
  const { accessKeyId, secretAccessKey = '', sessionToken, anonymous } = options;
  return new aws.S3Client({
    endpoint,
    // A wrong region is corrected by the store's redirect.
    region:
      options.region ??
      process.env.AWS_REGION ??
      process.env.AWS_DEFAULT_REGION ??
      (process.env.AWS_PROFILE ? undefined : 'us-east-1'),
    followRegionRedirects: true,
    forcePathStyle: options.forcePathStyle ?? endpoint !== undefined,
    credentials:
      accessKeyId || anonymous
        ? { accessKeyId: accessKeyId ?? '', secretAccessKey, sessionToken }
        : undefined,
    ...(anonymous && { signer: { sign: async (request) => request } }),
    maxAttempts: 6,
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
    // Not every store that speaks S3 takes the newer checksums.
    ...(endpoint && {
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
    }),
  });
}

export class S3Bucket implements Bucket {
  readonly deleteLimit = 1000;
  readonly unprovenAs?: string;
  private readonly client: aws.S3Client;

  constructor(
    private readonly name: string,
    options: S3Options = {},
  ) {
    const endpoint =
      options.endpoint ?? process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL;
    this.client = createClient(options, endpoint);
    this.unprovenAs = endpoint && `${endpoint} ${name}`;
  }

  statusOf(error: unknown): number | undefined {
    return (error as Partial<aws.S3ServiceException>).$metadata?.httpStatusCode ?? ownStatus(error);
  }

  async *list({ prefix, shallow, startAfter }: Listing): AsyncGenerator<ListedObject> {
    const request = {
      Bucket: this.name,
      Prefix: prefix,
      Delimiter: shallow ? '/' : undefined,
      StartAfter: startAfter,
    };
    for await (const { Contents = [], CommonPrefixes = [] } of aws.paginateListObjectsV2(
      { client: this.client },
      request,
    )) {
      for (const { Prefix } of CommonPrefixes) yield { ...NO_INFO, key: Prefix! };
      for (const { Key, Size, LastModified, ETag } of Contents)
        yield { key: Key!, size: Size!, modificationTime: LastModified!.getTime(), etag: ETag! };
    }
  }

  async head(key: string): Promise<ObjectInfo> {
    const { ContentLength, LastModified, ETag } = await this.client.send(
      new aws.HeadObjectCommand({ Bucket: this.name, Key: key }),
    );
    return { size: ContentLength!, modificationTime: LastModified!.getTime(), etag: ETag! };
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    const { Body } = await this.client.send(
      new aws.GetObjectCommand({ Bucket: this.name, Key: key, Range: range && rangeHeader(range) }),
    );
    const bytes = await Body!.transformToByteArray();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  async put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<Receipt> {
    const { ETag } = await this.client.send(
      new aws.PutObjectCommand({
        Bucket: this.name,
        Key: key,
        Body: bytes,
        IfNoneMatch: ifAbsent ? '*' : undefined,
      }),
    );
    return { etag: ETag! };
  }

  async upload(key: string, localPath: string, size: number): Promise<Receipt> {
    const partSize = Math.max(MIN_PART_BYTES, Math.ceil(size / MAX_PARTS));
    const { ETag } = await new Upload({
      client: this.client,
      partSize,
      params: { Bucket: this.name, Key: key, Body: createReadStream(localPath) },
    }).done();
    return { etag: ETag! };
  }

  async delete(keys: readonly string[]): Promise<void> {
    const request = {
      Bucket: this.name,
      Delete: { Objects: keys.map((Key) => ({ Key })), Quiet: true },
    };
    // The request as a whole succeeds even when some keys are refused.
    const [refused] = (await this.client.send(new aws.DeleteObjectsCommand(request))).Errors ?? [];
    if (refused)
      throw httpFailure(
        refused.Code === 'AccessDenied' ? 403 : 500,
        `${refused.Key}: ${refused.Message}`,
      );
  }
}
