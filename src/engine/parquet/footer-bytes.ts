import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { ByteRange } from '../../storage/storage.js';

export const MAGIC = Buffer.from('PAR1');
/** The footer's length, and then the magic. */
const TAIL_SIZE = 8;

/** Where a file's footer lies, by its last bytes. Undefined unless it ends as Parquet does. */
export function footerRange(tail: Buffer, fileSize: number): ByteRange | undefined {
  if (tail.length < TAIL_SIZE || !tail.subarray(-MAGIC.length).equals(MAGIC)) return undefined;
  const end = fileSize - TAIL_SIZE;
  const start = end - tail.readUInt32LE(tail.length - TAIL_SIZE);
  return start >= 0 ? { start, end } : undefined;
}

function readAt(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
}

/**
 * A local file's encoded footer, or undefined if it is missing, damaged or encrypted. It blocks, as
 * five trips to the thread pool take many times longer than the reads.
 */
export function footerBytes(path: string): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const { size } = fstatSync(descriptor);
    const range = footerRange(readAt(descriptor, Math.max(size - TAIL_SIZE, 0), TAIL_SIZE), size);
    return range && readAt(descriptor, range.start, range.end - range.start);
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
