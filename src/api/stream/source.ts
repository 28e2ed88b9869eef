import { setTimeout } from 'node:timers/promises';
import { throwIfCancelled } from '../../errors.js';
import { batchRows } from '../../table/stream/batch.js';
import type { StreamBatch, StreamPosition } from '../../table/stream/batch.js';
import type { Room } from '../../table/stream/file-queue.js';
import { StreamReader } from '../../table/stream/reader.js';
import { Cursor } from '../results.js';
import type { QueryResult } from '../results.js';
import { perform } from '../runner.js';
import type { StatementContext } from '../statement-context.js';
import type { TableHandle } from '../table/handle.js';
import { streamRequestOf } from './options.js';
import type { StreamOptions } from './options.js';

const POLL_INTERVAL_MS = 500;
/** Timers take a longer delay for none at all. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a stream's steps on its table, each as a job of its own, so that nothing is held between batches. */
export class StreamSource {
  constructor(
    readonly handle: TableHandle,
    readonly options: StreamOptions,
  ) {}

  /** A stream reads what is committed, so it is no part of any open transaction. */
  private step<T>(run: (context: StatementContext) => Promise<T>): Promise<T> {
    return perform(
      { session: this.handle.caller().session },
      { signal: this.options.signal },
      { run },
    );
  }

  /** A new stream's first batch is empty, so that its start is recorded before any rows are used. */
  async *batches(resumed: StreamPosition | undefined, defaults: Room): AsyncGenerator<StreamBatch> {
    const { handle, options } = this;
    const { follow, signal, pollInterval = POLL_INTERVAL_MS } = options;
    const request = {
      ...streamRequestOf(options, defaults),
      resumed,
      snapshotVersion: handle.reference.asOf && handle.version,
    };
    const reader = await handle.read({ signal }, (context, log) =>
      StreamReader.open(context, log, request),
    );
    if (!resumed) yield reader.standing;
    for (;;) {
      const batch = await this.step(({ job }) => reader.next(job));
      if (batch) yield batch;
      else if (!follow) return;
      else
        await setTimeout(Math.min(pollInterval, LONGEST_TIMER_MS), undefined, { signal }).catch(
          () => throwIfCancelled(signal),
        );
    }
  }

  async read<T>(batch: StreamBatch): Promise<QueryResult<T>> {
    if (batch.slices.length === 0) return { columns: [], rows: [] };
    return this.step(({ job }) =>
      new Cursor(job, { plan: batchRows(job, batch, true) }).result<T>(),
    );
  }
}
