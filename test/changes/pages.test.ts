import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { expect, test } from 'vitest';
import { footerOf, maintainedLake } from '../maintenance/support.js';
import { failure } from '../support/lake.js';
import { VARIED_COLUMNS, variedRows } from './varied-rows.js';

const RUNS = Number(process.env.SILT_PAGE_RUNS ?? 4);

const picks = fc.oneof(
  fc
    .tuple(fc.integer({ min: 2, max: 300 }), fc.nat(1))
    .map(([step, rest]) => `id % ${step} = ${rest}`),
  fc
    .tuple(fc.nat(6000), fc.nat(3000))
    .map(([start, count]) => `id BETWEEN ${start} AND ${start + count}`),
  fc.constant('id % 500 < 4'),
);

// Each step is a function from a table's name to a script.
const deletion = (where) => (table) => `DELETE FROM ${table} WHERE ${where}`;
const merging = (columns, where, salt, assigned, deletes) => (table) =>
  `MERGE INTO ${table} t USING (${variedRows(`range(9000) WHERE ${where}`, salt, columns)}) s ON t.id = s.id
  WHEN MATCHED AND ${deletes} AND t.id % 7 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET ${assigned.map((name) => `${name} = s.${name}`)}`;
const clearing = (name, where) => (table) =>
  `UPDATE ${table} SET ${name} = if(${where}, NULL, ${name})`;
const hiding = (where) => (table) => {
  const vectors = (on) =>
    `ALTER TABLE ${table} SET TBLPROPERTIES ('delta.enableDeletionVectors' = ${on})`;
  return `${vectors(true)}; ${deletion(where)(table)}; ${vectors(false)}`;
};
const compaction = (table) => `OPTIMIZE ${table}`;

const stepsFor = (columns) =>
  fc.oneof(
    picks.map(deletion),
    fc
      .tuple(picks, fc.nat(11), fc.subarray(columns, { minLength: 1 }), fc.boolean())
      .map((drawn) => merging(columns, ...drawn)),
    fc.tuple(fc.constantFrom(...columns), picks).map((drawn) => clearing(...drawn)),
    picks.map(hiding),
    fc.constant(compaction),
  );

/** What a few random histories seldom have: every column, and steps that bear on each other. */
const THOROUGH_HISTORY = {
  columns: VARIED_COLUMNS,
  files: [
    [700, 0],
    [700, 1],
  ],
  steps: [
    (table) => `UPDATE ${table} SET big = if(id < 300, big, 0) WHERE id % 5 = 0`,
    hiding('id % 9 = 1'),
    merging(VARIED_COLUMNS, 'id % 3 = 1', 2, VARIED_COLUMNS, true),
    compaction,
  ],
};

const histories = fc
  .shuffledSubarray(VARIED_COLUMNS, { minLength: 6, maxLength: 6 })
  .chain((columns) =>
    fc.record({
      columns: fc.constant(columns),
      files: fc.array(fc.tuple(fc.constantFrom(1, 40, 700, 1500, 5000), fc.nat(11)), {
        minLength: 2,
        maxLength: 3,
      }),
      steps: fc.array(stepsFor(columns), { minLength: 3, maxLength: 3 }),
    }),
  );

/** A footer cannot tell a NULL list or map from an empty one, so only the engine counts those. */
function comparable({ stats }) {
  const { nullCount, ...others } = JSON.parse(stats, (_, value) => (value === 0 ? 0 : value));
  return { ...others, nullCount: { ...nullCount, lists: undefined, tags: undefined } };
}

