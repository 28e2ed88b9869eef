import { createRequire } from 'node:module';
import type * as Snappy from 'snappy';

/** Handing a smaller page to another thread costs more than the work. */
const THREADED_BYTES = 8 << 10;

let library: typeof Snappy | undefined;

function snappy(): typeof Snappy {
  return (library ??= createRequire(import.meta.url)('snappy') as typeof Snappy);
}

export function compress(page: Buffer): Buffer | Promise<Buffer> {
  return page.length < THREADED_BYTES ? snappy().compressSync(page) : snappy().compress(page);
}

export function uncompress(page: Buffer): Buffer | Promise<Buffer> {
  const plain =
    page.length < THREADED_BYTES ? snappy().uncompressSync(page) : snappy().uncompress(page);
  return plain as Buffer | Promise<Buffer>;
}
