// npx tsx bench/report.ts FILE...: puts what `--output` wrote into the performance page and its chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { chart } from './chart.js';
import { readResults } from './results.js';
import type { MeasuredRow } from './results.js';
import { ROWS } from './rows.js';
import type { Section } from './rows.js';
import { TABLES } from './tables.js';
import type { Table } from './tables.js';

const PAGE = 'docs/performance.md';
const CHART = 'docs/benchmark.svg';
const LEAST_RUNS = 3;

function markdown([headings, ...lines]: Table): string {
  return [headings, headings.map(() => '---'), ...lines]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

function withTable(page: string, section: string, table: Table): string {
  const [opening, closing] = [`<!-- ${section} -->`, `<!-- end of ${section} -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start < 0 || end < start)
    throw new Error(`${PAGE} needs the lines ${opening} and ${closing}.`);
  return `${page.slice(0, start)}${opening}\n\n${markdown(table)}\n\n${page.slice(end)}`;
}

const results = readResults(process.argv.slice(2));
if (Object.keys(results).length === 0)
  throw new Error('Name a file that `npm run bench -- --output FILE` wrote.');

const missing = ROWS.filter(({ name }) => !results[name]).map(({ name }) => name);
if (missing.length > 0) console.error(`Not measured, and so left out: ${missing.join(' ')}`);

const hasty = ROWS.filter(
  ({ name, runsOnce }) =>
    !runsOnce &&
    Object.values(results[name]?.contenders ?? {}).some(({ runs }) => runs < LEAST_RUNS),
).map(({ name }) => name);
if (hasty.length > 0) console.error(`Medians of fewer than ${LEAST_RUNS} runs: ${hasty.join(' ')}`);

function measuredIn(section: Section): MeasuredRow[] {
  return ROWS.filter((row) => row.section === section && results[row.name]).map((row) => ({
    ...row,
    result: results[row.name]!,
  }));
}

let page = readFileSync(PAGE, 'utf8');
for (const [section, tableOf] of Object.entries(TABLES))
  page = withTable(page, section, tableOf(measuredIn(section as Section)));
writeFileSync(PAGE, await format(page, { ...(await resolveConfig(PAGE)), filepath: PAGE }));
writeFileSync(CHART, chart(measuredIn('main')));
