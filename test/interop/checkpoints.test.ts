import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpointNow } from '../../src/log/checkpoint-writer.js';
import { creation, numbered, rawLog, remove } from '../log/support.js';
import { scratchFolder, scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

const COLUMNS =
  '(id BIGINT, amount DECIMAL(38,10), at TIMESTAMP, inner_part STRUCT<a: STRING, b: DOUBLE>, day DATE) USING DELTA PARTITIONED BY (day)';
const V2 = "'delta.checkpointPolicy' = 'v2'";
const STRUCTS =
  "'delta.checkpoint.writeStatsAsStruct' = 'true', 'delta.checkpoint.writeStatsAsJson' = 'false'";
const FEATURES =
  "'delta.enableDeletionVectors' = 'true', 'delta.enableRowTracking' = 'true', 'delta.enableInCommitTimestamps' = 'true'";

const insert = (table, first, day) =>
  `INSERT INTO ${table} SELECT id, 1234567890123456789012345678.0123456789 + id, TIMESTAMP '2024-01-01 12:00:00.000900', named_struct('a', 'x' || id, 'b', id / 2), ${day} FROM range(${first}, ${first + 3}, 1, 1)`;

/** Versions 0 to 4, with checkpoints at 2 and 4. */
const history = (table, properties) => [
  `CREATE TABLE ${table} ${COLUMNS} TBLPROPERTIES ('delta.checkpointInterval' = '2', ${properties})`,
  insert(table, 0, "DATE '2024-01-01'"),
  insert(table, 10, 'CAST(NULL AS DATE)'),
  `DELETE FROM ${table} WHERE id = 1`,
  insert(table, 20, "DATE '2024-01-02'"),
];

/** Leaves only the checkpoint to tell the state. The newest commit stays, as after a clean-up. */
function forgetBefore(location, version) {
  const log = path.join(location, '_delta_log');
  for (const name of readdirSync(log))
    if (parseInt(name.replace(/^\./, '')) < version || name.endsWith('.crc'))
      rmSync(path.join(log, name));
}

async function scratchTable() {
  const location = scratchFolder();
  const table = `delta.\`${location}\``;
  const query = `SELECT * FROM ${table} WHERE id <> 11 AND at > TIMESTAMP '2024-01-01 12:00:00.0005' AND amount >= 1234567890123456789012345678.0123456789 ORDER BY id`;
  return { ...(await scratchLake()), location, table, query };
}

test.each([
  ['classic', "'a' = 'b'"],
  ['struct statistics', STRUCTS],
  ['V2, with row ids and deletion vectors', `${V2}, ${FEATURES}`],
])("the peers read Silt's checkpoint alone, and carry on from it: %s", async (_, properties) => {
  const { lake, sql, values, location, table, query } = await scratchTable();
  await sql(history(table, properties).join(';'));
  forgetBefore(location, 4);
  const { rows } = await siltAnswer(lake, query);
  expect(rows).toHaveLength(7);
  expect((await spark(query)).rows).toEqual(rows);
  const found = await deltaRs(
    `result = query(DeltaTable(location), "SELECT id FROM t WHERE id > 1 AND day IS NULL ORDER BY id")`,
    { location },
  );
  expect(found).toEqual([{ id: 10 }, { id: 11 }, { id: 12 }]);
  await spark(`DELETE FROM ${table} WHERE id = 21`, insert(table, 30, 'CAST(NULL AS DATE)'));
  forgetBefore(location, 6);
  expect(await values(`SELECT count(*), sum(id) FROM ${table}`)).toEqual([[10n, 170n]]);
});

test.each([
  [
    'multi-part, with struct statistics',
    STRUCTS,
    ['SET spark.databricks.delta.checkpoint.partSize = 2'],
  ],
  [
    'V2 in Parquet',
    `${V2}, ${FEATURES}`,
    ['SET spark.databricks.delta.checkpointV2.topLevelFileFormat = parquet'],
  ],
])(
  "Silt reads Spark's checkpoint alone, and Spark reads the next: %s",
  async (_, properties, settings) => {
    const { lake, sql, location, table, query } = await scratchTable();
    const expected = await spark(...settings, ...history(table, properties), query);
    forgetBefore(location, 4);
    expect((await siltAnswer(lake, query)).rows).toEqual(expected.rows);
    await sql(`DELETE FROM ${table} WHERE id = 21; ${insert(table, 30, 'NULL')}`);
    forgetBefore(location, 6);
    const { rows } = await siltAnswer(lake, query);
    expect(rows).toHaveLength(9);
    expect((await spark(query)).rows).toEqual(rows);
  },
);

test("Spark finds that Silt's checksums match the state that it works out", async () => {
  const { sql, location, table } = await scratchTable();
  await sql(history(table, FEATURES).join(';'));
  const [{ numFiles, sizeInBytes }] = await sql(`DESCRIBE DETAIL ${table}`);
  expect(
    readdirSync(path.join(location, '_delta_log')).filter((name) => name.endsWith('.crc')),
  ).toHaveLength(5);
  const strictly = [
    'SET spark.databricks.delta.checksum.mismatch.fatal = true',
    'SET spark.databricks.delta.incremental.commit.verify = true',
  ];
  const { names, rows } = await spark(...strictly, `DESCRIBE DETAIL ${table}`);
  expect(['numFiles', 'sizeInBytes'].map((name) => rows[0][names.indexOf(name)])).toEqual(
    [numFiles, sizeInBytes].map(String),
  );
  const after = await spark(
    ...strictly,
    `DELETE FROM ${table} WHERE id = 21`,
    insert(table, 30, 'CAST(NULL AS DATE)'),
    `SELECT count(*) FROM ${table}`,
  );
  expect(after.rows).toEqual([['10']]);
});

test("Silt reads delta-rs's checkpoint and compaction, and keeps its transactions", async () => {
  const { sql, values, location, table } = await scratchTable();
  await deltaRs(
    `
    for id in range(8):
        properties = deltalake.CommitProperties(app_transactions=[deltalake.Transaction("feed", id)])
        rows = pa.table({"id": [id], "p": pa.array([None if id % 2 else "a b"], pa.string())})
        write_deltalake(location, rows, mode="append", partition_by=["p"], commit_properties=properties)
        if id == 3:
            DeltaTable(location).create_checkpoint()
    DeltaTable(location).delete("id = 5")
    DeltaTable(location).compact_logs(4, 8)`,
    { location },
  );
  forgetBefore(location, 3);
  expect(await values(`SELECT id FROM ${table} WHERE p IS NULL ORDER BY id`)).toEqual([
    [1n],
    [3n],
    [7n],
  ]);
  await sql(`INSERT INTO ${table} VALUES (8, 'a b'); DELETE FROM ${table} WHERE id = 0`);
  forgetBefore(location, 10);
  const state = await deltaRs(
    `table = DeltaTable(location)\nresult = [table.transaction_version("feed"), len(table.file_uris())]`,
    { location },
  );
  expect(state).toEqual([7, 7]);
});

test.each([
  ['pages kept from the one before', 500],
  ['row groups copied from the one before', 40_000],
])('the peers read a checkpoint that has %s', async (_, count) => {
  const table = rawLog([
    [...creation(), ...numbered(count), { txn: { appId: 'feed', version: 3 } }],
    [remove(`f${count - 1}`), ...numbered(2, count)],
  ]);
  const log = table.open();
  const first = await checkpointNow(table.job, log, await log.at(table.job, 0));
  await checkpointNow(table.job, log, await log.latest(table.job));
  expect(first.isInMemory).toBe(count === 500);
  const { location } = table;
  forgetBefore(location, 1);
  const { names, rows } = await spark(`DESCRIBE DETAIL delta.\`${location}\``);
  expect(rows[0][names.indexOf('numFiles')]).toBe(String(count + 1));
  const state = await deltaRs(
    `table = DeltaTable(location)\nresult = [table.transaction_version("feed"), len(set(table.file_uris()))]`,
    { location },
  );
  expect(state).toEqual([3, count + 1]);
});