// Rows with ids are always rewritten by the engine, so such a table shows what is right.
test('editing pages gives the rows and statistics that encoding them anew does', async () => {
  const { sql, lastCommit } = await maintainedLake();
  const written = async (table) => {
    const { location, adds } = await lastCommit(table);
    const files = await Promise.all(
      adds.map(async (add) => {
        const file = await asyncBufferFromFile(path.join(location, add.path));
        const columns = (await sql(`DESCRIBE QUERY SELECT * FROM ${table}`)).map(
          (row) => row.col_name,
        );
        return {
          stats: comparable(add),
          rows: await parquetReadObjects({ file, columns, utf8: false }),
        };
      }),
    );
    for (const { rows } of files) rows.sort((left, right) => Number(left.id - right.id));
    return files.sort((left, right) => Number(left.rows[0].id - right.rows[0].id));
  };
  await fc.assert(
    fc.asyncProperty(histories, async ({ columns, files, steps }) => {
      let end = 0;
      const loads = files.map(([rows, salt]) =>
        variedRows(`range(${end}, ${(end += rows)})`, salt, columns),
      );
      for (const [table, tracks] of [
        ['edited', false],
        ['encoded', true],
      ] as const)
        await sql(
          `DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} TBLPROPERTIES ('delta.enableRowTracking' = ${tracks}) AS ${loads.join(`; INSERT INTO ${table} `)}`,
        );
      for (const step of steps) {
        await sql(`${step('edited')}; ${step('encoded')}`);
        expect(await written('edited'), step('t')).toEqual(await written('encoded'));
      }
    }),
    { numRuns: RUNS, seed: 11, endOnFailure: true, examples: [[THOROUGH_HISTORY]] },
  );
});

test('a deleted value stays in no dictionary and no bound', async () => {
  const { sql, lastCommit } = await maintainedLake();
  await sql(
    `CREATE TABLE t AS SELECT id, if(id = 7, 'zQ8#kW2!', string(id % 3)) AS word FROM range(5000)`,
  );
  const holdsSecret = async () => {
    const { location, adds } = await lastCommit('t');
    return readFileSync(path.join(location, adds[0].path)).includes('zQ8#kW2!');
  };
  expect(await holdsSecret()).toBe(true);
  await sql('DELETE FROM t WHERE id = 7');
  expect(await holdsSecret()).toBe(false);
});

test('a column that is mapped by id gets the bounds of its id, whatever its name', async () => {
  const { sql, lastCommit, values } = await maintainedLake();
  await sql(
    `CREATE TABLE t TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS SELECT int(id) AS low, int(id + 100) AS high FROM range(9)`,
  );
  const { location, adds } = await lastCommit('t');
  const file = path.join(location, adds[0].path);
  const [low, high] = footerOf(location, adds[0])
    .schema.slice(1)
    .map(({ name }) => name);
  const swapped = readFileSync(file, 'latin1').replace(new RegExp(`${low}|${high}`, 'g'), (name) =>
    name === low ? high : low,
  );
  writeFileSync(file, swapped, 'latin1');
  await sql('DELETE FROM t WHERE low = 0');
  expect(await values('SELECT * FROM t WHERE low = 8')).toEqual([[8, 108]]);
  expect((await lastCommit('t')).stats[0].maxValues).toEqual({ [low]: 8, [high]: 108 });
});

test('a file of a small append has its pages edited', async () => {
  const { sql, lastCommit, values } = await maintainedLake();
  await sql(`CREATE TABLE t (id INT, flag BOOLEAN, word STRING);
    INSERT INTO t VALUES (1, true, 'a'), (2, NULL, 'b'), (3, false, NULL), (4, true, 'd')`);
  const writer = async () => {
    const { location, adds } = await lastCommit('t');
    return footerOf(location, adds[0]).created_by;
  };
  const appender = await writer();
  await sql(`DELETE FROM t WHERE id = 1; UPDATE t SET word = 'c' WHERE id = 2`);
  expect(await writer()).toBe(appender);
  expect(appender).not.toMatch(/DuckDB/);
  expect(await values('SELECT * FROM t')).toEqual([
    [2, null, 'c'],
    [3, false, null],
    [4, true, 'd'],
  ]);
});

test('the few rows that are left of many row groups are not gathered all at once', async () => {
  const { sql, lastCommit, values } = await maintainedLake();
  await sql(`CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = true) AS SELECT int(id % 1000) AS n FROM range(1200000);
    DELETE FROM t WHERE n > 0; REORG TABLE t APPLY (PURGE)`);
  const { location, adds } = await lastCommit('t');
  expect(footerOf(location, adds[0]).row_groups).toHaveLength(2);
  expect(await values('SELECT count(n), max(n) FROM t')).toEqual([[1200n, 0]]);
});

