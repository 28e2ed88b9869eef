import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { VARIED_COLUMNS, variedRows } from '../changes/varied-rows.js';
import { footerOf, maintainedLake } from '../maintenance/support.js';
import { batchSizes, checkedArrow, ENGINE_BATCH_ROWS } from '../support/arrow.js';
import { failure, scratchLake } from '../support/lake.js';
import { field, foreignTable } from './support.js';

const RUNS = Number(process.env.SILT_PAGE_RUNS ?? 4);

const tables = fc.record({
  columns: fc.shuffledSubarray(VARIED_COLUMNS, { minLength: 1, maxLength: 5 }),
  salt: fc.nat(11),
  hidden: fc.constantFrom('false', 'id % 7 = 0', 'id BETWEEN 64 AND 700', 'id < 9 OR id = 2999'),
  mapping: fc.constantFrom('none', 'name', 'id'),
});

test('pages give the Arrow that the engine gives', async () => {
  const { lake, sql } = await scratchLake();
  const everything = (salt) => [
    { columns: VARIED_COLUMNS, salt, hidden: 'id % 9 = 1', mapping: 'none' },
  ];
  await fc.assert(
    fc.asyncProperty(tables, async ({ columns, salt, hidden, mapping }) => {
      await sql(`DROP TABLE IF EXISTS t;
        CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = '${mapping}')
          AS ${variedRows('range(3000)', salt)};
        DELETE FROM t WHERE ${hidden}`);
      const table = await checkedArrow(lake, `SELECT ${columns}, id AS again FROM t`);
      expect(batchSizes(table)[0]).toBeGreaterThan(ENGINE_BATCH_ROWS);
    }),
    { numRuns: RUNS + 2, seed: 5, endOnFailure: true, examples: [0, 2].map(everything) },
  );
});

test('partition values and later columns are filled in, and partitions are picked', async () => {
  const { lake, sql } = await scratchLake();
  await sql(`CREATE TABLE t PARTITIONED BY (day, big, flag, money, word, moment) AS
      SELECT id, DATE '2024-02-28' + int(id % 2) AS day, nullif(id % 2, 0) * 9007199254740993 AS big, id % 2 = 0 AS flag,
        -1.50 AS money, 'a/é' AS word, TIMESTAMP '1969-12-31 23:59:59.000001' AS moment FROM range(6000);
    ALTER TABLE t ADD COLUMNS (later ARRAY<STRUCT<n: INT>>, small SMALLINT)`);
  expect(batchSizes(await checkedArrow(lake, 'SELECT * FROM t'))).toEqual([3000, 3000]);
  const picked = await checkedArrow(lake, "SELECT id, big FROM t WHERE day = '2024-02-29'");
  expect(batchSizes(picked)).toEqual([3000]);
  expect((await checkedArrow(lake, 'SELECT id FROM t WHERE id < 5')).numRows).toBe(5);
  expect((await checkedArrow(lake, 'SELECT id FROM t WHERE NOT flag AND flag')).numRows).toBe(0);
});

test('the engine takes over from the first file that pages cannot give', async () => {
  const { lake } = await scratchLake();
  const rows = (first, type = 'BIGINT', name = 'id') =>
    `SELECT CAST(range AS ${type}) AS "${name}" FROM range(${first}, ${first + 3000})`;
  for (const other of [
    { select: rows(3000), options: 'COMPRESSION zstd' },
    { select: rows(3000), options: 'PARQUET_VERSION v2' },
    { select: rows(3000, 'INTEGER') },
    { select: rows(3000, 'BIGINT', 'ID') },
  ]) {
    const { location } = await foreignTable({
      fields: [field('id', 'long')],
      files: [{ select: rows(0) }, other, { select: rows(6000) }],
    });
    const table = await checkedArrow(lake, `SELECT * FROM delta.\`${location}\``);
    expect([batchSizes(table)[0], table.numRows]).toEqual([3000, 9000]);
  }
});

test('a row group that stands for very much text comes in small batches, and no row twice', async () => {
  const { lake } = await scratchLake();
  const { location } = await foreignTable({
    fields: [field('id', 'long'), field('text', 'string')],
    files: [
      {
        select: `SELECT range AS id, if(range < 4096, 'short', repeat('x', 70000)) AS text FROM range(8192)`,
        options: 'ROW_GROUP_SIZE 4096',
      },
    ],
  });
  const sizes = [];
  let sum = 0n;
  for await (const batch of lake.query(`SELECT * FROM delta.\`${location}\``).arrowBatches()) {
    sizes.push(batch.numRows);
    for (const id of batch.getChild('id')) sum += id;
  }
  expect([sizes, sum]).toEqual([[4096, 2048, 2048], (8191n * 8192n) / 2n]);
});

test('a damaged page, or text that is no UTF-8, is reported with its file', async () => {
  const { lake, sql, lastCommit } = await maintainedLake();
  for (const damage of [
    (bytes) => bytes.fill(0xff, bytes.indexOf('marker'), bytes.indexOf('marker') + 1),
    (bytes, start) => bytes.fill(0xff, start, start + 40),
  ]) {
    await sql(`CREATE OR REPLACE TABLE t AS SELECT concat('marker', id) AS word FROM range(3000)`);
    const { location, adds } = await lastCommit('t');
    const file = path.join(location, adds[0].path);
    const [chunk] = footerOf(location, adds[0]).row_groups[0].columns;
    writeFileSync(file, damage(readFileSync(file), Number(chunk.meta_data.data_page_offset)));
    const error = await failure(lake.query('SELECT * FROM t').toArrow());
    expect([error.code, error.message]).toEqual([
      'FAILED_READ_FILE.NO_HINT',
      expect.stringContaining(adds[0].path),
    ]);
  }
});

test('a row group whose many columns are all but constant comes in small batches', async () => {
  const { lake } = await scratchLake();
  const names = Array.from({ length: 30 }, (_, index) => `c${index}`);
  const { location } = await foreignTable({
    fields: names.map((name) => field(name, 'long')),
    files: [
      {
        select: `SELECT ${names.map((name) => `7::BIGINT AS ${name}`)} FROM range(1000000)`,
        options: 'ROW_GROUP_SIZE 1000000',
      },
    ],
  });
  const batches = lake.query(`SELECT * FROM delta.\`${location}\``).arrowBatches();
  expect((await batches.next()).value.numRows).toBe(ENGINE_BATCH_ROWS);
  await batches.return(undefined);
});

test('a partition value that is oddly spelled is read as the engine reads it', async () => {
  const { lake } = await scratchLake();
  const { location } = await foreignTable({
    fields: [field('id', 'long'), field('at', 'timestamp_ntz')],
    partitionColumns: ['at'],
    features: ['timestampNtz'],
    files: [
      { select: 'SELECT 1::BIGINT AS id', partitionValues: { at: '2024-01-01T00:00:00+02:00' } },
    ],
  });
  expect((await checkedArrow(lake, `SELECT * FROM delta.\`${location}\``)).numRows).toBe(1);
});
