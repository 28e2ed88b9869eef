import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import type * as Bindings from '@duckdb/node-bindings';
import { messageOf, SiltError } from '../errors.js';

export type DuckDb = typeof Bindings;

export interface EngineOptions {
  /** Such as `'2GB'`, or a number of bytes. Work beyond it spills to `tempDir`. */
  readonly memoryLimit?: string | number;
  readonly threads?: number;
  readonly tempDir?: string;
}

let bindings: DuckDb | undefined;

/** The native library, loaded on first use so that commands that need no engine start fast. */
export function duckdb(): DuckDb {
  return (bindings ??= createRequire(import.meta.url)('@duckdb/node-bindings') as DuckDb);
}

/** About what Node, the engine's code and the buffers that it does not count take up. */
const PROCESS_BYTES = 350e6;
/** The engine keeps at least this much of a limit, as less would make ordinary work fail. */
const WORKING_BYTES = 650e6;

/** The part of a memory limit that the engine may use. A text that is no size is left for it to refuse. */
function engineShare(limit: string | number): string {
  const [, amount, prefix = '', binary] =
    /^([\d.]+)\s*(?:([kmgt])(i)?)?b?$/i.exec(String(limit)) ?? [];
  if (!amount) return String(limit);
  const bytes =
    Number(amount) * (binary ? 1024 : 1000) ** ' kmgt'.indexOf(prefix.toLowerCase() || ' ');
  return `${Math.floor(Math.max(bytes - PROCESS_BYTES, Math.min(bytes, WORKING_BYTES)))}B`;
}

/** These exist only once the database is open. Prefetching would read whole row groups to find one row. */
const EXTENSION_SETTINGS =
  "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET GLOBAL disable_parquet_prefetching = true";

async function openDatabase({
  memoryLimit,
  threads,
  tempDir,
}: EngineOptions): Promise<Bindings.Database> {
  const settings = {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    // Without these, what a large statement has freed stays with the process, even when it is idle.
    allocator_background_threads: 'true',
    allocator_bulk_deallocation_flush_threshold: '64MB',
    // Its cache trusts modification times, which are too coarse for files replaced under one name.
    enable_external_file_cache: 'false',
    // One statement's internal error must not fail every later one.
    disable_database_invalidation: 'true',
    // Above what the limits in sql/limits.ts let through.
    max_expression_depth: '10000',
    // With fewer, a write to many partitions gives each of them several files.
    partitioned_write_max_open_files: '2048',
    // A partition's rows are held until there are this many, and one row group is enough.
    partitioned_write_flush_threshold: '122880',
    // A sort key may turn out to be a constant.
    order_by_non_integer_literal: 'true',
    // Every file is local, so reading ahead only holds more row groups in memory.
    read_ahead_depth: '0',
    temp_directory: path.join(tempDir ?? tmpdir(), `silt-spill-${randomUUID()}`),
    memory_limit: memoryLimit === undefined ? undefined : engineShare(memoryLimit),
    threads: threads?.toString(),
  };
  try {
    const config = duckdb().create_config();
    for (const [name, value] of Object.entries(settings))
      if (value) duckdb().set_config(config, name, value);
    const database = await duckdb().open(':memory:', config);
    const connection = await duckdb().connect(database);
    await duckdb().query(connection, EXTENSION_SETTINGS);
    duckdb().disconnect_sync(connection);
    return database;
  } catch (cause) {
    throw new SiltError(
      'INVALID_OPTIONS',
      `Cannot start with ${JSON.stringify({ memoryLimit, threads, tempDir })}: ${messageOf(cause)}`,
      { cause },
    );
  }
}

/** One embedded database, shared by every handle that has the same options. */
export class Engine {
  private static readonly running = new Map<string, Engine>();
  private database?: Promise<Bindings.Database>;
  private readonly idle: Bindings.Connection[] = [];
  private readonly tracking = new WeakSet<Bindings.Connection>();
  private readonly streamers = new Map<Bindings.Connection, Bindings.PreparedStatement>();
  private users = 0;
  /** Stands for the open database: a key for what is kept in it. */
  lifetime: object = {};

  private constructor(readonly options: EngineOptions) {}

  /** Each call must be matched by one `release`. */
  static acquire({ memoryLimit, threads, tempDir }: EngineOptions): Engine {
    const key = JSON.stringify([memoryLimit, threads, tempDir]);
    const engine = Engine.running.get(key) ?? new Engine({ memoryLimit, threads, tempDir });
    Engine.running.set(key, engine);
    return engine.retain();
  }

  get threads(): number {
    return this.options.threads ?? availableParallelism();
  }

  retain(): this {
    this.users++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.users > 0) return;
    const { database } = this;
    this.database = undefined;
    this.lifetime = {};
    for (const statement of this.streamers.values()) duckdb().destroy_prepare_sync(statement);
    this.streamers.clear();
    for (const connection of this.idle.splice(0)) duckdb().disconnect_sync(connection);
    const opened = await database?.catch(() => undefined);
    if (opened) duckdb().close_sync(opened);
  }

  /**
   * A connection runs one statement at a time. Hand it back with `recycle`. Tracking progress slows
   * a query a little, so it starts only once somebody asks.
   */
  async connect(tracksProgress = false): Promise<Bindings.Connection> {
    const connection =
      this.idle.pop() ??
      (await duckdb().connect(await (this.database ??= openDatabase(this.options))));
    if (tracksProgress && !this.tracking.has(connection)) {
      await duckdb().query(
        connection,
        'SET enable_progress_bar_print = false; SET enable_progress_bar = true; SET progress_bar_time = 100',
      );
      this.tracking.add(connection);
    }
    return connection;
  }

  /**
   * Starts a SELECT whose rows are made as they are fetched. Only a prepared statement can stream,
   * and the engine binds one both when it is prepared and when it runs, so the query is a parameter.
   */
  async stream(connection: Bindings.Connection, select: string): Promise<Bindings.Result> {
    if (!this.streamers.has(connection))
      this.streamers.set(connection, await duckdb().prepare(connection, 'FROM query($1)'));
    const statement = this.streamers.get(connection)!;
    duckdb().bind_varchar(statement, 1, select);
    return duckdb()
      .execute_prepared_streaming(statement)
      .finally(() => duckdb().clear_bindings(statement));
  }

  recycle(connection: Bindings.Connection): void {
    this.idle.push(connection);
  }
}
