import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { lakeWith } from './support.js';

const NOT_NULL = 'DELTA_NOT_NULL_CONSTRAINT_VIOLATED';
const VIOLATED = 'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES';

test('NOT NULL holds in struct fields and partition columns, where an empty string is NULL', async () => {
  const { sql, refuses, values, newest } = await lakeWith(
    'CREATE TABLE t (s STRUCT<a: INT NOT NULL>, p STRING NOT NULL, q STRING) PARTITIONED BY (p, q)',
  );
  await refuses(
    "INSERT INTO t VALUES (struct(1), 'x', 'y'), (struct(NULL), 'x', 'bad')",
    NOT_NULL,
    'NULL in s.a, which is NOT NULL: s = {null}, p = x, q = bad',
  );
  await refuses("INSERT INTO t VALUES (NULL, 'x', 'y')", NOT_NULL, 's.a');
  await refuses("INSERT INTO t VALUES (struct(1), NULL, 'y')", NOT_NULL);
  await refuses("INSERT INTO t VALUES (struct(1), '', 'y')", NOT_NULL, 'empty');
  await sql("INSERT INTO t VALUES (struct(1), 'x', ''), (struct(1), 'x', NULL)");
  expect(await values('SELECT q FROM t')).toEqual([[null], [null]]);
  expect(newest('add').partitionValues).toEqual({ p: 'x', q: null });
});

test("another writer's invariants and required elements are obeyed", async () => {
  const { sql, refuses, commit, newest, fields, rows } = await lakeWith(
    'CREATE TABLE t (a INT, l ARRAY<INT>, m MAP<INT, STRUCT<x: INT>>)',
  );
  const [a, l, m] = fields();
  a.metadata['delta.invariants'] = JSON.stringify({ expression: { expression: 'a > 3' } });
  l.type.containsNull = false;
  m.type.valueType.fields[0].nullable = false;
  commit({
    metaData: {
      ...newest('metaData'),
      schemaString: JSON.stringify({ type: 'struct', fields: [a, l, m] }),
    },
  });
  await refuses('INSERT INTO t (a) VALUES (3)', VIOLATED, 'a > 3');
  await refuses('INSERT INTO t (a, l) VALUES (4, array(1, NULL))', NOT_NULL, 'l.element');
  await refuses('INSERT INTO t (a, m) VALUES (4, map(1, struct(NULL)))', NOT_NULL, 'm.value');
  await sql('INSERT INTO t VALUES (4, NULL, map(1, NULL)), (5, array(1), NULL)');
  expect(await rows()).toHaveLength(2);
});

test('a CHECK constraint refuses NULL, is checked against stored rows, and pins its columns', async () => {
  const { sql, refuses, rows } =
    await lakeWith(`CREATE TABLE t (x INT, s STRUCT<a: INT, b: INT>) TBLPROPERTIES (delta.columnMapping.mode = 'name', delta.enableTypeWidening = true);
    INSERT INTO t VALUES (1, struct(1, 1)), (7, struct(1, 1))`);
  await refuses(
    'ALTER TABLE t ADD CONSTRAINT small CHECK (x < 5)',
    'DELTA_NEW_CHECK_CONSTRAINT_VIOLATION',
    'x = 7',
  );
  await sql('ALTER TABLE t ADD CONSTRAINT Positive CHECK (x > 0 AND s.a > 0)');
  await refuses(
    'INSERT INTO t VALUES (2, struct(1, 1)), (NULL, struct(1, 1))',
    VIOLATED,
    'positive (x > 0 AND s.a > 0): x = NULL',
  );
  await refuses('UPDATE t SET x = x - 1', VIOLATED, 'x = 0');
  await refuses(
    'ALTER TABLE t ADD CONSTRAINT POSITIVE CHECK (true)',
    'DELTA_CONSTRAINT_ALREADY_EXISTS',
  );
  await refuses(
    "ALTER TABLE t SET TBLPROPERTIES ('delta.constraints.c' = 'x > 9')",
    'DELTA_ADD_CONSTRAINTS',
  );
  for (const change of [
    'RENAME COLUMN x TO y',
    'DROP COLUMN x',
    'DROP COLUMN s.a',
    'RENAME COLUMN s TO z',
  ])
    await refuses(
      `ALTER TABLE t ${change}`,
      'DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE',
      'positive',
    );
  await refuses('ALTER TABLE t ALTER x TYPE BIGINT', 'DELTA_CONSTRAINT_DATA_TYPE_MISMATCH');
  await refuses(
    'ALTER TABLE t DROP CONSTRAINT other',
    'DELTA_CONSTRAINT_DOES_NOT_EXIST',
    'positive',
  );
  await sql(
    'ALTER TABLE t DROP COLUMN s.b; ALTER TABLE t DROP CONSTRAINT positive; UPDATE t SET x = x - 1',
  );
  expect(await rows()).toEqual([
    [0, { a: 1 }],
    [6, { a: 1 }],
  ]);
});

