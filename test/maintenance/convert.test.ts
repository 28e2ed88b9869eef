import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { systemEnvironment } from '../../src/storage/environment.js';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';
import { intercepted } from '../support/storage.js';
import { maintainedLake } from './support.js';

const ids = (...data) => ({ name: 'id', type: 'INT32', data });

function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(
      path.join(folder, name),
      Array.isArray(content) ? Buffer.from(parquetWriteBuffer({ columnData: content })) : content,
    );
  }
  return folder;
}

test('partitioned files with differing columns become a table with statistics', async () => {
  const { sql, values, lastCommit } = await maintainedLake();
  const folder = folderOf({
    'n=01/s=a%2Fb c/0.parquet': [ids(1, 5)],
    'n=2/s=__HIVE_DEFAULT_PARTITION__/0.parquet': [
      ids(7),
      { name: 'note', type: 'STRING', data: ['x'] },
    ],
    _SUCCESS: '',
    'n=2/.0.parquet.crc': '',
  });
  const table = `delta.\`${folder}\``;
  const convert = `CONVERT TO DELTA parquet.\`${folder}\` PARTITIONED BY (n INT, s STRING)`;
  await sql(`${convert}; ${convert}`);
  const { adds, stats, info, version } = await lastCommit(table);
  expect([version, info.operation, adds[0].partitionValues]).toEqual([
    0,
    'CONVERT',
    { n: '1', s: 'a/b c' },
  ]);
  expect(stats[0]).toEqual({
    numRecords: 2,
    minValues: { id: 1 },
    maxValues: { id: 5 },
    nullCount: { id: 0, note: 2 },
  });
  await sql(`DELETE FROM ${table} WHERE id = 5`);
  expect(await values(`SELECT * FROM ${table} ORDER BY id`)).toEqual([
    [1, null, 1, 'a/b c'],
    [7, 'x', 2, null],
  ]);
});

test('NO STATISTICS logs only the row counts', async () => {
  const { sql, lastCommit } = await maintainedLake();
  const folder = folderOf({ 'a.parquet': [ids(1, 2)] });
  await sql(`CONVERT TO DELTA parquet.\`${folder}\` NO STATISTICS`);
  expect((await lastCommit(`delta.\`${folder}\``)).stats).toEqual([
    { numRecords: 2, minValues: {}, maxValues: {}, nullCount: {} },
  ]);
});

test.each([
  ['DELTA_EMPTY_DIRECTORY', {}, ''],
  [
    'FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER',
    { 'a.parquet': [ids(1)], 'notes.txt': 'VACUUM would delete this' },
    '',
  ],
  ['LOCATION_OVERLAP', { 't/a.parquet': [ids(1)], 't/_delta_log/0.json': '' }, ''],
  [
    'DELTA_FAILED_TO_MERGE_FIELDS',
    { 'a.parquet': [ids(1)], 'b.parquet': [{ name: 'id', type: 'STRING', data: ['1'] }] },
    '',
  ],
  ['DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME', { 'p=1/a.parquet': [ids(1)] }, ''],
  [
    'DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME',
    { 'q=1/a.parquet': [ids(1)] },
    'PARTITIONED BY (p INT)',
  ],
  ['DELTA_FAILED_CAST_PARTITION_VALUE', { 'p=x/a.parquet': [ids(1)] }, 'PARTITIONED BY (p INT)'],
])('%s leaves the folder as it was', async (code, files, clause) => {
  const { sql } = await maintainedLake();
  const folder = folderOf(files);
  expect((await failure(sql(`CONVERT TO DELTA parquet.\`${folder}\` ${clause}`))).code).toBe(code);
  expect(existsSync(path.join(folder, '_delta_log'))).toBe(false);
});

test('a Parquet folder can be cloned, and gets no log of its own', async () => {
  const { sql, column } = await maintainedLake();
  const folder = folderOf({ 'a.parquet': [ids(1, 2)] });
  await sql(`CREATE TABLE c SHALLOW CLONE parquet.\`${folder}\`; DELETE FROM c WHERE id = 1`);
  expect(await column('SELECT id FROM c')).toEqual([2]);
  expect(existsSync(path.join(folder, '_delta_log'))).toBe(false);
});

test('of remote files, only what the statistics need is fetched', async () => {
  const { storage } = systemEnvironment();
  const data = Array.from({ length: 50_000 }, (_, index) => index * 7919);
  const bytes = Buffer.from(parquetWriteBuffer({ columnData: [{ ...ids(), data }] }));
  for (const folder of ['bare', 'measured'])
    await storage.put(`memory://convert/${folder}/a.parquet`, bytes);
  let fetched = 0;
  const provider = intercepted(async (method, _, proceed) => {
    const answer = await proceed();
    if (method === 'get') fetched += answer?.length ?? 0;
    return answer;
  }, storage);
  const { sql, values } = await scratchLake({ storage: { provider } });
  await sql('CONVERT TO DELTA parquet.`memory://convert/bare` NO STATISTICS');
  expect(fetched).toBeLessThan(bytes.length / 4);
  await sql('CONVERT TO DELTA parquet.`memory://convert/measured`');
  expect(
    await values('SELECT id FROM delta.`memory://convert/measured` WHERE id > ?', [data.at(-2)]),
  ).toEqual([[data.at(-1)]]);
});
