import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { inspect, promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { LocalStorage } from '../../src/storage/local.js';
import { CLI } from '../support/cli.js';
import { commitActions, failure, scratchFolder, scratchLake } from '../support/lake.js';
import { SPARK_TOKEN, startSparkConnect } from './support/servers.js';

let server;
beforeAll(async () => ((server = await startSparkConnect()), undefined));
afterAll(() => server?.stop());

const remoteAt = (port = server.port) => `sc://127.0.0.1:${port}/;token=${SPARK_TOKEN}`;

/** One warehouse, opened both embedded and remote. */
async function bothWays(setUp, remote = remoteAt()) {
  const scratch = await scratchLake();
  await scratch.sql(setUp);
  const far = await Lakehouse.open(scratch.folder, { remote });
  onTestFinished(() => far.close());
  const writers = async (table) =>
    (await scratch.sql(`DESCRIBE HISTORY ${table}`))
      .map(({ engineInfo }) => (engineInfo === 'Silt' ? 'Silt' : engineInfo.split('/')[0]))
      .reverse();
  return { ...scratch, near: scratch.lake, far, writers };
}

/** Passes connections on to the cluster. `meddle` sees what the client sends. */
async function relay(create, meddle: (bytes, client, upstream) => void = () => undefined) {
  const relaying = create((client) => {
    const upstream = connect(server.port, '127.0.0.1');
    client
      .on('data', (bytes) => meddle(bytes, client, upstream))
      .on('error', () => undefined)
      .pipe(upstream, { end: false });
    upstream.on('error', () => undefined).pipe(client);
    onTestFinished(() => void upstream.destroy());
  }).listen(0, '127.0.0.1');
  await once(relaying, 'listening');
  onTestFinished(() => void relaying.close());
  return relaying.address().port;
}

const SPARK = 'Apache-Spark';

test('the tour gives the same rows embedded and remote', async () => {
  const tour = async (options) => {
    const { lake, sql } = await scratchLake(options);
    const results = [];
    for await (const { text, cursor } of lake.statements(
      readFileSync('examples/tour.sql', 'utf8'),
    )) {
      const { columns, rows, version } = await cursor.result();
      // These tell of files and times, which differ from run to run.
      results.push({
        text,
        columns,
        version,
        rows: /^(DESCRIBE|EXPLAIN|%fs)/.test(text) ? undefined : rows,
      });
    }
    return {
      results,
      engines: (await sql('DESCRIBE HISTORY passages')).map(
        ({ engineInfo }) => engineInfo.split('/')[0],
      ),
    };
  };
  const [near, far] = [await tour({}), await tour({ remote: remoteAt() })];
  expect(far.results).toEqual(near.results);
  expect(far.engines).toEqual([SPARK, SPARK, SPARK]);
});

test('the two take turns on one table, through SQL and DeltaTable', async () => {
  const { near, far, values, writers, locationOf } = await bothWays(
    "CREATE TABLE stock (id INT, price DECIMAL(10,2), note STRING); INSERT INTO stock VALUES (1, 1, 'a'), (2, 2, 'b')",
  );
  const table = await far.table('stock');
  const merged = await table
    .merge(
      [
        { id: 2, price: '2.50' },
        { id: 3, price: 19.99 },
      ],
      { on: 't.id = s.id -- the key', params: { mark: "'\\" }, userMetadata: 'nightly' },
    )
    .whenMatchedUpdate({ price: 's.price', note: 'upper(t.note) || :mark' })
    .whenNotMatchedInsertAll('s.id > 0')
    .execute();
  expect(merged).toMatchObject({
    version: 2,
    metrics: { numTargetRowsUpdated: 1, numTargetRowsInserted: 1 },
  });
  await near.sql('UPDATE stock SET price = price * 2 WHERE id = 1');
  expect(
    await far.sql('DELETE FROM stock WHERE default.stock.id = ?', { params: [3] }),
  ).toMatchObject({ version: 4, rows: [{ num_affected_rows: 1n }] });
  await near.sql("INSERT INTO stock VALUES (4, 4, 'd')");
  expect((await table.optimize({ zOrderBy: ['id'] })).version).toBe(6);

  expect(await values('SELECT * FROM stock ORDER BY id')).toEqual([
    [1, '2.00', 'a'],
    [2, '2.50', "B'\\"],
    [4, '4.00', 'd'],
  ]);
  expect(await writers('stock')).toEqual(['Silt', 'Silt', SPARK, 'Silt', SPARK, 'Silt', SPARK]);
  expect((await table.history()).map(({ userMetadata }) => userMetadata).filter(Boolean)).toEqual([
    'nightly',
  ]);
  expect(
    readdirSync(await locationOf('stock')).filter((name) => name.startsWith('merge-source')),
  ).toEqual([]);
});

test('names, views, parameters, types and error codes are the same', async () => {
  const { near, far } = await bothWays(`
    CREATE SCHEMA sales;
    CREATE TABLE sales.orders (id INT NOT NULL, city STRING) TBLPROPERTIES (delta.enableChangeDataFeed = true);
    INSERT INTO sales.orders VALUES (1, 'Oslo'); INSERT INTO sales.orders VALUES (2, 'Lima');
    USE sales; CREATE VIEW named (n, place) AS SELECT * FROM orders;
    ALTER TABLE orders ADD COLUMN later INT`);
  const session =
    "USE sales; SET TIME ZONE 'Asia/Tokyo'; CREATE TEMP VIEW late AS SELECT * FROM named WHERE n > 1";
  await Promise.all([near.sql(session), far.sql(session)]);
  const params = {
    text: "it's \\ ${x}",
    minus: -5,
    big: 2n ** 62n,
    half: 0.5,
    nan: NaN,
    bytes: new Uint8Array([0, 255]),
    at: new Date(86_400_001),
    list: [1, null],
    record: { a: 'b' },
    table: 'sales.orders',
    v: 1,
  };
  for (const query of [
    `WITH orders AS (SELECT orders.id + 10 AS id FROM orders) SELECT o.n, late.place, sales.orders.city
     FROM (SELECT id AS n FROM orders) AS o, late JOIN sales.orders ON late.n = orders.id ORDER BY 1`,
    'SELECT id FROM IDENTIFIER(:table) VERSION AS OF :v UNION ALL SELECT count(*) FROM (TABLE orders) ORDER BY 1',
    "SELECT id, _change_type FROM table_changes('orders', 2, 2)",
    'SELECT :text AS a, 1-:minus AS b, :big AS c, :half AS d, :nan AS e, :bytes AS f, CAST(:at AS STRING) AS g, :list AS h, :record AS i',
    `SELECT 1Y AS x, 1.1F AS x, 12345678901234567890.123 AS d, DATE'0001-01-01' AS day, TIMESTAMP'2024-01-01 00:00:00.000001' AS t,
       TIMESTAMP_NTZ'9999-12-31 00:00:00' AS n, NULL AS nothing, map(1, array('a')) AS m, INTERVAL '1-2' YEAR TO MONTH AS i,
       named_struct('v', array(parse_json('{"a":[1,"b"]}')), 'i', INTERVAL 90 MINUTE) AS s, parse_json('"text"') AS v`,
    'SELECT id, array(id) AS list FROM range(0)',
  ]) {
    expect(await far.sql(query, { params }), query).toEqual(await near.sql(query, { params }));
  }
  const file = path.join(scratchFolder(), 'saved.parquet');
  for await (const { cursor } of far.statements('SELECT 1 AS a, 2 AS a, INTERVAL 1 DAY AS i'))
    await cursor.writeParquet(file);
  expect((await near.sql(`SELECT * FROM parquet.\`${file}\``)).rows).toEqual([
    { a: 1, a_1: 2, i: "INTERVAL '1' DAY" },
  ]);
  expect((await far.sql('DELETE FROM orders WHERE id IN (SELECT n FROM late)')).rows).toEqual([
    { num_affected_rows: 1n },
  ]);
  const arrow = (lake) => lake.query('SELECT id, 1.5 AS d FROM range(3) ORDER BY id').toArrow();
  expect(String((await arrow(far)).schema)).toBe(String((await arrow(near)).schema));
  for (const query of [
    'SELECT nope FROM range(1)',
    'SELECT * FROM missing',
    'SELECT 1 / id FROM range(1)',
    "INSERT INTO orders VALUES (NULL, 'x', 1)",
  ]) {
    expect((await failure(far.sql(query))).code, query).toBe((await failure(near.sql(query))).code);
  }
  expect((await far.sql('SELECT spark_partition_id() AS p FROM range(1)')).rows).toHaveLength(1);
});

test('rows stream, and work can be abandoned or cancelled', async () => {
  const { far } = await bothWays('SELECT 1');
  let [batches, sum] = [0, 0n];
  for await (const rows of far.stream('SELECT id FROM range(50000)')) {
    batches++;
    for (const { id } of rows) sum += id;
  }
  expect([batches > 1, sum]).toEqual([true, 1_249_975_000n]);
  for await (const rows of far.stream('SELECT id FROM range(0, 100000000, 1, 1000)'))
    if (rows.length > 0) break;

  const controller = new AbortController();
  const endless = far.sql('SELECT sum(id % 7) FROM range(1000000000000)', {
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
  expect((await failure(endless)).code).toBe('OPERATION_CANCELED');
  // Both executors were busy with it, so this runs only if the cluster has stopped.
  expect((await far.sql('SELECT count(*) AS n FROM range(10)')).rows).toEqual([{ n: 10n }]);
});

test.each(['at once', 'after the commit'])(
  'a connection that drops %s gives a clear error, and never a doubled write',
  async (when) => {
    let sent = 0;
    const port = await relay(createServer, async (bytes, client, upstream) => {
      if (!bytes.includes('INSERT INTO') || ++sent > 1) return;
      // The cluster gets the statement and goes on, but its answer is lost.
      upstream.unpipe(client);
      do await setTimeout(100);
      while (when !== 'at once' && (await values('SELECT * FROM t')).length === 0);
      client.destroy();
    });
    const { far, values } = await bothWays('CREATE TABLE t (id INT)', remoteAt(port));
    const insert = () => far.sql('INSERT INTO t VALUES (1)', { appId: 'job', version: 1 });
    expect(await failure(insert())).toMatchObject({
      code: 'DELTA_COMMIT_STATE_UNKNOWN',
      message: expect.stringContaining('after version 0'),
    });
    expect(sent).toBe(1);
    await insert();
    expect((await far.sql('SELECT * FROM t')).rows).toEqual([{ id: 1 }]);
  },
);

test('a cluster that has another table at the path is not used', async () => {
  const { far, near, locationOf } = await bothWays('CREATE TABLE t (id INT)');
  const log = path.join(await locationOf('t'), '_delta_log');
  await near.sql('SELECT * FROM t');
  // Silt's storage shows the table as it was, while the folder gets another id.
  const { storage } = near.caller.session.warehouse.environment;
  const first = path.join(log, `${'0'.repeat(20)}.json`);
  const original = readFileSync(first);
  const { id } = commitActions(path.dirname(log), 0).find(({ metaData }) => metaData).metaData;
  writeFileSync(first, original.toString().replace(id, '00000000-0000-0000-0000-000000000000'));
  rmSync(first.replace('.json', '.crc'), { force: true });
  const provider = Object.assign(Object.create(storage), {
    get: async (location, range) => (location === first ? original : storage.get(location, range)),
  });
  const apart = await Lakehouse.open(near.caller.session.warehouse.location, {
    remote: remoteAt(),
    storage: { provider },
  });
  onTestFinished(() => apart.close());
  expect(await failure(apart.sql('INSERT INTO t VALUES (1)'))).toMatchObject({
    code: 'REMOTE_TABLE_MISMATCH',
    message: expect.stringContaining(id),
  });
  expect((await far.sql('DESCRIBE HISTORY t')).rows).toHaveLength(1);
});

/** Silt's side of the cluster's FolderBucket. */
function folderBucket(root) {
  const disk = new LocalStorage();
  const inward = (value) =>
    Array.isArray(value)
      ? value.map(inward)
      : typeof value === 'string'
        ? value.replace(root, '')
        : value;
  const outward = (value) =>
    Array.isArray(value)
      ? value.map(outward)
      : value?.location
        ? { ...value, location: root + value.location }
        : value;
  return new Proxy(disk, {
    get: (_, name) =>
      typeof disk[name] === 'function'
        ? async (...args) => outward(await disk[name](...args.map(inward)))
        : disk[name],
  });
}

test('a remote write to S3 needs a log store that is known to be safe', async () => {
  const folder = scratchFolder();
  const open = async (root, remote?) => {
    const storage = { provider: folderBucket(root) };
    const lake = await Lakehouse.open(root + folder, { storage, remote });
    onTestFinished(() => lake.close());
    return lake;
  };
  const near = await open('s3://lake');
  await near.sql('CREATE TABLE t (id INT)');
  const vouched = `${remoteAt()};safe_log_store=ConditionalLogStore`;

  // The cluster has that store for s3://, and Delta's own for s3a://.
  const [unvouched, usual] = [
    await open('s3://lake', remoteAt()),
    await open('s3a://lake', vouched),
  ];
  for (const [lake, sql] of [
    [unvouched, 'INSERT INTO t VALUES (1)'],
    [usual, 'CREATE TABLE u AS SELECT 1 AS id'],
    [usual, 'SET spark.delta.logStore.s3a.impl = ConditionalLogStore; DELETE FROM t'],
  ] as const)
    expect((await failure(lake.sql(sql))).code, sql).toBe('REMOTE_UNSAFE_LOG_STORE');

  const far = await open('s3://lake', vouched);
  await near.sql('INSERT INTO t VALUES (1)');
  expect((await far.sql('INSERT INTO t SELECT id + 1 FROM t')).version).toBe(2);
  expect((await near.sql('SELECT id FROM t ORDER BY id')).rows).toEqual([{ id: 1 }, { id: 2 }]);
  expect((await near.sql('DESCRIBE HISTORY t')).rows[0].engineInfo).toContain(SPARK);
});

test('the command connects over TLS, and a refused token is not shown', async () => {
  const folder = scratchFolder();
  const [key, cert] = [path.join(folder, 'key.pem'), path.join(folder, 'cert.pem')];
  execFileSync(
    'openssl',
    [
      'req',
      '-x509',
      '-newkey',
      'rsa:2048',
      '-nodes',
      '-subj',
      '/CN=localhost',
      '-addext',
      'subjectAltName=DNS:localhost',
      '-keyout',
      key,
      '-out',
      cert,
    ],
    { stdio: 'ignore' },
  );
  const port = await relay((handler) =>
    createTlsServer(
      { key: readFileSync(key), cert: readFileSync(cert), ALPNProtocols: ['h2'] },
      handler,
    ),
  );
  const remote = `sc://localhost:${port}/;use_ssl=true;token=${SPARK_TOKEN}`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [
      CLI,
      'sql',
      '-w',
      folder,
      '--remote',
      remote,
      '-f',
      'csv',
      '-e',
      'SELECT spark_partition_id() AS p',
    ],
    {
      env: { ...process.env, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: cert },
    },
  );
  expect(stdout.split(/\s+/, 2)).toEqual(['p', '0']);
  expect((await failure((await scratchLake({ remote })).sql('SELECT 1'))).message).toMatch(
    /certificate/,
  );

  const error = await failure(
    (await scratchLake({ remote: `${remoteAt()}-wrong` })).sql('SELECT 1'),
  );
  expect(error.code).toBe('REMOTE_ACCESS_DENIED');
  expect(inspect(error, { depth: null })).not.toContain(SPARK_TOKEN);
});
