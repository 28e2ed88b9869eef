import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { batchesIn, startWriter, WRITER_SCHEMA } from '../support/writers.js';
import { deltaRs } from './support/peers.js';

test('Silt and delta-rs append to one table at once and lose nothing', async () => {
  const { lake, sql, locationOf } = await scratchLake();
  await sql(`CREATE TABLE t (${WRITER_SCHEMA})`);
  const folder = await locationOf('t');
  const theirs = deltaRs(
    `
    for batch in range(60):
        rows = pa.table({"writer": [1, 1], "batch": [batch, batch], "half": [0, 1]})
        patient = deltalake.CommitProperties(max_commit_retries=1000)
        write_deltalake(folder, rows, mode="append", commit_properties=patient)`,
    { folder },
  );
  const table = await lake.table('t');
  await expect.poll(() => table.refresh(), { timeout: 60_000, interval: 5 }).toBeGreaterThan(0);
  const ours = startWriter(folder, 0, 100);
  await theirs;
  expect(await ours.ended).toBe(0);

  expect(await batchesIn(lake, folder)).toHaveLength(160);
  expect(
    await deltaRs('result = query(folder, "SELECT count(*) AS n FROM t")', { folder }),
  ).toEqual([{ n: 320 }]);
  expect(await table.check()).toMatchObject({ version: 160, problems: [] });
  const engines = (await table.history()).map(({ engineInfo }) =>
    engineInfo === 'Silt' ? 's' : 'd',
  );
  expect(engines.slice(0, -1).join(''), 'their commits were interleaved').toMatch(/sd+s|ds+d/);
});
