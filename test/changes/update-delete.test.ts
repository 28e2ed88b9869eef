import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';
import { FEATURES } from './model.js';

const kinds = (actions, kind) => actions.flatMap((action) => action[kind] ?? []);

describe.each([
  ['copy-on-write', "'delta.appendOnly' = 'false'"],
  ['deletion vectors', FEATURES.vectors],
])('with %s', (_, properties) => {
  async function lakeWith(columns, rows, clauses = '') {
    const lake = await scratchLake();
    await lake.sql(
      `CREATE TABLE t (${columns}) ${clauses} TBLPROPERTIES (${properties}); INSERT INTO t VALUES ${rows}`,
    );
    return { ...lake, all: () => lake.values('SELECT * FROM t ORDER BY 1') };
  }

  test('a row for which the condition is NULL stays', async () => {
    const { sql, all } = await lakeWith('x INT', '(1), (2), (NULL)');
    expect(await sql('DELETE FROM t WHERE x = 1')).toEqual([{ num_affected_rows: 1n }]);
    expect(await sql('UPDATE t SET x = 7 WHERE x > 1')).toEqual([{ num_affected_rows: 1n }]);
    expect(await all()).toEqual([[null], [7]]);
  });

  test('values are stored by Spark’s rules, and computed only for matching rows', async () => {
    const { sql, all } = await lakeWith('x INT, y INT', '(0, 0), (1, 1)');
    expect((await failure(sql('UPDATE t SET y = 3000000000'))).code).toMatch(/CAST_OVERFLOW/);
    await sql('UPDATE t SET y = 2.7 / x WHERE x != 0');
    expect(await all()).toEqual([
      [0, 0],
      [1, 2],
    ]);
  });

  test('assignments see the old row, and reach nested fields through an alias', async () => {
    const { sql, all } = await lakeWith(
      'x INT, y INT, s STRUCT<a: INT, b: STRUCT<c: INT, d: INT>>',
      '(1, 2, struct(3, struct(4, 5)))',
    );
    await sql('UPDATE t AS a SET a.x = y, y = a.x, a.s.b.c = s.a + 10');
    expect(await all()).toEqual([[2, 1, { a: 3, b: { c: 13, d: 5 } }]]);
    expect((await failure(sql('UPDATE t SET x = 1, t.x = 2'))).code).toBe(
      'DELTA_CONFLICT_SET_COLUMN',
    );
  });

  test('subqueries and a leading WITH see the table as it was', async () => {
    const { sql, all } = await lakeWith('id INT, n INT', '(1, 10), (2, 20), (3, 30), (4, 40)');
    await sql(
      'UPDATE t SET n = (SELECT sum(o.n) FROM t o WHERE o.id <= t.id) WHERE id IN (SELECT id + 1 FROM t)',
    );
    await sql(
      'WITH top(n) AS (SELECT max(n) FROM t) DELETE FROM t WHERE EXISTS (SELECT 1 FROM top WHERE top.n = t.n)',
    );
    await sql('DELETE FROM t WHERE id NOT IN (SELECT CAST(NULL AS INT))');
    expect(await all()).toEqual([
      [1, 10],
      [2, 30],
      [3, 60],
    ]);
  });

  test('random values are drawn once', async () => {
    const { sql, values } = await lakeWith(
      'id INT, x DOUBLE, twice DOUBLE GENERATED ALWAYS AS (x * 2)',
      '(0, -1, -2)',
    );
    await sql(
      `ALTER TABLE t SET TBLPROPERTIES (${FEATURES.feed}); INSERT INTO t (id, x) SELECT id, -1 FROM range(1, 200)`,
    );
    const [{ num_affected_rows: count }] = await sql('UPDATE t SET x = rand() WHERE rand() < 0.5');
    const changed = await values('SELECT id, x FROM t WHERE x >= 0 AND twice = x * 2 ORDER BY id');
    expect(changed).toHaveLength(Number(count));
    expect(
      await values(
        "SELECT id, x FROM table_changes('t', 4) WHERE _change_type = 'update_postimage' ORDER BY id",
      ),
    ).toEqual(changed);
  });

  test('an update moves a row to another partition', async () => {
    const { sql, values } = await lakeWith(
      'id INT, p STRING',
      "(1, 'a'), (2, 'a'), (3, 'a'), (4, 'b')",
      'PARTITIONED BY (p)',
    );
    await sql("UPDATE t SET p = CASE id WHEN 1 THEN 'b' WHEN 2 THEN '' ELSE p END WHERE id < 4");
    expect(await values('SELECT * FROM t ORDER BY id')).toEqual([
      [1, 'b'],
      [2, null],
      [3, 'a'],
      [4, 'b'],
    ]);
  });

  test('updated rows must meet the rules', async () => {
    const { sql, all } = await lakeWith('x INT NOT NULL, y INT', '(1, 5), (2, 5)');
    await sql('ALTER TABLE t ADD CONSTRAINT ordered CHECK (x < y)');
    expect((await failure(sql('UPDATE t SET x = NULL WHERE x = 2'))).code).toBe(
      'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
    );
    expect((await failure(sql('UPDATE t SET y = 2'))).code).toBe(
      'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES',
    );
    expect((await failure(sql('UPDATE t SET y = (SELECT 2)'))).code).toBe(
      'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES',
    );
    await sql('UPDATE t SET y = 2 WHERE x = 1');
    expect(await all()).toEqual([
      [1, 2],
      [2, 5],
    ]);
  });

  test('row ids tell equal rows apart', async () => {
    const { sql, all } = await lakeWith('x INT', '(1), (1), (2), (2), (2)');
    await sql(
      `ALTER TABLE t SET TBLPROPERTIES (${FEATURES.tracking}); DELETE FROM t WHERE _metadata.row_id NOT IN (SELECT max(_metadata.row_id) FROM t GROUP BY x)`,
    );
    await sql('UPDATE t SET x = 10 * x + _metadata.row_id');
    expect(await all()).toEqual([[11], [24]]);
  });

  test('a condition never fails on a deleted row', async () => {
    const { sql, all } = await lakeWith('x INT', '(0), (1), (2), (5)');
    await sql(
      'DELETE FROM t WHERE x = 0; UPDATE t SET x = 7 WHERE 10 / x = 2; DELETE FROM t WHERE 10 / x = 5',
    );
    await sql(
      'MERGE INTO t USING VALUES (10) s(y) ON 10 / t.x = s.y WHEN MATCHED THEN UPDATE SET x = 3',
    );
    expect(await all()).toEqual([[3], [7]]);
  });

  test('an update of every row leaves deleted rows deleted, and counts the rest', async () => {
    const { sql, values, all } = await lakeWith('x INT', '(1), (2), (3)');
    await sql('DELETE FROM t WHERE x = 2');
    expect(await values('UPDATE t SET x = -x')).toEqual([[2n]]);
    expect(await all()).toEqual([[-3], [-1]]);
  });

  test('runs of changed rows may start and end anywhere', async () => {
    const { sql, values } = await scratchLake();
    await sql(`CREATE TABLE t TBLPROPERTIES (${properties}) AS SELECT id FROM range(40000)`);
    const where = 'id % 31 = 0 OR id BETWEEN 8000 AND 24575 OR id IN (32767, 32768) OR id > 39990';
    await sql(`DELETE FROM t WHERE ${where}`);
    const left = (from) => values(`SELECT count(*), sum(id), sum(id * id) FROM ${from}`);
    expect(await left('t')).toEqual(await left(`range(40000) WHERE NOT (${where})`));
  });

  test('positions count from the start of a file, whatever a filter skips', async () => {
    const { sql, values } = await lakeWith('id BIGINT', '(-1)');
    await sql('INSERT INTO t SELECT * FROM range(300000); DELETE FROM t WHERE id = 299990');
    expect(await values('SELECT id FROM range(300000) EXCEPT SELECT id FROM t')).toEqual([
      [299990n],
    ]);
  });
});

