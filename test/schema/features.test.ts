import { readdirSync, rmSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { lakeWith, lastVersion } from './support.js';

const PROTECTED = {
  minReaderVersion: 1,
  minWriterVersion: 7,
  writerFeatures: ['appendOnly', 'invariants', 'checkpointProtection'],
};
const PLAIN = { minReaderVersion: 1, minWriterVersion: 2 };

const tableWith = (properties) =>
  lakeWith(
    `CREATE TABLE t (a INT, p INT) PARTITIONED BY (p) TBLPROPERTIES (${properties}); INSERT INTO t VALUES (1, 1), (2, 1)`,
  );

function ageLog(location) {
  const past = new Date(Date.now() - 2 * 86_400_000);
  for (const name of readdirSync(`${location}/_delta_log`))
    utimesSync(`${location}/_delta_log/${name}`, past, past);
}

test('an upgrade lists the features that the old version implied', async () => {
  const { sql, newest } = await tableWith("'delta.minWriterVersion' = 4");
  await sql(
    "ALTER TABLE t SET TBLPROPERTIES ('delta.feature.timestampNtz' = 'supported', 'delta.minWriterVersion' = 1)",
  );
  expect(newest('protocol')).toEqual({
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: ['timestampNtz'],
    writerFeatures: [
      'appendOnly',
      'invariants',
      'checkConstraints',
      'changeDataFeed',
      'generatedColumns',
      'timestampNtz',
    ],
  });
});

test.each(['icebergCompatV2', 'collations-preview', 'fromTheFuture'])(
  'the writer feature %s makes a table read-only',
  async (feature) => {
    const { commit, rows, refuses } = await tableWith("k = 'v'");
    commit({ protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: [feature] } });
    expect(await rows()).toHaveLength(2);
    for (const statement of [
      'INSERT INTO t VALUES (1, 1)',
      'ALTER TABLE t ADD COLUMN b INT',
      'CREATE OR REPLACE TABLE t (a INT)',
      'ALTER TABLE t DROP FEATURE deletionVectors',
    ])
      await refuses(statement, 'DELTA_UNSUPPORTED_FEATURES_FOR_WRITE', feature);
  },
);

test('enabling row tracking gives the stored rows ids, and dropping it takes them away', async () => {
  const { sql, values, newest, refuses } = await tableWith("k = 'v'");
  await sql(
    'ALTER TABLE t SET TBLPROPERTIES (delta.enableRowTracking = true); INSERT INTO t VALUES (3, 2)',
  );
  expect(await values('SELECT a, _metadata.row_id FROM t ORDER BY a')).toEqual([
    [1, 0n],
    [2, 1n],
    [3, 2n],
  ]);
  await refuses(
    'ALTER TABLE t DROP FEATURE domainMetadata',
    'DELTA_FEATURE_DROP_DEPENDENT_FEATURE',
  );
  await sql('ALTER TABLE t DROP FEATURE rowTracking; ALTER TABLE t DROP FEATURE domainMetadata');
  expect([newest('protocol'), newest('metaData').configuration, newest('add').baseRowId]).toEqual([
    PLAIN,
    { k: 'v' },
    undefined,
  ]);
  expect(await values('SELECT count(*) FROM t')).toEqual([[3n]]);
});

test.each([
  ['deletionVectors', 'delta.enableDeletionVectors = true', 'DELETE FROM t WHERE a = 2', [[1, 1]]],
  [
    'columnMapping',
    "delta.columnMapping.mode = 'id'",
    'ALTER TABLE t RENAME COLUMN p TO q',
    [
      [1, 1],
      [2, 1],
    ],
  ],
  [
    'typeWidening',
    'delta.enableTypeWidening = true',
    'ALTER TABLE t ALTER a TYPE BIGINT',
    [
      [1n, 1],
      [2n, 1],
    ],
  ],
  [
    'v2Checkpoint',
    "delta.checkpointPolicy = 'v2', delta.checkpointInterval = 2",
    'DELETE FROM t WHERE a = 1',
    [[2, 1]],
  ],
])(
  'after %s is dropped, a protected checkpoint holds the table',
  async (feature, properties, use, expected) => {
    const { sql, values, newest, location, fields } = await tableWith(properties);
    await sql(`${use}; ALTER TABLE t DROP FEATURE ${feature}`);
    const version = lastVersion(location);
    expect(newest('protocol')).toEqual(PROTECTED);
    expect(newest('metaData').configuration['delta.requireCheckpointProtectionBeforeVersion']).toBe(
      String(version),
    );
    expect(fields().map(({ metadata }) => metadata)).toEqual([{}, {}]);
    for (const name of readdirSync(`${location}/_delta_log`))
      if (parseInt(name, 10) < version) rmSync(`${location}/_delta_log/${name}`);
    expect(readdirSync(`${location}/_delta_log`)).toContain(
      `${String(version).padStart(20, '0')}.checkpoint.parquet`,
    );
    expect(await values('SELECT * FROM t ORDER BY a')).toEqual(expected);
  },
);

