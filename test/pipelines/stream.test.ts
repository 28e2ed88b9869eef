import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { DeltaTable } from '../../src/index.js';
import { systemEnvironment } from '../../src/storage/environment.js';
import { CLI, silt } from '../support/cli.js';
import { commitPath, failure, scratchFolder, scratchLake } from '../support/lake.js';

const FEED = "'delta.enableChangeDataFeed' = true";
const VECTORS = "'delta.enableDeletionVectors' = true";

async function tableFrom(script) {
  const scratch = await scratchLake();
  await scratch.sql(script);
  return { ...scratch, table: await scratch.lake.table('t'), checkpoint: `${scratch.folder}/seen` };
}

/** The batches up to the stream's end, and the code of the error that ended it, if one did. */
async function drain(stream, show = (row) => row.id) {
  const batches = [];
  try {
    for await (const rows of stream) batches.push(rows.map(show));
  } catch (error) {
    batches.push(error.code);
  }
  return batches;
}

function follow(table, options = {}) {
  const stream = table.readStream({ follow: true, pollInterval: 1, ...options });
  return stream[Symbol.asyncIterator]();
}

const THREE_COMMITS =
  'CREATE TABLE t AS SELECT int(id) AS id FROM range(5); INSERT INTO t VALUES (5), (6); INSERT INTO t VALUES (7)';

test('a stream starts from a snapshot, a version or a time', async () => {
  const { table, lake } = await tableFrom(THREE_COMMITS);
  const [last] = await table.history();
  expect(await drain(table.readStream())).toEqual([[0, 1, 2, 3, 4, 5, 6, 7]]);
  expect(await drain(table.readStream({ startingVersion: 1 }))).toEqual([[5, 6, 7]]);
  expect(await drain(table.readStream({ startingTimestamp: last.timestamp }))).toEqual([[7]]);
  expect(await drain(table.readStream({ startingTimestamp: new Date() }))).toEqual([]);
  expect(await drain(table.readStream({ startingVersion: 'latest' }))).toEqual([]);
  expect(await drain(table.readStream({ startingVersion: 9 }))).toEqual([
    'DELTA_VERSION_NOT_FOUND',
  ]);
  expect(await drain(table.readStream({ startingTimestamp: '2999-01-01' }))).toEqual([
    'DELTA_TIMESTAMP_GREATER_THAN_COMMIT',
  ]);
  await table.delete('id = 7');
  expect(await drain((await lake.table('t', { version: 1 })).readStream())).toEqual([
    [0, 1, 2, 3, 4, 5, 6, 7],
    'DELTA_SOURCE_IGNORE_DELETE',
  ]);
});

test('batches are bounded by rows, files or bytes, within a file too', async () => {
  const { table } = await tableFrom(THREE_COMMITS);
  for (const start of [{}, { startingVersion: 0 }]) {
    expect(await drain(table.readStream({ ...start, maxRows: 3 }))).toEqual([
      [0, 1, 2],
      [3, 4, 5],
      [6, 7],
    ]);
    expect(await drain(table.readStream({ ...start, maxFiles: 2 }))).toEqual([
      [0, 1, 2, 3, 4, 5, 6],
      [7],
    ]);
  }
  expect(await drain(table.readStream({ maxBytes: 1 }))).toEqual([
    [0],
    [1],
    [2],
    [3],
    [4],
    [5],
    [6],
    [7],
  ]);
});

test('a checkpoint resumes at the batch that was not finished, however batches are then cut', async () => {
  const { table, sql, checkpoint } = await tableFrom(
    `CREATE TABLE t TBLPROPERTIES (${VECTORS}) AS SELECT int(id) AS id FROM range(8); DELETE FROM t WHERE id IN (1, 6)`,
  );
  for await (const rows of table.readStream({ checkpoint, maxRows: 2 }))
    if (rows.some(({ id }) => id === 2)) break;
  await sql('INSERT INTO t VALUES (8)');
  const stream = table.readStream({ checkpoint, maxRows: 3 });
  for await (const rows of stream) {
    expect(rows).toEqual([{ id: 2 }, { id: 3 }, { id: 4 }]);
    await stream.acknowledge();
    break;
  }
  expect(await drain(table.readStream({ checkpoint, startingVersion: 0 }))).toEqual([[5, 7, 8]]);
  expect(await drain(table.readStream({ checkpoint }))).toEqual([]);
});

test('a start at the latest version is kept before any row arrives', async () => {
  const { table, sql, checkpoint } = await tableFrom(THREE_COMMITS);
  await drain(table.readStream({ checkpoint, startingVersion: 'latest' }));
  await sql('INSERT INTO t VALUES (8)');
  expect(await drain(table.readStream({ checkpoint, startingVersion: 'latest' }))).toEqual([[8]]);
});

