import { rmSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';
import { field, filesRead, foreignTable } from './support.js';

/** Four files of ten rows, in which every column grows with `id`. */
async function fourFiles() {
  const scratch = await scratchLake();
  await scratch.sql(`CREATE TABLE t PARTITIONED BY (p) AS SELECT CAST(id AS INT) AS id, CAST(id DIV 10 AS INT) AS p, concat('k', 100 + id) AS s, CAST(id AS DOUBLE) AS x,
    DATE '2023-12-12' + CAST(id AS INT) AS d, named_struct('a', named_struct('b', id)) AS n, if(id < 10, NULL, 1) AS maybe FROM range(40)`);
  return scratch;
}

test('a filter reads only the files that can match', async () => {
  const { sql, values } = await fourFiles();
  const many = Array.from({ length: 10_000 }, (_, index) => 100 + index);
  const cases = {
    'id = 15': 1,
    '15 = id': 1,
    '20 > id': 2,
    'id >= 29L': 2,
    'id > 28.5': 2,
    "id = '15'": 1,
    'id BETWEEN 9 AND 10': 2,
    'id NOT BETWEEN 10 AND 29': 2,
    'id IN (1, 35)': 2,
    [`id IN (${[35, ...many, 'NULL', 1]})`]: 2,
    [`p IN (${[2, ...many]})`]: 1,
    [many
      .slice(0, 100)
      .map((id) => `(id = ${id - 85} AND s = 'k115')`)
      .join(' OR ')]: 1,
    'p NOT IN (0, 1)': 2,
    'id <=> 3': 1,
    'id = 1 OR p = 3': 2,
    'NOT (id < 30 OR p = 0)': 1,
    'maybe IS NULL': 1,
    'maybe IS NOT NULL': 3,
    'maybe <=> NULL': 1,
    'maybe != 1': 0,
    'NOT (maybe <=> 1)': 1,
    'n.a.b < 10': 1,
    'x > 29': 1,
    'x < 3': 1,
    "s LIKE 'k12%'": 1,
    "s NOT LIKE 'k12%'": 3,
    "s LIKE 'k1_5'": 4,
    "startswith(s, 'k13')": 1,
    "d < '2023-12-22'": 1,
    "d > TIMESTAMP '2024-01-10 12:00:00'": 1,
    'year(d) = 2023': 2,
    'p % 2 = 1': 2,
    "concat('p', p) = 'p2'": 1,
    'id < p + 8': 1,
    'id + 1 = 5': 4,
    '1 = 0': 0,
  };
  for (const [condition, files] of Object.entries(cases)) {
    const query = `SELECT id FROM t WHERE ${condition} ORDER BY id`;
    const expected = (await values(`SELECT id, ${condition} AS kept FROM t ORDER BY id`))
      .filter(([, kept]) => kept)
      .map(([id]) => [id]);
    expect([await filesRead(sql, query), await values(query)], condition.slice(0, 60)).toEqual([
      [files],
      expected,
    ]);
  }
  expect(await filesRead(sql, 'SELECT * FROM t WHERE id = :id', { id: 7 })).toEqual([1]);
});

test('filters reach a scan through views, common tables and joins', async () => {
  const { sql, values } = await fourFiles();
  await sql('CREATE VIEW v AS SELECT id AS k, p FROM t');
  const cases = [
    ['SELECT k FROM v WHERE k = 5', [1], 1],
    [
      'WITH c AS (SELECT id FROM t) SELECT * FROM c WHERE id = 5 UNION ALL SELECT * FROM c WHERE id = 35',
      [2],
      2,
    ],
    [
      'WITH c AS (SELECT id FROM t) SELECT * FROM c WHERE id = 5 UNION ALL SELECT * FROM c',
      [4],
      41,
    ],
    [
      'SELECT 1 FROM t a JOIN t b ON a.id = b.id JOIN t c ON b.id = c.n.a.b WHERE a.id = 5',
      [1, 1, 1],
      1,
    ],
    ['SELECT 1 FROM (SELECT id FROM t WHERE id < 5) a LEFT JOIN t b USING (id)', [1, 1], 5],
    ['SELECT 1 FROM t a LEFT JOIN t b ON a.id = b.id AND b.id < 5', [4, 1], 40],
    ['SELECT 1 FROM t a LEFT JOIN t b ON a.id = b.id + 10 WHERE b.id IS NULL', [4, 4], 10],
    ['SELECT 1 FROM t a LEFT JOIN t b ON a.id = b.id WHERE b.p = 1', [4, 1], 10],
    ['SELECT 1 FROM t a LEFT ANTI JOIN t b ON a.id = b.id AND a.id < 5', [4, 1], 35],
    ['SELECT 1 FROM t a, t b WHERE (a.id = 1 AND b.id = 2) OR (a.id = 11 AND b.id = 3)', [2, 1], 2],
    ['SELECT p, sum(id) FROM t GROUP BY p HAVING p = 2', [1], 1],
    [
      'SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id) AS r FROM t) WHERE id = 35 AND r = 36',
      [4],
      1,
    ],
    ['SELECT * FROM t LIMIT 15', [2], 15],
    ['SELECT * FROM t WHERE p > 0 LIMIT 5 OFFSET 5', [1], 5],
    ['SELECT * FROM t WHERE id % 10 = 0 LIMIT 3', [4], 3],
    ['SELECT * FROM t ORDER BY id DESC LIMIT 1', [4], 1],
  ];
  for (const [query, files, rows] of cases)
    expect([await filesRead(sql, query), (await values(query)).length], query).toEqual([
      files,
      rows,
    ]);
});

test('count(*) comes from the log where that is exact', async () => {
  const { sql, values, locationOf } = await fourFiles();
  await sql(
    "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = true); DELETE FROM t WHERE id IN (9, 39)",
  );
  expect(await values('SELECT count(*), max(id) FROM t')).toEqual([[38n, 38]]);
  const location = await locationOf('t');
  for (const name of readdirSync(location))
    if (name !== '_delta_log') rmSync(path.join(location, name), { recursive: true });
  expect(
    await values('SELECT count(*), count(1) + 1, (SELECT count(*) FROM t WHERE p < 2) FROM t'),
  ).toEqual([[38n, 39n, 19n]]);
  expect((await failure(sql('SELECT count(*) FROM t WHERE id > 3'))).code).toBe(
    'FAILED_READ_FILE.FILE_NOT_EXIST',
  );
});

test('a partition filter raises no error that the query would not', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    "CREATE TABLE t PARTITIONED BY (p) AS SELECT * FROM VALUES (1, '7'), (2, 'x') AS v(id, p)",
  );
  expect(await values('SELECT id FROM t WHERE id = 1 AND CAST(p AS INT) = 7')).toEqual([[1]]);
  expect(await values("SELECT count(*) FROM t WHERE p != 'x' AND CAST(p AS INT) = 7")).toEqual([
    [1n],
  ]);
  for (const statement of ['SELECT id FROM t', 'SELECT count(*) FROM t', 'DELETE FROM t'])
    expect((await failure(sql(`${statement} WHERE CAST(p AS INT) = 7`))).code).toBe(
      'CAST_INVALID_INPUT',
    );
});

