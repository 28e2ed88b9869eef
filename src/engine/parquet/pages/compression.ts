import { createRequire } from 'node:module';
import type * as Snappy from 'snappy';

/** Handing a smaller page to another thread costs more than the work. */
const THREADED_BYTES = 32 << 10;

/** Compressing so few bytes saves too little to load the library for. Their number takes one byte. */
const TINY_BYTES = 127;
/** A literal whose length less one is in the next byte. */
const LITERAL_TAG = 60 << 2;

/** Only memory that Node allocated can be released early. */
const OPTIONS = { copyOutputData: true };

let library: typeof Snappy | undefined;

function snappy(): typeof Snappy {
  return (library ??= createRequire(import.meta.url)('snappy') as typeof Snappy);
}

/** Snappy's form of a tiny page that is left as it is: its size, and then one literal. */
export function asLiteral(page: Buffer): Buffer {
  return Buffer.concat([Buffer.of(page.length, LITERAL_TAG, page.length - 1), page]);
}

export function compress(page: Buffer): Buffer | Promise<Buffer> {
  if (page.length <= TINY_BYTES) return asLiteral(page);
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
