// Blocks labelled `sql`, `ts` and `sh run` are run here. Those labelled `ts no-run` need a server,
// so they are only type-checked, by the installation test.
import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { CLI, silt } from './support/cli.js';
import { scratchFolder } from './support/lake.js';
import { blocksOf, PAGES } from './support/pages.js';

const run = promisify(execFile);
const read = (file) => readFileSync(file, 'utf8');
const matches = (page, pattern) => Array.from(read(page).matchAll(pattern), ([, found]) => found);

function anchorsOf(page) {
  return matches(page, /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isBroken(page, link) {
  const [file, anchor] = link.split('#');
  const target = file ? path.join(path.dirname(page), file) : page;
  return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test('the README links to every page', () => {
  expect(PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('the error codes that the pages name are in the source', () => {
  const source = readdirSync('src', { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => read(`src/${name}`))
    .join('');
  // The libraries of the clouds and of gRPC read variables of their own.
  const unknown = PAGES.flatMap((page) =>
    matches(page, /`(?!AWS_|AZURE_|GRPC_|NODE_)([A-Z]+(?:[_.][A-Z]+){2,})`/g)
      .filter((code) => !source.includes(code))
      .map((code) => `${page}: ${code}`),
  );
  expect(unknown).toEqual([]);
});

describe.each(PAGES)('%s', (page) => {
  const [statements, programs, commands] = ['sql', 'ts', 'sh run'].map((label) =>
    blocksOf(page, label),
  );

  test('links lead to files and headings', () => {
    const links = matches(page, /\]\((?!https?:)([^)\s]+)\)/g);
    expect(links.filter((link) => isBroken(page, link))).toEqual([]);
  });

  if (statements.length > 0)
    test('its SQL runs', async () => {
      const { stderr, code } = await silt(scratchFolder(), ['sql'], statements.join('\n;\n'));
      expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
    });

  if (programs.length > 0)
    test('its TypeScript runs', async () => {
      const cwd = scratchFolder();
      mkdirSync(`${cwd}/node_modules`);
      symlinkSync(process.cwd(), `${cwd}/node_modules/silt-delta`);
      for (const source of programs) {
        writeFileSync(`${cwd}/example.mjs`, transformSync(source, { loader: 'ts' }).code);
        expect((await run(process.execPath, ['example.mjs'], { cwd })).stderr).toBe('');
      }
    });

  if (commands.length > 0)
    test('its commands run', async () => {
      const script = `silt() { "$NODE" "$CLI" "$@"; }\n${commands.join('')}`;
      const env = { PATH: process.env.PATH, NODE: process.execPath, CLI };
      expect((await run('sh', ['-ec', script], { cwd: scratchFolder(), env })).stderr).toBe('');
    });
});
