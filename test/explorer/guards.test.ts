import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startExplorer } from '../../src/explorer/server.js';
import { FencedStorage } from '../../src/storage/fenced.js';
import { LocalStorage } from '../../src/storage/local.js';
import { named, serve } from '../support/explorer.js';
import { failure, scratchFolder, scratchLake } from '../support/lake.js';

const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => [name, statSync(`${folder}/${name}`).mtimeMs]);

async function warehouse() {
  const scratch = await scratchLake();
  await scratch.sql(
    'CREATE TABLE t AS SELECT id FROM range(3); INSERT INTO t VALUES (3); CREATE TABLE other AS SELECT 1 AS id',
  );
  return scratch;
}

describe('HTTP', () => {
  test('listens on loopback, and needs the token for every call', async () => {
    const { folder } = await warehouse();
    const [{ url, token, send }, second] = [await serve(folder), await serve(folder)];
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
    for (const authorization of ['', 'Bearer ', `Bearer ${second.token}`, token])
      for (const path of ['/api/about', '/api/run', '/api/upload', `/api/about?token=${token}`])
        expect((await send(path, { body: '{}', headers: { authorization } })).status).toBe(401);
    expect((await send('/api/about', { body: '{}' })).status).toBe(200);
  });

  test('checks Host and Origin, even with the token', async () => {
    const { origin, send } = await serve((await warehouse()).folder);
    const codeWith = async (headers) =>
      (await send('/api/about', { body: '{}', headers })).body.code;
    for (const host of ['example.test', 'localhost.example.test', '127.0.0.1.example.test:80']) {
      expect(await codeWith({ host })).toBe('HOST_NOT_ALLOWED');
      expect((await send('/', { method: 'GET', headers: { host } })).status).toBe(403);
    }
    for (const other of ['http://example.test', 'null', 'http://127.0.0.1:1'])
      expect(await codeWith({ origin: other })).toBe('ORIGIN_NOT_ALLOWED');
    expect(await codeWith({ origin })).toBeUndefined();
  });

  test('serves a page with no data in it, under a strict policy, and no other file', async () => {
    const { folder } = await warehouse();
    const { send, token } = await serve(folder);
    const { headers, body } = await send('/sql', { method: 'GET' });
    expect(headers['content-security-policy']).toMatch(
      /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    expect(headers['content-security-policy']).not.toContain('unsafe');
    expect(headers).toMatchObject({
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    });
    for (const secret of [token, folder]) expect(body).not.toContain(secret);
    expect((await send('/assets/..%2Fcli.js', { method: 'GET' })).status).toBe(404);
  });

  test('names what is wrong with a request, a port or a target', async () => {
    const { folder } = await warehouse();
    const { send, call, origin } = await serve(folder);
    expect((await send('/api/run', { body: '{' })).body.code).toBe('INVALID_REQUEST');
    expect((await call('files', { table: named('t'), offset: 0, limit: 501 })).message).toMatch(
      /^limit: .*500/,
    );
    expect((await call('files', { table: named('t'), offset: '0; --', limit: 5 })).code).toBe(
      'INVALID_REQUEST',
    );
    expect((await call('run', { sql: ' -- nothing' })).code).toBe('PARSE_EMPTY_STATEMENT');
    expect(
      (await failure(startExplorer({ target: folder, port: Number(new URL(origin).port) }))).code,
    ).toBe('PORT_UNAVAILABLE');
    expect((await failure(startExplorer({ target: `${folder}/absent` }))).code).toBe(
      'PATH_NOT_FOUND',
    );
    expect((await failure(startExplorer({ target: 'absent', warehouse: folder }))).code).toBe(
      'TABLE_OR_VIEW_NOT_FOUND',
    );
  });

  test('bounds requests and results', async () => {
    const { send, call } = await serve((await warehouse()).folder);
    expect(
      (await send('/api/run', { body: '{}', headers: { 'content-length': '2000000' } })).status,
    ).toBe(413);
    const many = await call('query', { sql: 'SELECT id FROM range(1000000000000)' });
    expect([many.rows.length, many.isTruncated]).toEqual([10_000, true]);
    const wide = await call('query', { sql: "SELECT repeat('x', 30000) FROM range(1000)" });
    expect(wide.isTruncated).toBe(true);
    expect(wide.rows[0][0]).toBe(`${'x'.repeat(20_000)}…`);
    expect(JSON.stringify(wide).length).toBeLessThan(9e6);
  });

  test('turns requests away when too many run, and a dropped connection cancels one', async () => {
    const { folder } = await warehouse();
    const storage = new LocalStorage();
    const list = storage.list.bind(storage);
    const { call } = await serve(folder, { environment: { storage } });
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const lists = vi
      .spyOn(storage, 'list')
      .mockImplementation((...args) => held.then(() => list(...args)));
    const controllers = Array.from({ length: 32 }, () => new AbortController());
    const slow = controllers.map((controller) =>
      failure(
        call(
          'query',
          { sql: 'SELECT max(hash(a.id, t.id)) FROM range(1000000000000) a, t' },
          controller.signal,
        ),
      ),
    );
    await vi.waitFor(() => expect(lists).toHaveBeenCalledTimes(32), 10_000);
    expect((await call('about')).code).toBe('TOO_MANY_REQUESTS');
    for (const controller of controllers) controller.abort();
    await Promise.all(slow);
    release();
    await vi.waitFor(
      async () => expect((await call('query', { sql: 'SELECT 1' })).rows).toEqual([['1']]),
      20_000,
    );
  });

  test('keeps formulas as text in a download', async () => {
    const { call } = await serve((await warehouse()).folder);
    expect(await call('download', { sql: "SELECT '=1+1' AS `@a`, -5 AS `1`, 'é' AS c" })).toBe(
      "\ufeff'@a,1,c\n'=1+1,-5,é\n",
    );
  });
});

describe('SQL reaches only the served tables', () => {
  test('no path or URL, however it is spelled, even with changes allowed', async () => {
    const { folder, sql } = await warehouse();
    const outside = scratchFolder();
    const [csv, table] = [`${outside}/private.csv`, `${outside}/table`];
    writeFileSync(csv, 'id\n7\n');
    const site = createServer((_, response) => response.end('id\n7\n')).listen(0, '127.0.0.1');
    onTestFinished(() => void site.close());
    await once(site, 'listening');
    const visited = vi.fn();
    site.on('connection', visited);
    const url = `http://127.0.0.1:${site.address().port}/a`;
    await sql(
      `CREATE TABLE delta.\`${table}\` AS SELECT 7 AS id; CREATE VIEW hidden AS SELECT * FROM csv.\`${csv}\``,
    );
    const before = [contentsOf(outside), contentsOf(folder)];
    const { apply, call } = await serve(folder, { write: true });
    const statements = [
      ...[
        `delta.\`${table}\``,
        `csv.\`${csv}\``,
        `json.\`${csv}\``,
        `parquet.\`${table}\``,
        `csv.\`${url}\``,
        `delta.\`${url}\``,
        'json.`dbfs:/_catalog`',
        `delta.\`${folder}/default.db/t/../../..\``,
        `read_files('${csv}')`,
        `IDENTIFIER('csv.\`${csv}\`')`,
        `table_changes_by_path('${table}', 0)`,
        `table_changes('${table}', 0)`,
        `table_diff('${table}', 0, 0)`,
        'hidden',
      ].map((source) => `SELECT * FROM ${source}`),
      `SELECT (SELECT max(id) FROM delta.\`${table}\`) FROM t`,
      `CREATE TEMP VIEW v AS SELECT * FROM csv.\`${csv}\`; SELECT * FROM v`,
      ...[
        'DESCRIBE',
        'DESCRIBE HISTORY',
        'DESCRIBE DETAIL',
        'DESCRIBE LINEAGE',
        'VACUUM',
        'DELETE FROM',
        'CREATE TABLE c SHALLOW CLONE',
        'CREATE TABLE c LIKE',
      ].map((verb) => `${verb} delta.\`${table}\``),
      `CREATE TABLE c LOCATION '${table}'`,
      `CREATE TABLE c CLONE t LOCATION '${outside}/new'`,
      `CREATE TABLE delta.\`${outside}/new\` AS SELECT 1 AS id`,
      `ALTER TABLE t SET LOCATION '${table}'`,
      `CONVERT TO DELTA parquet.\`${outside}\``,
      `COPY INTO t FROM '${csv}' FILEFORMAT = CSV`,
      `LIST '${outside}'`,
      `%fs ls ${outside}`,
      'CREATE CATALOG c',
    ];
    for (const statement of statements)
      expect((await apply(statement)).code, statement).toMatch(/^(PATH|STATEMENT)_NOT_SERVED$/);
    for (const name of ['query', 'plan', 'download'])
      expect((await call(name, { sql: statements[0] })).code).toBe('PATH_NOT_SERVED');
    expect((await call('overview', { table: ['delta', table] })).code).toBe('INVALID_REQUEST');
    expect(visited).not.toHaveBeenCalled();
    expect([contentsOf(outside), contentsOf(folder)]).toEqual(before);
  });

  test('external tables and shallow clones are served, but not their unlisted sources', async () => {
    const { folder, sql } = await warehouse();
    const outside = scratchFolder();
    await sql(`CREATE TABLE delta.\`${outside}/source\` TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS SELECT * FROM t;
      DELETE FROM delta.\`${outside}/source\` WHERE id = 1;
      CREATE TABLE copy SHALLOW CLONE delta.\`${outside}/source\`;
      CREATE TABLE external LOCATION '${outside}/external' AS SELECT * FROM delta.\`${outside}/source\``);
    const { call } = await serve(folder);
    for (const name of ['copy', 'external'])
      expect((await call('query', { sql: `SELECT sum(id) FROM ${name}` })).rows).toEqual([['5']]);
    expect(
      (await call('lineage', { table: named('external') })).edges.map(({ source }) => source),
    ).toEqual([`file:${outside}/source`]);
  });

  test.each(['name', 'path'])('one table, given by %s, is all there is', async (by) => {
    const { folder, locationOf, values } = await warehouse();
    const { call, apply } = await serve(by === 'name' ? 't' : await locationOf('t'), {
      warehouse: folder,
      write: true,
    });
    expect((await call('about')).onlyTable).toEqual(named('t'));
    expect(await call('children', { parent: ['hive_metastore', 'default'] })).toEqual([
      { name: 't', kind: 'table' },
    ]);
    expect((await apply('SELECT * FROM other')).code).toBe('TABLE_OR_VIEW_NOT_FOUND');
    const before = contentsOf(folder);
    for (const statement of ['DROP TABLE t', 'CREATE TABLE c (id INT)', 'CREATE SCHEMA s'])
      expect((await apply(statement)).code, statement).toBe('TABLE_NOT_SERVED');
    expect(contentsOf(folder)).toEqual(before);
    await apply('DELETE FROM t WHERE id > 0');
    expect(await values('SELECT * FROM t')).toEqual([[0n]]);
  });
});

describe('read-only', () => {
  test('refuses every change, and a script that holds one', async () => {
    const { folder } = await warehouse();
    const before = contentsOf(folder);
    const { apply, call, send } = await serve(folder);
    const changes = [
      'INSERT INTO t VALUES (1)',
      'WITH s AS (SELECT 1) INSERT INTO t SELECT * FROM s',
      'UPDATE t SET id = 1',
      'DELETE FROM t',
      'TRUNCATE TABLE t',
      'MERGE INTO t USING other o ON t.id = o.id WHEN MATCHED THEN DELETE',
      'DROP TABLE t',
      'CREATE TABLE c (id INT)',
      'CREATE VIEW v AS SELECT 1',
      'CREATE SCHEMA s',
      'ALTER TABLE t ADD COLUMN x INT',
      'ALTER TABLE t RENAME TO u',
      'OPTIMIZE t',
      'VACUUM t',
      'RESTORE t VERSION AS OF 0',
      'SELECT 1; BEGIN; DELETE FROM t; COMMIT',
    ];
    for (const statement of changes)
      expect((await apply(statement)).code, statement).toBe('READ_ONLY');
    expect((await send('/api/upload?fileName=a.csv', { body: 'id\n1' })).body.code).toBe(
      'READ_ONLY',
    );
    expect(
      (
        await call('run', {
          sql: 'CREATE TEMP VIEW v AS SELECT * FROM t; VACUUM t DRY RUN; SELECT count(*) FROM v',
        })
      ).result.rows,
    ).toEqual([['4']]);
    expect(contentsOf(folder)).toEqual(before);
  });

  test('with changes allowed, only a confirmed run makes one', async () => {
    const { call } = await serve((await warehouse()).folder, { write: true });
    for (const name of ['query', 'plan', 'download'])
      expect((await call(name, { sql: 'DELETE FROM t; SELECT 1' })).code).toBe('READ_ONLY');
  });

  test('the storage refuses too, whatever gets past the statements', async () => {
    const folder = scratchFolder();
    const [reader, writer] = [false, true].map(
      (writable) => new FencedStorage(new LocalStorage(), writable),
    );
    for (const storage of [reader, writer]) storage.admit(`${folder}/in`);
    const changes = (storage, at) => [
      storage.put(at, Buffer.of(1)),
      storage.putIfAbsent(at, Buffer.of(1)),
      storage.upload(at, at),
      storage.createStagingFolder(at),
      storage.delete([at]),
      storage.deleteFolder(at),
      storage.deleteFolderIfEmpty(at),
    ];
    const codesOf = async (attempts) => [
      ...new Set((await Promise.all(attempts.map(failure))).map(({ code }) => code)),
    ];
    expect(await codesOf(changes(reader, `${folder}/in/a`))).toEqual(['READ_ONLY']);
    for (const at of [`${folder}/inner`, `${folder}/in/../a`])
      expect(
        await codesOf([...changes(writer, at), writer.get(at), writer.head(at), writer.list(at)]),
      ).toEqual(['STORAGE_ACCESS_DENIED']);
  });
});
