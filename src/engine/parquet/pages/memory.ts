import threads from 'node:worker_threads';

/** A smaller buffer is not worth the call. */
const MIN_RELEASED_BYTES = 16 << 10;

let closedPort: threads.MessagePort | undefined;

/** Buffers that share Node's pool must stay. Node 20 passes over them unasked, and later versions throw. */
function isPooled(buffer: object): boolean {
  const { isMarkedAsUntransferable } = threads as { isMarkedAsUntransferable?: typeof isPooled };
  return isMarkedAsUntransferable?.(buffer) ?? false;
}

/**
 * Frees the whole memory under some arrays at once, which leaves them empty. A rewrite goes through
 * several times its files' size in buffers, and leaving those to the collector doubles its time.
 */
export function release(arrays: Iterable<ArrayBufferView | undefined>): void {
  const buffers = new Set<ArrayBuffer>();
  for (const array of arrays)
    if (array && array.buffer.byteLength >= MIN_RELEASED_BYTES && !isPooled(array.buffer))
      buffers.add(array.buffer as ArrayBuffer);
  if (buffers.size === 0) return;
  if (!closedPort) (closedPort = new threads.MessageChannel().port1).close();
  // What is transferred through a closed port is dropped. Node 20 has no other way to detach a buffer.
  closedPort.postMessage(undefined, [...buffers]);
}

/** Larger needs are rare, and not worth keeping the memory for. */
const SCRATCH_LENGTH = 1 << 18;

let reused: Int32Array | undefined;

/** Numbers of any value, which the next call takes back. Fresh memory costs more than filling it does. */
export function scratch(length: number): Int32Array {
  if (length > SCRATCH_LENGTH) return new Int32Array(length);
  return (reused ??= new Int32Array(SCRATCH_LENGTH)).subarray(0, length);
}
