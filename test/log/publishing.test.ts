import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import { MemoryBucket } from '../../src/storage/object/memory.js';
import { ObjectStorage } from '../../src/storage/object/object-storage.js';
import { commitActions, commitPath, failure, scratchFolder, scratchLake } from '../support/lake.js';
import { intercepted } from '../support/storage.js';

const PAUSE = 'ALTER DATABASE CURRENT SET DATA_LAKE_LOG_PUBLISHING = PAUSED';
const RESUME = 'ALTER DATABASE CURRENT SET DATA_LAKE_LOG_PUBLISHING = AUTO';
const MODES = 'SELECT [name], [DATA_LAKE_LOG_PUBLISHING_DESC] FROM sys.databases';
const VACUUM =
  'SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM t RETAIN 0 HOURS';

async function opened(location, options = {}) {
  const lake = await Lakehouse.open(location, options);
  onTestFinished(() => lake.close());
  return lake;
}

const ids = async (lake, table = 't') =>
  (await lake.sql(`SELECT id FROM ${table} ORDER BY id`)).rows.map(({ id }) => Number(id));
const modeOf = async (lake) => (await lake.sql(MODES)).rows[0].DATA_LAKE_LOG_PUBLISHING_DESC;

/** A table with row 1 at version 0, paused at version 1. */
async function paused(properties = '') {
  const scratch = await scratchLake();
  await scratch.sql(
    `CREATE TABLE t ${properties && `TBLPROPERTIES (${properties})`} AS SELECT 1 AS id; ${PAUSE}`,
  );
  const location = await scratch.locationOf('t');
  const visible = () =>
    readdirSync(`${location}/_delta_log`)
      .filter((name) => !name.includes('.held'))
      .map((name) => name.replace(/^0+(?=\d)/, ''));
  return {
    ...scratch,
    location,
    visible,
    outside: await opened(scratch.folder, { published: true }),
  };
}

test('holds commits from any process, by name and by path, and publishes them in order', async () => {
  const { lake, sql, values, folder, location, outside, visible } = await paused();
  await sql('CREATE SCHEMA other');
  expect(await sql(MODES)).toEqual([
    { name: 'default', DATA_LAKE_LOG_PUBLISHING_DESC: 'PAUSED' },
    { name: 'other', DATA_LAKE_LOG_PUBLISHING_DESC: 'AUTO' },
  ]);
  const before = visible();
  const byPath = await DeltaTable.open(location);
  await byPath.append([{ id: 2 }]);
  await (
    await opened(folder)
  ).sql('BEGIN; INSERT INTO t VALUES (3); DELETE FROM t WHERE id = 1; COMMIT');
  expect([await ids(lake), await byPath.count(), await ids(outside)]).toEqual([[2, 3], 2, [1]]);
  expect((await DeltaTable.open(location, { published: true })).version).toBe(1);
  expect(await (await lake.table('t', { published: true })).scan().toArray()).toEqual([{ id: 1 }]);
  expect(await values('SELECT id FROM t VERSION AS OF 2 ORDER BY id')).toEqual([[1], [2]]);
  expect((await byPath.actions(2)).some(({ add }) => add)).toBe(true);
  expect(visible()).toEqual(before);

  await sql('USE other; ALTER SCHEMA default SET DATA_LAKE_LOG_PUBLISHING = AUTO; USE default');
  expect([await ids(outside), await modeOf(lake)]).toEqual([[2, 3], 'AUTO']);
  expect(commitActions(location, 4)[1]).toEqual({
    protocol: { minReaderVersion: 1, minWriterVersion: 2 },
  });
  expect((await byPath.append([{ id: 4 }])).version).toBe(5);
  expect(await ids(outside)).toEqual([2, 3, 4]);
});

test('a repeated switch changes nothing, and mistakes are named', async () => {
  const { sql, outside } = await paused();
  await sql(`${PAUSE}; ${RESUME}; ${RESUME}`);
  expect(await sql('DESCRIBE HISTORY t')).toHaveLength(3);
  expect((await failure(sql(PAUSE.replace('CURRENT', 'nowhere')))).code).toBe('SCHEMA_NOT_FOUND');
  expect((await failure(sql(PAUSE.replace('PAUSED', 'OFF')))).message).toContain('PAUSED or AUTO');
  expect((await failure(sql(`BEGIN; ${PAUSE}; COMMIT`))).code).toBe(
    'TRANSACTION_NOT_SUPPORTED.COMMAND',
  );
  for (const statement of ['INSERT INTO t VALUES (2)', 'DROP TABLE t', VACUUM, PAUSE])
    expect((await failure(outside.sql(statement))).code).toBe('READ_ONLY');
});

