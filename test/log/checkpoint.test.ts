import { randomUUID } from 'node:crypto';
import fs, { existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call } from '../../src/engine/functions/registry.js';
import { checkpointNow } from '../../src/log/checkpoint-writer.js';
import { serializeActions } from '../../src/protocol/actions.js';
import { decimal, LONG, STRING, TIMESTAMP } from '../../src/protocol/types.js';
import { explicitCast } from '../../src/sql/coercion.js';
import { column, literal, newAttribute } from '../../src/sql/expression.js';
import { systemEnvironment } from '../../src/storage/environment.js';
import { failure, scratchLake } from '../support/lake.js';
import {
  add,
  creation,
  DAY,
  metaData,
  numbered,
  padded,
  protocol,
  rawLog,
  remove,
} from './support.js';

const bufferOf = (file) => new Uint8Array(readFileSync(file)).buffer;
const rowsOf = (file) => parquetReadObjects({ file: bufferOf(file) });
const logged = ({ add = undefined, remove = undefined }) => ({
  ...(add ?? remove),
  dataChange: false,
});

/** Keeps the files whose statistic compares so with a value. */
function where(path, type, operator, text) {
  const attribute = newAttribute('fact', type);
  return {
    facts: [{ kind: 'statistic' as const, attribute, path }],
    condition: call(operator, column(attribute), explicitCast(literal(text, STRING), type, 'try')),
  };
}

// The small checkpoint is read into memory, and the large one is left to the engine.
describe.each([0, 4100])('with %i more files', (padding) => {
  test('all state survives two checkpoints and the loss of the commits', async () => {
    const deletionVector = {
      storageType: 'i',
      pathOrInlineDv: 'bits',
      sizeInBytes: 34,
      cardinality: 2,
    };
    const full = add('p=%2541/ü', {
      partitionValues: { p: null },
      tags: { a: 'b', c: null },
      deletionVector,
      baseRowId: 7,
      defaultRowCommitVersion: 0,
      clusteringProvider: 'liquid',
      stats: '{"numRecords":5}',
    });
    const tombstone = remove('gone', {
      extendedFileMetadata: true,
      partitionValues: {},
      size: 3,
      deletionVector: { ...deletionVector, storageType: 'u', offset: 1 },
    });
    const txn = { appId: 'app', version: 9007199254740993n };
    const domain = (domain, removed = false) => ({
      domainMetadata: { domain, configuration: '{}', removed },
    });
    const definition = [
      protocol('deletionVectors', 'domainMetadata'),
      metaData({}, { id: 'long', p: 'string' }, ['p']),
    ];
    const table = rawLog([
      [
        { commitInfo: { operation: 'WRITE' } },
        ...definition,
        full,
        add('a%20b'),
        ...numbered(padding),
        { txn },
        domain('kept'),
        domain('dropped'),
      ],
      [
        tombstone,
        remove('expired', { deletionTimestamp: Date.now() - 8 * DAY }),
        remove('back'),
        { cdc: { path: 'change' } },
      ],
      [domain('dropped', true), remove('a b'), add('back', { stats: '{"numRecords":1}' })],
    ]);
    await table.checkpoint(1);
    await table.checkpoint(2);
    table.drop(0, 1, 2);

    const snapshot = await table.snapshot();
    const { job } = table;
    expect(snapshot.isInMemory).toBe(padding === 0);
    expect([{ protocol: snapshot.table.protocol }, { metaData: snapshot.table.metadata }]).toEqual(
      definition,
    );
    expect([...snapshot.state.transactions.values(), ...snapshot.state.domains.keys()]).toEqual([
      txn,
      'kept',
    ]);
    expect((await snapshot.files(job)).find(({ tags }) => tags)).toEqual(logged(full));
    const tombstones = await snapshot.tombstones(job);
    expect(tombstones.map(({ path }) => path).sort()).toEqual(['a b', 'gone']);
    expect(tombstones).toContainEqual(logged(tombstone));
    expect(await snapshot.totals(job)).toEqual({
      count: padding + 2,
      bytes: (padding + 2) * 10,
      rows: padding + 4,
    });
  });

  test.each([
    {},
    { 'delta.checkpoint.writeStatsAsStruct': 'true', 'delta.checkpoint.writeStatsAsJson': 'false' },
  ])('statistics keep every digit, given %o', async (configuration) => {
    const amount = '1234567890123456789012345678.0123456789';
    const bounds = `{"id":9007199254740993,"amount":${amount},"at":"2024-01-01T12:00:00.123Z","note":"\\":1,"}`;
    const columns = { id: 'long', amount: 'decimal(38,10)', at: 'timestamp', note: 'string' };
    const table = rawLog([
      [
        creation()[0],
        metaData(configuration, columns),
        add('exact', { stats: `{"numRecords":2,"minValues":${bounds},"maxValues":${bounds}}` }),
        add('none'),
        add('broken', { stats: '{' }),
        ...numbered(padding),
      ],
      [],
      [metaData({}, columns)],
    ]);
    const filters = [
      where(['minValues', 'id'], LONG, '=', '9007199254740993'),
      where(['maxValues', 'amount'], decimal(38, 10), '=', amount),
      where(['maxValues', 'at'], TIMESTAMP, '=', '2024-01-01 12:00:00.123'),
      where(['minValues', 'note'], STRING, '=', '":1,'),
    ];
    for (const version of [0, 1, 2]) {
      if (version > 0) await table.checkpoint(version);
      const snapshot = await table.snapshot(version);
      for (const filter of filters)
        expect(await snapshot.files(table.job, filter)).toMatchObject([
          { path: 'exact', stats: expect.stringContaining(amount) },
        ]);
      expect([
        (await snapshot.totals(table.job, filters[0])).rows,
        (await snapshot.totals(table.job)).rows,
      ]).toEqual([2, undefined]);
    }
  });
});

