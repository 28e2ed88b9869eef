import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DeltaTable, Lakehouse } from '../../src/index.js';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';
import { listen } from '../support/proxy.js';
import { storageContract } from './contract.js';

describe('the local disk', () => storageContract(() => ({ root: scratchFolder() })));
describe('memory', () => storageContract(() => ({ root: 'memory://contract' })));

test('a table on a web server is read with no listing, and never written', async () => {
  const { sql, locationOf } = await scratchLake();
  await sql(
    "CREATE TABLE t (n INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = 2)",
  );
  for (const n of [1, 2, 3]) await sql("INSERT INTO t VALUES (:n, 'a b%')", { n });
  const location = await locationOf('t');
  const site = await listen((request, response) => {
    try {
      const bytes = readFileSync(location + decodeURIComponent(request.url.slice('/t'.length)));
      response.writeHead(200, { 'content-length': bytes.length }).end(bytes);
    } catch {
      response.writeHead(404).end();
    }
  });
  onTestFinished(site.stop);

  const table = await DeltaTable.open(`${site.url}/t`);
  await sql("INSERT INTO t VALUES (4, 'c')");
  expect((await table.scan().toArray()).map(({ n }) => n).sort()).toEqual([1, 2, 3, 4]);
  expect(await table.history()).toHaveLength(5);
  expect(await (await DeltaTable.open(`${site.url}/t`, { version: 1 })).count()).toBe(1);
  expect(await failure(table.append([{ n: 5 }]))).toMatchObject({ code: 'STORAGE_UNSUPPORTED' });
});

test('a table larger than the cache scans', async () => {
  const lake = await Lakehouse.open('memory://small-cache', { storage: { cacheSize: 100_000 } });
  await lake.sql(
    'CREATE TABLE t PARTITIONED BY (part) AS SELECT id, uuid() AS noise, id % 8 AS part FROM range(40000); DELETE FROM t WHERE id % 100 = 7',
  );
  expect(
    (await lake.sql('SELECT sum(id) AS total, count(DISTINCT noise) AS n FROM t')).rows,
  ).toEqual([{ total: 791997200n, n: 39600n }]);
  await lake.sql("UPDATE t SET noise = 'x' WHERE id IN (8, 39999)");
  const { rows } = await lake.sql(
    "SELECT id, _metadata.file_path LIKE '%part=' || part || '%' AS placed FROM t WHERE noise = 'x' ORDER BY id",
  );
  expect(rows).toEqual([
    { id: 8n, placed: true },
    { id: 39999n, placed: true },
  ]);
});

test('options and locations that could misdirect or leak are refused', async () => {
  expect(
    await failure(Lakehouse.open('s3://lake', { storage: { endpoint: 'http://127.0.0.1:1' } })),
  ).toMatchObject({ code: 'INVALID_OPTIONS' });
  for (const location of ['s3://key:hunter2@lake/t', 'https://127.0.0.1/t?sig=hunter2']) {
    expect(await failure(DeltaTable.open(location))).toMatchObject({
      code: 'INVALID_LOCATION',
      message: expect.not.stringContaining('hunter2'),
    });
  }
  expect(await failure(DeltaTable.open('ftp://127.0.0.1/t'))).toMatchObject({
    code: 'STORAGE_UNSUPPORTED',
  });
});
