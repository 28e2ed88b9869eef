// What open-source Spark cannot check: Databricks's own syntax, parameters, and queries over stored tables.
import { expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';

const VISITS =
  "VALUES (1, 'ann', 10), (2, 'ann', 30), (3, 'bo', 20), (4, 'bo', 5) visits(id, name, spent)";

test('QUALIFY filters after windows, by a call or an alias', async () => {
  const { values } = await scratchLake();
  expect(
    await values(
      `SELECT id, count(*) OVER () FROM ${VISITS} QUALIFY row_number() OVER (PARTITION BY name ORDER BY spent DESC) = 1 ORDER BY id`,
    ),
  ).toEqual([
    [2, 4n],
    [3, 4n],
  ]);
  expect(
    await values(
      `SELECT -spent AS loss, rank() OVER w AS place FROM ${VISITS} WINDOW w AS (ORDER BY id) QUALIFY place > 1 AND rank() OVER (ORDER BY loss) = 1`,
    ),
  ).toEqual([[-30, 2]]);
  expect(
    await values(
      `SELECT name, sum(spent) AS spent FROM ${VISITS} GROUP BY name QUALIFY rank() OVER (ORDER BY spent) = 1`,
    ),
  ).toEqual([['bo', 25n]]);
});

test('a random alias has one value in every clause', async () => {
  const { values } = await scratchLake();
  const grouped = (
    await values('SELECT rand() AS r FROM range(200) GROUP BY id HAVING r < 0.5 ORDER BY r + 1')
  ).flat();
  expect(grouped.length).toBeGreaterThan(0);
  expect(grouped).toEqual(grouped.filter((r) => r < 0.5).sort((a, b) => a - b));
});

test('TABLESAMPLE keeps about its share of the rows', async () => {
  const { values } = await scratchLake();
  const [[count]] = await values(
    'SELECT count(*) FROM (SELECT * FROM range(100000)) TABLESAMPLE (10 PERCENT)',
  );
  expect(Math.abs(Number(count) - 10_000)).toBeLessThan(1000);
});

test('a select item may be a name in square brackets', async () => {
  const { sql } = await scratchLake();
  expect(
    await sql('SELECT [name], [Two Words] AS b FROM (SELECT 1 AS name, 2 AS `two words`)'),
  ).toEqual([{ name: 1, b: 2 }]);
});

test('parameters are values, or names inside IDENTIFIER', async () => {
  const { values, sql } = await scratchLake();
  expect(
    await values(`SELECT id FROM ${VISITS} WHERE name = ? ORDER BY id DESC LIMIT ?`, ['ann', 1]),
  ).toEqual([[2]]);
  expect(
    await values(
      `WITH v2 AS (SELECT * FROM ${VISITS}) SELECT IDENTIFIER(:f)(IDENTIFIER(:c)) FROM IDENTIFIER('v' || :n)`,
      { f: 'max', c: 'spent', n: '2' },
    ),
  ).toEqual([[30]]);
  expect((await failure(sql('SELECT IDENTIFIER(:c)', { c: '1; DROP TABLE t' }))).code).toBe(
    'INVALID_IDENTIFIER',
  );
  expect((await failure(sql('SELECT :missing'))).code).toBe('UNBOUND_SQL_PARAMETER');
});

test('skipping files and columns never changes what grouping sets, generators and recursion give', async () => {
  const { sql, values } = await scratchLake();
  const rows =
    "SELECT * FROM VALUES (1, 'a', array(1, 2)), (2, 'b', array()), (3, NULL, array(3)) AS given(id, k, xs)";
  await sql(
    `CREATE TABLE stored PARTITIONED BY (k) AS ${rows}; CREATE TEMPORARY VIEW inline AS ${rows}`,
  );
  for (const query of [
    'SELECT k, count(*) FROM $ GROUP BY ROLLUP (k) HAVING k IS NULL',
    'SELECT count(*) FROM $ LATERAL VIEW explode(xs) AS x',
    "SELECT id FROM $ LATERAL VIEW OUTER explode(xs) AS x WHERE x IS NULL AND k = 'b'",
    "SELECT * FROM (SELECT id, k FROM $) PIVOT (sum(id) FOR k IN ('a', 'b')) WHERE a = 1",
    'SELECT id FROM $ WHERE id > 1 QUALIFY row_number() OVER (ORDER BY id) = 2 AND k IS NULL',
    'WITH RECURSIVE r AS (SELECT id FROM $ WHERE id = 1 UNION ALL SELECT t.id FROM $ t JOIN r ON t.id = r.id + 1) SELECT * FROM r WHERE id = 3',
  ]) {
    const over = (table) => values(`SELECT * FROM (${query.replaceAll('$', table)}) ORDER BY ALL`);
    const expected = await over('inline');
    expect(expected).not.toEqual([]);
    expect(await over('stored'), query).toEqual(expected);
  }
});