test.each([
  ['COMPRESSION uncompressed, ROW_GROUP_SIZE 2048', true],
  ['DICTIONARY_SIZE_LIMIT 100000, DATA_PAGE_SIZE_LIMIT 1024', true],
  ['PARQUET_VERSION v2', false],
  ['COMPRESSION zstd', false],
])('a small checkpoint written with %s holds the same', async (options, isInMemory) => {
  const varied = Array.from({ length: 2500 }, (_, n) =>
    add(`ü${n}`, {
      size: n * 2 ** 31,
      partitionValues: n % 3 ? { p: n % 2 ? null : `${n % 7}` } : {},
      ...(n % 5 === 0 && { tags: JSON.parse(`{"__proto__":"${n}","":"","z":null}`) }),
    }),
  );
  const table = rawLog([
    [protocol('appendOnly'), metaData({ a: 'b' }, { id: 'long', p: 'string' }, ['p']), ...varied],
  ]);
  const stateOf = async (snapshot) => ({
    protocol: snapshot.table.protocol,
    metadata: snapshot.table.metadata,
    files: new Map(
      (await snapshot.files(table.job)).map((file) => [file.path, logged({ add: file })]),
    ),
  });
  const expected = await stateOf(await table.snapshot());
  await table.checkpoint();
  const file = table.checkpointFile(0);
  await table.job.query(`COPY (FROM '${file}') TO '${file}' (FORMAT parquet, ${options})`);
  table.drop(0);

  const snapshot = await table.snapshot();
  expect(snapshot.isInMemory).toBe(isInMemory);
  expect(await stateOf(snapshot)).toEqual(expected);
});

