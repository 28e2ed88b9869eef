import { readFileSync } from 'node:fs';
import type { Lakehouse, OpenOptions } from 'silt-delta';
import type { Contender, Job, Trial } from './workload.js';

export const CLI: string = JSON.parse(readFileSync('package.json', 'utf8')).bin.silt;

/** The SQL name of a table in a job's folder. */
export function tableAt(name: string): string {
  return `delta.\`dbfs:/${name}\``;
}

/** The package as it is built. It is imported late, so that bare DuckDB's process is without it. */
export async function withLake<T>(
  folder: string,
  work: (lake: Lakehouse) => Promise<T>,
  options?: OpenOptions,
): Promise<T> {
  const { Lakehouse } = await import('silt-delta');
  const lake = await Lakehouse.open(folder, options);
  try {
    return await work(lake);
  } finally {
    await lake.close();
  }
}

export function script(text: (job: Job) => string): (job: Job) => Promise<unknown> {
  return (job) => withLake(job.folder, (lake) => lake.sql(text(job)));
}

interface Conditions {
  /** By default the engine is loaded before the clock starts, as the peers' libraries are. */
  readonly loadsEngine?: boolean;
  readonly options?: OpenOptions;
}

/**
 * A way into Silt, on a lake with no table open. The timed part ends by closing the lake, which waits
 * for any deferred work. An outer lake keeps the engine, so that its shutdown is not timed.
 */
export function onLake(
  work: (lake: Lakehouse, trial: Trial) => Promise<unknown>,
  { loadsEngine = true, options }: Conditions = {},
): Contender {
  return (trial) => {
    const open = (use: (lake: Lakehouse) => Promise<unknown>): Promise<unknown> =>
      withLake(trial.folder, use, options);
    return open(async (outer) => {
      if (loadsEngine) await outer.sql('SELECT max(id) FROM range(10)');
      return open((lake) =>
        work(lake, {
          ...trial,
          time: (timed) => trial.time(() => timed().finally(() => lake.close())),
        }),
      );
    });
  };
}

/** The way in that times one statement, on tables that are not open. */
export function coldStatement(text: (job: Job) => string): Contender {
  return onLake(async (lake, trial) => (await trial.time(() => lake.sql(text(trial)))).rows);
}

/** Deals the items out to `count` lanes, which run at once and each take theirs in turn. */
export async function inLanes<T>(
  items: readonly T[],
  count: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  await Promise.all(
    Array.from({ length: count }, async (_, lane) => {
      for (let index = lane; index < items.length; index += count) await work(items[index]!);
    }),
  );
}
