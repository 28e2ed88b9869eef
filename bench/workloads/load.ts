import { orderRows, timedOnOrders, withOrders } from '../orders.js';
import type { Workload } from '../workload.js';

const ROWS = 10_000_000;

function load(name: string, title: string, clause: string, peer: string): Workload {
  return {
    name,
    title,
    goals: { 'delta-rs': 2 },
    prepare: ({ folder, scale }) =>
      withOrders(folder, async (lake) => {
        await lake.sql(
          `CREATE TABLE delta.\`${folder}/source\` AS ${orderRows(0, Math.round(ROWS * scale))}`,
        );
      }),
    contenders: {
      silt: timedOnOrders(
        (table, folder) =>
          `CREATE TABLE ${table} ${clause} AS SELECT * FROM parquet.\`${folder}/source\``,
      ),
      'delta-rs': peer,
    },
  };
}

export default [
  load('load', 'Load 10M rows from Parquet', '', 'plain'),
  load(
    'load-partitioned',
    'Load 10M rows into 1,000 partitions',
    'PARTITIONED BY (shop)',
    'partitioned',
  ),
];
