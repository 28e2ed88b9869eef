// Reading what changed: the change feed, and a stream that follows new commits.
import assert from 'node:assert/strict';
import {
  EVENTS,
  FILE_ROWS,
  HISTORY_COMMIT_FILES,
  writeCommit,
  writeDataFile,
} from '../data/events.js';
import type { Events } from '../data/events.js';
import { fewFiles, fillOrders, ONE_PERCENT, ORDERS } from '../data/orders.js';
import type { Orders } from '../data/orders.js';
import { onLake, script } from '../silt.js';
import type { Data, Workload } from '../workload.js';
import { readingBothWays } from './exchange.js';
import { WARM_UP } from './operation.js';

/** The inserts, then an update of 10% of the rows, and last a delete of 1%. */
const changedOrders = ({ shape, largeFiles }: Orders): Data => ({
  ...largeFiles,
  steps: [
    ...fillOrders(shape, fewFiles, { 'delta.enableChangeDataFeed': 'true' }),
    script(
      ({ size }) => `UPDATE ${ORDERS} SET quantity = 99 WHERE id % 10 = 3;
        DELETE FROM ${ORDERS} WHERE ${ONE_PERCENT.scattered(size).where('id')}`,
    ),
  ],
});

const changesSince = (version: number): string => `table_changes('${ORDERS}', ${version})`;
const lastVersion = (rows: number): number => fewFiles(rows) + 2;

const TOTAL_CHANGES: Omit<Workload, 'data'> = {
  name: 'change-feed',
  title: 'Total the whole change feed',
  ways: {
    SQL: onLake(async (lake, { time }) => {
      await lake.sql(WARM_UP);
      const query = `SELECT _change_type, count(*), sum(quantity) FROM ${changesSince(0)} GROUP BY 1 ORDER BY 1`;
      return (await time(() => lake.sql(query))).rows.map(Object.values);
    }),
  },
  peers: { 'delta-rs': { python: 'delta_rs_arrow.total_changes' } },
  goals: { 'delta-rs': 2 },
};

const READ_CHANGES: Omit<Workload, 'data'> = {
  name: 'change-feed-objects',
  title: 'Read the change feed of a 1% DELETE as objects',
  ways: readingBothWays(
    (orders, { size }) => orders.changes({ startingVersion: lastVersion(size) }),
    ({ size }) => `SELECT * FROM ${changesSince(lastVersion(size))}`,
    'objects',
  ),
  peers: {
    'delta-rs': {
      python: 'delta_rs_arrow.read',
      args: ({ size }) => ({ form: 'objects', changes_since: lastVersion(size) }),
    },
  },
  goals: { 'delta-rs': 2 },
};

export function feedWorkloads(orders: Orders): Workload[] {
  const data = changedOrders(orders);
  return [TOTAL_CHANGES, READ_CHANGES].map((workload) => ({ ...workload, data }));
}

const FOLLOWED_COMMITS = 100;

export const following = ({ shape, longHistory }: Events): Workload => ({
  name: 'follow',
  title: `Follow ${FOLLOWED_COMMITS} new commits, one at a time`,
  data: longHistory,
  ways: {
    library: onLake(async (lake, { folder, size, time }) => {
      const adds: object[] = [];
      while (adds.length < FOLLOWED_COMMITS)
        adds.push(await writeDataFile(shape, folder, size * HISTORY_COMMIT_FILES + adds.length));
      const events = await lake.table(EVENTS);
      let { version } = events;
      const stream = events.readStream({ startingVersion: version, follow: true });
      const batches = stream[Symbol.asyncIterator]();
      await batches.next();
      return time(async () => {
        for (const add of adds) {
          writeCommit(shape, folder, ++version, [add]);
          assert.equal((await batches.next()).value.length, FILE_ROWS);
        }
        return version;
      });
    }),
  },
});
