import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet';
import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';

const ROWS = 260_000;
const GROUP_ROWS = 122_880;
const inList = [3, 5, 8, 130_000, 130_001, 259_999];

/** Each statement, with what it does to the row `[id, n, s]`. A file of this size has three row groups. */
const STEPS = [
  ['UPDATE t SET n = -1 WHERE id = 130000', ([id, n, s]) => [id, id === 130_000 ? -1 : n, s]],
  ['UPDATE t SET n = n + id', ([id, n, s]) => [id, n + id, s]],
  [
    `UPDATE t SET s = NULL WHERE id IN (${inList}) OR n < 0`,
    ([id, n, s]) => [id, n, inList.includes(id) || n < 0 ? null : s],
  ],
  ['DELETE FROM t WHERE id BETWEEN 100 AND 200', (row) => (row[0] < 100 || row[0] > 200) && row],
  [
    'MERGE INTO t USING range(5, 260000, 7) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET n = -u.id',
    ([id, n, s]) => [id, id % 7 === 5 ? -id : n, s],
  ],
  [
    "MERGE INTO t USING (SELECT id, 1 AS n, 'm' AS s FROM range(0, 260000, 5)) u ON t.id = u.id WHEN MATCHED AND u.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET *",
    (row) => (row[0] % 5 ? row : row[0] % 2 === 1 && [row[0], 1, 'm']),
  ],
] as const;

test('a spliced file has the model’s rows in their old order, with true statistics', async () => {
  const { sql, values, actionsOf, locationOf } = await scratchLake();
  await sql(
    `CREATE TABLE t AS SELECT CAST(id AS INT) AS id, CAST(id % 10 AS INT) AS n, 's' || id AS s FROM range(${ROWS})`,
  );
  let model = Array.from({ length: ROWS }, (_, id) => [id, id % 10, `s${id}`]);
  for (const [index, [statement, apply]] of STEPS.entries()) {
    await sql(statement);
    model = model.map(apply).filter(Boolean);
    const [[text]] = await values(
      "SELECT concat_ws(';', transform(array_sort(collect_list(struct(_metadata.row_index AS place, concat_ws(',', id, n, s) AS line))), row -> row.line)) FROM t",
    );
    expect(
      text === model.map((row) => row.filter((value) => value !== null).join()).join(';'),
      statement,
    ).toBe(true);

    const { path, stats } = (await actionsOf('t', index + 1)).find(({ add }) => add).add;
    // Encoding the file anew would fill its row groups up again after a delete.
    const footer = await parquetMetadataAsync(
      await asyncBufferFromFile(`${await locationOf('t')}/${path}`),
    );
    expect(Number(footer.row_groups[0].num_rows), statement).toBe(
      model.filter(([id]) => id < GROUP_ROWS).length,
    );
    expect(JSON.parse(stats), statement).toMatchObject({
      numRecords: model.length,
      minValues: { n: model.reduce((least, [, n]) => Math.min(least, n), Infinity) },
      nullCount: { s: model.filter(([, , s]) => s === null).length },
    });
  }
});

test('of the columns that are assigned, one that differs in a single row is still written', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    "CREATE TABLE t AS SELECT id, 0D AS zero, 'same' AS late, md5(string(id)) AS kept, 1 AS one FROM range(40000)",
  );
  await sql(`MERGE INTO t USING (SELECT id, if(id = 20000, double('-0.0'), 0D) AS zero, nullif(late, if(id = 39990, 'same', '')) AS late, kept, one FROM t WHERE id % 10 = 0) s
    ON t.id = s.id WHEN MATCHED THEN UPDATE SET *`);
  expect(
    await values(
      "SELECT id, string(zero), late FROM t WHERE string(zero) != '0.0' OR late IS NULL ORDER BY id",
    ),
  ).toEqual([
    [20000n, '-0.0', 'same'],
    [39990n, '0.0', null],
  ]);
});

test('a MERGE that updates most rows of many files gives each row its own value', async () => {
  const { sql, values } = await scratchLake({ memoryLimit: '300MB' });
  const rows = (file) => `SELECT id, 0L AS n, id % 7 AS kept FROM range(${file}, 520000, 4)`;
  await sql(`CREATE TABLE t AS ${[0, 1, 2, 3].map(rows).join('; INSERT INTO t ')}`);
  await sql(
    'MERGE INTO t USING (SELECT id FROM range(520000) WHERE id % 101 > 0) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 3 * s.id',
  );
  expect(
    await values(
      'SELECT count(*), count_if(n = if(id % 101 > 0, 3 * id, 0) AND kept = id % 7) FROM t',
    ),
  ).toEqual([[520_000n, 520_000n]]);
});