test('a generated partition is pruned by its source column, whatever zone wrote it', async () => {
  const { sql, values } = await scratchLake();
  const definitions = [
    ['d DATE GENERATED ALWAYS AS (CAST(ts AS DATE))', 'd'],
    ["d STRING GENERATED ALWAYS AS (date_format(ts, 'yyyy-MM-dd'))", 'd'],
    [
      'y INT GENERATED ALWAYS AS (year(ts)), m INT GENERATED ALWAYS AS (month(ts)), d INT GENERATED ALWAYS AS (day(ts))',
      'y, m, d',
    ],
  ];
  for (const [columns, partitions] of definitions) {
    await sql(`CREATE OR REPLACE TABLE t (ts TIMESTAMP, ${columns}) PARTITIONED BY (${partitions}) TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = 0);
      SET TIME ZONE 'Asia/Tokyo'; INSERT INTO t (ts) VALUES (TIMESTAMP '2023-12-20 23:00:00Z'), (TIMESTAMP '2023-12-31 23:00:00Z'), (TIMESTAMP '2024-02-01 23:00:00Z'); SET TIME ZONE 'UTC'`);
    const query = "SELECT ts FROM t WHERE ts >= '2023-12-31' AND ts < '2023-12-31 23:30:00'";
    expect([await filesRead(sql, query), await values(query)], columns).toEqual([
      [1],
      [['2023-12-31T23:00:00.000000Z']],
    ]);
  }
});

