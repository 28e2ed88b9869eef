import { expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';

test('EXPLAIN of a write shows the files that it would read, and writes nothing', async () => {
  const { sql, values } = await scratchLake();
  await sql('CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM range(9)');
  const plan = async (statement) => (await sql(`EXPLAIN ${statement}`))[0].plan;
  expect(await plan('UPDATE t u SET id = 0 WHERE u.p = 1')).toMatch(
    /^UpdateCommand hive_metastore.default.t$.*Files read: 1 of 3/ms,
  );
  expect(await plan('INSERT INTO t SELECT * FROM t WHERE p > 0')).toMatch(
    /AppendData.*Files read: 2 of 3/s,
  );
  expect(
    await plan('MERGE INTO t USING range(3) s ON t.id = s.id WHEN MATCHED THEN DELETE'),
  ).toMatch(/MergeIntoCommand.*Range/s);
  expect(await plan('EXTENDED SELECT * FROM t WHERE p = 2')).toContain(
    "== Parsed Logical Plan ==\n'Project [*]\n+- 'Filter ('p = 2)\n   +- 'UnresolvedRelation [t]\n",
  );
  expect(await values('DESCRIBE HISTORY t')).toHaveLength(1);
});

test('DESCRIBE shows the clustering columns, or one column', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    "CREATE TABLE t (id INT COMMENT 'key', s STRUCT<a: DATE>) CLUSTER BY (s.a); REFRESH TABLE t",
  );
  expect((await values('DESCRIBE t')).slice(2)).toEqual([
    ['# Clustering Information', '', ''],
    ['# col_name', 'data_type', 'comment'],
    ['s.a', 'date', null],
  ]);
  expect(await values('DESCRIBE t ID')).toEqual([
    ['col_name', 'id'],
    ['data_type', 'int'],
    ['comment', 'key'],
  ]);
});

test('a quoted word is a path to history and detail, even beside a schema named delta', async () => {
  const { sql } = await scratchLake();
  await sql('CREATE SCHEMA delta; CREATE TABLE delta.events (id INT)');
  for (const described of ["DESCRIBE HISTORY 'events'", "DESCRIBE DETAIL 'events'"]) {
    const { code } = await failure(sql(described));
    expect((await failure(sql(`SELECT * FROM (${described})`))).code).toBe(code);
  }
});

test('history and detail can be queried like tables', async () => {
  const { sql, values } = await scratchLake();
  await sql('CREATE TABLE t AS SELECT id FROM range(3); DELETE FROM t WHERE id = 1');
  expect(await sql('SELECT * FROM (DESCRIBE HISTORY t)')).toEqual(await sql('DESCRIBE HISTORY t'));
  expect(await sql('SELECT * FROM (DESCRIBE DETAIL t)')).toEqual(await sql('DESCRIBE DETAIL t'));
  expect(
    await values(
      "SELECT h.version, operationMetrics['numDeletedRows'] FROM (DESC HISTORY t LIMIT 1) h",
    ),
  ).toEqual([[1n, '1']]);
});

test('SHOW PARTITIONS takes the values of some partition columns', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    'CREATE TABLE t PARTITIONED BY (a, b) AS SELECT id, int(id % 2) AS a, int(id % 3) AS b FROM range(12)',
  );
  expect(await values('SHOW PARTITIONS t PARTITION (b = 2)')).toEqual([
    [0, 2],
    [1, 2],
  ]);
  expect((await failure(sql('SHOW PARTITIONS t PARTITION (id = 2)'))).code).toBe(
    'DELTA_SHOW_PARTITION_IN_NON_PARTITIONED_COLUMN',
  );
});

test('a schema and the functions can be described', async () => {
  const { sql, values } = await scratchLake();
  await sql("CREATE SCHEMA sales WITH DBPROPERTIES (team = 'north') COMMENT 'Tills'");
  expect(await values('DESCRIBE DATABASE EXTENDED sales')).toEqual([
    ['Catalog Name', 'hive_metastore'],
    ['Namespace Name', 'sales'],
    ['Comment', 'Tills'],
    ['Properties', '((team,north))'],
  ]);
  await sql('CREATE TABLE sales.tills (id INT); DROP TABLE IF EXISTS delta.`dbfs:/nothing`');
  expect(await values('SHOW COLUMNS IN tills IN sales')).toEqual([['id']]);
  expect(await values('DESCRIBE SCHEMA default')).toHaveLength(3);
  expect(await values("SHOW FUNCTIONS LIKE 'to_js*|abs'")).toEqual([['abs'], ['to_json']]);
});

test('a statement that Silt lacks is refused by name', async () => {
  const { sql, values } = await scratchLake();
  const refusals = {
    'ANALYZE TABLE t COMPUTE STATISTICS': 'Silt has no ANALYZE TABLE',
    'CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1': 'Silt has no CREATE MATERIALIZED VIEW',
    "CREATE SCHEMA s LOCATION '/data'": 'Silt has no LOCATION for a schema',
    "CREATE TEMP VIEW v USING csv OPTIONS (path 'a.csv')": 'read_files',
    'SET VAR least = 1': 'Silt has no SET VAR',
    'CREATE INDEX i ON t (id)': "at 'INDEX': expected TABLE, VIEW",
  };
  for (const [statement, message] of Object.entries(refusals))
    expect((await failure(sql(statement))).message).toContain(message);
  expect(await values('SET var.city = Oslo')).toEqual([['var.city', 'Oslo']]);
});

test('REPLACE TABLE needs a table to replace, with CLONE too', async () => {
  const { sql } = await scratchLake();
  await sql('CREATE TABLE t (id INT)');
  for (const rest of ['(id INT)', 'CLONE t'])
    expect((await failure(sql(`REPLACE TABLE u ${rest}`))).code).toBe('TABLE_OR_VIEW_NOT_FOUND');
});
