import { LONG } from '../protocol/types.js';
import type { Job } from './job.js';

interface KeptTable {
  readonly name: string;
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

async function evict(job: Job, tables: Map<string, KeptTable>): Promise<void> {
  let cells = [...tables.values()].reduce((sum, table) => sum + table.cells, 0);
  const dropped: string[] = [];
  for (const [key, table] of tables) {
    if (cells <= MAX_CELLS && tables.size <= MAX_TABLES) break;
    if (table.users > 0) continue;
    tables.delete(key);
    cells -= table.cells;
    dropped.push(table.name);
  }
  for (const name of dropped) await job.query(`DROP TABLE ${name}`);
}

/** Stores a query's rows, and gives their number. */
export type CreateTable = (query: string) => Promise<number>;

interface TableRequest {
  /** What the rows are derived from. It must never change. */
  readonly owner: object;
  /** One key for each column. */
  readonly columns: readonly string[];
  /** Called if the table is not there. It hands its query to `create`. */
  build(create: CreateTable): Promise<number>;
}

/** The name of a table that holds a query's rows. It outlives the job while there is room. */
export async function keptTable(job: Job, request: TableRequest): Promise<string> {
  const { lifetime } = job.engine;
  const tables = kept.get(lifetime) ?? new Map<string, KeptTable>();
  kept.set(lifetime, tables);
  if (!ownerIds.has(request.owner)) ownerIds.set(request.owner, ++lastId);
  const key = JSON.stringify([ownerIds.get(request.owner), request.columns]);
  let table = tables.get(key);
  if (!table) {
    const name = `kept${++lastId}`;
    const rows = await request.build(async (query) =>
      Number((await job.query(`CREATE TABLE ${name} AS ${query}`, [LONG]))[0]![0]),
    );
    table = { name, cells: rows * (request.columns.length + 1), users: 0 };
    // Another job may have built the same meanwhile. That one stays listed until it is evicted.
    if (tables.has(key)) tables.set(name, tables.get(key)!);
  }
  const used = table;
  tables.delete(key);
  tables.set(key, used);
  used.users++;
  job.defer(async () => used.users--);
  await evict(job, tables);
  return used.name;
}
