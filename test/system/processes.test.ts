import { readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { randomness } from '../simulation/world.js';
import { silt } from '../support/cli.js';
import { scratchLake } from '../support/lake.js';
import { batchesIn, startWriter, WRITER_SCHEMA } from '../support/writers.js';

async function emptyTable() {
  const scratch = await scratchLake();
  await scratch.sql(`CREATE TABLE t (${WRITER_SCHEMA})`);
  return { ...scratch, location: await scratch.locationOf('t') };
}

test('8 processes of 250 appends each give 2,000 commits and no failure', async () => {
  const { lake, location } = await emptyTable();
  const writers = Array.from({ length: 8 }, (_, writer) => startWriter(location, writer, 250));
  expect(await Promise.all(writers.map(({ ended }) => ended))).toEqual(Array(8).fill(0));
  const batches = await batchesIn(lake, location);
  expect(batches).toHaveLength(2000);
  expect(batches).toEqual(writers.flatMap(({ acknowledged }) => acknowledged).sort());
  expect((await lake.table('t')).version).toBe(2000);
  expect(readdirSync(`${location}/_delta_log`).filter((name) => name.startsWith('.'))).toEqual([]);
});

test('200 kills at random moments leave a sound table with every acknowledged row', async () => {
  const { lake, folder, location } = await emptyTable();
  const { random } = randomness('kills');
  const acknowledged = [];
  let started = 0;
  const killInTurn = async () => {
    while (started < 200) {
      const mixed = started % 8 === 0;
      const writer = startWriter(location, started++, Infinity, mixed);
      // Past its start-up, so that the kill falls in its work however slow the machine is.
      await writer.nextBatch();
      if (mixed) await writer.nextBatch();
      await setTimeout(random() * (mixed ? 150 : 25));
      writer.child.kill('SIGKILL');
      expect(await writer.ended).toBe('SIGKILL');
      acknowledged.push(...writer.acknowledged);
    }
  };
  await Promise.all([killInTurn(), killInTurn()]);
  const batches = new Set(await batchesIn(lake, location));
  expect(acknowledged.length).toBeGreaterThanOrEqual(200);
  expect(acknowledged.filter((name) => !batches.has(name))).toEqual([]);
  expect(await silt(folder, ['check', 't'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(': 0 problems'),
  });
});
