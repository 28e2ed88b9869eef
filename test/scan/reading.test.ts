import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';
import { array, field, foreignTable, struct } from './support.js';

const x = field('x', 'integer');

test('logged paths are decoded once, and folders say nothing about values', async () => {
  const { values } = await scratchLake();
  const parent = scratchFolder();
  await foreignTable({
    location: path.join(parent, 'a1'),
    fields: [x],
    files: [{ name: 'x=9/f.parquet', select: 'SELECT 0 AS x' }],
  });
  const outside = path.join(parent, 'else where.parquet');
  const files = [
    { name: 'x=9/f.parquet', select: 'SELECT 1 AS x', partitionValues: { p: '%20' } },
    {
      name: 'p=x%3Ay/f#.parquet',
      path: 'p=x%253Ay/f%23.parquet',
      select: 'SELECT 2 AS x',
      partitionValues: { p: 'a/b' },
    },
    {
      name: outside,
      path: `file://${encodeURI(outside)}`,
      select: "SELECT 3 AS x, 'stale' AS p",
      partitionValues: { p: '' },
    },
  ];
  const { table } = await foreignTable({
    location: path.join(parent, 'a[1]'),
    fields: [x, field('p', 'string')],
    partitionColumns: ['p'],
    files,
  });
  expect(await values(`SELECT * FROM ${table} ORDER BY x`)).toEqual([
    [1, '%20'],
    [2, 'a/b'],
    [3, null],
  ]);
});

test('partition values are read in every spelling', async () => {
  const { sql, values } = await scratchLake();
  const spellings = [
    ['timestamp', '2024-01-01 00:00:00', '2024-01-01T00:00:00.000000Z'],
    ['timestamp', '2024-01-01T09:00:00.000001+09:00', '2024-01-01T00:00:00.000001Z'],
    ['timestamp_ntz', '2024-01-01 00:00:00.5', '2024-01-01T00:00:00.500000'],
    ['date', '+10000-01-01', expect.stringMatching(/10000-01-01$/)],
    ['decimal(38,18)', '0E-18', '0.000000000000000000'],
    ['double', '-Infinity', -Infinity],
    ['float', '1.0E10', 1e10],
    ['boolean', 'True', true],
    ['long', '9007199254740993', 9007199254740993n],
    ['integer', '__HIVE_DEFAULT_PARTITION__', null],
    ['binary', '\u0001é', Uint8Array.of(1, 0xc3, 0xa9)],
    ['interval year to month', "INTERVAL '1-2' YEAR TO MONTH", "INTERVAL '1-2' YEAR TO MONTH"],
  ];
  const fields = spellings.map(([type], index) => field(`p${index}`, type));
  const partitionColumns = fields.map(({ name }) => name);
  const partitionValues = Object.fromEntries(
    spellings.map(([, text], index) => [`p${index}`, text]),
  );
  const { table } = await foreignTable({
    fields: [x, ...fields],
    partitionColumns,
    files: [{ select: 'SELECT 1 AS x', partitionValues }],
  });
  await sql("SET TIME ZONE 'Asia/Tokyo'");
  expect(await values(`SELECT * FROM ${table} WHERE p0 = TIMESTAMP '2024-01-01 09:00:00'`)).toEqual(
    [[1, ...spellings.map(([, , value]) => value)]],
  );

  const broken = await foreignTable({
    fields: [x, field('p', 'date')],
    partitionColumns: ['p'],
    files: [{ select: 'SELECT 1 AS x', partitionValues: { p: 'soon' } }],
  });
  expect((await failure(sql(`SELECT * FROM ${broken.table}`))).message).toContain("'soon'");
});

test.each([10, 200_000])(
  'files of %d rows with older schemas are read as the present one',
  async (rows) => {
    const { values } = await scratchLake();
    const fields = [
      field('x', 'long'),
      field('s', struct(field('f', 'double'), field('inner', struct(x)))),
      field('v', 'variant'),
      field('nothing', 'void'),
    ];
    const files = [
      { select: `SELECT 1::INT AS x, random() AS filler FROM range(${rows})` },
      {
        select: `SELECT 2::BIGINT AS x, {dropped: random(), f: 0.5::DOUBLE} AS s FROM range(${rows})`,
      },
      {
        select: `SELECT 3::BIGINT AS X, {'inner': {x: 7}, f: 1.5::DOUBLE, dropped: random()} AS s, {k: 4}::VARIANT AS v FROM range(${rows})`,
      },
    ];
    const { table } = await foreignTable({ fields, files, features: ['variantType'] });
    expect(
      await values(
        `SELECT DISTINCT x, s.f, s.inner.x AS y, CAST(v AS STRING), nothing FROM ${table} ORDER BY 1`,
      ),
    ).toEqual([
      [1n, null, null, null, null],
      [2n, 0.5, null, null, null],
      [3n, 1.5, 7, '{"k":4}', null],
    ]);
  },
);

