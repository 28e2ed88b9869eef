import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ServedLake } from '../../src/api/served/lake.js';
import { DeltaTable } from '../../src/index.js';
import { silt } from '../support/cli.js';
import { commitPath, failure, scratchFolder, scratchLake } from '../support/lake.js';
import { startProxy } from '../support/proxy.js';
import { startS3 } from '../system/support/emulators.js';
import { deltaRs } from './support/peers.js';
import { startUnity } from './support/servers.js';

let server;

async function rest(path, body?) {
  const response = await fetch(`${server.url}/api/2.1/unity-catalog/${path}`, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers: { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' },
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

beforeAll(async () => {
  server = await startUnity({
    's3.bucketPath.0': 's3://lake',
    's3.accessKey.0': 'vended-key',
    's3.secretKey.0': 'vended-secret',
    's3.sessionToken.0': 'vended-session',
  });
  await rest('catalogs', { name: 'main' });
  await rest('schemas', { name: 'sales', catalog_name: 'main' });
});
afterAll(() => server?.stop());

/** A lake attached through a proxy, which records its requests. */
async function attached(meddle?, options = {}) {
  const proxy = await startProxy(server.url, meddle);
  onTestFinished(() => proxy.stop());
  return {
    ...(await scratchLake({ unity: { url: proxy.url, token: server.token }, ...options })),
    requests: proxy.requests,
  };
}

/** Makes a catalog-managed table, as the server's contract has a client do. */
async function managedTable(name) {
  const schema = 'delta/v1/catalogs/main/schemas/sales';
  const staging = await rest(`${schema}/staging-tables`, { name });
  const [protocol, properties, now] = [
    staging['required-protocol'],
    staging['required-properties'],
    Date.now(),
  ];
  const columns = {
    type: 'struct',
    fields: [{ name: 'id', type: 'integer', nullable: true, metadata: {} }],
  };
  const location = fileURLToPath(staging.location).replace(/\/$/, '');
  mkdirSync(`${location}/_delta_log`, { recursive: true });
  const actions = [
    {
      commitInfo: {
        inCommitTimestamp: now,
        timestamp: now,
        operation: 'CREATE TABLE',
        txnId: 'first',
      },
    },
    {
      protocol: {
        minReaderVersion: 3,
        minWriterVersion: 7,
        readerFeatures: protocol['reader-features'],
        writerFeatures: protocol['writer-features'],
      },
    },
    {
      metaData: {
        id: staging['table-id'],
        format: { provider: 'parquet', options: {} },
        schemaString: JSON.stringify(columns),
        partitionColumns: [],
        configuration: properties,
      },
    },
  ];
  writeFileSync(
    commitPath(location, 0),
    actions.map((action) => JSON.stringify(action)).join('\n'),
  );
  await rest(`${schema}/tables`, {
    name,
    location: staging.location,
    'table-type': 'MANAGED',
    columns,
    protocol,
    properties,
    'last-commit-timestamp-ms': now,
  });
  return { location, state: () => rest(`${schema}/tables/${name}`) };
}

test('schemas and external tables are made, used and dropped', async () => {
  const { sql, values, lake, folder } = await attached();
  const location = `${scratchFolder()}/a table`;
  await sql(`CREATE SCHEMA main.shop COMMENT 'Things'; CREATE SCHEMA IF NOT EXISTS main.shop; USE main.shop;
    CREATE TABLE items (id BIGINT, price DECIMAL(10,2), tags ARRAY<STRING>, day DATE) PARTITIONED BY (day) LOCATION '${location}';
    INSERT INTO items VALUES (1, 2.5, array('a'), DATE'2024-01-01');
    CREATE TABLE hive_metastore.default.copy AS SELECT id FROM main.shop.items`);
  await (await lake.table('main.shop.items')).append([{ id: 2 }]);
  expect(
    await values('SELECT id FROM items EXCEPT SELECT id FROM hive_metastore.default.copy'),
  ).toEqual([[2n]]);
  expect(await values('SHOW CATALOGS')).toEqual([['hive_metastore'], ['main']]);
  const { columns, table_type } = await rest('tables/main.shop.items');
  expect([
    table_type,
    columns.map(({ type_text, partition_index }) => [type_text, partition_index ?? null]),
  ]).toEqual([
    'EXTERNAL',
    [
      ['bigint', null],
      ['decimal(10,2)', null],
      ['array<string>', null],
      ['date', 0],
    ],
  ]);

  for (const [statement, code] of [
    ['CREATE SCHEMA main.shop', 'SCHEMA_ALREADY_EXISTS'],
    ['CREATE CATALOG main', 'CATALOG_ALREADY_EXISTS'],
    ['CREATE SCHEMA nowhere.shop', 'NO_SUCH_CATALOG_EXCEPTION'],
    ['USE main.nothing', 'SCHEMA_NOT_FOUND'],
    ['SELECT * FROM item', 'TABLE_OR_VIEW_NOT_FOUND'],
    ['CREATE TABLE inside (id INT)', 'UNSUPPORTED_FEATURE.TABLE_OPERATION'],
    ['CREATE VIEW v AS SELECT 1', 'UNSUPPORTED_FEATURE.CATALOG_OPERATION'],
    ['ALTER TABLE items RENAME TO things', 'UNSUPPORTED_FEATURE.CATALOG_OPERATION'],
    ['DROP CATALOG main CASCADE', 'UNSUPPORTED_FEATURE.CATALOG_OPERATION'],
    ['DROP SCHEMA main.shop', 'SCHEMA_NOT_EMPTY'],
  ])
    expect((await failure(sql(statement))).code, statement).toBe(code);

  const explorer = await ServedLake.open({
    warehouse: folder,
    unity: { url: server.url, token: server.token },
  });
  onTestFinished(() => explorer.close());
  expect(await explorer.children(['main', 'shop'], {})).toEqual([{ name: 'items', kind: 'table' }]);
  expect((await explorer.query('SELECT count(*) FROM main.shop.items', {})).rows).toEqual([['2']]);

  vi.stubEnv('SILT_UNITY_TOKEN', server.token);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(
    (
      await silt(folder, [
        'sql',
        '--unity-url',
        server.url,
        '-f',
        'jsonl',
        '-e',
        'SELECT count(*) AS n FROM main.shop.items',
      ])
    ).stdout,
  ).toMatch(/"n":"?2/);

  await sql(
    `DROP TABLE items; CREATE TABLE again LOCATION '${location}'; DROP SCHEMA main.shop CASCADE`,
  );
  expect(await values('SHOW SCHEMAS IN main')).not.toContainEqual(['shop']);
  expect(await deltaRs('result = len(query(location))', { location })).toBe(2);
});

test('listings follow every page, and names ignore case', async () => {
  await rest('catalogs', { name: 'Wide' });
  const names = Array.from({ length: 130 }, (_, index) => `S${String(index).padStart(3, '0')}`);
  for (const name of names) await rest('schemas', { name, catalog_name: 'Wide' });
  const { sql, values, requests } = await attached();
  expect((await values('SHOW SCHEMAS IN wide')).flat()).toEqual(
    names.map((name) => name.toLowerCase()),
  );
  expect(requests.filter(({ url }) => url.includes('page_token'))).toHaveLength(1);
  await sql(`CREATE TABLE wide.s129.t LOCATION '${scratchFolder()}' AS SELECT 7 AS id`);
  expect(await values('SELECT * FROM WIDE.S129.T')).toEqual([[7]]);
});

test('a refused token is reported, and not shown', async () => {
  const token = `${server.token.slice(0, -8)}AAAAAAAA`;
  for (const unity of [{ url: server.url, token }, { url: server.url }]) {
    const { sql, values } = await scratchLake({ unity });
    const error = await failure(sql('SELECT * FROM main.sales.orders'));
    expect(error.code).toBe('CATALOG_ACCESS_DENIED');
    expect(inspect(error, { depth: null })).not.toContain(token.slice(0, 40));
    expect(await values('CREATE TABLE own AS SELECT 1; SELECT * FROM own')).toEqual([[1]]);
  }
});

test('storage is reached with the credentials that the catalog hands out, renewed in time', async () => {
  const s3 = await startS3();
  // The store refuses the caller's own credentials.
  const store = await startProxy(s3.storage.s3.endpoint, ({ headers }) =>
    headers.authorization.includes('Credential=vended-key/') &&
    headers['x-amz-security-token'] === 'vended-session'
      ? undefined
      : 403,
  );
  onTestFinished(() => void [store.stop(), s3.stop()]);
  let lead = 0;
  const { sql, values, requests } = await attached(undefined, {
    storage: { s3: { ...s3.storage.s3, endpoint: store.url } },
    environment: { now: () => Date.now() + lead },
  });
  const vendings = () => requests.filter(({ url }) => url.endsWith('table-credentials')).length;
  await sql(
    "CREATE TABLE main.sales.cloud LOCATION 's3://lake/cloud' AS SELECT 1 AS id; INSERT INTO main.sales.cloud VALUES (2)",
  );
  expect([await values('SELECT sum(id) FROM main.sales.cloud'), vendings()]).toEqual([[[3n]], 1]);
  lead = 14 * 60_000;
  expect([await values('SELECT sum(id) FROM main.sales.cloud'), vendings()]).toEqual([[[3n]], 2]);
});

test('a catalog-managed table is written through the catalog, by racing writers', async () => {
  const { location, state } = await managedTable('orders');
  const [one, other] = [await attached(), await attached()];
  await Promise.all(
    [one, other].map(async ({ sql }, writer) => {
      for (let id = 0; id < 6; id++)
        await sql('INSERT INTO main.sales.orders VALUES (?)', [writer * 10 + id]);
    }),
  );
  await one.sql('UPDATE main.sales.orders SET id = 100 WHERE id = 0');
  await other.sql('DELETE FROM main.sales.orders WHERE id > 10 AND id < 100');
  expect((await state())['latest-table-version']).toBe(14);
  const fresh = await attached();
  expect(await fresh.values('SELECT count(*), sum(id) FROM main.sales.orders')).toEqual([
    [7n, 125n],
  ]);
  expect(await fresh.values('SELECT count(*) FROM main.sales.orders VERSION AS OF 3')).toEqual([
    [3n],
  ]);
  expect(await fresh.values('DESCRIBE HISTORY main.sales.orders')).toHaveLength(15);

  for (const statement of [
    'OPTIMIZE main.sales.orders',
    'VACUUM main.sales.orders',
    'ALTER TABLE main.sales.orders DROP FEATURE deletionVectors',
    'ALTER TABLE main.sales.orders SET TBLPROPERTIES (delta.enableInCommitTimestamps = false)',
    'ALTER TABLE main.sales.orders UNSET TBLPROPERTIES (io.unitycatalog.tableId)',
  ])
    expect((await failure(one.sql(statement))).code, statement).toBe(
      'DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_OPERATION',
    );
  const byPath = `delta.\`${location}\``;
  for (const statement of [
    `SELECT * FROM ${byPath}`,
    `SELECT * FROM ${byPath}@v1`,
    `INSERT INTO ${byPath} VALUES (1)`,
    `SELECT * FROM table_changes('${location}', 1)`,
    `VACUUM ${byPath}`,
    `DESCRIBE HISTORY ${byPath}`,
  ])
    expect((await failure(one.sql(statement))).code, statement).toBe(
      'DELTA_PATH_BASED_ACCESS_TO_CATALOG_MANAGED_TABLE_BLOCKED',
    );
  expect((await failure(DeltaTable.open(location))).code).toBe(
    'DELTA_PATH_BASED_ACCESS_TO_CATALOG_MANAGED_TABLE_BLOCKED',
  );
  expect((await state())['latest-table-version']).toBe(14);
});

test("a catalog-managed table's definition changes in the log and the catalog together", async () => {
  const { state } = await managedTable('shapes');
  const { sql, values } = await attached();
  await sql(`USE main.sales; INSERT INTO shapes VALUES (1);
    ALTER TABLE shapes ADD COLUMNS (tags MAP<STRING, ARRAY<STRUCT<size: DECIMAL(5,2)>>>);
    ALTER TABLE shapes SET TBLPROPERTIES (team = 'a', old = 'b', delta.columnMapping.mode = 'name', delta.enableRowTracking = true);
    ALTER TABLE shapes UNSET TBLPROPERTIES (old); ALTER TABLE shapes RENAME COLUMN id TO code;
    ALTER TABLE shapes ADD CONSTRAINT positive CHECK (code > 0); ALTER TABLE shapes CLUSTER BY (code);
    COMMENT ON TABLE shapes IS 'Round'; INSERT INTO shapes (code) VALUES (2)`);
  const listed = async () => {
    const { columns, comment } = await rest('tables/main.sales.shapes');
    return [comment, ...columns.map(({ name, type_name }) => `${name} ${type_name}`)];
  };
  expect(await listed()).toEqual(['Round', 'code INT', 'tags MAP']);
  const { properties } = (await state()).metadata;
  expect(properties).toMatchObject({
    team: 'a',
    'delta.constraints.positive': 'code > 0',
    'delta.feature.clustering': 'supported',
    'delta.rowTracking.rowIdHighWaterMark': '1',
  });
  expect(properties).not.toHaveProperty('old');

  await sql(`CREATE OR REPLACE TABLE shapes (n BIGINT GENERATED ALWAYS AS IDENTITY, name STRING);
    INSERT INTO shapes (name) VALUES ('a'); INSERT INTO shapes (name) VALUES ('b')`);
  expect((await listed()).slice(1)).toEqual(['n LONG', 'name STRING']);
  expect(await values('SELECT count(DISTINCT n) FROM shapes')).toEqual([[2n]]);
  await sql('RESTORE shapes TO VERSION AS OF 1');
  expect((await listed()).slice(1)).toEqual(['id INT']);
  expect(await (await attached()).values('SELECT * FROM main.sales.shapes')).toEqual([[1]]);
});

test('a copy of a catalog-managed table is a plain one', async () => {
  const { location } = await managedTable('model');
  const { sql, values } = await attached();
  await sql(`INSERT INTO main.sales.model VALUES (1);
    CREATE TABLE cloned DEEP CLONE main.sales.model; CREATE TABLE alike LIKE main.sales.model;
    INSERT INTO alike SELECT * FROM cloned`);
  for (const table of ['cloned', 'alike'])
    expect(String(await values(`SHOW TBLPROPERTIES ${table}`))).not.toMatch(/catalog/i);
  expect((await sql('DESCRIBE LINEAGE alike')).map(({ source }) => source)).toEqual([
    'hive_metastore.default.cloned',
    `file:${location}`,
  ]);
});

test("the catalog's commits count, whatever the folder holds", async () => {
  const { location, state } = await managedTable('events');
  let posts = 0;
  // The writer learns of its commit only by asking again.
  const writer = await attached(({ method, url }) =>
    method === 'POST' && url.includes('delta/v1') && ++posts === 1 ? 'lose the reply' : undefined,
  );
  expect((await writer.lake.sql('INSERT INTO main.sales.events VALUES (1)')).version).toBe(1);
  expect((await state())['latest-table-version']).toBe(1);

  const add = {
    path: 'none.parquet',
    size: 1,
    partitionValues: {},
    modificationTime: 0,
    dataChange: true,
  };
  const staged = `${'2'.padStart(20, '0')}.00000000-0000-4000-8000-000000000000.json`;
  const [file] = readdirSync(location).filter((name) => name.endsWith('.parquet'));
  const text = [
    { commitInfo: { inCommitTimestamp: Date.now(), txnId: 'other' } },
    { remove: { path: file, dataChange: true } },
  ]
    .map((action) => JSON.stringify(action))
    .join('\n');
  writeFileSync(`${location}/_delta_log/_staged_commits/${staged}`, text);
  await rest('delta/v1/catalogs/main/schemas/sales/tables/events', {
    requirements: [{ type: 'assert-table-uuid', uuid: (await state()).metadata['table-uuid'] }],
    updates: [
      {
        action: 'add-commit',
        commit: {
          version: 2,
          timestamp: Date.now(),
          'file-name': staged,
          'file-size': text.length,
          'file-modification-timestamp': Date.now(),
        },
      },
    ],
  });
  writeFileSync(commitPath(location, 9), JSON.stringify({ add }));
  const reader = await attached();
  expect(await reader.values('SELECT * FROM main.sales.events@v1')).toEqual([[1]]);
  expect(await reader.values('SELECT * FROM main.sales.events')).toEqual([]);
  await reader.sql('INSERT INTO main.sales.events VALUES (3)');
  expect(
    readdirSync(`${location}/_delta_log`).filter((name) => /^0+[0-3]\.json$/.test(name)),
  ).toHaveLength(4);
  expect(await writer.values('SELECT * FROM main.sales.events')).toEqual([[3]]);
});
