import { linkSync, readFileSync, writeFileSync } from 'node:fs';
import { DeltaTable } from '../../src/index.js';
import type { Trial, Workload } from '../workload.js';

const FOLLOWED_COMMITS = 500;
const HISTORIES = { short: 100, long: 20_000 };

function commitPath(table: string, version: number): string {
  return `${table}/_delta_log/${String(version).padStart(20, '0')}.json`;
}

/** Appends the rows of version 0 again, as another process would, at next to no cost. */
function appender(table: string): (version: number) => void {
  const lines = readFileSync(commitPath(table, 0), 'utf8').split('\n');
  const { add } = JSON.parse(lines.find((line) => line.startsWith('{"add"'))!) as {
    add: { path: string };
  };
  return (version) => {
    const path = `${version}.parquet`;
    linkSync(`${table}/${add.path}`, `${table}/${path}`);
    writeFileSync(commitPath(table, version), `${JSON.stringify({ add: { ...add, path } })}\n`);
  };
}

async function prepare({ folder, scale }: Trial): Promise<void> {
  const rows = Array.from({ length: 10 }, (_, id) => ({ id }));
  for (const [name, commits] of Object.entries(HISTORIES)) {
    const table = await DeltaTable.create(`${folder}/${name}`, { rows });
    const append = appender(`${folder}/${name}`);
    const length = Math.ceil((commits * scale) / 10) * 10;
    for (let version = 1; version < length; version++) append(version);
    // This one writes a checkpoint.
    await table.append(rows);
  }
}

function following(name: string) {
  return async ({ folder, scale, time }: Trial): Promise<number> => {
    const table = await DeltaTable.open<{ id: number }>(`${folder}/${name}`);
    const append = appender(`${folder}/${name}`);
    let { version } = table;
    const stream = table.readStream({ startingVersion: version, follow: true });
    const batches = stream[Symbol.asyncIterator]();
    await batches.next();
    return time(async () => {
      let sum = 0;
      for (let count = 0; count < FOLLOWED_COMMITS * scale; count++) {
        append(++version);
        for (const { id } of (await batches.next()).value as { id: number }[]) sum += id;
      }
      return sum;
    });
  };
}

export default [
  {
    name: 'follow',
    title: 'Follow 500 commits one at a time, after a history of 100 commits and of 20,000',
    goals: {},
    prepare,
    contenders: { 'silt short log': following('short'), 'silt long log': following('long') },
  },
] satisfies Workload[];
