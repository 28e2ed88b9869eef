import { DuckDBInstance } from '@duckdb/node-api';
import { Lakehouse } from '../../src/index.js';
import { QUERIES, tableQueries, TABLES } from '../tpch/data.js';
import type { Trial, Workload } from '../workload.js';

/** A result's size and the sum of its numbers, to the few digits on which every engine's division agrees. */
function fingerprint(rows: readonly (readonly unknown[])[]): [number, number] {
  const total = rows.flat().reduce<number>((sum, value) => sum + (Number(String(value)) || 0), 0);
  return [rows.length, Math.round(Math.log1p(Math.abs(total)) * 1000)];
}

async function runAll(
  { time }: Trial,
  run: (query: string) => Promise<unknown[][]>,
): Promise<unknown> {
  const pass = async (): Promise<unknown[][][]> => {
    const results = [];
    for (const query of QUERIES) results.push(await run(query));
    return results;
  };
  await pass();
  return (await time(pass)).map(fingerprint);
}

const tpch: Workload = {
  name: 'tpch',
  title: 'The 22 TPC-H query shapes on 6 million lines, second pass',
  goals: { duckdb: 1 / 1.1, 'delta-rs': 2 },
  async prepare({ folder, scale }) {
    const lake = await Lakehouse.open(folder);
    for (const [table, query] of Object.entries(tableQueries(scale)))
      await lake.sql(`CREATE TABLE ${table} LOCATION :path AS ${query}`, {
        params: { path: `${folder}/${table}` },
      });
    await lake.close();
  },
  contenders: {
    async silt(trial) {
      const lake = await Lakehouse.open(trial.folder);
      for (const table of TABLES)
        await lake.sql(
          `CREATE TEMPORARY VIEW ${table} AS SELECT * FROM delta.\`${trial.folder}/${table}\``,
        );
      const answer = await runAll(trial, async (query) =>
        (await lake.sql(query)).rows.map(Object.values),
      );
      await lake.close();
      return answer;
    },
    async duckdb(trial) {
      const connection = await (await DuckDBInstance.create()).connect();
      for (const table of TABLES)
        await connection.run(
          `CREATE VIEW ${table} AS FROM read_parquet('${trial.folder}/${table}/*.parquet')`,
        );
      return runAll(trial, async (query) => (await connection.runAndReadAll(query)).getRows());
    },
    'delta-rs': 'tpch',
  },
};

export default [tpch];
