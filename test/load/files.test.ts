import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { failure } from '../support/lake.js';
import { loadingLake } from './support.js';

const parquet = (...columnData) => Buffer.from(parquetWriteBuffer({ columnData }));

test.each([
  ['lines', '{"a":1,"b":{"c":[1.5]}}\n\n{"b":null,"a":2}\n'],
  ['an array', '[{"a":1,"b":{"c":[1.5]}},\n{"a":2}]'],
  ['objects over several lines', '{\n "a": 1,\n "b": {"c": [1.5]}\n}\n{\n "a": 2\n}'],
  ['a byte-order mark and CRLF', '\uFEFF{"a":1,"b":{"c":[1.5]}}\r\n{"a":2}'],
  ['gzip', gzipSync('{"a":1,"b":{"c":[1.5]}}\n{"a":2}')],
])('JSON as %s', async (_, content) => {
  expect(await (await loadingLake()).read(content, '', 'no-extension')).toEqual({
    columns: ['a bigint', 'b struct<c:array<double>>'],
    rows: [
      [1n, { c: [1.5] }],
      [2n, null],
    ],
  });
});

test('JSON keeps every digit, and values of mixed types as text', async () => {
  const { read } = await loadingLake();
  const content =
    '{"id":18446744073709551617,"n":[[{"x":0.12345678901234567891}]],"m":1.10,"s":"007","e":{}}\n{"m":{"k":true}}';
  expect(await read(content, '', 'a.json')).toEqual({
    columns: [
      'id decimal(38,0)',
      'n array<array<struct<x:decimal(38,20)>>>',
      'm string',
      's string',
      'e string',
    ],
    rows: [
      ['18446744073709551617', [[{ x: '0.12345678901234567891' }]], '1.10', '007', '{}'],
      [null, null, '{"k":true}', null, null],
    ],
  });
});

test('JSON is read as the types that are given', async () => {
  const { read } = await loadingLake();
  const schema = "schema => 'm MAP<STRING,INT>, s STRUCT<D: DATE, e: INT>, v VARIANT, n INT'";
  const { rows } = await read(
    '{"m":{"x":1,"y":2},"s":{"d":"25/03/2024"},"n":"5","other":1}',
    schema,
    'a.json',
  );
  expect(rows).toEqual([
    [
      new Map([
        ['x', 1],
        ['y', 2],
      ]),
      { D: '2024-03-25', e: null },
      null,
      5,
    ],
  ]);
  expect((await failure(read('{"n":1}\n{"n":1.5}', schema, 'a.json'))).message).toMatch(
    /'1.5' of the column n, on line 2/,
  );
});

test.each([
  ['{"a":1}\n{"a":2\n{"a":3}\n', /a.json is not valid JSON on line 2/],
  ['// note\n{"a":1}', /on line 1/],
  ['{"a":1,"a":2}', /key is repeated/],
  ['[1, 2]', /holds 1 where an object/],
  ['{"a":1,"A":2}', /both the keys a and A/],
  [Buffer.from('{"a":"ë"}', 'latin1'), /option encoding/],
])('the JSON %j is refused with its cause', async (content, message) => {
  expect((await failure((await loadingLake()).read(content, '', 'a.json'))).message).toMatch(
    message,
  );
});

test('a commit file shows its actions as structs', async () => {
  const { sql, values } = await loadingLake();
  await sql('CREATE TABLE delta.`dbfs:/t` (a INT)');
  expect(
    await values(
      'SELECT max(commitInfo.operation), max(protocol.minWriterVersion), max(metaData.format.provider) FROM json.`dbfs:/t/_delta_log/*.json`',
    ),
  ).toEqual([['CREATE TABLE', 2n, 'parquet']]);
});

