import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SiltError } from '../../src/errors.js';
import { failure, scratchLake } from '../support/lake.js';
import { intercepted } from '../support/storage.js';

const diskError = (code) => Object.assign(new Error(`${code}: the disk failed`), { code });

/** Has `before` see the arguments of each call of a function of `fs`. */
function watch(name, before) {
  const real = fs[name];
  vi.spyOn(fs, name).mockImplementation((...args) => {
    before(...args);
    return real(...args);
  });
  onTestFinished(() => void vi.restoreAllMocks());
}

async function emptyTable(options = {}) {
  const scratch = await scratchLake(options);
  await scratch.sql('CREATE TABLE t (id INT, p INT) PARTITIONED BY (p)');
  const location = await scratch.locationOf('t');
  const dataFiles = () => fs.readdirSync(`${location}/p=1`);
  return { ...scratch, location, dataFiles };
}

test.each(['EIO', 'ENOSPC'])(
  'a commit whose name cannot be flushed (%s) is not acknowledged, and keeps its files',
  async (code) => {
    const { sql, values, location } = await emptyTable();
    watch('openSync', (path) => {
      if (path === `${location}/_delta_log`) throw diskError(code);
    });
    const error = await failure(sql('INSERT INTO t VALUES (1, 1)'));
    expect(error).toMatchObject({
      code: 'DELTA_COMMIT_STATE_UNKNOWN',
      message: expect.stringContaining('the disk failed'),
    });
    expect(await values('SELECT * FROM t')).toEqual([[1, 1]]);
  },
);

test('a folder that a failed write made is flushed by the next write to it', async () => {
  const { sql, location } = await emptyTable();
  const opened = [];
  let isFull = true;
  watch('openSync', (path) => opened.push(path));
  watch('writeFileSync', () => {
    if (isFull) throw diskError('ENOSPC');
  });
  await failure(sql('INSERT INTO t VALUES (1, 1)'));
  isFull = false;
  await sql('INSERT INTO t VALUES (1, 1)');
  expect(opened).toContain(location);
  opened.length = 0;
  await sql('INSERT INTO t VALUES (2, 1)');
  expect(opened).not.toContain(location);
});

const denied = () => new SiltError('STORAGE_ACCESS_DENIED', 'The token has expired.');

/** A table whose version 1 is put by `put`. After that, reading it fails if `deniesReads`. */
async function withCommitPut(put, { deniesReads }) {
  const state = { wasPut: false, isOver: false };
  const storage = intercepted((method, [location], proceed) => {
    if (state.isOver || !/_delta_log\/0+1\.json$/.test(location)) return proceed();
    if (method !== 'putIfAbsent')
      return state.wasPut && deniesReads ? Promise.reject(denied()) : proceed();
    state.wasPut = true;
    return put(proceed);
  });
  const table = await emptyTable({ environment: { storage, sleep: async () => {} } });
  const { code } = await failure(table.sql('INSERT INTO t VALUES (1, 1)'));
  state.isOver = true;
  return { ...table, code };
}

test.each([
  ['lost', () => new SiltError('STORAGE_ERROR', 'The connection was reset.')],
  // An SDK tries again by itself, and reports only its last answer.
  ['a denial', denied],
])('a commit keeps its files if its answer is %s and it cannot be read back', async (_, error) => {
  const put = (proceed) => proceed().then(() => Promise.reject(error()));
  const { code, values } = await withCommitPut(put, { deniesReads: true });
  expect(code).toBe('DELTA_COMMIT_STATE_UNKNOWN');
  expect(await values('SELECT * FROM t')).toEqual([[1, 1]]);
});

test('a refused commit deletes its data files', async () => {
  const put = () => Promise.reject(denied());
  const { code, dataFiles } = await withCommitPut(put, { deniesReads: false });
  expect(code).toBe('STORAGE_ACCESS_DENIED');
  expect(dataFiles()).toEqual([]);
});
