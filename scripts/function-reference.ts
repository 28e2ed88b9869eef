// Writes docs/functions.md from the function registry: npx tsx scripts/function-reference.ts
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { FUNCTION_FAMILIES } from '../src/engine/functions/registry.js';
import type { FunctionDefinition } from '../src/sql/function.js';

export const PAGE = fileURLToPath(new URL('../docs/functions.md', import.meta.url));
const MARKER = '<!-- The rest is written by scripts/function-reference.ts. -->';

function entry({ names: [name, ...synonyms], usage }: FunctionDefinition): string {
  const also = synonyms.map((synonym) => `\`${synonym}\``).join(', ');
  return `- \`${name}(${usage})\`${also && `, also ${also}`}`;
}

/** The page, with its list of functions made afresh. */
export function functionReference(): string {
  const [introduction] = readFileSync(PAGE, 'utf8').split(MARKER);
  const sections = Object.entries(FUNCTION_FAMILIES).flatMap(([family, definitions]) => {
    const entries = definitions
      .filter(({ unlisted }) => !unlisted)
      .map(entry)
      .sort();
    return entries.length > 0 ? [`## ${family}\n\n${entries.join('\n')}\n`] : [];
  });
  return [`${introduction}${MARKER}\n`, ...sections].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, functionReference());
