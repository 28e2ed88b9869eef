// Whatever a caller gives as rows, as a stream of batches.
import { isArrow } from '../engine/values/from-arrow.js';
import type { ArrowRows } from '../engine/values/from-arrow.js';
import { CHUNK_ROWS } from '../engine/values/load.js';
import { isRecord } from '../engine/values/physical.js';
import { messageOf, shown, SiltError, throwIfCancelled } from '../errors.js';

export type RowBatch = unknown[] | ArrowRows;

/** A generator may fill and yield one object again and again, while its rows wait to be converted. */
function asItIsNow(item: unknown): unknown {
  if (Array.isArray(item)) return item.map(asItIsNow);
  if (item instanceof Date) return new Date(item);
  if (item instanceof Uint8Array) return new Uint8Array(item);
  if (item instanceof Map)
    return new Map(Array.from(item, (entry) => asItIsNow(entry) as [unknown, unknown]));
  if (!isRecord(item) || isArrow(item)) return item;
  const copy = { ...item };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = asItIsNow(copy[key]);
  return copy;
}

function assertIterable(
  source: unknown,
): asserts source is Iterable<unknown> | AsyncIterable<unknown> {
  const isObject = typeof source === 'object' && source !== null;
  if (isObject && (Symbol.iterator in source || Symbol.asyncIterator in source)) return;
  const advice =
    typeof source === 'string'
      ? 'To load files, use COPY INTO or silt import.'
      : 'Put a single row in an array.';
  throw new SiltError(
    'INVALID_ROWS',
    `Rows must be an array or iterable of objects, or Arrow data, not ${shown(source)}. ${advice}`,
  );
}

const isRow = (item: unknown): boolean => !Array.isArray(item) && !isArrow(item);

/** Gathers rows and lists of rows into batches of one size. */
class Batcher {
  readonly ready: RowBatch[] = [];
  private pending: unknown[] = [];

  /** Tells whether a batch is ready. */
  add(item: unknown): boolean {
    if (Array.isArray(item)) for (const row of item) this.addRow(row);
    else if (isArrow(item)) this.ready.push(item);
    else this.addRow(item);
    return this.ready.length > 0;
  }

  addAll(items: unknown[]): void {
    if (this.pending.length === 0 && items.every(isRow)) this.ready.push(items);
    else for (const item of items) this.add(item);
  }

  private addRow(row: unknown): void {
    if (this.pending.push(row) === CHUNK_ROWS) this.flush();
  }

  flush(): void {
    if (this.pending.length > 0) this.ready.push(this.pending);
    this.pending = [];
  }
}

export async function* batchesOf(source: unknown): AsyncGenerator<RowBatch> {
  if (isArrow(source)) return yield source;
  assertIterable(source);
  const batcher = new Batcher();
  const add = (item: unknown): boolean => batcher.add(asItIsNow(item));
  try {
    if (Array.isArray(source)) {
      for (let start = 0; start < source.length; start += CHUNK_ROWS) {
        batcher.addAll(source.slice(start, start + CHUNK_ROWS));
        yield* batcher.ready.splice(0);
      }
    } else if (Symbol.asyncIterator in source) {
      for await (const item of source) if (add(item)) yield* batcher.ready.splice(0);
    } else {
      // Awaiting each item of a plain iterable would cost more than converting it.
      for (const item of source) if (add(item)) yield* batcher.ready.splice(0);
    }
  } catch (cause) {
    if (cause instanceof SiltError) throw cause;
    throw new SiltError('ROW_SOURCE_FAILED', `The rows could not be read: ${messageOf(cause)}`, {
      cause,
    });
  }
  batcher.flush();
  yield* batcher.ready;
}

/** Stops at `signal` even while the source waits. */
export function untilCancelled<T>(
  items: AsyncGenerator<T>,
  signal: AbortSignal | undefined,
): AsyncIterableIterator<T> {
  if (!signal) return items;
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      throwIfCancelled(signal);
      let stop!: () => void;
      const stopped = new Promise<undefined>((resolve) => (stop = () => resolve(undefined)));
      signal.addEventListener('abort', stop);
      const result = await Promise.race([items.next(), stopped]).finally(() =>
        signal.removeEventListener('abort', stop),
      );
      throwIfCancelled(signal);
      return result!;
    },
  };
}
