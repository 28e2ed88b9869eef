import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { CLI } from '../support/cli.js';
import { launchChromium, loaded } from '../support/browser.js';

const MARKUP = '<img src=x onerror=document.title=1>';
const ORDERS = '/browse/hive_metastore/shop/orders';

let browser, lake, folder, reader, writer;

async function startCommand(...args) {
  const child = spawn(process.execPath, [CLI, 'ui', ...args], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [line] = await once(child.stdout, 'data');
  const stop = async () => (child.kill('SIGINT'), (await once(child, 'exit'))[0]);
  return { url: String(line).trim(), stop };
}

beforeAll(async () => {
  folder = mkdtempSync(`${tmpdir()}/silt-test-`);
  lake = await Lakehouse.open(folder);
  await lake.sql(`CREATE SCHEMA shop;
    CREATE TABLE shop.arrivals AS SELECT id, if(id % 2 = 0, 'north', 'south') AS region FROM range(40);
    CREATE TABLE shop.orders (id BIGINT NOT NULL COMMENT 'Order number', region STRING, address STRUCT<city: STRING>) PARTITIONED BY (region)
      TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2');
    INSERT INTO shop.orders SELECT *, struct('Oslo') FROM shop.arrivals WHERE id < 20;
    INSERT INTO shop.orders SELECT *, struct('Lima') FROM shop.arrivals WHERE id >= 20;
    DELETE FROM shop.orders WHERE id = 4;
    ALTER TABLE shop.orders ADD COLUMN note STRING;
    ALTER TABLE shop.orders ADD CONSTRAINT known CHECK (id >= 0);
    CREATE TABLE shop.totals AS SELECT region, count(*) AS orders FROM shop.orders GROUP BY region;
    CREATE VIEW shop.northern AS SELECT id FROM shop.orders WHERE region = 'north';
    CREATE TABLE odd (\`${MARKUP}\` STRING COMMENT '${MARKUP}') COMMENT '${MARKUP}' TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
    INSERT INTO odd VALUES ('${MARKUP}'), ('=1+1')`);
  [browser, reader, writer] = await Promise.all([
    launchChromium(),
    startCommand(folder),
    startCommand(folder, '--write'),
  ]);
});

afterAll(async () => {
  await Promise.all([browser?.close(), reader?.stop(), writer?.stop(), lake?.close()]);
  rmSync(folder, { recursive: true, force: true });
});

/** A page that fails its test if it throws, breaks its content policy or asks another origin for anything. */
async function open(path, server = reader, options = {}) {
  const page = await browser.newPage({
    permissions: ['clipboard-read', 'clipboard-write'],
    ...options,
  });
  const { origin, hash } = new URL(server.url);
  const faults = [];
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    'request',
    (request) => new URL(request.url()).origin === origin || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(origin + path + hash);
  await loaded(page);
  return page;
}

const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const textOf = (locator) =>
  eventually(async () => (await locator.innerText()).replace(/\s+/g, ' '));
const card = (page, name) => page.getByRole('region', { name, exact: true });
const click = (scope, role, name) => scope.getByRole(role, { name, exact: true }).click();
const editorWith = (sql, server?) => open(`/sql?q=${encodeURIComponent(sql)}`, server);
const countOf = async (table) =>
  Number((await lake.sql(`SELECT count(*) AS n FROM ${table}`)).rows[0].n);

async function run(page, sql) {
  await page.getByRole('textbox', { name: 'SQL' }).press('ControlOrMeta+a');
  await page.keyboard.press('Delete');
  await page.keyboard.insertText(sql);
  await page.keyboard.press('ControlOrMeta+Enter');
}

async function download(page) {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    click(page, 'button', 'Download CSV'),
  ]);
  return readFileSync(await file.path(), 'utf8');
}

