import { inspect } from 'node:util';
import { closable } from './closable.js';
import type { Closable } from './closable.js';
import { DeltaTable } from './delta-table.js';
import { checkOptions, invalidOptions } from './option-checks.js';
import type { OpenOptions, RunOptions, WriteOptions } from './options.js';
import { lastOf } from './last-of.js';
import type { Cursor, QueryResult, Row } from './results.js';
import { Rows } from './rows.js';
import { runScript } from './script.js';
import type { Step } from './script.js';
import { SessionState } from './session-state.js';
import type { Caller } from './session-state.js';
import { WRITE_KEYS } from './table/arguments.js';
import type { TableVersion } from './table/arguments.js';
import { OPEN_KEYS, openSession } from './table/opening.js';
import { TransactionSlot } from './transaction-slot.js';

/** A warehouse of Delta tables, and a SQL session on it. */
export class Lakehouse {
  private readonly access: Closable;

  private constructor(private readonly owner: Caller) {
    if (typeof owner !== 'object')
      throw invalidOptions(
        'A Lakehouse comes from await Lakehouse.open(location), and not from new.',
      );
    this.access = closable(
      () => owner,
      'This Lakehouse is closed.',
      async () => {
        if (owner.slot?.block) await owner.slot.end().discard();
        await owner.session.close();
      },
    );
  }

  /** Opens a folder or a cloud URL. Nothing is created until the first table is. */
  static async open(location: string, options: OpenOptions = {}): Promise<Lakehouse> {
    checkOptions('open', options, OPEN_KEYS);
    return new Lakehouse({ session: openSession(location, options) });
  }

  /** @internal */
  get caller(): Caller {
    return this.access.caller();
  }

  /** Whether a session is between BEGIN and COMMIT. */
  get inTransaction(): boolean {
    return this.owner.slot?.block !== undefined;
  }

  /** Runs one statement, or a script, and gives the last result. */
  async sql<T = Row>(text: string, options: WriteOptions = {}): Promise<QueryResult<T>> {
    const results = this.readLast(text, options, async function* (cursor) {
      yield await cursor.result<T>();
    });
    return (await lastOf(results)) ?? { columns: [], rows: [] };
  }

  /** Like `sql`, but gives arrays of rows, in bounded memory. */
  stream<T = Row>(text: string, options: RunOptions = {}): AsyncGenerator<T[]> {
    return this.query<T>(text, options).batches();
  }

  /** A query to read as objects or as Apache Arrow. */
  query<T = Row>(text: string, options: RunOptions = {}): Rows<T> {
    return new Rows((use) => this.readLast(text, options, use));
  }

  /** Runs a script one statement at a time. Read each result before asking for the next. */
  async *statements(text: string, options: WriteOptions = {}): AsyncGenerator<Step> {
    checkOptions('statements', options, WRITE_KEYS);
    yield* runScript(this.caller, text, options, async function* (step) {
      yield step;
    });
  }

  private async *readLast<T>(
    text: string,
    options: WriteOptions,
    read: (cursor: Cursor) => AsyncIterable<T>,
  ): AsyncGenerator<T> {
    checkOptions('sql', options, WRITE_KEYS);
    yield* runScript(this.caller, text, options, async function* ({ cursor, isLast }) {
      if (isLast) yield* read(cursor);
      else await cursor.discard();
    });
  }

  /** A table by its name in SQL, such as `sales.orders`. It shares this session. */
  async table<T = Row>(name: string, at: TableVersion = {}): Promise<DeltaTable<T>> {
    return DeltaTable.named<T>(() => this.caller, name, at);
  }

  /** Another session on this warehouse, with its own USE, SET, temporary views and transaction. */
  session(): Lakehouse {
    const { warehouse, engine, cluster } = this.caller.session;
    return new Lakehouse({
      session: new SessionState(warehouse, engine.retain(), cluster),
      slot: new TransactionSlot(),
    });
  }

  /** Rolls back any open transaction. Work already under way finishes. */
  async close(): Promise<void> {
    await this.owner.session.settled();
    await this.access.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const { warehouse, namespace } = this.owner.session;
    return `Lakehouse ${inspect({ location: warehouse.location, schema: namespace.join('.') })}`;
  }
}