test('TRUNCATE HISTORY waits for the retention period, then restores the plain protocol', async () => {
  const { sql, rows, newest, location } = await tableWith('delta.enableDeletionVectors = true');
  const drop = () => sql('ALTER TABLE t DROP FEATURE deletionVectors TRUNCATE HISTORY');
  await sql('DELETE FROM t WHERE a = 2');
  await expect(drop()).rejects.toMatchObject({
    code: 'DELTA_FEATURE_DROP_WAIT_FOR_RETENTION_PERIOD',
  });
  await expect(drop()).rejects.toMatchObject({
    code: 'DELTA_FEATURE_DROP_HISTORICAL_VERSIONS_EXIST',
  });
  ageLog(location);
  await drop();
  expect([newest('protocol'), await rows()]).toEqual([PLAIN, [[1, 1]]]);
});

test('checkpoint protection goes once the history that it protects has', async () => {
  const { sql, newest, location, refuses } = await tableWith(
    "'delta.feature.vacuumProtocolCheck' = 'supported'",
  );
  const drop = () => sql('ALTER TABLE t DROP FEATURE checkpointProtection TRUNCATE HISTORY');
  await sql('ALTER TABLE t DROP FEATURE vacuumProtocolCheck; REPLACE TABLE t (b INT)');
  await refuses(
    'ALTER TABLE t DROP FEATURE checkpointProtection',
    'DELTA_FEATURE_CAN_ONLY_DROP_CHECKPOINT_PROTECTION_WITH_HISTORY_TRUNCATION',
  );
  await expect(drop()).rejects.toMatchObject({
    code: 'DELTA_FEATURE_DROP_HISTORICAL_VERSIONS_EXIST',
  });
  ageLog(location);
  await drop();
  expect([newest('protocol'), newest('metaData').configuration]).toEqual([PLAIN, {}]);
});

test('a feature of writers alone is dropped with no checkpoint protection', async () => {
  const { sql, newest, refuses } = await tableWith('delta.enableInCommitTimestamps = true');
  await sql(
    'ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0); ALTER TABLE t DROP FEATURE inCommitTimestamp',
  );
  expect(newest('protocol')).toEqual({ minReaderVersion: 1, minWriterVersion: 3 });
  await refuses(
    'ALTER TABLE t DROP FEATURE checkConstraints',
    'DELTA_CANNOT_DROP_CHECK_CONSTRAINT_FEATURE',
  );
  await refuses('ALTER TABLE t DROP FEATURE appendOnly', 'DELTA_FEATURE_DROP_NONREMOVABLE_FEATURE');
  await refuses(
    'ALTER TABLE t DROP FEATURE typeWidening-preview',
    'DELTA_FEATURE_DROP_FEATURE_NOT_PRESENT',
  );
  await sql('ALTER TABLE t DROP CONSTRAINT c; ALTER TABLE t DROP FEATURE checkConstraints');
  expect(newest('protocol')).toEqual(PLAIN);
});

test('the former name of its property turns on the change feed', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    "CREATE TABLE t TBLPROPERTIES ('delta.enableChangeDataCapture' = true) AS SELECT 1 AS a; UPDATE t SET a = 2",
  );
  expect(await values("SELECT a, _change_type FROM table_changes('t', 1) ORDER BY a")).toEqual([
    [1, 'update_preimage'],
    [2, 'update_postimage'],
  ]);
});

test('a table that keeps symlink manifests takes no rows until it stops', async () => {
  const { sql, values } = await scratchLake();
  const key = "'delta.compatibility.symlinkFormatManifest.enabled'";
  await sql(`CREATE TABLE t (a INT) TBLPROPERTIES (${key} = true)`);
  await expect(sql('INSERT INTO t VALUES (1)')).rejects.toThrow(/symlinkFormatManifest/);
  await sql(`ALTER TABLE t UNSET TBLPROPERTIES (${key}); INSERT INTO t VALUES (2)`);
  expect(await values('SELECT * FROM t')).toEqual([[2]]);
});
