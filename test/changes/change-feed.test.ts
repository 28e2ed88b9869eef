import { readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commitPath, failure, scratchLake } from '../support/lake.js';
import { FEATURES } from './model.js';

async function lakeWith(script, ...features) {
  const lake = await scratchLake();
  await lake.sql(
    `CREATE TABLE t (id INT) TBLPROPERTIES (${[FEATURES.feed, ...features]}); ${script}`,
  );
  const feed = async (range, table = "table_changes('t'") =>
    (
      await lake.values(
        `SELECT concat_ws(' ', _commit_version, _change_type, id) FROM ${table}, ${range}) ORDER BY 1`,
      )
    ).flat();
  return { ...lake, feed, location: await lake.locationOf('t') };
}

test('change data stands for its whole commit, and moving rows is no change', async () => {
  const { feed, location, lake } = await lakeWith(`INSERT INTO t VALUES (1), (2), (3);
    MERGE INTO t USING VALUES (1), (2), (4) s(id) ON t.id = s.id WHEN MATCHED AND s.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET id = 5 WHEN NOT MATCHED THEN INSERT *;
    OPTIMIZE t; TRUNCATE TABLE t`);
  expect(await feed('2, 3')).toEqual([
    '2 delete 1',
    '2 insert 4',
    '2 update_postimage 5',
    '2 update_preimage 2',
  ]);
  expect(await feed('3, 99', `table_changes_by_path('${location}'`)).toEqual([
    '4 delete 3',
    '4 delete 4',
    '4 delete 5',
  ]);
  expect(await feed('0, 1', `table_changes('${location}'`)).toEqual([
    '1 insert 1',
    '1 insert 2',
    '1 insert 3',
  ]);
  expect((await lake.sql("SELECT * FROM table_changes('default.t', 0, 0)")).columns).toEqual([
    { name: 'id', type: 'int' },
    { name: '_change_type', type: 'string' },
    { name: '_commit_version', type: 'bigint' },
    { name: '_commit_timestamp', type: 'timestamp' },
  ]);
});

test('without change data, a swap of deletion vectors gives the rows that differ', async () => {
  const { feed, location, actionsOf } = await lakeWith(
    'INSERT INTO t SELECT * FROM range(6); DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 4',
    FEATURES.vectors,
  );
  const [one, both] = await Promise.all(
    [2, 3].map(async (version) => (await actionsOf('t', version)).find(({ add }) => add).add),
  );
  const swap = (version, remove, add) =>
    writeFileSync(
      commitPath(location, version),
      `${JSON.stringify({ remove })}\n${JSON.stringify({ add })}\n`,
    );
  swap(4, both, one);
  swap(5, one, both);
  swap(6, both, { ...one, deletionVector: undefined });
  expect(await feed('4')).toEqual(['4 insert 4', '5 delete 4', '6 insert 1', '6 insert 4']);
});

test('a range may be given by time', async () => {
  const { feed, values, location, sql } = await lakeWith(
    'INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)',
  );
  for (const version of [0, 1, 2, 3])
    utimesSync(commitPath(location, version), 0, new Date(`2024-01-1${version}T12:00:00Z`));
  expect(await feed("'2024-01-11', '2024-01-13'")).toEqual(['1 insert 1', '2 insert 2']);
  expect(await feed("'2024-01-11 13:00:00', '2024-01-11 14:00:00'")).toEqual([]);
  expect(
    await values(
      "SELECT _commit_timestamp FROM table_changes('t', TIMESTAMP '2024-01-13 12:00:00')",
    ),
  ).toEqual([['2024-01-13T12:00:00.000000Z']]);
  expect((await failure(sql("SELECT * FROM table_changes('t', '2030-01-01')"))).code).toBe(
    'DELTA_TIMESTAMP_GREATER_THAN_COMMIT',
  );
});

test('a range that cannot be given whole is refused', async () => {
  const set = (on) => `ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = '${on}')`;
  const { feed, location } = await lakeWith(
    `${set(false)}; INSERT INTO t VALUES (1); ${set(true)}; INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)`,
    "'delta.checkpointInterval' = '4'",
  );
  const codeOf = async (range) => (await failure(feed(range))).code;
  expect(await feed('3')).toEqual(['4 insert 2', '5 insert 3']);
  expect(await codeOf('0')).toBe('DELTA_MISSING_CHANGE_DATA');
  expect(await codeOf('2, 4')).toBe('DELTA_MISSING_CHANGE_DATA');
  expect(await codeOf('6')).toBe('DELTA_CDC_START_VERSION_AFTER_LATEST');
  expect(await codeOf('5, 4')).toBe('DELTA_INVALID_CDC_RANGE');
  expect(await codeOf('-1')).toBe('DELTA_VERSION_INVALID');
  for (const version of [0, 1, 2, 3]) rmSync(commitPath(location, version));
  expect(await codeOf('3')).toBe('DELTA_VERSIONS_NOT_CONTIGUOUS');
  expect(await codeOf("'2001-01-01'")).toBe('DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION');
});

test('a range may span a new column, but not a renamed one', async () => {
  const { values, sql } = await lakeWith(
    "INSERT INTO t VALUES (1); ALTER TABLE t ADD COLUMN v STRING; UPDATE t SET v = 'a'; ALTER TABLE t RENAME COLUMN v TO w; DELETE FROM t WHERE id = 1",
    FEATURES.mapping,
  );
  expect(
    await values(
      "SELECT id, v FROM table_changes('t', 1, 3) ORDER BY _commit_version, _change_type",
    ),
  ).toEqual([
    [1, null],
    [1, 'a'],
    [1, null],
  ]);
  expect(await values("SELECT w, _change_type FROM table_changes('t', 4)")).toEqual([
    ['a', 'delete'],
  ]);
  expect((await failure(sql("SELECT * FROM table_changes('t', 3)"))).code).toBe(
    'DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE',
  );
});

test('a collated column is not compared by its bytes, whichever way its rows arrive', async () => {
  const { sql, values, locationOf } = await scratchLake();
  await sql(`CREATE TABLE t TBLPROPERTIES (${FEATURES.feed}) AS SELECT 1 AS id, 'a' AS name;
    CREATE TABLE plain AS SELECT 1 AS id, 'A' AS name`);
  const commit = commitPath(await locationOf('t'), 0);
  const collated = readFileSync(commit, 'utf8').replace(
    /(\\"name\\":\\"name\\".*?\\"metadata\\":\{)/,
    String.raw`$1\"__COLLATIONS\":{\"name\":\"spark.UTF8_LCASE\"}`,
  );
  writeFileSync(commit, collated);
  rmSync(commit.replace('.json', '.crc'), { force: true });
  await sql("INSERT INTO t VALUES (2, 'b')");
  for (const changes of ["table_changes('t', 1)", "table_diff('t', 0)"]) {
    expect(await values(`SELECT name FROM ${changes} WHERE id = 2`)).toEqual([['b']]);
    const error = await failure(sql(`SELECT id FROM ${changes} WHERE name = 'B'`));
    expect(error.code).toBe('UNSUPPORTED_FEATURE.COLLATION');
  }
  const merge = (on) => sql(`MERGE INTO plain p USING t ON ${on} WHEN MATCHED THEN UPDATE SET *`);
  expect((await failure(merge('p.name = t.name'))).code).toBe('UNSUPPORTED_FEATURE.COLLATION');
  await merge('p.id = t.id');
  expect(await values('SELECT name FROM plain')).toEqual([['a']]);
});