test('an append-only table refuses every way of removing rows', async () => {
  const { refuses } = await lakeWith(
    'CREATE TABLE t (a INT) TBLPROPERTIES (delta.appendOnly = true); INSERT INTO t VALUES (1)',
  );
  for (const statement of [
    'INSERT OVERWRITE t VALUES (2)',
    'INSERT INTO t REPLACE WHERE a = 1 VALUES (1)',
    'CREATE OR REPLACE TABLE t (b INT)',
    'DELETE FROM t',
  ])
    await refuses(statement, 'DELTA_CANNOT_MODIFY_APPEND_ONLY');
});

test('a generated column follows its inputs, and takes no other value', async () => {
  const { sql, refuses, rows, values } = await lakeWith(
    'CREATE TABLE t (a DOUBLE, b DOUBLE GENERATED ALWAYS AS (a * 2))',
  );
  await sql(
    'INSERT INTO t (a) VALUES (1); INSERT INTO t VALUES (2, 4); INSERT INTO t VALUES (3, DEFAULT); UPDATE t SET a = 5 WHERE a = 1',
  );
  expect(await rows()).toEqual([
    [2, 4],
    [3, 6],
    [5, 10],
  ]);
  await refuses('INSERT INTO t VALUES (1, 3)', VIOLATED, 'a * 2');
  await refuses('UPDATE t SET b = 0', VIOLATED);
  await sql('INSERT INTO t (a) SELECT rand() FROM range(9); UPDATE t SET a = rand()');
  expect(await values('SELECT count(*) FROM t WHERE b = a * 2')).toEqual([[12n]]);
});

test('identity values keep every digit, skip given ones after a sync, and never repeat', async () => {
  const { sql, refuses, values } = await lakeWith(`CREATE TABLE t (
    v INT, id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 9007199254740993), down BIGINT GENERATED BY DEFAULT AS IDENTITY (START WITH 0 INCREMENT BY -10))`);
  await sql(`INSERT INTO t (v) VALUES (1), (2); INSERT INTO t (v, down) VALUES (3, -35); ALTER TABLE t ALTER COLUMN down SYNC IDENTITY;
    MERGE INTO t USING (SELECT 4 AS v) s ON t.v = s.v WHEN NOT MATCHED THEN INSERT (v) VALUES (s.v); INSERT INTO t VALUES (5, DEFAULT, DEFAULT)`);
  expect(await values('SELECT id - 9007199254740993, down FROM t ORDER BY v')).toEqual([
    [0n, 0n],
    [1n, -10n],
    [2n, -35n],
    [3n, -50n],
    [4n, -60n],
  ]);
  await refuses(
    'INSERT INTO t (v, id) VALUES (1, 1)',
    'DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED',
  );
  await refuses('UPDATE t SET down = 1', 'DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED');
});

test('an identity column that runs out of values fails', async () => {
  const { refuses } = await lakeWith(
    'CREATE TABLE t (v INT, id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 9223372036854775807)); INSERT INTO t (v) VALUES (1)',
  );
  await refuses('INSERT INTO t (v) VALUES (2)', 'ARITHMETIC_OVERFLOW');
});

test('racing writers never share identity values', async () => {
  const { folder, values } = await lakeWith(
    'CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, v BIGINT)',
  );
  const writers = await Promise.all([1, 2, 3].map(() => Lakehouse.open(folder)));
  await Promise.all(
    writers.map((writer) =>
      writer.sql('INSERT INTO t (v) SELECT id FROM range(100)').finally(() => writer.close()),
    ),
  );
  expect(await values('SELECT count(*), count(DISTINCT id) FROM t')).toEqual([[300n, 300n]]);
});

