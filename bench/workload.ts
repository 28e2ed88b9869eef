/** What a contender is given. Each runs in a process of its own, on its own copy of the folder. */
export interface Trial {
  readonly folder: string;
  /** 1 for the documented size. */
  readonly scale: number;
  /** Times the work. Call it once; anything before it is warm-up and anything after, checking. */
  time<T>(work: () => Promise<T>): Promise<T>;
}

/**
 * Gives an answer that must equal every other contender's, compared as JSON with each bigint as a
 * number. A string names a function in the Python file beside the workload's module, or in another
 * as `file.function`. It takes `(folder, scale, timed)` and does its work `with timed():`.
 */
export type Contender = ((trial: Trial) => Promise<unknown>) | string;

export interface Workload {
  readonly name: string;
  readonly title: string;
  /** How many times faster than each peer Silt aims to be. Below 1, it allows being slower. */
  readonly goals: Readonly<Record<string, number>>;
  /** Generates the data, once for all the workloads that share it. */
  readonly prepare?: Contender;
  /** Those whose names start with `silt` are ours. */
  readonly contenders: Readonly<Record<string, Contender>>;
}
