import path from 'node:path';
import { Engine } from '../../src/engine/engine.js';
import { Job } from '../../src/engine/job.js';
import type { DeltaTable, Lakehouse } from '../../src/index.js';
import { checkpointNow } from '../../src/log/checkpoint-writer.js';
import { DeltaLog } from '../../src/log/delta-log.js';
import { systemEnvironment } from '../../src/storage/environment.js';
import { tableAt, withLake } from '../lake.js';
import type { Contender, Trial, Workload } from '../workload.js';

// The logs are generated, and checkpointed by delta-rs. Only the data files that are looked up exist.

const LOOKUPS = 10;

/** What is asked of the table `events`, by one of the ways in. */
interface Events {
  find(where: string): Promise<unknown>;
  history(): Promise<readonly { readonly version?: unknown; readonly operation?: unknown }[]>;
}

function bySql(lake: Lakehouse, table: string): Events {
  return {
    find: async (where) => (await lake.sql(`SELECT id, name FROM ${table} WHERE ${where}`)).rows,
    history: async () => (await lake.sql(`DESCRIBE HISTORY ${table}`)).rows,
  };
}

function byLibrary(lake: Lakehouse, table: string): Events {
  let opened: Promise<DeltaTable> | undefined;
  const open = (): Promise<DeltaTable> => (opened ??= lake.table(table));
  return {
    find: async (where) => (await open()).scan({ columns: ['id', 'name'], where }).toArray(),
    history: async () => (await open()).history(),
  };
}

function bothWays(
  work: (events: Events, trial: Trial) => Promise<unknown>,
): Record<string, Contender> {
  const contender =
    (way: typeof bySql): Contender =>
    (trial) =>
      withLake(trial.folder, (lake) => work(way(lake, tableAt(trial.folder, 'events')), trial));
  return { silt: contender(bySql), 'silt library': contender(byLibrary) };
}

/** A row of the nth file that exists. They are spread evenly over the table. */
function lookUp(events: Events, files: number, nth: number): Promise<unknown> {
  return events.find(
    `id = ${Math.floor((Math.round(files) * (nth + 1)) / (LOOKUPS + 2)) * 10 + 3}`,
  );
}

function findOneRow(name: string, title: string, goal: number, files: number): Workload {
  const size = name.replace('open-', '').replaceAll('-', '_');
  return {
    name,
    title,
    goals: { 'delta-rs': goal },
    prepare: `prepare_${size}`,
    contenders: {
      ...bothWays((events, { scale, time }) => time(() => lookUp(events, files * scale, 5))),
      'delta-rs': `open_${size}`,
    },
  };
}

async function findAgain(events: Events, { scale, time }: Trial): Promise<unknown> {
  const files = 1_000_000 * scale;
  await lookUp(events, files, LOOKUPS);
  return time(async () => {
    const found: unknown[] = [];
    for (let nth = 0; nth < LOOKUPS; nth++) found.push(await lookUp(events, files, nth));
    return found;
  });
}

async function checkpoint({ folder, time }: Trial): Promise<unknown> {
  const engine = Engine.acquire({});
  const job = new Job(engine);
  const open = (): DeltaLog => new DeltaLog(systemEnvironment(), path.join(folder, 'events'));
  try {
    await job.query('SELECT 1');
    await time(async () => {
      const log = open();
      await checkpointNow(job, log, await log.latest(job));
    });
    const snapshot = await open().latest(job);
    return [snapshot.checkpoint?.version, (await snapshot.size(job)).count];
  } finally {
    await job.close();
    await engine.release();
  }
}

async function history(events: Events, { time }: Trial): Promise<unknown> {
  const entries = await time(() => events.history());
  return [entries.length, entries[0]?.version, entries[0]?.operation];
}

const workloads: Workload[] = [
  findOneRow('open-100k-files', 'Open a table of 100,000 files and find one row', 2, 100_000),
  findOneRow('open-1m-files', 'Open a table of 1M files and find one row', 5, 1_000_000),
  findOneRow(
    'open-10k-commits',
    'Replay 10,000 commits with no checkpoint and find one row',
    3,
    10_000,
  ),
  {
    name: 'find-again',
    title: 'Find 10 more rows, one by one, in an open table of 1M files',
    goals: { 'delta-rs': 10 },
    prepare: 'prepare_1m_files',
    contenders: { ...bothWays(findAgain), 'delta-rs': 'find_again' },
  },
  {
    name: 'checkpoint',
    title: 'Open a table of 1M files and write a checkpoint',
    goals: { 'delta-rs': 2 },
    prepare: 'prepare_1m_files',
    contenders: { silt: checkpoint, 'delta-rs': 'checkpoint' },
  },
  {
    name: 'history',
    title: 'Open a table and read its history of 10,000 commits',
    goals: { 'delta-rs': 2 },
    prepare: 'prepare_history',
    contenders: { ...bothWays(history), 'delta-rs': 'history' },
  },
];

export default workloads;
