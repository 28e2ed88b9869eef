import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { assertAgreement } from './answers.js';
import type { Figures, Result } from './results.js';
import type { Row } from './rows.js';
import { startWorker, timeOn } from './workers.js';
import type { Timing, Worker } from './workers.js';
import { contendersOf } from './workload.js';
import type { Contender, Data, Job, PythonCall, Step } from './workload.js';

/** Uncounted runs of each workload by a contender that stays warm. */
const WARM_UP_RUNS = 2;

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

/**
 * Frees the space of the larger files that `tests` choose. Nothing is deleted until the run ends, as
 * ext4 makes whoever next creates files pass over each inode that was just freed.
 */
function hollow(folder: string, ...tests: string[]): void {
  shell(
    'find',
    folder,
    '-type',
    'f',
    '-size',
    '+16k',
    ...tests,
    '-exec',
    'truncate',
    '-s0',
    '{}',
    '+',
  );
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

/** Generated data of one size, in a scratch folder of its own, and the runs on it. */
export class Dataset {
  private readonly prepared: string;
  /** A contender's runs also serve later rows in which it does the same work. */
  private readonly runs = new Map<unknown, Run[]>();
  private preparation?: Promise<void>;
  /** The Python process for untimed steps, and for contenders that stay warm. */
  private resident?: Worker;
  private copies = 0;

  constructor(
    private readonly root: string,
    private readonly data: Data,
    private readonly size: number,
  ) {
    this.prepared = path.join(root, 'prepared');
  }

  /** Runs the contenders in turn, and checks that they agree. */
  async run(row: Row, runCount: number): Promise<Result> {
    await (this.preparation ??= this.prepare());
    const entrants = Object.entries(contendersOf(row.workload)).map(([name, contender]) => ({
      name,
      runs: this.runsOf(contender),
      count: row.runsOnce ? 1 : runCount,
      isWarm: staysWarm(contender),
    }));
    // The warm go last, because a JVM goes on compiling while the next contender runs.
    for (const isWarm of [false, true]) {
      const group = entrants.filter((entrant) => entrant.isWarm === isWarm);
      for (let round = isWarm ? -WARM_UP_RUNS : 0; round < runCount; round++)
        for (const { name, runs, count } of group) {
          if (round < 0) await this.measure(row, name, false);
          else if (round < count && round === runs.length)
            runs.push(await this.measure(row, name, round === 0));
        }
    }
    assertAgreement(entrants.map(({ name, runs }) => [name, runs[0]!.answer]));
    return {
      size: this.size,
      contenders: Object.fromEntries(entrants.map(({ name, runs }) => [name, medians(runs)])),
    };
  }

  /** A later run starts it again. */
  async stopPython(): Promise<void> {
    await this.resident?.stop();
    this.resident = undefined;
  }

  async close(): Promise<void> {
    await this.stopPython();
    hollow(this.root);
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
      hollow(folder, '-links', '1');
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
