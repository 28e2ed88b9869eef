import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { footerOf, maintainedLake } from './support.js';

const ROWS = `SELECT id, id / 4 AS amount, concat('note ', id) AS note, named_struct('d', DATE '2020-01-01' + CAST(id % 1000 AS INT), 'list', array(id)) AS s,
  CAST(id - 5 AS DECIMAL(30, 2)) AS wide, timestamp_micros(id * 1001) AS ts FROM range(260000)`;

/** The bytes of each chunk of a file, by row group. */
function chunksOf({ location, adds: [add] }) {
  const bytes = readFileSync(path.join(location, add.path));
  return footerOf(location, add).row_groups.map((group) =>
    group.columns.map(({ meta_data: chunk }) => {
      const start = Number(chunk.dictionary_page_offset ?? chunk.data_page_offset);
      return bytes.subarray(start, start + Number(chunk.total_compressed_size));
    }),
  );
}

test.each([
  [
    `UPDATE t SET amount = -1, note = repeat('é', 300) WHERE id = 130000`,
    `SELECT id, if(id = 130000, -1, amount), if(id = 130000, repeat('é', 300), note), s, wide, ts FROM rows`,
  ],
  [
    `UPDATE t SET amount = if(id = 7, CAST('NaN' AS DOUBLE), amount + 1)`,
    `SELECT id, if(id = 7, CAST('NaN' AS DOUBLE), amount + 1), note, s, wide, ts FROM rows`,
  ],
  ['DELETE FROM t WHERE id < 3', 'SELECT * FROM rows WHERE id >= 3'],
  ['DELETE FROM t WHERE id >= 245760', 'SELECT * FROM rows WHERE id < 245760'],
])('%s gives the rows and the bounds of a fresh write', async (statement, expected) => {
  const { sql, lastCommit, column } = await maintainedLake();
  await sql(`CREATE TEMP VIEW rows AS ${ROWS}; CREATE TABLE t AS SELECT * FROM rows; ${statement}`);
  await sql(
    `CREATE TABLE fresh AS SELECT * FROM (${expected}) AS v(id, amount, note, s, wide, ts)`,
  );
  const [[spliced], [fresh]] = [(await lastCommit('t')).stats, (await lastCommit('fresh')).stats];
  // A footer cannot tell a NULL list from an empty one, so only a splice lacks that count.
  expect(spliced.nullCount.s).toEqual({ d: 0 });
  delete fresh.nullCount.s.list;
  expect(spliced).toEqual(fresh);
  const digest = (table) =>
    column(
      `SELECT sum(id * (length(note) + s.list[0] + day(s.d) + wide + unix_micros(ts) % 7) + CAST(nanvl(amount * 4, 0) AS BIGINT)) FROM ${table}`,
    );
  expect(await digest('t')).toEqual(await digest('fresh'));
});

test('compaction copies large row groups, and merges small ones', async () => {
  const { sql, lastCommit, column } = await maintainedLake();
  await sql('CREATE TABLE t AS SELECT id FROM range(40000)');
  const [[first]] = chunksOf(await lastCommit('t'));
  await sql(
    'INSERT INTO t SELECT id FROM range(40000, 90000); INSERT INTO t SELECT -1; INSERT INTO t SELECT NULL; OPTIMIZE t',
  );
  const compacted = await lastCommit('t');
  expect(
    footerOf(compacted.location, compacted.adds[0]).row_groups.map((group) => group.num_rows),
  ).toEqual([40000n, 50000n, 2n]);
  expect(chunksOf(compacted)[0][0].equals(first)).toBe(true);
  expect(compacted.stats).toEqual([
    { numRecords: 90002, minValues: { id: -1 }, maxValues: { id: 89999 }, nullCount: { id: 1 } },
  ]);
  expect(await column('SELECT sum(id) FROM t')).toEqual([4049954999n]);
});

test.each([
  ['ALTER TABLE t ADD COLUMN c INT; INSERT INTO t SELECT id, 1, 2 FROM range(40000)', 3],
  ['ALTER TABLE t DROP COLUMN b; INSERT INTO t SELECT id FROM range(40000)', 1],
  ['ALTER TABLE t ALTER COLUMN a TYPE BIGINT; INSERT INTO t SELECT id, 1 FROM range(40000)', 2],
])('files of different layouts are re-encoded: %s', async (change, width) => {
  const { sql, lastCommit, column } = await maintainedLake();
  await sql(
    `CREATE TABLE t TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = true) AS SELECT CAST(id AS INT) AS a, 1 AS b FROM range(40000); ${change}; OPTIMIZE t`,
  );
  const compacted = await lastCommit('t');
  expect([compacted.adds.length, chunksOf(compacted)[0].length]).toEqual([1, width]);
  expect(await column('SELECT sum(a) FROM t')).toEqual([1599960000n]);
});

test.each([
  ['none', 'UPDATE t SET n = n + id % 3'],
  ['id', 'UPDATE t SET n = n + id % 3 WHERE id % 3 > 0'],
  [
    'name',
    'MERGE INTO t USING (SELECT id, n + id % 3 AS n, note, part FROM t WHERE id % 3 > 0) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *',
  ],
])(
  'a column of several files is replaced row for row (mapping: %s)',
  async (mapping, statement) => {
    const { sql, column } = await maintainedLake();
    await sql(`CREATE TABLE t PARTITIONED BY (part) TBLPROPERTIES ('delta.columnMapping.mode' = '${mapping}')
    AS SELECT id, id * 7 AS n, md5(CAST(id AS STRING)) AS note, id % 4 AS part FROM range(30000)`);
    await sql(statement);
    const isRight = 'n = id * 7 + id % 3 AND note = md5(CAST(id AS STRING)) AND part = id % 4';
    expect(await column(`SELECT CAST(count_if(${isRight}) AS INT) FROM t`)).toEqual([30000]);
    expect(await column('SELECT CAST(id AS INT) FROM t WHERE n > 29999 * 7')).toEqual([29999]);
  },
);
