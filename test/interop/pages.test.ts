import { expect, test } from 'vitest';
import { digestOf, variedRows } from '../changes/varied-rows.js';
import { scratchLake } from '../support/lake.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

const at = (path) => `delta.\`${path}\``;
const load = (index) =>
  variedRows(`range(${index * 30_000}, ${(index + 1) * 30_000}, 1, 1)`, index);

const changes = (table) => `DELETE FROM ${table} WHERE id % 97 = 3;
  MERGE INTO ${table} t USING (${variedRows('range(0, 60000, 41)', 6)}) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET flag = s.flag, big = s.big, ratio = s.ratio, word = s.word, text = s.text, place = s.place, lists = s.lists, tags = s.tags;
  OPTIMIZE ${table}`;

/** Spark skips row groups by their bounds and dictionaries, so a wrong one would lose rows. */
const FILTERS = [
  "word = '😀xx'",
  'big < -5990000000000',
  'huge > 49000000000000000000',
  "text >= 'é'",
  'single < 0',
  'flag',
];
const questions = (table) => [
  digestOf(table),
  FILTERS.map(
    (filter) => `SELECT ${FILTERS.indexOf(filter)}, count(*) FROM ${table} WHERE ${filter}`,
  ).join(' UNION ALL ') + ' ORDER BY 1',
];

const copyByDeltaRs = (source, target, where = 'true') =>
  deltaRs(
    `
    rows = deltalake.QueryBuilder().register("t", DeltaTable(source)).execute(f"SELECT * FROM t WHERE {where}")
    write_deltalake(target, rows, mode="append")`,
    { source, target, where },
  );

test('Spark and delta-rs read the pages that Silt has edited, whoever wrote them', async () => {
  const { lake, sql, folder } = await scratchLake();
  // The engine alone rewrites a table whose rows have ids.
  const model = at(`${folder}/model`);
  await sql(
    `CREATE TABLE ${model} TBLPROPERTIES ('delta.enableRowTracking' = true) AS ${load(0)} UNION ALL ${load(1)}; ${changes(model)}`,
  );
  const expected = await Promise.all(
    questions(model).map(async (query) => (await siltAnswer(lake, query)).rows),
  );

  const [ours, sparks, rusts] = ['silt', 'spark', 'rust'].map((name) => `${folder}/${name}`);
  const loading = (path) => [
    `CREATE TABLE ${at(path)} USING delta AS ${load(0)}`,
    `INSERT INTO ${at(path)} ${load(1)}`,
  ];
  await sql(loading(ours).join(';'));
  await spark(...loading(sparks));
  for (const where of ['id < 30000', 'id >= 30000']) await copyByDeltaRs(ours, rusts, where);

  for (const path of [ours, sparks, rusts]) {
    await sql(changes(at(path)));
    for (const [index, query] of questions(at(path)).entries())
      expect((await spark(query)).rows, `${path}: ${query}`).toEqual(expected[index]);
    await copyByDeltaRs(path, `${path}-copy`);
    expect((await siltAnswer(lake, digestOf(at(`${path}-copy`)))).rows).toEqual(expected[0]);
  }
});
