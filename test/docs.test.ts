import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { silt } from './support/cli.js';
import { scratchFolder } from './support/lake.js';

const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

describe.each(PAGES)('%s', (page) => {
  const text = readFileSync(page, 'utf8');
  const blocks = (language) =>
    Array.from(
      text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm')),
      ([, code]) => code,
    );

  test('links lead to files', () => {
    const targets = Array.from(text.matchAll(/\]\((?!https?:|#)([^)#\s]+)[^)]*\)/g), ([, target]) =>
      path.join(path.dirname(page), target),
    );
    for (const target of targets) expect(() => readFileSync(target)).not.toThrow();
  });

  if (blocks('sql').length > 0) {
    test('its SQL runs', async () => {
      const { stderr, code } = await silt(scratchFolder(), ['sql'], blocks('sql').join('\n;\n'));
      expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
    });
  }

  if (blocks('ts').length > 0) {
    test('its TypeScript runs', async () => {
      const cwd = scratchFolder();
      mkdirSync(`${cwd}/node_modules`);
      symlinkSync(process.cwd(), `${cwd}/node_modules/silt-delta`);
      for (const source of blocks('ts')) {
        writeFileSync(`${cwd}/example.mjs`, transformSync(source, { loader: 'ts' }).code);
        await expect(
          promisify(execFile)(process.execPath, ['example.mjs'], { cwd }),
        ).resolves.toMatchObject({ stderr: '' });
      }
    });
  }
});
