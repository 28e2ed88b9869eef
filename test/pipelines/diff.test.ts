import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { silt } from '../support/cli.js';
import { commitPath, failure, scratchLake } from '../support/lake.js';

const MAPPED =
  "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = true)";

test.each([false, true])(
  'any two versions differ as their rows do (deletion vectors: %s)',
  async (vectors) => {
    const { sql, values } = await scratchLake();
    await sql(`CREATE TABLE t (id INT, v STRING, p INT) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = ${vectors});
    INSERT INTO t SELECT int(id % 7), nullif(string(id % 3), '0'), int(id % 2) FROM range(90);
    DELETE FROM t WHERE id = 3;
    UPDATE t SET v = 'x' WHERE id = 4;
    INSERT INTO t VALUES (3, NULL, 1), (3, NULL, 1);
    OPTIMIZE t;
    RESTORE t VERSION AS OF 2`);
    const texts = async (query) => (await values(query)).map((row) => JSON.stringify(row)).sort();
    for (const [from, to] of [
      [0, 6],
      [1, 2],
      [2, 1],
      [2, 3],
      [1, 4],
      [3, 5],
      [6, 1],
      [5, 6],
      [3, 3],
    ]) {
      const only = (a, b, type) =>
        `SELECT *, '${type}' FROM (SELECT * FROM t VERSION AS OF ${a} EXCEPT ALL SELECT * FROM t VERSION AS OF ${b})`;
      expect(await texts(`SELECT * FROM table_diff('t', ${from}, ${to})`)).toEqual(
        await texts(`${only(from, to, 'delete')} UNION ALL ${only(to, from, 'insert')}`),
      );
    }
    expect(await values("SELECT * FROM table_diff('t', 4, 5)")).toEqual([]);
    expect(await values("SELECT count(*) FROM table_diff('t', 0, 1)")).toEqual([[90n]]);
  },
);

test('a key pairs updates, and one that repeats is refused', async () => {
  const { lake, sql, values, folder } = await scratchLake();
  await sql(`CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (2, 'b'), (NULL, 'n'), (4, 'd') AS v(id, name);
    INSERT OVERWRITE t VALUES (1, 'z'), (NULL, 'm'), (3, 'c'), (4, 'd');
    INSERT INTO t VALUES (1, 'y')`);
  const expected = [
    [null, 'n', 'update_preimage'],
    [null, 'm', 'update_postimage'],
    [1, 'a', 'update_preimage'],
    [1, 'z', 'update_postimage'],
    [2, 'b', 'delete'],
    [3, 'c', 'insert'],
  ];
  expect(await values("SELECT * FROM table_diff('t', 0, 1, key => 'ID')")).toEqual(expected);
  expect(
    (await (await lake.table('t', { version: 1 })).diff({ from: 0, key: 'id' }).toArray()).map(
      Object.values,
    ),
  ).toEqual(expected);
  const { stdout } = await silt(folder, ['diff', 't', '0', '1', '--key', 'id', '--format', 'json']);
  expect(JSON.parse(stdout).map(Object.values)).toEqual(expected);
  expect(await failure(sql("SELECT * FROM table_diff('t', 0, key => 'id')"))).toMatchObject({
    code: 'DIFF_KEY_NOT_UNIQUE',
    message: expect.stringContaining('{"id":1}'),
  });
  expect(
    await values("SELECT count(*) FROM table_diff('t', 0, key => array('id', 'name'))"),
  ).toEqual([[7n]]);
});

test('times stand for the versions that were current', async () => {
  const { lake, sql, values } = await scratchLake();
  await sql('CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)');
  const table = await lake.table('t');
  const [, second, first] = (await table.history()).map(({ timestamp }) => timestamp);
  expect(
    await values('SELECT * FROM table_diff(:t, :a, :b)', {
      t: table.location,
      a: first,
      b: second,
    }),
  ).toEqual([[2, 'insert']]);
  expect(await table.diff({ from: new Date(Date.now() + 1000), to: second }).toArray()).toEqual([
    { id: 3, _change_type: 'delete' },
  ]);
});

test('only the files that differ are read', async () => {
  const { sql, values, locationOf, actionsOf } = await scratchLake();
  await sql(
    'CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2); UPDATE t SET id = 3 WHERE id = 2',
  );
  rmSync(`${await locationOf('t')}/${(await actionsOf('t', 0)).find(({ add }) => add).add.path}`);
  expect(await values("SELECT * FROM table_diff('t', 1, 2)")).toEqual([
    [2, 'delete'],
    [3, 'insert'],
  ]);
});

