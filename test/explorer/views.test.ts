import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { named, serve } from '../support/explorer.js';
import { commitActions, commitPath, scratchFolder, scratchLake } from '../support/lake.js';

const table = named('t');
const page = { table, offset: 0, limit: 50 };

/** Version 1 and 2 each add a file to both partitions, 3 hides a row and 4 removes a partition. */
async function sample(options = {}) {
  const scratch = await scratchLake();
  await scratch.sql(`CREATE TABLE t (id INT NOT NULL, p STRING, \`a b\` STRUCT<x: STRING COMMENT 'inner'>) PARTITIONED BY (p)
      TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name', 'delta.checkpointInterval' = '2');
    INSERT INTO t SELECT id, if(id < 5, 'a', NULL), struct(concat('v', id)) FROM range(10);
    INSERT INTO t SELECT id, if(id < 15, 'a', 'b'), struct(NULL) FROM range(10, 20);
    DELETE FROM t WHERE id = 3;
    DELETE FROM t WHERE p = 'b'`);
  return { ...scratch, ...(await serve(scratch.folder, options)) };
}

describe('files', () => {
  test('gives ranges, deletion vectors, partitions and removed files at any version', async () => {
    const { call } = await sample();
    const { items } = await call('files', { ...page, column: 'id', order: 'range' });
    expect(
      items.map(({ partition, rows, deletedRows, range }) => [
        partition,
        rows,
        deletedRows,
        range.min,
        range.max,
      ]),
    ).toEqual([
      [['a'], 5, 1, '0', '4'],
      [[null], 5, null, '5', '9'],
      [['a'], 5, null, '10', '14'],
    ]);
    expect(items[1].range).toMatchObject({ start: 5 / 14, end: 9 / 14 });
    expect(
      (await call('files', { ...page, column: '`a b`.x', order: 'range' })).items.map(
        ({ range }) => range?.max,
      ),
    ).toEqual(['v4', 'v9', undefined]);
    expect(
      (await call('files', { ...page, removed: true })).items.map(({ partition }) => partition),
    ).toEqual([['b']]);
    expect((await call('files', { ...page, partition: [null] })).total).toBe(1);
    expect((await call('files', { ...page, version: 2 })).total).toBe(4);
    expect(await call('files', { ...page, version: 0, column: 'p' })).toEqual({
      total: 0,
      items: [],
    });
    expect((await call('partitions', page)).items).toMatchObject([
      { values: ['a'], files: 2, rows: 9 },
      { values: [null], files: 1, rows: 5 },
    ]);
    expect(await call('layout', { table })).toMatchObject({
      files: 3,
      rows: 14,
      partitions: 2,
      removedFiles: 1,
      filesWithVectors: 1,
      deletedRows: 1,
      advice: [],
    });
  });

  test('skips the files that a query skips', async () => {
    const { call, values } = await sample();
    expect((await call('files', { ...page, where: "p = 'a' AND id > 9" })).skipping).toMatchObject({
      read: 1,
      byPartition: 1,
      byStatistics: 1,
    });
    for (const where of [
      'id < 5',
      'p IS NULL',
      "id = 7 OR p = 'a'",
      'id % 2 = 0',
      'false',
      '`a b`.x IS NULL',
    ]) {
      const { total } = await call('files', { ...page, where, show: 'read' });
      expect(
        (await values(`EXPLAIN FORMATTED SELECT * FROM t WHERE ${where}`))[0][0],
        where,
      ).toContain(`Files read: ${total} of 3`);
    }
    expect((await call('files', { ...page, where: 'idd > 1' })).code).toMatch(/^UNRESOLVED_COLUMN/);
  });

  test('a table too large to hold in memory gives the same from its checkpoint and later commits', async () => {
    const { folder, sql, locationOf } = await scratchLake();
    await sql(
      "CREATE TABLE t (id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '2')",
    );
    const location = await locationOf('t');
    const add = (id) => ({
      add: {
        path: `f%20${id}`,
        partitionValues: { p: String(id % 200) },
        size: 100,
        modificationTime: id,
        dataChange: true,
        stats: JSON.stringify({
          numRecords: 2,
          minValues: { id },
          maxValues: { id },
          nullCount: { id: 1 },
        }),
      },
    });
    const remove = (id) => ({
      remove: { path: `f%20${id}`, dataChange: true, deletionTimestamp: Date.now() },
    });
    const commit = (version, actions) =>
      writeFileSync(
        commitPath(location, version),
        actions.map((action) => JSON.stringify(action)).join('\n'),
      );
    commit(1, [...Array.from({ length: 12_000 }, (_, id) => add(id)), remove(-1)]);
    await sql("COMMENT ON TABLE t IS 'large'");
    commit(3, [remove(0), add(12_000)]);
    const { call } = await serve(folder);
    expect(
      await call('files', {
        ...page,
        where: 'id < 2 OR id > 11999',
        show: 'read',
        column: 'id',
        order: 'range',
      }),
    ).toMatchObject({ total: 2, items: [{ path: 'f 1', partition: ['1'] }, { path: 'f 12000' }] });
    expect((await call('files', { ...page, order: 'time', offset: 11_999 })).items).toMatchObject([
      { path: 'f 1' },
    ]);
    const layout = await call('layout', { table });
    expect(layout).toMatchObject({ files: 12_000, rows: 24_000, partitions: 200, removedFiles: 2 });
    expect(layout.advice.map(({ title }) => title)).toEqual([
      'Many small files',
      'Too many partitions',
    ]);
    expect(
      (await call('partitions', { ...page, offset: 9, limit: 2 })).items.map(
        ({ values }) => values[0],
      ),
    ).toEqual(['9', '10']);
    expect((await call('statistics', { table })).items).toMatchObject([
      { min: '1', max: '12000', nulls: 12_000 },
      { min: '0', max: '199', nulls: 0 },
    ]);
    expect((await call('growth', { table })).rows).toEqual([0, 24_000, 24_000, 24_000]);
    expect(
      await call('actions', { ...page, version: 1, kind: 'add', offset: 11_999 }),
    ).toMatchObject({
      counts: { add: 12_000, remove: 1 },
      items: [{ subject: 'f 11999', rows: 2 }],
    });
  });

  test('has no figure where a file has no statistics', async () => {
    const { folder, sql } = await scratchLake();
    await sql(
      "CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t SET TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = '0'); INSERT INTO t VALUES (9)",
    );
    const { call } = await serve(folder);
    expect((await call('statistics', { table })).items).toMatchObject([
      { min: null, max: null, nulls: null },
    ]);
  });
});

