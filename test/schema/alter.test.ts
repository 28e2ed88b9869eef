import { expect, test } from 'vitest';
import { lakeWith, MAPPED } from './support.js';

test('columns are added, moved and described, at any depth', async () => {
  const { sql, rows, values, newest } = await lakeWith(
    "CREATE TABLE t (id INT NOT NULL, l ARRAY<STRUCT<a: INT>>, m MAP<STRING, STRUCT<a: INT>>); INSERT INTO t VALUES (1, array(struct(2)), map('k', struct(3)))",
  );
  await sql(
    "ALTER TABLE t ADD COLUMNS (note STRING COMMENT 'n' AFTER id, l.element.b DATE FIRST, m.value.c INT)",
  );
  expect(JSON.parse(newest('commitInfo').operationParameters.columns)[0]).toEqual({
    column: { name: 'note', type: 'string', nullable: true, metadata: { comment: 'n' } },
    position: 'AFTER id',
  });
  await sql(`ALTER TABLE t ALTER COLUMN m AFTER note; ALTER TABLE t ALTER id DROP NOT NULL; ALTER TABLE t CHANGE COLUMN l l ARRAY<STRUCT<b: DATE, a: INT>> COMMENT 'list';
    COMMENT ON COLUMN t.note IS NULL; COMMENT ON TABLE t IS 'about'`);
  expect(await rows()).toEqual([
    [1, null, new Map([['k', { a: 3, c: null }]]), [{ b: null, a: 2 }]],
  ]);
  expect((await values('SHOW CREATE TABLE t'))[0][0]).toContain(
    "id INT,\n  note STRING,\n  m MAP<STRING,STRUCT<a:INT,c:INT>>,\n  l ARRAY<STRUCT<b:DATE,a:INT>> COMMENT 'list')\nUSING delta\nCOMMENT 'about'",
  );
});

test('a change that the stored rows would not survive is refused', async () => {
  const { refuses, sql } = await lakeWith(
    'CREATE TABLE t (a INT, s STRUCT<x: INT>, p INT) PARTITIONED BY (p); INSERT INTO t VALUES (NULL, struct(1), 1)',
  );
  const cases = [
    ['ADD COLUMN A STRING', 'FIELD_ALREADY_EXISTS'],
    ['ADD COLUMN b INT NOT NULL', 'DELTA_OPERATION_NOT_ALLOWED'],
    [
      'ADD COLUMN b INT DEFAULT 1',
      'WRONG_COLUMN_DEFAULTS_FOR_DELTA_ALTER_TABLE_ADD_COLUMN_NOT_SUPPORTED',
    ],
    ['ADD COLUMN `b c` INT', 'DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES', 'column mapping'],
    ['ADD COLUMN a.b INT', 'DELTA_UNSUPPORTED_NESTED_FIELD_IN_OPERATION'],
    [
      'ADD COLUMN b TIMESTAMP_NTZ',
      'DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT',
      'delta.feature.timestampNtz',
    ],
    ['DROP COLUMN a', 'DELTA_UNSUPPORTED_DROP_COLUMN', 'delta.columnMapping.mode'],
    ['RENAME COLUMN a TO b', 'DELTA_UNSUPPORTED_RENAME_COLUMN'],
    [
      'ALTER a TYPE BIGINT',
      'DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP',
      'delta.enableTypeWidening',
    ],
    ['ALTER a TYPE STRING', 'DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP'],
    ['ALTER s TYPE STRUCT<y: INT>', 'DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP', 's.x'],
    ['ALTER s.y COMMENT "c"', 'FIELD_NOT_FOUND'],
    ['ALTER a SET NOT NULL', 'DELTA_NEW_NOT_NULL_VIOLATION', 'a = NULL'],
    ['ALTER a SYNC IDENTITY', 'DELTA_IDENTITY_COLUMNS_ALTER_NON_IDENTITY_COLUMN'],
    ['REPLACE COLUMNS (a INT, p INT)', 'DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP'],
    ['CLUSTER BY (a)', 'SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED'],
    [
      "SET TBLPROPERTIES (delta.columnMapping.mode = 'id')",
      'DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE',
    ],
    [
      'SET TBLPROPERTIES (delta.columnMapping.maxColumnId = 1)',
      'DELTA_CANNOT_MODIFY_TABLE_PROPERTY',
    ],
  ];
  for (const [change, code, text] of cases) await refuses(`ALTER TABLE t ${change}`, code, text);
  await sql(`ALTER TABLE t ALTER s.x SET NOT NULL; ALTER TABLE t SET ${MAPPED}`);
  await refuses('INSERT INTO t (p) VALUES (1)', 'DELTA_NOT_NULL_CONSTRAINT_VIOLATED');
  await refuses('ALTER TABLE t DROP COLUMN p', 'DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN');
  await refuses('ALTER TABLE t DROP COLUMN s.x', 'DELTA_UNSUPPORTED_DATA_TYPES');
  await refuses(
    'ALTER TABLE t REPLACE COLUMNS (b INT, s STRUCT<x: INT>, p INT)',
    'DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP',
    'RENAME',
  );
});

