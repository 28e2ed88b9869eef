import { linkSync, mkdirSync, readdirSync } from 'node:fs';
import type { DeltaTable, Lakehouse } from '../src/index.js';
import { mapConcurrently } from '../src/storage/concurrency.js';
import { tableAt, withLake } from './lake.js';
import type { Contender, Trial } from './workload.js';

/** A kind of table. Each has `id`, `quantity` and `shop`, and then its own columns. */
export interface Shape {
  /** At scale 1. */
  readonly rows: number;
  /** SQL for the other columns, as functions of the BIGINT `n`. */
  readonly columns: string;
  /** SQL for the `shop`, an INT. By default 1,000 values that are equally common. */
  readonly shop?: string;
}

export const ORDERS: Shape = {
  rows: 10_000_000,
  columns: `n * 7919 % 1000003 AS customer, n * 104729 % 999983 / 100D AS price, concat('status-', n % 7) AS status,
    concat('note ', n * 15485863 % 32452843) AS note, DATE '2020-01-01' + CAST(n / 10000 AS INT) AS day, n % 3 = 0 AS paid`,
};

/** A row for each id of the relation `ids`. `seed` decides the shape's own columns. */
export function rowsOf(
  { columns, shop = 'id * 31 % 1000' }: Shape,
  ids: string,
  quantity = 'id % 50',
  seed = 'id',
): string {
  return `SELECT id, CAST(${quantity} AS INT) AS quantity, CAST(${shop} AS INT) AS shop, ${columns} FROM (SELECT id, ${seed} AS n FROM ${ids})`;
}

export const rowCount = (shape: Shape, scale: number): number =>
  Math.round((shape.rows * scale) / 1000) * 1000;

/** What MERGE reads: 1% of the rows, and a tenth as many new ones. */
function sourcesOf(shape: Shape, rows: number): Record<string, string> {
  const source = (existing: string, seed: string): string =>
    rowsOf(
      shape,
      `(SELECT id FROM ${existing} UNION ALL SELECT id FROM range(${rows}, ${rows + rows / 1000}))`,
      '99',
      seed,
    );
  return {
    clustered: source(`range(${rows / 2}, ${rows / 2 + rows / 100})`, 'id + 12345'),
    scattered: source(`range(7, ${rows}, 100)`, 'id + 12345'),
    mostly_same: source(`range(7, ${rows}, 100)`, 'id'),
  };
}

const INSERTS_AT_ONCE = 3;

/** Makes the table `orders` by this many appends. Beside it are its files as plain Parquet, and the sources for MERGE. */
export function prepareOrders(
  shape: Shape,
  appends: (scale: number) => number,
  clause = '',
): (trial: Trial) => Promise<void> {
  return ({ folder, scale }) =>
    withLake(folder, async (lake) => {
      const [rows, count] = [rowCount(shape, scale), Math.max(Math.round(appends(scale)), 2)];
      const table = tableAt(folder, 'orders');
      const start = (index: number): number => Math.round((rows * index) / count);
      await lake.sql(`CREATE TABLE ${table} ${clause} AS ${rowsOf(shape, 'range(0)')}`);
      await mapConcurrently(Array.from({ length: count }), INSERTS_AT_ONCE, (_, index) =>
        lake.sql(
          `INSERT INTO ${table} ${rowsOf(shape, `range(${start(index)}, ${start(index + 1)})`)}`,
        ),
      );
      mkdirSync(`${folder}/parquet`);
      for (const name of readdirSync(`${folder}/orders`).filter((each) =>
        each.endsWith('.parquet'),
      ))
        linkSync(`${folder}/orders/${name}`, `${folder}/parquet/${name}`);
      for (const [name, query] of Object.entries(sourcesOf(shape, rows)))
        await lake.sql(`CREATE TABLE ${tableAt(folder, name)} AS ${query}`);
    });
}

export const LARGE_FILES = prepareOrders(ORDERS, () => 4);
export const SMALL_FILES = prepareOrders(ORDERS, (scale) => 2000 * scale);

/** The answer of a workload that writes, as `totals` in orders.py gives it. */
export async function totals(lake: Lakehouse, table: string): Promise<unknown[]> {
  const { rows } = await lake.sql(
    `SELECT count(*), sum(id), sum(quantity), sum(shop) FROM ${table}`,
  );
  return Object.values(rows[0]!);
}

/** One piece of work on the table `orders`, both ways in. */
export interface Operation {
  /** A statement to run first, untimed. */
  readonly setup?: string;
  sql(trial: Trial): string;
  /** Absent for a query, whose rows are then the answer. */
  library?(orders: DeltaTable, trial: Trial, lake: Lakehouse): Promise<unknown>;
}

/** Silt's contenders. The table is open and has answered a query, as `opened` in orders.py leaves it. */
export function onOrders({ setup, sql, library }: Operation): Record<string, Contender> {
  const contender =
    (run: (lake: Lakehouse, orders: DeltaTable, trial: Trial) => Promise<unknown>): Contender =>
    (trial) =>
      withLake(trial.folder, async (lake) => {
        await lake.sql(`CREATE TABLE orders LOCATION '${trial.folder}/orders'`);
        if (setup) await lake.sql(setup);
        await lake.sql('SELECT max(id + 1) FROM orders WHERE id < 10');
        const orders = await lake.table('orders');
        const answer = await trial.time(() => run(lake, orders, trial));
        return library ? totals(lake, 'orders') : answer;
      });
  return {
    silt: contender(async (lake, _, trial) => (await lake.sql(sql(trial))).rows.map(Object.values)),
    ...(library && {
      'silt library': contender((lake, orders, trial) => library(orders, trial, lake)),
    }),
  };
}

/** Silt's contender for a statement that makes the table `copy`. */
export function loading(statement: (copy: string, folder: string) => string): Contender {
  return ({ folder, time }) =>
    withLake(folder, async (lake) => {
      await time(() => lake.sql(statement(tableAt(folder, 'copy'), folder)));
      return totals(lake, tableAt(folder, 'copy'));
    });
}

export function loadingOrders(clause = ''): Contender {
  return loading(
    (copy, folder) =>
      `CREATE TABLE ${copy} ${clause} AS SELECT * FROM parquet.\`${folder}/parquet\``,
  );
}

export function upsert(source: string): Operation {
  return {
    sql: ({ folder }) =>
      `MERGE INTO orders t USING ${tableAt(folder, source)} s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
    library: async (orders, { folder }, lake) =>
      orders
        .merge(await (await lake.table(tableAt(folder, source))).scan().toArrow(), {
          on: 't.id = s.id',
        })
        .whenMatchedUpdateAll()
        .whenNotMatchedInsertAll()
        .execute(),
  };
}

export const UPDATE_COLUMN: Operation = {
  sql: () => 'UPDATE orders SET quantity = quantity + 1',
  library: (orders) => orders.update({ set: { quantity: 'quantity + 1' } }),
};

export const COMPACT: Operation = {
  sql: () => 'OPTIMIZE orders',
  library: (orders) => orders.optimize(),
};
