import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { commitPath, failure } from '../support/lake.js';
import { footerOf, maintainedLake, storedFiles } from './support.js';

async function statsOf(query, clauses = '') {
  const { sql, lastCommit } = await maintainedLake();
  await sql(`CREATE TABLE t ${clauses} AS ${query}`);
  return (await lastCommit('t')).stats[0];
}

describe('statistics', () => {
  test('a long string is cut to a prefix, and its maximum stays above it', async () => {
    const stats = await statsOf(
      `SELECT repeat('a', 40) AS short, repeat('é', 800) AS wide, repeat('😀', 400) AS astral`,
    );
    expect(stats.minValues).toEqual({
      short: 'a'.repeat(32),
      wide: 'é'.repeat(32),
      astral: '😀'.repeat(32),
    });
    for (const [name, prefix] of Object.entries(stats.minValues))
      expect(stats.maxValues[name]).toBe(`${prefix}\u{10ffff}`);
  });

  test('strings order by their UTF-8 bytes', async () => {
    const stats = await statsOf(`SELECT * FROM VALUES ('～'), ('😀') AS v(s)`);
    expect([stats.minValues.s, stats.maxValues.s]).toEqual(['～', '😀']);
  });

  test('NaN and infinite bounds are left out, and their rows are still found', async () => {
    const { sql, lastCommit, column } = await maintainedLake();
    await sql(
      `CREATE TABLE t AS SELECT * FROM VALUES (1D, 1D, 1D), (CAST('NaN' AS DOUBLE), CAST('Infinity' AS DOUBLE), 2D) AS v(nan, inf, plain)`,
    );
    const [stats] = (await lastCommit('t')).stats;
    expect([stats.minValues, stats.maxValues]).toEqual([{ inf: 1, plain: 1 }, { plain: 2 }]);
    expect(await column('SELECT plain FROM t WHERE nan > 5 AND inf > 5')).toEqual([2]);
  });

  test('bounds keep every digit of a value in the last row group', async () => {
    const { sql, locationOf } = await maintainedLake();
    const largest = '9999999999999999999999999999.9999999999';
    await sql(
      `CREATE TABLE t AS SELECT if(id = 129999, ${largest}, CAST(id AS DECIMAL(38, 10))) AS d, 9007199254740993 AS n FROM range(130000)`,
    );
    const commit = readFileSync(commitPath(await locationOf('t'), 0), 'utf8');
    expect(commit).toContain(`\\"maxValues\\":{\\"d\\":${largest},\\"n\\":9007199254740993}`);
  });

  test('timestamps are cut to milliseconds, and rows past the cut are still found', async () => {
    const { sql, lastCommit, column } = await maintainedLake();
    await sql(`CREATE TABLE t AS SELECT TIMESTAMP '2024-01-01 12:00:00.0009' AS ts`);
    expect((await lastCommit('t')).stats[0].maxValues.ts).toBe('2024-01-01T12:00:00.000Z');
    expect(await column(`SELECT count(*) FROM t WHERE ts > '2024-01-01 12:00:00.0005'`)).toEqual([
      1n,
    ]);
  });

  test('a field counts as NULL where the struct around it is', async () => {
    const stats = await statsOf(
      `SELECT * FROM VALUES (named_struct('a.b"c', 1, 'list', array(1))), (NULL), (named_struct('a.b"c', 3, 'list', NULL)), (named_struct('a.b"c', 2, 'list', array())) AS v(s)`,
    );
    expect(stats).toMatchObject({
      maxValues: { s: { 'a.b"c': 3 } },
      nullCount: { s: { 'a.b"c': 1, list: 2 } },
    });
  });

  test('clustering columns have statistics even beyond the indexed ones', async () => {
    const stats = await statsOf(
      'SELECT 1 AS a, 2 AS b, 3 AS c',
      `CLUSTER BY (c) TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = 1)`,
    );
    expect(stats.minValues).toEqual({ a: 1, c: 3 });
  });
});

