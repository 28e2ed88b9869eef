import { readdirSync } from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  DateDay,
  Decimal,
  Int32,
  makeData,
  makeTable,
  makeVector,
  Table,
  TimestampMicrosecond,
  TimestampSecond,
} from 'apache-arrow';
import fc from 'fast-check';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { DeltaTable } from '../../src/index.js';
import { digestOf, VARIED_COLUMNS, variedRows } from '../changes/varied-rows.js';
import { footerOf, maintainedLake } from '../maintenance/support.js';
import { failure, scratchFolder } from '../support/lake.js';

const RUNS = Number(process.env.SILT_PAGE_RUNS ?? 4);

const writes = fc.record({
  columns: fc.shuffledSubarray(VARIED_COLUMNS, { minLength: 1, maxLength: 5 }),
  rowCount: fc.constantFrom(1, 9, 40, 2049, 5000),
  salt: fc.nat(11),
  mapping: fc.constantFrom('none', 'name', 'id'),
});

test('objects and Arrow are stored with the rows, statistics and layout that the engine gives', async () => {
  const { lake, sql, lastCommit } = await maintainedLake();
  const written = async () => {
    const { location, adds } = await lastCommit('t');
    const file = await asyncBufferFromFile(path.join(location, adds[0].path));
    const { schema, created_by: writer } = footerOf(location, adds[0]);
    const content = {
      // The sign of a zero bound means nothing.
      stats: JSON.parse(adds[0].stats, (_, value) => (value === 0 ? 0 : value)),
      rows: await parquetReadObjects({ file, utf8: false }),
      layout: schema
        .slice(1)
        .map((node) => [node.name, node.type, node.repetition_type, node.field_id]),
    };
    return { writer, content };
  };
  const everything = ([rowCount, salt]) => [
    { columns: VARIED_COLUMNS, rowCount, salt, mapping: 'none' },
  ];
  await fc.assert(
    fc.asyncProperty(writes, async ({ columns, rowCount, salt, mapping }) => {
      const query = variedRows(`range(${rowCount})`, salt, columns);
      await sql(
        `DROP TABLE IF EXISTS t; CREATE TABLE t TBLPROPERTIES ('delta.columnMapping.mode' = '${mapping}') AS ${query}`,
      );
      const { content } = await written();
      const table = await lake.table('t');
      for (const rows of [await sql(query), await lake.query(query).toArrow()]) {
        await table.append(rows);
        expect(await written()).toEqual({ writer: 'Silt', content });
      }
    }),
    {
      numRuns: RUNS + 2,
      seed: 3,
      endOnFailure: true,
      examples: [
        [60, 1],
        [2500, 0],
      ].map(everything),
    },
  );
});

test('the pages of appended objects and of the engine can be joined', async () => {
  const { lake, sql, values, lastCommit } = await maintainedLake();
  const [first, second] = [variedRows('range(1500)', 0), variedRows('range(1500, 3000)', 1)];
  await sql(`CREATE TABLE t AS ${variedRows('range(0)', 0)}`);
  await (await lake.table('t')).append(await sql(first));
  await sql(`INSERT INTO t ${second}; OPTIMIZE t`);
  const { location, stats, adds } = await lastCommit('t');
  // Only the engine counts the NULLs of a list.
  expect([adds.length, stats[0].nullCount.lists]).toEqual([1, undefined]);
  expect(await values(digestOf(`delta.\`${location}\``))).toEqual(
    await values(digestOf(`(${first} UNION ALL ${second})`)),
  );
});

test('a stream is cut into files as it comes, and its source may reuse its memory', async () => {
  const { lake, sql, values, lastCommit } = await maintainedLake();
  await sql(`CREATE TABLE t (n DOUBLE) TBLPROPERTIES ('delta.targetFileSize' = '200kb')`);
  function* batches() {
    const n = new Float64Array(5000);
    for (let batch = 0; batch < 40; batch++) {
      n.forEach((_, row) => (n[row] = Math.sqrt(batch * 5000 + row)));
      yield makeTable({ n });
    }
  }
  await (await lake.table('t')).append(batches());
  const { adds } = await lastCommit('t');
  expect(adds.length).toBeGreaterThan(2);
  for (const { size } of adds.slice(0, -1)) expect(size).toBeGreaterThan(200_000);
  expect(await values('SELECT count(DISTINCT n), bigint(sum(round(n * n))) FROM t')).toEqual([
    [200_000n, (199_999n * 200_000n) / 2n],
  ]);
});

