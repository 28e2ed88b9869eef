import { readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { commitActions, scratchLake } from '../support/lake.js';

export const DAY = 86_400_000;
export const ANY_RETENTION = 'SET spark.databricks.delta.retentionDurationCheck.enabled = false';

/** Every file of a table outside its log, by its path below the table. */
export function storedFiles(location) {
  return readdirSync(location, { recursive: true })
    .map(String)
    .filter(
      (name) => !name.startsWith('_delta_log') && statSync(path.join(location, name)).isFile(),
    )
    .sort();
}

export function backdate(location, names, days) {
  const time = new Date(Date.now() - days * DAY);
  for (const name of names) utimesSync(path.join(location, name), time, time);
}

export function footerOf(location, add) {
  const bytes = readFileSync(path.join(location, decodeURIComponent(add.path)));
  return parquetMetadata(new Uint8Array(bytes).buffer);
}

/** A scratch lake with a clock that can be moved on, and a view of each table's last commit. */
export async function maintainedLake() {
  let offset = 0;
  const lake = await scratchLake({ environment: { now: () => Date.now() + offset } });
  const lastCommit = async (table) => {
    const location = await lake.locationOf(table);
    const [{ version }] = await lake.sql(`DESCRIBE HISTORY ${table} LIMIT 1`);
    const actions = commitActions(location, Number(version));
    const all = (kind) => actions.flatMap((action) => action[kind] ?? []);
    const adds = all('add');
    return {
      location,
      adds,
      version: Number(version),
      removes: all('remove'),
      info: all('commitInfo')[0],
      stats: adds.map((add) => JSON.parse(add.stats)),
    };
  };
  return {
    ...lake,
    lastCommit,
    wait: (days) => (offset += days * DAY),
    column: async (query) => (await lake.values(query)).map(([value]) => value),
  };
}