test('maps, variants, NaN and nested values compare by content', async () => {
  const { sql, values } = await scratchLake();
  const row = (id, map, json) =>
    `SELECT ${id} AS id, ${map} AS m, array(named_struct('m', ${map}, 'v', parse_json('${json}')), NULL) AS a, parse_json('${json}') AS v, double('NaN') AS d, X'00' AS b`;
  const [ab, ba] = ["map('a', 1, 'b', NULL)", "map('b', NULL, 'a', 1)"];
  await sql(`CREATE TABLE t AS ${row(1, ab, '{"x":1,"y":2}')} UNION ALL ${row(2, ab, '1')} UNION ALL ${row(3, ab, '1')};
    INSERT OVERWRITE t ${row(1, ba, '{"y":2,"x":1}')} UNION ALL ${row(2, "map('a', 1)", '1')} UNION ALL ${row(3, ab, '"1"')}`);
  expect(
    await values(
      "SELECT id, size(m), to_json(v), _change_type FROM table_diff('t', 0, 1, key => 'id')",
    ),
  ).toEqual([
    [2, 2, '1', 'update_preimage'],
    [2, 1, '1', 'update_postimage'],
    [3, 2, '1', 'update_preimage'],
    [3, 2, '"1"', 'update_postimage'],
  ]);
  expect(await values("SELECT count(*) FROM table_diff('t', 0, 1, key => 'm, id')")).toEqual([
    [4n],
  ]);
});

test('added, renamed, widened and dropped columns change no row', async () => {
  const { sql } = await scratchLake();
  await sql(`CREATE TABLE t ${MAPPED} AS SELECT * FROM VALUES (1, 'a', 0), (2, 'b', 0) AS v(id, name, old);
    ALTER TABLE t ADD COLUMN extra INT; ALTER TABLE t RENAME COLUMN name TO label;
    ALTER TABLE t ALTER COLUMN id TYPE BIGINT; ALTER TABLE t DROP COLUMN old;
    UPDATE t SET extra = 5 WHERE id = 2`);
  expect(await sql("SELECT * FROM table_diff('t', 5, 0)")).toEqual([
    { id: 2n, label: 'b', extra: 5, _change_type: 'delete' },
    { id: 2n, label: 'b', extra: null, _change_type: 'insert' },
  ]);
});

test('a column that was dropped and added again differs in rows that no commit touched', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    `CREATE TABLE t ${MAPPED} AS SELECT 1 AS id, 'a' AS name; ALTER TABLE t DROP COLUMN name; ALTER TABLE t ADD COLUMN name STRING`,
  );
  expect(await values("SELECT * FROM table_diff('t', 0)")).toEqual([
    [1, 'a', 'delete'],
    [1, null, 'insert'],
  ]);
});

test('a replaced table is compared by column name, or refused by name', async () => {
  const { sql, values } = await scratchLake();
  await sql(`CREATE TABLE t AS SELECT * FROM VALUES (1, NULL), (2, 'b') AS v(id, name);
    CREATE OR REPLACE TABLE t PARTITIONED BY (id) AS SELECT * FROM VALUES (1L, NULL), (2L, 7) AS v(id, n);
    CREATE OR REPLACE TABLE t AS SELECT 'x' AS id`);
  expect(await values("SELECT * FROM table_diff('t', 0, 1)")).toEqual([
    [2n, null, 'b', 'delete'],
    [2n, 7, null, 'insert'],
  ]);
  expect(await failure(sql("SELECT * FROM table_diff('t', 0, 2)"))).toMatchObject({
    code: 'DIFF_INCOMPATIBLE_SCHEMA_CHANGE',
    message: expect.stringContaining('id changed from int to string'),
  });
});

test('a commit that claims to change no data is not taken at its word', async () => {
  const { sql, values, locationOf, folder } = await scratchLake();
  await sql('CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2)');
  const commit = commitPath(await locationOf('t'), 1);
  writeFileSync(
    commit,
    readFileSync(commit, 'utf8').replace('"dataChange":true', '"dataChange":false'),
  );
  expect(await values(`SELECT * FROM table_diff('${folder}/default.db/t', 0, 1)`)).toEqual([
    [2, 'insert'],
  ]);
});

test.each([
  ["'t'", 'INCORRECT_NUMBER_OF_ARGUMENTS'],
  ["'t', 0, keys => 'id'", 'INCORRECT_NUMBER_OF_ARGUMENTS'],
  ["'t', 0, 9", 'DELTA_VERSION_NOT_FOUND'],
  ["'t', -1", 'DELTA_VERSION_INVALID'],
  ["'t', 'soon'", 'INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT'],
  ["'t', 0, key => 'ids'", 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  ["'t', 0, key => 1", 'INVALID_OPTIONS'],
  ["'./nowhere', 0", 'DELTA_TABLE_NOT_FOUND'],
])('table_diff(%s) is refused', async (args, code) => {
  const { sql } = await scratchLake();
  await sql('CREATE TABLE t (id INT)');
  expect(await failure(sql(`SELECT * FROM table_diff(${args})`))).toMatchObject({ code });
});

test('a table with no columns yet has no diff', async () => {
  const { sql } = await scratchLake();
  await expect(sql("CREATE TABLE t; SELECT * FROM table_diff('t', 0)")).rejects.toMatchObject({
    code: 'DELTA_EMPTY_DATA',
  });
});
