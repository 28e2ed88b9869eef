import { expect, test } from 'vitest';
import { versionAtTime } from '../../src/log/commit-times.js';
import { readCommitRange, readHistory } from '../../src/log/history.js';
import { failure, scratchLake } from '../support/lake.js';
import { add, creation, metaData, protocol, rawLog } from './support.js';

function timed(
  times,
  commits = times.map((_, version) => (version === 0 ? creation() : [add(`f${version}`)])),
) {
  const table = rawLog(commits);
  times.forEach((time, version) => table.touch(version, time));
  const at = (time, bound?) =>
    versionAtTime(table.job, table.open(), time, bound).catch((error) => error.code);
  const history = async (limit?) =>
    (await readHistory(table.open(), limit)).map(({ timestamp }) => timestamp);
  return {
    ...table,
    at,
    history,
    each: (wanted, bound?) => Promise.all(wanted.map((time) => at(time, bound))),
  };
}

const EARLY = 'DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION';
const LATE = 'DELTA_TIMESTAMP_GREATER_THAN_COMMIT';

test('each bound picks its version, and refuses what it cannot know', async () => {
  const table = timed([1000, 2000, 3000]);
  const times = [999, 1000, 2500, 3000, 3001];
  expect(await table.each(times)).toEqual([EARLY, 0, 1, 2, LATE]);
  expect(await table.each(times, 'atOrBefore')).toEqual([EARLY, 0, 1, 2, 2]);
  expect(await table.each(times, 'atOrAfter')).toEqual([0, 0, 2, 2, LATE]);
});

test('a file that is older than the one before counts as a millisecond later, whatever commitInfo says', async () => {
  const table = timed(
    [1000, 3000, 2000, 4000],
    [creation(), [], [{ commitInfo: { timestamp: 1500 } }], []],
  );
  expect([await table.history(), await table.history(2)]).toEqual([
    [4000, 3001, 3000, 1000],
    [4000, 3001],
  ]);
  expect(await table.each([2500, 3000, 3001])).toEqual([0, 1, 2]);
  expect(await readCommitRange(table.open(), 2, 3)).toMatchObject([
    { version: 2, timestamp: 3001 },
    { version: 3, timestamp: 4000 },
  ]);
});

test('cleaned-up history is out of reach', async () => {
  const table = timed([1000, 2000, 3000, 4000, 5000]);
  await table.checkpoint(2);
  table.drop(0);
  expect(await table.each([2500, 3500])).toEqual([EARLY, 2]);
  expect(await table.each([1500, 2000], 'atOrAfter')).toEqual([EARLY, 1]);
  expect((await failure(readCommitRange(table.open(), 0, 2))).code).toBe(
    'DELTA_TRUNCATED_TRANSACTION_LOG',
  );
  expect((await failure(readCommitRange(table.open(), 3, 5))).code).toBe(
    'DELTA_VERSIONS_NOT_CONTIGUOUS',
  );
});

test('a time that falls in a gap of the log has no version', async () => {
  const table = timed([1000, 2000, 3000, 4000]);
  await table.checkpoint(3);
  table.drop(2);
  expect(await table.each([1500, 3500, 4000])).toEqual([0, 'DELTA_VERSIONS_NOT_CONTIGUOUS', 3]);
});

test('in-commit timestamps count from the version that enabled them, in a copied table too', async () => {
  const info = (inCommitTimestamp) => ({ commitInfo: { inCommitTimestamp } });
  const enabled = metaData({
    'delta.enableInCommitTimestamps': 'true',
    'delta.inCommitTimestampEnablementVersion': '2',
    'delta.inCommitTimestampEnablementTimestamp': '3000',
  });
  const table = timed(
    [1000, 9000, 9001, 9002],
    [creation(), [], [info(3000), protocol('inCommitTimestamp'), enabled], [info(4000)]],
  );
  expect(await table.history()).toEqual([4000, 3000, 9000, 1000]);
  expect(await table.each([2000, 3000, 3999, 4000, 4001])).toEqual([0, 2, 2, 3, LATE]);
  await table.checkpoint();
  expect(await table.snapshot()).toMatchObject({
    checkpoint: { version: 3 },
    inCommitTimestamp: 4000,
    timestamp: 4000,
  });
  expect(await table.snapshot(1)).toMatchObject({ inCommitTimestamp: undefined, timestamp: 9000 });
});

test('history finds commitInfo wherever it stands in a commit', async () => {
  const adds = Array.from({ length: 500 }, (_, index) => add(`f${index}`));
  const info = (operation) => ({ commitInfo: { operation } });
  const table = rawLog([
    creation(),
    [...adds, info('LAST')],
    [info('FIRST'), ...adds],
    [info('ALONE')],
    [],
  ]);
  expect((await readHistory(table.open())).map((entry) => entry.info.operation)).toEqual([
    undefined,
    'ALONE',
    'FIRST',
    'LAST',
    undefined,
  ]);
});

test('TIMESTAMP AS OF after the latest commit says which time would work', async () => {
  const { sql } = await scratchLake();
  const { location } = timed([Date.parse('2024-01-01T00:00:00Z')]);
  const query = (time) => sql(`SELECT * FROM delta.\`${location}\` TIMESTAMP AS OF '${time}'`);
  expect(await query('2024-01-01')).toEqual([]);
  expect(await failure(query('2024-01-02'))).toMatchObject({
    code: LATE,
    message: expect.stringContaining('2024-01-01T00:00:00.000Z'),
  });
});

test('a page of a long history is the same as that part of the whole', async () => {
  const table = timed(Array.from({ length: 300 }, (_, version) => 1000 * (version + 1)));
  const versions = async (limit, latest?) =>
    (await readHistory(table.open(), limit, latest)).map(({ version }) => version);
  for (const hint of [290, 5000]) {
    table.write('_last_checkpoint', `{"version":${hint}}`);
    expect([
      await versions(2),
      await versions(2, 150),
      await versions(5, 1),
      await versions(0),
    ]).toEqual([[299, 298], [150, 149], [1, 0], []]);
  }
});

test.each([
  ['in one millisecond', () => 1000],
  ['two to a millisecond', (version) => 1000 + (version >> 1)],
  ['after one whose file was touched', (version) => (version === 180 ? 9e6 : version * 1000)],
])('a part of the history of many commits %s has the times of the whole', async (_, timeOf) => {
  const table = timed(Array.from({ length: 250 }, (_, version) => timeOf(version)));
  await table.checkpoint(240);
  const whole = await table.history();
  expect(await table.history(3)).toEqual(whole.slice(0, 3));
  expect(await readCommitRange(table.open(), 249, 249)).toMatchObject([{ timestamp: whole[0] }]);
});
