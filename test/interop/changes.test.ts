import { expect, test } from 'vitest';
import { FEATURES, History, sorted } from '../changes/model.js';
import { scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark, sparkAnswers } from './support/peers.js';

const rowsOf = (answer) => (answer.error ? answer.message : sorted(answer.rows));

// Seed 6 is partitioned and copies on write; seed 7 has deletion vectors. Both have the change feed and row tracking.
test.each([
  [6, 1],
  [7, 3],
])(
  'the random history from seed %i matches the model when Spark runs one step in %i',
  async (seed, period) => {
    const { lake, sql, folder } = await scratchLake();
    const path = `${folder}/items`;
    const history = new History(seed, `delta.\`${path}\``);
    const versions = [0];
    await sql(history.creation);
    for (let step = 1; step <= 10; step++) {
      const { sql: statement } = history.step((earlier) => versions[earlier]);
      await (step % period === 0 ? spark(statement) : sql(statement));
      versions.push(Number((await sql(`DESCRIBE HISTORY ${history.table} LIMIT 1`))[0].version));
      const { rows } = await siltAnswer(
        lake,
        `SELECT ${History.selection(history)} FROM ${history.table}`,
      );
      expect(sorted(rows), statement).toEqual(sorted(history.rows.map(History.flat)));
    }

    const selection = History.selection(history);
    const since =
      versions[history.states.findLastIndex(({ extra }) => extra !== history.extra) + 1];
    const queries = [
      `SELECT ${selection}${history.features.includes('tracking') ? ', _metadata.row_id, _metadata.row_commit_version' : ''} FROM ${history.table}`,
      ...(history.features.includes('feed')
        ? [
            `SELECT ${selection}, _change_type, _commit_version, _commit_timestamp FROM table_changes_by_path('${path}', ${since})`,
          ]
        : []),
    ];
    const theirs = await sparkAnswers(queries);
    for (const [index, query] of queries.entries())
      expect(rowsOf(theirs[index]), query).toEqual(rowsOf(await siltAnswer(lake, query)));
  },
);

const UPSERT =
  "USING (SELECT id, 'merged' AS v FROM range(8, 12)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";

test('deletion vectors, change data and row ids pass between Silt and Spark', async () => {
  const { lake, sql, folder } = await scratchLake();
  const table = `delta.\`${folder}/t\``;
  await sql(`CREATE TABLE ${table} TBLPROPERTIES (${[FEATURES.vectors, FEATURES.feed, FEATURES.tracking]}) AS SELECT id, 'first' AS v FROM range(10);
    DELETE FROM ${table} WHERE id = 1; UPDATE ${table} SET v = 'updated' WHERE id IN (2, 3)`);
  await spark(`DELETE FROM ${table} WHERE id IN (3, 4)`);
  await sql(
    `MERGE INTO ${table} t ${UPSERT}; ALTER TABLE ${table} SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'false'); DELETE FROM ${table} WHERE id = 5`,
  );

  const queries = [
    `SELECT id, v, _metadata.row_id = id, _metadata.row_commit_version FROM ${table} WHERE id < 10`,
    `SELECT * FROM table_changes_by_path('${folder}/t', 0)`,
  ];
  const theirs = (await sparkAnswers(queries)).map(rowsOf);
  expect(theirs[0]).toEqual([
    '0|first|true|0',
    '2|updated|true|2',
    '6|first|true|0',
    '7|first|true|0',
    '8|merged|true|4',
    '9|merged|true|4',
  ]);
  for (const [index, query] of queries.entries())
    expect(rowsOf(await siltAnswer(lake, query))).toEqual(theirs[index]);
});

test('delta-rs reads deletion vectors, and shares a change feed', async () => {
  const { sql, values, folder } = await scratchLake();
  for (const feature of ['vectors', 'feed']) {
    const table = `delta.\`${folder}/${feature}\``;
    await sql(`CREATE TABLE ${table} TBLPROPERTIES (${FEATURES[feature]}) AS SELECT id, 'first' AS v FROM range(10);
      DELETE FROM ${table} WHERE id = 1; MERGE INTO ${table} t ${UPSERT}`);
  }
  const theirs = await deltaRs(
    `
    table = DeltaTable(folder + "/feed")
    table.update({"v": "'theirs'"}, predicate="id IN (0, 9)")
    feed = pa.table(table.load_cdf(starting_version=0)).select(["id", "v", "_change_type", "_commit_version"])
    result = [feed.to_pylist(), query(DeltaTable(folder + "/vectors"))]`,
    { folder },
  );
  const [feed, rows] = theirs.map((answer) => sorted(answer.map(Object.values)));
  expect(feed).toHaveLength(21);
  expect(
    sorted(
      await values(
        `SELECT * EXCEPT (_commit_timestamp) FROM table_changes_by_path('${folder}/feed', 0)`,
      ),
    ),
  ).toEqual(feed);
  expect(sorted(await values(`SELECT * FROM delta.\`${folder}/vectors\``))).toEqual(rows);
});

test('Spark and delta-rs read a file that changes have spliced', async () => {
  const { lake, sql, folder } = await scratchLake();
  const table = `delta.\`${folder}/t\``;
  await sql(`CREATE TABLE ${table} AS SELECT id, 'row ' || id AS v FROM range(260000);
    UPDATE ${table} SET v = NULL WHERE id = 130000; DELETE FROM ${table} WHERE id < 5; MERGE INTO ${table} t ${UPSERT}`);
  const totals = (name) =>
    `SELECT count(*) AS n, count(v) AS given, sum(id * length(v)) AS weighted, min(v) AS least FROM ${name}`;
  const ours = rowsOf(await siltAnswer(lake, totals(table)));
  expect(ours[0]).toMatch(/^259995\|259994\|\d+\|merged$/);
  expect(rowsOf(await spark(totals(table)))).toEqual(ours);
  const theirs = await deltaRs('result = query(DeltaTable(path), sql)', {
    path: `${folder}/t`,
    sql: totals('t'),
  });
  expect(sorted(theirs.map(Object.values))).toEqual(ours);
});
