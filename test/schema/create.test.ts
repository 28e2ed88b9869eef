import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/lake.js';
import { DEFAULTS, lakeWith, MAPPED, newest } from './support.js';

test('a new table has the lowest protocol that it needs', async () => {
  const {
    sql,
    locationOf,
    newest: newestOfPlain,
  } = await lakeWith('CREATE TABLE t (a INT NOT NULL)');
  expect(newestOfPlain('protocol')).toEqual({ minReaderVersion: 1, minWriterVersion: 2 });
  const legacy = ['appendOnly', 'invariants'];
  const cases = [
    ['(a INT, CONSTRAINT c CHECK (a > 0))', 1, 3],
    ['(a INT, CONSTRAINT c EXPECT (a > 0) ON VIOLATION DROP ROW)', 1, 2],
    ["(a INT) TBLPROPERTIES ('delta.minReaderVersion' = 2, 'delta.minWriterVersion' = 5)", 2, 5],
    [
      '(a INT) TBLPROPERTIES (delta.enableChangeDataFeed = true)',
      1,
      7,
      [...legacy, 'changeDataFeed'],
    ],
    [`(a INT) ${MAPPED}`, 2, 7, [...legacy, 'columnMapping']],
    ['(a INT) CLUSTER BY (a)', 1, 7, [...legacy, 'clustering', 'domainMetadata']],
    ['(a ARRAY<TIMESTAMP_NTZ>)', 3, 7, [...legacy, 'timestampNtz'], ['timestampNtz']],
    [
      "(a INT) TBLPROPERTIES ('delta.feature.TYPEWIDENING-preview' = 'supported', 'delta.enableTypeWidening' = true)",
      3,
      7,
      [...legacy, 'typeWidening-preview'],
      ['typeWidening-preview'],
    ],
  ];
  for (const [
    index,
    [definition, minReaderVersion, minWriterVersion, writerFeatures, readerFeatures],
  ] of cases.entries()) {
    await sql(`CREATE TABLE t${index} ${definition}`);
    const location = await locationOf(`t${index}`);
    expect(newest(location, 'protocol')).toEqual({
      minReaderVersion,
      minWriterVersion,
      writerFeatures,
      readerFeatures,
    });
    expect(Object.keys(newest(location, 'metaData').configuration).join()).not.toMatch(
      /feature\.|Version/,
    );
  }
});

