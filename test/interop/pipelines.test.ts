import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { scratchFolder, scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

const at = (folder) => `delta.\`${folder}\``;

test("Silt streams and compares Spark's commits", async () => {
  const { lake } = await scratchLake();
  const folder = scratchFolder();
  const table = at(folder);
  const { rows: expected } = await spark(
    `CREATE TABLE ${table} USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = true, 'delta.enableDeletionVectors' = true) AS SELECT id FROM range(0, 6, 1, 1)`,
    `DELETE FROM ${table} WHERE id = 1`,
    `UPDATE ${table} SET id = 9 WHERE id = 4`,
    `SELECT * FROM table_changes_by_path('${folder}', 0)`,
  );
  const seen = [];
  for await (const rows of (await lake.table(table)).readStream({
    changeFeed: true,
    startingVersion: 0,
    maxRows: 4,
  }))
    seen.push(...rows);
  const texts = (rows) => rows.map((row) => Object.values(row).slice(0, 3).join()).sort();
  expect(texts(seen)).toEqual(texts(expected));
  expect(
    (await siltAnswer(lake, `SELECT * FROM table_diff('${folder}', 0, 2) ORDER BY id`)).rows,
  ).toEqual([
    ['1', 'delete'],
    ['4', 'delete'],
    ['9', 'insert'],
  ]);
});

test("peers read and write a pipe's target, and their checkpoint keeps its position", async () => {
  const { folder: warehouse, sql, values } = await scratchLake();
  const folder = scratchFolder();
  await sql(
    `CREATE TABLE source AS SELECT id FROM range(3); CREATE TABLE ${at(folder)} (id BIGINT)`,
  );
  const pipe = async () => {
    const session = await Lakehouse.open(warehouse);
    await (
      await session.table('source')
    )
      .readStream()
      .pipeTo(await session.table(at(folder)), { appId: 'p' });
    await session.close();
  };
  await pipe();
  const { rows } = await spark(
    `INSERT INTO ${at(folder)} VALUES (100)`,
    `DESCRIBE HISTORY ${at(folder)}`,
  );
  expect(rows.map((row) => row[4])).toEqual([
    'WRITE',
    'STREAMING UPDATE',
    'STREAMING UPDATE',
    'CREATE TABLE',
  ]);
  const read = await deltaRs(
    'table = DeltaTable(folder); table.create_checkpoint(); result = [len(list(table.history())), len(query(table))]',
    { folder },
  );
  expect(read).toEqual([4, 4]);
  await sql('INSERT INTO source VALUES (3)');
  await pipe();
  expect((await values(`SELECT int(id) FROM ${at(folder)} ORDER BY id`)).flat()).toEqual([
    0, 1, 2, 3, 100,
  ]);
});
