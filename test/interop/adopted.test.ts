// Tables that the peers made, changed by Silt.
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

test('a copy of a table that Spark wrote takes an UPDATE, which delta-rs reads', async () => {
  const { folder, sql } = await scratchLake();
  await spark(`CREATE TABLE delta.\`${folder}/theirs\` USING DELTA PARTITIONED BY (part) AS
    SELECT id, if(id < 2, 'a b:%', NULL) AS part, CAST(id AS DECIMAL(5,2)) AS price, TIMESTAMP '2024-01-01 00:00:00.123456' AS seen FROM range(0, 4, 1, 1)`);
  cpSync(`${folder}/theirs`, `${folder}/copy`, { recursive: true });
  await sql(`UPDATE delta.\`${folder}/copy\` SET price = price + 0.5 WHERE id % 2 = 1`);
  const rows = await deltaRs('result = query(folder, sql)', {
    folder: `${folder}/copy`,
    sql: 'SELECT id, part, price, CAST(seen AS STRING) AS seen FROM t ORDER BY id',
  });
  expect(rows).toEqual(
    ['0.00', '1.50', '2.00', '3.50'].map((price, id) => ({
      id,
      part: id < 2 ? 'a b:%' : null,
      price,
      seen: '2024-01-01T00:00:00.123456Z',
    })),
  );
});

test("a JSON null in Spark's variants stays apart from SQL NULL through Silt's rewrite", async () => {
  const { folder, lake, sql } = await scratchLake();
  const table = `delta.\`${folder}/t\``;
  await spark(`CREATE TABLE ${table} USING DELTA AS SELECT /*+ COALESCE(1) */ id, parse_json(j) AS v, array(parse_json(j)) AS a
    FROM VALUES (1, 'null'), (2, NULL), (3, '{"a":null}') AS d(id, j)`);
  const query = `SELECT to_json(v) AS v, v IS NULL AS absent, is_variant_null(a[0]) AS inside FROM ${table} ORDER BY id`;
  const expected = [
    ['null', 'false', 'true'],
    [null, 'true', 'false'],
    ['{"a":null}', 'false', 'false'],
  ];
  expect((await siltAnswer(lake, query)).rows).toEqual(expected);
  await sql(`UPDATE ${table} SET id = id + 10 WHERE id = 3`);
  expect((await spark(query)).rows).toEqual(expected);
});