test('columns are found by field id, inside lists and maps too', async () => {
  const { sql, values } = await scratchLake();
  const mapped = (name, type, id) =>
    field(name, type, {
      'delta.columnMapping.id': id,
      'delta.columnMapping.physicalName': `col-${id}`,
    });
  const fields = [
    mapped('a', 'integer', 1),
    mapped('readded', 'integer', 9),
    mapped('l', array(struct(mapped('e', 'integer', 4))), 3),
    mapped(
      'm',
      {
        type: 'map',
        keyType: 'string',
        valueType: struct(mapped('w', 'integer', 6)),
        valueContainsNull: true,
      },
      5,
    ),
  ];
  const definition = {
    fields,
    features: ['columnMapping'],
    configuration: { 'delta.columnMapping.mode': 'id' },
  };
  const files = [
    {
      select: `SELECT 1 AS one, 0 AS "col-9", [{y: 0, z: 2}] AS items, MAP {'k': {z: 3}} AS pairs`,
      options:
        'FIELD_IDS {one: 1, "col-9": 2, items: {__duckdb_field_id: 3, element: {y: 7, z: 4}}, pairs: {__duckdb_field_id: 5, value: {z: 6}}}',
    },
    { select: 'SELECT 5 AS one, 4 AS two', options: 'FIELD_IDS {one: 9, two: 1}' },
  ];
  const { table } = await foreignTable({ ...definition, files });
  expect(
    await values(`SELECT a, readded, l, m, _metadata.file_name FROM ${table} ORDER BY a`),
  ).toEqual([
    [1, null, [{ e: 2 }], new Map([['k', { w: 3 }]]), '0.parquet'],
    [4, 5, null, null, '1.parquet'],
  ]);
  const without = await foreignTable({ ...definition, files: [{ select: 'SELECT 1 AS "col-1"' }] });
  expect((await failure(sql(`SELECT a FROM ${without.table}`))).message).toMatch(
    /0\.parquet has no field ids/,
  );
});

test('lists and maps are read whatever their parts are called', async () => {
  const { values } = await scratchLake();
  const group = (name, num_children, repetition_type, converted_type?) => ({
    name,
    num_children,
    repetition_type,
    converted_type,
  });
  const leaf = (name) => ({ name, type: 'INT32', repetition_type: 'REQUIRED' });
  const schema = [
    { name: 'root', num_children: 3 },
    ...[group('a', 1, 'OPTIONAL', 'LIST'), group('bag', 1, 'REPEATED'), leaf('array_element')],
    ...[
      group('s', 1, 'OPTIONAL', 'LIST'),
      group('bag', 1, 'REPEATED'),
      group('item', 1, 'OPTIONAL'),
      leaf('x'),
    ],
    ...[
      group('m', 1, 'OPTIONAL', 'MAP'),
      group('map', 2, 'REPEATED'),
      leaf('key'),
      group('value', 1, 'OPTIONAL'),
      leaf('x'),
    ],
  ];
  const columnData = [
    { name: 'a', data: [[1, 2]] },
    { name: 's', data: [[{ x: 3 }]] },
    { name: 'm', data: [new Map([[4, { x: 5 }]])] },
  ];
  const wider = struct(field('added', 'string'), field('x', 'long'));
  const fields = [
    field('a', array('long')),
    field('s', array(wider)),
    field('m', { type: 'map', keyType: 'long', valueType: wider, valueContainsNull: true }),
  ];
  const { table } = await foreignTable({ fields, files: [{ parquet: { schema, columnData } }] });
  expect(await values(`SELECT * FROM ${table}`)).toEqual([
    [[1n, 2n], [{ added: null, x: 3n }], new Map([[4n, { added: null, x: 5n }]])],
  ]);
});

test('variants are read without their annotation, shredded or not', async () => {
  const { values } = await scratchLake();
  const metadata = "metadata: '\\x01\\x00\\x00'::BLOB";
  const files = [
    {
      select: `SELECT 1 AS x, {value: '\\x0C\\x07'::BLOB, ${metadata}} AS v UNION ALL SELECT 2, NULL`,
    },
    { select: `SELECT 3 AS x, {${metadata}, value: NULL::BLOB, typed_value: 8} AS v` },
  ];
  const { table } = await foreignTable({
    fields: [x, field('v', 'variant')],
    features: ['variantType', 'variantShredding'],
    files,
  });
  expect(await values(`SELECT v FROM ${table} ORDER BY x`)).toEqual([['7'], [null], ['8']]);
});

