import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';

test('catalogs and schemas hold tables, and USE lasts for one session', async () => {
  const { lake, sql, values } = await scratchLake();
  await sql(
    'CREATE CATALOG coast; CREATE SCHEMA coast.North; CREATE TABLE coast.north.tides AS SELECT 1 AS n; USE coast.north; CREATE TEMP VIEW recent AS SELECT * FROM Tides',
  );
  expect(await values('SHOW CATALOGS')).toEqual([['coast'], ['hive_metastore']]);
  expect(await values("SHOW SCHEMAS LIKE 'n*h|x'")).toEqual([['north']]);
  expect(await values('SHOW TABLES')).toEqual([
    ['north', 'tides', false],
    ['', 'recent', true],
  ]);
  expect((await lake.session().sql('SHOW TABLES')).rows).toEqual([]);
  expect(await failure(sql('DROP CATALOG coast'))).toMatchObject({ code: 'SCHEMA_NOT_EMPTY' });
  expect(await failure(sql('SELECT * FROM tide'))).toMatchObject({
    code: 'TABLE_OR_VIEW_NOT_FOUND',
    message: expect.stringContaining('Did you mean tides?'),
  });
});

test("DROP deletes a managed table's files and never an external one's", async () => {
  const { folder, sql, values, locationOf } = await scratchLake();
  await sql(
    "CREATE TABLE managed AS SELECT 1 AS n; CREATE TABLE outside LOCATION 'dbfs:/tmp/outside' AS SELECT 2 AS n",
  );
  const managed = await locationOf('managed');
  expect(await sql('DESCRIBE DETAIL outside')).toMatchObject([
    { location: 'dbfs:/tmp/outside', tableType: 'EXTERNAL' },
  ]);
  await sql('DROP TABLE managed; DROP TABLE outside');
  expect(existsSync(managed)).toBe(false);
  await sql(`CREATE TABLE adopted LOCATION '${folder}/tmp/outside'`);
  expect(await values('SELECT * FROM adopted')).toEqual([[2]]);
  expect(await values('%fs ls dbfs:/tmp/outside/')).toContainEqual([
    'dbfs:/tmp/outside/_delta_log/',
    '_delta_log/',
    0n,
    expect.any(BigInt),
  ]);
});

test('a table is never made where VACUUM would delete other files', async () => {
  const { folder, sql, locationOf } = await scratchLake();
  const photos = scratchFolder();
  writeFileSync(path.join(photos, 'holiday.jpg'), '');
  await sql('CREATE TABLE host (n INT)');
  const refusal = async (location) =>
    (await failure(sql('CREATE TABLE t (n INT) LOCATION :location', { location }))).code;
  expect(await refusal(photos)).toBe('DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION');
  expect(await refusal(`${await locationOf('host')}/a/b`)).toBe('LOCATION_OVERLAP');
  expect(await refusal(folder)).toBe('LOCATION_OVERLAP');
  expect(await refusal('dbfs:/../..')).toBe('LOCATION_OVERLAP');
  expect(await failure(sql('CREATE TABLE `a/b` (n INT)'))).toMatchObject({
    code: 'INVALID_SCHEMA_OR_RELATION_NAME',
  });
});

test('a managed table never takes over a folder that holds something', async () => {
  const { folder, sql } = await scratchLake();
  mkdirSync(`${folder}/default.db/t`, { recursive: true });
  writeFileSync(`${folder}/default.db/t/notes.txt`, '');
  await sql('CREATE TABLE t (n INT); DROP TABLE t');
  expect(readdirSync(`${folder}/default.db`, { recursive: true })).toEqual(['t', 't/notes.txt']);
});

test('racing catalog changes lose nothing, and one name has one winner', async () => {
  const { folder, values } = await scratchLake();
  const lakes = await Promise.all(Array.from({ length: 6 }, () => Lakehouse.open(folder)));
  const results = await Promise.allSettled(
    lakes.map((lake, index) =>
      lake.sql(`CREATE TABLE own${index} (n INT); CREATE TABLE shared AS SELECT ${index} AS n`),
    ),
  );
  const winners = results.flatMap(({ status }, index) => (status === 'fulfilled' ? [[index]] : []));
  expect(await values('SELECT n FROM shared')).toEqual(winners);
  expect(await values('SHOW TABLES')).toHaveLength(7);
});

test('a warehouse can move, and a newer catalog format is refused', async () => {
  const root = scratchFolder();
  await (
    await Lakehouse.open(`${root}/a`)
  ).sql('CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v (m) AS SELECT n + 1 FROM t');
  renameSync(`${root}/a`, `${root}/b`);
  const moved = await Lakehouse.open(`${root}/b`);
  expect((await moved.sql('SELECT m FROM v')).rows).toEqual([{ m: 2 }]);
  writeFileSync(`${root}/b/_catalog/${'9'.padStart(20, '0')}.json`, '{"formatVersion":2}');
  expect(await failure(moved.sql('SHOW TABLES'))).toMatchObject({
    code: 'CATALOG_FORMAT_UNSUPPORTED',
  });
});

test('a setting that would change answers is refused, not ignored', async () => {
  const { sql, values } = await scratchLake();
  expect(await failure(sql('SET spark.sql.ansi.enabled = false'))).toMatchObject({
    code: 'UNSUPPORTED_FEATURE.SET_PROPERTY',
  });
  expect(await failure(sql("SET env = prod; SELECT '${env}'"))).toMatchObject({
    code: 'UNSUPPORTED_FEATURE.VARIABLE_SUBSTITUTION',
  });
  for (const zone of ['Mars/Olympus', 'europe/paris'])
    expect((await failure(sql(`SET TIME ZONE '${zone}'`))).code).toBe('INVALID_TIMEZONE');
  expect(await values("SET TIME ZONE 'Asia/Tokyo'; SELECT TIMESTAMP'2024-01-01 09:00:00'")).toEqual(
    [['2024-01-01T00:00:00.000000Z']],
  );
});

test("a view's columns can be qualified by its whole name", async () => {
  const { sql, values } = await scratchLake();
  await sql('CREATE SCHEMA sales; CREATE VIEW sales.v AS SELECT 1 AS n');
  expect(await values('SELECT v.n, sales.v.n, hive_metastore.sales.V.* FROM sales.v')).toEqual([
    [1, 1, 1],
  ]);
});

test("a file's name in place of a table's gets advice", async () => {
  const { sql } = await scratchLake();
  for (const name of ['sales.csv', '`sales.csv`'])
    await expect(sql(`SELECT * FROM ${name}`)).rejects.toThrow('write csv.`sales.csv`');
});

test('a view keeps the columns that it was made with', async () => {
  const { sql } = await scratchLake();
  await sql(`CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW plain AS SELECT * FROM t -- all
    ; CREATE TEMP VIEW renamed (code) AS TABLE t; ALTER TABLE t ADD COLUMN later INT FIRST`);
  expect(await sql('SELECT * FROM plain, renamed')).toEqual([{ id: 1, code: 1 }]);
});
