import { Warehouse } from '../catalog/warehouse.js';
import { Engine } from '../engine/engine.js';
import type { EngineOptions } from '../engine/engine.js';
import { SiltError } from '../errors.js';
import { systemEnvironment } from '../storage/environment.js';
import type { StorageOptions } from '../storage/environment.js';
import { toLocation } from '../storage/location.js';
import type { Environment } from '../storage/storage.js';
import type { Cursor, QueryResult, Row } from './results.js';
import { runScript } from './runner.js';
import { SessionState } from './session-state.js';
import type { RunOptions } from './statement-context.js';

export interface OpenOptions extends EngineOptions {
  readonly storage?: StorageOptions;
  /** Replaces the clock, randomness or storage, so that a test can drive them from a seed. */
  readonly environment?: Partial<Environment>;
}

/** A warehouse of Delta tables, and a SQL session on it. */
export class Lakehouse {
  private closed = false;

  private constructor(private readonly state: SessionState) {}

  /** Opens a folder or a cloud URL. Nothing is created until the first table is. */
  static async open(location: string, options: OpenOptions = {}): Promise<Lakehouse> {
    const environment = { ...systemEnvironment(options.storage), ...options.environment };
    return new Lakehouse(
      new SessionState(new Warehouse(environment, toLocation(location)), Engine.acquire(options)),
    );
  }

  /** @internal */
  get openState(): SessionState {
    if (this.closed) throw new SiltError('HANDLE_CLOSED', 'This Lakehouse is closed.');
    return this.state;
  }

  /** Runs one statement, or a script, and gives the last result. */
  async sql<T = Row>(text: string, options: RunOptions = {}): Promise<QueryResult<T>> {
    let last: QueryResult<T> = { columns: [], rows: [] };
    const results = this.lastResult(text, options, async function* (cursor) {
      yield await cursor.result<T>();
    });
    for await (const result of results) last = result;
    return last;
  }

  /** Like `sql`, but gives the rows in batches, in bounded memory. */
  stream<T = Row>(text: string, options: RunOptions = {}): AsyncGenerator<T[]> {
    return this.lastResult(text, options, (cursor) => cursor.batches<T>());
  }

  /** Runs a script one statement at a time. Read each result before asking for the next. */
  async *statements(text: string, options: RunOptions = {}): AsyncGenerator<Cursor> {
    yield* runScript(this.openState, text, options, async function* (cursor) {
      yield cursor;
    });
  }

  private async *lastResult<T>(
    text: string,
    options: RunOptions,
    read: (cursor: Cursor) => AsyncIterable<T>,
  ): AsyncGenerator<T> {
    yield* runScript(this.openState, text, options, async function* (cursor, isLast) {
      if (isLast) yield* read(cursor);
      // An earlier query still runs, as its failure must stop the script.
      else for await (const batch of cursor.batches()) void batch;
    });
  }

  /** Another session on this warehouse, with its own USE, SET, temporary views and transaction. */
  session(): Lakehouse {
    const { warehouse, engine } = this.openState;
    return new Lakehouse(new SessionState(warehouse, engine.retain()));
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await this.state.engine.release();
  }
}
