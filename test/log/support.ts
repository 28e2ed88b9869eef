import { mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { Engine } from '../../src/engine/engine.js';
import { Job } from '../../src/engine/job.js';
import { checkpointNow } from '../../src/log/checkpoint-writer.js';
import { DeltaLog } from '../../src/log/delta-log.js';
import { toJson } from '../../src/protocol/json.js';
import { systemEnvironment } from '../../src/storage/environment.js';
import { commitPath, scratchFolder } from '../support/lake.js';

export const DAY = 86_400_000;

export const padded = (version) => String(version).padStart(20, '0');

export const protocol = (...features) => ({
  protocol: {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: features.filter((name) =>
      ['v2Checkpoint', 'deletionVectors', 'future'].includes(name),
    ),
    writerFeatures: features,
  },
});

export function metaData(
  configuration = {},
  columns: Record<string, string> = { id: 'long' },
  partitionColumns = [],
) {
  const fields = Object.entries(columns).map(([name, type]) => ({
    name,
    type,
    nullable: true,
    metadata: {},
  }));
  return {
    metaData: {
      id: 'table-id',
      format: { provider: 'parquet', options: {} },
      schemaString: JSON.stringify({ type: 'struct', fields }),
      partitionColumns,
      configuration,
    },
  };
}

export const creation = (configuration = {}) => [
  { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
  metaData(configuration),
];

export const add = (path, more = {}) => ({
  add: { path, partitionValues: {}, size: 10, modificationTime: 1, dataChange: true, ...more },
});

export const remove = (path, more = {}) => ({
  remove: { path, deletionTimestamp: Date.now(), dataChange: true, ...more },
});

/** Files `f<id>`, each with one row of that id. */
export const numbered = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => {
    const id = first + index;
    return add(`f${id}`, {
      stats: JSON.stringify({
        numRecords: 1,
        minValues: { id },
        maxValues: { id },
        nullCount: { id: 0 },
      }),
    });
  });

export function testJob() {
  const engine = Engine.acquire({});
  const job = new Job(engine);
  onTestFinished(async () => {
    await job.close();
    await engine.release();
  });
  return job;
}

/** A table that is only a log, written line by line. */
export function rawLog(commits = [], location = scratchFolder()) {
  const job = testJob();
  const file = (name) => path.join(location, '_delta_log', name);
  const write = (name, actions) => {
    mkdirSync(path.dirname(file(name)), { recursive: true });
    writeFileSync(
      file(name),
      typeof actions === 'string' ? actions : actions.map(toJson).join('\n'),
    );
  };
  const open = (environment = {}) =>
    new DeltaLog({ ...systemEnvironment(), ...environment }, location);
  const snapshot = (version?) =>
    version === undefined ? open().latest(job) : open().at(job, version);
  const table = {
    job,
    location,
    file,
    write,
    open,
    snapshot,
    commit: (version, actions) => write(`${padded(version)}.json`, actions),
    checkpointFile: (version) => file(`${padded(version)}.checkpoint.parquet`),
    checkpoint: async (version?) => checkpointNow(job, open(), await snapshot(version)),
    paths: async (version?) =>
      (await (await snapshot(version)).files(job)).map((entry) => entry.path).sort(),
    drop: (...versions) => versions.forEach((version) => rmSync(commitPath(location, version))),
    touch: (version, time) =>
      utimesSync(commitPath(location, version), new Date(time), new Date(time)),
    /** Without the leading zeros. */
    names: () => readdirSync(file('')).map((name) => name.replace(/^0+(?=\d)/, '')),
  };
  commits.forEach((actions, version) => table.commit(version, actions));
  return table;
}
