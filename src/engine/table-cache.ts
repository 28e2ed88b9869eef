import { LONG } from '../protocol/types.js';
import { Job } from './job.js';

interface KeptTable {
  /** One for each query that built it. */
  readonly pieces: readonly string[];
  readonly cells: number;
  /** The jobs that are reading it. */
  users: number;
}

/** Some 8 to 40 bytes each, and subject to the engine's memory limit like any other table. */
const MAX_CELLS = 8_000_000;
const MAX_TABLES = 64;

/** For each open database, its tables from the least to the most recently used. */
const kept = new WeakMap<object, Map<string, KeptTable>>();
const ownerIds = new WeakMap<object, number>();
let lastId = 0;

/** In a job of its own, since the caller's may have been cancelled. */
async function drop({ engine }: Job, names: readonly string[]): Promise<void> {
  const job = new Job(engine);
  try {
    for (const name of names) await job.query(`DROP TABLE IF EXISTS ${name}`);
  } finally {
    await job.close();
  }
}

async function evict(job: Job, tables: Map<string, KeptTable>): Promise<void> {
  let cells = [...tables.values()].reduce((sum, table) => sum + table.cells, 0);
  const dropped: string[] = [];
  for (const [key, table] of tables) {
    if (cells <= MAX_CELLS && tables.size <= MAX_TABLES) break;
    if (table.users > 0) continue;
    tables.delete(key);
    cells -= table.cells;
    dropped.push(...table.pieces);
  }
  await drop(job, dropped);
}

/** Stores the rows of some queries, in no order. */
export type CreateTable = (queries: readonly string[]) => Promise<void>;

interface TableRequest {
  /** What the rows are derived from. It must never change. */
  readonly owner: object;
  /** One key for each column. */
  readonly columns: readonly string[];
  /** Called if the table is not there. It hands its queries to `create`. */
  build(create: CreateTable): Promise<void>;
}

async function buildTable(job: Job, request: TableRequest): Promise<KeptTable> {
  const pieces: string[] = [];
  let rows = 0;
  const createPiece = async (query: string): Promise<void> => {
    const name = `kept${++lastId}`;
    pieces.push(name);
    const [[count]] = (await job.query(`CREATE TABLE ${name} AS ${query}`, [LONG], {
      ordered: false,
    })) as [[bigint]];
    rows += Number(count);
  };
  try {
    await request.build(async (queries) => {
      for (const query of queries) await createPiece(query);
    });
  } catch (error) {
    await drop(job, pieces);
    throw error;
  }
  return { pieces, cells: rows * (request.columns.length + 1), users: 0 };
}

/** A subquery for some rows that the engine keeps. They outlive the job while there is room. */
export async function keptTable(job: Job, request: TableRequest): Promise<string> {
  const { lifetime } = job.engine;
  const tables = kept.get(lifetime) ?? new Map<string, KeptTable>();
  kept.set(lifetime, tables);
  if (!ownerIds.has(request.owner)) ownerIds.set(request.owner, ++lastId);
  const key = JSON.stringify([ownerIds.get(request.owner), request.columns]);
  const table = tables.get(key) ?? (await buildTable(job, request));
  // Another job may have built the same meanwhile. That one stays listed until it is evicted.
  const rival = tables.get(key);
  if (rival && rival !== table) tables.set(rival.pieces[0]!, rival);
  tables.delete(key);
  tables.set(key, table);
  table.users++;
  job.defer(async () => table.users--);
  await evict(job, tables);
  return `(${table.pieces.map((name) => `FROM ${name}`).join(' UNION ALL ')})`;
}