test('a checkpoint of another format, or for other options, is refused', async () => {
  const { table, checkpoint } = await tableFrom(THREE_COMMITS);
  await drain(table.readStream({ checkpoint }));
  expect(await drain(table.readStream({ checkpoint, changeFeed: true }))).toEqual([
    'STREAM_OPTIONS_CHANGED',
  ]);
  const file = `${checkpoint}/_position.json`;
  writeFileSync(file, readFileSync(file, 'utf8').replace('"formatVersion":1', '"formatVersion":2'));
  expect(await drain(table.readStream({ checkpoint }))).toEqual([
    'STREAM_CHECKPOINT_FORMAT_UNSUPPORTED',
  ]);
  writeFileSync(file, '{"formatVersion":1,"ver');
  expect(await drain(table.readStream({ checkpoint }))).toEqual(['STREAM_CHECKPOINT_DAMAGED']);
});

test.each(["'a' = 'b'", VECTORS, FEED])(
  'new rows stop at a DELETE or UPDATE unless told otherwise, and OPTIMIZE gives none (%s)',
  async (properties) => {
    const { table } =
      await tableFrom(`CREATE TABLE t TBLPROPERTIES (${properties}) AS SELECT int(id) AS id FROM range(3);
    INSERT INTO t VALUES (3); OPTIMIZE t; DELETE FROM t WHERE id = 0; INSERT INTO t VALUES (4); UPDATE t SET id = 9 WHERE id = 1; INSERT INTO t VALUES (5)`);
    const from = (options) => drain(table.readStream({ startingVersion: 0, ...options }));
    expect(await from({})).toEqual([[0, 1, 2, 3], 'DELTA_SOURCE_IGNORE_DELETE']);
    expect(await from({ ignoreDeletes: true })).toEqual([
      [0, 1, 2, 3, 4],
      'DELTA_SOURCE_TABLE_IGNORE_CHANGES',
    ]);
    expect(await from({ skipChangeCommits: true })).toEqual([[0, 1, 2, 3, 4, 5]]);
  },
);

test.each([FEED, `${FEED}, ${VECTORS}`])(
  'the change feed streams as `changes` gives it (%s)',
  async (properties) => {
    const { table, checkpoint } =
      await tableFrom(`CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES (${properties}) AS SELECT int(id) AS id, id % 2 AS p FROM range(6);
    DELETE FROM t WHERE id < 3; UPDATE t SET id = id + 10 WHERE id > 3; INSERT INTO t VALUES (7, 1); OPTIMIZE t; DELETE FROM t WHERE p = 0`);
    const show = (row) => Object.values(row).join();
    const expected = (await table.changes({ startingVersion: 0 }).toArray()).map(show).sort();
    const seen = [];
    for (let run = 0, isDone = false; !isDone; run++) {
      const stream = table.readStream({
        changeFeed: true,
        startingVersion: 0,
        checkpoint,
        maxRows: 1 + (run % 3),
      });
      isDone = true;
      for await (const rows of stream) {
        expect(rows.length).toBeLessThanOrEqual(1 + (run % 3));
        seen.push(...rows);
        await stream.acknowledge();
        isDone = false;
        break;
      }
    }
    expect(seen.map(show).sort()).toEqual(expected);
    const versions = seen.map((row) => Number(row._commit_version));
    expect(versions).toEqual(versions.toSorted());
    const snapshot = await drain(
      table.readStream({ changeFeed: true }),
      (row) => `${row._change_type} ${row._commit_version}`,
    );
    expect(snapshot).toEqual([Array(3).fill(`insert ${table.version}`)]);
  },
);

test('the change feed stops where it was not recorded', async () => {
  const { table } =
    await tableFrom(`CREATE TABLE t AS SELECT 0 AS id; ALTER TABLE t SET TBLPROPERTIES (${FEED}); INSERT INTO t VALUES (1);
    ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = false)`);
  expect(await drain(table.readStream({ changeFeed: true, startingVersion: 0 }))).toEqual([
    'DELTA_MISSING_CHANGE_DATA',
  ]);
  expect(await drain(table.readStream({ changeFeed: true, startingVersion: 1 }))).toEqual([
    [1],
    'DELTA_MISSING_CHANGE_DATA',
  ]);
});

test('new columns stop a running stream until it is restarted, and a rename until it is allowed', async () => {
  const { table, sql, checkpoint } = await tableFrom(
    "CREATE TABLE t TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT 0 AS id",
  );
  const running = follow(table, { checkpoint });
  await running.next();
  await sql(
    'ALTER TABLE t ADD COLUMN a INT; INSERT INTO t VALUES (1, 1); ALTER TABLE t RENAME COLUMN a TO b; INSERT INTO t VALUES (2, 2)',
  );
  expect(await failure(running.next())).toMatchObject({
    code: 'DELTA_SCHEMA_CHANGED_WITH_VERSION',
  });
  const again = (options?) => drain(table.readStream({ checkpoint, ...options }), (row) => row);
  expect(await again()).toEqual([[{ id: 1, a: 1 }], 'DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE']);
  expect(await again()).toEqual(['DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE']);
  expect(await again({ allowSchemaChange: true })).toEqual([[{ id: 2, b: 2 }]]);
});

