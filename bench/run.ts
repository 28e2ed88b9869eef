// npm run bench -- [NAME or AREA...] [--scale 0.1] [--runs 3] [--output FILE]
import { execFileSync } from 'node:child_process';
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { installPython, PYTHON } from '../test/interop/support/install.js';
import type { Workload } from './workload.js';

interface Measurement {
  readonly seconds: number;
  readonly peakBytes: number;
  readonly answer: unknown;
}

export interface Result {
  readonly name: string;
  readonly title: string;
  readonly goals: Workload['goals'];
  readonly contenders: Record<string, { seconds: number; peakBytes: number; writtenBytes: number }>;
}

const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    output: { type: 'string' },
  },
});

/** Bundled, as the package is, so that no TypeScript loader adds to the time or memory. */
function bundleWorker(area: string): string {
  const outfile = path.resolve(`.bench/${area}.js`);
  const contents = `import workloads from './workloads/${area}.js'; import { runTrial } from './worker.js'; await runTrial(workloads, process.argv.slice(2));`;
  buildSync({
    stdin: { contents, resolveDir: 'bench' },
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  return outfile;
}

function measure(area: string, workload: Workload, contender: string, folder: string): Measurement {
  const run = contender === 'prepare' ? workload.prepare : workload.contenders[contender];
  const [command, ...args] =
    typeof run === 'string'
      ? [PYTHON, 'bench/worker.py', `bench/workloads/${area}.py`, run]
      : [process.execPath, `.bench/${area}.js`, workload.name, contender];
  const output = execFileSync(command!, [...args, folder, options.scale], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: 1 << 28,
  });
  return JSON.parse(output.trim().split('\n').at(-1)!);
}

/** Hard links keep each file's time, and no contender changes a file in place. */
function linkTree(from: string, to: string): void {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    (entry.isDirectory() ? linkTree : linkSync)(
      path.join(from, entry.name),
      path.join(to, entry.name),
    );
  }
}

function newBytes(folder: string): number {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) =>
    statSync(path.join(folder, name)),
  );
  return files.reduce((sum, file) => sum + (file.isFile() && file.nlink === 1 ? file.size : 0), 0);
}

function runWorkload(area: string, workload: Workload): Result {
  const root = mkdtempSync(path.join(tmpdir(), 'silt-bench-'));
  const [prepared, folder] = [path.join(root, 'prepared'), path.join(root, 'trial')];
  const trials = Object.keys(workload.contenders).map((name) => ({
    name,
    runs: [] as (Measurement & { writtenBytes: number })[],
  }));
  try {
    mkdirSync(prepared);
    if (workload.prepare) measure(area, workload, 'prepare', prepared);
    for (let run = 0; run < Number(options.runs); run++) {
      for (const { name, runs } of trials) {
        linkTree(prepared, folder);
        const measurement = measure(area, workload, name, folder);
        runs.push({ ...measurement, writtenBytes: newBytes(folder) });
        rmSync(folder, { recursive: true });
        const expected = trials[0]!.runs[0]!.answer;
        if (expected === undefined || !isDeepStrictEqual(measurement.answer, expected)) {
          throw new Error(
            `${workload.name}: ${name} answered ${JSON.stringify(measurement.answer)}, not ${JSON.stringify(expected)}.`,
          );
        }
      }
    }
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
  const medians = trials.map(({ name, runs }) => {
    const { seconds, peakBytes, writtenBytes } = runs.sort((a, b) => a.seconds - b.seconds)[
      runs.length >> 1
    ]!;
    return [name, { seconds, peakBytes, writtenBytes }];
  });
  return {
    name: workload.name,
    title: workload.title,
    goals: workload.goals,
    contenders: Object.fromEntries(medians),
  };
}

function print({ name, title, goals, contenders }: Result): void {
  console.log(`\n${name}: ${title}`);
  const ours = Object.values(contenders)[0]!;
  for (const [contender, { seconds, peakBytes, writtenBytes }] of Object.entries(contenders)) {
    const goal = goals[contender] === undefined ? '' : ` (goal ${goals[contender].toFixed(2)}x)`;
    const ratio = contender.startsWith('silt')
      ? ''
      : `  Silt is ${(seconds / ours.seconds).toFixed(2)}x as fast${goal}`;
    const figures = [
      `${(seconds * 1000).toFixed(1)} ms`,
      `${(peakBytes / 1e6).toFixed(0)} MB peak`,
      `${(writtenBytes / 1e6).toFixed(1)} MB written`,
    ];
    console.log(
      `  ${contender.padEnd(16)}${figures.map((figure) => figure.padStart(18)).join('')}${ratio}`,
    );
  }
}

installPython();
const results: Result[] = [];
for (const file of readdirSync('bench/workloads').filter((name) => name.endsWith('.ts'))) {
  const area = path.basename(file, '.ts');
  const workloads: Workload[] = (await import(`./workloads/${area}.js`)).default ?? [];
  const chosen = workloads.filter(
    ({ name }) => wanted.length === 0 || wanted.includes(name) || wanted.includes(area),
  );
  if (chosen.length > 0) bundleWorker(area);
  for (const workload of chosen) {
    results.push(runWorkload(area, workload));
    print(results.at(-1)!);
    if (options.output) writeFileSync(options.output, JSON.stringify(results, null, 2));
  }
}
if (results.length === 0) throw new Error(`No workload is named ${wanted.join(' or ')}.`);