test('CHAR and VARCHAR lengths count characters, at any depth', async () => {
  const { sql, refuses, rows, fields } = await lakeWith(
    'CREATE TABLE t (v VARCHAR(2), c CHAR(3), l ARRAY<STRUCT<x: VARCHAR(1)>>, CHECK (c IS NULL OR c = "a"))',
  );
  expect(fields()[0]).toMatchObject({
    type: 'string',
    metadata: { __CHAR_VARCHAR_TYPE_STRING: 'varchar(2)' },
  });
  await sql("INSERT INTO t VALUES ('😀😀', 'a', array(struct('x')))");
  expect(await rows()).toEqual([['😀😀', 'a  ', [{ x: 'x' }]]]);
  for (const statement of [
    "INSERT INTO t (v) VALUES ('abc')",
    'INSERT INTO t (c) SELECT 1234',
    "INSERT INTO t (l) VALUES (array(struct('ab')))",
    "UPDATE t SET v = 'ab '",
  ])
    await refuses(statement, 'DELTA_EXCEED_CHAR_VARCHAR_LIMIT');
  await refuses(
    'ALTER TABLE t ALTER v TYPE VARCHAR(1)',
    'DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP',
  );
  await sql(
    "ALTER TABLE t ALTER v TYPE VARCHAR(3), l.element.x TYPE STRING; INSERT INTO t VALUES ('abc', NULL, array(struct('long')))",
  );
  expect(fields()[2].metadata).toEqual({});
});

test('expectations count, drop or refuse, and history has the counts', async () => {
  const { sql, refuses, rows, newest } =
    await lakeWith(`CREATE TABLE t (id INT, price INT, CONSTRAINT cheap EXPECT (price < 100),
    CONSTRAINT keyed EXPECT (id IS NOT NULL) ON VIOLATION FAIL UPDATE); INSERT INTO t VALUES (1, -1);
    ALTER TABLE t ADD CONSTRAINT priced EXPECT (price > 0) ON VIOLATION DROP ROW`);
  const metrics = () => newest('commitInfo').operationMetrics;
  expect(newest('metaData').configuration['delta.constraints.keyed']).toBe('id IS NOT NULL');
  await refuses('INSERT INTO t VALUES (NULL, 1)', VIOLATED, 'keyed');
  await sql('INSERT INTO t VALUES (2, 500), (3, 0), (4, NULL), (5, 5)');
  expect(metrics()).toMatchObject({
    numOutputRows: '2',
    numDroppedRows: '2',
    'expectation.cheap.numFailedRows': '2',
    'expectation.priced.numFailedRows': '2',
  });
  await sql('INSERT INTO t VALUES (6, 0)');
  expect(metrics()).toMatchObject({ numOutputRows: '0', numDroppedRows: '1' });
  await sql(
    'MERGE INTO t USING (VALUES (5, 6), (7, 0), (8, 8)) s(id, price) ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *',
  );
  expect(metrics()).toMatchObject({ numDroppedRows: '1' });
  await refuses('UPDATE t SET price = 0 WHERE id = 5', VIOLATED, 'priced');
  await sql('OPTIMIZE t; UPDATE t SET price = 9 WHERE id = 8; DELETE FROM t WHERE id = 2');
  expect(await rows()).toEqual([
    [1, -1],
    [5, 6],
    [8, 9],
  ]);
});

test('CHAR values are padded as they are read and compared, whoever stored them', async () => {
  const { sql, values, commit, newest, fields } = await lakeWith(
    "CREATE TABLE t (c STRING, p STRING) PARTITIONED BY (p); INSERT INTO t VALUES ('a', 'x')",
  );
  const declared = fields().map((field) => ({
    ...field,
    metadata: { __CHAR_VARCHAR_TYPE_STRING: 'char(3)' },
  }));
  commit({
    metaData: {
      ...newest('metaData'),
      schemaString: JSON.stringify({ type: 'struct', fields: declared }),
    },
  });
  await sql("INSERT INTO t VALUES ('a', 'x'), ('b', 'y')");
  expect(await values("SELECT * FROM t WHERE c = 'a' AND p IN ('x')")).toEqual([
    ['a  ', 'x  '],
    ['a  ', 'x  '],
  ]);
  await sql(
    "INSERT OVERWRITE t PARTITION (p = 'x') VALUES ('c'); UPDATE t SET c = 'd' WHERE c = 'b'",
  );
  expect(await values('SELECT c FROM t ORDER BY c')).toEqual([['c  '], ['d  ']]);
});

test('a value that only raises an error is not stored as NULL', async () => {
  const { sql, refuses, rows } = await lakeWith(
    'CREATE TABLE t AS SELECT 1 AS id, array(1) AS list',
  );
  for (const statement of [
    "INSERT INTO t SELECT raise_error('no'), NULL",
    "INSERT INTO t VALUES (2, raise_error('no'))",
    'UPDATE t SET id = assert_true(id > 1)',
    "MERGE INTO t USING (SELECT 1) ON true WHEN MATCHED THEN UPDATE SET list = raise_error('no')",
  ])
    await refuses(statement, 'USER_RAISED_EXCEPTION');
  await sql('UPDATE t SET list = assert_true(id = 1)');
  expect(await rows()).toEqual([[1, null]]);
});