test.each(['classic', 'v2'])(
  'no %s checkpoint, clean-up or VACUUM exposes or loses a held version',
  async (policy) => {
    const { lake, sql, folder, location, outside, visible } = await paused(
      `'delta.checkpointInterval' = 2, 'delta.checkpointPolicy' = '${policy}', 'delta.enableDeletionVectors' = true, 'delta.logRetentionDuration' = 'interval 0 seconds', 'delta.deletedFileRetentionDuration' = 'interval 0 seconds'`,
    );
    const before = visible();
    await sql(
      `INSERT OVERWRITE t VALUES (2), (3); DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (4); OPTIMIZE t; ${VACUUM}`,
    );
    expect(visible()).toEqual(before);
    expect(existsSync(commitPath(location, 6).replace('json', 'held.parquet'))).toBe(true);
    expect([await ids(await opened(folder)), await ids(outside)]).toEqual([[3, 4], [1]]);
    await sql(RESUME);
    expect(
      JSON.parse(readFileSync(`${location}/_delta_log/_last_checkpoint`, 'utf8')).version,
    ).toBe(8);
    await sql(VACUUM);
    expect([await ids(lake), await ids(outside)]).toEqual([
      [3, 4],
      [3, 4],
    ]);
    expect(readdirSync(location).filter((name) => name.endsWith('.parquet'))).toHaveLength(1);
    expect(
      readdirSync(`${location}/_delta_log`).filter((name) => /[2-7]\.held/.test(name)),
    ).toEqual([]);
  },
);

test('published commits keep their times, on disk and on an object store', async () => {
  const { sql, location } = await paused();
  await sql('INSERT INTO t VALUES (2)');
  const timeOf = (file) => Math.floor(statSync(file).mtimeMs);
  const held = timeOf(commitPath(location, 2).replace('json', 'held'));
  await sql(`INSERT INTO t VALUES (3); ${RESUME}`);
  expect(timeOf(commitPath(location, 2))).toBe(held);

  let clock = Date.UTC(2030, 0, 1);
  const bucket = new MemoryBucket(() => clock);
  const environment = {
    storage: new ObjectStorage('memory://b', async () => bucket),
    now: () => clock,
  };
  const lake = await opened('memory://b/lake', { environment });
  for (const statement of [
    'CREATE TABLE t (id INT)',
    PAUSE,
    'INSERT INTO t VALUES (1)',
    'INSERT INTO t VALUES (2)',
    RESUME,
  ]) {
    await lake.sql(statement);
    clock += 3_600_000;
  }
  const fresh = await opened('memory://b/lake', { environment });
  expect(await ids(fresh, "t TIMESTAMP AS OF '2030-01-01 02:30:00'")).toEqual([1]);
});

describe('during a pause', () => {
  test('a new table is published empty, and a registered one is paused', async () => {
    const { lake, sql, outside } = await paused();
    const external = scratchFolder();
    await sql(`CREATE TABLE delta.\`${external}\` AS SELECT 5 AS id; CREATE TABLE e LOCATION '${external}'; INSERT INTO e VALUES (6);
      CREATE TABLE u AS SELECT 7 AS id; CREATE TABLE c SHALLOW CLONE t; CREATE OR REPLACE TABLE t AS SELECT 8 AS id`);
    const all = (each) => Promise.all(['e', 'u', 'c', 't'].map((table) => ids(each, table)));
    expect(await all(lake)).toEqual([[5, 6], [7], [1], [8]]);
    expect(await all(outside)).toEqual([[5], [], [], [1]]);
    await sql(RESUME);
    expect(await all(outside)).toEqual([[5, 6], [7], [1], [8]]);
  });

  test('a dropped table stays as it was until the resume', async () => {
    const { lake, sql, location, outside } = await paused();
    const external = scratchFolder();
    await sql(
      `CREATE TABLE e LOCATION '${external}' AS SELECT 5 AS id; DROP TABLE e; DROP TABLE t; CREATE TABLE t AS SELECT 2 AS id`,
    );
    const at = (folder) => ids(outside, `delta.\`${folder}\``);
    expect([await at(location), await at(external), await ids(lake)]).toEqual([[1], [], [2]]);
    await sql(RESUME);
    expect([existsSync(location), await at(external), await ids(outside)]).toEqual([
      false,
      [5],
      [2],
    ]);
  });

  test('a renamed table follows its new schema, which cannot be dropped while paused', async () => {
    const { sql, outside } = await paused();
    await sql('CREATE SCHEMA s; INSERT INTO t VALUES (2); ALTER TABLE t RENAME TO u');
    expect(await ids(outside, 'u')).toEqual([1]);
    await sql('ALTER TABLE u RENAME TO s.u');
    expect(await ids(outside, 's.u')).toEqual([1, 2]);
    await sql('ALTER TABLE s.u RENAME TO default.t; INSERT INTO t VALUES (3)');
    expect(await ids(outside)).toEqual([1, 2]);
    await sql(`CREATE TABLE s.v (id INT); ${PAUSE.replace('CURRENT', 's')}`);
    expect((await failure(sql('DROP SCHEMA s CASCADE'))).code).toBe('LOG_PUBLISHING_PAUSED');
  });

  test('neither RESTORE nor CLONE carries the pause, and features gained in it stay', async () => {
    const { sql, outside } = await paused();
    const clone = `delta.\`${scratchFolder()}\``;
    await sql(`CREATE TABLE ${clone} DEEP CLONE t; INSERT INTO ${clone} VALUES (2); INSERT INTO t VALUES (3); RESTORE t VERSION AS OF 0;
      ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = true); INSERT INTO t VALUES (4)`);
    expect([await ids(outside, clone), await ids(outside)]).toEqual([[1, 2], [1]]);
    await sql(`${RESUME}; RESTORE t VERSION AS OF 2; INSERT INTO t VALUES (5)`);
    expect(await ids(outside)).toEqual([1, 3, 5]);
    expect((await sql('DESCRIBE DETAIL t'))[0].tableFeatures).toEqual([
      'appendOnly',
      'deletionVectors',
      'invariants',
    ]);
  });

  test('a copy of the definition is not paused, and a reader feature is dropped only after the resume', async () => {
    const { sql, outside } = await paused("'delta.checkpointPolicy' = 'v2'");
    await sql('CREATE SCHEMA s; CREATE TABLE s.copy LIKE t; INSERT INTO s.copy VALUES (2)');
    expect(await ids(outside, 's.copy')).toEqual([2]);
    const drop = 'ALTER TABLE t DROP FEATURE v2Checkpoint';
    expect((await failure(sql(drop))).code).toBe('LOG_PUBLISHING_PAUSED');
    await sql(`${RESUME}; ${drop}`);
    expect((await sql('DESCRIBE DETAIL t'))[0].minReaderVersion).toBe(1);
  });

  test('a writer that ignores the fence is noticed', async () => {
    const { lake, sql, location } = await paused();
    await sql('INSERT INTO t VALUES (2)');
    writeFileSync(commitPath(location, 2), '{"commitInfo":{}}\n');
    expect((await failure(ids(lake))).code).toBe('LOG_PUBLISHING_FORKED');
  });
});