describe('history', () => {
  test('follows rows and bytes, through later commits and a gap in the log', async () => {
    const { call, sql, locationOf, folder } = await sample();
    expect((await call('growth', { table })).rows).toEqual([0, 10, 20, 19, 14]);
    await sql("INSERT INTO t VALUES (50, 'c', NULL)");
    const growth = await call('growth', { table });
    expect([growth.rows.at(-1), growth.bytes.at(-1)]).toEqual([
      15,
      Number((await sql('DESCRIBE DETAIL t'))[0].sizeInBytes),
    ]);
    rmSync(commitPath(await locationOf('t'), 1));
    expect(await (await serve(folder)).call('growth', { table })).toMatchObject({
      versions: [2, 3, 4, 5],
      rows: [20, 19, 14, 15],
    });
    await sql('DROP TABLE t; CREATE TABLE t AS SELECT 1 AS id');
    expect((await call('growth', { table })).rows).toEqual([1]);
  });

  test('pages commits, marks checkpoints, and gives actions as the log has them', async () => {
    const { call, sql, locationOf } = await sample();
    expect(await call('commits', { table, version: 3, limit: 2 })).toMatchObject([
      { version: 3, operation: 'DELETE', hasCheckpoint: false },
      { version: 2, hasCheckpoint: true },
    ]);
    expect(
      (await call('actions', { ...page, version: 3 })).items.map(({ json }) => JSON.parse(json)),
    ).toEqual(commitActions(await locationOf('t'), 3));
    await sql('ALTER TABLE t ADD COLUMN `a b`.y INT; ALTER TABLE t ALTER COLUMN id DROP NOT NULL');
    expect(await call('schemaChanges', { table, from: 0, to: 6 })).toEqual([
      { column: 'id', before: 'int NOT NULL', after: 'int' },
      { column: '`a b`.y', after: 'int' },
    ]);
  });
});