test('a bad definition is refused, and makes no table', async () => {
  const { refuses, values } = await lakeWith('CREATE TABLE t (a INT)');
  const cases = [
    ['(a INT, A STRING)', 'COLUMN_ALREADY_EXISTS'],
    ['(s STRUCT<a: INT, a: INT>)', 'COLUMN_ALREADY_EXISTS'],
    ['(`unit price` INT)', 'DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES', 'column mapping'],
    ['AS SELECT count(*)', 'DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES', 'count(1)'],
    ['(a INTERVAL DAY)', 'DELTA_UNSUPPORTED_DATA_TYPES'],
    ['AS SELECT 1 AS a, array() AS b', 'DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE'],
    ['(a ARRAY<STRUCT<b: INT NOT NULL>>)', 'DELTA_NESTED_NOT_NULL_CONSTRAINT'],
    ['(a INT, p ARRAY<INT>) PARTITIONED BY (p)', 'DELTA_INVALID_PARTITION_COLUMN_TYPE'],
    ['(a INT) PARTITIONED BY (a)', 'DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION'],
    ['(a INT) PARTITIONED BY (b)', 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
    ['(a DATE) PARTITIONED BY (year(a))', 'DELTA_OPERATION_NOT_ALLOWED', 'GENERATED ALWAYS'],
    [
      '(a INT, b INT) PARTITIONED BY (a) CLUSTER BY (b)',
      'SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED',
    ],
    ['(a BOOLEAN) CLUSTER BY (a)', 'DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED'],
    [
      "(a INT) TBLPROPERTIES ('delta.appendOnli' = true)",
      'DELTA_UNKNOWN_CONFIGURATION',
      'delta.appendOnli',
    ],
    [
      "(a INT) TBLPROPERTIES ('delta.appendOnly' = 'yes')",
      'DELTA_INVALID_TABLE_PROPERTY_VALUE',
      'true or false',
    ],
    [
      "(a INT) TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported')",
      'DELTA_UNSUPPORTED_FEATURES_IN_CONFIG',
    ],
    [
      "(a INT) TBLPROPERTIES ('delta.enableIcebergCompatV2' = true)",
      'DELTA_UNSUPPORTED_FEATURES_IN_CONFIG',
      'icebergCompatV2',
    ],
    [
      "(a INT) TBLPROPERTIES ('delta.dataSkippingStatsColumns' = 'b')",
      'UNRESOLVED_COLUMN.WITH_SUGGESTION',
    ],
    [
      '(_change_type STRING) TBLPROPERTIES (delta.enableChangeDataFeed = true)',
      'DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS',
    ],
    [
      '(a INT DEFAULT 1)',
      'WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED',
      'allowColumnDefaults',
    ],
    [`(a INT DEFAULT 'one') ${DEFAULTS}`, 'CAST_INVALID_INPUT'],
    [`(a STRING DEFAULT uuid()) ${DEFAULTS}`, 'INVALID_DEFAULT_VALUE.NON_DETERMINISTIC', 'uuid()'],
    ['(a INT GENERATED ALWAYS AS IDENTITY)', 'DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE'],
    [
      '(a BIGINT GENERATED ALWAYS AS IDENTITY (INCREMENT BY 0))',
      'DELTA_IDENTITY_COLUMNS_ILLEGAL_STEP',
    ],
    [
      '(a DOUBLE GENERATED ALWAYS AS (rand()))',
      'DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN',
    ],
    [
      '(a DATE GENERATED ALWAYS AS (current_date()))',
      'DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN',
    ],
    ['(a INT GENERATED ALWAYS AS (a + 1))', 'DELTA_INVALID_GENERATED_COLUMN_REFERENCES'],
    ['(a STRING, b INT GENERATED ALWAYS AS (a))', 'DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH'],
    ['(a INT, CONSTRAINT c CHECK (a + 1))', 'DELTA_NON_BOOLEAN_CHECK_CONSTRAINT'],
    [
      '(a INT, CONSTRAINT c CHECK (b > 1))',
      'UNRESOLVED_COLUMN.WITH_SUGGESTION',
      'The constraint c',
    ],
    ['(a STRING COLLATE UTF8_LCASE)', 'UNSUPPORTED_FEATURE.COLLATION'],
    ['(a INT PRIMARY KEY)', 'UNSUPPORTED_FEATURE.TABLE_OPERATION'],
    ['(a INT) USING parquet', 'UNSUPPORTED_FEATURE.TABLE_FORMAT'],
    ["LOCATION 'dbfs:/nothing'", 'DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_SCHEMA'],
  ];
  for (const [definition, code, text] of cases)
    await refuses(`CREATE TABLE bad ${definition}`, code, text);
  await refuses('REPLACE TABLE bad (a INT)', 'TABLE_OR_VIEW_NOT_FOUND');
  expect(await values('SHOW TABLES')).toHaveLength(1);
});

test('a query gives the table its types, in the schema and in the files', async () => {
  const { fields, rows, lake, location, newest } = await lakeWith(
    'CREATE TABLE t AS SELECT sum(id) AS total, NULL AS nothing FROM range(9007199254740993, 9007199254740995)',
  );
  expect(fields().map(({ type }) => type)).toEqual(['long', 'void']);
  expect(await rows()).toEqual([[18014398509481987n, null]]);
  expect(
    (await lake.sql(`SELECT * FROM parquet.\`${location}/${newest('add').path}\``)).columns,
  ).toEqual([{ name: 'total', type: 'bigint' }]);
});

test('a failed CREATE TABLE AS leaves nothing that blocks the next try', async () => {
  const { sql, refuses, values } = await lakeWith('CREATE TABLE t (a INT)');
  const create = (value) =>
    `CREATE TABLE u PARTITIONED BY (p) LOCATION 'dbfs:/u' AS SELECT id % 2 AS p, ${value} AS v FROM range(5000)`;
  await refuses(create('1 / (id - 4999)'), 'DIVIDE_BY_ZERO');
  await sql(create('id'));
  expect(await values('SELECT count(*) FROM u')).toEqual([[5000n]]);
});

test('replacing a table keeps its id, history and protocol, and nothing else', async () => {
  const { sql, rows, values, newest, fields } = await lakeWith(
    `CREATE TABLE t (a INT) COMMENT 'old' CLUSTER BY (a) ${MAPPED}; INSERT INTO t VALUES (1)`,
  );
  const [{ id }, [oldField]] = [newest('metaData'), fields()];
  await sql(`REPLACE TABLE t ${MAPPED} AS SELECT concat('#', a) AS a FROM t`);
  expect(await rows()).toEqual([['#1']]);
  expect(await values('SELECT * FROM t VERSION AS OF 1')).toEqual([[1]]);
  expect(newest('metaData').id).toBe(id);
  expect(newest('metaData').description).toBeUndefined();
  expect(newest('commitInfo').operation).toBe('REPLACE TABLE AS SELECT');
  expect(JSON.parse(newest('domainMetadata').configuration).clusteringColumns).toEqual([]);
  expect(fields()[0].metadata['delta.columnMapping.id']).toBe(2);
  expect(fields()[0].metadata['delta.columnMapping.physicalName']).not.toBe(
    oldField.metadata['delta.columnMapping.physicalName'],
  );
});

test('a location that holds a table is adopted if the declaration matches, or replaced on request', async () => {
  const { sql, refuses, values, location } = await lakeWith(
    "CREATE TABLE t (a INT) PARTITIONED BY (p STRING) TBLPROPERTIES (k = 'v'); INSERT INTO t VALUES (1, 'x')",
  );
  const at = `LOCATION '${location}'`;
  await refuses(`CREATE TABLE u (a BIGINT, p STRING) ${at}`, 'DELTA_CREATE_TABLE_SCHEME_MISMATCH');
  await refuses(
    `CREATE TABLE u (a INT, p STRING) PARTITIONED BY (a) ${at}`,
    'DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING',
  );
  await refuses(
    `CREATE TABLE u ${at} TBLPROPERTIES (k = 'w')`,
    'DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY',
  );
  await refuses(`CREATE TABLE u ${at} AS SELECT 1 AS a`, 'TABLE_OR_VIEW_ALREADY_EXISTS');
  await refuses(`CREATE OR REPLACE TABLE u ${at}`, 'DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_SCHEMA');
  await sql(
    `CREATE TABLE u (A INT, p STRING) PARTITIONED BY (p) ${at}; CREATE TABLE v USING delta OPTIONS (path '${location}')`,
  );
  expect(await values('SELECT * FROM u UNION ALL SELECT * FROM v')).toEqual([
    [1, 'x'],
    [1, 'x'],
  ]);
  await sql(`CREATE OR REPLACE TABLE w (b DATE) ${at}`);
  expect(await values('SELECT b FROM t')).toEqual([]);
});

test('a folder that VACUUM would empty is refused', async () => {
  const { refuses, location } = await lakeWith('CREATE TABLE t (a INT)');
  const folder = scratchFolder();
  mkdirSync(`${folder}/photos`);
  writeFileSync(`${folder}/photos/a.jpg`, '');
  await refuses(
    `CREATE TABLE u (a INT) LOCATION '${folder}'`,
    'DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION',
    'photos',
  );
  await refuses(`CREATE TABLE u (a INT) LOCATION '${location}/inner'`, 'LOCATION_OVERLAP');
});

test('SHOW CREATE TABLE and LIKE both give a table with the same declaration', async () => {
  const statement = `CREATE TABLE hive_metastore.default.t (
  id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH -5 INCREMENT BY 2),
  \`full name\` VARCHAR(9) DEFAULT 'n/a' NOT NULL COMMENT 'it\\'s \\\\',
  s STRUCT<a:CHAR(2) COMMENT 'inner',b:MAP<STRING,ARRAY<DECIMAL(9,2)>>>,
  size INT GENERATED ALWAYS AS (length(\`full name\`)),
  CONSTRAINT small CHECK (size < 9),
  CONSTRAINT known EXPECT (s IS NOT NULL) ON VIOLATION DROP ROW)
USING delta
PARTITIONED BY (size)
COMMENT 'People'
TBLPROPERTIES (
  'delta.columnMapping.mode' = 'name',
  'delta.feature.allowColumnDefaults' = 'supported',
  'owner' = 'sales')`;
  const { sql, values } = await lakeWith(statement);
  const insert = (table) => `INSERT INTO ${table} (s) SELECT struct('a', NULL)`;
  await sql(`${insert('t')}; CREATE TABLE u LIKE t; ${insert('u')}`);
  expect(await values('SHOW CREATE TABLE t')).toEqual([[statement]]);
  expect(await values('SHOW CREATE TABLE u')).toEqual([
    [statement.replace('default.t', 'default.u')],
  ]);
  expect(await values('SELECT * FROM u')).toEqual([[-5n, 'n/a', { a: 'a ', b: null }, 3]]);
});

test('the session can give new tables default properties', async () => {
  const { newest } = await lakeWith(
    'SET spark.databricks.delta.properties.defaults.enableChangeDataFeed = true; CREATE TABLE t (a INT)',
  );
  expect(newest('metaData').configuration).toEqual({ 'delta.enableChangeDataFeed': 'true' });
});

test('a generated column cannot depend on the clock or the session', async () => {
  const generated = (formula) =>
    `CREATE OR REPLACE TABLE t (user STRING, g STRING GENERATED ALWAYS AS (string(${formula})))`;
  const { refuses } = await lakeWith(generated(`user || "now()" || unix_timestamp(user)`));
  for (const formula of [
    'unix_timestamp()',
    'getdate()',
    'year(current_date)',
    'current_schema()',
    'session_user()',
  ])
    await refuses(generated(formula), 'DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN');
});

test("a clone's own properties are checked as any table's are", async () => {
  const { sql, refuses } = await lakeWith('CREATE TABLE t AS SELECT 1 AS id');
  const clone = (properties) => `CREATE TABLE c CLONE t TBLPROPERTIES (${properties})`;
  await refuses(clone("delta.constraints.large = 'id > 5'"), 'DELTA_ADD_CONSTRAINTS');
  await refuses(
    clone("delta.dataSkippingStatsColumns = 'nope'"),
    'UNRESOLVED_COLUMN.WITH_SUGGESTION',
  );
  await sql(clone("'comment' = 'A copy'"));
  expect(await sql('DESCRIBE DETAIL c')).toMatchObject([{ description: 'A copy' }]);
});
