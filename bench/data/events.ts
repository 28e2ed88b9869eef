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

const CREATION = [
  { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
  {
    metaData: {
      id: randomUUID(),
      format: { provider: 'parquet', options: {} },
      schemaString: JSON.stringify({
        type: 'struct',
        fields: Object.entries({ id: 'long', name: 'string', day: 'integer' }).map(
          ([name, type]) => ({ name, type, nullable: true, metadata: {} }),
        ),
      }),
      partitionColumns: ['day'],
      configuration: {},
    },
  },
];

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

export function writeCommit(folder: string, version: number, actions: readonly object[]): void {
  const commitInfo = {
    timestamp: START_TIME + version,
    operation: 'WRITE',
    operationParameters: { mode: 'Append' },
  };
  const lines = [{ commitInfo }, ...(version === 0 ? CREATION : []), ...actions];
  const text = lines.map((action) => `${JSON.stringify(action)}\n`).join('');
  writeEventsFile(folder, commitLocation('.', version), text);
}

export function pathOf(file: number): string {
  return `day=${Math.floor(file / PARTITION_FILES)}/part-${randomUUID()}.parquet`;
}

function addOf(file: number, name: string, size: number): object {
  const bounds = (id: number): object => ({ id, name: nameOf(id) });
  const stats = {
    numRecords: FILE_ROWS,
    minValues: bounds(file * FILE_ROWS),
    maxValues: bounds((file + 1) * FILE_ROWS - 1),
    nullCount: { id: 0, name: 0 },
  };
  return {
    add: {
      path: name,
      partitionValues: { day: String(Math.floor(file / PARTITION_FILES)) },
      size,
      modificationTime: START_TIME + file,
      dataChange: true,
      stats: JSON.stringify(stats),
    },
  };
}

/** Writes a data file, and gives the action that adds it. */
export async function writeDataFile(folder: string, file: number): Promise<object> {
  const { parquetWriteBuffer } = await import('hyparquet-writer');
  const ids = Array.from({ length: FILE_ROWS }, (_, row) => file * FILE_ROWS + row);
  const bytes = parquetWriteBuffer({
    columnData: [
      { name: 'id', type: 'INT64', data: ids.map(BigInt) },
      { name: 'name', type: 'STRING', data: ids.map(nameOf) },
    ],
  });
  const name = pathOf(file);
  writeEventsFile(folder, name, new Uint8Array(bytes));
  return addOf(file, name, bytes.byteLength);
}

async function writeLog(folder: string, files: number, commits: number): Promise<void> {
  const spread = new Set(spreadFiles(files));
  for (let version = 0, file = 0; version < commits; version++) {
    const adds: object[] = [];
    for (; file < (files * (version + 1)) / commits; file++) {
      const exists = spread.has(file) || file < END_FILES || file >= files - END_FILES;
      adds.push(
        exists ? await writeDataFile(folder, file) : addOf(file, pathOf(file), ABSENT_FILE_BYTES),
      );
    }
    writeCommit(folder, version, adds);
  }
}

/** delta-rs writes it, so that Silt reads no layout of its own choosing. */
function checkpointAt(versionOf: (job: Job) => number): Step {
  return { python: 'tables.checkpoint', args: (job) => ({ version: versionOf(job) }) };
}

/** With this many, the next commit is one that gets a checkpoint. */
const MANY_FILES_COMMITS = 1000;

/** A checkpoint, and one commit after it with a thousandth of the files. */
export const MANY_FILES: Data = {
  size: 1_000_000,
  grain: MANY_FILES_COMMITS,
  describe: counting('files'),
  steps: [
    ({ folder, size }) => writeLog(folder, size, MANY_FILES_COMMITS),
    checkpointAt(() => MANY_FILES_COMMITS - 2),
  ],
};

/** One file in each commit, and no checkpoint. */
export const MANY_COMMITS: Data = {
  size: 10_000,
  grain: 20,
  describe: counting('commits'),
  steps: [({ folder, size }) => writeLog(folder, size, size)],
};

export const HISTORY_COMMIT_FILES = 10;

/** Ten files in each commit, and a recent checkpoint. */
export const LONG_HISTORY: Data = {
  ...MANY_COMMITS,
  steps: [
    ({ folder, size }) => writeLog(folder, size * HISTORY_COMMIT_FILES, size),
    checkpointAt(({ size }) => size - 5),
  ],
};
