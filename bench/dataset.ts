import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { difference, isEmpty } from './answers.js';
import type { Figures, Result } from './results.js';
import type { Row } from './rows.js';
import { startWorker, timeOn } from './workers.js';
import type { Timing, Worker } from './workers.js';
import { contendersOf } from './workload.js';
import type { Contender, Data, Job, PythonCall, Step } from './workload.js';

interface Run extends Timing {
  readonly writtenBytes: number;
}

function shell(command: string, ...args: string[]): string {
  return execFileSync(command, args, { encoding: 'utf8', maxBuffer: Infinity });
}

/** The files with one link are those that the prepared folder lacks. */
function newBytes(folder: string): number {
  const sizes = shell('find', folder, '-type', 'f', '-links', '1', '-printf', '%s\n');
  return sizes.split('\n').reduce((sum, size) => sum + Number(size), 0);
}

function medians(runs: readonly Run[]): Figures {
  const median = (figure: keyof Figures & keyof Run): number =>
    runs.map((run) => run[figure]).sort((a, b) => a - b)[runs.length >> 1]!;
  return {
    seconds: median('seconds'),
    peakBytes: median('peakBytes'),
    writtenBytes: median('writtenBytes'),
    runs: runs.length,
  };
}

function pythonRequest({ python, args }: PythonCall, job: Job): object {
  return { ...job, python, args: args?.(job) ?? {} };
}

function staysWarm(contender: Contender): boolean {
  return typeof contender !== 'function' && contender.staysWarm === true;
}

/** Generated data of one size, in a scratch folder, and the runs on it. */
export class Dataset {
  private readonly root = mkdtempSync(path.join(tmpdir(), 'silt-bench-'));
  private readonly prepared = path.join(this.root, 'prepared');
  /** A contender's runs also serve later rows in which it does the same work. */
  private readonly runs = new Map<unknown, Run[]>();
  private preparation?: Promise<void>;
  private resident?: Worker;
  private copies = 0;

  constructor(
    private readonly data: Data,
    private readonly size: number,
  ) {}

  /** Runs the contenders in turn, and checks that they agree. */
  async run(row: Row, runCount: number): Promise<Result> {
    await (this.preparation ??= this.prepare());
    const trials = Object.entries(contendersOf(row.workload)).map(([name, contender]) => ({
      name,
      contender,
      runs: this.runsOf(contender),
      count: row.inRatios.includes(name) ? runCount : 1,
    }));
    for (let round = 0; round < runCount; round++)
      for (const { name, contender, runs, count } of trials)
        if (!staysWarm(contender) && round < count && runs.length <= round)
          runs.push(await this.measure(row, name, round === 0));
    // Last, because a JVM goes on compiling while the next contender runs.
    for (const { name, runs, count } of trials.filter(({ contender }) => staysWarm(contender))) {
      await this.measure(row, name, false);
      while (runs.length < count) runs.push(await this.measure(row, name, runs.length === 0));
    }

    const expected = trials[0]!.runs[0]!.answer;
    if (isEmpty(expected)) throw new Error("Silt's answer is empty.");
    for (const { name, runs } of trials) {
      const fault = difference(expected, runs[0]!.answer);
      if (fault) throw new Error(`With ${name} the ${fault}.`);
    }
    return {
      size: this.size,
      contenders: Object.fromEntries(trials.map(({ name, runs }) => [name, medians(runs)])),
    };
  }

  async close(): Promise<void> {
    await this.resident?.stop();
    rmSync(this.root, { recursive: true });
  }

  private async prepare(): Promise<void> {
    mkdirSync(this.prepared);
    for (const step of this.data.steps) await this.perform(step, this.prepared);
  }

  private runsOf(contender: Contender): Run[] {
    const key =
      typeof contender === 'function'
        ? contender
        : JSON.stringify(pythonRequest(contender, { folder: this.prepared, size: this.size }));
    if (!this.runs.has(key)) this.runs.set(key, []);
    return this.runs.get(key)!;
  }

  private residentPython(): Worker {
    return (this.resident ??= startWorker('python'));
  }

  private perform(step: Step, folder: string): Promise<unknown> {
    const job = { folder, size: this.size };
    return typeof step === 'function'
      ? step(job)
      : this.residentPython().channel.exchange(pythonRequest(step, job));
  }

  private async measure(row: Row, name: string, wantsAnswer: boolean): Promise<Run> {
    const { check, essence = (answer: unknown) => answer } = row.workload;
    // A new name each time, since Spark remembers a table by its path.
    const folder = path.join(this.root, `copy-${this.copies++}`);
    // Hard links keep each file's time, and no contender changes a file in place.
    shell('cp', '--archive', '--link', this.prepared, folder);
    // Or else a contender that flushes would pay for the harness's writes.
    shell('sync', '--file-system', folder);
    try {
      const timing = await this.time(row, name, { folder, size: this.size });
      const answerOf = async (): Promise<unknown> =>
        check ? this.perform(check, folder) : essence(timing.answer as never);
      return {
        ...timing,
        writtenBytes: newBytes(folder),
        answer: wantsAnswer && (await answerOf()),
      };
    } finally {
      shell('rm', '--recursive', folder);
    }
  }

  private async time({ name: row, workload }: Row, name: string, job: Job): Promise<Timing> {
    const contender = contendersOf(workload)[name]!;
    const [language, request] =
      typeof contender === 'function'
        ? (['node', { ...job, row, contender: name }] as const)
        : (['python', pythonRequest(contender, job)] as const);
    if (staysWarm(contender)) return timeOn([this.residentPython()], request);
    const workers = Array.from({ length: workload.processes ?? 1 }, () => startWorker(language));
    try {
      return await timeOn(workers, request);
    } finally {
      await Promise.all(workers.map((worker) => worker.stop()));
    }
  }
}
