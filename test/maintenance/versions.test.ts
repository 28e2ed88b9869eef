import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { failure, scratchFolder } from '../support/lake.js';
import { ANY_RETENTION, maintainedLake, storedFiles } from './support.js';

const WITH_VECTORS = `CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = true,
  'delta.columnMapping.mode' = 'name', 'delta.enableRowTracking' = true) AS SELECT CAST(id AS INT) AS id, 'a b%' AS p FROM range(4);
  DELETE FROM t WHERE id = 1`;

describe('RESTORE', () => {
  test('brings back rows, deletion vectors and the schema', async () => {
    const { sql, values } = await maintainedLake();
    await sql(
      `${WITH_VECTORS}; DELETE FROM t WHERE id = 2; ALTER TABLE t ADD COLUMN c INT; INSERT INTO t VALUES (9, 'z', 9)`,
    );
    expect(await sql('RESTORE TABLE t TO VERSION AS OF 1')).toMatchObject([
      { num_of_files_after_restore: 1n, num_removed_files: 2n, num_restored_files: 1n },
    ]);
    expect(await values('SELECT * FROM t ORDER BY id')).toEqual(
      [0, 2, 3].map((id) => [id, 'a b%']),
    );
    const [{ timestamp }] = (await sql('DESCRIBE HISTORY t')).slice(1);
    await sql('RESTORE t TIMESTAMP AS OF :timestamp', { timestamp });
    expect(await values('SELECT id, c FROM t ORDER BY id')).toEqual([
      [0, null],
      [3, null],
      [9, 9],
    ]);
  });

  test('never lowers the protocol or an identity high-water mark', async () => {
    const { sql, column } = await maintainedLake();
    await sql(`CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH -1 INCREMENT BY -1), x INT); INSERT INTO t (x) VALUES (1);
      ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = true); INSERT INTO t (x) VALUES (2);
      RESTORE t VERSION AS OF 1; INSERT INTO t (x) VALUES (3)`);
    expect(await column('SELECT id FROM t ORDER BY x')).toEqual([-1n, -3n]);
    expect((await sql('DESCRIBE DETAIL t'))[0].tableFeatures).toContain('deletionVectors');
  });

  test('refuses a version whose files were vacuumed, and the latest one', async () => {
    const { sql, column } = await maintainedLake();
    await sql(
      `CREATE TABLE t AS SELECT 1 AS id; UPDATE t SET id = 2; ${ANY_RETENTION}; VACUUM t RETAIN 0 HOURS`,
    );
    expect((await failure(sql('RESTORE t VERSION AS OF 0'))).code).toBe(
      'FAILED_READ_FILE.FILE_NOT_EXIST',
    );
    expect((await failure(sql('RESTORE t VERSION AS OF 3'))).code).toBe(
      'DELTA_CANNOT_RESTORE_TABLE_VERSION',
    );
    expect(await column('SELECT id FROM t')).toEqual([2]);
  });
});

