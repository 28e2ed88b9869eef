import path from 'node:path';
import { Engine } from '../../src/engine/engine.js';
import { Job } from '../../src/engine/job.js';
import { Lakehouse } from '../../src/index.js';
import { checkpointNow } from '../../src/log/checkpoint-writer.js';
import { DeltaLog } from '../../src/log/delta-log.js';
import { systemEnvironment } from '../../src/storage/environment.js';
import type { Trial, Workload } from '../workload.js';

// The logs are generated, and checkpointed by delta-rs. Only the data files that are looked up exist.

const LOOKUPS = 10;

/** Runs `work` with the engine loaded, as Python has its modules imported, but the table unopened. */
async function withLake<T>(
  folder: string,
  work: (lake: Lakehouse, table: string) => Promise<T>,
): Promise<T> {
  const lake = await Lakehouse.open(path.join(folder, 'warehouse'));
  try {
    await lake.sql('SELECT max(id) FROM range(10)');
    return await work(lake, `delta.\`${path.join(folder, 'events')}\``);
  } finally {
    await lake.close();
  }
}

/** The rows of the nth file that exists. They are spread evenly over the table. */
function lookUp(lake: Lakehouse, table: string, files: number, nth: number): Promise<unknown> {
  const id = Math.floor((files * (nth + 1)) / (LOOKUPS + 2)) * 10 + 3;
  return lake.sql(`SELECT id, name FROM ${table} WHERE id = ${id}`).then(({ rows }) => rows);
}

function findOneRow(name: string, title: string, goal: number, files: number): Workload {
  const silt = ({ folder, scale, time }: Trial): Promise<unknown> =>
    withLake(folder, (lake, table) =>
      time(() => lookUp(lake, table, Math.round(files * scale), 5)),
    );
  const size = name.replace('open-', '').replaceAll('-', '_');
  return {
    name,
    title,
    goals: { 'delta-rs': goal },
    prepare: `prepare_${size}`,
    contenders: { silt, 'delta-rs': `open_${size}` },
  };
}

function findAgain({ folder, scale, time }: Trial): Promise<unknown> {
  const files = Math.round(1_000_000 * scale);
  return withLake(folder, async (lake, table) => {
    await lookUp(lake, table, files, LOOKUPS);
    return time(async () => {
      const found: unknown[] = [];
      for (let nth = 0; nth < LOOKUPS; nth++) found.push(await lookUp(lake, table, files, nth));
      return found;
    });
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

function history({ folder, time }: Trial): Promise<unknown> {
  return withLake(folder, async (lake, table) => {
    const { rows } = await time(() => lake.sql(`DESCRIBE HISTORY ${table}`));
    return [rows.length, rows[0]?.version, rows[0]?.operation];
  });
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
    contenders: { silt: findAgain, 'delta-rs': 'find_again' },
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
    contenders: { silt: history, 'delta-rs': 'history' },
  },
];

export default workloads;
