import path from 'node:path';
import { Lakehouse } from '../../src/index.js';
import type { Trial, Workload } from '../workload.js';

const ROWS = 20_000_000;

/** The query that scan.py runs too. */
function grouped(table: string): string {
  return `SELECT store, count(*) AS orders, CAST(sum(quantity * price) AS BIGINT) AS revenue FROM ${table} WHERE status != 'returned' GROUP BY store ORDER BY store`;
}

async function prepare({ folder, scale }: Trial): Promise<void> {
  const lake = await Lakehouse.open(folder);
  const rows = Math.ceil((ROWS * scale) / 8);
  const batch = (
    index: number,
  ): string => `SELECT id, CAST(id * 7919 % 1000 AS INT) AS store, id * 31 % 17 AS quantity, id * 104729 % 99991 AS price,
    CASE id * 13 % 7 WHEN 0 THEN 'returned' WHEN 1 THEN 'open' ELSE 'shipped' END AS status FROM range(${index * rows}, ${(index + 1) * rows})`;
  const table = `delta.\`${path.join(folder, 'sales')}\``;
  await lake.sql(`CREATE TABLE ${table} AS ${batch(0)}`);
  for (let index = 1; index < 8; index++) await lake.sql(`INSERT INTO ${table} ${batch(index)}`);
  await lake.close();
}

async function silt({ folder, time }: Trial): Promise<unknown> {
  const lake = await Lakehouse.open(folder);
  const query = grouped(`delta.\`${path.join(folder, 'sales')}\``);
  await lake.sql(query);
  const { rows } = await time(() => lake.sql(query));
  await lake.close();
  return rows.map((row) => Object.values(row));
}

async function bareDuckDb({ folder, time }: Trial): Promise<unknown> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const connection = await (await DuckDBInstance.create()).connect();
  const query = grouped(`read_parquet('${path.join(folder, 'sales')}/*.parquet')`);
  await connection.run(query);
  return time(async () => (await connection.runAndReadAll(query)).getRows());
}

const workloads: Workload[] = [
  {
    name: 'scan',
    title: 'A grouped scan of 20M rows, warm',
    goals: { 'delta-rs': 2, polars: 2, duckdb: 1 / 1.15 },
    prepare,
    contenders: { silt, 'delta-rs': 'delta_rs', polars: 'polars', duckdb: bareDuckDb },
  },
];

export default workloads;
