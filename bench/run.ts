// npm run bench -- [NAME or AREA...] [--scale 0.1] [--runs 3] [--output FILE]
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { messageOf } from '../src/errors.js';
import { installPython } from '../test/interop/support/install.js';
import { comparisonsOf, megabytes, ratioText, timeText } from './results.js';
import type { Result } from './results.js';
import { Dataset } from './trials.js';
import type { Entry } from './trials.js';
import type { Workload } from './workload.js';

const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    output: { type: 'string' },
  },
});

/** Bundled, as the package is, so that no TypeScript loader adds to the time or memory. */
function bundleWorker(area: string): void {
  const contents = `import workloads from './workloads/${area}.js'; import { runTrial } from './worker.js'; await runTrial(workloads, process.argv.slice(2));`;
  buildSync({
    stdin: { contents, resolveDir: 'bench' },
    outfile: `.bench/${area}.js`,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
}

async function chosenEntries(): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const file of readdirSync('bench/workloads').filter((name) => name.endsWith('.ts'))) {
    const area = path.basename(file, '.ts');
    const workloads: Workload[] = (await import(`./workloads/${area}.js`)).default;
    const chosen = workloads.filter(
      ({ name }) => wanted.length === 0 || wanted.includes(name) || wanted.includes(area),
    );
    if (chosen.length > 0) bundleWorker(area);
    entries.push(...chosen.map((workload) => ({ ...workload, area })));
  }
  if (entries.length === 0) throw new Error(`No workload is named ${wanted.join(' or ')}.`);
  return entries;
}

function print(result: Result): void {
  console.log(`\n${result.name}: ${result.title} [${process.uptime().toFixed(0)} s in]`);
  for (const [contender, { seconds, peakBytes, writtenBytes }] of Object.entries(
    result.contenders,
  )) {
    const figures = [
      timeText(seconds),
      `${megabytes(peakBytes)} MB peak`,
      `${megabytes(writtenBytes)} MB written`,
    ];
    const comparison = comparisonsOf(result).find(({ peer }) => peer === contender);
    const verdict = comparison
      ? `  Silt is ${ratioText(comparison.ratio)} as fast (goal ${ratioText(comparison.goal)})`
      : '';
    console.log(
      `  ${contender.padEnd(16)}${figures.map((figure) => figure.padStart(18)).join('')}${verdict}`,
    );
  }
}

installPython();
const entries = await chosenEntries();
const results = new Map<Entry, Result>();
for (const prepare of new Set(entries.map((entry) => entry.prepare))) {
  const root = mkdtempSync(path.join(tmpdir(), 'silt-bench-'));
  let dataset: Dataset | undefined;
  for (const entry of entries.filter((each) => each.prepare === prepare)) {
    try {
      dataset ??= new Dataset(root, options.scale, entry);
      results.set(entry, dataset.run(entry, Number(options.runs)));
      print(results.get(entry)!);
    } catch (error) {
      console.error(`\n${entry.name} FAILED: ${messageOf(error)}`);
      process.exitCode = 1;
    }
    if (options.output)
      writeFileSync(
        options.output,
        JSON.stringify(
          entries.flatMap((each) => results.get(each) ?? []),
          null,
          2,
        ),
      );
  }
  rmSync(root, { recursive: true });
}
