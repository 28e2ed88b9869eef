import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { failure } from '../support/lake.js';
import { loadingLake } from './support.js';

const CLEAN = 'id,name,amount,day\n1,Zoë,1234.5,2024-01-02\n2,Bo,-7.25,2024-03-25\n';
const TABLE = {
  columns: ['id bigint', 'name string', 'amount double', 'day date'],
  rows: [
    [1n, 'Zoë', 1234.5, '2024-01-02'],
    [2n, 'Bo', -7.25, '2024-03-25'],
  ],
};
const SEMICOLONS = CLEAN.replaceAll(',', ';');
const dates = (first, second) => CLEAN.replace('2024-01-02', first).replace('2024-03-25', second);

test.each([
  ['clean', CLEAN],
  ['gzip', gzipSync(CLEAN)],
  ['a byte-order mark', `\uFEFF${CLEAN.replace('id', '"id"')}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['mixed line ends', CLEAN.replace('02\n', '02\r\n')],
  ['tabs', CLEAN.replaceAll(',', '\t')],
  ['decimal commas', SEMICOLONS.replaceAll('.', ',')],
  ['thousands points', SEMICOLONS.replaceAll('.', ',').replace('1234', '1.234')],
  ['thousands spaces', SEMICOLONS.replaceAll('.', ',').replace('1234', '1\u00a0234')],
  ['thousands commas', CLEAN.replace('1234.5', '"1,234.5"')],
  ['an accountant’s negatives', CLEAN.replace('-7.25', '(7.25)')],
  ['a typographic minus', CLEAN.replace('-7', '−7')],
  ['blank rows', `\n${CLEAN.replace('\n2', '\n\n,,,\n  \n2')}\n,,,\n`],
  ['a title', `Sales, by day\n\n${CLEAN}`],
  ['a title and CRLF', `Sales\n\n\n${CLEAN}`.replaceAll('\n', '\r\n')],
  ['a padded title', `Sales,,,\n${CLEAN}`],
  ['notes above', `Exported,2024-05-01\nRows,2\n\n${CLEAN}`],
  ['a sep line', `sep=;\n${SEMICOLONS}`],
  ['a code fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ['spaces after separators', CLEAN.replaceAll(',', ', ')],
  [
    'spaces around names and numbers',
    CLEAN.replace('id,name', ' id ,name ').replace('-7.25', ' -7.25 '),
  ],
  ['trailing separators', CLEAN.replaceAll('\n', ',,\n')],
  ['every field quoted', CLEAN.replace(/[^,\n]+/g, '"$&"')],
  ['day first', dates('02/01/2024', '25/03/2024')],
  ['month first', dates('1/2/2024', '3/25/2024')],
  ['dotted dates', dates('02.01.2024', '25.03.2024')],
  ['year first', dates('2024/01/02', '2024/3/25')],
  ['month names', dates('2 Jan 2024', '"March 25, 2024"')],
  ['another encoding', Buffer.from(CLEAN, 'latin1'), "encoding => 'windows-1252'"],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), "encoding => 'utf-16'"],
  ['comments', CLEAN.replace('\n2', '\n# a, b\n2'), "comment => '#'"],
  ['a row of totals', `${CLEAN}Total,,1227.25,\n`, 'footerRows => 1'],
  ['two-digit years', dates('02/01/24', '25/03/24'), "dateFormat => 'dd/MM/yy'"],
])('a file with %s gives the same table', async (_, content, options = '') => {
  expect(await (await loadingLake()).read(content, options)).toEqual(TABLE);
});

test.each([
  ['007\n12', 'string', ['007', '12']],
  ['+4712345678\n1', 'string', ['+4712345678', '1']],
  ['192.168.100.200\n10.100.100.100', 'string', ['192.168.100.200', '10.100.100.100']],
  ['12345678901234567891\n1', 'decimal(38,0)', ['12345678901234567891', '1']],
  [
    '0.12345678901234567891\n1',
    'decimal(38,20)',
    ['0.12345678901234567891', '1.00000000000000000000'],
  ],
  ['9007199254740993\n0.5', 'decimal(38,1)', ['9007199254740993.0', '0.5']],
  [`${'9'.repeat(40)}\n1`, 'string', ['9'.repeat(40), '1']],
  ['0.30000000000000004\n1e3\nNaN', 'double', [0.30000000000000004, 1000, NaN]],
  ['1.234\n2', 'double', [1.234, 2]],
  ['1_000\n0x10', 'string', ['1_000', '0x10']],
  ['1\nn/a', 'string', ['1', 'n/a']],
  ['"a\r\nb"\nc', 'string', ['a\r\nb', 'c']],
  ['TRUE\nfalse', 'boolean', [true, false]],
  ['2024-02-30\n2024-01-01', 'string', ['2024-02-30', '2024-01-01']],
  [
    '13/1/2024 1:05 PM\n2024-01-02T03:04:05.5+01:00',
    'timestamp',
    ['2024-01-13T13:05:00.000000Z', '2024-01-02T02:04:05.500000Z'],
  ],
  ['""\n"a ""b""\nc"', 'string', ['', 'a "b"\nc']],
])('%j keeps its meaning as %s', async (lines, type, values) => {
  const { read } = await loadingLake();
  const cells = lines.match(/"(?:[^"]|"")*"|.+/g);
  const { columns, rows } = await read(`k,v\n${cells.map((cell) => `x,${cell}\n`).join('')}`);
  expect([columns[1], rows.map(([, value]) => value)]).toEqual([`v ${type}`, values]);
});

test.each([
  ['a,b\nx,2024-01-01\ny,01/02/2024\n', /'01\/02\/2024' of the column b, on line 3 .* dateFormat/],
  ['a;b\nx;5\n\ny;1.234\n', /'1.234' of the column b, on line 4 .* decimalSeparator/],
  ['a,b\nx,"1,234"\n', /'1,234' of the column b, on line 2 .* decimalSeparator/],
  ['a,b\n1,2\n3,4,5\n6,7\n', /Line 3 .* has 3 field/],
  ['a,b\n"x\ny",2\n3\n', /Line 4 .* has 1 field/],
  ['a,b\n1,"x\n2,y\n', /Line 2 .* not closed/],
  ['a,b\n1,"x\\"y"\n', /Line 2 .* option escape/],
  ['Ann,34\nBo,35\n', /Line 1 .* option header/],
  ['Who,,What,\nid,name,amount,day\n1,x,2,y\n', /Line 1 .* skipRows to 1/],
  [Buffer.from(CLEAN, 'latin1'), /not UTF-8.* option encoding/],
  [Buffer.from(CLEAN, 'utf16le'), /not UTF-8.* option encoding/],
  [gzipSync(CLEAN).subarray(0, 40), /Cannot read/],
  ['', /is empty/],
  [`${CLEAN}Total,,1227.25,\n`, /Line 4 .* option footerRows/],
  [`a,b\n${'x,1\n'.repeat(300)}Total,300\n\n`, /last line .* option footerRows/],
  [CLEAN.replace('\n', '\n,,kg,\n'), /Line 2 .* units/],
  ['id,weight\n,kg\n1,5\n2,\n3,7\n', /Line 2 .* units/],
])('faulty file %# is refused with its cause', async (content, message) => {
  expect((await failure((await loadingLake()).read(content))).message).toMatch(message);
});

test('an option or another column settles what a column leaves open', async () => {
  const { read } = await loadingLake();
  expect(
    (await read('a;b\n1.234;01/02/2024', "decimalSeparator => ',', dateFormat => 'MM/dd/yyyy'"))
      .rows,
  ).toEqual([[1234n, '2024-01-02']]);
  expect((await read('a;b;c;d\n1.234;01/02/2024;0,5;13/02/2024')).rows).toEqual([
    [1234n, '2024-02-01', 0.5, '2024-02-13'],
  ]);
});

test('every column gets a name of its own', async () => {
  const { read } = await loadingLake();
  expect((await read(',a,A,b\n1,2,3,4')).columns).toEqual([
    '_c0 bigint',
    'a1 bigint',
    'A2 bigint',
    'b bigint',
  ]);
  expect(await read('1,x\n2,y', 'inferSchema => false')).toEqual({
    columns: ['_c0 string', '_c1 string'],
    rows: [
      ['1', 'x'],
      ['2', 'y'],
    ],
  });
  expect(await read('only\na; b\nc\nd\n')).toEqual({
    columns: ['only string'],
    rows: [['a; b'], ['c'], ['d']],
  });
  expect((await read('2020,x\n2021,y')).rows).toHaveLength(2);
  expect((await read('country,2020\nPeru,2021')).columns).toEqual([
    'country string',
    '2020 bigint',
  ]);
  expect(await read('a,b\n')).toEqual({ columns: ['a string', 'b string'], rows: [] });
});

test('a schema picks columns by name, or else applies by position', async () => {
  const { read } = await loadingLake();
  expect(await read(CLEAN, "schema => 'AMOUNT DECIMAL(6,2), more INT'")).toEqual({
    columns: ['AMOUNT decimal(6,2)', 'more int'],
    rows: [
      ['1234.50', null],
      ['-7.25', null],
    ],
  });
  expect(
    (await read('x,-\n', "schema => 'a STRING, b INT', header => false, nullValue => '-'")).rows,
  ).toEqual([['x', null]]);
  expect((await failure(read(CLEAN, 'heder => true'))).message).toMatch(/Did you mean header/);
});

test("a time with no offset is in the session's zone", async () => {
  const { read, sql } = await loadingLake();
  await sql("SET TIME ZONE 'Europe/Paris'");
  const times = [
    '2024-07-01 12:00:00',
    '1 Jul 2024 12:00',
    '2024-07-01 10:00 UTC',
    '2024-07-01T11:00:00+0100',
  ];
  const content = `a,b\n${times.map((time) => `${time},${time}`).join('\n')}`;
  const { rows } = await read(content, "schemaHints => 'b TIMESTAMP_NTZ'");
  expect(new Set(rows.map(([instant]) => Date.parse(instant)))).toEqual(
    new Set([Date.UTC(2024, 6, 1, 10)]),
  );
  expect(rows.map(([, wallClock]) => wallClock.slice(11, 13))).toEqual(['12', '12', '10', '11']);
});

test('a line end inside quotes stays as it is among mixed ones', async () => {
  const { read } = await loadingLake();
  expect((await read('a;b\n"x\r\ny";1\r\nz;3\r\n')).rows).toEqual([
    ['x\r\ny', 1n],
    ['z', 3n],
  ]);
});

test('values as programs print them keep every digit', async () => {
  const { read } = await loadingLake();
  const content =
    'x,paid,long\n0.30000000000000004,True,0.1\n0,FALSE,0.30000000000000004001\n-0.5,false,-0\n';
  expect(await read(content)).toEqual({
    columns: ['x double', 'paid boolean', 'long decimal(38,20)'],
    rows: [
      [0.30000000000000004, true, '0.10000000000000000000'],
      [0, false, '0.30000000000000004001'],
      [-0.5, false, '0.00000000000000000000'],
    ],
  });
});
