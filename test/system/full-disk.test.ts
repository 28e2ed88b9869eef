import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { scratchFolder } from '../support/lake.js';

const PAGE = 4096;

// Where mounting is not allowed, test/log/full-disk.test.ts still covers this with injected errors.
test('a full file system gives a clear error and the old version', async ({ skip }) => {
  const folder = scratchFolder();
  skip(
    spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', folder]).status !== 0,
    'mounting a tmpfs is not allowed here',
  );
  onTestFinished(() => void spawnSync('umount', [folder]));
  const lake = await Lakehouse.open(folder);
  onTestFinished(() => lake.close());
  await lake.sql('CREATE TABLE t AS SELECT id FROM range(3)');
  const state = async () => [
    (await lake.sql('SELECT sum(id) FROM t')).rows,
    readdirSync(`${folder}/default.db`, { recursive: true }).sort(),
  ];
  const before = await state();

  const refusals = [
    [0, 'INSERT INTO t VALUES (1)'],
    [1, 'INSERT INTO t VALUES (1)'],
    [0, 'UPDATE t SET id = 7'],
    [1, 'UPDATE t SET id = 7'],
    [0, 'ALTER TABLE t ADD COLUMN b INT'],
    [20, 'INSERT INTO t SELECT hash(id) FROM range(1000000)'],
  ] as const;
  for (const [freePages, statement] of refusals) {
    const { bavail, bsize } = statfsSync(folder);
    writeFileSync(`${folder}/ballast`, Buffer.alloc(bavail * bsize - freePages * PAGE));
    await expect(lake.sql(statement), statement).rejects.toMatchObject({ code: 'STORAGE_FULL' });
    expect(await state(), statement).toEqual(before);
    rmSync(`${folder}/ballast`);
  }
  await lake.sql('INSERT INTO t VALUES (1)');
  expect(await (await lake.table('t')).check()).toMatchObject({ version: 1, problems: [] });
});