test('with column mapping, a renamed column keeps its values and one added again does not', async () => {
  const { sql, values, newest, fields } =
    await lakeWith(`CREATE TABLE t (a INT, c INT, s STRUCT<x: INT, y: INT>, p STRING) PARTITIONED BY (p)
    TBLPROPERTIES (delta.dataSkippingStatsColumns = 'a,c,s.x'); INSERT INTO t VALUES (1, 2, struct(3, 4), 'p')`);
  await sql(`ALTER TABLE t SET ${MAPPED}; ALTER TABLE t DROP COLUMNS IF EXISTS (c, s.y, absent); ALTER TABLE t ADD COLUMNS c INT, s.y INT;
    ALTER TABLE t RENAME COLUMN p TO \`the part\`; ALTER TABLE t RENAME COLUMN s.x TO z; INSERT INTO t VALUES (5, struct(6, 7), 'q', 8)`);
  expect(
    await values("SELECT a, c, s, `the part` FROM t WHERE `the part` >= 'p' ORDER BY a"),
  ).toEqual([
    [1, null, { z: 3, y: null }, 'p'],
    [5, 8, { z: 6, y: 7 }, 'q'],
  ]);
  expect(newest('metaData').configuration).toMatchObject({
    'delta.columnMapping.maxColumnId': '8',
    'delta.dataSkippingStatsColumns': 'a,s.z',
  });
  expect(newest('add').partitionValues).toEqual({ p: 'q' });
  expect(fields().at(-1).metadata['delta.columnMapping.physicalName']).toMatch(/^col-/);
  await sql('ALTER TABLE t REPLACE COLUMNS (`the part` STRING, a INT NOT NULL COMMENT "k")');
  expect(await values('SELECT * FROM t ORDER BY a')).toEqual([
    ['p', 1],
    ['q', 5],
  ]);
});

test('a type is widened in place, and a void column can take any type', async () => {
  const { sql, rows } = await lakeWith(
    'CREATE TABLE t TBLPROPERTIES (delta.enableTypeWidening = true) AS SELECT 1 AS a, map(1Y, 1.5) AS m, NULL AS v',
  );
  await sql(
    "ALTER TABLE t ALTER a TYPE DECIMAL(12,1), m.key TYPE INT, m.value TYPE DECIMAL(5,2), v TYPE STRING; INSERT INTO t VALUES (2.5, map(300, 100.25), 'x')",
  );
  expect(await rows()).toEqual([
    ['1.0', new Map([[1, '1.50']]), null],
    ['2.5', new Map([[300, '100.25']]), 'x'],
  ]);
});

test('properties are set and unset under their proper names', async () => {
  const { sql, newest } = await lakeWith('CREATE TABLE t (a INT)');
  await sql(
    "ALTER TABLE t SET TBLPROPERTIES ('DELTA.APPENDONLY' = true, Mine = 'x', mine = 'y'); ALTER TABLE t UNSET TBLPROPERTIES ('mine', 'absent')",
  );
  expect(newest('metaData').configuration).toEqual({ 'delta.appendOnly': 'true', Mine: 'x' });
});

test('clustering columns can change, and follow a rename', async () => {
  const { sql, refuses } = await lakeWith(
    `CREATE TABLE t (a INT, s STRUCT<x: INT, y: INT>) ${MAPPED}`,
  );
  const clustering = async (statement) =>
    (await sql(`${statement}; DESCRIBE DETAIL t`))[0].clusteringColumns;
  expect(
    await clustering('ALTER TABLE t CLUSTER BY (s.x, a); ALTER TABLE t RENAME COLUMN a TO b'),
  ).toEqual(['s.x', 'b']);
  await refuses('ALTER TABLE t DROP COLUMN s', 'DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN');
  expect(
    await clustering("ALTER TABLE t SET TBLPROPERTIES (delta.columnMapping.mode = 'none')"),
  ).toEqual(['s.x', 'b']);
  expect(await clustering('ALTER TABLE t CLUSTER BY NONE')).toEqual([]);
});

test('a renamed table keeps its rows, and its old name is free', async () => {
  const { sql, values, refuses } = await lakeWith(
    'CREATE TABLE t AS SELECT 1 AS a; CREATE SCHEMA other; CREATE TABLE u (b INT)',
  );
  await refuses('ALTER TABLE t RENAME TO u', 'TABLE_OR_VIEW_ALREADY_EXISTS');
  await refuses('ALTER TABLE t RENAME TO absent.t', 'SCHEMA_NOT_FOUND');
  await sql(
    'ALTER TABLE t RENAME TO other.v; ALTER TABLE other.v RENAME TO w; CREATE TABLE t AS SELECT 2 AS a; DROP TABLE t',
  );
  expect(await values('SELECT * FROM other.w')).toEqual([[1]]);
});

test('an external table can move to a copy of itself', async () => {
  const { sql, rows, refuses } = await lakeWith(
    "CREATE TABLE t LOCATION 'dbfs:/a' AS SELECT 1 AS a; CREATE TABLE delta.`dbfs:/b` AS SELECT 2 AS a; CREATE TABLE delta.`dbfs:/c` (z INT)",
  );
  await refuses("ALTER TABLE t SET LOCATION 'dbfs:/c'", 'DELTA_CREATE_TABLE_SCHEME_MISMATCH');
  await sql("ALTER TABLE t SET LOCATION 'dbfs:/b'");
  expect(await rows()).toEqual([[2]]);
});

test('a length inside a nested type changes by its path, and is never ignored', async () => {
  const { sql, refuses, rows } = await lakeWith('CREATE TABLE t (s STRUCT<v: VARCHAR(2)>)');
  await refuses(
    'ALTER TABLE t ALTER COLUMN s TYPE STRUCT<v: VARCHAR(5)>',
    'DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP',
    'such as s.v',
  );
  await sql("ALTER TABLE t ALTER COLUMN s.v TYPE VARCHAR(5); INSERT INTO t SELECT struct('abcde')");
  expect(await rows()).toEqual([[{ v: 'abcde' }]]);
});
