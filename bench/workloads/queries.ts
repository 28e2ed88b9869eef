// Queries, against every engine that reads the same files.
import type { Orders } from '../data/orders.js';
import type { Shape } from '../data/shapes.js';
import { onLake, script, tableAt } from '../silt.js';
import { QUERIES as TPCH_QUERIES, tableQueries, TABLES } from '../tpch/data.js';
import { counting } from '../workload.js';
import type { Contender, Data, Peer, Trial, Workload } from '../workload.js';
import { mapPasses, timePasses } from './passes.js';
import type { Passes } from './passes.js';

/** Cold is the first pass, with opening the tables. Warm is the second. */
type Pass = 'cold' | 'warm';

interface Queries extends Passes<string> {
  readonly tables: readonly string[];
}

/** The names that other engines give Spark's functions. */
const SPELLINGS: Partial<Record<Peer, Record<string, string>>> = {
  'delta-rs': { size: 'array_length' },
  Polars: { size: 'array_length' },
  DuckDB: { size: 'len', octet_length: 'strlen' },
};

function spelledFor(peer: Peer, work: Queries): Queries {
  const respell = (query: string): string =>
    query.replace(/\w+(?=\()/g, (name) => SPELLINGS[peer]?.[name] ?? name);
  return { ...work, ...mapPasses(work, respell) };
}

function timeQueries(
  work: Queries,
  trial: Trial,
  run: (statements: string) => Promise<unknown>,
  sourceOf: (table: string) => string,
): Promise<unknown> {
  const views = work.tables.map(
    (table) => `CREATE TEMPORARY VIEW ${table} AS SELECT * FROM ${sourceOf(table)}`,
  );
  return timePasses(work, trial, () => run(views.join(';')), run);
}

function onSilt(work: Queries): Contender {
  return onLake((lake, trial) =>
    timeQueries(
      work,
      trial,
      async (text) => (await lake.sql(text)).rows.map(Object.values),
      tableAt,
    ),
  );
}

function onDuckDb(work: Queries): Contender {
  return async (trial) => {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const connection = await (await DuckDBInstance.create()).connect();
    await connection.run('SET parquet_metadata_cache = true; SELECT max(range) FROM range(10)');
    return timeQueries(
      work,
      trial,
      async (text) => (await connection.runAndReadAll(text)).getRowsJson(),
      (table) => `read_parquet('${trial.folder}/${table}/*.parquet')`,
    );
  };
}

interface QuerySet extends Pick<Workload, 'name' | 'title' | 'data' | 'goals'> {
  readonly tables: readonly string[];
  readonly queries: readonly string[];
}

function querying(pass: Pass, { tables, queries, ...workload }: QuerySet): Workload {
  const work = { tables, untimed: pass === 'warm' ? queries : [], timed: queries };
  return {
    ...workload,
    name: pass === 'cold' ? `${workload.name}-cold` : workload.name,
    title: `${workload.title}, ${pass}`,
    ways: { SQL: onSilt(work) },
    peers: {
      'delta-rs': { python: 'delta_rs.query', args: () => spelledFor('delta-rs', work) },
      Polars: { python: 'polars_sql.query', args: () => spelledFor('Polars', work) },
      DuckDB: onDuckDb(spelledFor('DuckDB', work)),
    },
  };
}

export function scanning({ total, where = 'true' }: Shape, data: Data, pass: Pass): Workload {
  return querying(pass, {
    name: 'scan',
    title: 'A grouped scan',
    data,
    tables: ['orders'],
    queries: [
      `SELECT shop, count(*) AS n, ${total} AS total FROM orders WHERE ${where} GROUP BY shop ORDER BY shop`,
    ],
    goals: { 'delta-rs': 2, Polars: 2, DuckDB: 1 / 1.15 },
  });
}

const TPCH_LINES = 6_000_000;

function tpchTables({ isForeign }: Shape): Data {
  const create = script(({ size }) =>
    Object.entries(tableQueries(size / TPCH_LINES))
      .map(([table, query]) => `CREATE TABLE ${tableAt(table)} AS ${query}`)
      .join(';'),
  );
  const shuffles = TABLES.map((table) => ({
    python: 'tables.shuffle',
    args: () => ({ table, files: 1, properties: {} }),
  }));
  const steps = [create, ...(isForeign ? shuffles : [])];
  return { size: TPCH_LINES, grain: 1000, describe: counting('lines'), steps };
}

function tpch(data: Data, pass: Pass): Workload {
  return querying(pass, {
    name: 'tpch',
    title: 'The 22 TPC-H shapes',
    data,
    tables: TABLES,
    queries: TPCH_QUERIES,
    goals: { 'delta-rs': 2, DuckDB: 1 / 1.1 },
  });
}

export function queryWorkloads({ shape, largeFiles }: Orders): Workload[] {
  const tables = tpchTables(shape);
  const passes = ['cold', 'warm'] as const;
  return [
    ...passes.map((pass) => scanning(shape, largeFiles, pass)),
    ...passes.map((pass) => tpch(tables, pass)),
  ];
}
