import { readdirSync } from 'node:fs';
import { orderRows, timedOnOrders, withOrders } from '../orders.js';
import type { Contender, Workload } from '../workload.js';

const ROWS = 10_000_000;
const SMALL_FILES = 2000;
const GOALS = { 'delta-rs': 2 };

function ordersIn(fileCount: (scale: number) => number): Contender {
  return ({ folder, scale }) =>
    withOrders(folder, async (lake, table) => {
      const files = Math.max(Math.round(fileCount(scale)), 2);
      const size = Math.round((ROWS * scale) / files);
      await lake.sql(`CREATE TABLE ${table} AS ${orderRows(0, 0)}`);
      for (let file = 0; file < files; file++)
        await lake.sql(`INSERT INTO ${table} ${orderRows(file * size, (file + 1) * size)}`);
    });
}

const vacuum: Contender = (trial) =>
  withOrders(trial.folder, async (lake, table) => {
    await lake.sql('SET spark.databricks.delta.retentionDurationCheck.enabled = false; SELECT 1');
    await trial.time(() => lake.sql(`VACUUM ${table} RETAIN 0 HOURS`));
    return readdirSync(`${trial.folder}/orders`, { recursive: true, encoding: 'utf8' }).filter(
      (name) => /part-.*parquet$/.test(name),
    ).length;
  });

export default [
  {
    name: 'compact',
    title: 'Compact 2,000 small files',
    goals: GOALS,
    prepare: ordersIn((scale) => SMALL_FILES * scale),
    contenders: { silt: timedOnOrders((table) => `OPTIMIZE ${table}`), 'delta-rs': 'compact' },
  },
  {
    name: 'z-order',
    title: 'Z-order 10M rows by two columns',
    goals: GOALS,
    prepare: ordersIn(() => 4),
    contenders: {
      silt: timedOnOrders((table) => `OPTIMIZE ${table} ZORDER BY (customer, price)`),
      'delta-rs': 'z_order',
    },
  },
  {
    name: 'vacuum',
    title: 'VACUUM 100,000 removed files',
    goals: GOALS,
    prepare: 'removed_files',
    contenders: { silt: vacuum, 'delta-rs': 'vacuum' },
  },
] satisfies Workload[];
