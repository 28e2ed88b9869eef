// The table `events`, whose log is generated. Of its data files, only those that are read exist.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { commitLocation } from '../../src/log/file-names.js';
import { tableAt } from '../silt.js';
import { counting } from '../workload.js';
import type { Data, Job, Step } from '../workload.js';

export const EVENTS = tableAt('events');
export const FILE_ROWS = 10;

const PARTITION_FILES = 1000;
const ABSENT_FILE_BYTES = 1000;
const START_TIME = 1_700_000_000_000;
/** How many files exist at each end of the table, for the explorer's samples. */
const END_FILES = 200;
/** How many more exist, spread evenly, for lookups. */
const SPREAD_FILES = 11;

/** A kind of log. Its table has `id`, `name` and the partition column `day`, and may have more. */
export interface LogShape {
  /** By name, the types of further columns, which only the statistics speak of. */
  readonly columns: Record<string, unknown>;
  boundsOf(id: number): object;
  dayOf(file: number): number;
}

export const PLAIN_LOG: LogShape = {
  columns: {},
  boundsOf: () => ({}),
  dayOf: (file) => Math.floor(file / PARTITION_FILES),
};

const structOf = (members: Record<string, unknown>): object => ({
  type: 'struct',
  fields: Object.entries(members).map(([name, type]) => ({
    name,
    type,
    nullable: true,
    metadata: {},
  })),
});

const READINGS = Array.from({ length: 12 }, (_, index) => `reading${index}`);

/** Long and nested statistics, and nine files of ten in one partition. Measured, but never profiled. */
export const HELD_OUT_LOG: LogShape = {
  columns: {
    source: structOf({ url: 'string', seen: 'timestamp' }),
    ...Object.fromEntries(READINGS.map((name) => [name, 'double'])),
  },
  boundsOf: (id) => ({
    source: {
      url: `https://${((id * 7919) % 1_000_003).toString(36)}.example/pages/${id}`,
      seen: new Date(START_TIME + id * 1000).toISOString(),
    },
    ...Object.fromEntries(READINGS.map((name, index) => [name, (id * (index + 3)) / 7])),
  }),
  dayOf: (file) => (file % 10 > 0 ? 0 : 1 + (file % 997)),
};

function creationOf({ columns }: LogShape): object[] {
  const metaData = {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify(
      structOf({ ...columns, id: 'long', name: 'string', day: 'integer' }),
    ),
    partitionColumns: ['day'],
    configuration: {},
  };
  return [{ protocol: { minReaderVersion: 1, minWriterVersion: 2 } }, { metaData }];
}

const nameOf = (id: number): string => `event ${String(id).padStart(9, '0')}`;

function spreadFiles(files: number): number[] {
  return Array.from({ length: SPREAD_FILES }, (_, nth) =>
    Math.floor((files * (nth + 1)) / (SPREAD_FILES + 1)),
  );
}

/** The ids of rows that exist, each in another file. */
export function idsToFind(files: number): number[] {
  return spreadFiles(files).map((file) => file * FILE_ROWS + 3);
}

export function writeEventsFile(folder: string, name: string, bytes: Uint8Array | string): void {
  const location = path.join(folder, 'events', name);
  mkdirSync(path.dirname(location), { recursive: true });
  writeFileSync(location, bytes);
}

export function writeCommit(
  shape: LogShape,
  folder: string,
  version: number,
  actions: readonly object[],
): void {
  const commitInfo = {
    timestamp: START_TIME + version,
    operation: 'WRITE',
    operationParameters: { mode: 'Append' },
  };
  const lines = [{ commitInfo }, ...(version === 0 ? creationOf(shape) : []), ...actions];
  const text = lines.map((action) => `${JSON.stringify(action)}\n`).join('');
  writeEventsFile(folder, commitLocation('.', version), text);
}

export function pathOf(shape: LogShape, file: number): string {
  return `day=${shape.dayOf(file)}/part-${randomUUID()}.parquet`;
}

function addOf(shape: LogShape, file: number, name: string, size: number): object {
  const bounds = (id: number): object => ({ ...shape.boundsOf(id), id, name: nameOf(id) });
  const stats = {
    numRecords: FILE_ROWS,
    minValues: bounds(file * FILE_ROWS),
    maxValues: bounds((file + 1) * FILE_ROWS - 1),
    nullCount: { id: 0, name: 0 },
  };
  return {
    add: {
      path: name,
      partitionValues: { day: String(shape.dayOf(file)) },
      size,
      modificationTime: START_TIME + file,
      dataChange: true,
      stats: JSON.stringify(stats),
    },
  };
}

/** Writes a data file, and gives the action that adds it. */
export async function writeDataFile(
  shape: LogShape,
  folder: string,
  file: number,
): Promise<object> {
  const { parquetWriteBuffer } = await import('hyparquet-writer');
  const ids = Array.from({ length: FILE_ROWS }, (_, row) => file * FILE_ROWS + row);
  const bytes = parquetWriteBuffer({
    columnData: [
      { name: 'id', type: 'INT64', data: ids.map(BigInt) },
      { name: 'name', type: 'STRING', data: ids.map(nameOf) },
    ],
  });
  const name = pathOf(shape, file);
  writeEventsFile(folder, name, new Uint8Array(bytes));
  return addOf(shape, file, name, bytes.byteLength);
}

async function writeLog(
  shape: LogShape,
  folder: string,
  files: number,
  commits: number,
): Promise<void> {
  const spread = new Set(spreadFiles(files));
  for (let version = 0, file = 0; version < commits; version++) {
    const adds: object[] = [];
    for (; file < (files * (version + 1)) / commits; file++) {
      const exists = spread.has(file) || file < END_FILES || file >= files - END_FILES;
      adds.push(
        exists
          ? await writeDataFile(shape, folder, file)
          : addOf(shape, file, pathOf(shape, file), ABSENT_FILE_BYTES),
      );
    }
    writeCommit(shape, folder, version, adds);
  }
}

/** delta-rs writes it, so that Silt reads no layout of its own choosing. */
function checkpointAt(versionOf: (job: Job) => number): Step {
  return { python: 'tables.checkpoint', args: (job) => ({ version: versionOf(job) }) };
}

/** With this many, the next commit is one that gets a checkpoint. */
export const MANY_FILES_COMMITS = 1000;
export const HISTORY_COMMIT_FILES = 10;

export interface Events {
  readonly shape: LogShape;
  /** A checkpoint, and one commit after it with a thousandth of the files. */
  readonly manyFiles: Data;
  /** One file in each commit, and no checkpoint. */
  readonly manyCommits: Data;
  /** Ten files in each commit, and a recent checkpoint. */
  readonly longHistory: Data;
}

export function eventsIn(shape: LogShape): Events {
  const commits = { size: 10_000, grain: 20, describe: counting('commits') };
  return {
    shape,
    manyFiles: {
      size: 1_000_000,
      grain: MANY_FILES_COMMITS,
      describe: counting('files'),
      steps: [
        ({ folder, size }) => writeLog(shape, folder, size, MANY_FILES_COMMITS),
        checkpointAt(() => MANY_FILES_COMMITS - 2),
      ],
    },
    manyCommits: { ...commits, steps: [({ folder, size }) => writeLog(shape, folder, size, size)] },
    longHistory: {
      ...commits,
      steps: [
        ({ folder, size }) => writeLog(shape, folder, size * HISTORY_COMMIT_FILES, size),
        checkpointAt(({ size }) => size - 5),
      ],
    },
  };
}
