import path from 'node:path';
import { Lakehouse } from '../../src/index.js';
import type { Trial, Workload } from '../workload.js';

const ROWS = 10_000_000;
const VECTORS = "'delta.enableDeletionVectors' = 'true'";
const FEED = "'delta.enableChangeDataFeed' = 'true'";
const CHECK = 'SELECT count(*) AS n, sum(id) AS ids, sum(quantity) AS quantities FROM orders';

const rowCount = (scale: number): number => Math.round(ROWS * scale);

/** `seed` decides every value but the id and the quantity. */
function orders(ids: string, quantity: string, seed = 'id'): string {
  return `SELECT id, n * 7919 % 1000003 AS customer, CAST(${quantity} AS INT) AS quantity,
    n * 104729 % 999983 / 100D AS price, concat('status-', n % 7) AS status, concat('note ', n * 15485863 % 32452843) AS note,
    DATE '2020-01-01' + CAST(n / 10000 AS INT) AS day, n % 3 = 0 AS paid FROM (SELECT id, ${seed} AS n FROM ${ids})`;
}

/** The ids of 1% of the rows, and a tenth as many new ones. */
function sourceIds(spread: Spread, rows: number): string {
  const existing =
    spread === 'clustered'
      ? `range(${rows / 2}, ${rows / 2 + rows / 100})`
      : `range(7, ${rows}, 100)`;
  return `(SELECT id FROM ${existing} UNION ALL SELECT id FROM range(${rows}, ${rows + rows / 1000}))`;
}

type Spread = 'clustered' | 'scattered';

interface Setup {
  readonly files?: number;
  readonly properties?: string;
  readonly source?: Spread;
  /** Whether the source repeats the target's values in all columns but one. */
  readonly mostlySame?: boolean;
  readonly then?: readonly string[];
}

async function withLake<T>(
  folder: string,
  work: (lake: Lakehouse) => Promise<T>,
  memoryLimit?: number,
): Promise<T> {
  const lake = await Lakehouse.open(path.join(folder, 'warehouse'), { memoryLimit });
  try {
    return await work(lake);
  } finally {
    await lake.close();
  }
}

const at = (folder: string, name: string): string => `delta.\`${path.join(folder, name)}\``;

function prepare({
  files = 4,
  properties,
  source,
  mostlySame,
  then = [],
}: Setup): Workload['prepare'] {
  return ({ folder, scale }) =>
    withLake(folder, async (lake) => {
      const rows = rowCount(scale);
      const table = at(folder, 'orders');
      await lake.sql(
        `CREATE TABLE ${table} ${properties === FEED ? `TBLPROPERTIES (${FEED})` : ''} AS ${orders('range(0)', '0')}`,
      );
      for (let file = 0; file < files; file++) {
        const [start, end] = [file, file + 1].map((index) => Math.round((rows * index) / files));
        await lake.sql(`INSERT INTO ${table} ${orders(`range(${start}, ${end})`, 'id % 50')}`);
      }
      for (const statement of then) await lake.sql(statement.replace('orders', table));
      if (source)
        await lake.sql(
          `CREATE TABLE ${at(folder, 'source')} AS ${orders(sourceIds(source, rows), '99', mostlySame ? 'id' : 'id + 12345')}`,
        );
    });
}

/** delta-rs writes no deletion vectors, so Silt enables them on its own copy of the table. */
function silt(
  statement: (rows: number) => string,
  properties?: string,
): (trial: Trial) => Promise<unknown> {
  return ({ folder, scale, time }) =>
    withLake(folder, async (lake) => {
      for (const name of ['orders', 'source'])
        if (name === 'orders' || statement(0).includes(name))
          await lake.sql(`CREATE TABLE ${name} LOCATION '${path.join(folder, name)}'`);
      if (properties) await lake.sql(`ALTER TABLE orders SET TBLPROPERTIES (${properties})`);
      await lake.sql('SELECT max(id + 1) FROM orders WHERE id < 10');
      const { rows } = await time(() => lake.sql(statement(rowCount(scale))));
      return (statement(0).startsWith('SELECT') ? rows : (await lake.sql(CHECK)).rows).map(
        Object.values,
      );
    });
}

function change(
  name: string,
  title: string,
  goal: number,
  statement: (rows: number) => string,
  setup: Setup = {},
): Workload {
  const peer = name.replace('-vectors', '').replaceAll('-', '_');
  return {
    name,
    title,
    goals: { 'delta-rs': goal },
    prepare: prepare(setup),
    contenders: {
      silt: silt(statement, setup.properties === VECTORS ? VECTORS : undefined),
      'delta-rs': peer,
    },
  };
}

const upsert = (): string =>
  'MERGE INTO orders t USING source s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *';
const DELETES: Record<Spread, (rows: number) => string> = {
  clustered: (rows) =>
    `DELETE FROM orders WHERE id >= ${rows / 2} AND id < ${rows / 2 + rows / 100}`,
  scattered: () => 'DELETE FROM orders WHERE id % 100 = 7',
};

const onePercent = (['clustered', 'scattered'] as const).flatMap((spread) =>
  [undefined, VECTORS].flatMap((properties) => {
    const [suffix, how, goal] = properties
      ? ['-vectors', 'deletion vectors', 10]
      : ['', 'copy-on-write', 3];
    return [
      change(`merge-${spread}${suffix}`, `MERGE 1% of 10M rows, ${spread}, ${how}`, goal, upsert, {
        properties,
        source: spread,
      }),
      change(
        `delete-${spread}${suffix}`,
        `DELETE 1% of 10M rows, ${spread}, ${how}`,
        goal,
        DELETES[spread],
        { properties },
      ),
    ];
  }),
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
      const rows = 2 * rowCount(scale);
      await lake.sql(
        `CREATE TABLE ${at(folder, 'orders')} AS ${wideRows(`range(${rows})`, 'old')}`,
      );
      await lake.sql(
        `CREATE TABLE ${at(folder, 'source')} AS ${wideRows(`range(0, ${rows * 1.01}, 10)`, 'new')}`,
      );
    }),
  contenders: {
    silt: ({ folder, scale, time }) =>
      withLake(
        folder,
        async (lake) => {
          const statement = upsert().replace(/orders|source/g, (name) => at(folder, name));
          return (await time(() => lake.sql(statement))).rows;
        },
        Math.round(1e9 * scale),
      ),
  },
};

const workloads: Workload[] = [
  beyondMemory,
  change(
    'update-row',
    'UPDATE one row of 10M',
    5,
    (rows) => `UPDATE orders SET quantity = 99 WHERE id = ${rows / 2}`,
  ),
  change(
    'update-column',
    'UPDATE one column of all 10M rows',
    5,
    () => 'UPDATE orders SET quantity = quantity + 1',
  ),
  ...onePercent,
  change(
    'merge-one-column',
    'MERGE 1% of 10M rows, scattered, where one column of eight differs',
    3,
    upsert,
    { source: 'scattered', mostlySame: true },
  ),
  change('merge-small-files', 'MERGE 1% of 10M rows, scattered over 1,000 files', 3, upsert, {
    files: 1000,
    source: 'scattered',
  }),
  change(
    'change-feed',
    'Total the change feed of 10M inserts, an update and a delete',
    2,
    () =>
      "SELECT _change_type, count(*) AS n, sum(quantity) AS quantities FROM table_changes('orders', 0) GROUP BY 1 ORDER BY 1",
    {
      properties: FEED,
      then: ['UPDATE orders SET quantity = 99 WHERE id % 10 = 3', DELETES.scattered(0)],
    },
  ),
];

export default workloads;
