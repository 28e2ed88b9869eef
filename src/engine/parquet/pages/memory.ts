import { MessageChannel } from 'node:worker_threads';
import type { MessagePort } from 'node:worker_threads';

/** A smaller buffer may be a share of Node's pool, and is not worth the call. */
const MIN_RELEASED_BYTES = 16 << 10;

let closedPort: MessagePort | undefined;

/**
 * Frees the whole memory under some arrays at once, which leaves them empty. A rewrite goes through
 * several times its files' size in buffers, and leaving those to the collector doubles its time.
 */
export function release(arrays: Iterable<ArrayBufferView | undefined>): void {
  const buffers = new Set<ArrayBuffer>();
  for (const array of arrays)
    if (array && array.buffer.byteLength >= MIN_RELEASED_BYTES)
      buffers.add(array.buffer as ArrayBuffer);
  if (buffers.size === 0) return;
  if (!closedPort) (closedPort = new MessageChannel().port1).close();
  // What is transferred through a closed port is dropped. Node 20 has no other way to detach a buffer.
  closedPort.postMessage(undefined, [...buffers]);
}
