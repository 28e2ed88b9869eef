// What two introductions to Delta Lake show on Databricks, step by step.
import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';

test('the log of a table at a dbfs location can be listed and read with SQL', async () => {
  const { sql, values } = await scratchLake();
  const [{ location }] = await sql(`-- A table at a place of our choice
    CREATE OR REPLACE TABLE moons (
    moon_id INT,
    moon_name STRING,
    radius_km DOUBLE
    ) USING DELTA
    LOCATION 'dbfs:/tmp/my_moons'; -- A comment after the statement
    DESCRIBE DETAIL moons;`);
  expect(location).toBe('dbfs:/tmp/my_moons');
  const commits = async () =>
    (await sql(`%fs ls ${location}/_delta_log/`)).filter(({ name }) => name.endsWith('.json'));
  const read = ({ path }) => sql(`SELECT * FROM json.\`${path}\``);

  const [creation, ...none] = await commits();
  expect([creation.name, none]).toEqual(['00000000000000000000.json', []]);
  expect(Object.keys((await read(creation))[0]).sort()).toEqual([
    'commitInfo',
    'metaData',
    'protocol',
  ]);

  await sql("INSERT INTO moons VALUES (1, 'Titan', 2574.7);");
  const { add } = (await read((await commits())[1])).find((action) => action.add);
  expect(await values(`SELECT * FROM parquet.\`${location}/${add.path}\``)).toEqual([
    [1, 'Titan', 2574.7],
  ]);
});

test('a managed table is listed at the location that DESCRIBE DETAIL gives', async () => {
  const { sql } = await scratchLake();
  const [{ location }] =
    await sql(`USE CATALOG hive_metastore; CREATE TABLE crew (id INT, role STRING, pay DOUBLE);
    INSERT INTO crew VALUES (1, 'cook', 10); INSERT INTO crew VALUES (2, 'captain', 12);
    INSERT INTO crew VALUES (3, 'mate', 11); INSERT INTO crew VALUES (4, 'pilot', 9);
    DESCRIBE DETAIL hive_metastore.default.crew`);
  const listing = async () =>
    (await sql(`%fs ls ${location}/`)).map(({ name }) => name.replace(/.*\./, '')).sort();
  expect(await listing()).toEqual(['_delta_log/', ...Array(4).fill('parquet')]);
  await sql("UPDATE crew SET pay = pay + 100 WHERE role LIKE 'c%'");
  expect(await listing()).toEqual(['_delta_log/', ...Array(6).fill('parquet')]);
  expect(
    await sql(
      `SELECT count(add) AS added, count(remove) AS removed FROM json.\`${location}/_delta_log/00000000000000000005.json\``,
    ),
  ).toEqual([{ added: 2n, removed: 2n }]);
});

test('version 0 outlasts an append, and a filter on the year reads one partition', async () => {
  const { sql, values } = await scratchLake();
  await sql(`CREATE TABLE harvests PARTITIONED BY (year) AS SELECT * FROM VALUES ('oats', 2022), ('rye', 2023) AS v(crop, year);
    INSERT INTO harvests VALUES ('flax', 2024)`);
  expect(await values('SELECT crop FROM harvests VERSION AS OF 0 ORDER BY year')).toEqual([
    ['oats'],
    ['rye'],
  ]);
  const [{ plan }] = await sql('EXPLAIN EXTENDED SELECT * FROM harvests WHERE year = 2023');
  expect(plan).toMatch(
    /PartitionFilters: \[\(year = 2023\)\].*PushedFilters: \[\].*Partitions read: 1 of 3/s,
  );
});
