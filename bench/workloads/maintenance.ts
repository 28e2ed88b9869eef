// OPTIMIZE and VACUUM.
import { readdirSync } from 'node:fs';
import { EVENTS, pathOf, writeCommit, writeDataFile, writeEventsFile } from '../data/events.js';
import type { Events, LogShape } from '../data/events.js';
import { ORDERS } from '../data/orders.js';
import type { Orders } from '../data/orders.js';
import { onLake } from '../silt.js';
import { counting } from '../workload.js';
import type { Data, Job, Workload } from '../workload.js';
import { changing } from './operation.js';
import type { Operation } from './operation.js';

const GOAL = 2;

export function compacting(data: Data): Workload {
  const operation: Operation = {
    sql: () => `OPTIMIZE ${ORDERS}`,
    library: (orders) => orders.optimize(),
    deltaRs: { python: 'delta_rs.compact' },
  };
  return { name: 'compact', title: 'Compact small files', data, ...changing(operation, GOAL) };
}

function zOrdering({ shape: { keys = ['shop', 'quantity'] }, largeFiles }: Orders): Workload {
  const operation: Operation = {
    sql: () => `OPTIMIZE ${ORDERS} ZORDER BY (${keys.join()})`,
    library: (orders) => orders.optimize({ zOrderBy: keys }),
    deltaRs: { python: 'delta_rs.z_order', args: () => ({ columns: keys }) },
  };
  return {
    name: 'z-order',
    title: 'Z-order by two columns',
    data: largeFiles,
    ...changing(operation, GOAL),
  };
}

async function writeRemovedFiles(shape: LogShape, { folder, size }: Job): Promise<void> {
  writeCommit(shape, folder, 0, [await writeDataFile(shape, folder, 0)]);
  const paths = Array.from({ length: size }, (_, file) => pathOf(shape, file));
  for (const path of paths) writeEventsFile(folder, path, 'PAR1');
  const removes = paths.map((path) => ({
    remove: { path, deletionTimestamp: 1, dataChange: true },
  }));
  writeCommit(shape, folder, 1, removes);
}

const vacuuming = ({ shape }: Events): Workload => ({
  name: 'vacuum',
  title: 'Open and VACUUM',
  data: {
    size: 100_000,
    grain: 1,
    describe: counting('files'),
    steps: [(job) => writeRemovedFiles(shape, job)],
  },
  ways: {
    SQL: onLake(async (lake, { time }) => {
      await lake.sql('SET spark.databricks.delta.retentionDurationCheck.enabled = false');
      await time(() => lake.sql(`VACUUM ${EVENTS} RETAIN 0 HOURS`));
    }),
    library: onLake(async (lake, { time }) => {
      const options = { retentionHours: 0, enforceRetentionDuration: false, dryRun: false };
      await time(async () => (await lake.table(EVENTS)).vacuum(options));
    }),
  },
  peers: { 'delta-rs': { python: 'delta_rs.vacuum' } },
  goals: { 'delta-rs': GOAL },
  check: async ({ folder }) =>
    readdirSync(`${folder}/events`, { recursive: true, encoding: 'utf8' }).filter((name) =>
      /^day=.*parquet$/.test(name),
    ),
});

export function maintenanceWorkloads(orders: Orders, events: Events): Workload[] {
  return [compacting(orders.smallFiles), zOrdering(orders), vacuuming(events)];
}