test('a bad row late in a stream leaves nothing behind', async () => {
  const { lake, sql, lastCommit } = await maintainedLake();
  await sql('CREATE TABLE t (id INT NOT NULL, word STRING)');
  const table = await lake.table('t');
  function* rows(last) {
    for (let id = 0; id < 130_000; id++) yield { id };
    yield last;
  }
  expect((await failure(table.append(rows({ word: 'late' })))).message).toMatch(/NOT NULL.*late/);
  expect((await failure(table.append(rows({ id: 0.5 })))).message).toMatch(/^Row 130001: 0.5/);
  const { location, version } = await lastCommit('t');
  expect([version, readdirSync(location)]).toEqual([0, ['_delta_log']]);
});

test('rows that were stored at once still meet replaceWhere and a new schema', async () => {
  const { lake, sql, values } = await maintainedLake();
  await sql('CREATE TABLE t AS SELECT int(id) AS id FROM range(4)');
  const table = await lake.table('t');
  const outside = table.overwrite([{ id: 1 }, { id: 9 }], { replaceWhere: 'id < 2' });
  expect((await failure(outside)).code).toBe('DELTA_REPLACE_WHERE_MISMATCH');
  await table.overwrite([{ id: -1 }], { replaceWhere: 'id < 2' });
  expect(await values('SELECT * FROM t ORDER BY id')).toEqual([[-1], [2], [3]]);
  await table.overwrite([{ id: 5 }], { overwriteSchema: true });
  expect(await values('SELECT * FROM t')).toEqual([[5]]);
});

test('very long values go in beside short ones', async () => {
  const { lake, sql, values, lastCommit } = await maintainedLake();
  await sql('CREATE TABLE t (id INT, text STRING, parts ARRAY<BINARY>)');
  const long = 9 << 20;
  await (
    await lake.table('t')
  ).append([
    { id: 1, text: 'é'.repeat(long), parts: [null, new Uint8Array(long), new Uint8Array(long)] },
    { id: 2, text: null, parts: [] },
    { id: 3, text: 'z'.repeat(long), parts: [Uint8Array.of(7)] },
  ]);
  expect(
    await values(
      'SELECT length(text), right(text, 1), transform(parts, x -> length(x)) FROM t ORDER BY id',
    ),
  ).toEqual([
    [long, 'é', [null, long, long]],
    [null, null, []],
    [long, 'z', [1]],
  ]);
  const { location, adds } = await lastCommit('t');
  expect(footerOf(location, adds[0]).metadata_length).toBeLessThan(4000);
});

test('a query is written with its own types, or converted as its objects would be', async () => {
  const { lake, sql, values } = await maintainedLake();
  const query = lake.query("SELECT id, 1.50 AS price, DATE '2024-02-29' AS day FROM range(3)");
  const created = await DeltaTable.create(scratchFolder(), { rows: query });
  expect(created.schema.map(({ type }) => type)).toEqual(['bigint', 'decimal(3,2)', 'date']);
  await created.append(created.scan({ where: 'id > 0' }));
  await created.merge(query, { on: 't.id = s.id AND s.id = 0' }).whenMatchedDelete().execute();
  expect(await created.count()).toBe(4);
  await created.close();

  await sql('CREATE TABLE t (day STRING, id INT, price DECIMAL(9, 4), other INT)');
  await (await lake.table('t')).append(query);
  expect(await values('SELECT * FROM t WHERE id = 2')).toEqual([['2024-02-29', 2, '1.5000', null]]);
});

test('a query keeps the time zone of its own session', async () => {
  const { lake, sql, values } = await maintainedLake();
  await sql('CREATE TABLE t (hour INT)');
  const tokyo = lake.session();
  await tokyo.sql("SET TIME ZONE 'Asia/Tokyo'");
  await (await lake.table('t')).append(tokyo.query('SELECT hour(timestamp_seconds(0)) AS hour'));
  expect(await values('SELECT * FROM t')).toEqual([[9]]);
});

test('a query keeps its types however it is run', async () => {
  const { lake, sql } = await maintainedLake();
  const text = "SELECT 1 AS id, 1.5 AS price, DATE '2024-02-29' AS day";
  const rows = lake.query(text, { signal: new AbortController().signal });
  const created = await DeltaTable.create(scratchFolder(), { rows });
  await created.close();
  await sql('CREATE TABLE t (id INT)');
  const widened = await lake.table('t');
  await widened.append(lake.query(text), { mergeSchema: true });
  for (const { schema } of [created, widened])
    expect(schema.map(({ type }) => type)).toEqual(['int', 'decimal(2,1)', 'date']);
});

