// OPTIMIZE and VACUUM.
import { readdirSync } from 'node:fs';
import { EVENTS, pathOf, writeCommit, writeDataFile, writeEventsFile } from '../data/events.js';
import { LARGE_FILES, ORDERS, SMALL_FILES } from '../data/orders.js';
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

const Z_ORDER_BY = ['customer', 'price'];

const Z_ORDER: Workload = {
  name: 'z-order',
  title: 'Z-order by two columns',
  data: LARGE_FILES,
  ...changing(
    {
      sql: () => `OPTIMIZE ${ORDERS} ZORDER BY (${Z_ORDER_BY.join()})`,
      library: (orders) => orders.optimize({ zOrderBy: Z_ORDER_BY }),
      deltaRs: { python: 'delta_rs.z_order', args: () => ({ columns: Z_ORDER_BY }) },
    },
    GOAL,
  ),
};

async function writeRemovedFiles({ folder, size }: Job): Promise<void> {
  writeCommit(folder, 0, [await writeDataFile(folder, 0)]);
  const paths = Array.from({ length: size }, (_, file) => pathOf(file));
  for (const path of paths) writeEventsFile(folder, path, 'PAR1');
  const removes = paths.map((path) => ({
    remove: { path, deletionTimestamp: 1, dataChange: true },
  }));
  writeCommit(folder, 1, removes);
}

const VACUUM: Workload = {
  name: 'vacuum',
  title: 'Open and VACUUM',
  data: { size: 100_000, grain: 1, describe: counting('files'), steps: [writeRemovedFiles] },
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
};

export const MAINTENANCE = [compacting(SMALL_FILES), Z_ORDER, VACUUM];
