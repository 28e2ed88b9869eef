import type { RecordBatch, Table } from 'apache-arrow';
import { lastOf } from './last-of.js';
import type { Cursor } from './results.js';

type Reader = <R>(use: (cursor: Cursor) => AsyncIterable<R>) => AsyncGenerator<R>;

/** Rows that are read when asked for, afresh each time. */
export class Rows<T> implements AsyncIterable<T> {
  /** @internal */
  constructor(private readonly read: Reader) {}

  /** @internal */
  async whole<R>(take: (cursor: Cursor) => Promise<R>): Promise<R> {
    const result = await lastOf(
      this.read(async function* (cursor) {
        yield await take(cursor);
      }),
    );
    return result!;
  }

  async toArray(): Promise<T[]> {
    return (await this.whole((cursor) => cursor.result<T>())).rows;
  }

  toArrow(): Promise<Table> {
    return this.whole((cursor) => cursor.toArrow());
  }

  /** Arrays of rows, in bounded memory. Faster than one row at a time. */
  batches(): AsyncGenerator<T[]> {
    return this.read((cursor) => cursor.batches<T>());
  }

  arrowBatches(): AsyncGenerator<RecordBatch> {
    return this.read((cursor) => cursor.arrowBatches());
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    for await (const batch of this.batches()) yield* batch;
  }
}
