// What needs no cluster or catalog server. test/interop has the rest.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';
import { listen } from '../support/proxy.js';

async function serving(handler) {
  const server = await listen(handler);
  onTestFinished(() => server.stop());
  return server.url;
}

/** A lake whose cluster is a server that does not speak gRPC, so whatever is sent there fails. */
async function withoutCluster() {
  return scratchLake({
    remote: `${(await serving(() => undefined)).replace('http', 'sc')}/;token=hush-hush`,
  });
}

test.each([
  [{ remote: 'http://host/;token=hush' }, 'INVALID_CONNECT_URL'],
  [{ remote: 'sc://host:99999/;token=hush' }, 'INVALID_CONNECT_URL'],
  [{ remote: 'sc://host/path;token=hush' }, 'INVALID_CONNECT_URL'],
  [{ remote: 'sc://host/;hush' }, 'INVALID_CONNECT_URL'],
  [{ remote: 'sc://host/;token=hush%0A' }, 'INVALID_CONNECT_URL'],
  [{ remote: 'sc://host/;use_ssl=yes;token=hush' }, 'INVALID_CONNECT_URL'],
  [{ unity: 'https://host' }, 'INVALID_OPTIONS'],
  [{ unity: { url: 'https://me:hush@host' } }, 'INVALID_OPTIONS'],
  [{ unity: { url: 'http://host', token: 'hush' } }, 'INVALID_OPTIONS'],
  [{ unity: { url: 'https://host', token: 'hush\nhush' } }, 'INVALID_OPTIONS'],
])('%j is refused at once, without its secret', async (options, code) => {
  const error = await failure(Lakehouse.open(scratchFolder(), options));
  expect(error.code).toBe(code);
  expect(inspect(error)).not.toContain('hush');
});

test('a cluster that cannot be reached is reported, and nothing is written', async () => {
  const { lake, sql, values } = await withoutCluster();
  await sql('CREATE TABLE t (id INT)');
  for (const statement of [
    'SELECT * FROM t',
    'INSERT INTO t VALUES (1)',
    'CREATE TABLE u AS SELECT 1',
    'OPTIMIZE t',
  ])
    expect((await failure(sql(statement))).code, statement).toBe('REMOTE_CONNECTION_FAILED');
  expect(await values('SHOW TABLES')).toEqual([['default', 't', false]]);
  expect(inspect(lake, { depth: 6, showHidden: true })).not.toContain('hush');
});

test('what only Silt can do stays in Silt', async () => {
  const { lake, sql, values } = await withoutCluster();
  await sql(`CREATE TABLE ruled (id INT, CONSTRAINT positive EXPECT (id > 0) ON VIOLATION DROP ROW);
    INSERT INTO ruled VALUES (1), (-1);
    CREATE TABLE plain (id INT); BEGIN; INSERT INTO plain SELECT * FROM ruled; COMMIT;
    CREATE SCHEMA held; ALTER DATABASE held SET DATA_LAKE_LOG_PUBLISHING = PAUSED;
    CREATE TABLE held.t AS SELECT * FROM plain; INSERT INTO held.t VALUES (2); CREATE VIEW v AS SELECT * FROM held.t`);
  for (const name of ['ruled', 'held.t']) {
    const table = await lake.table(name);
    await table
      .merge([{ id: 3 }], { on: 't.id = s.id' })
      .whenNotMatchedInsertAll()
      .execute();
    await table.optimize();
  }
  expect(await values('SELECT id FROM v ORDER BY id')).toEqual([[1], [2], [3]]);
  expect(await values("SELECT count(*) FROM table_diff('plain', 0)")).toEqual([[1n]]);
  const file = path.join(scratchFolder(), 'rows.csv');
  writeFileSync(file, 'name\nfirst\n');
  expect(await sql(`SELECT * FROM csv.\`${file}\``)).toEqual([{ name: 'first' }]);
  const copy = `COPY INTO loaded FROM '${file}' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')`;
  await sql(
    `CREATE TABLE loaded (name STRING); ${copy}; CREATE OR REPLACE TABLE loaded AS SELECT 'x' AS name`,
  );
  expect(await sql(copy)).toMatchObject([{ num_inserted_rows: 1n }]);
  expect(await values('SELECT current_schema()')).toEqual([['default']]);
});

test('what a catalog lists is read, written or refused by its kind', async () => {
  const { sql: setUp, locationOf } = await scratchLake();
  await setUp('CREATE TABLE t AS SELECT 1 AS id');
  const table = {
    name: 't',
    table_id: '1',
    table_type: 'MANAGED',
    data_source_format: 'DELTA',
    storage_location: await locationOf('t'),
  };
  const tables = {
    t: table,
    text: { ...table, data_source_format: 'CSV' },
    masked: { ...table, columns: [{ name: 'id', mask: { function_name: 'hide' } }] },
    filtered: { ...table, row_filter: { function_name: 'mine' } },
    v: { table_type: 'VIEW', view_definition: 'SELECT id FROM t', columns: [{ name: 'code' }] },
  };
  const url = await serving(({ url }, response) =>
    response.end(JSON.stringify(tables[url.split('.').at(-1)])),
  );
  const { sql, values } = await scratchLake({ unity: { url } });
  expect(await values('SELECT * FROM main.s.t')).toEqual([[1]]);
  for (const statement of [
    'INSERT INTO main.s.t VALUES (2)',
    'DELETE FROM main.s.t',
    'VACUUM main.s.t',
  ])
    expect((await failure(sql(statement))).code, statement).toBe('CATALOG_MANAGED_TABLE_READ_ONLY');
  expect(await sql('SELECT * FROM main.s.v')).toEqual([{ code: 1 }]);
  for (const [name, cause] of Object.entries({ text: 'CSV', masked: 'mask', filtered: 'filter' }))
    expect((await failure(sql(`SELECT * FROM main.s.${name}`))).message).toContain(cause);
});

test.each([
  [
    'some other web server',
    (_, response) => response.writeHead(404).end('<html>'),
    'Check the URL',
  ],
  [
    'a listing with no end',
    (_, response) => response.end('{"next_page_token":"same"}'),
    'repeats a page',
  ],
  [
    'an echo of the token',
    ({ headers }, response) =>
      response.writeHead(403).end(JSON.stringify({ message: headers.authorization })),
    'Bearer ….',
  ],
])('%s gives a clear error', async (_, handler, message) => {
  const { sql } = await scratchLake({ unity: { url: await serving(handler), token: 'hush' } });
  expect((await failure(sql('SHOW CATALOGS'))).message).toContain(message);
});
