import type { Connection, DataChunk, Result } from '@duckdb/node-bindings';
import { throwIfCancelled } from '../errors.js';
import type { SiltError } from '../errors.js';
import type { DataType } from '../protocol/types.js';
import type { Attribute } from '../sql/expression.js';
import type { OpenedScan, Plan, Scan, ScanRequest } from '../sql/plan.js';
import { scanRequests } from '../sql/pushdown.js';
import { mapConcurrently } from '../storage/concurrency.js';
import { emitResult } from './emit/plans.js';
import { columnName } from './emit/quote.js';
import { duckdb } from './engine.js';
import type { Engine } from './engine.js';
import { translateError } from './errors.js';
import { allOf, anyOf } from './functions/registry.js';
import { knownColumns } from './known-columns.js';
import { decodeChunk, presented, toRows } from './values/decode.js';
import type { Value } from './values/decode.js';

export interface Progress {
  /** From 0 to 1, for the step under way. */
  readonly fraction: number;
}

export interface JobOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  readonly timeZone?: string;
}

/** Rows held by the engine until the job ends. They spill to disk, and can be read many times. */
export interface StoredRows {
  readonly rowCount: number;
  /** Reads the rows as these attributes, by position; by default, as those they were stored from. */
  plan(output?: readonly Attribute[]): Plan;
}

type Diagnosis = (error: SiltError) => Promise<SiltError | undefined>;

/** What a plan needs from each of its scans. */
export function scanRequestsOf(plan: Plan): Map<Scan, ScanRequest> {
  return scanRequests(plan, (name, terms) => (name === 'and' ? allOf : anyOf)(terms));
}

const SCANS_OPENED_AT_ONCE = 3;
const WATCH_INTERVAL_MS = 100;
let lastTableId = 0;

/** One statement's use of the engine: its queries, its cancellation and what it must clean up. */
export class Job {
  private readonly cleanups: (() => Promise<unknown>)[] = [];
  private readonly diagnoses: Diagnosis[] = [];

  constructor(
    readonly engine: Engine,
    readonly options: JobOptions = {},
  ) {
    engine.retain();
  }

  throwIfCancelled(): void {
    throwIfCancelled(this.options.signal);
  }

  /** Runs at `close`, last in first out. */
  defer(cleanup: () => Promise<unknown>): void {
    this.cleanups.push(cleanup);
  }

  /** Has `diagnose` look for the cause if a query fails and the engine does not say why. */
  onUnexplainedFailure(diagnose: Diagnosis): void {
    this.diagnoses.push(diagnose);
  }

  async close(): Promise<void> {
    // A leftover temporary file must not turn finished work into a failure.
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup().catch(() => undefined);
    await this.engine.release();
  }

  /** Has each scan in the plan pick its files. */
  async openScans(plan: Plan): Promise<Map<Scan, OpenedScan>> {
    const open = async ([scan, request]: [Scan, ScanRequest]): Promise<[Scan, OpenedScan]> => [
      scan,
      await scan.source.open(request),
    ];
    return new Map(await mapConcurrently([...scanRequestsOf(plan)], SCANS_OPENED_AT_ONCE, open));
  }

  /** Every row of a plan, as the values that users see. */
  async rows(plan: Plan): Promise<Value[][]> {
    const rows: Value[][] = [];
    for await (const columns of this.batches(plan)) rows.push(...toRows(columns));
    return rows;
  }

  /** A plan's rows in bounded memory. Each batch is a list of columns. */
  async *batches(plan: Plan): AsyncGenerator<Value[][]> {
    const known = knownColumns(plan);
    if (known) return yield known;
    const shown = presented(plan);
    const types = shown.output.map(({ type }) => type);
    for await (const chunk of this.chunks(await this.compile(shown)))
      yield decodeChunk(chunk, types);
  }

  /** Evaluates a plan once. */
  async store(plan: Plan): Promise<StoredRows> {
    const table = this.temporaryTable();
    const [[count]] = (await this.query(`CREATE TABLE ${table} AS ${await this.compile(plan)}`, [
      { kind: 'long' },
    ])) as [[bigint]];
    return storedRows(table, plan.output, Number(count));
  }

