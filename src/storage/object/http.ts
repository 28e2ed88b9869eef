import { setTimeout } from 'node:timers/promises';
import { SiltError } from '../../errors.js';
import { encodePath } from '../../protocol/actions.js';
import type { ByteRange } from '../storage.js';
import { httpFailure, ownStatus, rangeHeader } from './bucket.js';
import type { Bucket, ObjectInfo } from './bucket.js';

const MAX_TRIES = 4;
const TIMEOUT_MS = 120_000;

/** Files on a web server, which can be read but not listed. */
export class HttpSite implements Bucket {
  readonly deleteLimit = 1;
  readonly statusOf = ownStatus;

  constructor(private readonly origin: string) {}

  private async fetch(key: string, method: string, range?: ByteRange): Promise<Response> {
    // Sizes and ranges must count the file's own bytes.
    const headers = { 'accept-encoding': 'identity', ...(range && { range: rangeHeader(range) }) };
    for (let tries = 1; ; tries++) {
      const response = await fetch(`${this.origin}/${encodePath(key)}`, {
        method,
        headers,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (response.ok) return response;
      await response.body?.cancel();
      if ((response.status < 500 && response.status !== 429) || tries === MAX_TRIES)
        throw httpFailure(response.status, response.statusText);
      await setTimeout(Math.random() * 100 * 2 ** tries);
    }
  }

  async head(key: string): Promise<ObjectInfo> {
    const { headers } = await this.fetch(key, 'HEAD');
    const size = Number(headers.get('content-length') ?? (await this.get(key)).length);
    const modificationTime = Date.parse(headers.get('last-modified') ?? '') || 0;
    return { size, modificationTime, etag: headers.get('etag') ?? `${modificationTime}-${size}` };
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    const response = await this.fetch(key, 'GET', range);
    const bytes = Buffer.from(await response.arrayBuffer());
    // A server is free to ignore the range.
    return response.status === 206 ? bytes : bytes.subarray(range?.start, range?.end);
  }

  list(): never {
    throw new SiltError(
      'STORAGE_UNSUPPORTED',
      `${this.origin} is a web server, whose folders cannot be listed. Name a file or a table.`,
    );
  }

  private refuse(): never {
    throw new SiltError(
      'STORAGE_UNSUPPORTED',
      `${this.origin} is a web server, which Silt only reads.`,
    );
  }

  readonly put = this.refuse;
  readonly upload = this.refuse;
  readonly delete = this.refuse;
}