describe('changes', () => {
  const figuresOf = ({ previews }) =>
    previews.map(({ figures }) =>
      Object.fromEntries(figures.map(({ label, value }) => [label, value])),
    );

  test('are previewed, with nothing written, until they are confirmed', async () => {
    const { call, apply, values, locationOf } = await sample({ write: true });
    const files = async () =>
      readdirSync(await locationOf('t'), { recursive: true, withFileTypes: true }).filter((entry) =>
        entry.isFile(),
      ).length;
    const before = await files();
    const script = `UPDATE t SET id = 0 WHERE id > 11 -- three
      ; INSERT OVERWRITE t VALUES (1, 'z', NULL); RESTORE t VERSION AS OF 2;
      SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM t RETAIN 0 HOURS; DROP TABLE t`;
    const answer = await call('run', { sql: script });
    expect(figuresOf(answer)).toMatchObject([
      { 'Rows affected': 3 },
      { 'Rows now': 14 },
      { 'Rows now': 14, 'Rows after': 20 },
      { 'Files to delete': 1 },
      { 'Rows now': 14 },
    ]);
    expect(answer.previews.every(({ isDestructive }) => isDestructive)).toBe(true);
    expect(await files()).toBe(before);
    expect(await apply('DELETE FROM t WHERE id > 1')).toMatchObject({
      changed: true,
      result: { rows: [['12']] },
    });
    expect(await values('SELECT count(*) FROM t')).toEqual([[2n]]);
  });

  test('a preview copes with a script that builds on itself, and points at a mistake', async () => {
    const { call } = await sample({ write: true });
    expect(
      (await call('run', { sql: 'CREATE TABLE u (id INT); INSERT INTO u VALUES (1)' })).previews[1]
        .summary,
    ).toMatch(/cannot be previewed/);
    expect(figuresOf(await call('run', { sql: 'CREATE SCHEMA s; USE s; DELETE FROM t' }))).toEqual([
      {},
      {},
    ]);
    expect(await call('run', { sql: 'SELECT 1;\n  DELETE FROM t WHERE idd = 1' })).toMatchObject({
      position: { line: 2, column: 23 },
    });
  });

  test('every kind that is allowed can do its work inside the fence', async () => {
    const { apply, values } = await sample({ write: true });
    const script = `CREATE SCHEMA s; CREATE TABLE s.a AS SELECT id FROM t; CREATE TABLE s.b SHALLOW CLONE t; CREATE TABLE s.c DEEP CLONE t;
      CREATE VIEW s.v AS SELECT * FROM s.b; ALTER TABLE s.a RENAME TO d; REORG TABLE s.c APPLY (PURGE); FSCK REPAIR TABLE s.c;
      ALTER DATABASE s SET DATA_LAKE_LOG_PUBLISHING = PAUSED; MERGE INTO s.d USING s.v ON d.id = v.id WHEN MATCHED THEN DELETE;
      ALTER DATABASE s SET DATA_LAKE_LOG_PUBLISHING = AUTO; DROP TABLE s.c; SELECT count(*), CAST('é' AS BINARY) FROM s.d`;
    expect(await apply(script)).toMatchObject({ result: { rows: [['0', 'w6k=']] } });
    expect((await values('SHOW TABLES IN s')).map(([, name]) => name)).toEqual(['b', 'd', 'v']);
  });

  test('an upload is previewed, and then creates or appends', async () => {
    const folder = scratchFolder();
    const { send, call } = await serve(folder, { write: true });
    const upload = async (query, body = 'id,city\n1,Oslo\n') =>
      (
        await send(`/api/upload?${new URLSearchParams({ fileName: '../my [1].csv', ...query })}`, {
          body,
        })
      ).body;
    expect((await upload({})).rows).toEqual([['1', 'Oslo']]);
    expect(readdirSync(folder)).toEqual([]);
    const target = JSON.stringify(table);
    await upload({ create: target });
    expect((await upload({ create: target })).code).toBe('TABLE_OR_VIEW_ALREADY_EXISTS');
    await upload({ append: target }, 'id,city\n2,Lima\n');
    expect((await call('query', { sql: 'SELECT city FROM t ORDER BY id' })).rows).toEqual([
      ['Oslo'],
      ['Lima'],
    ]);
    expect(
      (
        await send('/api/upload?fileName=a.csv', {
          body: 'a',
          headers: { 'content-length': String(2 ** 31) },
        })
      ).status,
    ).toBe(413);
  });
});

test('shows a paused table, and reads it without writing', async () => {
  const { call, sql } = await sample();
  await sql('ALTER DATABASE default SET DATA_LAKE_LOG_PUBLISHING = PAUSED; DELETE FROM t');
  expect(await call('overview', { table })).toMatchObject({
    rows: 0,
    publishing: { mode: 'PAUSED', heldVersions: 1 },
  });
  expect((await call('growth', { table })).rows.at(-1)).toBe(0);
});

test('serves an attached catalog or one of its tables, and outlives its failure', async () => {
  const { folder, locationOf } = await sample();
  const info = {
    name: 't',
    table_type: 'EXTERNAL',
    data_source_format: 'DELTA',
    storage_location: await locationOf('t'),
  };
  let status = 200;
  const server = createServer((_, response) =>
    response.writeHead(status).end(JSON.stringify({ ...info, catalogs: [{ name: 'main' }] })),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const options = {
    warehouse: `${folder}/empty`,
    unity: { url: `http://127.0.0.1:${server.address().port}` },
  };
  const [whole, single] = [await serve(undefined, options), await serve('main.s.t', options)];
  for (const { call } of [whole, single])
    expect((await call('overview', { table: ['main', 's', 't'] })).rows).toBe(14);
  expect((await single.call('overview', { table: ['other', 's', 't'] })).code).toBe(
    'TABLE_OR_VIEW_NOT_FOUND',
  );
  expect(await whole.call('children', { parent: [] })).toMatchObject([
    { name: 'hive_metastore' },
    { name: 'main' },
  ]);
  status = 403;
  expect(await whole.call('children', { parent: [] })).toMatchObject([
    { name: 'hive_metastore' },
    { problem: expect.any(String) },
  ]);
});
