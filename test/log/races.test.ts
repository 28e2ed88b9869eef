import { readdirSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import { MemoryBucket } from '../../src/storage/object/memory.js';
import { ObjectStorage } from '../../src/storage/object/object-storage.js';
import { commitActions, failure, scratchLake } from '../support/lake.js';
import { intercepted } from '../support/storage.js';

const isCommit = (method, [location]) =>
  method === 'putIfAbsent' && /_delta_log\/\d+\.json$/.test(location);

async function another(folder, storage) {
  const lake = await Lakehouse.open(folder, {
    environment: { storage, sleep: async () => undefined },
  });
  onTestFinished(() => lake.close());
  return lake;
}

/** Runs `loser` in another process, and lets `winner` commit just before its first attempt does. */
async function race(setUp, winner, loser, options = {}) {
  const scratch = await scratchLake();
  await scratch.sql(setUp);
  let isFirst = true;
  const storage = intercepted(async (method, args, proceed) => {
    if (isFirst && isCommit(method, args)) {
      isFirst = false;
      await scratch.lake.sql(winner, options);
    }
    return proceed();
  });
  const code = await (await another(scratch.folder, storage)).sql(loser, options).then(
    () => undefined,
    (error) => error.code,
  );
  const [last] = await scratch.sql('DESCRIBE HISTORY t LIMIT 1');
  return {
    ...scratch,
    code,
    version: Number(last.version),
    /** Whether the last commit came of running the statement again, on the winner's version. */
    wasReplayed: last.readVersion === last.version - 1n,
    ids: (await scratch.values('SELECT id FROM t ORDER BY id')).flat().map(Number),
  };
}

const table = (properties = "'a' = 'b'") =>
  `CREATE TABLE t (id INT) TBLPROPERTIES (${properties}); INSERT INTO t VALUES (1), (2), (3); INSERT INTO t VALUES (4)`;
const VECTORS = table("'delta.enableDeletionVectors' = true");

describe('the loser of a race', () => {
  const merge =
    'MERGE INTO t USING (SELECT 7 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *';

  test('does not insert a key that the winner did', async () => {
    expect(await race(table(), merge, merge)).toMatchObject({
      code: undefined,
      ids: [1, 2, 3, 4, 7],
    });
  });

  test.each([
    ['DELETE FROM t WHERE id = 1', 'DELETE FROM t WHERE id = 2', [3, 4]],
    ['OPTIMIZE t', 'DELETE FROM t WHERE id = 2', [1, 3, 4]],
    ['DELETE FROM t WHERE id = 2', 'OPTIMIZE t', [1, 3, 4]],
    ['INSERT INTO t VALUES (9)', 'INSERT INTO t SELECT max(id) + 1 FROM t', [1, 2, 3, 4, 9, 10]],
    [
      'ALTER TABLE t ADD CONSTRAINT small CHECK (id < 9)',
      'INSERT INTO t VALUES (5)',
      [1, 2, 3, 4, 5],
    ],
  ])('after %s, runs %s again', async (winner, loser, ids) => {
    expect(await race(VECTORS, winner, loser)).toMatchObject({
      code: undefined,
      wasReplayed: true,
      ids,
    });
  });

  test('only moves a blind append on, past appends and OPTIMIZE', async () => {
    const result = await race(
      table(),
      'INSERT INTO t VALUES (5); OPTIMIZE t',
      'INSERT INTO t VALUES (6)',
    );
    expect(result).toMatchObject({ version: 5, wasReplayed: false, ids: [1, 2, 3, 4, 5, 6] });
    expect(
      readdirSync(`${await result.locationOf('t')}/_delta_log`).filter((name) =>
        name.startsWith('.'),
      ),
    ).toEqual([]);
  });

  test.each([
    [
      'INSERT INTO t VALUES (5); ALTER TABLE t ADD CONSTRAINT small CHECK (id < 9)',
      'INSERT INTO t VALUES (9)',
      'DELTA_VIOLATE_CONSTRAINT_WITH_VALUES',
    ],
    [
      'ALTER TABLE t ADD COLUMN b INT',
      'BEGIN; INSERT INTO t VALUES (9); COMMIT',
      'DELTA_METADATA_CHANGED',
    ],
    [
      'INSERT INTO t VALUES (2)',
      'BEGIN; DELETE FROM t WHERE id = 2; COMMIT',
      'DELTA_CONCURRENT_APPEND',
    ],
    [
      'DELETE FROM t WHERE id < 4',
      'BEGIN; DELETE FROM t WHERE id = 2; COMMIT',
      'DELTA_CONCURRENT_DELETE_READ',
    ],
  ])('after %s, fails %s', async (winner, loser, code) => {
    expect((await race(table(), winner, loser)).code).toBe(code);
  });

  test('does not create a table that the winner did', async () => {
    const result = await race(
      'SELECT 1',
      'CREATE TABLE t AS SELECT 1 AS id',
      'CREATE TABLE t AS SELECT 2 AS id',
    );
    expect(result).toMatchObject({ code: 'TABLE_OR_VIEW_ALREADY_EXISTS', ids: [1] });
  });

  test('does not repeat the winner’s batch', async () => {
    const insert = 'INSERT INTO t VALUES (7)';
    expect(await race(table(), insert, insert, { appId: 'feed', version: 7 })).toMatchObject({
      code: undefined,
      version: 3,
      ids: [1, 2, 3, 4, 7],
    });
  });

  test('takes new row ids, and a later in-commit timestamp', async () => {
    const tracked = table(
      "'delta.enableRowTracking' = true, 'delta.enableInCommitTimestamps' = true",
    );
    const { values, locationOf } = await race(
      tracked,
      'INSERT INTO t VALUES (5)',
      'INSERT INTO t VALUES (6)',
    );
    expect(
      await values(
        'SELECT _metadata.row_id, _metadata.row_commit_version FROM t WHERE id > 4 ORDER BY id',
      ),
    ).toEqual([
      [4n, 3n],
      [5n, 4n],
    ]);
    const location = await locationOf('t');
    const timeOf = (version) => commitActions(location, version)[0].commitInfo.inCommitTimestamp;
    expect(timeOf(4)).toBeGreaterThan(timeOf(3));
  });

  test('shares no identity value with the winner', async () => {
    const insert = 'INSERT INTO t (b) VALUES (0)';
    expect(
      (await race('CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, b INT)', insert, insert))
        .ids,
    ).toEqual([1, 2]);
  });

  test('is never told that a commit stands, if clean-up freed its version meanwhile', async () => {
    const brief = table(
      "'delta.logRetentionDuration' = 'interval 0 seconds', 'delta.checkpointInterval' = 2",
    );
    expect(
      await race(brief, 'INSERT INTO t VALUES (5); VACUUM t', 'INSERT INTO t VALUES (6)'),
    ).toMatchObject({ code: 'DELTA_COMMIT_STATE_UNKNOWN', ids: [1, 2, 3, 4, 5] });
  });
});

test('a put that lands and is then told "exists" counts once, in the log and in the catalog', async () => {
  const { folder, values } = await scratchLake();
  const lake = await another(
    folder,
    intercepted((method, _, proceed) =>
      proceed().then((result) => (method === 'putIfAbsent' ? undefined : result)),
    ),
  );
  await lake.sql('CREATE TABLE t (id INT); INSERT INTO t VALUES (1)');
  expect(await values('SELECT * FROM t')).toEqual([[1]]);
});

test('a store that ignores the condition of a put is not written', async () => {
  class Careless extends MemoryBucket {
    unprovenAs = 'careless';
    put = (key, bytes) => super.put(key, bytes, false);
  }
  const bucket = new Careless();
  const lake = await another(
    'memory://b/lake',
    new ObjectStorage('memory://b', async () => bucket),
  );
  expect((await failure(lake.sql('CREATE TABLE t (id INT)'))).code).toBe('STORAGE_UNSUPPORTED');
});

describe('an idle handle', () => {
  test('loses nothing after a log clean-up', async () => {
    const { sql, values, locationOf } = await scratchLake();
    await sql(
      table("'delta.logRetentionDuration' = 'interval 0 seconds', 'delta.checkpointInterval' = 2"),
    );
    const idle = await DeltaTable.open(await locationOf('t'));
    await sql('INSERT INTO t VALUES (5); INSERT INTO t VALUES (6); VACUUM t');
    expect((await idle.history()).at(-1).version).toBe(6);
    expect((await idle.append([{ id: 7 }])).version).toBe(7);
    expect(await values('SELECT sum(id) FROM t')).toEqual([[28n]]);
  });

  test.each([0, 2, 3])(
    'loses nothing after a drop and a new table of version %i',
    async (version) => {
      const { sql, values, locationOf } = await scratchLake();
      await sql(table());
      const idle = await DeltaTable.open(await locationOf('t'));
      await sql(
        `DROP TABLE t; CREATE TABLE t (id INT); ${'INSERT INTO t VALUES (0);'.repeat(version)}`,
      );
      expect((await idle.append([{ id: 7 }])).version).toBe(version + 1);
      expect([await values('SELECT sum(id) FROM t'), await idle.count()]).toEqual([
        [[7n]],
        version + 1,
      ]);
    },
  );

  test('does not bring back a table that is gone', async () => {
    const { sql, locationOf } = await scratchLake();
    await sql(table());
    const location = await locationOf('t');
    const idle = await DeltaTable.open(location);
    rmSync(location, { recursive: true });
    expect((await failure(idle.append([{ id: 7 }]))).code).toBe('DELTA_TABLE_NOT_FOUND');
  });
});
