import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { digestOf, VARIED_COLUMNS, variedRows } from '../changes/varied-rows.js';
import { footerOf, maintainedLake } from '../maintenance/support.js';
import { batchSizes, checkedArrow, ENGINE_BATCH_ROWS } from '../support/arrow.js';
import { deltaRs, siltAnswer, spark } from './support/peers.js';

const at = (path) => `delta.\`${path}\``;
const load = (index) =>
  variedRows(`range(${index * 30_000}, ${(index + 1) * 30_000}, 1, 1)`, index);

const changes = (table) => `DELETE FROM ${table} WHERE id % 97 = 3;
  MERGE INTO ${table} t USING (${variedRows('range(0, 60000, 41)', 6)}) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET flag = s.flag, big = s.big, ratio = s.ratio, word = s.word, text = s.text, place = s.place, money = s.money, huge = s.huge, moment = s.moment, lists = s.lists, tags = s.tags;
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

/** A file whose pages are edited keeps the name of its first writer. */
async function writerOf(lastCommit, table) {
  const { location, adds } = await lastCommit(table);
  return footerOf(location, adds[0]).created_by;
}

test('Spark and delta-rs read the pages that Silt has edited, whoever wrote them', async () => {
  const { lake, sql, folder, lastCommit } = await maintainedLake();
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
    const arrow = await checkedArrow(lake, `SELECT * FROM ${at(path)}`);
    expect(Math.min(...batchSizes(arrow))).toBeGreaterThan(ENGINE_BATCH_ROWS);
    const before = await writerOf(lastCommit, at(path));
    await sql(changes(at(path)));
    expect(await writerOf(lastCommit, at(path))).toBe(before);
    for (const [index, query] of questions(at(path)).entries())
      expect((await spark(query)).rows, `${path}: ${query}`).toEqual(expected[index]);
    await copyByDeltaRs(path, `${path}-copy`);
    expect((await siltAnswer(lake, digestOf(at(`${path}-copy`)))).rows).toEqual(expected[0]);
  }
});

test('Spark and delta-rs read the pages that Silt has made of objects', async () => {
  const { lake, sql, folder, lastCommit } = await maintainedLake();
  const [model, path] = [`${folder}/model`, `${folder}/appended`];
  await sql(`CREATE TABLE ${at(model)} AS ${load(0)} UNION ALL ${load(1)};
    CREATE TABLE ${at(path)} AS SELECT * FROM ${at(model)} LIMIT 0`);
  const rows = await sql(`SELECT * FROM ${at(model)}`);
  const table = await lake.table(at(path));
  for (const [start, end] of [[0, 1], [1, 50], [50]]) await table.append(rows.slice(start, end));
  expect(await writerOf(lastCommit, at(path))).toBe('Silt');
  await copyByDeltaRs(path, `${path}-copy`);
  for (const [index, query] of questions(at(model)).entries()) {
    const { rows: expected } = await siltAnswer(lake, query);
    expect((await spark(questions(at(path))[index])).rows).toEqual(expected);
    expect((await siltAnswer(lake, questions(at(`${path}-copy`))[index])).rows).toEqual(expected);
  }
});

const PYARROW_FILES = {
  'version 2 pages': { data_page_version: '2.0' },
  'tiny pages whose dictionaries overflow': {
    data_page_version: '1.0',
    data_page_size: 64,
    write_batch_size: 7,
    dictionary_pagesize_limit: 300,
    write_page_index: true,
    write_page_checksum: true,
  },
  'INT96, old list names and no statistics': {
    use_deprecated_int96_timestamps: true,
    use_compliant_nested_type: false,
    write_statistics: false,
  },
};

test.each(Object.keys(PYARROW_FILES))(
  'pyarrow’s files with %s have their pages edited',
  async (name) => {
    const { lake, sql, folder, lastCommit } = await maintainedLake();
    const [model, path] = [`${folder}/model`, `${folder}/converted`];
    await sql(`CREATE TABLE ${at(model)} AS ${variedRows('range(9000)', 0)}`);
    await deltaRs(
      `
    import os, pyarrow.parquet as pq
    rows = DeltaTable(model).to_pyarrow_table()
    required = [field.with_nullable(field.name not in ("id", "flag", "ratio")) for field in rows.schema]
    os.mkdir(path)
    pq.write_table(rows.cast(pa.schema(required)), f"{path}/rows.parquet", row_group_size=4000, **options)`,
      { model, path, options: PYARROW_FILES[name] },
    );
    const assigned = VARIED_COLUMNS.map(
      (column) => `${column} = s.${column}${column === 'moment' ? ' - INTERVAL 1 HOUR' : ''}`,
    );
    const merge = (table) =>
      `MERGE INTO ${table} t USING (${variedRows('range(0, 9000, 3)', 4)}) s ON t.id = s.id
    WHEN MATCHED AND t.id % 97 = 3 THEN DELETE WHEN MATCHED THEN UPDATE SET ${assigned}`;
    await sql(`CONVERT TO DELTA parquet.\`${path}\`; ${merge(at(path))};
    ALTER TABLE ${at(model)} SET TBLPROPERTIES ('delta.enableRowTracking' = true); ${merge(at(model))}`);
    expect(await writerOf(lastCommit, at(path))).toMatch(/^parquet-cpp/);
    const arrow = await checkedArrow(lake, `SELECT * FROM ${at(path)}`);
    expect(batchSizes(arrow)[0]).toBeGreaterThan(ENGINE_BATCH_ROWS);
    for (const [index, query] of questions(at(path)).entries())
      expect((await spark(query)).rows).toEqual(
        (await siltAnswer(lake, questions(at(model))[index])).rows,
      );
  },
);

