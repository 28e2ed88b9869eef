import { createRequire } from 'node:module';
import type * as Snappy from 'snappy';

/** Handing a smaller page to another thread costs more than the work. */
const THREADED_BYTES = 8 << 10;

/** Only memory that Node allocated can be released early. */
const OPTIONS = { copyOutputData: true };

let library: typeof Snappy | undefined;

function snappy(): typeof Snappy {
  return (library ??= createRequire(import.meta.url)('snappy') as typeof Snappy);
}

export function compress(page: Buffer): Buffer | Promise<Buffer> {
  return page.length < THREADED_BYTES
    ? snappy().compressSync(page, OPTIONS)
    : snappy().compress(page, OPTIONS);
}

export function uncompress(page: Buffer): Buffer | Promise<Buffer> {
  const plain =
    page.length < THREADED_BYTES
      ? snappy().uncompressSync(page, OPTIONS)
      : snappy().uncompress(page, OPTIONS);
  return plain as Buffer | Promise<Buffer>;
}