test("Spark's legacy calendar is converted, or refused where that cannot be exact", async () => {
  const { sql, values } = await scratchLake();
  const file = (footer) => ({
    select: "SELECT [DATE '1000-01-06'] AS d, TIMESTAMPTZ '1000-01-06 01:02:03Z' AS t",
    options: `KV_METADATA {${Object.entries(footer).map(([key, value]) => `'org.apache.spark.${key}': '${value}'`)}}`,
  });
  const fields = [field('d', array('date')), field('t', 'timestamp')];
  const { table } = await foreignTable({
    fields,
    files: [
      file({ version: '3.5.0', legacyDateTime: '', timeZone: 'Etc/UTC' }),
      file({ version: '2.4.8' }),
      file({ version: '3.5.0', legacyINT96: '' }),
    ],
  });
  const rebased = [['1000-01-01'], '1000-01-01T01:02:03.000000Z'];
  expect(await values(`SELECT * FROM ${table} ORDER BY t`)).toEqual([
    rebased,
    rebased,
    [['1000-01-06'], '1000-01-06T01:02:03.000000Z'],
  ]);
  const zoned = await foreignTable({
    fields,
    files: [file({ version: '3.5.0', legacyDateTime: '', timeZone: 'Asia/Tokyo' })],
  });
  expect(await values(`SELECT d FROM ${zoned.table}`)).toEqual([[['1000-01-01']]]);
  expect((await failure(sql(`SELECT t FROM ${zoned.table}`))).code).toBe(
    'INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME',
  );
});