test('a value that a file’s form cannot hold is stored all the same', async () => {
  const { sql, folder, values, lastCommit } = await maintainedLake();
  const [required, int96] = [`${folder}/required`, `${folder}/int96`];
  await deltaRs(
    `
    schema = pa.schema([("id", pa.int32()), pa.field("n", pa.int32(), False)])
    write_deltalake(path, pa.table([[1, 2], [3, 4]], schema=schema))`,
    { path: required },
  );
  await sql(
    `ALTER TABLE ${at(required)} ALTER COLUMN n DROP NOT NULL; UPDATE ${at(required)} SET n = NULL WHERE id = 1`,
  );
  expect(await values(`SELECT * FROM ${at(required)}`)).toEqual([
    [1, null],
    [2, 4],
  ]);

  await spark(
    `CREATE TABLE ${at(int96)} USING delta AS SELECT id, timestamp_seconds(id) AS until FROM range(0, 9, 1, 1)`,
  );
  await sql(`UPDATE ${at(int96)} SET until = TIMESTAMP '9999-12-31 00:00:00Z' WHERE id = 1`);
  const { adds } = await lastCommit(at(int96));
  expect(
    await deltaRs(
      `import pyarrow.parquet as pq; result = pq.read_table(file)["until"][1].as_py().year`,
      {
        file: `${int96}/${adds[0].path}`,
      },
    ),
  ).toBe(9999);
});

test('Spark finds a NaN in a row group that was copied from delta-rs', async () => {
  const { sql, folder } = await maintainedLake();
  const path = `${folder}/t`;
  await sql(`CREATE TABLE ${at(path)} AS SELECT id, double(id) AS ratio FROM range(40000)`);
  await deltaRs(
    `
    rows = pa.table({"id": range(40000), "ratio": [float("nan")] + [1.0] * 39999})
    write_deltalake(path, rows, mode="append")`,
    { path },
  );
  await sql(`OPTIMIZE ${at(path)}`);
  expect((await spark(`SELECT count(*) FROM ${at(path)} WHERE ratio > 1e9`)).rows).toEqual([['1']]);
});

test('a category that no row has is neither loaded nor left behind', async () => {
  const { sql, folder, lastCommit } = await maintainedLake();
  const path = `${folder}/source`;
  await deltaRs(
    `
    import os, pyarrow.parquet as pq
    words = pa.array(["zQ8#kW2!" if id == 7 else str(id % 3) for id in range(200_000)])
    rows = pa.table({"id": range(200_000), "word": words.dictionary_encode()})
    os.mkdir(path)
    options = {"row_group_size": 50_000, "data_page_version": "1.0"}
    pq.write_table(rows, f"{path}/rows.parquet", **options)
    pq.write_table(rows.slice(8), f"{path}.parquet", **options)`,
    { path },
  );
  await sql(`CREATE TABLE loaded AS SELECT * FROM parquet.\`${path}.parquet\`;
    CONVERT TO DELTA parquet.\`${path}\`; DELETE FROM ${at(path)} WHERE id = 7`);
  for (const table of ['loaded', at(path)]) {
    const { location, adds } = await lastCommit(table);
    expect(readFileSync(`${location}/${adds[0].path}`).includes('zQ8#kW2!'), table).toBe(false);
  }
});
