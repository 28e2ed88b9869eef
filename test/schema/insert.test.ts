import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { DEFAULTS, lakeWith } from './support.js';

test('each cell of VALUES is converted for its own column', async () => {
  const { sql, rows, refuses } = await lakeWith(
    'CREATE TABLE t (i INT, d DATE, s STRING, n BIGINT)',
  );
  await sql(
    "INSERT INTO t VALUES (2.7, '2024-02-29', 1, 9007199254740993), ('3', DATE'2024-01-01', 'x', 1e0)",
  );
  expect(await rows()).toEqual([
    [2, '2024-02-29', '1', 9007199254740993n],
    [3, '2024-01-01', 'x', 1n],
  ]);
  await refuses(
    'INSERT INTO t (i) VALUES (1), (3000000000)',
    'CAST_OVERFLOW_IN_TABLE_INSERT',
    '3000000000',
  );
  await refuses("INSERT INTO t (d) VALUES ('2023-02-29')", 'CAST_INVALID_INPUT', '2023-02-29');
  await refuses(
    'INSERT INTO t (i) VALUES (array(1))',
    'DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION',
    'column i',
  );
  await refuses('INSERT INTO t VALUES (1)', 'INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS');
  await refuses(
    'INSERT INTO t (i) VALUES (1, 2)',
    'INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS',
  );
  await refuses('INSERT INTO t (i, I) VALUES (1, 2)', 'COLUMN_ALREADY_EXISTS');
  await refuses(
    'INSERT INTO t BY NAME SELECT 1 AS z',
    'DELTA_METADATA_MISMATCH',
    'SCHEMA EVOLUTION',
  );
});

test('struct fields go by position, or by name with BY NAME', async () => {
  const { sql, rows, refuses } = await lakeWith(
    'CREATE TABLE t (id INT, s STRUCT<a: INT, b: BIGINT>, l ARRAY<STRUCT<a: INT, b: INT>>, m MAP<STRING, STRUCT<a: INT, b: INT>>)',
  );
  const pair = "named_struct('b', 1, 'a', 2)";
  await sql(`INSERT INTO t SELECT 1, ${pair}, array(${pair}, NULL), map('k', ${pair})`);
  await sql(
    `WITH x AS (SELECT ${pair} AS s) INSERT INTO t BY NAME SELECT map('k', s) AS m, array(s, NULL) AS l, s, 2 AS ID FROM x`,
  );
  expect(await rows()).toEqual([
    [1, { a: 1, b: 2n }, [{ a: 1, b: 2 }, null], new Map([['k', { a: 1, b: 2 }]])],
    [2, { a: 2, b: 1n }, [{ a: 2, b: 1 }, null], new Map([['k', { a: 2, b: 1 }]])],
  ]);
  await refuses('INSERT INTO t (s) SELECT struct(1)', 'DELTA_INSERT_COLUMN_ARITY_MISMATCH');
});

test('a NULL struct stays NULL in a wider struct column', async () => {
  const { sql, rows } = await lakeWith('CREATE TABLE t (id INT, s STRUCT<a: BIGINT, b: INT>)');
  await sql(
    "INSERT INTO t BY NAME SELECT id, if(id = 0, NULL, named_struct('a', 1)) AS s FROM range(2)",
  );
  expect(await rows()).toEqual([
    [0, null],
    [1, { a: 1n, b: null }],
  ]);
});

test('defaults fill columns that are left out or given as DEFAULT', async () => {
  const { sql, rows } = await lakeWith(
    `CREATE TABLE t (id INT, a STRING DEFAULT upper('x'), b INT) ${DEFAULTS}`,
  );
  await sql(`INSERT INTO t (id) VALUES (1); INSERT INTO t VALUES (2, DEFAULT, DEFAULT), (3, NULL, 3);
    INSERT INTO t SELECT id, DEFAULT, 4 FROM range(4, 5); INSERT INTO t SELECT 5, default, 5 FROM (SELECT 'own' AS default);
    ALTER TABLE t ALTER b SET DEFAULT 7; ALTER TABLE t ALTER a DROP DEFAULT; INSERT INTO t (id) VALUES (6); UPDATE t SET b = DEFAULT WHERE id = 1`);
  expect(await rows()).toEqual([
    [1, 'X', 7],
    [2, 'X', null],
    [3, null, 3],
    [4, 'X', 4],
    [5, 'own', 5],
    [6, null, 7],
  ]);
});

test('schema evolution adds columns and fields, and keeps all that the table had', async () => {
  const { sql, rows, newest, fields, refuses } =
    await lakeWith(`CREATE TABLE t (id INT NOT NULL COMMENT 'key', twice INT GENERATED ALWAYS AS (id * 2), s STRUCT<a: INT>)
    COMMENT 'c' TBLPROPERTIES (k = 'v'); INSERT INTO t (id, s) VALUES (1, struct(1))`);
  const [before, oldFields] = [newest('metaData'), fields()];
  await sql(
    "INSERT WITH SCHEMA EVOLUTION INTO t BY NAME SELECT 2L AS id, named_struct('b', 'x', 'a', 2) AS s, 'n' AS note",
  );
  await sql(
    "SET spark.databricks.delta.schema.autoMerge.enabled = true; INSERT INTO t SELECT 3, 6, named_struct('x', 3, 'y', 'y', 'c', true), 'm', 1.5 AS price",
  );
  expect(await rows()).toEqual([
    [1, 2, { a: 1, b: null, c: null }, null, null],
    [2, 4, { a: 2, b: 'x', c: null }, 'n', null],
    [3, 6, { a: 3, b: 'y', c: true }, 'm', '1.5'],
  ]);
  expect({ ...newest('metaData'), schemaString: '' }).toEqual({ ...before, schemaString: '' });
  expect(fields().slice(0, 2)).toEqual(oldFields.slice(0, 2));
  await refuses(
    'INSERT INTO t BY NAME SELECT CAST(NULL AS INT) AS id, 1 AS unused',
    'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
  );
});

