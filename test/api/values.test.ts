import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DeltaTable, rowsToJson } from '../../src/index.js';
import { commitActions, failure, scratchFolder, scratchLake } from '../support/lake.js';

const FLAT_SCHEMA = `flag BOOLEAN, tiny TINYINT, small SMALLINT, int INT, big BIGINT, float FLOAT, double DOUBLE, d4 DECIMAL(4,1), d9 DECIMAL(9,2),
  d18 DECIMAL(18,0), d38 DECIMAL(38,10), text STRING, bytes BINARY, day DATE, at TIMESTAMP, wall TIMESTAMP_NTZ`;
const NESTED_SCHEMA =
  'list ARRAY<STRING>, pairs MAP<STRING, ARRAY<BIGINT>>, point STRUCT<x: DOUBLE, inner: STRUCT<`__proto__`: DATE>>';

const decimal = (precision, scale) =>
  fc.bigInt(1n - 10n ** BigInt(precision), 10n ** BigInt(precision) - 1n).map((unscaled) => {
    const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
    return (
      (unscaled < 0 ? '-' : '') +
      (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits)
    );
  });
const instant = fc
  .date({ min: new Date('0001-01-01Z'), max: new Date('9999-12-31Z'), noInvalidDate: true })
  .map((date) => date.toISOString());
const wallClock = fc
  .tuple(instant, fc.integer({ min: 100, max: 999 }))
  .map(([text, micros]) => text.slice(0, -1) + micros);
const day = instant.map((text) => text.slice(0, 10));
const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 40 }),
  fc.string({ maxLength: 60, size: 'max' }),
);
const big = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const nullable = (members) =>
  fc.record(
    Object.fromEntries(Object.entries(members).map(([name, value]) => [name, fc.option(value)])),
    { noNullPrototype: true },
  );

const FLAT = {
  flag: fc.boolean(),
  tiny: fc.integer({ min: -128, max: 127 }),
  small: fc.integer({ min: -32768, max: 32767 }),
  int: fc.integer(),
  big,
  float: fc.constantFrom(1.1, -3.4e38, NaN, Infinity, 0),
  double: fc.double(),
  d4: decimal(4, 1),
  d9: decimal(9, 2),
  d18: decimal(18, 0),
  d38: decimal(38, 10),
  text,
  bytes: fc.uint8Array({ maxLength: 30 }),
  day,
  at: wallClock.map((time) => `${time}Z`),
  wall: wallClock,
};
const NESTED = {
  list: fc.array(fc.option(text)),
  pairs: fc
    .uniqueArray(fc.tuple(text, fc.option(fc.array(big))), { selector: ([key]) => key })
    .map((entries) => new Map(entries)),
  point: nullable({
    x: fc.double({ noNaN: true }),
    inner: day.map((value) => Object.fromEntries([['__proto__', value]])),
  }),
};

describe.each([
  ['a few flat rows', FLAT_SCHEMA, FLAT, 200],
  ['many nested rows', `${FLAT_SCHEMA}, ${NESTED_SCHEMA}`, { ...FLAT, ...NESTED }, 2500],
])('%s', (_, schema, members, count) => {
  const rows = fc.sample(nullable(members), { seed: 7, numRuns: count });

  test('come back as they went in, also by way of Arrow', async () => {
    const table = await DeltaTable.create(scratchFolder(), { schema });
    await table.append(rows);
    expect(await table.scan().toArray()).toEqual(rows);
    const copy = await DeltaTable.create(scratchFolder(), { rows: await table.scan().toArrow() });
    expect(copy.schema).toEqual(table.schema);
    expect(await copy.scan().toArray()).toEqual(rows);
  });
});

test('a small append logs the same statistics and partitions as the engine does', async () => {
  const logged = async (source) => {
    const folder = scratchFolder();
    const table = await DeltaTable.create(folder, {
      schema: FLAT_SCHEMA,
      partitionBy: ['flag', 'd4', 'at'],
    });
    await table.append(source);
    const files = commitActions(folder, 1).flatMap(({ add }) => add ?? []);
    return Object.fromEntries(
      files.map(({ partitionValues, stats }) => [
        JSON.stringify(partitionValues),
        JSON.parse(stats),
      ]),
    );
  };
  const few = {
    d4: fc.constantFrom('-0.5', '12.0'),
    at: fc.constant('2024-02-29T23:59:59.000001Z'),
  };
  const rows = fc.sample(nullable({ ...FLAT, ...few }), { seed: 11, numRuns: 60 });
  expect(await logged(rows)).toEqual(await logged(rows.values()));
});

