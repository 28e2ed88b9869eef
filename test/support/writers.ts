import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export const WRITER_SCHEMA = 'writer INT, batch INT, half INT';

/** Starts a process that appends `count` batches of two rows. With `mixed` it also updates and optimizes. */
export function startWriter(location, writer, count, mixed = false) {
  const args = ['test/support/writer.js', location, writer, count, mixed ? 'mixed' : ''].map(
    String,
  );
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout });
  const acknowledged = [];
  lines.on('line', (line) => acknowledged.push(`${writer} ${line}`));
  const ended = once(child, 'close').then(([code, signal]) => code ?? signal);
  const nextBatch = () => Promise.race([once(lines, 'line'), ended]);
  return { child, acknowledged, ended, nextBatch };
}

/** Each batch in a table, as `startWriter` names them. Fails if one is there in part, or twice. */
export async function batchesIn(lake, location) {
  const { rows } = await lake.sql(
    `SELECT writer || ' ' || batch AS name, count(*) = 2 AND sum(half) = 1 AS whole FROM delta.\`${location}\` GROUP BY ALL`,
  );
  const broken = rows.find(({ whole }) => !whole);
  if (broken) throw new Error(`The batch ${broken.name} is not there exactly once.`);
  return rows.map(({ name }) => name).sort();
}
