import path from 'node:path';
import { Lakehouse } from '../src/index.js';
import type { Contender } from './workload.js';

/** Rows of eight columns, and a ninth with 1,000 values, for the ids from `start` up to `end`. */
export function orderRows(start: number, end: number): string {
  return `SELECT id, id * 7919 % 1000003 AS customer, CAST(id % 50 AS INT) AS quantity, id * 104729 % 999983 / 100D AS price,
    concat('status-', id % 7) AS status, concat('note ', id * 15485863 % 32452843) AS note,
    DATE '2020-01-01' + CAST(id / 10000 AS INT) AS day, id % 3 = 0 AS paid, CAST(id * 31 % 1000 AS INT) AS shop FROM range(${start}, ${end})`;
}

/** Runs `work` on a lake, with the SQL name of the table in the trial's folder `orders`. */
export async function withOrders<T>(
  folder: string,
  work: (lake: Lakehouse, table: string) => Promise<T>,
): Promise<T> {
  const lake = await Lakehouse.open(path.join(folder, 'warehouse'));
  try {
    return await work(lake, `delta.\`${path.join(folder, 'orders')}\``);
  } finally {
    await lake.close();
  }
}

/** Times a script on a warm engine, and answers with the totals of the table `orders`. */
export function timedOnOrders(
  script: (table: string, folder: string, scale: number) => string,
): Contender {
  return (trial) =>
    withOrders(trial.folder, async (lake, table) => {
      await lake.sql('SELECT 1');
      await trial.time(() => lake.sql(script(table, trial.folder, trial.scale)));
      return Object.values(
        (await lake.sql(`SELECT count(*), sum(id), sum(shop) FROM ${table}`)).rows[0]!,
      );
    });
}
