import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchLake } from '../support/lake.js';

const noSpace = () =>
  Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });

/** Has every call that needs space fail, from the one after `room` on. Gives whether any has. */
function fillAfter(room) {
  let calls = 0;
  for (const name of ['writeFileSync', 'linkSync', 'renameSync', 'mkdtempSync'] as const) {
    const real = fs[name] as (...args) => never;
    vi.spyOn(fs, name).mockImplementation((...args) => {
      if (++calls > room) throw noSpace();
      return real(...args);
    });
  }
  return () => calls > room;
}

test.each(['INSERT INTO t VALUES (1)', 'UPDATE t SET id = id + 1'])(
  'a disk that fills during %s gives a clear error and the old version',
  async (statement) => {
    onTestFinished(() => void vi.restoreAllMocks());
    const { lake, sql, values, locationOf } = await scratchLake();
    await sql("CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = 1) AS SELECT 0 AS id");
    const location = await locationOf('t');
    const state = async () => [
      await values('SELECT sum(id) FROM t'),
      fs.readdirSync(location, { recursive: true }).sort(),
    ];
    let refusals = 0;
    for (let room = 0, wasFull = true; wasFull; room++) {
      const before = await state();
      const hasFilled = fillAfter(room);
      const error = await sql(statement).then(
        () => undefined,
        (thrown) => thrown,
      );
      wasFull = hasFilled();
      vi.restoreAllMocks();
      // Once the commit stands, a checksum or checkpoint that finds no room is no failure.
      if (!error) continue;
      refusals++;
      expect(error).toMatchObject({
        code: 'STORAGE_FULL',
        message: expect.stringContaining('no space left'),
      });
      expect(await state()).toEqual(before);
    }
    expect(refusals).toBeGreaterThanOrEqual(3);
    expect((await (await lake.table('t')).check()).problems).toEqual([]);
  },
);