describe('CLONE', () => {
  test('a shallow clone copies nothing, and then goes its own way', async () => {
    const { sql, column, locationOf } = await maintainedLake();
    await sql(
      `${WITH_VECTORS}; CREATE TABLE old SHALLOW CLONE t VERSION AS OF 0 TBLPROPERTIES ('delta.enableChangeDataFeed' = true)`,
    );
    expect(await sql('CREATE TABLE c SHALLOW CLONE t')).toMatchObject([
      { source_num_of_files: 1n, num_copied_files: 0n },
    ]);
    expect(storedFiles(await locationOf('c'))).toEqual([]);
    await sql('DELETE FROM c WHERE id = 2');
    expect(await column('SELECT id FROM c ORDER BY id')).toEqual([0, 3]);
    expect(await column('SELECT id FROM t ORDER BY id')).toEqual([0, 2, 3]);
    expect(await column('SELECT count(*) FROM old')).toEqual([4n]);
    expect((await sql('DESCRIBE DETAIL old'))[0].tableFeatures).toContain('changeDataFeed');
  });

  test('a deep clone outlives its source, and cloning again copies only new files', async () => {
    const { sql, column } = await maintainedLake();
    await sql(`${WITH_VECTORS}; CREATE TABLE c DEEP CLONE t; INSERT INTO t VALUES (7, 'z')`);
    expect(await sql('CREATE OR REPLACE TABLE c CLONE t')).toMatchObject([
      { source_num_of_files: 2n, num_copied_files: 1n },
    ]);
    await sql('DROP TABLE t');
    expect(await column('SELECT id FROM c ORDER BY id')).toEqual([0, 2, 3, 7]);
  });

  test('row ids stay unique although the source’s files store their own', async () => {
    const { sql, column } = await maintainedLake();
    await sql(
      `${WITH_VECTORS}; OPTIMIZE t; CREATE TABLE c SHALLOW CLONE t; INSERT INTO c VALUES (8, 'z')`,
    );
    expect(await column('SELECT count(DISTINCT _metadata.row_id) FROM c')).toEqual([4n]);
  });

  test('an existing table is replaced only on request', async () => {
    const { sql, column } = await maintainedLake();
    await sql(
      'CREATE TABLE t CLUSTER BY (id) AS SELECT 1 AS id; CREATE TABLE c AS SELECT 2 AS other',
    );
    expect((await failure(sql('CREATE TABLE c SHALLOW CLONE t'))).code).toBe(
      'TABLE_OR_VIEW_ALREADY_EXISTS',
    );
    expect((await failure(sql('REPLACE TABLE t SHALLOW CLONE t'))).code).toBe(
      'DELTA_CLONE_AMBIGUOUS_TARGET',
    );
    expect(await column('CREATE TABLE IF NOT EXISTS c SHALLOW CLONE t; SELECT * FROM c')).toEqual([
      2,
    ]);
    expect(await column('REPLACE TABLE default.c SHALLOW CLONE t; SELECT * FROM c')).toEqual([1]);
    expect((await sql('DESCRIBE DETAIL c'))[0].clusteringColumns).toEqual(['id']);
  });
});

test('FSCK drops the entries of files that are gone, and brings no deleted row back', async () => {
  const { sql, column, locationOf, lastCommit } = await maintainedLake();
  await sql(`${WITH_VECTORS}; INSERT INTO t VALUES (5, 'lost'), (6, 'kept')`);
  const location = await locationOf('t');
  for (const name of storedFiles(location))
    if (/=lost|\.bin$/.test(name)) rmSync(path.join(location, name));
  const report = await sql('FSCK REPAIR TABLE t DRY RUN');
  expect(report.map((row) => [row.dataFileMissing, row.deletionVectorFileMissing]).sort()).toEqual([
    [false, true],
    [true, false],
  ]);
  expect((await lastCommit('t')).version).toBe(2);
  expect(await sql('FSCK REPAIR TABLE t')).toEqual(report);
  expect(await column('SELECT id FROM t')).toEqual([6]);
});

test('the library restores, clones, purges, repairs and vacuums', async () => {
  const { sql, lake, column } = await maintainedLake();
  await sql(`${WITH_VECTORS}; DELETE FROM t WHERE id = 2`);
  const table = await lake.table('t');
  expect(await table.restore({ version: 1 })).toMatchObject({
    version: 3,
    metrics: { numRestoredFiles: 1 },
  });
  const copy = scratchFolder();
  await table.clone(copy);
  expect((await table.purge()).metrics.numDeletionVectorsRemoved).toBe(1);
  const options = { retentionHours: 0, enforceRetentionDuration: false };
  const listed = await table.vacuum(options);
  expect([listed.version, listed.files.map(existsSync)]).toEqual([4, [true, true, true]]);
  expect((await table.vacuum({ ...options, dryRun: false })).files.map(existsSync)).toEqual([
    false,
    false,
    false,
  ]);
  expect((await table.repair()).missing).toEqual([]);
  expect(await column(`SELECT id FROM delta.\`${copy}\` ORDER BY id`)).toEqual([0, 2, 3]);
});
