import { readdirSync, readFileSync } from 'node:fs';

/** The README and the pages of the manual. */
export const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The code of a page's blocks whose opening fence is followed by exactly `label`. */
export function blocksOf(page, label) {
  const block = new RegExp(`^\`\`\`${label}\\n([^]*?)^\`\`\``, 'gm');
  return Array.from(readFileSync(page, 'utf8').matchAll(block), ([, code]) => code);
}
