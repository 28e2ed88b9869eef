import type { DeltaTable, Lakehouse } from 'silt-delta';
import { digestOf, ORDERS } from '../data/orders.js';
import { onLake } from '../silt.js';
import type { Job, PythonCall, Workload } from '../workload.js';

/** Leaves the table open, with one small query answered, as `opened` in delta_rs.py does. */
export const WARM_UP = `SELECT max(id + 1) FROM ${ORDERS} WHERE id < 10`;

/** One change to the open table `orders`, as each contender says it. */
export interface Operation {
  /** Statements to run first, untimed. */
  readonly setup?: readonly string[];
  readonly sql: (job: Job) => string;
  readonly library: (orders: DeltaTable, job: Job, lake: Lakehouse) => Promise<unknown>;
  readonly deltaRs: PythonCall;
}

export function changing(
  { setup = [], sql, library, deltaRs }: Operation,
  goal: number,
): Omit<Workload, 'name' | 'title' | 'data'> {
  const preamble = [...setup, WARM_UP].join(';');
  return {
    ways: {
      SQL: onLake(async (lake, trial) => {
        await lake.sql(preamble);
        await trial.time(() => lake.sql(sql(trial)));
      }),
      library: onLake(async (lake, trial) => {
        await lake.sql(preamble);
        const orders = await lake.table(ORDERS);
        await trial.time(() => library(orders, trial, lake));
      }),
    },
    peers: { 'delta-rs': deltaRs },
    goals: { 'delta-rs': goal },
    check: digestOf('orders'),
  };
}
