import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { array, field, foreignTable, struct } from './support.js';

const QUERIES = [
  'SELECT id, s.g.n, size(items) FROM t',
  'SELECT id, s IS NULL, s.g IS NULL, items[0] IS NULL FROM t WHERE size(items) > 0',
  'SELECT id, s.late, s.g.late, s.more.x, items.late FROM t',
  'SELECT id, s.late, s IS NULL, size(items.late) FROM t',
  'SELECT id, items.sku, get(items, 0).inner.k, try_element_at(items, -1).n FROM t',
  'SELECT id, item.sku, size(item.inner) FROM t LATERAL VIEW OUTER explode(items) AS item',
  'SELECT id, pos, item.n FROM t LATERAL VIEW posexplode(items) AS pos, item',
  'SELECT id, n FROM t LATERAL VIEW inline(items)',
  'SELECT count(*) FROM t LATERAL VIEW explode(items) AS item',
  'SELECT id, transform(items, (x, i) -> concat(x.sku, s.name, i)), filter(items, x -> x.n > 1).sku FROM t',
  'SELECT id, transform(items, x -> x)[0].sku FROM t WHERE size(items) > 0',
  'SELECT id, g.n, g.tag FROM (SELECT id, s.g AS g FROM t) WHERE g.n > 0',
  'SELECT id, s FROM t WHERE s.g.n = 1',
  'SELECT id, (SELECT max(u.s.g.n) FROM t u WHERE u.s.name = t.s.name) FROM t',
  'WITH c AS (SELECT s FROM t) SELECT a.s.name, b.s.g.n FROM c a, c b',
  'SELECT s.name FROM (SELECT DISTINCT s FROM t)',
];

test('reading only some members of nested columns changes no answer', async () => {
  const { lake, values } = await scratchLake();
  await lake.sql(`
    CREATE TABLE t (id INT, s STRUCT<name: STRING, g: STRUCT<tag: STRING, n: INT>>,
      items ARRAY<STRUCT<sku: STRING, n: INT, inner: ARRAY<STRUCT<j: STRING, k: INT>>>>);
    INSERT INTO t VALUES (1, ('a', ('x', 1)), array(('p', 1, array(('j', 5))), ('q', 2, NULL))),
      (2, NULL, NULL), (3, ('a', NULL), array()), (4, (NULL, (NULL, NULL)), array(NULL, (NULL, NULL, NULL)));
    ALTER TABLE t ADD COLUMNS (s.late INT, s.g.late INT, s.more STRUCT<x: INT, y: INT>, items.element.late INT);
    INSERT INTO t VALUES (5, ('b', ('y', 2, 3), 4, (5, 6)), array(('r', 3, array(('j', 7)), 8)));
    CREATE TEMPORARY VIEW whole AS SELECT DISTINCT * FROM t`);
  const sorted = async (query) =>
    (await values(query))
      .map((row) => JSON.stringify(row, (_, v) => (typeof v === 'bigint' ? Number(v) : v)))
      .sort();
  for (const query of QUERIES)
    expect(await sorted(query), query).toEqual(
      await sorted(query.replaceAll('FROM t', 'FROM whole').replace('= t.s', '= whole.s')),
    );
});

test('a member that a query does not use is not decoded', async () => {
  const { values } = await scratchLake();
  const { table } = await foreignTable({
    fields: [field('items', array(struct(field('n', 'integer'), field('bad', 'integer'))))],
    files: [{ select: "SELECT [{n: 1, bad: 'no number'}, {n: 2, bad: NULL}] AS items" }],
  });
  expect(await values(`SELECT size(items), items.n FROM ${table}`)).toEqual([[2, [1, 2]]]);
  await expect(values(`SELECT items.bad FROM ${table}`)).rejects.toThrow();
});
