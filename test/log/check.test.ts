import {
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { DeltaTable } from '../../src/index.js';
import { silt } from '../support/cli.js';
import { commitActions, commitPath, scratchLake } from '../support/lake.js';

/** Versions 0 to 4, with checkpoints at 3, and a deletion vector and a new file after it. */
async function sample() {
  const scratch = await scratchLake();
  await scratch.sql(`CREATE TABLE t (id INT, s STRUCT<name: STRING>) TBLPROPERTIES ('delta.checkpointInterval' = 3, 'delta.enableDeletionVectors' = true);
    INSERT INTO t VALUES (1, struct('a')), (2, struct('b')); DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, struct('c'));
    INSERT INTO t VALUES (4, struct('d')), (6, NULL)`);
  const location = await scratch.locationOf('t');
  const edit = (file, from, to) =>
    writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
  return {
    ...scratch,
    table: await DeltaTable.open(location),
    edit,
    commit: (version) => commitPath(location, version),
    checkpoint: commitPath(location, 3).replace('json', 'checkpoint.parquet'),
    data: (version) =>
      `${location}/${commitActions(location, version).find(({ add }) => add).add.path}`,
    vector: `${location}/${readdirSync(location).find((name) => name.endsWith('.bin'))}`,
  };
}

const DAMAGE = [
  ['a gap below a checkpoint', ({ commit }) => rmSync(commit(1)), 'log', /01\.json is missing\./],
  [
    'a lost start',
    ({ commit, checkpoint }) => [commit(0), commit(1), checkpoint].map((file) => rmSync(file)),
    'log',
    /00\.json is missing.* up to version 1/,
  ],
  ['a broken commit', ({ commit }) => truncateSync(commit(4), 20), 'log', /Line 1 of .*04\.json/],
  [
    'a broken checkpoint',
    ({ checkpoint }) => truncateSync(checkpoint, 100),
    'checkpoint',
    /03\.checkpoint\.parquet cannot be read/,
  ],
  [
    'a checkpoint that disagrees',
    ({ commit, edit }) => edit(commit(0), 'checkpointInterval":"3', 'checkpointInterval":"4'),
    'checkpoint',
    /disagrees with the commits on the metadata/,
  ],
  [
    'a wrong checksum',
    ({ commit, edit }) => edit(commit(3).replace('json', 'crc'), '"numFiles":2', '"numFiles":9'),
    'checksum',
    /says 9 files/,
  ],
  ['a missing file', ({ data }) => rmSync(data(3)), 'file', /parquet is missing/],
  [
    'a short file',
    ({ data }) => truncateSync(data(3), 10),
    'file',
    /has 10 bytes, but the log says/,
  ],
  [
    'a garbled file',
    ({ data }) => writeFileSync(data(3), Buffer.alloc(statSync(data(3)).size)),
    'file',
    /part-.*parquet/,
  ],
  ['a missing deletion vector', ({ vector }) => rmSync(vector), 'deletionVector', /bin is missing/],
  [
    'a short deletion vector',
    ({ vector }) => truncateSync(vector, 12),
    'deletionVector',
    /bin is damaged/,
  ],
  [
    'a high minimum',
    ({ commit, edit }) => edit(commit(4), 'id\\":4', 'id\\":5'),
    'statistics',
    /id has a value below its minimum, 5/,
  ],
  [
    'a low maximum',
    ({ commit, edit }) => edit(commit(4), /(maxValues.*?)"d/, '$1"c'),
    'statistics',
    /s\.name has a value above its maximum, c/,
  ],
  [
    'a wrong row count',
    ({ commit, edit }) => edit(commit(4), 'numRecords\\":2', 'numRecords\\":3'),
    'statistics',
    /has 2 rows, not 3/,
  ],
  [
    'a wrong count of NULLs',
    ({ commit, edit }) => edit(commit(4), 'name\\":1', 'name\\":0'),
    'statistics',
    /s\.name has 1 NULLs, not 0/,
  ],
] as const;

test.each(DAMAGE)('finds %s', async (_, damage, kind, message) => {
  const made = await sample();
  damage(made);
  expect((await made.table.check()).problems).toEqual([
    { kind, message: expect.stringMatching(message) },
  ]);
});

test('finds a checkpoint that lacks a file', async () => {
  const { table, sql, checkpoint } = await sample();
  await sql('INSERT INTO t VALUES (7, NULL); INSERT INTO t VALUES (8, NULL)');
  copyFileSync(checkpoint, checkpoint.replace('3.checkpoint', '6.checkpoint'));
  expect((await table.check()).problems[0].message).toMatch(
    /06\.checkpoint\.parquet disagrees with the commits on the file part-.*, and on 2 more/,
  );
});

test('passes sound tables of every kind, cleaned up or paused', async () => {
  const { lake, sql } = await scratchLake();
  await sql(`CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = 2, 'delta.logRetentionDuration' = 'interval 0 seconds')
    AS SELECT id % 2 AS p, 9007199254740993 + id AS big, if(id = 1, double('NaN'), id / 3) AS real, float(id / 3) AS small, repeat('é', 40 + int(id)) AS text, CAST(id / 7 AS DECIMAL(30, 20)) AS exact,
      timestamp_micros(1700000000123456 + id) AS at, date '2024-02-29' AS day, array(id) AS list, id > 1 AS flag, CAST('a' AS CHAR(3)) AS code FROM range(4);
    INSERT INTO t SELECT * FROM t; VACUUM t; ALTER DATABASE CURRENT SET DATA_LAKE_LOG_PUBLISHING = PAUSED; ALTER TABLE t ADD COLUMN added INT; DELETE FROM t WHERE p = 0`);
  expect(await (await lake.table('t')).check()).toEqual({ version: 6, numFiles: 2, problems: [] });
});

test('the command prints a line for each problem, and fails even if the table cannot be opened', async () => {
  const { folder, commit, checkpoint } = await sample();
  expect(await silt(folder, ['check', 't'])).toMatchObject({
    code: 0,
    stdout: 'Checked version 4 and 3 data files: 0 problems.\n',
  });
  truncateSync(commit(4), 20);
  truncateSync(checkpoint, 20);
  const { code, stdout } = await silt(folder, ['check', 't']);
  expect([code, stdout.split('\n').length]).toEqual([1, 4]);
  expect(await silt(folder, ['check', `${folder}/nothing`])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('DELTA_TABLE_NOT_FOUND'),
  });
});
