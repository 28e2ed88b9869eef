import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { expect, test } from 'vitest';
import { failure } from '../support/lake.js';
import { loadingLake } from './support.js';

const ROWS = 20_000;

/** A file with one row group. */
async function parquet(first, count = ROWS) {
  const { sql, actionsOf, locationOf } = await loadingLake();
  await sql(`CREATE TABLE t AS SELECT CAST(${first} + id AS INT) AS a, CAST(IF(id % 2 = 0, -id, NULL) AS INT) AS b,
    IF(id = 5, double('NaN'), id) AS x, array(concat('item ', id)) AS list, concat('text ', id % 7) AS s FROM range(${count})`);
  const { add } = (await actionsOf('t', 0)).find((action) => action.add);
  return readFileSync(path.join(await locationOf('t'), add.path));
}

async function loaded(select, files) {
  const lake = await loadingLake();
  files.forEach((content, index) => lake.save(`${index}.parquet`, content));
  const rows = `SELECT ${select.replace('$', `FROM parquet.\`${lake.inbox}\``)}`;
  await lake.sql(`CREATE TABLE t AS ${rows}`);
  const added = (await lake.actionsOf('t', 0)).flatMap(({ add }) => add ?? []);
  const bytes = readFileSync(path.join(await lake.locationOf('t'), added[0].path));
  const groups = parquetMetadata(new Uint8Array(bytes).buffer).row_groups;
  const differing = await lake.values(
    `(TABLE t EXCEPT ALL ${rows}) UNION ALL (${rows} EXCEPT ALL TABLE t)`,
  );
  return { ...lake, added, differing, groupRows: groups.map(({ num_rows }) => Number(num_rows)) };
}

test('whole Parquet files keep their row groups, and get true statistics', async () => {
  const { added, groupRows, differing, sql, values } = await loaded('* $', [
    await parquet(0),
    await parquet(ROWS),
  ]);
  expect([groupRows, differing]).toEqual([[ROWS, ROWS], []]);
  expect(JSON.parse(added[0].stats)).toMatchObject({
    numRecords: 2 * ROWS,
    minValues: { a: 0, b: 2 - ROWS, s: 'text 0' },
    maxValues: { a: 2 * ROWS - 1, b: 0, s: 'text 6' },
    nullCount: { a: 0, b: ROWS, x: 0, s: 0 },
  });
  await sql('UPDATE t SET b = 1 WHERE x > 1e9');
  expect(await values('SELECT a FROM t WHERE b = 1 ORDER BY a')).toEqual([[5], [ROWS + 5]]);
});

test.each([
  ['swapped', 'b AS a, a AS b, x, list, s $'],
  ['filtered', '* $ WHERE a > 0'],
  ['fewer', 'a, b $'],
  ['widened', 'CAST(a AS BIGINT) AS a, b, x, list, s $'],
])('%s columns or rows are not taken for the whole file', async (_, select) => {
  expect((await loaded(select, [await parquet(0)])).differing).toEqual([]);
});

test('small row groups are merged', async () => {
  expect((await loaded('* $', [await parquet(0, 9), await parquet(9, 9)])).groupRows).toEqual([18]);
});

test('a footer with a wrong bound does not reach the table', async () => {
  const file = await parquet(1_000_000);
  const bound = Buffer.from(Int32Array.of(1_000_000 + ROWS - 1).buffer);
  const footerStart = file.length - 8 - file.readUInt32LE(file.length - 8);
  for (let at; (at = file.indexOf(bound, footerStart)) >= 0;) file.writeInt32LE(1_000_001, at);
  const { values } = await loaded('* $', [file]);
  expect(await values('SELECT count(*) FROM t WHERE a > 1000009')).toEqual([[BigInt(ROWS - 10)]]);
});

test('a damaged page fails the load', async () => {
  const damaged = (await parquet(0)).fill(0xff, 40, 400);
  expect((await failure(loaded('* $', [damaged]))).code).toMatch(/^FAILED_READ_FILE/);
});
