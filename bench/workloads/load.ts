import { LARGE_FILES, loadingOrders } from '../orders.js';
import type { Workload } from '../workload.js';

function load(name: string, title: string, clause: string, peer: string): Workload {
  return {
    name,
    title,
    goals: { 'delta-rs': 2 },
    prepare: LARGE_FILES,
    contenders: { silt: loadingOrders(clause), 'delta-rs': peer },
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