test('a new table at the same path stops a follower and a restart', async () => {
  const folder = scratchFolder();
  const [location, checkpoint] = [`${folder}/t`, `${folder}/seen`];
  const table = await DeltaTable.create(location, { rows: [{ id: 1 }] });
  onTestFinished(() => table.close());
  const running = follow(table, { checkpoint });
  await running.next();
  await table.append([{ id: 2 }]);
  await running.next();
  rmSync(location, { recursive: true });
  const other = await DeltaTable.create(location, { rows: [{ id: 7 }] });
  for (const id of [8, 9]) await other.append([{ id }]);
  await other.close();
  const code = 'DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE';
  expect(await failure(running.next())).toMatchObject({ code });
  expect(await drain(table.readStream({ checkpoint }))).toEqual([code]);
});

test('commits that were cleaned up stop a follower and a restart', async () => {
  const { table, sql, locationOf, checkpoint } = await tableFrom(
    "CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = 3) AS SELECT 0 AS id",
  );
  const running = follow(table, { checkpoint });
  await running.next();
  await sql(
    'INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)',
  );
  const location = await locationOf('t');
  for (const version of [0, 1, 2]) rmSync(commitPath(location, version));
  const code = 'DELTA_MISSING_FILES_UNEXPECTED_VERSION';
  expect(await failure(running.next())).toMatchObject({ code });
  expect(await drain(table.readStream({ checkpoint }))).toEqual([code]);
  expect(await drain(table.readStream({ startingVersion: 3 }))).toEqual([[3, 4]]);
});

test('a follower sees commits through a pause in publishing, and can be cancelled', async () => {
  const { table, sql } = await tableFrom('CREATE TABLE t AS SELECT 0 AS id');
  const controller = new AbortController();
  const running = follow(table, { signal: controller.signal });
  await running.next();
  const publishing = (mode) => `ALTER DATABASE CURRENT SET DATA_LAKE_LOG_PUBLISHING = ${mode};`;
  for (const [id, before] of ['', publishing('PAUSED'), '', publishing('AUTO'), ''].entries()) {
    const next = running.next();
    await sql(`${before} INSERT INTO t VALUES (${id})`);
    expect((await next).value).toEqual([{ id }]);
  }
  const waiting = failure(running.next());
  controller.abort();
  expect(await waiting).toMatchObject({ code: 'OPERATION_CANCELED' });
});

test('a follower lists nothing and reads only the new commit', async () => {
  const location = `${scratchFolder()}/t`;
  const writer = await DeltaTable.create(location, {
    rows: [{ id: 0 }],
    properties: { 'delta.checkpointInterval': 2 },
  });
  const { storage } = systemEnvironment();
  const calls = [];
  const watched = new Proxy(storage, {
    get: (target, name) =>
      ['list', 'get'].includes(name as string)
        ? (...args) => (calls.push(args[0]), target[name](...args))
        : target[name]?.bind?.(target),
  });
  const reader = await DeltaTable.open(location, { environment: { storage: watched } });
  onTestFinished(async () => void (await Promise.all([writer.close(), reader.close()])));
  const running = follow(reader);
  await running.next();
  for (let id = 1; id <= 5; id++) {
    await writer.append([{ id }]);
    calls.length = 0;
    await running.next();
    if (id > 1) expect(calls).toEqual([commitPath(location, id)]);
  }
});

test.each([
  { maxRows: 0 },
  { maxBytes: '1MB' },
  { folow: true },
  { follow: 'no' },
  { changeFeed: true, ignoreDeletes: true },
  { startingVersion: 1, startingTimestamp: '2024-01-01' },
])('the options %j are refused', async (options) => {
  const { table } = await tableFrom('CREATE TABLE t (id INT)');
  expect(() => table.readStream(options)).toThrow(
    expect.objectContaining({ code: 'INVALID_OPTIONS' }),
  );
});

test('silt tail prints new rows until Ctrl-C, and names its own flags in errors', async () => {
  const { sql, folder } = await tableFrom(THREE_COMMITS);
  const child = spawn(process.execPath, [CLI, 'tail', 't', '-w', folder, '--format', 'jsonl']);
  onTestFinished(() => void child.kill());
  await once(child.stderr, 'data');
  await sql('INSERT INTO t VALUES (8)');
  expect(String(await once(child.stdout, 'data'))).toBe('{"id":8}\n');
  child.kill('SIGINT');
  expect((await once(child, 'exit'))[0]).toBe(130);
  await sql('DELETE FROM t');
  expect(await silt(folder, ['tail', 't', '--from', '3', '--no-follow'])).toEqual({
    code: 1,
    stdout: expect.stringContaining('│  8 │'),
    stderr: expect.stringContaining('--ignore-deletes'),
  });
});

test('the change feed stops at a commit whose old and new rows have different columns', async () => {
  const { table, checkpoint } = await tableFrom(
    `CREATE TABLE t TBLPROPERTIES (${FEED}) AS SELECT 0 AS id; REPLACE TABLE t TBLPROPERTIES (${FEED}) AS SELECT 1 AS other`,
  );
  const run = () =>
    drain(
      table.readStream({
        changeFeed: true,
        startingVersion: 0,
        allowSchemaChange: true,
        checkpoint,
      }),
    );
  const code = 'DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE';
  expect([await run(), await run()]).toEqual([[[0], code], [code]]);
});
