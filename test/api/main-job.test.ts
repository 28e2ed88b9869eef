import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { commitPath, failure, scratchLake } from '../support/lake.js';

test('each write is one commit, and an update rewrites only the files that match', async () => {
  const { sql, values, locationOf, actionsOf } = await scratchLake();
  await sql(`USE CATALOG hive_metastore;
    CREATE TABLE gauges (id INT, river STRING, level DOUBLE);
    INSERT INTO gauges VALUES (1, 'Avon', 10); INSERT INTO gauges VALUES (2, 'Aire', 12);
    INSERT INTO gauges VALUES (3, 'Tees', 11); INSERT INTO gauges VALUES (4, 'Wye', 9);
    UPDATE gauges SET level = level + 1 WHERE river LIKE 'A%'`);

  expect((await actionsOf('gauges', 0)).flatMap(Object.keys)).toEqual([
    'commitInfo',
    'protocol',
    'metaData',
  ]);
  expect(
    readdirSync(await locationOf('gauges')).filter((name) => name !== '_delta_log'),
  ).toHaveLength(6);
  expect(await sql('DESCRIBE DETAIL gauges')).toMatchObject([
    { numFiles: 4n, tableType: 'MANAGED' },
  ]);
  expect((await sql('DESCRIBE HISTORY gauges')).map((row) => row.operation)).toEqual([
    'UPDATE',
    'WRITE',
    'WRITE',
    'WRITE',
    'WRITE',
    'CREATE TABLE',
  ]);
  expect(await values('SELECT level FROM gauges ORDER BY id')).toEqual([[11], [13], [11], [9]]);
  expect(await values('SELECT sum(level) FROM gauges@v2')).toEqual([[22]]);
});

test('a checkpoint stands in for the commits before it', async () => {
  const { folder, sql, locationOf } = await scratchLake();
  await sql('CREATE TABLE t (id INT, part STRING) PARTITIONED BY (part)');
  for (let id = 1; id <= 21; id++) {
    await sql(id === 15 ? 'DELETE FROM t WHERE id = 3' : 'INSERT INTO t VALUES (:id, :part)', {
      id,
      part: `a/${id % 2} %`,
    });
  }
  const location = await locationOf('t');
  for (let version = 0; version < 20; version++) rmSync(commitPath(location, version));

  const reopened = await Lakehouse.open(folder);
  const { rows } = await reopened.sql(
    "SELECT part, count(*) AS n FROM t WHERE id > 1 AND part = 'a/1 %' GROUP BY part",
  );
  await reopened.close();
  expect(rows).toEqual([{ part: 'a/1 %', n: 8n }]);
});

test('nested values survive a write', async () => {
  const { sql } = await scratchLake();
  const rows =
    await sql(`CREATE TABLE t AS SELECT array(named_struct('a', 1.50), NULL) AS list, map('k', DATE'2024-02-29') AS dates,
    TIMESTAMP'2024-01-01 00:00:00.123456' AS at, 'a string that is too long to be inlined' AS text; SELECT * FROM t`);
  expect(rows).toEqual([
    {
      list: [{ a: '1.50' }, null],
      dates: new Map([['k', '2024-02-29']]),
      at: '2024-01-01T00:00:00.123456Z',
      text: 'a string that is too long to be inlined',
    },
  ]);
});

test('a batch with one bad row is refused whole', async () => {
  const { sql, values } = await scratchLake();
  await sql('CREATE TABLE t (id INT NOT NULL)');
  expect(await failure(sql('INSERT INTO t VALUES (1), (NULL)'))).toMatchObject({
    code: 'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
  });
  expect(await values('SELECT count(*) FROM t')).toEqual([[0n]]);
});

test('a failure late in a long result is not taken for its end', async () => {
  const { sql } = await scratchLake();
  expect(await failure(sql('SELECT CAST(id * 1000 AS INT) FROM range(3000000)'))).toMatchObject({
    code: 'CAST_OVERFLOW',
  });
});

test('joins, subqueries and common tables work together', async () => {
  const { values } = await scratchLake();
  expect(
    await values(`WITH w AS (SELECT * FROM VALUES (1, 'x'), (2, 'y'), (3, 'y') AS t(id, tag))
      SELECT tag, sum(id) AS total FROM w JOIN (SELECT id FROM range(5)) USING (id)
      WHERE id IN (SELECT id FROM w) AND EXISTS (SELECT 1 FROM w o WHERE o.id >= w.id)
      GROUP BY tag HAVING total > 0 ORDER BY total DESC`),
  ).toEqual([
    ['y', 5n],
    ['x', 1n],
  ]);
});

test('a notebook cell may start with %sql', async () => {
  const { values } = await scratchLake();
  expect(await values('%sql\nSELECT 7 %sql FROM (SELECT 4 AS sql)')).toEqual([[3]]);
});