describe("another writer's statistics never hide a row", () => {
  const long = 'a'.repeat(32);
  test.each([
    [
      'a timestamp cut to milliseconds',
      'timestamp',
      "TIMESTAMPTZ '2024-01-01 12:00:00.0009Z'",
      '"2024-01-01T12:00:00.000Z"',
      "x > '2024-01-01 12:00:00.0005'",
    ],
    [
      'an offset cut to minutes',
      'timestamp',
      "TIMESTAMPTZ '1880-01-01 12:00:00Z'",
      '"1880-01-01T04:07:02.000-07:52"',
      "x >= '1880-01-01 12:00:00'",
    ],
    ['a string cut to a bare prefix', 'string', `'${long}z'`, `"${long}"`, `x = '${long}z'`],
    [
      'a string padded with a low character',
      'string',
      `'${long}😀'`,
      `"${long}\ufffd"`,
      `x LIKE '${long}😀%'`,
    ],
    ['NaN left out', 'double', "'NaN'::DOUBLE", '1.0', 'x > 5'],
    [
      'NaN left out, and listed',
      'float',
      "'NaN'::FLOAT",
      '1.0',
      "x IN (2, 3, 4, 5, 6, 7, 8, 9, 10, CAST('NaN' AS DOUBLE))",
    ],
    ['an exact long', 'long', '9007199254740993', '9007199254740993', 'x = 9007199254740993'],
    ['a rounded long', 'long', '9007199254740993', '9007199254740992', 'x > 9007199254740992'],
    ['a rounded decimal', 'decimal(38,18)', '1.500000000000000001', '1.5', 'x > 1.5'],
    ['a widened float', 'double', '1.1::FLOAT', '1.1', 'x > 1.1D'],
    [
      'a widened date',
      'timestamp_ntz',
      "DATE '2024-01-01'",
      '"2024-01-01"',
      "x = TIMESTAMP_NTZ '2024-01-01 00:00:00'",
    ],
    ['text where a number belongs', 'integer', '7', '"seven"', 'x = 7'],
  ])('%s', async (_, type, value, bound, condition) => {
    const { values } = await scratchLake();
    const stats = `{"numRecords":1,"minValues":{"x":${bound}},"maxValues":{"x":${bound}},"nullCount":{"x":0}}`;
    const { table } = await foreignTable({
      fields: [field('x', type)],
      features: ['typeWidening', 'timestampNtz'],
      files: [{ select: `SELECT ${value} AS x`, stats }],
    });
    expect(await values(`SELECT 1 FROM ${table} WHERE ${condition}`)).toEqual([[1]]);
  });

  test('missing statistics keep a file, and are not counted as zero', async () => {
    const { sql, values } = await scratchLake();
    const files = [
      { select: 'SELECT 1 AS x' },
      { select: 'SELECT NULL::INT AS x', stats: { numRecords: 1 } },
    ];
    const { table } = await foreignTable({ fields: [field('x', 'integer')], files });
    for (const condition of ['x = 9', 'x IS NULL', 'x IS NOT NULL'])
      expect(await filesRead(sql, `SELECT * FROM ${table} WHERE ${condition}`)).toEqual([2]);
    expect(await values(`SELECT count(*) FROM ${table}`)).toEqual([[2n]]);
  });
});

test('EXPLAIN shows the plans, the filters and what is read', async () => {
  const { sql } = await fourFiles();
  const query = 'SELECT s FROM t WHERE p < 2 AND 12 < id';
  const [[simple], [extended], [formatted]] = await Promise.all(
    ['', 'EXTENDED', 'FORMATTED'].map((mode) => sql(`EXPLAIN ${mode} ${query}`)),
  );
  expect(simple.plan.split('\n').map((line) => line.trim())).toEqual([
    '== Physical Plan ==',
    'Project [s]',
    '+- Filter ((p < 2) AND (12 < id))',
    '+- FileScan hive_metastore.default.t[id, p, s]',
    'Version: 0',
    'PartitionFilters: [(p < 2)]',
    'DataFilters: [(12 < id)]',
    'PushedFilters: [GreaterThan(id,12)]',
    'ReadSchema: struct<id:int,s:string>',
    'Partitions read: 1 of 4',
    'Files read: 1 of 4',
    '',
  ]);
  expect(extended.plan.match(/== .* ==/g)).toEqual([
    '== Parsed Logical Plan ==',
    '== Analyzed Logical Plan ==',
    '== Optimized Logical Plan ==',
    '== Physical Plan ==',
  ]);
  expect(formatted.plan).toContain('+- FileScan (1)\n\n(1) FileScan');
});

test('a condition that is always true skips nothing, and NULL = NULL is not one', async () => {
  const { sql, values } = await scratchLake();
  await sql('CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id AS p FROM range(3)');
  expect(await values('SELECT count(*) FROM t WHERE true AND 1 = 1 AND p > 0')).toEqual([[2n]]);
  for (const never of ['NULL = NULL', '1 = 2', 'false'])
    expect(await values(`SELECT count(*) FROM t WHERE ${never}`)).toEqual([[0n]]);
});
