import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ServedLake } from '../../src/api/served/lake.js';
import { Lakehouse } from '../../src/index.js';
import { silt } from '../support/cli.js';
import { commitPath, scratchFolder, scratchLake } from '../support/lake.js';

const short = (name) => name.split(/[./]/).at(-1);
const edges = (rows) =>
  rows.map(
    ({ direction, depth, source, target }) =>
      `${direction} ${depth} ${short(source)}>${short(target)}`,
  );

test.each([
  ['INSERT INTO t SELECT * FROM s', 1, 2],
  ['INSERT INTO t SELECT * FROM s WHERE id = 2', 1, 1],
  ['INSERT INTO t SELECT * FROM s VERSION AS OF 0', 0, 1],
  ['CREATE OR REPLACE TABLE t AS SELECT * FROM v', 1, 2],
  ['MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *', 1, 2],
  ['DELETE FROM t WHERE id IN (SELECT id FROM s)', 1, 2],
  ['UPDATE t SET id = (SELECT max(id) FROM s)', 1, 2],
  ['CREATE OR REPLACE TABLE t SHALLOW CLONE s VERSION AS OF 0', 0, 1],
  ["INSERT INTO t SELECT id FROM table_changes('s', 1)", 1, 1],
  ["INSERT INTO t SELECT id FROM table_diff('s', 0, 1)", 1, 1],
  ['BEGIN; INSERT INTO t SELECT * FROM v; DELETE FROM t WHERE id = 2; COMMIT', 1, 2],
])('%s records what it read', async (statement, version, files) => {
  const { sql, actionsOf } = await scratchLake();
  await sql(`CREATE TABLE s TBLPROPERTIES ('delta.enableChangeDataFeed' = true) AS SELECT 1 AS id; INSERT INTO s VALUES (2);
    CREATE VIEW v AS SELECT * FROM s; CREATE TABLE t AS SELECT 1 AS id; ${statement}`);
  const [edge, ...others] = await sql('DESCRIBE LINEAGE t');
  expect(others).toEqual([]);
  expect(edge).toMatchObject({
    source: 'hive_metastore.default.s',
    sourceType: 'table',
    sourceVersion: BigInt(version),
    targetVersion: 1n,
    numFiles: BigInt(files),
  });
  const added = [...(await actionsOf('s', 0)), ...(await actionsOf('s', 1))].map(
    ({ add }) => add?.path,
  );
  expect(edge.files.filter((file) => added.includes(file))).toHaveLength(files);
});

test('writes that read nothing else record nothing', async () => {
  const { sql, lake, locationOf } = await scratchLake();
  await sql(
    'CREATE TABLE t AS SELECT 1 AS id; INSERT INTO t VALUES (2); UPDATE t SET id = 3 WHERE id = 1; OPTIMIZE t',
  );
  await (await lake.table('t')).append([{ id: 4 }]);
  const location = await locationOf('t');
  for (const version of [0, 1, 2, 3, 4])
    expect(readFileSync(commitPath(location, version), 'utf8')).not.toContain('siltSources');
});

