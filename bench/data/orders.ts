// The table `orders`, in any shape, and what goes with it.
import { linkSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { serialize } from 'node:v8';
import { inLanes, script, tableAt, withLake } from '../silt.js';
import { counting } from '../workload.js';
import type { Data, Job, Step } from '../workload.js';
import { PLAIN, rowsOf } from './shapes.js';
import type { Shape } from './shapes.js';

export const ORDERS = tableAt('orders');
export const COPY = tableAt('copy');

const INSERTS_AT_ONCE = 3;
const SMALL_FILE_ROWS = 5000;

/** Makes `orders` by one append for each file. */
export function fillOrders(
  shape: Shape,
  filesOf: (rows: number) => number,
  properties: Record<string, string> = {},
): Step[] {
  const settings = Object.entries(properties).map(([key, value]) => `'${key}' = '${value}'`);
  const clause = settings.length > 0 ? `TBLPROPERTIES (${settings.join()})` : '';
  const insert = ({ folder, size }: Job): Promise<void> =>
    withLake(folder, async (lake) => {
      const files = filesOf(size);
      const start = (file: number): number => Math.round((size * file) / files);
      await lake.sql(`CREATE TABLE ${ORDERS} ${clause} AS ${rowsOf(shape, 'range(0)')}`);
      await inLanes([...Array(files).keys()], INSERTS_AT_ONCE, (file) =>
        lake.sql(
          `INSERT INTO ${ORDERS} ${rowsOf(shape, `range(${start(file)}, ${start(file + 1)})`)}`,
        ),
      );
    });
  const shuffle: Step = {
    python: 'tables.shuffle',
    args: ({ size }) => ({ table: 'orders', files: filesOf(size), properties }),
  };
  return shape.isForeign ? [insert, shuffle] : [insert];
}

export type Spread = 'clustered' | 'scattered';

/** Some of the rows: as a condition on a column of ids, and as a relation of the ids. */
interface Choice {
  readonly where: (id: string) => string;
  readonly ids: string;
}

export const ONE_PERCENT: Record<Spread, (rows: number) => Choice> = {
  clustered(rows) {
    const [start, end] = [rows / 2, rows / 2 + rows / 100];
    return {
      where: (id) => `${id} >= ${start} AND ${id} < ${end}`,
      ids: `range(${start}, ${end})`,
    };
  },
  scattered: (rows) => ({ where: (id) => `${id} % 100 = 7`, ids: `range(7, ${rows}, 100)` }),
};

/** The tables that MERGE reads. Each has 1% of the rows, with other values, and a tenth as many new rows. */
export const SOURCES = {
  clustered: { spread: 'clustered', seed: 'id + 12345' },
  scattered: { spread: 'scattered', seed: 'id + 12345' },
  'one-column': { spread: 'scattered', seed: 'id' },
} satisfies Record<string, { spread: Spread; seed: string }>;

function createSources(shape: Shape): Step {
  return script(({ size }) =>
    Object.entries(SOURCES)
      .map(([name, { spread, seed }]) => {
        const ids = `(SELECT id FROM ${ONE_PERCENT[spread](size).ids} UNION ALL SELECT id FROM range(${size}, ${size + size / 1000}))`;
        return `CREATE TABLE ${tableAt(name)} AS ${rowsOf(shape, ids, '99', seed)}`;
      })
      .join(';'),
  );
}

/** Puts the data files of `orders` in the folder `parquet` too, where they are no table. */
export async function linkParquet({ folder }: Job): Promise<void> {
  mkdirSync(`${folder}/parquet`);
  for (const name of readdirSync(`${folder}/orders`).filter((each) => each.endsWith('.parquet')))
    linkSync(`${folder}/orders/${name}`, `${folder}/parquet/${name}`);
}

export function ordersOf(shape: Shape, filesOf: (rows: number) => number): Data {
  return {
    size: shape.rows,
    grain: 1000,
    describe: counting('rows'),
    steps: [...fillOrders(shape, filesOf), createSources(shape), linkParquet],
  };
}

/** Four files at the usual size, and more of the same size beyond it. */
export const fewFiles = (rows: number): number => 4 * Math.ceil(rows / PLAIN.rows);

/** A shape's table in the two forms that most workloads share. */
export interface Orders {
  readonly shape: Shape;
  readonly largeFiles: Data;
  readonly smallFiles: Data;
}

export function ordersIn(shape: Shape): Orders {
  const smallFiles = {
    ...ordersOf(shape, (rows) => rows / SMALL_FILE_ROWS),
    grain: 2 * SMALL_FILE_ROWS,
    describe: counting('files', SMALL_FILE_ROWS),
  };
  return { shape, largeFiles: ordersOf(shape, fewFiles), smallFiles };
}

export const OBJECTS_FILE = 'objects.v8';

/** Saved as they are, so that a contender has objects to write without having read a table. */
async function saveObjects({ folder }: Job): Promise<void> {
  const { rows } = await withLake(folder, (lake) => lake.sql(`SELECT * FROM ${ORDERS}`));
  writeFileSync(`${folder}/${OBJECTS_FILE}`, serialize(rows));
}

/** `orders`, its rows as objects, and an empty `copy` that every writer checkpoints as often as Silt does by default. */
export function objectsOf(shape: Shape, size: number): Data {
  const createCopy = script(
    () =>
      `CREATE TABLE ${COPY} TBLPROPERTIES ('delta.checkpointInterval' = '10') AS ${rowsOf(shape, 'range(0)')}`,
  );
  return {
    size,
    grain: 10,
    describe: counting('rows'),
    steps: [...fillOrders(shape, () => 1), saveObjects, createCopy],
  };
}

/** Has delta-rs read a table, and gives a hash of all its values. */
export function digestOf(table: string): Step {
  return { python: 'tables.digest', args: () => ({ table }) };
}
