import { readdirSync } from 'node:fs';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import { commitActions, failure, scratchFolder, scratchLake } from '../support/lake.js';

async function orders() {
  const folder = scratchFolder();
  const table = await DeltaTable.create(folder, {
    schema: 'id INT NOT NULL, total DECIMAL(10,2), day DATE',
    rows: [
      { id: 1, total: 50 },
      { id: 2, total: 150 },
    ],
  });
  const totals = async (of = table) =>
    Object.fromEntries((await of.scan().toArray()).map(({ id, total }) => [id, total]));
  return { folder, table, totals };
}

test('each verb makes one version, and the past stays readable', async () => {
  const { folder, table, totals } = await orders();
  expect(await table.append([{ id: 3, total: 5 }])).toMatchObject({
    version: 1,
    metrics: { numOutputRows: 1 },
  });
  await table.update({
    set: { total: 'total * 2' },
    values: { day: '2024-01-31' },
    where: 'id = :id',
    params: { id: 1 },
  });
  await table.delete('id = 3');
  await table
    .merge(
      [
        { id: 2, total: 1, day: null },
        { id: 4, total: 4, day: null },
      ],
      { on: 't.id = s.id' },
    )
    .whenMatchedUpdateAll()
    .whenNotMatchedInsertAll()
    .execute();
  expect(await totals()).toEqual({ 1: '100.00', 2: '1.00', 4: '4.00' });
  await table.overwrite([{ id: 9 }], { replaceWhere: 'id > 1', userMetadata: 'Trim' });
  expect([table.version, await table.count(), await table.count({ where: 'day IS NULL' })]).toEqual(
    [5, 2, 1],
  );
  expect(await table.history(2)).toMatchObject([
    { version: 5, operation: 'WRITE', userMetadata: 'Trim' },
    { version: 4, operation: 'MERGE' },
  ]);

  const past = await DeltaTable.open(folder, { version: 0 });
  expect(await past.scan({ where: 'total > 100', columns: ['id'] }).toArray()).toEqual([{ id: 2 }]);
  expect(await past.detail()).toMatchObject({ numFiles: 1 });
  expect(await failure(past.append([{ id: 5 }]))).toMatchObject({
    code: 'READ_ONLY',
  });
});

test('a misspelt option changes nothing', async () => {
  const { table } = await orders();
  expect(await failure(table.delete({ predicate: 'id = 1' }))).toMatchObject({
    code: 'INVALID_OPTIONS',
  });
  expect(
    await failure(
      table
        .merge([{ id: 1, totl: 3 }], { on: 't.id = s.id' })
        .whenMatchedUpdateAll()
        .execute(),
    ),
  ).toMatchObject({ message: expect.stringContaining('totl') });
  expect(await table.refresh()).toBe(0);
});

test('a condition that is undefined changes no row', async () => {
  const { table } = await orders();
  const calls = [
    table.delete(undefined),
    table.delete({ where: undefined }),
    table.update({ values: { total: 0 }, where: undefined }),
    table.overwrite([], { replaceWhere: undefined }),
  ];
  for (const error of await Promise.all(calls.map(failure)))
    expect(error).toMatchObject({
      code: 'INVALID_OPTIONS',
      message: expect.stringContaining('is undefined'),
    });
  expect(await table.count('total > 0')).toBe(2);
  expect((await table.delete()).metrics.numDeletedRows).toBe(2);
});

test("a newcomer's mistakes say what would work", async () => {
  const { folder, table } = await orders();
  const { lake } = await scratchLake();
  const mistakes = [
    [() => new DeltaTable(folder), 'await DeltaTable.open'],
    [() => new Lakehouse(folder), 'await Lakehouse.open'],
    [() => lake.sql('SELECT ?', [1]), 'not [ 1 ]. Its options are params'],
    [() => lake.statements('SELECT 1', { param: {} }).next(), 'Did you mean params'],
    [() => lake.table(), 'a name or a path'],
    [() => Lakehouse.open(folder, { memoryLimit: 'lots' }), "such as '2GB'"],
    [() => Lakehouse.open(folder, { threads: 0 }), 'from 1 up, not 0'],
    [() => table.changes().toArray(), 'startingVersion'],
    [() => table.diff().toArray(), 'from'],
    [() => table.transaction(), 'takes a function'],
  ];
  for (const [mistake, advice] of mistakes)
    expect(await failure(Promise.resolve().then(mistake))).toMatchObject({
      code: 'INVALID_OPTIONS',
      message: expect.stringContaining(advice),
    });
});