test('lineage runs both ways through files, paths, pipes and cycles', async () => {
  const { sql, lake, folder } = await scratchLake();
  mkdirSync(`${folder}/raw`);
  writeFileSync(`${folder}/raw/one.json`, '{"id":1}\n');
  await sql(`CREATE TABLE a AS SELECT * FROM json.\`dbfs:/raw\`;
    CREATE TABLE delta.\`dbfs:/b\` AS SELECT * FROM a;
    CREATE TABLE c AS SELECT * FROM delta.\`dbfs:/b\`; INSERT INTO c SELECT * FROM delta.\`dbfs:/b\`;
    CREATE TABLE d (id BIGINT); CREATE TABLE e (id BIGINT); INSERT INTO a SELECT * FROM c`);
  const [c, d, e] = await Promise.all(['c', 'd', 'e'].map((name) => lake.table(name)));
  await c.readStream().pipeTo(d, { appId: 'p' });
  await d
    .readStream()
    .pipeTo(e, { appId: 'p', write: (rows, transaction) => transaction.append(rows) });
  const upstream = await sql('DESCRIBE LINEAGE c UPSTREAM');
  expect(edges(upstream)).toEqual([
    'upstream 1 b>c',
    'upstream 2 a>b',
    'upstream 3 raw>a',
    'upstream 3 c>a',
  ]);
  expect(upstream[0]).toMatchObject({ numCommits: 2n, targetVersion: 1n, operation: 'WRITE' });
  expect(upstream[2]).toMatchObject({
    sourceType: 'files',
    sourceVersion: null,
    files: ['one.json'],
  });
  const downstream = await c.lineage({ direction: 'downstream' });
  expect(edges(downstream)).toEqual([
    'downstream 1 c>a',
    'downstream 1 c>d',
    'downstream 2 a>b',
    'downstream 2 d>e',
    'downstream 3 b>c',
  ]);
  const { stdout } = await silt(folder, ['lineage', 'c', '--format', 'json']);
  expect(edges(JSON.parse(stdout))).toEqual(edges([...upstream, ...downstream]));
});

test('a source is known by its id, through a rename or a move but not a new table of its name', async () => {
  const { sql, folder } = await scratchLake();
  await sql(`CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT * FROM a; CREATE TABLE c AS SELECT * FROM b;
    ALTER TABLE b RENAME TO renamed; DROP TABLE a; CREATE TABLE a AS SELECT 2 AS id`);
  expect(await sql('DESCRIBE LINEAGE a')).toEqual([]);
  const moved = `${scratchFolder()}/moved`;
  renameSync(folder, moved);
  const lake = await Lakehouse.open(moved);
  expect(edges((await lake.sql('DESC LINEAGE c')).rows)).toEqual([
    'upstream 1 renamed>c',
    'upstream 2 a>renamed',
  ]);
  await lake.close();
});

test('the record of many files is short, and one of the wrong shape is passed over', async () => {
  const { sql, locationOf } = await scratchLake();
  await sql(
    'CREATE TABLE s PARTITIONED BY (p) AS SELECT id, id AS p FROM range(100); CREATE TABLE lineage AS SELECT * FROM s',
  );
  const [{ numFiles, files }] = await sql('DESCRIBE LINEAGE lineage');
  expect(numFiles).toBe(100n);
  expect(files.join().length).toBeLessThan(4096);
  expect(await sql('DESCRIBE lineage')).toHaveLength(2);
  writeFileSync(
    commitPath(await locationOf('lineage'), 1),
    '{"commitInfo":{"siltSources":[null,7,{"location":1}]}}\n',
  );
  expect(await sql('DESCRIBE LINEAGE lineage')).toHaveLength(1);
});

test('a load records only the files that it loaded', async () => {
  const { sql, folder } = await scratchLake();
  mkdirSync(`${folder}/raw`);
  await sql('CREATE TABLE t (id BIGINT)');
  for (const name of ['one', 'two']) {
    writeFileSync(`${folder}/raw/${name}.json`, '{"id":1}\n');
    await sql("COPY INTO t FROM 'dbfs:/raw' FILEFORMAT = JSON");
  }
  expect(await sql('DESCRIBE LINEAGE t')).toMatchObject([
    { source: `file:${folder}/raw`, numCommits: 2n, files: ['two.json'] },
  ]);
});

test('a served warehouse follows lineage no further than the tables that it serves', async () => {
  const { sql, folder } = await scratchLake();
  const [first, second] = [0, 1].map(() => `delta.\`${scratchFolder()}\``);
  await sql(
    `CREATE TABLE ${first} AS SELECT 1 AS id; CREATE TABLE ${second} AS SELECT * FROM ${first}; CREATE TABLE t AS SELECT * FROM ${second}`,
  );
  expect(await sql('DESCRIBE LINEAGE t')).toHaveLength(2);
  const served = await ServedLake.open({ warehouse: folder });
  expect((await served.lineage(['t'], {})).edges).toHaveLength(1);
  await served.close();
});
