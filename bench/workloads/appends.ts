// Many small appends to one table.
import type { Lakehouse, Row } from 'silt-delta';
import { COPY, digestOf, objectsOf } from '../data/orders.js';
import type { Shape } from '../data/shapes.js';
import { inLanes, onLake } from '../silt.js';
import { counting } from '../workload.js';
import type { Contender, Workload } from '../workload.js';
import { savedObjects } from './exchange.js';

const BATCH_ROWS = 10;

type Appender = (lake: Lakehouse) => Promise<(rows: Row[]) => Promise<unknown>>;

const byLibrary: Appender = async (lake) => {
  const copy = await lake.table(COPY);
  return (rows) => copy.append(rows);
};

/** Enough for the values of the shapes. `type` is known only of a whole column. */
function literalOf(value: unknown, type = ''): string {
  const list = (items: unknown[]): string => items.map((item) => literalOf(item)).join(', ');
  if (value instanceof Map) return `map(${list([...value].flat())})`;
  if (Array.isArray(value)) return `array(${list(value)})`;
  if (value && typeof value === 'object')
    return `named_struct(${list(Object.entries(value).flat())})`;
  if (typeof value !== 'string' || type.startsWith('decimal')) return String(value);
  return `${['date', 'timestamp'].includes(type) ? type : ''}'${value}'`;
}

const bySql: Appender = async (lake) => {
  const { schema } = await lake.table(COPY);
  const tupleOf = (row: Row): string =>
    `(${schema.map(({ name, type }) => literalOf(row[name], type)).join(', ')})`;
  return (rows) => lake.sql(`INSERT INTO ${COPY} VALUES ${rows.map(tupleOf).join(', ')}`);
};

/** `lanes` is how many calls each process has under way at a time. */
export function appending(shape: Shape, appends: number, lanes = 1, processes = 1): Workload {
  const way = (appender: Appender): Contender =>
    onLake(
      async (lake, { folder, size, index, time }) => {
        const rows = savedObjects(folder);
        const batches = Array.from({ length: size / BATCH_ROWS }, (_, batch) =>
          rows.slice(batch * BATCH_ROWS, (batch + 1) * BATCH_ROWS),
        ).filter((_, batch) => batch % processes === index);
        const append = await appender(lake);
        await time(() => inLanes(batches, lanes, append));
      },
      // Small appends can do without the engine. One that needs it pays for loading it.
      { loadsEngine: false },
    );
  return {
    name: 'append',
    title: `Append ${BATCH_ROWS} rows at a time`,
    data: {
      ...objectsOf(shape, appends * BATCH_ROWS),
      grain: BATCH_ROWS * lanes * processes,
      describe: counting('appends', BATCH_ROWS),
    },
    processes,
    ways: { library: way(byLibrary), SQL: way(bySql) },
    peers: {
      'delta-rs': {
        python: 'delta_rs_arrow.append',
        args: () => ({ batch_rows: BATCH_ROWS, lanes, processes }),
      },
    },
    goals: { 'delta-rs': 5 },
    check: digestOf('copy'),
  };
}

const WRITERS = [
  { name: 'append', who: 'one writer', goal: 5, appends: 1000 },
  { name: 'append-concurrent', who: '64 concurrent calls', goal: 20, appends: 128, lanes: 64 },
  { name: 'append-processes', who: '8 processes', goal: 3, appends: 320, processes: 8 },
];

export function appendWorkloads(shape: Shape): Workload[] {
  return WRITERS.map(({ name, who, goal, appends, lanes, processes }) => {
    const workload = appending(shape, appends, lanes, processes);
    return { ...workload, name, title: `${workload.title}, ${who}`, goals: { 'delta-rs': goal } };
  });
}
