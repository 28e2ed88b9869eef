import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, silt } from '../support/cli.js';
import { scratchFolder, scratchLake } from '../support/lake.js';

test('the tour runs, twice, and shows what it says', async () => {
  const warehouse = scratchFolder();
  await silt(warehouse, ['sql', 'examples/tour.sql']);
  const { stdout, stderr, code } = await silt(warehouse, ['sql', 'examples/tour.sql']);
  expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
  expect(stdout.match(/│ part-\S+\.parquet /g)).toHaveLength(6);
  expect(stdout).toMatch(/│ Skerry Point │ +31 │ +36 │/);
  expect(stdout).toMatch(/partitions.*1 (of|\/) 3/i);
  expect(stdout).toMatch(/│ North Stack +│ +2009 │/);
});

test('machine formats carry the last result, with nothing lost', async () => {
  const script = `SELECT 0; SELECT 9007199254740993 AS big, 1.50 AS d, map(1, X'FF') AS m, 'a,"b"' AS s, '' AS e, NULL AS n`;
  const output = async (format) =>
    (await silt(scratchFolder(), ['sql', '--format', format], script)).stdout;
  const json =
    '{"big":9007199254740993,"d":"1.50","m":{"1":"/w=="},"s":"a,\\"b\\"","e":"","n":null}';
  expect(await Promise.all(['json', 'jsonl', 'csv'].map(output))).toEqual([
    `[\n${json}\n]\n`,
    `${json}\n`,
    'big,d,m,s,e,n\n9007199254740993,1.50,"{""1"":""/w==""}","a,""b""","",\n',
  ]);
});

test("users' text stays text in a terminal and a spreadsheet", async () => {
  const args = ['sql', '-e', "SELECT '\\u001b[2J' AS a, '=1+1' AS b, '-5' AS c, '日本' AS d"];
  const [table, csv, raw] = await Promise.all(
    [[], ['-f', 'csv'], ['-f', 'csv', '--raw-csv']].map((more) =>
      silt(scratchFolder(), [...args, ...more]),
    ),
  );
  expect(table.stdout.split('\n').slice(1, 4)).toEqual([
    '│ a         │ b    │ c  │ d    │',
    '├───────────┼──────┼────┼──────┤',
    '│ \\u001b[2J │ =1+1 │ -5 │ 日本 │',
  ]);
  expect(csv.stdout).toContain(",'=1+1,-5,");
  expect(csv.stderr).toContain('--raw-csv');
  expect(raw.stdout).toContain(',=1+1,-5,');
});

test('a failure gives its place, exits non-zero and stops the script', async () => {
  const { folder, sql } = await scratchLake();
  const result = await silt(
    folder,
    ['sql'],
    'CREATE TABLE t (id INT);\nSELECT idd FROM t;\nDROP TABLE t',
  );
  expect(result).toEqual({
    code: 1,
    stdout: '',
    stderr:
      '[UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no column named idd. Did you mean id?\nat line 2, column 8:\n  SELECT idd FROM t;\n         ^\n',
  });
  expect(await sql('SHOW TABLES')).toHaveLength(1);
});

test('a script runs to its end after its reader has left', async () => {
  const { folder, sql } = await scratchLake();
  const script = 'SELECT id FROM range(100000); SELECT 1; CREATE TABLE t (id INT)';
  const child = spawn(process.execPath, [CLI, 'sql', '-w', folder, '-e', script]);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(await sql('SHOW TABLES')).toHaveLength(1);
});

test('a script may start with a byte order mark, but must be UTF-8', async () => {
  const script = "SELECT 'é' AS letter";
  const [marked, latin] = await Promise.all(
    [`\ufeff${script}`, Buffer.from(script, 'latin1')].map((input) =>
      silt(scratchFolder(), ['sql', '-f', 'csv'], input),
    ),
  );
  expect(marked.stdout).toBe('letter\né\n');
  expect(latin).toMatchObject({ code: 1, stderr: expect.stringContaining('not UTF-8') });
});

test('--output saves the last result, and a failure leaves an older file alone', async () => {
  const { folder, values } = await scratchLake();
  const [parquet, csv] = ['out.parquet', 'out.csv'].map((name) => path.join(folder, name));
  await silt(folder, [
    'sql',
    '-e',
    'SELECT id, :word AS word FROM range(2)',
    '-p',
    "word=it's",
    '-o',
    parquet,
  ]);
  expect(await values(`SELECT * FROM parquet.\`${parquet}\``)).toEqual([
    [0n, "it's"],
    [1n, "it's"],
  ]);
  writeFileSync(csv, 'older');
  expect(
    (await silt(folder, ['sql', '-e', 'SELECT CAST(3000000000 AS INT)', '-o', csv])).code,
  ).toBe(1);
  expect(readFileSync(csv, 'utf8')).toBe('older');
});

test('log and types describe a table by name or by path', async () => {
  const { folder, sql, locationOf } = await scratchLake();
  await sql(
    "CREATE TABLE river_levels (id BIGINT NOT NULL COMMENT 'The gauge', tags ARRAY<STRING>); INSERT INTO river_levels VALUES (7, NULL)",
  );
  const [first, latest, types] = await Promise.all(
    [
      ['log', 'river_levels', '0'],
      ['log', await locationOf('river_levels')],
      ['types', 'river_levels'],
    ].map((args) => silt(folder, args)),
  );
  expect(first.stdout).toContain('columns: id bigint not null, tags array<string>');
  expect(latest.stdout).toMatch(/^Version 1\ncommitInfo +WRITE[^]*\nadd +part-[^]*min: \{"id":7\}/);
  expect(types.stdout).toBe(
    'export interface RiverLevels {\n  /** The gauge */\n  id: bigint;\n  tags: Array<string | null> | null;\n}\n',
  );
});

test('the command rewrites a file whose pages are large enough to be freed early', async () => {
  const script = `CREATE TABLE t AS SELECT id FROM range(50000); DELETE FROM t WHERE id = 7; SELECT sum(id) AS total FROM t`;
  const { stdout } = await silt(scratchFolder(), ['sql', '--format', 'csv'], script);
  expect(stdout).toBe('total\n1249974993\n');
});