test('a transaction can write what it reads', async () => {
  const { lake, sql, column } = await maintainedLake();
  await sql('CREATE TABLE t AS SELECT 1 AS id');
  await (
    await lake.table('t')
  ).transaction(async (own) => {
    await own.append(own.scan());
    await own.append(
      (async function* () {
        yield { id: await own.count() };
      })(),
    );
    await own
      .merge(own.scan({ where: 'id = 2' }), { on: 't.id = s.id' })
      .whenMatchedUpdate({ id: 's.id + 1' })
      .execute();
  });
  expect(await column('SELECT * FROM t ORDER BY id')).toEqual([1, 1, 3]);
});

test('a source of rows may not write to its own transaction, though others wait their turn', async () => {
  const { lake, sql, column } = await maintainedLake();
  await sql('CREATE TABLE t (id INT)');
  const table = await lake.table('t');
  async function* rowsAfter(step) {
    await step();
    yield { id: 1 };
  }
  const nested = table.transaction((own) => own.append(rowsAfter(() => own.delete('id = 0'))));
  expect((await failure(nested)).code).toBe('WRITE_INSIDE_ROW_SOURCE');

  await table.transaction(async (own) => {
    let first;
    const resume = await new Promise<() => void>((isWaiting) => {
      first = own.append(rowsAfter(() => new Promise<void>((resolve) => isWaiting(resolve))));
    });
    const second = own.update({ set: { id: 'id + 1' } });
    resume();
    await Promise.all([first, second]);
  });
  expect(await column('SELECT * FROM t')).toEqual([2]);
});

test('a stream may be fed by a read that starts after its write', async () => {
  const { lake, sql, column } = await maintainedLake();
  await sql('CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2)');
  const table = await lake.table('t');
  await table.transaction((own) => {
    const rows = new PassThrough({ objectMode: true });
    return Promise.all([own.delete('id = 2'), own.append(rows), pipeline(own.scan(), rows)]);
  });
  expect(await column('SELECT * FROM t')).toEqual([1, 1]);
});

test('a source of rows may open and inspect the tables of its transaction', async () => {
  const { lake, sql, column } = await maintainedLake();
  await sql('CREATE TABLE t (id INT)');
  const session = lake.session();
  async function* rows() {
    await session.sql('DESCRIBE t; DESCRIBE HISTORY t; SHOW TABLES; EXPLAIN SELECT * FROM t');
    await (await session.table('t')).check();
    yield { id: 1 };
  }
  await session.sql('BEGIN');
  await (await session.table('t')).append(rows());
  await session.sql('COMMIT');
  expect(await column('SELECT * FROM t')).toEqual([1]);
});

test('a write that fails leaves the transaction of its query alone', async () => {
  const { lake, sql, column } = await maintainedLake();
  await sql('CREATE TABLE t (id INT NOT NULL); CREATE TABLE other (id INT)');
  const session = lake.session();
  await session.sql('BEGIN; INSERT INTO other VALUES (1)');
  const error = await failure(
    (await lake.table('t')).append(session.query('SELECT int(NULL) AS id')),
  );
  expect([error.code, error.position]).toEqual(['DELTA_NOT_NULL_CONSTRAINT_VIOLATED', undefined]);
  await session.sql('COMMIT');
  expect(await column('SELECT * FROM other')).toEqual([1]);
});

test.each([
  [
    'TIMESTAMP',
    new TimestampMicrosecond('UTC'),
    BigInt64Array.of(0n, -(2n ** 63n)),
    'CAST_OVERFLOW',
  ],
  ['TIMESTAMP', new TimestampSecond('UTC'), BigInt64Array.of(0n, 2n ** 60n), 'CAST_OVERFLOW'],
  ['DATE', new DateDay(), Int32Array.of(0, 2 ** 31 - 1), 'CAST_OVERFLOW'],
  [
    'DECIMAL(3)',
    new Decimal(0, 3, 128),
    Uint32Array.of(0, 0, 0, 0, 1000, 0, 0, 0),
    'CAST_OVERFLOW',
  ],
  ['INT', new Int32(), Int32Array.of(0), 'INVALID_ROWS'],
])('Arrow that a %s cannot hold is refused', async (name, type, data, code) => {
  const { lake, sql } = await maintainedLake();
  await sql(`CREATE TABLE t (value ${name})`);
  const table = await lake.table('t');
  const rows = (nullBitmap?) =>
    new Table({ value: makeVector(makeData({ type, length: 2, data, nullBitmap })) });
  expect((await failure(table.append(rows()))).code).toBe(code);
  // What lies under a NULL does not matter.
  if (code === 'CAST_OVERFLOW') await table.append(rows(Uint8Array.of(1)));
  expect(await table.count('value IS NULL')).toBe(code === 'CAST_OVERFLOW' ? 1 : 0);
});
