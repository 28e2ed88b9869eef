// Writes the feature table of docs/compatibility.md: npx tsx scripts/feature-table.ts
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format } from 'prettier';
import { TABLE_FEATURES } from '../src/protocol/features.js';
import type { TableFeature } from '../src/protocol/features.js';

export const PAGE = fileURLToPath(new URL('../docs/compatibility.md', import.meta.url));
const START = '<!-- This table is written by scripts/feature-table.ts. -->';
const END = '<!-- End of the table. -->';

const SUPPORT = { write: 'read, write', read: 'read only', none: 'refused' };
/** Features that neither a property, a column nor their name turns on. */
const OTHER_TRIGGERS: Record<string, string> = {
  catalogManaged: 'its catalog',
  clustering: '`CLUSTER BY`',
};
const HEADER = ['Feature', 'Silt', 'Needed by', 'Turned on by', 'Can be dropped'];

function row([name, feature]: [string, TableFeature]): string[] {
  const { support, affectsReaders, neededBy, hasPreview, droppable } = feature;
  const trigger =
    neededBy?.description.replace(/^delta\..*/, '`$&`') ?? OTHER_TRIGGERS[name] ?? 'its name';
  return [
    `\`${name}\`${hasPreview ? ' (also `-preview`)' : ''}`,
    SUPPORT[support],
    affectsReaders ? 'readers, writers' : 'writers',
    support === 'write' ? trigger : '',
    droppable ? 'yes' : '',
  ];
}

/** The page, with its table made afresh. */
export function compatibilityPage(): Promise<string> {
  const page = readFileSync(PAGE, 'utf8');
  const rows = [HEADER, HEADER.map(() => '---'), ...Object.entries(TABLE_FEATURES).map(row)];
  const table = rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  return format(
    `${page.slice(0, page.indexOf(START))}${START}\n\n${table}\n\n${page.slice(page.indexOf(END))}`,
    { parser: 'markdown', embeddedLanguageFormatting: 'off' },
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(PAGE, await compatibilityPage());