test.each([
  ['missing', (file) => rmSync(file)],
  ['cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 100))],
  ['damaged in a page header', (file) => writeFileSync(file, readFileSync(file).fill(0xff, 4, 30))],
  [
    'damaged in its footer',
    (file, bytes = readFileSync(file)) =>
      writeFileSync(file, bytes.fill(0xff, bytes.length - 100, bytes.length - 8)),
  ],
])('a data file that is %s is named', async (_, damage) => {
  const { sql } = await scratchLake();
  const select = "SELECT range::INT AS x, DATE '2024-01-01' AS d FROM range(1000)";
  const { table, location } = await foreignTable({
    fields: [x, field('d', 'date')],
    files: [{ select }, { select }, { select }],
  });
  damage(path.join(location, '1.parquet'));
  for (const columns of ['sum(x)', '*']) {
    const error = await failure(sql(`SELECT ${columns} FROM ${table}`));
    expect(error).toMatchObject({
      code: expect.stringMatching(/^FAILED_READ_FILE/),
      message: expect.stringContaining(path.join(location, '1.parquet')),
    });
  }
});

test('a type that Silt lacks is refused by name', async () => {
  const { sql } = await scratchLake();
  const { table } = await foreignTable({ fields: [field('g', 'geometry(OGC:CRS84)')], files: [] });
  expect((await failure(sql(`SELECT * FROM ${table}`))).message).toContain('geometry(OGC:CRS84)');
});

test('deleted rows are gone, and no expression fails on them', async () => {
  const { sql, values } = await scratchLake();
  await sql(`CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = true) AS SELECT id, if(id % 4096 = 0, 'bad', CAST(id AS STRING)) AS s FROM range(10000);
    DELETE FROM t WHERE s = 'bad' OR id IN (4095, 9999)`);
  expect(
    await values(
      'SELECT id, _metadata.row_index FROM t WHERE CAST(s AS INT) BETWEEN 4094 AND 4097 ORDER BY id',
    ),
  ).toEqual([
    [4094n, 4094n],
    [4097n, 4097n],
  ]);
  expect(await values('SELECT count(id), min(id), max(id) FROM t WHERE 10 DIV id >= 0')).toEqual([
    [9995n, 1n, 9998n],
  ]);
});

test('_metadata tells where a row is, and yields to a column of its name', async () => {
  const { sql, values } = await scratchLake();
  const { table, location } = await foreignTable({
    fields: [field('_metadata', 'integer')],
    files: [
      { name: 'a b.parquet', path: 'a%20b.parquet', select: 'SELECT unnest([5, 6]) AS _metadata' },
    ],
  });
  const size = BigInt(readFileSync(path.join(location, 'a b.parquet')).length);
  expect(
    await sql(`SELECT *, t.__metadata AS m FROM ${table} t WHERE __metadata.row_index = 1`),
  ).toEqual([
    {
      _metadata: 6,
      m: {
        file_path: `file:${location}/a%20b.parquet`,
        file_name: 'a%20b.parquet',
        file_size: size,
        file_block_start: 0n,
        file_block_length: size,
        file_modification_time: '1970-01-01T00:00:01.000000Z',
        row_index: 1n,
      },
    },
  ]);
  await sql(
    "CREATE TABLE r TBLPROPERTIES ('delta.enableRowTracking' = true) AS SELECT 1 AS x; INSERT INTO r VALUES (2)",
  );
  expect(
    await values('SELECT _metadata.row_id, _metadata.row_commit_version FROM r ORDER BY x'),
  ).toEqual([
    [0n, 0n],
    [1n, 1n],
  ]);
});

test('a variant that is a JSON null is not SQL NULL', async () => {
  const { sql, values } = await scratchLake();
  await sql(
    `CREATE TABLE t AS SELECT id, parse_json(j) AS v FROM VALUES (1, 'null'), (2, NULL), (3, '{"a":null,"b":1}') AS d(id, j); UPDATE t SET id = id + 1`,
  );
  expect(await values('SELECT to_json(v), v IS NULL FROM t ORDER BY id')).toEqual([
    ['null', false],
    [null, true],
    ['{"a":null,"b":1}', false],
  ]);
});

test('a deletion vector that is missing or damaged is named, and never ignored', async () => {
  const { sql, locationOf } = await scratchLake();
  await sql(
    "CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = true) AS SELECT id FROM range(9); DELETE FROM t WHERE id = 3",
  );
  const location = await locationOf('t');
  const [name] = readdirSync(location, { recursive: true, encoding: 'utf8' }).filter((each) =>
    each.endsWith('.bin'),
  );
  const file = path.join(location, name);
  const bytes = readFileSync(file);
  for (const damage of [
    () => writeFileSync(file, bytes.fill(7, 20, 24)),
    () => writeFileSync(file, bytes.subarray(0, 3)),
    () => rmSync(file),
  ]) {
    damage();
    expect((await failure(sql('SELECT * FROM t'))).message).toContain(name);
  }
});

test('CHAR columns are padded as they are read, and found by unpadded text', async () => {
  const { sql, values } = await scratchLake();
  const files = [
    {
      select: "SELECT 'a' AS c",
      stats: { numRecords: 1, minValues: { c: 'a' }, maxValues: { c: 'a' } },
    },
  ];
  const { table } = await foreignTable({
    fields: [field('c', 'string', { __CHAR_VARCHAR_TYPE_STRING: 'char(3)' })],
    files,
  });
  for (const condition of ["c = 'a'", "c >= 'a  '", "c LIKE 'a %'"])
    expect(await values(`SELECT c FROM ${table} WHERE ${condition}`), condition).toEqual([['a  ']]);
  await sql(
    `CREATE TABLE derived AS SELECT if(false, c, 'longer') AS a, coalesce(nullif(c, c), 'longer') AS b FROM ${table}`,
  );
  expect(await values('SELECT * FROM derived')).toEqual([['longer', 'longer']]);
});

test('neither a cast nor a test against a random value fails on a deleted row', async () => {
  const { sql, values } = await scratchLake();
  await sql(`
    CREATE TABLE t (id INT, text STRING, n BIGINT, x INT) TBLPROPERTIES ('delta.enableDeletionVectors' = true);
    INSERT INTO t VALUES (1, '1', 1, 50), (2, 'bad', 30000000000, 0), (3, '3', 3, 1);
    DELETE FROM t WHERE id = 2`);
  for (const condition of [
    'CAST(text AS INT) > 1',
    'text > 1',
    'CAST(n AS INT) > 1',
    '10 / x > 1 + rand()',
  ])
    expect(await values(`SELECT id FROM t WHERE ${condition}`), condition).toEqual([[3]]);
  expect(await values('UPDATE t SET x = 0 WHERE text > 1')).toEqual([[1n]]);
});

test('a column may have a name that the scan uses too', async () => {
  const { sql, values } = await scratchLake();
  const names = ['files', 'lookup', 'position', 'text', 'nothing'];
  const generated = Array.from({ length: 9 }, (_, index) => [`c${index}`, `v${index}`]).flat();
  const columns = [...names, ...generated].map((name) => `id AS ${name}`);
  await sql(`CREATE TABLE t PARTITIONED BY (p) AS SELECT id AS p, ${columns} FROM range(3)`);
  const rows = await values('SELECT * FROM t ORDER BY p DESC');
  expect(rows[0]).toEqual(Array(columns.length + 1).fill(2n));
});
