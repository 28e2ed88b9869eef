import { readdirSync } from 'node:fs';
import type { Lakehouse } from '../../src/index.js';
import { tableAt, withLake } from '../lake.js';
import { COMPACT, LARGE_FILES, onOrders, SMALL_FILES } from '../orders.js';
import type { Contender, Workload } from '../workload.js';

const GOALS = { 'delta-rs': 2 };

function vacuuming(vacuum: (lake: Lakehouse, table: string) => Promise<unknown>): Contender {
  return ({ folder, time }) =>
    withLake(folder, async (lake) => {
      await lake.sql('SET spark.databricks.delta.retentionDurationCheck.enabled = false');
      await time(() => vacuum(lake, tableAt(folder, 'orders')));
      return readdirSync(`${folder}/orders`, { recursive: true, encoding: 'utf8' }).filter((name) =>
        /part-.*parquet$/.test(name),
      ).length;
    });
}

export default [
  {
    name: 'compact',
    title: 'Compact 2,000 small files',
    goals: GOALS,
    prepare: SMALL_FILES,
    contenders: { ...onOrders(COMPACT), 'delta-rs': 'compact' },
  },
  {
    name: 'z-order',
    title: 'Z-order 10M rows by two columns',
    goals: GOALS,
    prepare: LARGE_FILES,
    contenders: {
      ...onOrders({
        sql: () => 'OPTIMIZE orders ZORDER BY (customer, price)',
        library: (orders) => orders.optimize({ zOrderBy: ['customer', 'price'] }),
      }),
      'delta-rs': 'z_order',
    },
  },
  {
    name: 'vacuum',
    title: 'Open a table and VACUUM 100,000 removed files',
    goals: GOALS,
    prepare: 'removed_files',
    contenders: {
      silt: vacuuming((lake, table) => lake.sql(`VACUUM ${table} RETAIN 0 HOURS`)),
      'silt library': vacuuming(async (lake, table) =>
        (await lake.table(table)).vacuum({ retentionHours: 0, dryRun: false }),
      ),
      'delta-rs': 'vacuum',
    },
  },
] satisfies Workload[];