test('only files with matching rows are rewritten, each to its own file and in its own order', async () => {
  const { sql, values, actionsOf } = await scratchLake();
  await sql('CREATE TABLE t (id BIGINT, n INT)');
  for (const file of [0, 1, 2])
    await sql(`INSERT INTO t SELECT ${file * 100 + 99} - id, 0 FROM range(100)`);
  await sql('UPDATE t SET n = 1 WHERE id IN (SELECT 5 UNION SELECT 250)');
  const actions = await actionsOf('t', 4);
  expect(
    kinds(actions, 'add')
      .map(({ stats }) => JSON.parse(stats).minValues.id)
      .sort(),
  ).toEqual([0, 200]);
  expect(actions[0].commitInfo.operationMetrics).toMatchObject({
    numUpdatedRows: '2',
    numCopiedRows: '198',
    numAddedFiles: '2',
    numRemovedFiles: '2',
  });
  expect(await values('SELECT DISTINCT id % 100 + _metadata.row_index FROM t')).toEqual([[99n]]);
});

test('deleting partitions or everything reads no data', async () => {
  const { sql, values, locationOf } = await scratchLake();
  await sql(
    'CREATE TABLE t (id INT, p INT) PARTITIONED BY (p); INSERT INTO t VALUES (1, 1), (2, 1), (3, 2), (4, NULL), (5, 3)',
  );
  for (const part of [1, 2]) rmSync(`${await locationOf('t')}/p=${part}`, { recursive: true });
  expect(await values('DELETE FROM t WHERE p + 1 <= 3')).toEqual([[3n]]);
  expect(await values('SELECT id FROM t ORDER BY id')).toEqual([[4], [5]]);
  rmSync(`${await locationOf('t')}/p=3`, { recursive: true });
  await sql('TRUNCATE TABLE t');
  expect(await values('SELECT * FROM t')).toEqual([]);
});

