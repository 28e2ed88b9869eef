import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { commitPath, failure, scratchFolder } from '../support/lake.js';
import { ANY_RETENTION, backdate, maintainedLake, storedFiles } from './support.js';

function plant(location, names) {
  for (const name of names) {
    mkdirSync(path.dirname(path.join(location, name)), { recursive: true });
    writeFileSync(path.join(location, name), 'x');
  }
  return names;
}

test.each(['FULL', 'LITE'])(
  '%s: a file ages from its removal, not from its writing',
  async (mode) => {
    const { sql, column, locationOf, wait } = await maintainedLake();
    await sql('CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2)');
    const location = await locationOf('t');
    const old = storedFiles(location);
    backdate(location, old, 365);
    await sql(`OPTIMIZE t; VACUUM t ${mode}`);
    expect(storedFiles(location)).toHaveLength(3);
    wait(8);
    expect((await column(`VACUUM t ${mode} DRY RUN`)).sort()).toEqual(
      old.map((name) => `file:${location}/${name}`),
    );
    expect(storedFiles(location)).toHaveLength(3);
    expect(await column(`VACUUM '${location}' ${mode}`)).toEqual([`file:${location}`]);
    expect(storedFiles(location)).toHaveLength(1);
    expect(await column('SELECT sum(id) FROM t')).toEqual([3n]);
    const history = await sql('DESCRIBE HISTORY t LIMIT 2');
    expect(history.map((row) => row.operation)).toEqual(['VACUUM END', 'VACUUM START']);
    expect(history[0].operationMetrics.get('numDeletedFiles')).toBe('2');
  },
);

test('a young untracked file stays, unless the retention check is switched off', async () => {
  const { sql, locationOf } = await maintainedLake();
  await sql('CREATE TABLE t (id INT)');
  const location = await locationOf('t');
  plant(location, ['pending.parquet']);
  await sql('VACUUM t');
  expect((await failure(sql('VACUUM t RETAIN 167.5 HOURS'))).code).toBe(
    'DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT',
  );
  expect((await failure(sql(`${ANY_RETENTION}; VACUUM t RETAIN -1 HOURS`))).code).toBe(
    'DELTA_VACUUM_RETENTION_PERIOD_NEGATIVE',
  );
  expect(storedFiles(location)).toEqual(['pending.parquet']);
  await sql('VACUUM t RETAIN 0 HOURS');
  expect(storedFiles(location)).toEqual([]);
});

test('a retention above the table’s keeps files whose tombstones a checkpoint has dropped', async () => {
  const { sql, column, locationOf, wait } = await maintainedLake();
  await sql(
    `CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = 1) AS SELECT 1 AS id; DELETE FROM t`,
  );
  const location = await locationOf('t');
  backdate(location, storedFiles(location), 365);
  wait(8);
  await sql('INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)');
  expect(await column('VACUUM t RETAIN 720 HOURS DRY RUN')).toEqual([]);
  expect(await column('VACUUM t DRY RUN')).toHaveLength(1);
});

test('live files, hidden files, other tables and links stay; strays and litter go', async () => {
  const { sql, column, locationOf, wait } = await maintainedLake();
  await sql(`CREATE TABLE t PARTITIONED BY (_p) TBLPROPERTIES ('delta.enableDeletionVectors' = true)
    AS SELECT id, 'x:y%20 é' AS _p FROM range(3); DELETE FROM t WHERE id = 1`);
  const location = await locationOf('t');
  const outside = scratchFolder();
  plant(outside, ['precious']);
  plant(location, [
    '_checkpoints/0',
    '.hidden',
    '_SUCCESS',
    'inner/_delta_log/0.json',
    'inner/p=1/data.parquet',
  ]);
  const kept = storedFiles(location);
  plant(location, [
    'stray',
    '.stray.crc',
    '_p=z/stray',
    '_change_data/stray',
    '.silt-staging-a/file',
    `.${randomUUID()}.tmp`,
  ]);
  symlinkSync(outside, path.join(location, 'link'));
  wait(8);
  await sql('VACUUM t');
  expect(storedFiles(location).filter((name) => !name.startsWith('link'))).toEqual(kept);
  expect(storedFiles(outside)).toEqual(['precious']);
  expect(
    ['_p=z', '.silt-staging-a'].filter((name) => existsSync(path.join(location, name))),
  ).toEqual([]);
  expect(await column('SELECT id FROM t ORDER BY id')).toEqual([0n, 2n]);
});

test.each(['FULL', 'LITE'])(
  '%s: a shallow clone never deletes its source’s files',
  async (mode) => {
    const { sql, column, wait } = await maintainedLake();
    await sql('CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE c SHALLOW CLONE t; DELETE FROM c');
    wait(8);
    await sql(`VACUUM c ${mode}`);
    expect(await column('SELECT id FROM t')).toEqual([1]);
  },
);

test('a live file that the log names through a link stays', async () => {
  const { sql, column, locationOf, wait } = await maintainedLake();
  await sql('CREATE TABLE t AS SELECT 1 AS id');
  const location = await locationOf('t');
  const alias = path.join(scratchFolder(), 'alias');
  symlinkSync(location, alias);
  const commit = commitPath(location, 0);
  writeFileSync(commit, readFileSync(commit, 'utf8').replace('"path":"', `"path":"file:${alias}/`));
  wait(8);
  await sql('VACUUM t');
  expect(await column('SELECT id FROM t')).toEqual([1]);
});

test('a table with an unknown writer feature is not vacuumed', async () => {
  const { sql, locationOf } = await maintainedLake();
  await sql('CREATE TABLE t (id INT)');
  const protocol = { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['future'] };
  appendFileSync(commitPath(await locationOf('t'), 1), JSON.stringify({ protocol }));
  expect((await failure(sql('VACUUM t'))).code).toBe('DELTA_UNSUPPORTED_FEATURES_FOR_WRITE');
});

test.each([true, false])(
  'an erased value is in no file, with deletion vectors %s',
  async (usesVectors) => {
    const { sql, locationOf, column } = await maintainedLake();
    await sql(`CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = ${usesVectors},
      'delta.enableChangeDataFeed' = true, 'delta.parquet.compression.codec' = 'uncompressed')
    AS SELECT * FROM VALUES ('alice', 'shared'), ('zecret', 'shared'), ('bob', 'zecret') AS v(name, p)`);
    const location = await locationOf('t');
    const traces = () =>
      readdirSync(location, { recursive: true })
        .map(String)
        .filter((name) => {
          const file = path.join(location, name);
          return (
            name.includes('zecret') ||
            (statSync(file).isFile() && readFileSync(file).includes('zecret'))
          );
        });
    await sql(`DELETE FROM t WHERE 'zecret' IN (name, p); REORG TABLE t APPLY (PURGE)`);
    expect(traces().some((name) => name.endsWith('.parquet'))).toBe(true);
    await sql(`${ANY_RETENTION}; VACUUM t RETAIN 0 HOURS`);
    expect(new Set(traces().map((name) => path.dirname(name)))).toEqual(new Set(['_delta_log']));
    expect(storedFiles(location)).toHaveLength(1);
    await sql(`ALTER TABLE t SET TBLPROPERTIES ('delta.logRetentionDuration' = '0 hours',
    'delta.deletedFileRetentionDuration' = '0 hours', 'delta.checkpointInterval' = 1); VACUUM t`);
    expect(traces()).toEqual([]);
    expect(await column('SELECT name FROM t')).toEqual(['alice']);
  },
);
