// Reading and checkpointing large logs.
import { EVENTS, idsToFind, LONG_HISTORY, MANY_COMMITS, MANY_FILES } from '../data/events.js';
import { coldStatement, onLake } from '../silt.js';
import type { Job, PythonCall, Workload } from '../workload.js';
import { mapPasses, timePasses } from './passes.js';
import type { Passes } from './passes.js';

/** Chooses the ids to look up. */
type Lookups = (job: Job) => Passes<number>;

const COLD: Lookups = ({ size }) => {
  const ids = idsToFind(size);
  return { untimed: [], timed: [ids[ids.length >> 1]!] };
};

const WARM: Lookups = ({ size }) => {
  const ids = idsToFind(size);
  return { untimed: ids.slice(0, 1), timed: ids.slice(1) };
};

const lookupIn = (table: string, id: number): string =>
  `SELECT id, name FROM ${table} WHERE id = ${id}`;

function lookupsBy(python: string, lookups: Lookups): PythonCall {
  return {
    python,
    args: (job) => ({
      tables: ['events'],
      ...mapPasses(lookups(job), (id) => lookupIn('events', id)),
    }),
  };
}

function finding(lookups: Lookups, goal: number): Pick<Workload, 'ways' | 'peers' | 'goals'> {
  const SQL = onLake((lake, trial) =>
    timePasses(
      lookups(trial),
      trial,
      async () => EVENTS,
      async (id, table) => (await lake.sql(lookupIn(table, id))).rows.map(Object.values),
    ),
  );
  const library = onLake((lake, trial) =>
    timePasses(
      lookups(trial),
      trial,
      () => lake.table(EVENTS),
      async (id, table) =>
        (await table.scan({ columns: ['id', 'name'], where: `id = ${id}` }).toArray()).map(
          Object.values,
        ),
    ),
  );
  return {
    ways: { SQL, library },
    peers: { 'delta-rs': lookupsBy('delta_rs.query', lookups) },
    goals: { 'delta-rs': goal },
  };
}

const OPEN = 'Open and find one row';

/** Polars reads the log through delta-rs and then takes far longer, so it is on the smallest of these only. */
function withPolars(workload: Workload): Workload {
  return { ...workload, peers: { ...workload.peers, Polars: lookupsBy('polars_sql.query', COLD) } };
}

const LOOKUPS: Workload[] = [
  withPolars({
    name: 'open-100k-files',
    title: OPEN,
    data: { ...MANY_FILES, size: 100_000 },
    ...finding(COLD, 2),
  }),
  { name: 'open-1m-files', title: OPEN, data: MANY_FILES, ...finding(COLD, 5) },
  {
    name: 'open-10k-commits',
    title: `${OPEN}, with no checkpoint`,
    data: MANY_COMMITS,
    ...finding(COLD, 3),
  },
  {
    name: 'find-again',
    title: 'Find 10 more rows in the open table',
    data: MANY_FILES,
    ...finding(WARM, 10),
  },
];

const CHECKPOINT: Workload = {
  name: 'checkpoint',
  title: 'Open and write a checkpoint',
  data: MANY_FILES,
  // Silt has no call for it, so it also pays for the commit that makes one due.
  ways: { SQL: coldStatement(() => `COMMENT ON TABLE ${EVENTS} IS 'Checkpointed'`) },
  peers: { 'delta-rs': { python: 'delta_rs.checkpoint' } },
  goals: { 'delta-rs': 2 },
  check: { python: 'tables.checkpointed_files' },
};

export function operationsOf(history: { version: number; operation: string }[]): unknown {
  return history.map(({ version, operation }) => [version, operation]);
}

const HISTORY: Workload = {
  name: 'history',
  title: 'Open and read the history',
  data: LONG_HISTORY,
  ways: {
    SQL: coldStatement(() => `DESCRIBE HISTORY ${EVENTS}`),
    library: onLake((lake, { time }) => time(async () => (await lake.table(EVENTS)).history())),
  },
  peers: { 'delta-rs': { python: 'delta_rs.history' } },
  goals: { 'delta-rs': 2 },
  essence: operationsOf,
};

export const LOG = [...LOOKUPS, CHECKPOINT, HISTORY];
