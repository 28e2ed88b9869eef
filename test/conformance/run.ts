import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { DeltaTable, Lakehouse, SiltError } from '../../src/index.js';
import { checkedArrow } from '../support/arrow.js';
import { canonicalRows, expectedRows } from './rows.js';

const [corpus, ...only] = process.argv.slice(2);
if (!corpus) {
  console.error('Usage: npm run test:conformance -- FOLDER [CASE...]');
  process.exit(2);
}

function check(what, actual, expected) {
  if (Number(actual) !== expected) throw new Error(`${what} is ${actual}, not ${expected}`);
}

async function checkRefused(reading, reason) {
  const error = await reading.then(
    () => undefined,
    (failure) => failure,
  );
  if (!error) throw new Error(`it was read, although ${reason}`);
  if (!(error instanceof SiltError) || error.code === 'INTERNAL_ERROR') throw error;
}

async function checkCase(lake, folder, { expect, logOnly }) {
  const location = path.join(folder, 'table');
  const table = `delta.\`${location}\``;
  if (expect.error) {
    await checkRefused(lake.sql(`SELECT * FROM ${table}`), expect.error);
    return checkRefused(lake.query(`SELECT * FROM ${table}`).toArrow(), expect.error);
  }
  const first = async (text) => (await lake.sql(text)).rows[0];
  check('numFiles', (await first(`DESCRIBE DETAIL ${table}`)).numFiles, expect.numFiles);
  const opened = await DeltaTable.open(location);
  const { version } = opened;
  await opened.close();
  check('version', version, expect.version);
  if (logOnly) return;

  const { columns, rows } = await lake.sql(`SELECT * FROM ${table}`);
  check('the number of rows', rows.length, expect.rowCount);
  check('count(*)', (await first(`SELECT count(*) AS n FROM ${table}`)).n, expect.rowCount);
  await checkedArrow(lake, `SELECT * FROM ${table}`);
  if (!expect.rows) return;
  const expectedFolder = path.join(folder, expect.rows);
  const files = readdirSync(expectedFolder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.parquet'),
  );
  const expected = await expectedRows(
    files.map((name) => path.join(expectedFolder, name)),
    columns,
  );
  const actual = canonicalRows(rows, columns);
  check('the number of expected rows', expected.length, actual.length);
  const index = actual.findIndex((row, at) => row !== expected[at]);
  if (index >= 0) throw new Error(`a row is\n  ${actual[index]}\nand not\n  ${expected[index]}`);
}

const listed = JSON.parse(readFileSync(path.join(corpus, 'cases.json'), 'utf8'));
const cases = listed.filter(({ name }) => only.length === 0 || only.includes(name));
const scratch = mkdtempSync(path.join(tmpdir(), 'silt-conformance-'));
let failed = 0;
try {
  execFileSync('tar', ['--zstd', '-xf', path.join(corpus, 'tables.tar.zst'), '-C', scratch]);
  for (const each of cases) {
    const lake = await Lakehouse.open(path.join(scratch, 'warehouse'));
    try {
      await checkCase(lake, path.join(scratch, each.name), each);
    } catch (error) {
      failed++;
      console.log(`FAIL ${each.name}: ${error.message}`);
    } finally {
      await lake.close();
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
console.log(`${cases.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 || cases.length === 0 ? 1 : 0;
