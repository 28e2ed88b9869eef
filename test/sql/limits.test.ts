import { expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';

const list = (count, item, separator = ', ') =>
  Array.from({ length: count }, (_, index) => item(index)).join(separator);
const wrapped = (depth, wrap, core) =>
  Array.from({ length: depth }).reduce((text, _, index) => wrap(text, index), core);

test.each([
  [
    'a CASE with 2,000 branches',
    `SELECT CASE id ${list(2000, (n) => `WHEN ${n} THEN ${-n}`, ' ')} END FROM range(1999, 2000)`,
    -1999,
  ],
  [
    '1,000 ORs',
    `SELECT count(*) FROM range(2000) WHERE ${list(1000, (n) => `id = ${n * 2}`, ' OR ')}`,
    1000n,
  ],
  [
    '500 UNION ALLs',
    `SELECT sum(n) FROM (${list(500, (n) => `SELECT ${n} AS n`, ' UNION ALL ')})`,
    124750n,
  ],
  ['300 additions', `SELECT ${list(300, () => 'id', ' + ')} FROM range(2, 3)`, 600n],
  [
    '1,000 columns',
    `SELECT c999 FROM (SELECT * FROM (SELECT ${list(1000, (n) => `id + ${n} AS c${n}`)} FROM range(1)))`,
    999n,
  ],
  [
    'a 10,000-item IN list',
    `SELECT count(*) FROM range(30000) WHERE id IN (${list(10_000, (n) => n * 3)})`,
    10_000n,
  ],
  [
    '40 aliases that each read the last twice',
    `SELECT a40 FROM (SELECT id AS a0, ${list(40, (n) => `a${n} + a${n} AS a${n + 1}`)} FROM range(1, 2))`,
    2n ** 40n,
  ],
  ['190 nested subqueries', wrapped(190, (query) => `SELECT * FROM (${query})`, 'SELECT 1'), 1],
  [
    '200 WITH queries',
    `WITH w0 AS (SELECT 0 AS n), ${list(200, (n) => `w${n + 1} AS (SELECT n + 1 AS n FROM w${n})`)} SELECT * FROM w200`,
    200,
  ],
])('%s', async (_, query, expected) => {
  const { values } = await scratchLake();
  expect(await values(query)).toEqual([[expected]]);
});

test.each([
  ['parentheses', `SELECT ${'('.repeat(50_000)}1${')'.repeat(50_000)}`],
  ['subqueries', wrapped(300, (query) => `SELECT (${query})`, 'SELECT 1')],
  ['signs', `SELECT ${'- '.repeat(50_000)}x`],
  ['additions', `SELECT 1${' + 1'.repeat(50_000)}`],
  ['chains within chains', `SELECT ${wrapped(100, (sum) => `(${sum})${' + 1'.repeat(400)}`, '1')}`],
  ['casts', `SELECT 1${'::int'.repeat(50_000)}`],
  ['types', `SELECT NULL::${'array<'.repeat(50_000)}int${'>'.repeat(50_000)}`],
  ['joins', `SELECT 1 FROM t${', t'.repeat(50_000)}`],
  ['pipes', `FROM range(1)${' |> SELECT id'.repeat(5000)}`],
  ['mixed set operations', `SELECT 1${' UNION SELECT 1 EXCEPT SELECT 2'.repeat(5000)}`],
  [
    'CASE subjects',
    `SELECT ${wrapped(60, (subject) => `CASE ${subject} WHEN 1 THEN 2 WHEN 2 THEN 1 END`, 'id')} FROM range(1)`,
  ],
  [
    'LIKE ANY',
    `SELECT ${wrapped(60, (subject) => `CAST(${subject} LIKE ANY ('a', 'b') AS STRING)`, "'a'")}`,
  ],
  [
    'BETWEEN',
    `SELECT ${wrapped(60, (subject) => `(${subject} BETWEEN false AND true)`, 'id > 0')} FROM range(1)`,
  ],
  ['grouping sets', `SELECT 1 FROM t GROUP BY CUBE (${list(40, (n) => `c${n}`)})`],
])('too many %s are refused', async (_, query) => {
  const { sql } = await scratchLake();
  expect((await failure(sql(query))).code).toBe('STATEMENT_TOO_COMPLEX');
});

test('views that each read the last twice are refused before they swamp the machine', async () => {
  const { sql } = await scratchLake();
  await sql('CREATE TEMPORARY VIEW v0 AS SELECT 1 AS n');
  const views = list(
    8,
    (n) =>
      `CREATE TEMPORARY VIEW v${n + 1} AS ${list(25, () => `SELECT * FROM v${n}`, ' UNION ALL ')}`,
    '; ',
  );
  expect((await failure(sql(`${views}; SELECT * FROM v8`))).code).toBe('STATEMENT_TOO_COMPLEX');
});

test('a long VALUES list keeps every value, type and position', async () => {
  const { lake } = await scratchLake();
  const cells = [
    ['1', '-7', '3000000000', 'NULL', '1.25', '1 + 1'],
    ["'it''s'", "'\\u0000\\\\\"'", 'NULL', "'😀'", "''", "'null'"],
    ["DATE '2024-02-29'", "TIMESTAMP '2024-01-01 01:02:03.000004'", 'NULL'],
    ['1e300', '-0.0D', '0.1F', "'NaN'::double", '5e-324'],
    ['array(1)', 'array()', 'NULL'],
    ["X'00ff'", 'NULL'],
    ['true', 'false'],
    ['INTERVAL 1 DAY', 'INTERVAL -3 SECONDS'],
  ];
  const values = (count) =>
    lake.sql(
      `VALUES ${list(count, (row) => `(${cells.map((column) => column[(row % 6) % column.length])}, array(${row}))`)}`,
    );
  const [short, long] = [await values(6), await values(3000)];
  expect(long.columns).toEqual(short.columns);
  expect(long.rows).toEqual(
    Array.from({ length: 3000 }, (_, row) => ({ ...short.rows[row % 6], col9: [row] })),
  );
});
