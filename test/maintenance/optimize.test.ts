import { describe, expect, test } from 'vitest';
import { failure } from '../support/lake.js';
import { footerOf, maintainedLake } from './support.js';

const GRID = `SELECT CAST(id * 7919 % 256 AS INT) AS x, named_struct('y', CAST(100 + CAST(id / 256 AS INT) AS STRING)) AS s FROM range(65536)`;
const inserts = (count, values) =>
  Array.from({ length: count }, (_, index) => `INSERT INTO t VALUES ${values(index)}`).join(';');
const holding = (stats, pick, value) =>
  stats.filter((each) => pick(each.minValues) <= value && value <= pick(each.maxValues)).length;

describe('compaction', () => {
  test('merges the files of the chosen partitions, once, as no data change', async () => {
    const { sql, lastCommit, column } = await maintainedLake();
    await sql(
      `CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p); ${inserts(3, (id) => `(${id}, 'a b'), (${id}, 'c'), (${id}, NULL)`)}`,
    );
    const [{ metrics }] = await sql(`OPTIMIZE t WHERE p = 'a b' OR p IS NULL`);
    expect(metrics).toMatchObject({
      numFilesAdded: 2n,
      numFilesRemoved: 6n,
      partitionsOptimized: 2n,
      filesAdded: { totalFiles: 2n },
    });
    const { adds, removes, info, version } = await lastCommit('t');
    expect([...adds, ...removes].some((file) => file.dataChange)).toBe(false);
    expect(info).toMatchObject({
      operation: 'OPTIMIZE',
      operationParameters: { zOrderBy: '[]' },
      operationMetrics: { numRemovedFiles: '6' },
    });
    expect(await column(`SELECT id FROM t WHERE p = 'a b' ORDER BY id`)).toEqual([0, 1, 2]);
    await sql(`OPTIMIZE t WHERE p IS NULL`);
    expect((await lastCommit('t')).version).toBe(version);
  });

  test('keeps rows deleted after deletion vectors are turned off, and keeps row ids', async () => {
    const { sql, lastCommit, values } = await maintainedLake();
    await sql(`CREATE TABLE t (id INT) TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.enableRowTracking' = true);
      ${inserts(2, (index) => `(${index}1), (${index}2), (${index}3)`)}; DELETE FROM t WHERE id = 2;
      ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = false)`);
    const query = 'SELECT id, _metadata.row_id, _metadata.row_commit_version FROM t ORDER BY id';
    const before = await values(query);
    for (const statement of ['OPTIMIZE t', 'OPTIMIZE t ZORDER BY id']) {
      await sql(statement);
      expect(await values(query)).toEqual(before);
    }
    expect((await lastCommit('t')).stats).toMatchObject([{ numRecords: 5 }]);
  });

  test('follows a write by itself when the table asks for it', async () => {
    const { sql, lastCommit } = await maintainedLake();
    await sql(`SET spark.databricks.delta.autoCompact.minNumFiles = 3;
      CREATE TABLE t (id INT) TBLPROPERTIES ('delta.autoOptimize.autoCompact' = true); ${inserts(2, (id) => `(${id})`)}`);
    expect((await lastCommit('t')).info.operation).toBe('WRITE');
    await sql('INSERT INTO t VALUES (2)');
    expect(await lastCommit('t')).toMatchObject({
      info: { operationParameters: { auto: 'true' } },
      stats: [{ numRecords: 3 }],
    });
  });
});

describe('ordering', () => {
  test('ZORDER BY lets every key skip files', async () => {
    const { sql, lastCommit, values } = await maintainedLake();
    await sql(`CREATE TABLE t AS ${GRID}`);
    const [{ size }] = (await lastCommit('t')).adds;
    await sql(
      `SET spark.databricks.delta.optimize.maxFileSize = ${Math.floor(size / 16)}; OPTIMIZE t ZORDER BY (X, s.y)`,
    );
    const { stats, info } = await lastCommit('t');
    expect(info.operationParameters.zOrderBy).toBe('["x","s.y"]');
    expect(stats.length).toBeGreaterThanOrEqual(12);
    expect(holding(stats, (bounds) => bounds.x, 30)).toBeLessThanOrEqual(stats.length * 0.6);
    expect(holding(stats, (bounds) => bounds.s.y, '130')).toBeLessThanOrEqual(stats.length * 0.6);
    expect(await values(`SELECT * FROM t EXCEPT ALL ${GRID}`)).toEqual([]);
    expect(await values('SELECT count(*) FROM t')).toEqual([[65536n]]);
  });

  test('clustering takes only what is new, until FULL follows a change of columns', async () => {
    const { sql, lastCommit } = await maintainedLake();
    const removedBy = async (statement) => (await sql(statement))[0].metrics.numFilesRemoved;
    await sql(
      `CREATE TABLE t (a INT, b INT) CLUSTER BY (a, b); ${inserts(2, (id) => `(${id}, NULL), (NULL, ${id})`)}`,
    );
    expect([await removedBy('OPTIMIZE t'), await removedBy('OPTIMIZE t')]).toEqual([2n, 0n]);
    expect((await lastCommit('t')).adds).toMatchObject([
      { clusteringProvider: 'liquid', tags: { ZCUBE_ZORDER_BY: '["a","b"]' } },
    ]);
    expect(await removedBy('INSERT INTO t VALUES (5, 5); OPTIMIZE t')).toBe(2n);
    await sql(
      'SET spark.databricks.delta.optimize.clustering.mergeStrategy.minCubeSize.threshold = 100',
    );
    expect(await removedBy('INSERT INTO t VALUES (6, 6); OPTIMIZE t')).toBe(1n);
    expect(await removedBy('ALTER TABLE t CLUSTER BY (b); OPTIMIZE t')).toBe(0n);
    expect(await removedBy('OPTIMIZE t FULL')).toBe(2n);
  });
});