test('an append-only table refuses every way of removing rows', async () => {
  const { sql, values } = await scratchLake();
  await sql("CREATE TABLE t TBLPROPERTIES ('delta.appendOnly' = 'true') AS SELECT 1 AS id");
  const merge = 'MERGE INTO t USING VALUES (1), (2) s(id) ON t.id = s.id WHEN';
  for (const statement of [
    'UPDATE t SET id = 2',
    'DELETE FROM t',
    'TRUNCATE TABLE t',
    `${merge} MATCHED THEN DELETE`,
  ])
    expect((await failure(sql(statement))).code).toBe('DELTA_CANNOT_MODIFY_APPEND_ONLY');
  await sql(`${merge} NOT MATCHED THEN INSERT *`);
  expect(await values('SELECT * FROM t ORDER BY id')).toEqual([[1], [2]]);
});

describe('deletion vectors', () => {
  async function tenRowsLessTwo() {
    const lake = await scratchLake();
    await lake.sql(`CREATE TABLE t TBLPROPERTIES (${FEATURES.vectors}, 'delta.checkpointInterval' = '2')
      AS SELECT id, CAST('12345678901234567890.123456789' AS DECIMAL(38, 9)) AS tightBounds FROM range(1, 11);
      DELETE FROM t WHERE id = 5; DELETE FROM t WHERE id = 10`);
    return lake;
  }

  test('a new vector includes the old, and each removal repeats the one it ends', async () => {
    const { sql, values, actionsOf } = await tenRowsLessTwo();
    expect(await values('SELECT count(*), max(id) FROM t')).toEqual([[8n, 9n]]);
    await sql('DELETE FROM t WHERE id > 0');
    const [first, second, third] = await Promise.all(
      [1, 2, 3].map((version) => actionsOf('t', version)),
    );
    const [added] = kinds(second, 'add');
    expect(added.deletionVector.cardinality).toBe(2);
    expect(JSON.parse(added.stats)).toMatchObject({
      numRecords: 10,
      tightBounds: false,
      nullCount: { tightBounds: 0 },
    });
    expect(added.stats).toContain('12345678901234567890.123456789');
    expect(kinds(second, 'remove')[0].deletionVector).toEqual(
      kinds(first, 'add')[0].deletionVector,
    );
    expect(kinds(third, 'remove')[0].deletionVector).toEqual(added.deletionVector);
    expect(kinds(third, 'add')).toEqual([]);
  });

  test('rows stay deleted once vectors are switched off', async () => {
    const { sql, values, actionsOf } = await tenRowsLessTwo();
    await sql(
      "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'false'); INSERT INTO t VALUES (11, 0)",
    );
    await sql('UPDATE t SET id = -id WHERE id = 1');
    expect(
      kinds(await actionsOf('t', 5), 'add').map(({ deletionVector }) => deletionVector),
    ).toEqual([undefined]);
    await sql('OPTIMIZE t');
    expect((await values('SELECT id FROM t ORDER BY id')).flat().map(Number)).toEqual([
      -1, 2, 3, 4, 6, 7, 8, 9, 11,
    ]);
  });
});

test('a write never reaches a table that a temporary view hides', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    'CREATE TEMPORARY VIEW t AS SELECT 2 AS id; CREATE TABLE t AS SELECT id - 1 AS id FROM t',
  );
  for (const statement of [
    'DELETE FROM t',
    'UPDATE t SET id = 3',
    'INSERT OVERWRITE t VALUES (3)',
    'TRUNCATE TABLE t',
  ])
    expect((await failure(sql(statement))).code, statement).toBe(
      'EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE',
    );
  await sql('DROP TABLE t');
  expect(await values('SELECT * FROM t')).toEqual([[1]]);
});
