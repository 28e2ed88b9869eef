// npx tsx bench/report.ts FILE...: puts what `--output` wrote into the performance page and its chart.
import { readFileSync, writeFileSync } from 'node:fs';
import { chart } from './chart.js';
import { comparisonsOf, megabytes, ratioText, timeText } from './results.js';
import type { Result } from './results.js';

const PAGE = 'docs/performance.md';
const CHART = 'docs/benchmark.svg';
const [START, END] = ['<!-- results -->', '<!-- end of results -->'];
const HEADINGS = [
  'Workload',
  'Silt',
  'Peer',
  'Ratio',
  'Goal',
  'Peak MB, Silt / peer',
  'MB written, Silt / peer',
];

/** The time that the ratio is of, and then those of the other ways in. */
function ourTimes({ contenders }: Result): string {
  return Object.entries(contenders)
    .filter(([name]) => name.startsWith('silt'))
    .map(
      ([name, { seconds }]) =>
        `${timeText(seconds)}${name.slice('silt'.length).replace(' sql', ' SQL')}`,
    )
    .join(', ');
}

function rowsOf(result: Result): string[][] {
  const { peakBytes, writtenBytes } = Object.values(result.contenders)[0]!;
  const comparisons = comparisonsOf(result);
  if (comparisons.length === 0)
    return [
      [result.title, ourTimes(result), '', '', '', megabytes(peakBytes), megabytes(writtenBytes)],
    ];
  return comparisons.map(({ peer, theirs, ratio, goal }) => [
    result.title,
    ourTimes(result),
    `${timeText(theirs.seconds)} ${peer}`,
    ratioText(ratio),
    `${ratioText(goal)} ${ratio >= goal ? 'met' : '**missed**'}`,
    `${megabytes(peakBytes)} / ${megabytes(theirs.peakBytes)}`,
    `${megabytes(writtenBytes)} / ${megabytes(theirs.writtenBytes)}`,
  ]);
}

function table(results: readonly Result[]): string {
  return [HEADINGS, HEADINGS.map(() => '---'), ...results.flatMap(rowsOf)]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

// A later file's result for a workload replaces an earlier one's.
const read = process.argv
  .slice(2)
  .flatMap((file) => JSON.parse(readFileSync(file, 'utf8')) as Result[]);
const results = [...new Map(read.map((result) => [result.name, result])).values()];
if (results.length === 0)
  throw new Error('Name a file that `npm run bench -- --output FILE` wrote.');
const page = readFileSync(PAGE, 'utf8');
const [start, end] = [page.indexOf(START), page.indexOf(END)];
if (start < 0 || end < start) throw new Error(`${PAGE} needs the lines ${START} and ${END}.`);
writeFileSync(PAGE, `${page.slice(0, start)}${START}\n\n${table(results)}\n\n${page.slice(end)}`);
writeFileSync(CHART, chart(results));
