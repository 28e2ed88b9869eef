// Reading and checkpointing large logs.
import { EVENTS, idsToFind, MANY_FILES_COMMITS } from '../data/events.js';
import type { Events } from '../data/events.js';
import { coldStatement, onLake } from '../silt.js';
import type { Data, Job, PythonCall, Workload } from '../workload.js';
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

/** Polars reads the whole log again for each query, so it is left out of the repeated lookups. */
function opening(name: string, data: Data, goal: number, title = OPEN): Workload {
  const { peers, ...work } = finding(COLD, goal);
  return {
    name,
    title,
    data,
    ...work,
    peers: { ...peers, Polars: lookupsBy('polars_sql.query', COLD) },
  };
}

/** Silt has no call for it, so it also pays for the append that makes one due. */
function checkpointing(data: Data): Workload {
  const library = onLake((lake, { time }) =>
    time(async () => (await lake.table(EVENTS)).append([{ id: -1, day: 0 }])),
  );
  return {
    name: 'checkpoint',
    title: 'Open and write a checkpoint',
    data,
    ways: { SQL: coldStatement(() => `INSERT INTO ${EVENTS} (id, day) VALUES (-1, 0)`), library },
    peers: { 'delta-rs': { python: 'delta_rs.checkpoint' } },
    goals: { 'delta-rs': 2 },
    check: {
      python: 'tables.checkpointed_files',
      args: () => ({ version: MANY_FILES_COMMITS - 1 }),
    },
  };
}

export function operationsOf(history: { version: number; operation: string }[]): unknown {
  return history.map(({ version, operation }) => [version, operation]);
}

function readingHistory(data: Data): Workload {
  return {
    name: 'history',
    title: 'Open and read the history',
    data,
    ways: {
      SQL: coldStatement(() => `DESCRIBE HISTORY ${EVENTS}`),
      library: onLake((lake, { time }) => time(async () => (await lake.table(EVENTS)).history())),
    },
    peers: { 'delta-rs': { python: 'delta_rs.history' } },
    goals: { 'delta-rs': 2 },
    essence: operationsOf,
  };
}

export function logWorkloads({ manyFiles, manyCommits, longHistory }: Events): Workload[] {
  return [
    opening('open-100k-files', { ...manyFiles, size: 100_000 }, 2),
    opening('open-1m-files', manyFiles, 5),
    opening('open-10k-commits', manyCommits, 3, `${OPEN}, with no checkpoint`),
    {
      name: 'find-again',
      title: 'Find 10 more rows in the open table',
      data: manyFiles,
      ...finding(WARM, 10),
    },
    checkpointing(manyFiles),
    readingHistory(longHistory),
  ];
}
