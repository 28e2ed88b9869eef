import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { loadingLake } from '../load/support.js';
import { scratchFolder } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

test("Silt reads Spark's partitioned Parquet, INT96 included, as Spark does", async () => {
  const { lake } = await loadingLake();
  const folder = `${scratchFolder()}/events`;
  const query = `SELECT * FROM parquet.\`${folder}\` ORDER BY id`;
  const zone = "SET TIME ZONE 'Asia/Tokyo'";
  const expected = await spark(
    zone,
    'SET spark.sql.parquet.outputTimestampType = INT96',
    `CREATE TABLE loaded_${Date.now()} USING PARQUET PARTITIONED BY (n, p) LOCATION '${folder}' AS
      SELECT id, array(named_struct('at', TIMESTAMP '2024-01-01 00:00:00.5')) AS a, CAST(id AS INT) AS n, if(id = 0, NULL, 'a:b c') AS p FROM range(2)`,
    query,
  );
  await lake.sql(zone);
  expect(await siltAnswer(lake, query)).toEqual(expected);
});

test('Silt reads the nanoseconds and untyped NULLs that PyArrow writes', async () => {
  const { inbox, query } = await loadingLake();
  await deltaRs(
    `
    import pyarrow as pa, pyarrow.parquet as pq
    time = pa.array([1_500_000_000], pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"t": time, "n": [None], "e": [[]]}), f"{inbox}/a.parquet")
    pq.write_table(pa.table({"n": [1.5]}), f"{inbox}/b.parquet")`,
    { inbox },
  );
  expect(await query(`SELECT * FROM read_files('${inbox}') ORDER BY n`)).toEqual({
    columns: ['t timestamp', 'n double', 'e array<string>'],
    rows: [
      ['1970-01-01T00:00:01.500000Z', null, []],
      [null, 1.5, null],
    ],
  });
});

test.each([
  ['Spark', (table) => spark(`INSERT INTO delta.\`${table}\` VALUES (0)`)],
  [
    'delta-rs',
    (table) =>
      deltaRs('from deltalake import DeltaTable\nDeltaTable(table).create_checkpoint()', { table }),
  ],
])("the record of loaded files survives %s's checkpoint", async (_, checkpoint) => {
  const { folder, save, inbox, sql } = await loadingLake();
  const table = scratchFolder();
  const copy = `COPY INTO delta.\`${table}\` FROM '${inbox}' FILEFORMAT = CSV`;
  save('a.csv', 'id\n1\n');
  await sql(
    `CREATE TABLE delta.\`${table}\` (id INT) TBLPROPERTIES ('delta.checkpointInterval' = 2, 'delta.setTransactionRetentionDuration' = 'interval 0 seconds'); ${copy}`,
  );
  await checkpoint(table);
  const log = `${table}/_delta_log`;
  for (const name of readdirSync(log)) if (/\.(json|crc)$/.test(name)) rmSync(`${log}/${name}`);
  const later = await Lakehouse.open(folder);
  expect((await later.sql(copy)).rows[0].num_inserted_rows).toBe(0n);
  expect((await later.sql(`SELECT id FROM delta.\`${table}\` WHERE id = 1`)).rows).toHaveLength(1);
  await later.close();
});