describe('views', () => {
  test('the keyboard finds a table, whose overview has its schema, rules and details', async () => {
    const page = await open('/');
    await textOf(page.locator('main')).toMatch(/orders 39 /);
    await page.keyboard.press('/');
    await page.keyboard.type('shop ord');
    await eventually(() => page.locator('.tree a span').allTextContents()).toEqual(['orders']);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await textOf(card(page, 'Schema')).toContain(
      'id bigint NOT NULL Order number region string Partition address struct city string',
    );
    await textOf(card(page, 'Constraints')).toContain('known id >= 0');
    await textOf(card(page, 'Details')).toMatch(
      /Delta, managed .*Publishing Live.*deletionVectors/,
    );
    await click(page, 'button', 'Copy location');
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(
      `file:${folder}/shop.db/orders`,
    );
    expect(new URL(page.url()).pathname).toBe(ORDERS);
  });

  test('rows and statistics at any version, each with its own URL', async () => {
    const page = await open(`${ORDERS}/data`);
    await textOf(card(page, 'Sample rows')).toContain('39 rows');
    await page.getByLabel('Version').fill('1');
    await page.keyboard.press('Enter');
    await textOf(card(page, 'Sample rows')).toContain('20 rows');
    await click(page, 'link', 'Statistics');
    await page.reload();
    await textOf(card(page, 'Column statistics')).toContain('id bigint 0 19 0');
    await click(page, 'button', 'Scan all rows');
    await textOf(card(page, 'Column statistics')).toContain('region string north south 2 0');
    await page.goBack();
    await page.goBack();
    await textOf(card(page, 'Sample rows')).toContain('20 rows');
  });

  test('history leads to a commit, its JSON and its changes', async () => {
    const page = await open(`${ORDERS}/history`);
    await textOf(card(page, 'Rows and size')).toContain('39 rows');
    expect(await page.locator('canvas').count()).toBe(2);
    await textOf(card(page, 'Commits')).toMatch(
      /3 DELETE 1 deleted rows.* 2 WRITE Checkpoint 20 output rows/,
    );
    await page.getByRole('link', { name: /DELETE/ }).click();
    await page.locator('summary', { hasText: /^add/ }).click();
    await textOf(card(page, 'Actions')).toContain('"cardinality": 1');
    await click(page, 'link', 'Changes');
    await textOf(card(page, 'Changed rows')).toMatch(/1 row .* delete 4 north/);
    await page.getByLabel('To version').fill('4');
    await page.keyboard.press('Enter');
    await textOf(card(page, 'Schema')).toContain('note Added');
  });

  test('files show their ranges, and which of them a predicate skips', async () => {
    const page = await open(`${ORDERS}/files`);
    await textOf(page.locator('.figures')).toMatch(
      /Live files 4 .* Partitions 2 Deletion vectors 1 ?hide 1 row/,
    );
    await page.getByLabel('Range of').selectOption('id');
    await page.getByLabel('Predicate').fill("id > 25 AND region = 'south'");
    await textOf(card(page, 'Files')).toMatch(
      /Reads 1 of 4 files.*2 skipped by partition, 1 by statistics.* Read \S+ region = south .* 21 39$/,
    );
    await page.getByLabel('Predicate').fill('idd > 1');
    await textOf(page.getByRole('alert')).toContain('no column named idd');
    await page.getByLabel('Predicate').fill('');
    await textOf(card(page, 'Files')).toContain('Range of id');
    await click(page, 'button', 'By partition');
    await click(page, 'link', 'region = north');
    await eventually(() => card(page, 'Files').locator('tbody tr').count()).toBe(2);
    await click(page, 'button', 'Removed');
    await textOf(card(page, 'Files')).toContain('No removed files');
  });

  test('lineage is a graph of links, and a view shows its definition', async () => {
    const page = await open(`${ORDERS}/lineage`);
    const leftOf = async (name) =>
      (await card(page, 'Lineage').getByRole('link', { name }).boundingBox()).x;
    expect(await leftOf('arrivals')).toBeLessThan(await leftOf('orders'));
    expect(await leftOf('orders')).toBeLessThan(await leftOf('totals'));
    await card(page, 'Lineage').getByRole('link', { name: 'totals' }).click();
    await textOf(page.locator('h1')).toBe('totals');
    await click(page, 'link', 'northern');
    await textOf(card(page, 'Definition')).toContain("WHERE region = 'north'");
  });

  test('the editor highlights, completes, marks errors, explains and cancels', async () => {
    const page = await editorWith('SELECT id FROM shop.orders WHERE ');
    expect(await page.locator('.sql-keyword').allTextContents()).toEqual([
      'SELECT',
      'FROM',
      'WHERE',
    ]);
    await page.keyboard.type('regi');
    await page.getByRole('option', { name: /^region/ }).click();
    await page.keyboard.type(" = 'south'");
    await click(page, 'button', 'Plan');
    await textOf(card(page, 'Plan')).toContain('Files read: 2 of 4');
    await run(page, 'SELECT id,\n  regoin FROM shop.orders');
    await textOf(page.locator('.cm-lintRange-error')).toBe('regoin');
    // More than the engine has threads for: the last could not run unless those before had stopped.
    for (let round = 0; round < 5; round++) {
      await Promise.all([
        page.waitForRequest('**/api/run'),
        run(page, 'SELECT max(hash(id)) FROM range(1000000000000)'),
      ]);
      await page.waitForTimeout(200);
      await click(page, 'button', 'Cancel');
      await textOf(card(page, 'Result')).toContain('Cancelled');
    }
    await run(page, 'SELECT 6 * 7');
    await textOf(page.getByRole('gridcell')).toBe('42');
  });

  test('the grid draws a bounded result a screen at a time, and the download has all of it', async () => {
    const page = await editorWith('SELECT id FROM range(20000)');
    await click(page, 'button', 'Run');
    await textOf(card(page, 'Result')).toContain('First 10,000 rows');
    await page.getByRole('gridcell').first().click();
    await page.keyboard.press('End');
    await textOf(page.getByRole('gridcell', { selected: true })).toBe('9999');
    expect(await page.getByRole('row').count()).toBeLessThan(60);
    expect((await download(page)).trim().split('\n')).toHaveLength(20_001);
  });

  test('a narrow, dark screen fits every view, and the theme can be chosen', async () => {
    const page = await open('/', reader, {
      viewport: { width: 380, height: 700 },
      colorScheme: 'dark',
    });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await click(page, 'button', 'Menu');
    expect(await background()).toBe('rgb(20, 22, 23)');
    await click(page, 'button', 'Use the light theme');
    for (const view of [
      'overview',
      'data',
      'statistics',
      'history',
      'history/3',
      'compare',
      'files',
      'lineage',
    ]) {
      await page.goto(new URL(`${ORDERS}/${view}`, reader.url).href);
      await loaded(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBe(380);
    }
    expect(await background()).toBe('rgb(250, 249, 247)');
  });

  test('says what is missing, and when the server has stopped', async () => {
    const single = await startCommand(`${folder}/shop.db/totals`);
    const page = await open('/', single);
    await textOf(page.locator('h1')).toBe('totals');
    await page.goto(new URL(ORDERS, single.url).href);
    await textOf(page.getByRole('alert')).toContain('no table or view named');
    expect(await single.stop()).toBe(0);
    await click(page.getByRole('alert'), 'button', 'Try again');
    await textOf(page.getByRole('alert')).toContain('Is silt ui still running?');
  });
});

describe('changes', () => {
  const apply = async (page) => {
    await click(page.getByRole('dialog'), 'button', 'Apply');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  };

  test('upload, DELETE, RESTORE, OPTIMIZE and VACUUM, each after a preview', async () => {
    const page = await open('/upload', writer);
    const dialog = page.getByRole('dialog');
    for (const [button, rows] of [
      ['Create table', 2],
      ['Append rows', 4],
    ]) {
      await click(page, 'link', 'Upload a file');
      await page.getByLabel('File', { exact: true }).setInputFiles({
        name: 'Stores.csv',
        mimeType: 'text/csv',
        buffer: Buffer.from('id,city\n1,Oslo\n2,Lima\n'),
      });
      await textOf(card(page, 'Preview')).toContain('Lima');
      await click(page, 'button', button);
      await textOf(card(page, 'Sample rows')).toContain(`${rows} rows`);
    }
    await click(page, 'link', 'SQL editor');
    await run(page, 'DELETE FROM stores WHERE id = 1');
    await textOf(dialog).toContain('Rows affected 2');
    await page.keyboard.press('Escape');
    expect(await countOf('stores')).toBe(4);
    await click(page, 'button', 'Run');
    await apply(page);
    await eventually(() => countOf('stores')).toBe(2);

    await page.goto(new URL('/browse/hive_metastore/default/stores/history/1', writer.url).href);
    await click(page, 'button', 'Restore');
    await textOf(dialog).toMatch(/Rows now 2 .* Rows after 4/);
    await apply(page);
    expect(await countOf('stores')).toBe(4);

    await lake.sql(
      "ALTER TABLE stores SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours')",
    );
    await click(page, 'link', 'Files');
    await click(page, 'button', 'Optimize');
    await apply(page);
    await textOf(page.locator('.figures')).toContain('Live files 1');
    await textOf(card(page, 'Advice')).toContain('VACUUM would free');
    await click(page, 'button', 'Vacuum');
    await textOf(dialog).toContain('Files to delete 4');
    await apply(page);
    await textOf(card(page, 'Advice')).toContain('Nothing to mend');
  });
});

describe('guards', () => {
  test('without the token the page shows nothing, and with it the token leaves the URL', async () => {
    const stranger = await browser.newPage();
    onTestFinished(() => stranger.close());
    await stranger.goto(new URL(ORDERS, reader.url).href);
    await textOf(stranger.locator('body')).toMatch(/^Open the whole URL that silt ui printed/);
    const page = await open(ORDERS);
    expect(page.url()).not.toContain('token');
    const [request] = await Promise.all([
      page.waitForRequest('**/api/query'),
      click(page, 'link', 'Data'),
    ]);
    expect((await request.allHeaders()).referer).toBeFalsy();
  });

  test('another site can neither call the explorer, frame it, nor reach it under its own name', async () => {
    const site = createServer((_, response) => response.end('another site')).listen(0, '127.0.0.1');
    await once(site, 'listening');
    const page = await browser.newPage();
    onTestFinished(() => page.close().then(() => void site.close()));
    const { origin, port, hash } = new URL(writer.url);
    await page.goto(`http://127.0.0.1:${site.address().port}`);
    const posting = page.evaluate(
      ([url, token]) =>
        fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: '{}' }),
      [`${origin}/api/about`, hash.slice(7)],
    );
    await expect(posting).rejects.toThrow('Failed to fetch');
    await page.setContent(`<iframe src="${writer.url}"></iframe>`);
    expect(page.frames()[1].url()).toMatch(/^chrome-error:/);
    // Browsers take every name under .localhost to be this machine.
    expect((await page.goto(`http://other.localhost:${port}/`)).status()).toBe(403);
  });

  test('read-only offers no change and refuses one, and no file is within reach', async () => {
    const page = await open(`${ORDERS}/files`);
    expect(
      await page
        .getByRole('button', { name: /Optimize|Vacuum/ })
        .or(page.getByRole('link', { name: /Upload/ }))
        .count(),
    ).toBe(0);
    await click(page, 'link', 'SQL editor');
    await run(page, 'DELETE FROM shop.orders');
    await textOf(page.getByRole('alert')).toContain('READ_ONLY');
    expect(await countOf('shop.orders')).toBe(39);
    writeFileSync(`${folder}/private.csv`, 'id\n7\n');
    await run(page, `SELECT * FROM csv.\`${folder}/private.csv\``);
    await textOf(page.getByRole('alert')).toContain('PATH_NOT_SERVED');
  });

  test('names and values stay text in the page and in a download', async () => {
    const page = await open('/browse/hive_metastore/default/odd');
    for (const tab of ['Overview', 'Statistics', 'Files', 'Compare', 'Data']) {
      await click(page, 'link', tab);
      await eventually(() => page.locator('main').textContent()).toContain(MARKUP);
      await loaded(page);
      expect(await page.locator('main img').count(), tab).toBe(0);
    }
    expect(await download(page)).toBe(`\ufeff${MARKUP}\n${MARKUP}\n'=1+1\n`);
  });
});
