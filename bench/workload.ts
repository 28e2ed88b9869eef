/** A folder of data, and the size that it was made at. */
export interface Job {
  readonly folder: string;
  readonly size: number;
}

/** What a contender is given. Each runs in a new process, on its own copy of the folder. */
export interface Trial extends Job {
  /** Which of the workload's processes this is. */
  readonly index: number;
  /** Call it once. `pid` names the process whose memory counts, if that is another. */
  time<T>(work: () => Promise<T>, pid?: number): Promise<T>;
}

/** A function in bench/python, as `module.function`. It takes a `Trial`, and `args` by name. */
export interface PythonCall {
  readonly python: string;
  readonly args?: (job: Job) => object;
  /** One process serves every run, and the first runs of each workload are not counted. */
  readonly staysWarm?: boolean;
}

/** Work that is not timed. */
export type Step = ((job: Job) => Promise<unknown>) | PythonCall;

/** Gives an answer, which must agree with every other contender's. */
export type Contender = ((trial: Trial) => Promise<unknown>) | PythonCall;

/** Generated once at each size, for all the workloads that share it. */
export interface Data {
  /** The usual size, in rows, files or commits. */
  readonly size: number;
  /** Every size is a multiple of this. */
  readonly grain: number;
  readonly describe: (size: number) => string;
  readonly steps: readonly Step[];
}

export type Way = 'SQL' | 'library' | 'command' | 'browser';
export type Peer = 'delta-rs' | 'Polars' | 'DuckDB' | 'Spark';

export interface Workload {
  readonly name: string;
  readonly title: string;
  readonly data: Data;
  /** The ways into Silt. Ratios are of the first. */
  readonly ways: Partial<Record<Way, Contender>>;
  readonly peers?: Partial<Record<Peer, Contender>>;
  /** How many times as fast as a peer Silt aims to be. Below 1, it allows being slower. */
  readonly goals?: Partial<Record<Peer, number>>;
  /** How many processes of a contender run together. */
  readonly processes?: number;
  /** Reads what a contender left in the folder, which is then its answer. */
  readonly check?: Step;
  /** The part of an answer that is compared. By default, all of it. */
  readonly essence?: (answer: never) => unknown;
}

export function contendersOf({ ways, peers }: Workload): Record<string, Contender> {
  return { ...ways, ...peers };
}

/** Describes a size, such as "10M rows" or "2,000 files". */
export function counting(unit: string, sizeOfOne = 1): Data['describe'] {
  return (size) => {
    const count = size / sizeOfOne;
    if (count === 1) return `1 ${unit.slice(0, -1)}`;
    return `${count >= 1e6 ? `${count / 1e6}M` : count.toLocaleString('en')} ${unit}`;
  };
}

/** Describes the size of some rows in bytes, such as "1 GB". */
export function weighing(rowBytes: number): Data['describe'] {
  return (rows) => {
    const bytes = Number((rows * rowBytes).toPrecision(2));
    return bytes < 1e9 ? `${bytes / 1e6} MB` : `${bytes / 1e9} GB`;
  };
}