test('REORG rewrites only the files that hide something', async () => {
  const { sql, lastCommit, values } = await maintainedLake();
  await sql(`CREATE TABLE t (id INT, s STRUCT<keep: INT, secret: INT>) TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name');
    INSERT INTO t VALUES (1, struct(1, 1)); ALTER TABLE t DROP COLUMN s.secret;
    INSERT INTO t VALUES (2, struct(2)), (3, struct(3)); INSERT INTO t VALUES (4, struct(4)); DELETE FROM t WHERE id = 3;
    REORG TABLE t APPLY (PURGE)`);
  const { location, adds, removes, info, version } = await lastCommit('t');
  expect([info.operation, removes.length, adds.length]).toEqual(['REORG', 2, 1]);
  expect(footerOf(location, adds[0]).row_groups).toMatchObject([
    { num_rows: 2n, columns: [{}, {}] },
  ]);
  expect(await values('SELECT id, s.keep FROM t ORDER BY id')).toEqual([
    [1, 1],
    [2, 2],
    [4, 4],
  ]);
  await sql('REORG TABLE t APPLY (PURGE)');
  expect((await lastCommit('t')).version).toBe(version);
});

test('what cannot be optimized is refused by name', async () => {
  const { sql } = await maintainedLake();
  await sql(`CREATE TABLE t (a INT, b INT, m MAP<INT, INT>, p INT) PARTITIONED BY (p) TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = 1);
    CREATE TABLE c (a INT) CLUSTER BY (a)`);
  const refusals = {
    'OPTIMIZE t WHERE p = 1 AND a = 1': 'DELTA_NON_PARTITION_COLUMN_REFERENCE',
    'OPTIMIZE t ZORDER BY (p)': 'DELTA_ZORDERING_ON_PARTITION_COLUMN',
    'OPTIMIZE t ZORDER BY (z)': 'DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST',
    'OPTIMIZE t ZORDER BY (b)': 'DELTA_ZORDERING_ON_COLUMN_WITHOUT_STATS',
    'OPTIMIZE t ZORDER BY (m)': 'DELTA_OPERATION_NOT_SUPPORTED_FOR_DATATYPES',
    'OPTIMIZE t FULL': 'DELTA_OPTIMIZE_FULL_NOT_SUPPORTED',
    'OPTIMIZE c ZORDER BY (a)': 'DELTA_CLUSTERING_WITH_ZORDER_BY',
    'OPTIMIZE c WHERE a = 1': 'DELTA_CLUSTERING_WITH_PARTITION_PREDICATE',
  };
  for (const [statement, code] of Object.entries(refusals))
    expect([statement, (await failure(sql(statement))).code]).toEqual([statement, code]);
});

test('many tiny partitions are compacted to a file each, keeping their rows and row ids', async () => {
  const { sql, lastCommit } = await maintainedLake();
  const rows = (start) =>
    `SELECT id, nullif(id % 150, 0) AS part FROM range(${start}, ${start + 600})`;
  await sql(`CREATE TABLE t PARTITIONED BY (part) TBLPROPERTIES ('delta.enableRowTracking' = true, 'delta.enableDeletionVectors' = true) AS ${rows(0)};
    INSERT INTO t ${rows(600)}; DELETE FROM t WHERE id < 10`);
  const content = () => sql('SELECT *, _metadata.row_id FROM t ORDER BY id');
  const before = await content();
  await sql('OPTIMIZE t');
  expect((await lastCommit('t')).adds).toHaveLength(150);
  expect(await content()).toEqual(before);
});
