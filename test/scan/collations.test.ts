import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commitPath, failure, scratchLake } from '../support/lake.js';

test('a collated column is read, but nothing that its collation would decide is answered', async () => {
  const { lake, sql, values, locationOf } = await scratchLake();
  await sql(
    "CREATE TABLE made PARTITIONED BY (name) AS SELECT * FROM VALUES (1, 'a', 'x'), (2, 'A', 'y') AS v(id, name, plain)",
  );
  const location = await locationOf('made');
  const commit = commitPath(location, 0);
  const collated = readFileSync(commit, 'utf8').replace(
    /(\\"name\\":\\"name\\".*?\\"metadata\\":\{)/,
    String.raw`$1\"__COLLATIONS\":{\"name\":\"spark.UTF8_LCASE\"}`,
  );
  writeFileSync(commit, collated);
  rmSync(commit.replace('.json', '.crc'), { force: true });
  await sql('CREATE TEMPORARY VIEW t AS SELECT * FROM made');

  expect(
    await values(
      "SELECT *, length(name) FROM t WHERE name IS NOT NULL AND plain > 'w' ORDER BY id",
    ),
  ).toEqual([
    [1, 'a', 'x', 1],
    [2, 'A', 'y', 1],
  ]);
  expect(await values("SELECT count(name) FROM t WHERE CAST(name AS BINARY) = X'61'")).toEqual([
    [1n],
  ]);
  expect((await lake.query('SELECT * FROM t').toArrow()).numRows).toBe(2);
  for (const query of [
    "SELECT count(*) FROM t WHERE name = 'a'",
    'SELECT id FROM t ORDER BY name',
    'SELECT count(*) FROM t GROUP BY name',
    'SELECT DISTINCT name FROM t',
    'SELECT count(DISTINCT name) FROM t',
    'SELECT max(name) FROM t',
    'SELECT rank() OVER (ORDER BY name) FROM t',
    "SELECT name FROM t UNION SELECT 'a'",
    "SELECT 'A' IN (SELECT name FROM t)",
    "WITH c AS (SELECT concat(name, '!') AS n FROM t) SELECT * FROM c a JOIN c b USING (n)",
  ])
    expect((await failure(sql(query))).code, query).toBe('UNSUPPORTED_FEATURE.COLLATION');
});