  // What follows takes or gives the engine's SQL, and is for the engine layer alone.

  /** A query with exactly the plan's columns and types, named by position or by `names`. */
  async compile(
    plan: Plan,
    names: readonly string[] = plan.output.map((_, index) => `p${index}`),
  ): Promise<string> {
    return emitResult(plan, await this.openScans(plan), this.options.timeZone ?? 'UTC', names);
  }

  /** The name for a table that is dropped when the job ends. */
  temporaryTable(): string {
    const table = `t${++lastTableId}`;
    this.defer(async () => {
      const connection = await this.engine.connect();
      await duckdb()
        .query(connection, `DROP TABLE IF EXISTS ${table}`)
        .finally(() => this.engine.recycle(connection));
    });
    return table;
  }

  /**
   * Runs SQL whose leading result columns have exactly these types. Unless it is `ordered`, the
   * engine may mix up rows, and so can run the branches of a UNION ALL side by side.
   */
  async query(
    sql: string,
    types: readonly DataType[] = [],
    { ordered = true } = {},
  ): Promise<Value[][]> {
    const rows: Value[][] = [];
    for await (const chunk of this.chunks(sql, ordered ? 'whole' : 'unordered'))
      rows.push(...toRows(decodeChunk(chunk, types)));
    return rows;
  }

  /** Only a SELECT can be `streamed`. Any other result is held by the engine. */
  async *chunks(
    sql: string,
    delivery: 'streamed' | 'whole' | 'unordered' = 'streamed',
  ): AsyncGenerator<DataChunk> {
    this.throwIfCancelled();
    const api = duckdb();
    const connection = await this.engine.connect(this.options.onProgress !== undefined);
    const stopWatching = this.watch(connection);
    let result: Result | undefined;
    let fetching: Promise<unknown> | undefined;
    try {
      if (delivery === 'unordered')
        await api.query(connection, 'SET SESSION preserve_insertion_order = false');
      result = await (delivery === 'streamed'
        ? this.engine.stream(connection, sql)
        : api.query(connection, sql));
      let chunk = await api.fetch_chunk(result);
      while (chunk && api.data_chunk_get_size(chunk) > 0) {
        // The engine makes the next chunk while the caller works on this one.
        const next = api.fetch_chunk(result);
        fetching = next.catch(() => undefined);
        yield chunk;
        this.throwIfCancelled();
        chunk = await next;
      }
      fetching = undefined;
    } catch (error) {
      this.throwIfCancelled();
      throw await this.explained(translateError(error));
    } finally {
      if (fetching) api.interrupt(connection);
      await fetching;
      stopWatching();
      if (result) api.destroy_result_sync(result);
      if (delivery === 'unordered')
        await api.query(connection, 'RESET SESSION preserve_insertion_order');
      this.engine.recycle(connection);
    }
  }

  private async explained(error: SiltError): Promise<SiltError> {
    if (error.code !== 'EXECUTION_ERROR') return error;
    for (const diagnose of this.diagnoses.splice(0)) {
      const cause = await diagnose(error);
      if (cause) return cause;
    }
    return error;
  }

  /** Polls, because an interrupt that lands between two engine calls is forgotten. */
  private watch(connection: Connection): () => void {
    const { signal, onProgress } = this.options;
    if (!signal && !onProgress) return () => undefined;
    const timer = setInterval(() => {
      if (signal?.aborted) return duckdb().interrupt(connection);
      const { percentage } = duckdb().query_progress(connection);
      if (percentage >= 0) onProgress?.({ fraction: percentage / 100 });
    }, WATCH_INTERVAL_MS).unref();
    return () => clearInterval(timer);
  }
}

/** For a table whose columns are named by position, as `compile` names them. */
export function storedRows(
  table: string,
  attributes: readonly Attribute[],
  rowCount: number,
): StoredRows {
  return {
    rowCount,
    plan: (output = attributes) => ({
      kind: 'native',
      output,
      sql: `SELECT ${output.map((attribute, index) => `p${index} AS ${columnName(attribute)}`).join(', ') || 'NULL'} FROM ${table}`,
    }),
  };
}