test('a handle prints briefly, and can be disposed of', async () => {
  const { table } = await orders();
  expect(inspect(table)).toBe(`DeltaTable ${inspect({ location: table.location, version: 0 })}`);
  await table[Symbol.asyncDispose]();
  expect((await failure(table.count())).code).toBe('HANDLE_CLOSED');
});

test('restore takes a time as text, and a clone logs its properties as text', async () => {
  const { table } = await orders();
  await new Promise((resolve) => setTimeout(resolve, 20));
  await table.delete();
  await table.restore((await table.history()).at(-1).timestamp);
  expect(await table.count()).toBe(2);
  const copy = scratchFolder();
  await table.clone(copy, { properties: { 'delta.appendOnly': true, shelf: 4 } });
  expect(commitActions(copy, 0).find(({ metaData }) => metaData).metaData.configuration).toEqual({
    'delta.appendOnly': 'true',
    shelf: '4',
  });
});

test('a merge source may have columns that only its clauses read', async () => {
  const { table, totals } = await orders();
  await table
    .merge(
      [
        { id: 1, op: 'drop' },
        { id: 2, op: 'keep' },
      ],
      { on: 't.id = s.id' },
    )
    .whenMatchedDelete("s.op = 'drop'")
    .execute();
  expect(await totals()).toEqual({ 2: '150.00' });
});

test('concurrent appends all land, and a bad one fails alone', async () => {
  const { table } = await orders();
  const results = await Promise.allSettled(
    Array.from({ length: 40 }, (_, index) =>
      table.append([{ id: index === 7 ? null : 100 + index }]),
    ),
  );
  expect(results.flatMap(({ status }, index) => (status === 'rejected' ? index : []))).toEqual([7]);
  expect(await table.count()).toBe(41);
});

test('appends that were made before their warehouse closed still land', async () => {
  const { folder, lake, sql } = await scratchLake();
  await sql('CREATE TABLE t (id INT)');
  const table = await lake.table('t');
  const appends = Promise.all([1, 2].map((id) => table.append([{ id }])));
  await lake.close();
  await appends;
  const reopened = await Lakehouse.open(folder);
  expect(await (await reopened.table('t')).count()).toBe(2);
  await reopened.close();
});

test('concurrent updates of one row are all applied', async () => {
  const { table, totals } = await orders();
  await Promise.all(
    Array.from({ length: 12 }, () =>
      table.update({ set: { total: 'total + 1' }, where: 'id = 1' }),
    ),
  );
  expect((await totals())[1]).toBe('62.00');
});

test('a source that fails halfway leaves nothing behind', async () => {
  const { folder, table } = await orders();
  const before = readdirSync(folder);
  async function* source() {
    for (let id = 0; id < 5000; id++) yield { id };
    throw new Error('The feed broke.');
  }
  expect(await failure(table.append(source()))).toMatchObject({
    code: 'ROW_SOURCE_FAILED',
    message: expect.stringContaining('The feed broke.'),
  });
  expect(readdirSync(folder)).toEqual(before);
});

test('a stream gives batches, can be left early, and can be cancelled', async () => {
  const { lake, values } = await scratchLake();
  for await (const batch of lake.stream('SELECT id FROM range(100000000000)')) {
    expect(batch[0]).toEqual({ id: 0n });
    break;
  }
  const endless = lake.sql('SELECT max(id % 7) FROM range(100000000000)', {
    signal: AbortSignal.timeout(50),
  });
  expect(await failure(endless)).toMatchObject({ code: 'OPERATION_CANCELED' });
  expect(await values('SELECT 1')).toEqual([[1]]);
});

test('a closed handle and a missing table say so', async () => {
  const { table } = await orders();
  await table.close();
  expect(await failure(table.count())).toMatchObject({ code: 'HANDLE_CLOSED' });
  expect(await failure(DeltaTable.open(scratchFolder()))).toMatchObject({
    code: 'DELTA_TABLE_NOT_FOUND',
  });
});

test('a generator may reuse one object for its rows', async () => {
  const table = await DeltaTable.create(scratchFolder(), { schema: 'id INT, tags ARRAY<INT>' });
  function* rows() {
    const row = { id: 0, tags: [0] };
    while (row.id < 2) yield Object.assign(row, { id: ++row.tags[0] });
  }
  await table.append(rows());
  await table.append(
    (async function* () {
      yield* rows();
    })(),
  );
  expect((await table.scan().toArray()).map(({ id, tags }) => `${id}:${tags}`).sort()).toEqual([
    '1:1',
    '1:1',
    '2:2',
    '2:2',
  ]);
});
