import { copyFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { LocalStorage } from '../../src/storage/local.js';
import { failure } from '../support/lake.js';
import { add, creation, metaData, numbered, padded, protocol, rawLog, remove } from './support.js';

const vector = (pathOrInlineDv, cardinality = 1) => ({
  deletionVector: { storageType: 'u', pathOrInlineDv, offset: 1, sizeInBytes: 34, cardinality },
});

test('only twenty digits and .json, directly in the log, make a commit', async () => {
  const table = rawLog([creation(), [add('a')]]);
  for (const name of [
    `.tmp/${padded(2)}.json`,
    `_staged_commits/${padded(2)}.json`,
    '2.json',
    `${padded(2)}.json.tmp`,
    `.${padded(2)}.json.crc`,
  ])
    table.write(name, [add('stray')]);
  expect([(await table.snapshot()).version, await table.paths()]).toEqual([1, ['a']]);
});

test('a gap in the log is an error that names the missing file', async () => {
  const table = rawLog([creation(), [add('a')], [add('b')], [add('c')]]);
  table.drop(2);
  expect(await failure(table.snapshot())).toMatchObject({
    code: 'DELTA_VERSIONS_NOT_CONTIGUOUS',
    message: expect.stringContaining(`${padded(2)}.json`),
  });
  expect(await table.paths(1)).toEqual(['a']);
  table.drop(0);
  expect((await failure(table.snapshot())).code).toBe('DELTA_TRUNCATED_TRANSACTION_LOG');
});

test.each(['{"add":{"path":"b"', '7', '{"add":{"size":1}}'])(
  'the broken line %s is reported with its file and number',
  async (line) => {
    const table = rawLog([creation(), `${JSON.stringify(add('a'))}\n${line}`]);
    expect(await failure(table.snapshot())).toMatchObject({
      code: 'DELTA_MALFORMED_LOG_FILE',
      message: expect.stringMatching(/Line 2 of .*01\.json/),
    });
  },
);

test('unknown actions and fields, blank lines, CRLF and a byte order mark change nothing', async () => {
  const lines = [
    { future: { x: 1 } },
    add('a', { future: [1], tags: null }),
    { add: null, note: 'x' },
  ].map((line) => JSON.stringify(line));
  const table = rawLog([creation(), `\uFEFF${lines.join('\r\n\r\n')}\r\n`]);
  await table.checkpoint();
  expect([await table.paths(0), await table.paths()]).toEqual([[], ['a']]);
});

test('replay keys on the path and deletion vector, whatever the order of lines or the escaping', async () => {
  const table = rawLog([
    [protocol('deletionVectors'), metaData(), add('f', vector('old')), add('a%20b')],
    [add('f', vector('new')), remove('f', vector('old')), remove('a b')],
  ]);
  expect(await (await table.snapshot()).files(table.job)).toMatchObject([
    { path: 'f', ...vector('new') },
  ]);
});

test('only the protocol of the wanted version has to be understood', async () => {
  const table = rawLog([[protocol('future'), metaData(), add('a')], [protocol()]]);
  expect(await table.paths()).toEqual(['a']);
  expect(await failure(table.snapshot(0))).toMatchObject({
    code: 'DELTA_UNSUPPORTED_FEATURES_FOR_READ',
    message: expect.stringContaining('future'),
  });
});

test('an unknown writer feature allows reading, but no checkpoint', async () => {
  const table = rawLog([[protocol('futureWriter'), metaData(), add('a')]]);
  expect(await table.paths()).toEqual(['a']);
  expect((await failure(table.checkpoint())).code).toBe('DELTA_UNSUPPORTED_FEATURES_FOR_WRITE');
});

async function checkpointedTwice(files = 1) {
  const table = rawLog([creation(), numbered(files), [add('b')], [add('c')]]);
  await table.checkpoint(1);
  await table.checkpoint(2);
  return table;
}

test.each(['', '{"vers', '{"version":1}', '{"version":3}', '{"version":99}', undefined])(
  'the hint %s in _last_checkpoint does no harm',
  async (hint) => {
    const table = await checkpointedTwice();
    table.drop(0, 1);
    if (hint === undefined) rmSync(table.file('_last_checkpoint'));
    else table.write('_last_checkpoint', hint);
    expect([
      (await table.snapshot()).checkpoint.version,
      await table.paths(),
      await table.paths(1),
    ]).toEqual([2, ['b', 'c', 'f0'], ['f0']]);
    expect(await failure(table.snapshot(0))).toMatchObject({
      code: 'DELTA_VERSION_NOT_FOUND',
      message: expect.stringContaining('1 to 3'),
    });
  },
);

test('a multi-part checkpoint that lacks a part is passed over', async () => {
  const table = await checkpointedTwice();
  for (const part of [1, 3])
    copyFileSync(
      table.checkpointFile(1),
      table.file(`${padded(3)}.checkpoint.000000000${part}.0000000003.parquet`),
    );
  table.write('_last_checkpoint', '{"version":3,"parts":3}');
  expect(await table.paths()).toEqual(['b', 'c', 'f0']);
});

const DAMAGE = {
  'cut short': (file) => truncateSync(file, 100),
  overwritten: (file) => {
    const bytes = readFileSync(file);
    const footerStart = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
    writeFileSync(
      file,
      bytes.fill(0xff, Math.floor(footerStart / 3), Math.floor(footerStart * 0.9)),
    );
  },
};

test.each(
  [1, 5000].flatMap((files) => Object.keys(DAMAGE).map((damage) => [files, damage] as const)),
)(
  'a checkpoint of %i files that was %s gives way to an older one, or is named',
  async (files, damage) => {
    const table = await checkpointedTwice(files);
    table.drop(0);
    DAMAGE[damage](table.checkpointFile(2));
    expect(await table.paths()).toHaveLength(files + 2);
    rmSync(table.checkpointFile(1));
    expect(await failure(table.paths())).toMatchObject({
      code: 'DELTA_CHECKPOINT_UNREADABLE',
      message: expect.stringContaining(table.checkpointFile(2)),
    });
  },
);

test('an open snapshot outlives the checkpoint that it was read from', async () => {
  const table = rawLog([creation(), numbered(5000), [remove('f0')]]);
  await table.checkpoint(1);
  const snapshot = await table.snapshot();
  await table.checkpoint(2);
  table.drop(0, 1);
  rmSync(table.checkpointFile(1));
  expect(await snapshot.files(table.job)).toHaveLength(4999);
});

test('a checkpoint with no commit left is a table, and others can carry on from it', async () => {
  const table = rawLog([creation(), [add('a')]]);
  await table.checkpoint();
  table.drop(0, 1);
  const log = table.open();
  const snapshot = await log.latest(table.job);
  expect([snapshot.version, await log.stillHolds(snapshot)]).toEqual([1, true]);
  table.commit(2, [add('b')]);
  expect((await log.latest(table.job)).version).toBe(2);
  table.commit(3, [add('c')]);
  table.drop(2);
  expect(await log.stillHolds(snapshot)).toBe(false);
});

test('a V2 checkpoint keeps its files in a sidecar, without which it is no empty table', async () => {
  const table = rawLog([
    [protocol('v2Checkpoint'), metaData({ 'delta.checkpointPolicy': 'v2' })],
    [add('a')],
  ]);
  await table.checkpoint();
  table.drop(0, 1);
  expect(table.names()).toEqual([
    expect.stringMatching(/^1\.checkpoint\.[\da-f-]{36}\.json$/),
    '_last_checkpoint',
    '_sidecars',
  ]);
  expect(await table.paths()).toEqual(['a']);
  rmSync(table.file('_sidecars'), { recursive: true });
  expect((await failure(table.snapshot())).message).toMatch(/sidecar .* is missing/);
});

test('a compaction stands in for its commits, unless it was not reconciled', async () => {
  const table = rawLog([creation(), [add('a')], [remove('a'), add('b')], [add('c')]]);
  const name = `${padded(1)}.${padded(2)}.compacted.json`;
  table.write(name, [remove('a'), add('b'), add('a')]);
  expect(await table.paths()).toEqual(['b', 'c']);
  table.write(name, [remove('a'), add('b')]);
  expect(await table.paths(1)).toEqual(['a']);
  table.commit(2, 'not read');
  expect(await table.paths()).toEqual(['b', 'c']);
});

test('a follower of a large table moves on to newer checkpoints, and notices a table made anew', async () => {
  const table = rawLog([creation()]);
  const log = table.open();
  for (let version = 1; version <= 120; version++) {
    table.commit(version, numbered(50, version * 50));
    if (version === 90) await table.checkpoint();
    await log.latest(table.job);
  }
  const snapshot = await log.latest(table.job);
  expect([snapshot.checkpoint.version, (await snapshot.files(table.job)).length]).toEqual([
    90, 6000,
  ]);
  rmSync(table.file(''), { recursive: true });
  table.commit(0, [...creation(), add('new')]);
  expect(await (await log.latest(table.job)).files(table.job)).toMatchObject([{ path: 'new' }]);
});

test('time travel lists the whole log only if no checkpoint is near', async () => {
  const table = rawLog([creation(), ...numbered(320).map((file) => [file])]);
  for (const version of [20, 290, 310]) await table.checkpoint(version);
  const storage = new LocalStorage();
  const listings = vi.spyOn(storage, 'list');
  const travel = async (version) => {
    listings.mockClear();
    const snapshot = await table.open({ storage }).at(table.job, version);
    const starts = listings.mock.calls.map(([, { startAfter }]) => Number(startAfter));
    return [(await snapshot.files(table.job)).length, starts];
  };
  expect(await travel(300)).toEqual([300, [200]]);
  expect(await travel(280)).toEqual([280, [180, 0]]);
  table.drop(...Array(290).keys());
  expect(await travel(300)).toEqual([300, [200, 0]]);
  expect((await failure(travel(280))).code).toBe('DELTA_VERSION_NOT_FOUND');
});
