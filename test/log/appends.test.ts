import { readdirSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SiltError } from '../../src/errors.js';
import { failure, scratchLake } from '../support/lake.js';
import { intercepted } from '../support/storage.js';

/** A table whose data files are durable only once `flush` says so. */
async function withSlowFlushes(flush) {
  const storage = intercepted(async (method, args, proceed) => {
    const result = await proceed();
    return result?.flushed ? { ...result, flushed: flush() } : result;
  });
  const scratch = await scratchLake({ environment: { storage } });
  await scratch.sql('CREATE TABLE t (id BIGINT)');
  const location = await scratch.locationOf('t');
  const names = () => readdirSync(location, { recursive: true, encoding: 'utf8' }).sort();
  return { ...scratch, names };
}

const WRITES = [
  'INSERT INTO t VALUES (1)',
  'INSERT INTO t SELECT id FROM range(3)',
  'BEGIN; INSERT INTO t VALUES (1); COMMIT',
];

test.each(WRITES)('%s commits only once its files are durable', async (statement) => {
  const commitsSeen = [];
  const { sql, names } = await withSlowFlushes(async () => {
    await setTimeout(30);
    commitsSeen.push(names().filter((name) => name.endsWith('.json')).length);
  });
  await sql(statement);
  expect(commitsSeen).toEqual([1]);
});

test.each(WRITES)('%s leaves nothing if a flush fails', async (statement) => {
  const { sql, names } = await withSlowFlushes(() => {
    const failed = Promise.reject(new SiltError('STORAGE_FULL', 'No room.'));
    failed.catch(() => undefined);
    return failed;
  });
  const before = names();
  expect((await failure(sql(statement))).code).toBe('STORAGE_FULL');
  expect(names()).toEqual(before);
});

test('INSERTs that overlap share commits, but for those with something of their own', async () => {
  const { lake, sql, values } = await scratchLake();
  await sql('CREATE TABLE t (id INT NOT NULL, p INT) PARTITIONED BY (p)');
  const outcomes = await Promise.all([
    ...Array.from({ length: 30 }, (_, id) => sql(`INSERT INTO t VALUES (${id}, 0), (${id}, 1)`)),
    failure(sql('INSERT INTO t VALUES (NULL, 0)')).then(({ code }) => code),
    lake.sql('INSERT INTO t VALUES (100, 0)', { userMetadata: 'mine' }),
  ]);
  expect(outcomes.slice(0, 30)).toEqual(
    Array(30).fill([{ num_affected_rows: 2n, num_inserted_rows: 2n }]),
  );
  expect(outcomes[30]).toBe('DELTA_NOT_NULL_CONSTRAINT_VIOLATED');
  expect(await values('SELECT p, count(*), sum(id) FROM t GROUP BY p ORDER BY p')).toEqual([
    [0, 31n, 535n],
    [1, 30n, 435n],
  ]);
  const history = await sql('DESCRIBE HISTORY t');
  expect(history.length).toBeLessThan(8);
  const own = history.find(({ userMetadata }) => userMetadata === 'mine');
  expect((own.operationMetrics as Map<string, string>).get('numOutputRows')).toBe('1');
});

test('an INSERT whose file cannot be written fails alone, and leaves nothing', async () => {
  const { sql, values, locationOf } = await scratchLake();
  await sql('CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p)');
  const location = await locationOf('t');
  writeFileSync(`${location}/p=blocked`, '');
  const partitions = ['a', 'b', 'c', 'blocked', 'd', 'e'];
  const outcomes = await Promise.allSettled(
    partitions.map((p, id) => sql(`INSERT INTO t VALUES (${id}, '${p}')`)),
  );
  expect(outcomes.map(({ status }) => status === 'fulfilled')).toEqual(
    partitions.map((p) => p !== 'blocked'),
  );
  expect((await values('SELECT id FROM t ORDER BY id')).flat()).toEqual([0, 1, 2, 4, 5]);
  const names = readdirSync(location, { recursive: true, encoding: 'utf8' });
  expect(names.filter((name) => name.endsWith('.parquet'))).toHaveLength(5);
});