test.each([
  ['add', 'ade'],
  ['path', 'pith'],
  ['partitionValues', 'partitionValuez'],
  ['protocol', 'protocal'],
  ['"name"', '"nome"'],
  ['"fields":', '"fields";'],
])('a checkpoint in which %s has become %s gives way to the commits', async (sound, damaged) => {
  const { lake } = await scratchLake();
  await lake.sql(`CREATE TABLE t (id INT, p INT) PARTITIONED BY (p)
    TBLPROPERTIES ('delta.checkpointInterval' = 1); INSERT INTO t VALUES (1, 2)`);
  const location = fileURLToPath((await lake.table('t')).location);
  const file = `${location}/_delta_log/${'1'.padStart(20, '0')}.checkpoint.parquet`;
  const bytes = readFileSync(file);
  expect(bytes.includes(sound)).toBe(true);
  bytes.write(damaged, bytes.indexOf(sound));
  writeFileSync(file, bytes);
  fs.cpSync(location, `${location}-copy`, { recursive: true });
  const copy = await lake.table(`${location}-copy`);
  expect(await copy.scan().toArray()).toEqual([{ id: 1, p: 2 }]);
});

test('filters on a large checkpoint see later commits, for few matches and for many', async () => {
  const table = rawLog([
    [...creation(), ...numbered(5000)],
    [remove('f1'), ...numbered(300, 5000)],
    [remove('f5001')],
  ]);
  await table.checkpoint(0);
  const snapshot = await table.snapshot();
  const count = async (operator, id) => {
    const filter = where(['minValues', 'id'], LONG, operator, String(id));
    const { length } = await snapshot.files(table.job, filter);
    expect(await snapshot.totals(table.job, filter)).toEqual({
      count: length,
      bytes: length * 10,
      rows: length,
    });
    return length;
  };
  expect([
    await count('<', 3),
    await count('<', 3),
    await count('<', 2000),
    await count('>', 4997),
    await count('<', 0),
  ]).toEqual([2, 2, 1999, 301, 0]);
});

