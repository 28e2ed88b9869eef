import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/lake.js';
import { blocksOf, PAGES } from '../support/pages.js';

const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });

const PROGRAM = `
const lake = await Lakehouse.open('./warehouse');
const table = await DeltaTable.create('./t', { rows: [{ id: 1n }], mode: 'overwrite' });
await table.append([{ id: 2 }]);
console.log((await table.scan().toArrow()).numRows, (await lake.sql('SELECT 1 AS one')).rows[0].one);`;

/** Neither handle is closed: they must not keep the process alive. */
function expectWorkingInstall(folder, specifier) {
  mkdirSync(folder);
  writeFileSync(path.join(folder, 'package.json'), '{}');
  run(folder, 'npm', 'install', '--prefer-offline', specifier);
  writeFileSync(
    path.join(folder, 'imports.mjs'),
    `import { DeltaTable, Lakehouse } from 'silt-delta';${PROGRAM}`,
  );
  writeFileSync(
    path.join(folder, 'requires.cjs'),
    `const { DeltaTable, Lakehouse } = require('silt-delta'); (async () => {${PROGRAM}})();`,
  );
  expect(run(folder, 'node', 'imports.mjs')).toBe('2 1\n');
  expect(run(folder, 'node', 'requires.cjs')).toBe('2 1\n');
  expect(
    run(folder, 'npx', 'silt', 'sql', '-e', 'SELECT count(*) AS n FROM delta.`t`', '-f', 'jsonl'),
  ).toBe('{"n":2}\n');
}

test('the packed package works, and its types fit the examples in the manual', () => {
  const root = scratchFolder();
  const tarball = run('.', 'npm', 'pack', '--silent', '--pack-destination', root)
    .trim()
    .split('\n')
    .at(-1);
  const app = path.join(root, 'app');
  expectWorkingInstall(app, path.join(root, tarball));

  writeFileSync(
    path.join(app, 'row.ts'),
    run(app, 'npx', 'silt', 'types', './t', '--name', 'Item'),
  );
  writeFileSync(
    path.join(app, 'typed.mts'),
    `import { DeltaTable } from 'silt-delta';
    import type { Item } from './row.js';
    const table = await DeltaTable.open<Item>('./t');
    export const id: bigint | null | undefined = (await table.scan().toArray())[0]?.id;
    await table.append([{ id: 3 }]);
    // @ts-expect-error: no such column
    await table.append([{ name: 'x' }]);`,
  );
  const examples = PAGES.flatMap((page) => [
    ...blocksOf(page, 'ts'),
    ...blocksOf(page, 'ts no-run'),
  ]);
  examples.forEach((code, index) => writeFileSync(path.join(app, `example-${index}.mts`), code));
  const types = ['--types', 'node', '--typeRoots', path.resolve('node_modules/@types')];
  expect(
    run(
      app,
      path.resolve('node_modules/.bin/tsc'),
      '--strict',
      '--noEmit',
      '--module',
      'nodenext',
      ...types,
      'typed.mts',
      ...examples.map((_, index) => `example-${index}.mts`),
    ),
  ).toBe('');
});

test('a git URL installs', () => {
  const root = scratchFolder();
  const repository = path.join(root, 'silt');
  for (const file of run('.', 'git', 'ls-files', '-z').split('\0').filter(Boolean))
    cpSync(file, path.join(repository, file));
  run(repository, 'git', 'init');
  run(repository, 'git', 'add', '.');
  run(
    repository,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '-m',
    'Copy',
  );
  expectWorkingInstall(path.join(root, 'app'), `git+${pathToFileURL(repository)}`);
  expect(readFileSync(path.join(root, 'app/package.json'), 'utf8')).toContain('git+file:');
});