test('schema evolution widens types where the table allows it', async () => {
  const { sql, rows, fields } = await lakeWith(
    'CREATE TABLE t (a INT, l ARRAY<FLOAT>) TBLPROPERTIES (delta.enableTypeWidening = true); INSERT INTO t VALUES (1, array(0.5))',
  );
  await sql('INSERT WITH SCHEMA EVOLUTION INTO t VALUES (3000000000, array(1e300))');
  expect(await rows()).toEqual([
    [1n, [0.5]],
    [3000000000n, [1e300]],
  ]);
  expect(fields().map(({ metadata }) => metadata['delta.typeChanges'])).toEqual([
    [{ fromType: 'integer', toType: 'long' }],
    [{ fromType: 'float', toType: 'double', fieldPath: 'element' }],
  ]);
});

test('REPLACE WHERE replaces just those rows, and refuses a row outside them', async () => {
  const { sql, rows, refuses, values } = await lakeWith(
    'CREATE TABLE t (id INT, d INT) TBLPROPERTIES (delta.enableChangeDataFeed = true); INSERT INTO t VALUES (1, 1), (2, 2), (3, NULL)',
  );
  await refuses(
    'INSERT INTO t REPLACE WHERE d = 1 VALUES (4, 1), (5, 2)',
    'DELTA_REPLACE_WHERE_MISMATCH',
    'id = 5, d = 2',
  );
  await refuses(
    'INSERT INTO t REPLACE WHERE d = 1 VALUES (4, NULL)',
    'DELTA_REPLACE_WHERE_MISMATCH',
  );
  await sql('INSERT INTO t REPLACE WHERE d = 1 VALUES (4, 1)');
  expect(await rows()).toEqual([
    [2, 2],
    [3, null],
    [4, 1],
  ]);
  expect(await values("SELECT id, _change_type FROM table_changes('t', 2) ORDER BY id")).toEqual([
    [1, 'delete'],
    [4, 'insert'],
  ]);
});

test('an overwrite takes the whole table, the named partitions, or those that get rows', async () => {
  const { sql, values, refuses } = await lakeWith(
    "CREATE TABLE t (id INT, p STRING, q DECIMAL(4,2)) PARTITIONED BY (p, q); INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 1), (4, NULL, 1)",
  );
  const idsAfter = async (statement) =>
    (await values(`${statement}; SELECT id FROM t ORDER BY id`)).flat();
  expect(await idsAfter("INSERT OVERWRITE t PARTITION (p = 'b', q) VALUES (5, 2)")).toEqual([
    1, 2, 4, 5,
  ]);
  expect(await idsAfter("INSERT INTO t PARTITION (p = 'c', q = 1) (id) VALUES (6)")).toEqual([
    1, 2, 4, 5, 6,
  ]);
  await refuses('INSERT INTO t PARTITION (id = 1) VALUES (1, 1)', 'NON_PARTITION_COLUMN');
  await sql('SET spark.sql.sources.partitionOverwriteMode = DYNAMIC');
  expect(await idsAfter("INSERT OVERWRITE t VALUES (7, 'a', 1.0), (8, '', 1)")).toEqual([
    2, 5, 6, 7, 8,
  ]);
  expect(await idsAfter('INSERT OVERWRITE t SELECT * FROM t WHERE false')).toEqual([2, 5, 6, 7, 8]);
  await sql('SET spark.sql.sources.partitionOverwriteMode = STATIC');
  expect(await idsAfter('INSERT OVERWRITE t SELECT * FROM t WHERE id = 2')).toEqual([2]);
});

test('the library changes a schema only on request', async () => {
  const { lake, rows, newest, fields } = await lakeWith(
    "CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p); INSERT INTO t VALUES (1, 'a')",
  );
  const table = await lake.table('t');
  await expect(table.append([{ id: 2, note: 'n' }])).rejects.toThrow(/note/);
  await table.append([{ id: 2, note: 'n' }], { mergeSchema: true });
  expect(await rows()).toEqual([
    [1, 'a', null],
    [2, null, 'n'],
  ]);
  await table.overwrite([{ id: 'three', kind: 'k' }], {
    overwriteSchema: true,
    partitionBy: ['kind'],
  });
  expect([await rows(), fields()[0].type, newest('metaData').partitionColumns]).toEqual([
    [['three', 'k']],
    'string',
    ['kind'],
  ]);
});

test('a VALUES list may say DEFAULT for a generated column in some rows', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    'CREATE TABLE g (a INT, b INT GENERATED ALWAYS AS (a * 2)); INSERT INTO g VALUES (1, DEFAULT), (2, 4)',
  );
  expect(await values('SELECT * FROM g ORDER BY a')).toEqual([
    [1, 2],
    [2, 4],
  ]);
  await expect(sql('INSERT INTO g VALUES (1, DEFAULT), (2, 5)')).rejects.toMatchObject({
    code: 'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES',
  });
});