test('checkpoints at any versions leave the same files as the commits alone', async () => {
  const commit = fc.record({
    adds: fc.nat(400),
    from: fc.nat(600),
    removes: fc.array(fc.nat(600), { maxLength: 30 }),
    checkpoint: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(commit, { minLength: 4, maxLength: 8 }),
    async (commits) => {
      const table = rawLog([creation()]);
      const log = table.open();
      const live = new Set();
      for (const [index, { adds, from, removes, checkpoint }] of commits.entries()) {
        const added = numbered(adds, from);
        table.commit(index + 1, [...added, ...removes.map((id) => remove(`f${id}`))]);
        for (const id of removes) live.delete(`f${id}`);
        for (const { add } of added) live.add(add.path);
        const snapshot = await log.latest(table.job);
        expect(await snapshot.size(table.job)).toEqual({ count: live.size, bytes: live.size * 10 });
        if (checkpoint) await checkpointNow(table.job, log, snapshot);
      }
      expect(await table.paths()).toEqual([...live].sort());
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 8 });
});

test('a checkpoint is plainly encoded, and lists no features for a legacy protocol', async () => {
  const table = rawLog([[...creation(), ...numbered(200)]]);
  await table.checkpoint();
  const chunks = parquetMetadata(bufferOf(table.checkpointFile(0))).row_groups.flatMap(
    ({ columns }) => columns,
  );
  expect(new Set(chunks.flatMap(({ meta_data }) => meta_data.encodings))).toEqual(
    new Set(['PLAIN', 'RLE']),
  );
  const { readerFeatures, writerFeatures } = (await rowsOf(table.checkpointFile(0))).find(
    (row) => row.protocol,
  ).protocol;
  expect(readerFeatures ?? writerFeatures ?? null).toBeNull();
  expect(JSON.parse(readFileSync(table.file('_last_checkpoint'), 'utf8'))).toMatchObject({
    version: 0,
    size: 202,
  });
});

test('expired transactions are left out of a checkpoint', async () => {
  const txn = (appId, age) => ({ txn: { appId, version: 1, lastUpdated: Date.now() - age } });
  const table = rawLog([
    [
      ...creation({ 'delta.setTransactionRetentionDuration': 'interval 1 day' }),
      txn('old', 2 * DAY),
      txn('new', 0),
    ],
  ]);
  await table.checkpoint();
  expect([...(await table.snapshot()).state.transactions.keys()]).toEqual(['new']);
});

describe('checksums', () => {
  const checksumOf = (table, version) =>
    JSON.parse(readFileSync(table.file(`${padded(version)}.crc`), 'utf8'));

  test.each([0, 4100])('match every version, over %i older files', async (padding) => {
    const { sql } = await scratchLake();
    const table = rawLog([
      [...creation({ 'delta.checkpointInterval': '2' }), ...numbered(padding, 100)],
    ]);
    await table.checkpoint();
    const name = `delta.\`${table.location}\``;
    await sql(
      `INSERT INTO ${name} VALUES (1), (2); INSERT INTO ${name} VALUES (3); UPDATE ${name} SET id = 4 WHERE id = 1; DELETE FROM ${name} WHERE id = 3; INSERT INTO ${name} VALUES (5)`,
    );
    // With no checksum to build on, the size of a large table is first worked out at a checkpoint.
    expect(existsSync(table.file(`${padded(1)}.crc`))).toBe(padding === 0);
    for (const version of [2, 3, 4, 5]) {
      const snapshot = await table.snapshot(version);
      const { count, bytes } = await snapshot.totals(table.job);
      expect(checksumOf(table, version)).toMatchObject({
        numFiles: count,
        tableSizeBytes: bytes,
        metadata: snapshot.table.metadata,
        protocol: snapshot.table.protocol,
      });
    }
  });

  test('are never overwritten', async () => {
    const { sql } = await scratchLake();
    const table = rawLog([creation()]);
    table.write(`${padded(1)}.crc`, '{"numFiles":9}');
    await sql(`INSERT INTO delta.\`${table.location}\` VALUES (1)`);
    expect(checksumOf(table, 1)).toEqual({ numFiles: 9 });
  });

  test('give the size of a large table, unless broken or older than their commit', async () => {
    const table = rawLog([[...creation(), ...numbered(4100)]]);
    await table.checkpoint();
    const name = `${padded(0)}.crc`;
    const count = async () => (await (await table.snapshot()).size(table.job)).count;
    table.write(name, '{"numFiles":7,"tableSizeBytes":70}');
    expect(await count()).toBe(7);
    utimesSync(table.file(name), 1, 1);
    expect(await count()).toBe(4100);
    table.write(name, '{"numFiles":7,"tab');
    expect(await count()).toBe(4100);
  });
});

test('a large checkpoint on an object store is read, extended and written again', async () => {
  const { storage } = systemEnvironment();
  const location = `memory://log-${randomUUID()}/t`;
  const actions = [...creation({ 'delta.checkpointInterval': '2' }), ...numbered(4100, 100)];
  await storage.put(
    `${location}/_delta_log/${padded(0)}.json`,
    Buffer.from(serializeActions(actions)),
  );
  const table = `delta.\`${location}\``;
  const run = async (text) => (await scratchLake({ environment: { storage } })).values(text);
  for (const id of [1, 3])
    await run(`INSERT INTO ${table} VALUES (${id}); INSERT INTO ${table} VALUES (${id + 1})`);
  const names = (await storage.list(`${location}/_delta_log`)).map(({ name }) => name.slice(19));
  expect(names.filter((name) => /crc|parquet/.test(name))).toEqual([
    '2.checkpoint.parquet',
    '2.crc',
    '4.checkpoint.parquet',
    '4.crc',
  ]);
  await storage.delete([`${location}/_delta_log/${padded(4)}.crc`]);
  expect(
    await run(`SELECT sum(id), (SELECT count(*) FROM ${table}) FROM ${table} WHERE id < 100`),
  ).toEqual([[10n, 4104n]]);
});

test('files with megabytes of statistics are filtered and checkpointed', async () => {
  const note = 'x'.repeat(3 << 20);
  const files = [0, 1, 2, 3].map((id) =>
    add(`wide${id}`, { stats: JSON.stringify({ minValues: { id, note } }) }),
  );
  const table = rawLog([[...creation(), ...files]]);
  const found = async () =>
    (
      await (await table.snapshot()).files(table.job, where(['minValues', 'id'], LONG, '>', '1'))
    ).map(({ path }) => path);
  expect(await found()).toEqual(['wide2', 'wide3']);
  await table.checkpoint();
  expect(await found()).toEqual(['wide2', 'wide3']);
});

test('a writer that keeps its pages between checkpoints leaves what the commits say', async () => {
  const table = rawLog([[...creation(), ...numbered(300)]]);
  const log = table.open();
  const live = new Set(numbered(300).map(({ add }) => add.path));
  for (let version = 1; version <= 12; version++) {
    const added = numbered(25, 1000 * version);
    const removed = version % 3 === 0 ? [`f${version * 21}`, `f${(version - 1) * 1000}`] : [];
    const txn = { appId: `app${version % 2}`, version };
    table.commit(version, [...added, ...removed.map((path) => remove(path)), { txn }]);
    for (const { add } of added) live.add(add.path);
    for (const path of removed) live.delete(path);
    await checkpointNow(table.job, log, await log.latest(table.job));
    const rows = await rowsOf(table.checkpointFile(version));
    expect(rows.flatMap(({ add }) => add?.path ?? [])).toEqual([...live]);
    expect(rows.filter(({ remove }) => remove)).toHaveLength(2 * Math.floor(version / 3));
    expect(rows.flatMap((row) => row.txn?.version ?? [])).toContain(BigInt(version));
  }
});

test('a large checkpoint copies the row groups that nothing has changed, and only those', async () => {
  const files = Array.from({ length: 70_000 }, (_, id) => add(`f${id}`));
  const table = rawLog([
    [...creation(), ...files, remove('old', { deletionTimestamp: Date.now() - 6 * DAY })],
    [remove('f40000'), add('f69999', { size: 11 }), add('new')],
  ]);
  await table.checkpoint(0);
  const later = table.open({ now: () => Date.now() + 2 * DAY });
  await checkpointNow(table.job, later, await later.latest(table.job));
  table.drop(0, 1);
  const sizes = parquetMetadata(bufferOf(table.checkpointFile(1))).row_groups.map(({ num_rows }) =>
    Number(num_rows),
  );
  expect(sizes.slice(0, 2)).toEqual([2, 32_768]);
  const snapshot = await table.snapshot();
  expect(await snapshot.totals(table.job)).toMatchObject({ count: 70_000, bytes: 700_001 });
  expect((await snapshot.tombstones(table.job)).map(({ path }) => path)).toEqual(['f40000']);
});

test('damage in a large checkpoint is not copied into the next', async () => {
  const table = rawLog([[...creation(), ...numbered(17_000)], [add('new')]]);
  await table.checkpoint(0);
  const file = table.checkpointFile(0);
  const { meta_data: stats } = parquetMetadata(bufferOf(file)).row_groups[1].columns.find(
    ({ meta_data }) => meta_data.path_in_schema.at(-1) === 'stats',
  );
  const start = Number(stats.data_page_offset);
  writeFileSync(file, readFileSync(file).fill(0xff, start, start + 200));
  await table.checkpoint(1);
  table.drop(0);
  expect(await (await table.snapshot()).totals(table.job)).toMatchObject({ count: 17_001 });
});

test.each(['.parquet.json', '/checkpoint.parquet'])(
  'a disk that is full at *%s is not blamed on the older checkpoint',
  async (ending) => {
    const table = rawLog([[...creation(), ...numbered(5000)], [add('new')]]);
    await table.checkpoint(0);
    const { writeFile } = fs.promises;
    const noSpace = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
    vi.spyOn(fs.promises, 'writeFile').mockImplementation((path: string, content) =>
      path.endsWith(ending) ? Promise.reject(noSpace) : writeFile(path, content),
    );
    syncBuiltinESMExports();
    onTestFinished(() => {
      vi.restoreAllMocks();
      syncBuiltinESMExports();
    });
    table.drop(0);
    expect((await table.snapshot()).isInMemory).toBe(false);
    expect((await failure(table.checkpoint(1))).code).toBe('STORAGE_FULL');
  },
);
