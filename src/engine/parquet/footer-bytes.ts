import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

export const MAGIC = Buffer.from('PAR1');
/** The footer's length, and then the magic. */
const TAIL_SIZE = 8;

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
    const end = fstatSync(descriptor).size - TAIL_SIZE;
    const tail = readAt(descriptor, Math.max(end, 0), TAIL_SIZE);
    const length = tail.readUInt32LE(0);
    return tail.subarray(4).equals(MAGIC) && length <= end
      ? readAt(descriptor, end - length, length)
      : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
