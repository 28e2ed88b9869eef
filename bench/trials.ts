import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PYTHON } from '../test/interop/support/install.js';
import type { Figures, Result } from './results.js';
import type { Contender, Workload } from './workload.js';

/** A workload with the name of its module. */
export interface Entry extends Workload {
  readonly area: string;
}

interface Measurement extends Omit<Figures, 'runs'> {
  readonly answer: unknown;
}

/** Work that takes longer than this varies little, and is run once. */
const LONG_RUN_SECONDS = 2.5;

/** Hard links keep each file's time, and no contender changes a file in place. */
function linkTree(from: string, to: string): void {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true }))
    (entry.isDirectory() ? linkTree : linkSync)(
      path.join(from, entry.name),
      path.join(to, entry.name),
    );
}

function newBytes(folder: string): number {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) =>
    statSync(path.join(folder, name)),
  );
  return files.reduce((sum, file) => sum + (file.isFile() && file.nlink === 1 ? file.size : 0), 0);
}

function median(runs: readonly Measurement[]): Figures {
  const { seconds, peakBytes, writtenBytes } = runs.toSorted((a, b) => a.seconds - b.seconds)[
    runs.length >> 1
  ]!;
  return { seconds, peakBytes, writtenBytes, runs: runs.length };
}

/** Prepared data, in a scratch folder, and the workloads' runs on it. */
export class Dataset {
  private readonly prepared: string;
  /** A peer's runs also serve later rows in which it does the same work. */
  private readonly measured = new Map<Contender, Measurement[]>();

  constructor(
    private readonly root: string,
    private readonly scale: string,
    first: Entry,
  ) {
    this.prepared = path.join(root, 'prepared');
    mkdirSync(this.prepared, { recursive: true });
    if (first.prepare) this.execute(first, 'prepare', this.prepared);
  }

  /** Runs the contenders in turn, and checks that they agree. */
  run(entry: Entry, runCount: number): Result {
    const { name, title, goals } = entry;
    const trials = Object.entries(entry.contenders).map(([contender, work]) => {
      const key = typeof work === 'string' ? pythonName(entry, work) : work;
      if (!this.measured.has(key)) this.measured.set(key, []);
      return { contender, runs: this.measured.get(key)! };
    });
    for (let run = 0; run < runCount; run++) {
      for (const { contender, runs } of trials) {
        // One run is enough for what goes into no ratio.
        const isAside =
          contender === trials[0]!.contender
            ? Object.keys(goals).length === 0
            : !(contender in goals);
        const isDone =
          runs.length > run || (run > 0 && (isAside || runs[0]!.seconds > LONG_RUN_SECONDS));
        if (!isDone) runs.push(this.measure(entry, contender));
        const [expected, { answer }] = [trials[0]!.runs[0]!.answer, runs[run] ?? runs[0]!];
        if (expected === undefined || !isDeepStrictEqual(answer, expected))
          throw new Error(
            `${name}: ${contender} answered ${JSON.stringify(answer)}, not ${JSON.stringify(expected)}.`,
          );
      }
    }
    return {
      name,
      title,
      goals,
      contenders: Object.fromEntries(
        trials.map(({ contender, runs }) => [contender, median(runs)]),
      ),
    };
  }

  private measure(entry: Entry, contender: string): Measurement {
    const folder = path.join(this.root, 'trial');
    linkTree(this.prepared, folder);
    try {
      return { ...this.execute(entry, contender, folder), writtenBytes: newBytes(folder) };
    } finally {
      rmSync(folder, { recursive: true });
    }
  }

  private execute(
    entry: Entry,
    contender: string,
    folder: string,
  ): Omit<Measurement, 'writtenBytes'> {
    const work = contender === 'prepare' ? entry.prepare : entry.contenders[contender];
    const [command, ...args] =
      typeof work === 'string'
        ? [PYTHON, 'bench/worker.py', pythonName(entry, work)]
        : [process.execPath, `.bench/${entry.area}.js`, entry.name, contender];
    const output = execFileSync(command!, [...args, folder, this.scale], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'inherit'],
      maxBuffer: 1 << 28,
    });
    return JSON.parse(output.trim().split('\n').at(-1)!);
  }
}

function pythonName({ area }: Entry, work: string): string {
  return work.includes('.') ? work : `${area}.${work}`;
}
