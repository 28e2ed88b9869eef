import { readdirSync, truncateSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { cleanUpLog } from '../../src/log/clean-up.js';
import { LocalStorage } from '../../src/storage/local.js';
import { scratchLake } from '../support/lake.js';
import { add, creation, DAY, metaData, padded, protocol, rawLog } from './support.js';

/** Ten commits, of which those up to `lastExpired` are 40 days old. */
async function aged(lastExpired, checkpoints, definition: object[] = creation()) {
  const table = rawLog([
    definition,
    ...Array.from({ length: 9 }, (_, index) => [add(`f${index}`)]),
  ]);
  for (const version of checkpoints) await table.checkpoint(version);
  for (let version = 0; version <= lastExpired; version++)
    table.touch(version, Date.now() - 40 * DAY + version);
  const versions = () =>
    [...new Set(table.names().map((name) => parseInt(name)))].filter(Number.isInteger);
  return {
    ...table,
    versions,
    cleanUp: (environment?) => cleanUpLog(table.job, table.open(environment)),
  };
}

test('nothing goes while the only checkpoint is newer than the cutoff', async () => {
  expect(await (await aged(5, [9])).cleanUp()).toBe(0);
});

test('everything below the newest expired checkpoint goes, commits first and in order', async () => {
  const table = await aged(5, [2, 4, 9]);
  table.write(`${padded(1)}.crc`, '{}');
  table.write(`${padded(1)}.${padded(3)}.compacted.json`, []);
  const storage = new LocalStorage();
  const deletes = vi.spyOn(storage, 'delete');
  expect(await table.cleanUp({ storage })).toBe(7);
  expect(deletes.mock.calls.slice(0, 4).map(([locations]) => locations[0])).toEqual(
    [0, 1, 2, 3].map((version) => table.file(`${padded(version)}.json`)),
  );
  expect(table.versions()).toEqual([4, 5, 6, 7, 8, 9]);
  expect(await table.paths(6)).toHaveLength(6);
});

test('a damaged checkpoint is not relied on', async () => {
  const table = await aged(5, [2, 4]);
  truncateSync(table.checkpointFile(4), 50);
  await table.cleanUp();
  expect([table.versions()[0], (await table.paths()).length]).toEqual([2, 9]);
});

test('sidecars go with their checkpoints, and a young stray one stays', async () => {
  const table = await aged(
    5,
    [2, 4, 9],
    [protocol('v2Checkpoint'), metaData({ 'delta.checkpointPolicy': 'v2' })],
  );
  table.write(`_sidecars/${padded(10)}.parquet`, 'being written');
  await table.cleanUp();
  expect(readdirSync(table.file('_sidecars')).map((name) => parseInt(name))).toEqual([4, 9, 10]);
  expect(await table.paths(4)).toHaveLength(4);
});

test.each([
  [5, 0],
  [7, 6],
])(
  'with history protected before version 6 and expired up to %i, the log starts at %i',
  async (lastExpired, first) => {
    const table = await aged(
      lastExpired,
      [2, 4, 6],
      [
        protocol('checkpointProtection'),
        metaData({ 'delta.requireCheckpointProtectionBeforeVersion': '6' }),
      ],
    );
    await table.cleanUp();
    expect(table.versions()[0]).toBe(first);
  },
);

test.each([
  ['true', 4],
  ['false', 0],
])(
  'after a checkpoint, with enableExpiredLogCleanup %s, the log starts at %i',
  async (enabled, first) => {
    const table = await aged(5, [4], creation({ 'delta.enableExpiredLogCleanup': enabled }));
    await (await scratchLake()).sql(`INSERT INTO delta.\`${table.location}\` VALUES (1)`);
    expect([table.names().includes('10.checkpoint.parquet'), table.versions()[0]]).toEqual([
      true,
      first,
    ]);
  },
);

test('the log is not listed again while nothing more can have expired', async () => {
  const table = await aged(5, [4], creation({ 'delta.checkpointInterval': '2' }));
  const storage = new LocalStorage();
  const { sql } = await scratchLake({ environment: { storage } });
  const insert = `INSERT INTO delta.\`${table.location}\` VALUES (1);`;
  await sql(insert);
  const listings = vi.spyOn(storage, 'list');
  await sql(insert.repeat(4));
  expect(table.names()).toContain('14.checkpoint.parquet');
  expect(listings).not.toHaveBeenCalled();
});
