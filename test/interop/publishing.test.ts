import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';
import { deltaRs, spark, sparkAnswers } from './support/peers.js';

const at = (folder) => `delta.\`${folder}\``;
const publishing = (mode) => `ALTER DATABASE CURRENT SET DATA_LAKE_LOG_PUBLISHING = ${mode}`;

test('peers see the old rows of two tables during a pause, cannot change them, and see the new ones after', async () => {
  const { sql, values, locationOf } = await scratchLake();
  await sql(`CREATE TABLE a TBLPROPERTIES ('delta.checkpointInterval' = 2) AS SELECT 1L AS id; CREATE TABLE b AS SELECT 10L AS id; ${publishing('PAUSED')};
    INSERT INTO a VALUES (2); UPDATE b SET id = 20; INSERT INTO a VALUES (3); DELETE FROM a WHERE id = 1;
    SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM a RETAIN 0 HOURS`);
  const folders = [await locationOf('a'), await locationOf('b')];
  const [a, b] = folders.map(at);
  const both = `SELECT id FROM ${a} UNION ALL SELECT id FROM ${b} ORDER BY id`;
  const seenByPeers = async () => [
    (await spark(both)).rows.flat().map(Number),
    await deltaRs('result = sorted(row["id"] for each in folders for row in query(each))', {
      folders,
    }),
  ];
  expect(await seenByPeers()).toEqual(Array(2).fill([1, 10]));

  const [, ...refused] = await sparkAnswers([
    'SET spark.databricks.delta.retentionDurationCheck.enabled = false',
    `INSERT INTO ${a} VALUES (9)`,
    `VACUUM ${a} RETAIN 0 HOURS`,
  ]);
  expect(refused.map(({ message }) => message)).toEqual(
    Array(2).fill(expect.stringContaining('siltPausedPublishing')),
  );
  const complaints = await deltaRs(
    `
    result = []
    for act in (
        lambda: write_deltalake(folder, pa.table({"id": [9]}), mode="append"),
        lambda: DeltaTable(folder).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True),
    ):
        try:
            act()
        except Exception as error:
            result.append(str(error))`,
    { folder: folders[0] },
  );
  expect(complaints).toEqual(Array(2).fill(expect.stringContaining('siltPausedPublishing')));
  expect((await values(both)).flat()).toEqual([2n, 3n, 20n]);

  const { timestamp } = (await sql('DESCRIBE HISTORY a')).find(({ version }) => version === 2n);
  await sql(publishing('AUTO'));
  expect(await seenByPeers()).toEqual(Array(2).fill([2, 3, 20]));
  expect(
    (await spark(`SELECT id FROM ${a} TIMESTAMP AS OF '${timestamp}' ORDER BY id`)).rows,
  ).toEqual([['1'], ['2']]);
  await spark(`INSERT INTO ${a} VALUES (4)`);
  await deltaRs('write_deltalake(folder, pa.table({"id": [30]}), mode="append")', {
    folder: folders[1],
  });
  expect((await values(both)).flat()).toEqual([2n, 3n, 4n, 20n, 30n]);
});
