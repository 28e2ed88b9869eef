import { tableAt, withLake } from '../lake.js';
import {
  LARGE_FILES,
  onOrders,
  ORDERS,
  prepareOrders,
  rowCount,
  SMALL_FILES,
  UPDATE_COLUMN,
  upsert,
} from '../orders.js';
import type { Operation } from '../orders.js';
import type { Workload } from '../workload.js';

/** delta-rs writes no deletion vectors, so Silt enables them on its own copy of the table. */
const ENABLE_VECTORS =
  "ALTER TABLE orders SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')";

function change(
  name: string,
  title: string,
  goal: number,
  operation: Operation,
  peer: string,
): Workload {
  return {
    name,
    title,
    goals: { 'delta-rs': goal },
    prepare: LARGE_FILES,
    contenders: { ...onOrders(operation), 'delta-rs': peer },
  };
}

const middleId = (scale: number): number => rowCount(ORDERS, scale) / 2;

const ONE_PERCENT = {
  clustered: (scale: number): string =>
    `id >= ${middleId(scale)} AND id < ${middleId(scale) + rowCount(ORDERS, scale) / 100}`,
  scattered: (): string => 'id % 100 = 7',
};

function deletion(where: (scale: number) => string): Operation {
  return {
    sql: ({ scale }) => `DELETE FROM orders WHERE ${where(scale)}`,
    library: (orders, { scale }) => orders.delete(where(scale)),
  };
}

const onePercent = Object.entries(ONE_PERCENT).flatMap(([spread, where]) =>
  Object.entries({ merge: upsert(spread), delete: deletion(where) }).flatMap(
    ([verb, operation]) => {
      const [name, peer] = [`${verb}-${spread}`, `${verb}_${spread}`];
      const title = `${verb.toUpperCase()} 1% of 10M rows, ${spread}`;
      return [
        change(name, `${title}, copy-on-write`, 3, operation, peer),
        change(
          `${name}-vectors`,
          `${title}, deletion vectors`,
          10,
          { ...operation, setup: ENABLE_VECTORS },
          peer,
        ),
      ];
    },
  ),
);

/** Rows of about 260 bytes that hardly compress. */
function wideRows(ids: string, seed: string): string {
  const hashes = [1, 2, 3, 4].map(
    (index) => `sha2(concat(id, '${seed}${index}'), 256) AS hash${index}`,
  );
  return `SELECT id, ${hashes.join(', ')} FROM ${ids}`;
}

const beyondMemory: Workload = {
  name: 'merge-beyond-memory',
  title: 'MERGE 10% of the rows of a 5 GB table, scattered, with a memory limit of 1 GB',
  goals: {},
  prepare: ({ folder, scale }) =>
    withLake(folder, async (lake) => {
      const rows = 2 * rowCount(ORDERS, scale);
      await lake.sql(
        `CREATE TABLE ${tableAt(folder, 'orders')} AS ${wideRows(`range(${rows})`, 'old')}`,
      );
      await lake.sql(
        `CREATE TABLE ${tableAt(folder, 'source')} AS ${wideRows(`range(0, ${rows + rows / 100}, 10)`, 'new')}`,
      );
    }),
  contenders: {
    silt: (trial) =>
      withLake(
        trial.folder,
        async (lake) => {
          await lake.sql(`CREATE TABLE orders LOCATION '${trial.folder}/orders'`);
          return (await trial.time(() => lake.sql(upsert('source').sql(trial)))).rows;
        },
        { memoryLimit: Math.round(1e9 * trial.scale) },
      ),
  },
};

const changeFeed: Workload = {
  ...change(
    'change-feed',
    'Total the change feed of 10M inserts, an update and a delete',
    2,
    {
      sql: () =>
        "SELECT _change_type, count(*) AS n, sum(quantity) AS quantities FROM table_changes('orders', 0) GROUP BY 1 ORDER BY 1",
    },
    'change_feed',
  ),
  async prepare(trial) {
    await prepareOrders(
      ORDERS,
      () => 4,
      "TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')",
    )(trial);
    const table = tableAt(trial.folder, 'orders');
    await withLake(trial.folder, (lake) =>
      lake.sql(
        `UPDATE ${table} SET quantity = 99 WHERE id % 10 = 3; DELETE FROM ${table} WHERE ${ONE_PERCENT.scattered()}`,
      ),
    );
  },
};

export default [
  change(
    'update-row',
    'UPDATE one row of 10M',
    5,
    {
      sql: ({ scale }) => `UPDATE orders SET quantity = 99 WHERE id = ${middleId(scale)}`,
      library: (orders, { scale }) =>
        orders.update({ values: { quantity: 99 }, where: `id = ${middleId(scale)}` }),
    },
    'update_row',
  ),
  change('update-column', 'UPDATE one column of all 10M rows', 5, UPDATE_COLUMN, 'update_column'),
  ...onePercent,
  change(
    'merge-one-column',
    'MERGE 1% of 10M rows, scattered, where one column of nine differs',
    3,
    upsert('mostly_same'),
    'merge_mostly_same',
  ),
  {
    ...change(
      'merge-small-files',
      'MERGE 1% of 10M rows, scattered over 2,000 files',
      3,
      upsert('scattered'),
      'merge_scattered',
    ),
    prepare: SMALL_FILES,
  },
  changeFeed,
  beyondMemory,
] satisfies Workload[];
