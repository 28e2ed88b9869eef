import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { deletionVectorPath } from '../../src/protocol/deletion-vector.js';
import { commitActions, commitPath, failure, scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

/** Has Spark run statements in which `@name` is a table, and expects Silt to read the same values. */
async function sparkWrites(...statements) {
  const { folder, lake, sql } = await scratchLake();
  const named = (text) =>
    text.replace(/@(\w+)/g, (_, name) => `delta.\`${path.join(folder, name)}\``);
  await spark(...statements.map(named));
  const agree = async (query, rowCount) => {
    const { names, types, rows } = await spark(named(query));
    expect(rows).toHaveLength(rowCount);
    expect(await siltAnswer(lake, named(query))).toEqual({ names, types, rows });
  };
  return { folder, agree, sql: (text) => sql(named(text)) };
}

test('widened types', async () => {
  const row = (id, values) =>
    `(${id}, ${values}, named_struct('f', 1.1F), array(named_struct('i', 1)), map(1, 1.1F), 7)`;
  const changes = {
    b: 'INT',
    s: 'DOUBLE',
    i: 'BIGINT',
    j: 'DECIMAL(12,2)',
    l: 'DECIMAL(22,2)',
    f: 'DOUBLE',
    m: 'DECIMAL(30,10)',
    d: 'TIMESTAMP_NTZ',
    'n.f': 'DOUBLE',
    'a.element.i': 'BIGINT',
    'k.key': 'BIGINT',
    'k.value': 'DOUBLE',
    p: 'BIGINT',
  };
  const { agree } = await sparkWrites(
    `CREATE TABLE @t (id INT, b TINYINT, s SMALLINT, i INT, j INT, l BIGINT, f FLOAT, m DECIMAL(5,2), d DATE, n STRUCT<f: FLOAT>, a ARRAY<STRUCT<i: INT>>, k MAP<INT, FLOAT>, p INT)
      USING DELTA PARTITIONED BY (p) TBLPROPERTIES ('delta.enableTypeWidening' = true, 'delta.feature.timestampNtz' = 'supported')`,
    `INSERT INTO @t VALUES ${row(1, "-128, 32767, 2147483647, -5, 9223372036854775807, 1.1F, 999.99, DATE '2024-02-29'")}`,
    `ALTER TABLE @t ALTER COLUMN ${Object.entries(changes).map(([name, type]) => `${name} TYPE ${type}`)}`,
    `INSERT INTO @t VALUES ${row(2, "1000, 0.5, 3000000000, 0.25, 0.5, 1.1D, 0.0000000001, TIMESTAMP_NTZ '2024-02-29 01:02:03.000004'")}`,
  );
  await agree('SELECT *, CAST(n.f AS STRING) AS text FROM @t ORDER BY id', 2);
  await agree(
    "SELECT n.f FROM @t WHERE f >= 1.1D AND d = '2024-02-29' AND m > 999.989 AND p = 7",
    1,
  );
});

test('variants: plain, shredded, and with and without their annotation', async () => {
  const documents = [
    '{"a":1,"b":{"c":[1.5,"x",null]}}',
    '{"a":"text","d":12345678901234567890.12}',
    '[1,2]',
    'null',
  ];
  const insert = (first) =>
    `INSERT INTO @t SELECT /*+ COALESCE(1) */ ${first} + id, v, named_struct('v', v), array(v) FROM (SELECT id, parse_json(j) AS v FROM VALUES ${documents.map((json, id) => `(${id}, '${json}')`)}, (9, NULL) AS d(id, j))`;
  const annotate = (value) =>
    `SET spark.sql.parquet.variant.annotateLogicalType.enabled = ${value}`;
  const { agree } = await sparkWrites(
    "CREATE TABLE @t (id INT, v VARIANT, s STRUCT<v: VARIANT>, a ARRAY<VARIANT>) USING DELTA TBLPROPERTIES ('delta.enableVariantShredding' = true)",
    annotate(true),
    insert(0),
    annotate(false),
    insert(10),
    'SET spark.sql.variant.writeShredding.enabled = false',
    insert(20),
    annotate(true),
    insert(30),
  );
  await agree(
    'SELECT id, to_json(v) AS v, to_json(s.v) AS s, to_json(a[0]) AS a, v:b.c[0]::double AS c FROM @t ORDER BY id',
    20,
  );
});

test('columns mapped by id, after renames, drops and re-adds', async () => {
  const { agree } = await sparkWrites(
    `CREATE TABLE @t USING DELTA PARTITIONED BY (p) TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS
      SELECT 1 AS id, 'old' AS c, named_struct('x', 1, 'y', 2) AS s, array(named_struct('x', 3, 'y', 4)) AS a, map('k', named_struct('x', 5)) AS m, 'a b' AS p`,
    'ALTER TABLE @t RENAME COLUMN p TO `the part`',
    'ALTER TABLE @t RENAME COLUMN a.element.x TO z',
    'ALTER TABLE @t DROP COLUMNS (c, s.x, a.element.y)',
    'ALTER TABLE @t ADD COLUMNS (c STRING, s.x INT, a.element.y INT, m.value.w INT)',
    "INSERT INTO @t VALUES (2, struct(6, 7), array(struct(8, 9)), map('k', struct(10, 11)), 'c', 'new')",
  );
  await agree('SELECT * FROM @t ORDER BY id', 2);
  await agree("SELECT s.y, s.x FROM @t WHERE s.x IS NULL AND `the part` = 'a b'", 1);
});

/** Spark only writes deletion vectors to files, so one is moved into the log by hand. */
function inlineDeletionVector(location, version) {
  const digits =
    '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
  const actions = commitActions(location, version);
  const { deletionVector: vector } = actions.find(({ add }) => add).add;
  const stored = readFileSync(path.join(location, deletionVectorPath(vector)))
    .subarray(vector.offset + 4)
    .subarray(0, vector.sizeInBytes);
  const bytes = Buffer.concat([stored], Math.ceil(stored.length / 4) * 4);
  const word = (_, index) =>
    [4, 3, 2, 1, 0]
      .map((power) => digits[Math.floor(bytes.readUInt32BE(index * 4) / 85 ** power) % 85])
      .join('');
  Object.assign(vector, {
    storageType: 'i',
    offset: undefined,
    pathOrInlineDv: Array.from({ length: bytes.length / 4 }, word).join(''),
  });
  writeFileSync(
    commitPath(location, version),
    actions.map((action) => JSON.stringify(action)).join('\n'),
  );
  for (const name of readdirSync(path.join(location, '_delta_log')))
    if (name.endsWith('.crc')) rmSync(path.join(location, '_delta_log', name));
}

test('deletion vectors: relative, absolute in a shallow clone, and inline', async () => {
  const { folder, agree } = await sparkWrites(
    "CREATE TABLE @t USING DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.enableRowTracking' = true) AS SELECT id, id % 3 AS v FROM range(0, 70000, 1, 1)",
    'DELETE FROM @t WHERE id > 20 AND id % 5000 != 1',
    'CREATE TABLE @clone SHALLOW CLONE @t',
    'UPDATE @clone SET v = 9 WHERE id = 3',
  );
  await agree('SELECT * FROM @t ORDER BY id', 34);
  await agree(
    'SELECT *, _metadata.file_path, _metadata.row_index, _metadata.row_id, _metadata.row_commit_version FROM @clone ORDER BY id',
    34,
  );
  cpSync(path.join(folder, 't'), path.join(folder, 'inline'), { recursive: true });
  inlineDeletionVector(path.join(folder, 'inline'), 1);
  await agree('SELECT * FROM @inline ORDER BY id', 34);
});

test('every codec, in the legacy layout too', async () => {
  const rows = (
    first,
  ) => `SELECT id, repeat(CAST(id AS STRING), 30000) AS text, CAST(id / 7 AS DECIMAL(9,2)) AS small, CAST(id / -7 AS DECIMAL(38,18)) AS large, array(id, NULL) AS a, array(array(id)) AS aa,
    array(named_struct('x', id)) AS s, map(id, array(named_struct('x', id))) AS m FROM range(${first}, ${first + 10}, 1, 1)`;
  const codecs = ['gzip', 'zstd', 'lz4', 'lz4_raw', 'uncompressed'];
  const { agree } = await sparkWrites(
    `CREATE TABLE @t USING DELTA AS ${rows(90)}`,
    ...codecs.flatMap((codec, index) => [
      `SET spark.sql.parquet.compression.codec = ${codec}`,
      `SET spark.sql.parquet.writeLegacyFormat = ${index % 2 === 0}`,
      `INSERT INTO @t ${rows(index * 10)}`,
    ]),
  );
  await agree('SELECT * FROM @t ORDER BY id', 60);
});

test('dates before 1900, in both calendars', async () => {
  const days = [
    '0001-01-01',
    '0100-02-28',
    '0100-03-01',
    '0400-02-29',
    '1000-01-01',
    '1500-02-28',
    '1500-03-01',
    '1582-10-04',
    '1582-10-15',
    '1899-12-31',
    '9999-12-31',
  ];
  const rows = `SELECT /*+ COALESCE(1) */ CAST(d AS DATE) AS d, CAST(d || ' 23:59:59.999999' AS TIMESTAMP) AS t, CAST(d AS TIMESTAMP_NTZ) AS w, array(named_struct('d', CAST(d AS DATE))) AS a FROM VALUES ${days.map((day) => `('${day}')`)} AS v(d)`;
  const mode = (name, value) => `SET spark.sql.parquet.${name}RebaseModeInWrite = ${value}`;
  const { agree, sql } = await sparkWrites(
    `CREATE TABLE @t USING DELTA AS ${rows}`,
    mode('datetime', 'LEGACY'),
    `INSERT INTO @t ${rows}`,
    mode('int96', 'LEGACY'),
    `INSERT INTO @t ${rows}`,
    'SET spark.sql.parquet.outputTimestampType = TIMESTAMP_MICROS',
    `INSERT INTO @t ${rows}`,
    "SET TIME ZONE 'America/Los_Angeles'",
    `CREATE TABLE @zoned USING DELTA AS ${rows}`,
  );
  await agree('SELECT * FROM @t ORDER BY d', 44);
  await agree("SELECT t FROM @t WHERE d = '1000-01-01' AND t > '1000-01-01 12:00:00'", 4);
  expect((await failure(sql('SELECT * FROM @zoned'))).message).toContain('America/Los_Angeles');
});

test("NaN, long decimals and huge integers in delta-rs's statistics", async () => {
  const { folder, values } = await scratchLake();
  const location = path.join(folder, 't');
  await deltaRs(
    `
    from decimal import Decimal
    exact = pa.array([Decimal("1"), Decimal("1234567890123456789.000000000000000001")], pa.decimal128(38, 18))
    write_deltalake(location, pa.table({"x": [1.0, float("nan")], "d": exact, "n": [0, 9007199254740993]}))
    result = None`,
    { location },
  );
  for (const condition of ['x > 5', 'x != 1', 'd > 1234567890123456789', 'n > 9007199254740992'])
    expect(
      await values(`SELECT n FROM delta.\`${location}\` WHERE ${condition}`),
      condition,
    ).toEqual([[9007199254740993n]]);
});
