// Rows between a table and the program's own values.
import { readFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import type { DeltaTable, Row, Rows } from 'silt-delta';
import { COPY, digestOf, fillOrders, OBJECTS_FILE, objectsOf, ORDERS } from '../data/orders.js';
import type { Shape } from '../data/shapes.js';
import { onLake } from '../silt.js';
import type { Data, Job, Trial, Workload } from '../workload.js';
import { WARM_UP } from './operation.js';

type Form = 'objects' | 'Arrow';

export function savedObjects(folder: string): Row[] {
  return deserialize(readFileSync(`${folder}/${OBJECTS_FILE}`)) as Row[];
}

const sumOf = (values: Iterable<unknown>): number =>
  Array.from(values, Number).reduce((sum, value) => sum + value, 0);

/** Each times reading the rows, and gives how many columns they have and the sums of two. */
const READERS: Record<Form, (rows: Rows<Row>, time: Trial['time']) => Promise<number[]>> = {
  async objects(source, time) {
    const rows = await time(() => source.toArray());
    const sums = ['id', 'quantity'].map((name) => sumOf(rows.map((row) => row[name])));
    return [Object.keys(rows[0]!).length, ...sums];
  },
  async Arrow(source, time) {
    await import('apache-arrow');
    const table = await time(() => source.toArrow());
    return [table.numCols, ...['id', 'quantity'].map((name) => sumOf(table.getChild(name)!))];
  },
};

export function readingBothWays(
  library: (orders: DeltaTable, job: Job) => Rows<Row>,
  sql: (job: Job) => string,
  form: Form,
): Workload['ways'] {
  return {
    library: onLake(async (lake, trial) => {
      await lake.sql(WARM_UP);
      return READERS[form](library(await lake.table(ORDERS), trial), trial.time);
    }),
    SQL: onLake(async (lake, trial) => {
      await lake.sql(WARM_UP);
      return READERS[form](lake.query(sql(trial)), trial.time);
    }),
  };
}

function reading(data: Data, form: Form, goal: number): Workload {
  return {
    name: `to-${form.toLowerCase()}`,
    title: `Read a table as ${form}`,
    data,
    ways: readingBothWays(
      (orders) => orders.scan(),
      () => `SELECT * FROM ${ORDERS}`,
      form,
    ),
    peers: { 'delta-rs': { python: 'delta_rs_arrow.read', args: () => ({ form }) } },
    goals: { 'delta-rs': goal },
  };
}

function writingObjects(data: Data): Workload {
  const library = onLake(async (lake, { folder, time }) => {
    const [rows, copy] = [savedObjects(folder), await lake.table(COPY)];
    await time(() => copy.append(rows));
  });
  return {
    name: 'from-objects',
    title: 'Write objects to a table',
    data,
    ways: { library },
    peers: {
      'delta-rs': { python: 'delta_rs_arrow.append', args: ({ size }) => ({ batch_rows: size }) },
    },
    goals: { 'delta-rs': 2 },
    check: digestOf('copy'),
  };
}

export function exchangeWorkloads(shape: Shape): Workload[] {
  const data = objectsOf(shape, shape.rows / 10);
  const table = { ...data, steps: fillOrders(shape, () => 1) };
  return [writingObjects(data), reading(table, 'objects', 2), reading(table, 'Arrow', 1 / 2)];
}
