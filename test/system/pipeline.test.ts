import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, watch } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Lakehouse } from '../../src/index.js';
import { scratchFolder } from '../support/lake.js';

const SEED = Number(process.env.SEED ?? 1);

/** Runs the example. With `kill`, it dies `delay` milliseconds after its `events`th change to a file. */
async function run(folder, kill?: { events: number; delay: number }) {
  const child = spawn(process.execPath, ['--import', 'tsx', 'examples/pipeline.ts', folder], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  let seen = 0;
  const watchers = [];
  // Not `recursive`, which fails when a folder goes while it is being walked.
  const watchAll = setInterval(() => {
    for (const [index, name] of [
      '',
      '/default.db/trips/_delta_log',
      '/default.db/summary',
      '/default.db/summary/_delta_log',
    ].entries()) {
      if (!existsSync(folder + name)) continue;
      watchers[index] ??= watch(folder + name, () => {
        if (++seen === kill?.events) void setTimeout(kill.delay).then(() => child.kill('SIGKILL'));
      });
    }
  }, 5);
  const [code, signal] = await once(child, 'exit');
  clearInterval(watchAll);
  for (const watcher of watchers) watcher?.close();
  return signal ?? code;
}

async function contents(folder) {
  const lake = await Lakehouse.open(folder);
  const rows = async (query) => (await lake.sql(query)).rows;
  const result = {
    trips: await rows('SELECT * FROM trips ORDER BY id'),
    summary: await rows('SELECT * FROM summary ORDER BY station'),
    recounted: await rows(
      'SELECT station, int(count(*)) AS trips, int(sum(minutes)) AS minutes FROM trips GROUP BY station ORDER BY station',
    ),
  };
  await lake.close();
  return result;
}

test(`the example pipeline, killed at random points, ends with the same rows (SEED=${SEED})`, async () => {
  const [calm, stormy] = [scratchFolder(), scratchFolder()];
  expect(await run(calm)).toBe(0);
  const expected = await contents(calm);
  expect(expected.trips).toHaveLength(2940);
  expect(expected.summary).toEqual(expected.recounted);

  const kills = fc.sample(
    fc.record({ events: fc.integer({ min: 1, max: 20 }), delay: fc.nat(20) }),
    { seed: SEED, numRuns: 40, unbiased: true },
  );
  let killed = 0;
  for (const kill of [...kills, undefined]) {
    const outcome = await run(stormy, kill);
    if (outcome === 0) break;
    expect(outcome).toBe('SIGKILL');
    killed++;
  }
  expect(killed).toBeGreaterThan(5);
  expect(await contents(stormy)).toEqual(expected);
});
