import { expect, test } from 'vitest';
import { scratchFolder, scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

const ALL_TYPES = `SELECT 1 AS id, true AS flag, -128Y AS tiny, 32767S AS small, 9007199254740993L AS big, CAST(0.1 AS FLOAT) AS single, CAST('NaN' AS DOUBLE) AS nan,
    1.5BD AS d2, 12345678901234.56BD AS d16, -9999999999999999999999999999.9999999999BD AS d38, repeat('é😀', 200) AS text, X'00C3A9' AS bytes,
    DATE '9999-12-31' AS day, TIMESTAMP '2024-01-01 00:00:00.123456' AS ts, TIMESTAMP_NTZ '1969-12-31 23:59:59.999999' AS local,
    array(1, NULL) AS list, map('k', named_struct('a', array('x'))) AS lookup, named_struct('x', 1, 'inner', named_struct('y', 'z')) AS nested
  UNION ALL SELECT 2${', NULL'.repeat(17)}`;

const PARTITIONS = `SELECT * FROM VALUES
  (1, 'a b/c=%20:é😀#?+', 1.50BD, DATE '2024-02-29', TIMESTAMP '2024-01-01 00:00:00.000001', true, 1e21, -1L),
  (2, '.', -0.25BD, DATE '0001-01-01', TIMESTAMP '1969-12-31 23:59:59', false, 0.5D, 9007199254740993L),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL) AS v(id, s, d, day, ts, flag, f, n)`;

const at = (folder) => `delta.\`${folder}\``;

async function expectAgreement(lake, query) {
  const { rows } = await spark(query);
  expect(rows.length).toBeGreaterThan(0);
  expect((await siltAnswer(lake, query)).rows).toEqual(rows);
}

test.each([
  [
    'every type',
    ALL_TYPES,
    [],
    `text = repeat('é😀', 200) AND big = 9007199254740993 AND d38 < 0 AND ts > '2024-01-01 00:00:00.1234'`,
  ],
  [
    'odd partition values',
    PARTITIONS,
    ['s', 'd', 'day', 'ts', 'flag', 'f', 'n'],
    `s = 'a b/c=%20:é😀#?+' AND d = 1.5 AND ts > '2024-01-01 00:00:00'`,
  ],
])('%s: each engine reads what the others wrote', async (_, rows, partitionBy, condition) => {
  const { lake, sql } = await scratchLake();
  const [ours, sparks, copy] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const create = (folder) =>
    `CREATE TABLE ${at(folder)} USING DELTA ${partitionBy.length ? `PARTITIONED BY (${partitionBy})` : ''} AS ${rows}`;
  await sql(create(ours));
  const everything = (folder) => `SELECT * FROM ${at(folder)} ORDER BY id`;
  const expected = (await spark(create(sparks), everything(sparks))).rows;
  expect((await spark(everything(ours))).rows).toEqual(expected);
  expect((await spark(`SELECT id FROM ${at(ours)} WHERE ${condition}`)).rows).toEqual([['1']]);
  const found = await deltaRs(
    `
    rows = deltalake.QueryBuilder().register("t", DeltaTable(ours)).execute("SELECT * FROM t").read_all()
    write_deltalake(copy, rows, partition_by=partition_by or None)
    result = query(ours, "SELECT id FROM t WHERE " + condition)`,
    { ours, copy, condition, partition_by: partitionBy },
  );
  expect(found).toEqual([{ id: 1 }]);
  for (const folder of [sparks, copy])
    expect((await siltAnswer(lake, everything(folder))).rows).toEqual(expected);
});

test('Spark reads variants at any depth, by field id', async () => {
  const { lake, sql } = await scratchLake();
  const table = at(scratchFolder());
  await sql(`CREATE TABLE ${table} TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS SELECT id, v, named_struct('v', v) AS s, array(v) AS a, map('k', v) AS m
    FROM (SELECT id, parse_json(text) AS v FROM VALUES (1, '{"a":[1,"x"]}'), (2, NULL) AS t(id, text))`);
  await expectAgreement(
    lake,
    `SELECT to_json(v), to_json(s.v), to_json(a[0]), to_json(m['k']) FROM ${table} ORDER BY id`,
  );
});

test('the three take turns on one table, whose files Silt splices', async () => {
  const { lake, sql } = await scratchLake();
  const folder = scratchFolder();
  const table = at(folder);
  const rows = (start, end) =>
    `SELECT id, CAST(id % 100 AS SMALLINT) AS n, id / 2 AS x, concat('row ', id) AS text, array(id) AS list FROM range(${start}, ${end}, 1, 1)`;
  await sql(`CREATE TABLE ${table} AS ${rows(0, 250000)}`);
  await spark(`INSERT INTO ${table} ${rows(250000, 290000)}`);
  await deltaRs(
    `
    ids = range(290000, 330000)
    columns = {"id": ids, "n": pa.array([i % 100 for i in ids], pa.int16()), "x": [i / 2 for i in ids], "text": [f"row {i}" for i in ids], "list": [[i] for i in ids]}
    write_deltalake(folder, pa.table(columns), mode="append")`,
    { folder },
  );
  await sql(
    `UPDATE ${table} SET text = 'changed' WHERE id IN (5, 260000, 300000); DELETE FROM ${table} WHERE id = 130000`,
  );
  const totals = (name) =>
    `SELECT count(*) AS a, sum(n) AS b, CAST(sum(x * 2) AS BIGINT) AS c, sum(CASE WHEN text = 'changed' THEN id END) AS d FROM ${name}`;
  const expected = [329999, 16335000, 54449705000, 560005];
  for (const statement of ['SELECT 1', `OPTIMIZE ${table}`]) {
    await sql(statement);
    expect((await spark(totals(table))).rows).toEqual([expected.map(String)]);
    expect(
      (await deltaRs('result = query(folder, sql)', { folder, sql: totals('t') })).map(
        Object.values,
      ),
    ).toEqual([expected]);
  }
  await spark(`DELETE FROM ${table} WHERE id = 300000`);
  await expectAgreement(lake, `SELECT * FROM ${table} WHERE text = 'changed' ORDER BY id`);
});