test('a column that outgrows its dictionary keeps its rows, in pages of the usual size', async () => {
  const { sql, lastCommit, values } = await maintainedLake();
  await sql(`CREATE TABLE t AS SELECT id, repeat(string(id % 2), 500) AS text FROM range(20000);
    UPDATE t SET text = lpad(id, 500, '-') WHERE id % 4 = 0 AND id < 4400;
    UPDATE t SET text = lpad(id, 500, '-') WHERE id % 4 = 1 AND id < 4400`);
  const { location, adds } = await lastCommit('t');
  const { meta_data: chunk } = footerOf(location, adds[0]).row_groups[0].columns[1];
  const { field_2: firstPageSize } = deserializeTCompactProtocol({
    view: new DataView(new Uint8Array(readFileSync(path.join(location, adds[0].path))).buffer),
    offset: Number(chunk.data_page_offset),
  });
  expect(chunk.dictionary_page_offset).toBeUndefined();
  expect(firstPageSize).toBeLessThan(2 << 20);
  expect(
    await values(
      `SELECT count_if(text = lpad(id, 500, '-')), count_if(text = repeat(string(id % 2), 500)) FROM t`,
    ),
  ).toEqual([[2200n, 17_800n]]);
});

test('a file of another codec has only its changed row groups encoded', async () => {
  const { sql, lastCommit, values } = await maintainedLake();
  await sql(`CREATE TABLE t TBLPROPERTIES ('delta.parquet.compression.codec' = 'zstd') AS SELECT id, id % 5 AS n FROM range(260000);
    DELETE FROM t WHERE id IN (130000, 130002)`);
  const { location, adds } = await lastCommit('t');
  const groups = footerOf(location, adds[0]).row_groups;
  expect(groups.map((group) => [Number(group.num_rows), group.columns[0].meta_data.codec])).toEqual(
    [
      [122_880, 'ZSTD'],
      [122_878, 'ZSTD'],
      [14_240, 'ZSTD'],
    ],
  );
  expect(await values('SELECT count(*), sum(id) FROM t')).toEqual([[259_998n, 33_799_609_998n]]);
});

test('a damaged page is reported, and the table stays as it was', async () => {
  const { sql, lastCommit } = await maintainedLake();
  await sql('CREATE TABLE t AS SELECT id, md5(string(id)) AS text FROM range(5000)');
  const { location, adds } = await lastCommit('t');
  const file = path.join(location, adds[0].path);
  const start = Number(
    footerOf(location, adds[0]).row_groups[0].columns[1].meta_data.data_page_offset,
  );
  writeFileSync(file, readFileSync(file).fill(0xff, start + 20, start + 200));
  expect((await failure(sql('DELETE FROM t WHERE id = 7'))).code).toMatch(/^FAILED_READ_FILE/);
  expect((await lastCommit('t')).version).toBe(0);
});

test('many tiny files of one partition are rewritten as one, in their order', async () => {
  const { sql, lastCommit, column } = await maintainedLake();
  const append = (index) =>
    `INSERT INTO t SELECT id, 0 FROM range(${index * 10}, ${index * 10 + 10})`;
  await sql(
    `CREATE TABLE t (id BIGINT, n INT); ${Array.from({ length: 32 }, (_, index) => append(index)).join(';')}`,
  );
  await sql(
    'MERGE INTO t USING range(0, 320, 5) s ON t.id = s.id WHEN MATCHED AND s.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = s.id',
  );
  expect((await lastCommit('t')).stats).toMatchObject([
    { numRecords: 288, minValues: { id: 1 }, maxValues: { n: 315 } },
  ]);
  const ids = Array.from({ length: 320 }, (_, id) => id).filter((id) => id % 10 > 0);
  expect(await column('SELECT CAST(id + n AS INT) FROM t ORDER BY _metadata.row_index')).toEqual(
    ids.map((id) => (id % 5 ? id : 2 * id)),
  );
});
