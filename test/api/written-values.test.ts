import { tableFromArrays, tableFromJSON } from 'apache-arrow';
import { expect, test } from 'vitest';
import { DeltaTable } from '../../src/index.js';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';

async function tableOf(columns) {
  const { lake, sql } = await scratchLake();
  await sql(`SET TIME ZONE 'Asia/Tokyo'; CREATE TABLE t (${columns})`);
  return lake.table('t');
}

test('an update stores plain values exactly as an append does', async () => {
  const table = await tableOf(
    'id INT, v VARIANT, w VARIANT, m MAP<STRING, DATE>, e MAP<INT, INT>, s STRUCT<a: DECIMAL(5,2), b: ARRAY<TIMESTAMP>, c: INT>, t TIMESTAMP, n TIMESTAMP_NTZ, d DATE, f FLOAT, b BINARY',
  );
  const evening = new Date('2024-01-31T20:00:00Z');
  const values = {
    v: { z: [1] },
    w: '{"a":1}',
    m: { k: '2024-02-29' },
    e: new Map(),
    s: { b: [evening, null], a: 1.005 },
    t: '2024-01-31T12:00:00.000001',
    n: evening,
    d: evening,
    f: 0.1,
    b: new Uint8Array([7]),
  };
  await table.append([{ id: 1, ...values }, { id: 2 }]);
  await table.update({ values: { ...values, id: undefined }, where: 'id = 2' });
  const [appended, updated] = await table.scan().toArray();
  expect(updated).toEqual({ ...appended, id: 2 });
  expect(updated).toMatchObject({
    w: '{"a":1}',
    d: '2024-01-31',
    t: '2024-01-31T12:00:00.000001Z',
  });
  expect((await failure(table.update({ values: { id: 1.5 } }))).code).toBe('CAST_INVALID_INPUT');
});

test('a merge leaves alone the columns that none of its rows has', async () => {
  const table = await tableOf('id INT, name STRING, note STRING, s STRUCT<a: INT, b: INT>');
  const upsert = (rows) =>
    table
      .merge(rows, { on: 't.id = s.id' })
      .whenMatchedUpdateAll('s.name IS NULL OR s.name > t.name')
      .whenNotMatchedInsertAll()
      .execute();
  await table.append([{ id: 1, name: 'a', note: 'kept', s: { a: 1, b: 2 } }]);
  await upsert([
    { id: 1, name: 'b', s: { b: 3 } },
    { id: 2, name: 'c' },
  ]);
  await upsert([{ id: 3, s: null }]);
  expect((await table.scan().toArray()).toSorted((a, b) => a.id - b.id)).toEqual([
    { id: 1, name: 'b', note: 'kept', s: { a: null, b: 3 } },
    { id: 2, name: 'c', note: null, s: null },
    { id: 3, name: null, note: null, s: null },
  ]);
});

test('Arrow that JavaScript made is taken where each value fits', async () => {
  const table = await tableOf('id BIGINT, total DECIMAL(10,2), day DATE, seen TIMESTAMP');
  const evening = new Date('2024-01-31T20:00:00Z');
  await table.append(tableFromJSON([{ id: 1, total: 19.99, day: '2024-01-30' }]));
  await table.append(tableFromArrays({ id: [2], day: [evening], seen: [evening] }));
  expect((await table.scan().toArray()).toSorted((a, b) => Number(a.id - b.id))).toEqual([
    { id: 1n, total: '19.99', day: '2024-01-30', seen: null },
    { id: 2n, total: null, day: '2024-01-31', seen: '2024-01-31T20:00:00.000000Z' },
  ]);
  expect((await failure(table.append(tableFromJSON([{ id: 1.5 }])))).code).toBe(
    'CAST_INVALID_INPUT',
  );
});

test.each([
  [
    'never waits',
    async function* () {
      for (;;) yield { id: 1 };
    },
  ],
  [
    'is not asynchronous',
    function* () {
      for (;;) yield { id: 1 };
    },
  ],
  [
    'waits for ever',
    async function* () {
      yield await new Promise(() => undefined);
    },
  ],
])('a write is cancelled while its source %s', async (_, source) => {
  const table = await tableOf('id INT');
  const { code } = await failure(table.append(source(), { signal: AbortSignal.timeout(50) }));
  expect([code, await table.refresh().then(() => table.version)]).toEqual([
    'OPERATION_CANCELED',
    0,
  ]);
});

test.each([
  [
    'partitionBy',
    (folder) => DeltaTable.create(folder, { schema: 'a INT, b INT', partitionBy: 'a' }),
  ],
  [
    'mergeSchema',
    async () => (await tableOf('a INT')).append([{ b: 1 }], { mergeSchema: 'false' }),
  ],
  ['where', async () => (await tableOf('a INT')).delete({ where: null })],
])('%s of the wrong kind is refused by name', async (name, attempt) => {
  const { code, message } = await failure(attempt(scratchFolder()));
  expect([code, message]).toEqual(['INVALID_OPTIONS', expect.stringContaining(name)]);
});

test('a table is opened by a name with a hyphen, or by its path', async () => {
  const { lake, sql, locationOf } = await scratchLake();
  await sql('CREATE TABLE `my-table` AS SELECT 1 AS id');
  for (const name of ['my-table', 'default.my-table', '`my-table`', await locationOf('`my-table`')])
    expect(await (await lake.table(name)).scan().toArray(), name).toEqual([{ id: 1 }]);
});

test('a row that leaves a key out gets the default, whatever the other rows have', async () => {
  const { lake, sql, values } = await scratchLake();
  await sql(
    "CREATE TABLE t (id INT, day DATE DEFAULT '2024-01-31') TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')",
  );
  const table = await lake.table('t');
  await table.append([{ id: 1 }, { id: 2, day: null }, { id: 3, day: undefined }]);
  await table
    .merge([{ id: 4 }, { id: 5, day: '2025-01-01' }], { on: 't.id = s.id' })
    .whenNotMatchedInsertAll()
    .execute();
  expect((await values('SELECT day FROM t ORDER BY id')).flat()).toEqual([
    '2024-01-31',
    null,
    '2024-01-31',
    '2024-01-31',
    '2025-01-01',
  ]);
});