test('writers also take numbers and dates', async () => {
  const table = await DeltaTable.create(scratchFolder(), {
    schema: { id: 'bigint', price: 'decimal(10,2)', day: 'date', at: 'timestamp' },
  });
  const at = new Date('2024-03-01T23:30:00.123Z');
  await table.append([
    { id: 7, price: 19.99, day: at, at },
    { ID: 8n, price: 1.005, at: '2024-03-01 09:00:00+09:00' },
  ]);
  expect(await table.scan().toArray()).toEqual([
    { id: 7n, price: '19.99', day: '2024-03-01', at: '2024-03-01T23:30:00.123000Z' },
    { id: 8n, price: '1.01', day: null, at: '2024-03-01T00:00:00.000000Z' },
  ]);
});

test.each([
  [{ id: 2 ** 31 }, 'Row 2: 2147483648 does not fit the column id, of type int.'],
  [{ id: 1.5 }, '1.5 does not fit'],
  [{ id: '1' }, "'1' does not fit"],
  [{ big: 2 ** 53 }, 'Pass a bigint'],
  [{ day: '2023-02-29' }, "'2023-02-29' does not fit"],
  [{ text: '\ud800' }, 'lone surrogate'],
  [{ idd: 1 }, 'There is no column named idd. Did you mean id'],
  [7, 'A row must be an object'],
])('%o is refused with its batch', async (row, message) => {
  const table = await DeltaTable.create(scratchFolder(), {
    schema: 'id INT, big BIGINT, day DATE, text STRING',
  });
  for (const source of [[{ id: 1 }, row], [{ id: 1 }, row].values()]) {
    expect(await failure(table.append(source))).toMatchObject({
      name: 'SiltError',
      message: expect.stringContaining(message),
    });
  }
  expect(await table.refresh()).toBe(0);
});

test('a schema is inferred from all rows, or refused with the reason', async () => {
  const rows = [
    { id: 1, score: 2, tags: [] },
    { id: 2, score: 2.5, tags: ['a'], big: 1n, at: new Date(0), place: { city: 'Oslo' } },
  ];
  const table = await DeltaTable.create(scratchFolder(), { rows });
  expect(table.schema.map(({ type }) => type)).toEqual([
    'int',
    'double',
    'array<string>',
    'bigint',
    'timestamp',
    'struct<city:string>',
  ]);
  for (const bad of [[{ a: 1 }, { a: 'x' }], [{ a: null }], []]) {
    expect(await failure(DeltaTable.create(scratchFolder(), { rows: bad }))).toMatchObject({
      code: 'UNABLE_TO_INFER_SCHEMA',
    });
  }
});

test('Arrow slices, dictionaries and unsigned types are read rightly', async () => {
  const source = new arrow.Table({
    word: arrow.vectorFromArray(['a', 'b', null, 'a']),
    flag: arrow.vectorFromArray([true, false, true, null]),
    count: arrow.vectorFromArray([1, 2, 4e9, null], new arrow.Uint32()),
    list: arrow.vectorFromArray(
      [[1], [2, 3], null, []],
      new arrow.List(new arrow.Field('item', new arrow.Int32(), true)),
    ),
  });
  const table = await DeltaTable.create(scratchFolder(), { rows: source.slice(1) });
  expect(await table.scan().toArray()).toEqual([
    { word: 'b', flag: false, count: 2n, list: [2, 3] },
    { word: null, flag: true, count: 4000000000n, list: null },
    { word: 'a', flag: null, count: null, list: [] },
  ]);
});