test.each([PAUSE, RESUME])(
  'after a crash at any write, a later statement completes %s',
  async (statement) => {
    for (let survives = 1, hasCrashed = true; hasCrashed; survives++) {
      const { lake, sql, folder } = await scratchLake();
      await sql('CREATE TABLE t (id INT); CREATE TABLE u (id INT)');
      if (statement === RESUME)
        await sql(`${PAUSE}; INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)`);
      let writes = 0;
      const storage = intercepted((method, _, proceed) =>
        (method === 'putIfAbsent' ? ++writes : writes) > survives
          ? Promise.reject(Object.assign(new Error('dead'), { code: 'STORAGE_FULL' }))
          : proceed(),
      );
      hasCrashed = await (
        await opened(folder, { environment: { storage, sleep: async () => undefined } })
      )
        .sql(statement)
        .then(
          () => false,
          () => true,
        );
      await sql('INSERT INTO u VALUES (2)');
      const outside = await opened(folder, { published: true });
      expect([await ids(outside), await ids(outside, 'u'), await modeOf(lake)]).toEqual(
        statement === PAUSE ? [[], [], 'PAUSED'] : [[1], [1, 2], 'AUTO'],
      );
    }
  },
);

test('a transaction that spans both switches commits', async () => {
  const { lake, sql, outside } = await paused();
  const session = lake.session();
  await sql('INSERT INTO t VALUES (2)');
  await session.sql('BEGIN; UPDATE t SET id = 3 WHERE id = 2');
  await sql(`${RESUME}; ${PAUSE}`);
  await session.sql('COMMIT');
  await session.close();
  expect([await ids(lake), await ids(outside)]).toEqual([
    [1, 3],
    [1, 2],
  ]);
});

test('held files that another engine’s clean-up leaves do not mislead an idle handle', async () => {
  const { lake, sql, location } = await paused("'delta.checkpointInterval' = 5");
  const idle = await DeltaTable.open(location);
  await idle.append([{ id: 2 }]);
  await sql(`${RESUME}; INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)`);
  for (let version = 0; version < 5; version++) rmSync(commitPath(location, version));
  expect((await idle.append([{ id: 5 }])).version).toBe(6);
  expect(await ids(lake)).toEqual([1, 2, 3, 4, 5]);
});

test('a table costs as many requests after a pause as before it', async () => {
  const calls = [];
  const { sql } = await scratchLake({
    environment: {
      storage: intercepted(
        (method, [location], proceed) => (calls.push([method, location]), proceed()),
      ),
    },
  });
  const cost = async () => {
    await sql('INSERT INTO t VALUES (1)');
    calls.length = 0;
    await sql('INSERT INTO t VALUES (1); SELECT * FROM t');
    return calls.map(([method, location]) => `${method} ${String(location).includes('.held')}`);
  };
  await sql('CREATE TABLE t (id INT)');
  const before = await cost();
  await sql(`${PAUSE}; INSERT INTO t VALUES (1); ${RESUME}`);
  expect(await cost()).toEqual(before);
  expect(before.join()).not.toContain('true');
});
