import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { failure } from '../support/lake.js';
import { loadingLake } from './support.js';

async function copying(definition = '(id INT, name STRING)') {
  const lake = await loadingLake();
  await lake.sql(`CREATE TABLE t ${definition}`);
  const statement = (clauses = '') =>
    `COPY INTO t FROM '${lake.inbox}' FILEFORMAT = CSV ${clauses}`;
  const copy = async (clauses?) =>
    Number((await lake.sql(statement(clauses)))[0].num_inserted_rows);
  return { ...lake, statement, copy, rows: () => lake.values('SELECT * FROM t ORDER BY 1') };
}

test('each file loads once, unless forced', async () => {
  const { save, copy, rows, sql } = await copying();
  expect(await copy()).toBe(0);
  save('a.csv', 'id,name\n1,007\n');
  expect([await copy(), await copy()]).toEqual([1, 0]);
  save('b.csv', 'NAME;Id\nb;2\n');
  save('c.csv', '3,c\n');
  expect([
    await copy("FILES = ('a.csv', 'b.csv')"),
    await copy("PATTERN = '[ab].csv'"),
    await copy(),
  ]).toEqual([1, 0, 1]);
  expect(await rows()).toEqual([
    [1, '007'],
    [2, 'b'],
    [3, 'c'],
  ]);
  expect(await copy("COPY_OPTIONS ('force' = 'true')")).toBe(3);
  expect(await sql('DESCRIBE HISTORY t LIMIT 1')).toMatchObject([
    { version: 4n, operation: 'COPY INTO' },
  ]);
});

test('racing loads add each row once', async () => {
  const { save, folder, statement, rows } = await copying();
  save('a.csv', 'id,name\n1,a\n');
  const lakes = await Promise.all([1, 2, 3].map(() => Lakehouse.open(folder)));
  await Promise.all(lakes.map((lake) => lake.sql(statement()).finally(() => lake.close())));
  expect(await rows()).toEqual([[1, 'a']]);
});

test('the record outlives the commits and the retention of transactions, at the lowest protocol', async () => {
  const { save, copy, sql, folder, statement, locationOf } = await copying(
    "(id INT) TBLPROPERTIES ('delta.checkpointInterval' = 2, 'delta.setTransactionRetentionDuration' = 'interval 0 seconds')",
  );
  for (let id = 0; id < 300; id++) save(`${id}.csv`, `id\n${id}\n`);
  expect(await copy()).toBe(300);
  await sql('INSERT INTO t VALUES (0)');
  const log = `${await locationOf('t')}/_delta_log`;
  for (const name of readdirSync(log))
    if (/[01]\.json$|\.crc$/.test(name)) rmSync(`${log}/${name}`);
  const later = await Lakehouse.open(folder);
  expect((await later.sql(statement())).rows[0].num_inserted_rows).toBe(0n);
  expect((await later.sql('DESCRIBE DETAIL t')).rows[0].minWriterVersion).toBe(2);
  await later.close();
});

test('a replaced table starts afresh', async () => {
  const { save, copy, sql } = await copying();
  save('a.csv', 'id,name\n1,a\n');
  await copy();
  await sql('CREATE OR REPLACE TABLE t (id INT, name STRING)');
  expect([await copy(), await copy()]).toEqual([1, 0]);
});

const many = (line) => `${line}\n`.repeat(5000);

test.each([
  ['INT', '1', '1.5', /'1.5' of the column v, on line 5002 .* int/],
  ['INT', '1', '3000000000', /'3000000000' of the column v, on line 5002/],
  ['DECIMAL(5,2)', '1', '1.239', /'1.239' .* decimal\(5,2\)/],
  ['DATE', '2024-01-01', '01/02/2024', /line 5002 .* dateFormat/],
  ['DATE', '2024-01-01', '2024-01-01 10:00:00', /line 5002 .* date/],
  ['INT', '1', '1,2', /Line 5002 .* 3 field/],
])('a late misfit for %s loads nothing', async (type, usual, late, message) => {
  const { save, copy, rows } = await copying(`(k STRING, v ${type})`);
  save('a.csv', `k,v\n${many(`x,${usual}`)}y,${late}\n`);
  expect((await failure(copy())).message).toMatch(message);
  expect(await rows()).toEqual([]);
  save('a.csv', `k,v\nx,${usual}\n`);
  expect(await copy()).toBe(1);
});

test.each([
  ['1', '1.5', 'double', 1.5],
  ['1', '007', 'string', '007'],
  ['1.5', '0.12345678901234567891', 'decimal(38,20)', '0.12345678901234567891'],
  ['', '7', 'bigint', 7n],
  ['01/02/2024', '13/02/2024', 'date', '2024-02-13'],
  ['2024-01-01', '5 Jan 2024', 'date', '2024-01-05'],
  ['2024-01-01', '2024-01-01 10:00:00', 'timestamp', '2024-01-01T10:00:00.000000Z'],
])('a new column of %j and a late %j is %s', async (usual, late, type, value) => {
  const { save, copy, query } = await copying('(k STRING)');
  save('a.csv', `k,v\n${many(`x,${usual}`)}y,${late}\n`);
  expect(await copy("COPY_OPTIONS ('mergeSchema' = 'true')")).toBe(5001);
  expect(await query("SELECT v FROM t WHERE k = 'y'")).toEqual({
    columns: [`v ${type}`],
    rows: [[value]],
  });
});

test('a column that the table lacks is refused, and one that the files lack is NULL', async () => {
  const { save, copy, rows } = await copying();
  save('a.csv', 'id,nmae\n1,a\n');
  expect((await failure(copy())).message).toMatch(/nmae.*option mergeSchema/);
  save('a.csv', 'id\n"1,200.0"\n');
  await copy();
  expect(await rows()).toEqual([[1200, null]]);
});

test('a SELECT list shapes the rows', async () => {
  const { save, sql, inbox, rows } = await copying();
  save('a.csv', 'x,5\n');
  await sql(
    `COPY INTO t FROM (SELECT f._c1 + (SELECT count(*) + 1 FROM t) AS id, _metadata.file_name name FROM '${inbox}' f) FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'false')`,
  );
  expect(await rows()).toEqual([[6, 'a.csv']]);
});

test('VALIDATE checks the rules and writes nothing', async () => {
  const { save, statement, values, copy } = await copying(
    '(id INT, CONSTRAINT small CHECK (id < 5))',
  );
  save('a.csv', 'id\n1\n9\n');
  expect(await values(statement('VALIDATE 1 ROWS'))).toEqual([[1]]);
  expect((await failure(values(statement('VALIDATE ALL')))).message).toMatch(/small/);
  save('a.csv', 'id\n1\n');
  await values(statement('VALIDATE'));
  expect(await copy()).toBe(1);
});

test('a missing source is an error', async () => {
  const { sql, inbox, copy } = await copying();
  expect((await failure(sql(`COPY INTO t FROM '${inbox}/typo' FILEFORMAT = CSV`))).code).toBe(
    'PATH_NOT_FOUND',
  );
  expect((await failure(copy("FILES = ('a.csv')"))).code).toBe('PATH_NOT_FOUND');
});

test('a table with no columns takes those of its first load', async () => {
  const { save, copy, query, sql } = await copying('');
  expect(await query('SELECT count(*) AS n FROM t')).toMatchObject({ rows: [[0n]] });
  expect((await failure(sql('INSERT INTO t VALUES (1)'))).code).toMatch(/ARITY/);
  save('a.csv', 'Order id\n1\n');
  await copy();
  expect(await query('SELECT * FROM t')).toEqual({ columns: ['Order id bigint'], rows: [[1n]] });
});
