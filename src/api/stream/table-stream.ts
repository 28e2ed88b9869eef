import type { WriteResult } from '../../log/transaction.js';
import type { DeltaTable } from '../delta-table.js';
import type { Column } from '../results.js';
import type { TableHandle } from '../table/handle.js';
import { Checkpoint } from './checkpoint.js';
import { checkStreamOptions, LIMITS_IN_MEMORY } from './options.js';
import type { StreamOptions } from './options.js';
import { pipe } from './pipe.js';
import type { PipeOptions } from './pipe.js';
import { StreamSource } from './source.js';

/** A table's new rows or changes, as arrays of rows in the order of their commits. */
export class TableStream<T> implements AsyncIterable<T[]> {
  private readonly source: StreamSource;
  private savePosition?: () => Promise<void>;
  /** The columns of the last batch. */
  columns: readonly Column[] = [];

  /** @internal */
  constructor(handle: TableHandle, options: StreamOptions) {
    checkStreamOptions(options);
    this.source = new StreamSource(handle, options);
  }

  /** With a checkpoint, a batch counts as done when the next is asked for. */
  async *[Symbol.asyncIterator](): AsyncGenerator<T[]> {
    const { source } = this;
    const { warehouse } = source.handle.caller().session;
    const folder = source.options.checkpoint;
    const checkpoint =
      folder === undefined
        ? undefined
        : new Checkpoint(warehouse.environment.storage, warehouse.locate(folder));
    for await (const batch of source.batches(await checkpoint?.load(), LIMITS_IN_MEMORY)) {
      const { columns, rows } = await source.read<T>(batch);
      const save = async (): Promise<void> => checkpoint?.save(batch.end);
      this.savePosition = save;
      if (rows.length > 0) {
        this.columns = columns;
        yield rows;
      }
      await save();
    }
  }

  /** Counts the last batch as done now. Call it before leaving the loop early. */
  async acknowledge(): Promise<void> {
    await this.savePosition?.();
  }

  /** Writes the stream into a table exactly once, however often it is stopped and run again. */
  pipeTo<U>(target: DeltaTable<U>, options: PipeOptions<T, U>): Promise<WriteResult> {
    return pipe(this.source, target, options);
  }
}
