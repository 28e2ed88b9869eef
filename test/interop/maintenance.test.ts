import { expect, test } from 'vitest';
import { scratchFolder, scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

const at = (folder) => `delta.\`${folder}\``;
const idsOf = (folders) =>
  `SELECT * FROM (${folders.map((folder, index) => `SELECT ${index} AS t, id FROM ${at(folder)}`).join(' UNION ALL ')}) ORDER BY t, id`;
const labelled = (lists) =>
  lists.flatMap((ids, index) => ids.map((id) => [String(index), String(id)]));

test('peers read a table after every maintenance statement, and its clones', async () => {
  const { sql } = await scratchLake();
  const folders = [scratchFolder(), scratchFolder(), scratchFolder()];
  const [table, shallow, deep] = folders.map(at);
  await sql(`CREATE TABLE ${table} PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = true) AS SELECT id, -id AS x, 'a b%' AS p FROM range(3);
    INSERT INTO ${table} VALUES (3, 3, 'a b%'); OPTIMIZE ${table}; DELETE FROM ${table} WHERE id = 0; REORG TABLE ${table} APPLY (PURGE);
    OPTIMIZE ${table} ZORDER BY (id, x); DELETE FROM ${table} WHERE id = 1; DELETE FROM ${table}; RESTORE ${table} VERSION AS OF 6;
    SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM ${table} RETAIN 0 HOURS; FSCK REPAIR TABLE ${table};
    CREATE TABLE ${shallow} SHALLOW CLONE ${table}; CREATE TABLE ${deep} DEEP CLONE ${table}`);
  expect((await spark(idsOf(folders))).rows).toEqual(
    labelled([
      [2, 3],
      [2, 3],
      [2, 3],
    ]),
  );
  const read = await deltaRs(
    'result = [query(each, "SELECT id FROM t ORDER BY id") for each in folders]',
    { folders: [folders[0], folders[2]] },
  );
  expect(read).toEqual(Array(2).fill([{ id: 2 }, { id: 3 }]));
});

test('Spark and Silt continue each other’s clustering, and keep row ids', async () => {
  const { lake, sql } = await scratchLake();
  const table = at(scratchFolder());
  await sql(`CREATE TABLE ${table} (a INT, b STRING) CLUSTER BY (a, b) TBLPROPERTIES ('delta.enableRowTracking' = true, 'delta.columnMapping.mode' = 'name');
    INSERT INTO ${table} VALUES (2, 'x'); INSERT INTO ${table} VALUES (1, 'y'); OPTIMIZE ${table}; INSERT INTO ${table} VALUES (3, 'z')`);
  const query = `SELECT a, _metadata.row_id, _metadata.row_commit_version FROM ${table} ORDER BY a`;
  const expected = [
    ['1', '1', '2'],
    ['2', '0', '1'],
    ['3', '4', '4'],
  ];
  expect((await spark(`OPTIMIZE ${table}`, query)).rows).toEqual(expected);
  expect(await sql(`OPTIMIZE ${table}`)).toMatchObject([
    { metrics: { numFilesRemoved: 0n, totalConsideredFiles: 1n } },
  ]);
  expect((await siltAnswer(lake, query)).rows).toEqual(expected);
});

test('CONVERT TO DELTA adopts a Parquet folder that Spark wrote', async () => {
  const { lake, sql } = await scratchLake();
  const folder = `${scratchFolder()}/events`;
  const original = await spark(
    `CREATE TABLE converted_${Date.now()} USING PARQUET PARTITIONED BY (p) LOCATION '${folder}' AS
      SELECT id, TIMESTAMP '2024-01-01 00:00:00.5' AS ts, 1.25BD AS d, map('k', array(id)) AS m, if(id = 0, NULL, 'a:b c') AS p FROM range(2)`,
    `SELECT * FROM parquet.\`${folder}\` ORDER BY id`,
  );
  await sql(`CONVERT TO DELTA parquet.\`${folder}\` PARTITIONED BY (p STRING)`);
  const query = `SELECT * FROM ${at(folder)} WHERE ts > '2024-01-01' ORDER BY id`;
  expect(await spark(query)).toEqual(original);
  expect(await siltAnswer(lake, query)).toEqual(original);
});