test('Parquet files merge their schemas, and take columns from their folders', async () => {
  const { save, inbox, query } = await loadingLake();
  save('y=2024/c=a%2Fb/1.parquet', parquet({ name: 'id', data: [1], type: 'INT32' }));
  save(
    'y=2025/c=__HIVE_DEFAULT_PARTITION__/2.parquet',
    parquet(
      { name: 'x', data: ['new'], type: 'STRING' },
      { name: 'ID', data: [2n ** 40n], type: 'INT64' },
    ),
  );
  save('_SUCCESS', 'done');
  expect(
    await query(`SELECT *, _metadata.file_name FROM parquet.\`${inbox}\` ORDER BY id`),
  ).toEqual({
    columns: ['id bigint', 'x string', 'y int', 'c string', 'file_name string'],
    rows: [
      [1n, null, 2024, 'a/b', '1.parquet'],
      [2n ** 40n, 'new', 2025, null, '2.parquet'],
    ],
  });
  save('3.parquet', parquet({ name: 'id', data: [0.5], type: 'DOUBLE' }));
  expect((await failure(query(`SELECT * FROM parquet.\`${inbox}\``))).code).toBe(
    'CANNOT_MERGE_SCHEMAS',
  );
  expect(
    (await failure(query(`SELECT * FROM read_files('${inbox}', schemaHints => 'id BIGINT')`)))
      .message,
  ).toMatch(/0.5 of the column id/);
});

test("a Delta table's folder is not read as Parquet", async () => {
  const { sql } = await loadingLake();
  await sql('CREATE TABLE delta.`dbfs:/t` PARTITIONED BY (p) AS SELECT 1 AS a, 2 AS p');
  for (const source of [
    'parquet.`dbfs:/t`',
    'parquet.`dbfs:/t/p=2`',
    "read_files('dbfs:/t/*/*.parquet')",
    "read_files('dbfs:/')",
  ])
    expect((await failure(sql(`SELECT * FROM ${source}`))).message).toMatch(
      /is a Delta table.*delta\.`/,
    );
});

test('patterns pick files, whose columns match by name', async () => {
  const { save, inbox, values } = await loadingLake();
  save('a[1]/x.csv', 'id,name\n1,a\n');
  save('a1/x.csv', 'NAME;extra;Id\nb;e;2\n');
  save('a1/deep/y.csv.gz', gzipSync('id\n3\n'));
  const ids = async (path) =>
    (await values(`SELECT id FROM csv.\`${inbox}/${path}\` ORDER BY id`)).join();
  expect(
    await Promise.all(['a[1]', 'a[1]/*.csv', '*/x.csv', '**/*.{gz,zip}', 'a?'].map(ids)),
  ).toEqual(['1', '1', '1,2', '3', '2,3']);
  expect(
    await values(`SELECT id, name, extra, _metadata.file_name FROM csv.\`${inbox}\` ORDER BY id`),
  ).toEqual([
    [1n, 'a', null, 'x.csv'],
    [2n, 'b', 'e', 'x.csv'],
    [3n, null, null, 'y.csv.gz'],
  ]);
  expect((await failure(ids('*.csv'))).code).toBe('PATH_NOT_FOUND');
});

test('a remote file is read afresh once it changes', async () => {
  const { lake, values } = await loadingLake();
  for (const digit of [1, 2]) {
    await lake.caller.session.warehouse.environment.storage.put(
      'memory://inbox/a.csv.gz',
      gzipSync(`n\n${digit}\n`),
    );
    expect(await values("SELECT * FROM read_files('memory://inbox/*.gz')")).toEqual([
      [BigInt(digit)],
    ]);
  }
});

test("one file's decimal comma does not make thousands of another's decimal point", async () => {
  const { save, inbox, sql } = await loadingLake();
  save('a.csv', 'k,v\nx,1.234\n');
  save('b.csv', 'k;v\nx;1,5\n');
  expect((await failure(sql(`SELECT * FROM csv.\`${inbox}\``))).code).toBe('AMBIGUOUS_VALUE');
});