describe('partition values', () => {
  test.each([
    [`'%20'`, '%20'],
    [`'a/b=c: d'`, 'a/b=c: d'],
    [`'__HIVE_DEFAULT_PARTITION__'`, '__HIVE_DEFAULT_PARTITION__'],
    [`repeat('é', 200)`, 'é'.repeat(200)],
    [`CAST(1.5 AS DECIMAL(10, 2))`, '1.50'],
    [`CAST(-0.5 AS DECIMAL(3, 3))`, '-0.500'],
    [`1e21`, '1.0E21'],
    [`CAST(0.1 AS FLOAT)`, '0.1'],
    [`CAST('-Infinity' AS DOUBLE)`, '-Infinity'],
    [`CAST('NaN' AS DOUBLE)`, 'NaN'],
    [`false`, 'false'],
    [`X'616263'`, 'abc'],
    [`DATE '0001-01-01' - 400`, '-0001-11-28'],
    [`TIMESTAMP '2024-01-01 09:00:00'`, '2024-01-01T00:00:00.000000Z'],
    [`TIMESTAMP_NTZ '2024-01-01 09:00:00.12'`, '2024-01-01 09:00:00.120000'],
  ])('%s is logged as Spark spells it, and reads back', async (value, text) => {
    const { sql, lastCommit, column } = await maintainedLake();
    await sql(
      `SET TIME ZONE 'Asia/Tokyo'; CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, ${value} AS p`,
    );
    expect((await lastCommit('t')).adds[0].partitionValues).toEqual({ p: text });
    expect(await column(`SELECT p FROM t WHERE p = ${value}`)).toEqual(
      await column(`SELECT ${value}`),
    );
  });

  test('NULL and the empty string share the NULL partition, which NOT NULL refuses', async () => {
    const { sql, lastCommit } = await maintainedLake();
    await sql(
      `CREATE TABLE t PARTITIONED BY (p) AS SELECT * FROM VALUES (1, ''), (2, NULL) AS v(id, p)`,
    );
    expect((await lastCommit('t')).adds.map((add) => add.partitionValues)).toEqual([{ p: null }]);
    await sql('CREATE TABLE strict (id INT, p STRING NOT NULL) PARTITIONED BY (p)');
    expect((await failure(sql(`INSERT INTO strict VALUES (1, '')`))).code).toBe(
      'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
    );
  });

  test('bytes that are not text are refused', async () => {
    const { sql } = await maintainedLake();
    const error = await failure(
      sql(`CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, X'FF' AS p`),
    );
    expect(error.message).toContain("X'FF'");
  });
});

describe('files', () => {
  test('each partition gets one file', async () => {
    const { sql, lastCommit } = await maintainedLake();
    await sql('CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 120 AS p FROM range(600000)');
    expect((await lastCommit('t')).adds).toHaveLength(120);
  });

  test('a load is cut at the target size', async () => {
    const { sql, lastCommit } = await maintainedLake();
    await sql(
      `CREATE TABLE t TBLPROPERTIES ('delta.targetFileSize' = '100kb') AS SELECT id FROM range(200000)`,
    );
    const sizes = (await lastCommit('t')).adds.map((add) => add.size);
    expect(sizes.length).toBeGreaterThan(3);
    expect(Math.max(...sizes)).toBeLessThan(300_000);
  });

  test('columns are optional, have field ids, and TIMESTAMP is adjusted to UTC', async () => {
    const { sql, lastCommit } = await maintainedLake();
    await sql(`CREATE TABLE t TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS
      SELECT TIMESTAMP '2024-01-01' AS \`a b\`, TIMESTAMP_NTZ '2024-01-01' AS local, array(named_struct('x', 1)) AS list`);
    const { location, adds } = await lastCommit('t');
    const [, ...schema] = footerOf(location, adds[0]).schema;
    expect(schema.slice(0, 2).map((each) => each.logical_type.isAdjustedToUTC)).toEqual([
      true,
      false,
    ]);
    expect(schema.flatMap((each) => each.field_id ?? []).sort()).toEqual([1, 2, 3, 4]);
    expect(schema.map((each) => each.repetition_type)).not.toContain('REQUIRED');
  });

  test('partition columns are stored if the table asks, and VOID never is', async () => {
    const { sql, lastCommit, values } = await maintainedLake();
    await sql(`CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.feature.materializePartitionColumns' = 'supported')
      AS SELECT 1 AS p, NULL AS nothing, named_struct('none', NULL, 'x', 2) AS s`);
    const { location, adds } = await lastCommit('t');
    expect(
      footerOf(location, adds[0])
        .schema.slice(1)
        .map((each) => each.name),
    ).toEqual(['p', 's', 'x']);
    expect(await values('SELECT * FROM t')).toEqual([[1, null, { none: null, x: 2 }]]);
  });

  test('variants are stored unshredded, at any depth', async () => {
    const { sql, lastCommit, values } = await maintainedLake();
    await sql(
      `CREATE TABLE t AS SELECT v, named_struct('v', v, 'none', CAST(NULL AS VARIANT)) AS s, array(v) AS a, map('k', v) AS m FROM (SELECT parse_json('{"a":1}') AS v)`,
    );
    const { location, adds } = await lastCommit('t');
    expect(footerOf(location, adds[0]).schema.map((each) => each.name)).not.toContain(
      'typed_value',
    );
    expect(
      await values(
        `SELECT to_json(v), to_json(s.v), s.none IS NULL, to_json(a[0]), to_json(m['k']) FROM t`,
      ),
    ).toEqual([['{"a":1}', '{"a":1}', true, '{"a":1}', '{"a":1}']]);
  });

  test('a write that fails late leaves nothing behind', async () => {
    const { sql, locationOf } = await maintainedLake();
    await sql('CREATE TABLE t (id BIGINT NOT NULL, p BIGINT) PARTITIONED BY (p)');
    await failure(sql('INSERT INTO t SELECT nullif(id, 299999), id % 2 FROM range(300000)'));
    const location = await locationOf('t');
    expect([storedFiles(location), readdirSync(location)]).toEqual([[], ['_delta_log']]);
  });
});
