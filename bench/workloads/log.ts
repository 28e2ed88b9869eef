// Reading and checkpointing large logs.
import type { DeltaTable, Lakehouse } from 'silt-delta';
import { EVENTS, idsToFind, LONG_HISTORY, MANY_COMMITS, MANY_FILES } from '../data/events.js';
import { coldStatement, onLake } from '../silt.js';
import type { Contender, Data, Workload } from '../workload.js';

type Finder = (lake: Lakehouse) => (id: number) => Promise<object[]>;

const bySql: Finder = (lake) => async (id) =>
  (await lake.sql(`SELECT id, name FROM ${EVENTS} WHERE id = ${id}`)).rows;

const byLibrary: Finder = (lake) => {
  let events: DeltaTable | undefined;
  return async (id) => {
    events ??= await lake.table(EVENTS);
    return events.scan({ columns: ['id', 'name'], where: `id = ${id}` }).toArray();
  };
};

/** The rows to find before the clock starts, and after. */
type Lookups = (ids: number[]) => { untimed: number[]; timed: number[] };

const COLD: Lookups = (ids) => ({ untimed: [], timed: [ids[ids.length >> 1]!] });
const WARM: Lookups = (ids) => ({ untimed: ids.slice(0, 1), timed: ids.slice(1) });

function finding(
  name: string,
  title: string,
  data: Data,
  lookups: Lookups,
  goal: number,
): Workload {
  const way = (finder: Finder): Contender =>
    onLake(async (lake, { size, time }) => {
      const [find, { untimed, timed }] = [finder(lake), lookups(idsToFind(size))];
      for (const id of untimed) await find(id);
      const found: object[] = [];
      await time(async () => {
        for (const id of timed) found.push(...(await find(id)));
      });
      return found.map(Object.values);
    });
  return {
    name,
    title,
    data,
    ways: { SQL: way(bySql), library: way(byLibrary) },
    peers: {
      'delta-rs': { python: 'delta_rs.find', args: ({ size }) => lookups(idsToFind(size)) },
    },
    goals: { 'delta-rs': goal },
  };
}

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

const OPEN = 'Open and find one row';

export const LOG = [
  finding('open-100k-files', OPEN, { ...MANY_FILES, size: 100_000 }, COLD, 2),
  finding('open-1m-files', OPEN, MANY_FILES, COLD, 5),
  finding('open-10k-commits', `${OPEN}, with no checkpoint`, MANY_COMMITS, COLD, 3),
  finding('find-again', 'Find 10 more rows in the open table', MANY_FILES, WARM, 10),
  CHECKPOINT,
  HISTORY,
];