test('Arrow lists and structs are read across chunks, and a NULL struct hides its members', async () => {
  const rows = Array.from({ length: 5000 }, (_, id) => ({
    id,
    words: id % 7 ? Array.from({ length: id % 3 }, (_, at) => `wörd ${at}`.repeat(id % 4)) : null,
  }));
  const source = await DeltaTable.create(scratchFolder(), { rows });
  const whole = new arrow.Table({
    id: arrow.makeVector(Int32Array.from(rows, ({ id }) => id)),
    words: arrow.vectorFromArray(
      rows.map(({ words }) => words),
      new arrow.List(new arrow.Field('item', new arrow.Utf8(), true)),
    ),
  });
  await source.overwrite(whole.slice(3));
  expect(await source.scan().toArray()).toEqual(rows.slice(3));

  const point = arrow.makeData({
    type: new arrow.Struct([new arrow.Field('x', new arrow.Int32(), true)]),
    length: 2,
    nullBitmap: Uint8Array.of(0b10),
    children: [arrow.makeVector(Int32Array.of(1, 2)).data[0]],
  });
  const points = await DeltaTable.create(scratchFolder(), {
    rows: new arrow.Table({ point: arrow.makeVector(point) }),
  });
  expect(await points.count({ where: 'point.x IS NULL' })).toBe(1);
});

test('map keys that are stored alike are refused', async () => {
  const table = await DeltaTable.create(scratchFolder(), { schema: 'm MAP<TIMESTAMP, INT>' });
  const m = new Map([1, 2].map((value) => [new Date(0), value]));
  expect((await failure(table.append([{ m }]))).code).toBe('DUPLICATED_MAP_KEY');
});

test.each([
  [['a', 'b', 'b', 'c'], undefined],
  [['a', 'b', 'c', 'c'], 'DUPLICATED_MAP_KEY'],
  [['a', 'b', null, 'c'], 'NULL_MAP_KEY'],
])('two Arrow maps with the keys %j give %s', async (keys, code) => {
  const [key, value] = [
    arrow.vectorFromArray(keys, new arrow.Utf8()),
    arrow.makeVector(new Int32Array(4)),
  ];
  const entry = new arrow.Struct([
    new arrow.Field('key', key.type),
    new arrow.Field('value', value.type),
  ]);
  const maps = arrow.makeData({
    type: new arrow.Map_(new arrow.Field('entries', entry)),
    length: 2,
    valueOffsets: Int32Array.of(0, 2, 4),
    child: arrow.makeData({ type: entry, length: 4, children: [key.data[0], value.data[0]] }),
  });
  const rows = new arrow.Table({ m: arrow.makeVector(maps) });
  expect(
    await DeltaTable.create(scratchFolder(), { rows }).then(
      () => undefined,
      (error) => error.code,
    ),
  ).toBe(code);
});

test('Arrow text with offsets outside its buffer is refused', async () => {
  const text = arrow.makeData({
    type: new arrow.Utf8(),
    length: 1,
    data: Buffer.from('short'),
    valueOffsets: Int32Array.of(0, 500),
  });
  const rows = new arrow.Table({ text: arrow.makeVector(text) });
  expect((await failure(DeltaTable.create(scratchFolder(), { rows }))).code).toBe('INVALID_ROWS');
});

test('results keep repeated names apart, and their schema when empty', async () => {
  const { lake, sql } = await scratchLake();
  expect(await sql('SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS `__proto__`').then(rowsToJson)).toBe(
    '[{"a":1,"a_2":2,"a_1":3,"__proto__":4}]',
  );
  const empty = await lake.query("SELECT id, array('x') AS list FROM range(0)").toArrow();
  expect([empty.numRows, empty.schema.fields.map(String)]).toEqual([
    0,
    ['id: Int64', 'list: List<Utf8>'],
  ]);
});

test('a variant is JSON text both ways, and keeps its digits', async () => {
  const table = await DeltaTable.create(scratchFolder(), {
    schema: 'v VARIANT, list ARRAY<VARIANT>',
  });
  const rows = ['"1"', '1', 'null', '{"a":12345678901234567890.123,"b":null}', null].map((v) => ({
    v,
    list: [v],
  }));
  await table.append([...rows, { v: { big: 9007199254740993n } }]);
  expect(await table.scan().toArray()).toEqual([
    ...rows,
    { v: '{"big":9007199254740993}', list: null },
  ]);
  expect(await failure(table.append([{ v: 'not JSON' }]))).toMatchObject({
    message: expect.stringContaining('JSON'),
  });
});
