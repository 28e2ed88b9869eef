// Queries, against every engine that reads the same files.
import { LARGE_FILES } from '../data/orders.js';
import { PLAIN } from '../data/shapes.js';
import type { Shape } from '../data/shapes.js';
import { onLake, script, tableAt } from '../silt.js';
import { QUERIES as TPCH_QUERIES, tableQueries, TABLES } from '../tpch/data.js';
import { counting } from '../workload.js';
import type { Contender, Data, Peer, PythonCall, Trial, Workload } from '../workload.js';

/** Cold is the first pass, with opening the tables. Warm is the second. */
type Pass = 'cold' | 'warm';

interface Queries {
  readonly tables: readonly string[];
  readonly queries: readonly string[];
  readonly pass: Pass;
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
  return { ...work, queries: work.queries.map(respell) };
}

/** As `time_queries` in python/passes.py. */
async function timeQueries(
  { tables, queries, pass }: Queries,
  { time }: Trial,
  run: (statement: string) => Promise<unknown[]>,
  sourceOf: (table: string) => string,
): Promise<unknown> {
  const runAll = async (): Promise<unknown[]> => {
    const results: unknown[] = [];
    for (const query of queries) results.push(await run(query));
    return results;
  };
  const openAndRunAll = async (): Promise<unknown[]> => {
    for (const table of tables)
      await run(`CREATE TEMPORARY VIEW ${table} AS SELECT * FROM ${sourceOf(table)}`);
    return runAll();
  };
  if (pass === 'cold') return time(openAndRunAll);
  await openAndRunAll();
  return time(runAll);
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

function querying(
  name: string,
  title: string,
  data: Data,
  work: Queries,
  goals: Workload['goals'],
): Workload {
  const inPython = (peer: Peer, python: string): PythonCall => ({
    python,
    args: () => ({
      tables: work.tables,
      queries: spelledFor(peer, work).queries,
      is_warm: work.pass === 'warm',
    }),
  });
  return {
    name: work.pass === 'cold' ? `${name}-cold` : name,
    title: `${title}, ${work.pass}`,
    data,
    ways: { SQL: onSilt(work) },
    peers: {
      'delta-rs': inPython('delta-rs', 'delta_rs.query'),
      Polars: inPython('Polars', 'polars_sql.query'),
      DuckDB: onDuckDb(spelledFor('DuckDB', work)),
    },
    goals,
  };
}

export function scanning({ total, where = 'true' }: Shape, data: Data, pass: Pass): Workload {
  const query = `SELECT shop, count(*) AS n, ${total} AS total FROM orders WHERE ${where} GROUP BY shop ORDER BY shop`;
  const goals = { 'delta-rs': 2, Polars: 2, DuckDB: 1 / 1.15 };
  return querying(
    'scan',
    'A grouped scan',
    data,
    { tables: ['orders'], queries: [query], pass },
    goals,
  );
}

const TPCH_LINES = 6_000_000;

const TPCH_TABLES: Data = {
  size: TPCH_LINES,
  grain: 1000,
  describe: counting('lines'),
  steps: [
    script(({ size }) =>
      Object.entries(tableQueries(size / TPCH_LINES))
        .map(([table, query]) => `CREATE TABLE ${tableAt(table)} AS ${query}`)
        .join(';'),
    ),
  ],
};

function tpch(pass: Pass): Workload {
  const work = { tables: TABLES, queries: TPCH_QUERIES, pass };
  return querying('tpch', 'The 22 TPC-H shapes', TPCH_TABLES, work, {
    'delta-rs': 2,
    DuckDB: 1 / 1.1,
  });
}

export const QUERIES = [
  scanning(PLAIN, LARGE_FILES, 'cold'),
  scanning(PLAIN, LARGE_FILES, 'warm'),
  tpch('cold'),
  tpch('warm'),
];
