import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure, scratchLake } from '../support/lake.js';

const UPSERT = 'WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *';

async function lakeWith(
  script = "CREATE TABLE t (id INT, v STRING); INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (9, 'z')",
) {
  const lake = await scratchLake();
  await lake.sql(script);
  const latest = async () => (await lake.sql('DESCRIBE HISTORY t LIMIT 1'))[0];
  return { ...lake, latest, all: () => lake.values('SELECT * FROM t ORDER BY 1, 2') };
}

test('the first clause that applies decides, and the counts say what happened', async () => {
  const { sql, all, latest } = await lakeWith();
  const result =
    await sql(`MERGE INTO t USING VALUES (1, 'x'), (2, NULL), (3, 'c'), (4, NULL), (5, 'skip') s(id, v) ON t.id = s.id
    WHEN MATCHED AND s.v IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET t.v = t.v || s.v
    WHEN NOT MATCHED BY TARGET AND v != 'skip' THEN INSERT *
    WHEN NOT MATCHED AND id = 4 THEN INSERT (id) VALUES (id * 10)
    WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = upper(v)`);
  expect(result).toEqual([
    { num_affected_rows: 5n, num_updated_rows: 2n, num_deleted_rows: 1n, num_inserted_rows: 2n },
  ]);
  expect(await all()).toEqual([
    [1, 'ax'],
    [3, 'c'],
    [9, 'Z'],
    [40, null],
  ]);
  expect(Object.fromEntries((await latest()).operationMetrics)).toMatchObject({
    numSourceRows: '5',
    numTargetRowsMatchedUpdated: '1',
    numTargetRowsNotMatchedBySourceUpdated: '1',
    numTargetRowsMatchedDeleted: '1',
  });
});

test('two source rows for one target row fail by key, unless they can only delete it', async () => {
  const { sql, values, all } = await lakeWith();
  const merge =
    "MERGE INTO t USING VALUES (2, 'x'), (2, 'y'), (7, 'p'), (7, 'q') s(id, v) ON t.id = s.id";
  const error = await failure(sql(`${merge} ${UPSERT}`));
  expect(error.code).toBe('DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE');
  expect(error.message).toContain('id = 2');
  expect(await values(`${merge} WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *`)).toEqual([
    [3n, 0n, 1n, 2n],
  ]);
  expect(await all()).toEqual([
    [1, 'a'],
    [7, 'p'],
    [7, 'q'],
    [9, 'z'],
  ]);
});

test('source rows that would give one target row different fates fail too', async () => {
  const { sql } = await lakeWith();
  await sql("CREATE TABLE s AS SELECT * FROM VALUES (1, 'x'), (2, 'x'), (2, 'y') AS s(id, v)");
  for (const rest of ['', 'WHEN MATCHED THEN UPDATE SET *']) {
    const error = await failure(
      sql(`MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.v = 'x' THEN DELETE ${rest}`),
    );
    expect(error.message).toMatch(/^2 source rows match one row of the target, at .*id = 2/);
  }
});

test.each(['=', '<=>'])(
  'the rows of a source table may repeat keys or have none, under %s',
  async (equals) => {
    const { sql, all } =
      await lakeWith(`CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (1, 'b'), (2, 'c'), (NULL, 'd') AS t(id, v);
    CREATE TABLE s AS SELECT * FROM VALUES (1, 'x'), (3, 'y'), (3, 'y'), (NULL, 'z') AS s(id, v)`);
    await sql(`MERGE INTO t USING s ON t.id ${equals} s.id WHEN MATCHED THEN UPDATE SET v = t.v || s.v
    WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = upper(v)`);
    const keyless =
      equals === '='
        ? [
            [null, 'D'],
            [null, 'z'],
          ]
        : [[null, 'dz']];
    expect(await all()).toEqual([...keyless, [1, 'ax'], [1, 'bx'], [2, 'C'], [3, 'y'], [3, 'y']]);
  },
);

test('source keys that are equal but not the same are told apart', async () => {
  const { sql, all } = await lakeWith(`CREATE TABLE t AS SELECT '0.0' AS id, 'old' AS v;
    CREATE TABLE s AS SELECT CAST(id AS DOUBLE) AS id, v FROM VALUES ('0.0', 'plus'), ('-0.0', 'minus') AS s(id, v)`);
  await sql(`MERGE INTO t USING s ON t.id = CAST(s.id AS STRING) ${UPSERT}`);
  expect(await all()).toEqual([
    ['-0.0', 'minus'],
    ['0.0', 'plus'],
  ]);
});

test('a table that is its own source is read as it was', async () => {
  const { sql, all } = await lakeWith();
  await sql(
    'MERGE INTO t USING t s ON t.id = s.id + 1 WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id + 1, s.v)',
  );
  expect(await all()).toEqual([
    [1, 'a'],
    [2, 'a'],
    [3, 'b'],
    [9, 'z'],
    [10, 'z'],
  ]);
});

test('a key that an object leaves out keeps the stored value, and null clears it', async () => {
  const { lake, values } =
    await lakeWith(`CREATE TABLE t (id INT, v STRING DEFAULT 'new', s STRUCT<a: INT>)
    TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported');
    INSERT INTO t SELECT id, 'old', struct(0) FROM range(4)`);
  const rows = [
    { id: 0, V: 'x' },
    { id: 1, v: undefined, s: { a: 1, b: 2 }, n: 7 },
    { id: 2, v: null, s: null, n: 8 },
    { id: 4 },
  ];
  const table = await lake.table('t');
  for (const source of [rows, rows.values()]) {
    await table
      .merge(source, { on: 't.id = s.id', mergeSchema: true })
      .whenMatchedUpdateAll()
      .whenNotMatchedInsertAll()
      .execute();
    expect(await values('SELECT * FROM t ORDER BY id')).toEqual([
      [0, 'x', { a: 0, b: null }, null],
      [1, 'old', { a: 1, b: 2 }, 7],
      [2, null, null, 8],
      [3, 'old', { a: 0, b: null }, null],
      [4, 'new', null, null],
    ]);
  }
  await table
    .merge([{ id: 0 }], { on: 't.id = s.id' })
    .whenMatchedUpdateAll('s.v IS DISTINCT FROM t.v')
    .execute();
  expect(await values('SELECT v FROM t WHERE id = 0')).toEqual([['x']]);
});

test.each(['', 'PARTITIONED BY (n)'])(
  'a clause’s condition and values meet only its own kind of row, in a table %s',
  async (layout) => {
    const { sql, all } =
      await lakeWith(`CREATE TABLE t ${layout} AS SELECT * FROM VALUES (1, 0), (2, 5) AS t(id, n);
    CREATE TABLE s AS SELECT * FROM VALUES (1, '7', 'none'), (3, 'none', '8') AS s(id, changed, new)`);
    await sql(`MERGE INTO t USING s ON t.id = s.id
    WHEN MATCHED AND int(s.changed) > 0 THEN UPDATE SET n = int(s.changed)
    WHEN NOT MATCHED AND int(s.new) > 0 THEN INSERT (id, n) VALUES (s.id, int(s.new))
    WHEN NOT MATCHED BY SOURCE AND 10 DIV t.n = 2 THEN DELETE`);
    expect(await all()).toEqual([
      [1, 7],
      [3, 8],
    ]);
  },
);

test('repeated deletes go together with updates of any type', async () => {
  const { sql, values } = await lakeWith(
    'CREATE TABLE t (id INT, m MAP<INT, INT>, j VARIANT); INSERT INTO t (id) VALUES (1), (2)',
  );
  await sql(
    "MERGE INTO t USING VALUES (1), (1) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED BY SOURCE THEN UPDATE SET m = map(1, 2), j = parse_json('[3]')",
  );
  expect(await values('SELECT id, m[1], to_json(j) FROM t')).toEqual([[2, 2, '[3]']]);
});

test('NOT MATCHED BY SOURCE reaches files beyond the source’s keys, even with an empty source', async () => {
  const { sql, all } = await lakeWith();
  await sql(
    'MERGE INTO t USING VALUES (1), (2) s(id) ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE',
  );
  await sql(
    'MERGE INTO t USING range(0) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND id = 1 THEN DELETE',
  );
  expect(await all()).toEqual([[2, 'b']]);
});

test('* goes by name, and needs every column', async () => {
  const { sql, all } = await lakeWith();
  await sql(
    `WITH s AS (SELECT * FROM VALUES ('x', 0, 1), ('y', 0, 3) AS r(V, other, ID)) MERGE INTO t USING s ON t.id = s.id ${UPSERT}`,
  );
  expect(await all()).toEqual([
    [1, 'x'],
    [2, 'b'],
    [3, 'y'],
    [9, 'z'],
  ]);
  expect((await failure(sql(`MERGE INTO t USING range(2) s ON t.id = s.id ${UPSERT}`))).code).toBe(
    'DELTA_MERGE_UNRESOLVED_EXPRESSION',
  );
});

test('* EXCEPT leaves columns out, and does not add them to the table', async () => {
  const { sql, all } = await lakeWith();
  await sql(`MERGE WITH SCHEMA EVOLUTION INTO t USING VALUES (1, 'x', 0, 5), (3, 'y', 0, 6) s(id, v, op, n) ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET * EXCEPT (v, op) WHEN NOT MATCHED THEN INSERT * EXCEPT (op)`);
  expect(await all()).toEqual([
    [1, 'a', 5],
    [2, 'b', null],
    [3, 'y', 6],
    [9, 'z', null],
  ]);
});

test('the source is evaluated once', async () => {
  const { sql, values } = await lakeWith("CREATE TABLE t AS SELECT id, 'old' AS v FROM range(100)");
  await sql(
    `MERGE INTO t USING (SELECT id, uuid() AS v FROM range(200) ORDER BY rand() LIMIT 100) s ON t.id = s.id ${UPSERT}`,
  );
  expect(await values("SELECT count_if(v != 'old'), count(*) = count(DISTINCT id) FROM t")).toEqual(
    [[100n, true]],
  );
});

test('merging twice into an oddly named partition keeps one copy of each row', async () => {
  const { sql, all } = await lakeWith(
    "CREATE TABLE t (id INT, p STRING, n INT) PARTITIONED BY (p); INSERT INTO t VALUES (1, 'a b', 0), (2, 'a b', 0)",
  );
  for (const n of [1, 2])
    await sql(
      `MERGE INTO t USING VALUES (1, 'a b', ${n}) s(id, p, n) ON t.id = s.id AND t.p = s.p ${UPSERT}`,
    );
  expect(await all()).toEqual([
    [1, 'a b', 2],
    [2, 'a b', 0],
  ]);
});

test.each([
  ['a few numbers', 'id', 3],
  ['many numbers', 'id', 500],
  ['many dates', "date_add(DATE '2000-01-01', CAST(id AS INT))", 500],
  ['many timestamps', 'timestamp_micros(id * 1000001)', 500],
  ['many decimals', 'CAST(id / 8 AS DECIMAL(20, 3))', 500],
  ['a few strings', "'k' || lpad(id, 5, '0')", 3],
])('the target is pruned from %s in the source', async (_, key, count) => {
  const rows = (start, size) =>
    `SELECT ${key} AS k, ${size} AS v FROM range(${start}, ${start + size})`;
  const { sql, values, actionsOf, locationOf } = await lakeWith(
    `CREATE TABLE t AS ${rows(0, 1000)}; INSERT INTO t ${rows(4000, 1000)}`,
  );
  rmSync(`${await locationOf('t')}/${(await actionsOf('t', 1)).find(({ add }) => add).add.path}`);
  await sql("SET TIME ZONE 'Asia/Tokyo'");
  const [size, total] = [BigInt(count), BigInt(2 * count)];
  expect(
    await values(
      `MERGE INTO t USING (${rows(10, count)} UNION ALL ${rows(9000, count)}) s ON s.k = t.k ${UPSERT}`,
    ),
  ).toEqual([[total, size, 0n, size]]);
});

test('keys in clusters of any spread all find their rows', async () => {
  const keys = `SELECT k FROM (SELECT explode(array(id, -id * id * id - 1, 9223372036854775807 - id * 700, 4000000000 + id * 7)) AS k FROM range(150))`;
  const { values } = await lakeWith(
    `CREATE TABLE t PARTITIONED BY (p) AS SELECT k, ntile(40) OVER (ORDER BY k) AS p FROM (${keys})`,
  );
  const source = `(SELECT NULL AS k FROM range(3) UNION ALL ${keys}) s`;
  expect(
    await values(`MERGE INTO t USING ${source} ON t.k = s.k WHEN MATCHED THEN DELETE`),
  ).toEqual([[600n, 0n, 600n, 0n]]);
});

test('NULL keys match only under <=>, and a condition need not be an equality', async () => {
  const { values } = await lakeWith(
    'CREATE TABLE t (id BIGINT); INSERT INTO t VALUES (NULL); INSERT INTO t VALUES (1000)',
  );
  const updated = async (source, on) =>
    (
      await values(
        `MERGE INTO t USING (${source}) s ON ${on} WHEN MATCHED THEN UPDATE SET id = t.id`,
      )
    )[0][1];
  for (const size of [1, 300]) {
    const source = `SELECT nullif(id, 0) AS id FROM range(${size})`;
    expect([await updated(source, 't.id = s.id'), await updated(source, 't.id <=> s.id')]).toEqual([
      0n,
      1n,
    ]);
  }
  expect(await updated('SELECT 5 AS id', 't.id > s.id OR t.id IS NULL')).toBe(2n);
});

test('a MERGE that only inserts rewrites nothing', async () => {
  const { sql, all, actionsOf } = await lakeWith();
  await sql(
    "MERGE INTO t USING VALUES (1, 'x'), (1, 'y'), (3, 'c') s(id, v) ON t.id = s.id WHEN NOT MATCHED THEN INSERT *",
  );
  expect((await actionsOf('t', 3)).filter(({ remove }) => remove)).toEqual([]);
  expect(await all()).toEqual([
    [1, 'a'],
    [2, 'b'],
    [3, 'c'],
    [9, 'z'],
  ]);
});

test('racing merges of one new key insert it once', async () => {
  const { lake, sql, values } = await lakeWith();
  await Promise.all(
    ['p', 'q', 'r'].map((v) =>
      lake.session().sql(`MERGE INTO t USING VALUES (7, '${v}') s(id, v) ON t.id = s.id ${UPSERT}`),
    ),
  );
  expect(await values('SELECT count(*) FROM t WHERE id = 7')).toEqual([[1n]]);
  expect(await sql('DESCRIBE HISTORY t')).toHaveLength(6);
});

test('merges of disjoint keys do not conflict', async () => {
  const { lake, sql, latest } = await lakeWith();
  const slow = lake.session();
  await slow.sql(
    `BEGIN TRANSACTION; MERGE INTO t USING VALUES (1, 'x'), (5, 'e') s(id, v) ON t.id = s.id ${UPSERT}`,
  );
  await sql(`MERGE INTO t USING VALUES (9, 'y'), (4, 'd') s(id, v) ON t.id = s.id ${UPSERT}`);
  await slow.sql('COMMIT');
  expect(await latest()).toMatchObject({ version: 4n, readVersion: 2n });
});

test('schema evolution adds the columns and fields that are assigned', async () => {
  const { sql, all } = await lakeWith(
    "CREATE TABLE t (id INT, s STRUCT<a: INT>, kept STRING); INSERT INTO t VALUES (1, struct(1), 'k'), (2, struct(2), 'k')",
  );
  const source =
    "(SELECT id, named_struct('b', 'new', 'c', 0) AS s, 5 AS x, 6 AS y FROM VALUES (1), (3) r(id)) u ON t.id = u.id";
  expect(
    (await failure(sql(`MERGE INTO t USING ${source} WHEN MATCHED THEN UPDATE SET x = u.x`)))
      .message,
  ).toContain('x');
  await sql(
    `MERGE WITH SCHEMA EVOLUTION INTO t USING ${source} WHEN MATCHED THEN UPDATE SET x = x + 1, t.s.b = u.s.b`,
  );
  expect(await all()).toEqual([
    [1, { a: 1, b: 'new' }, 'k', 6],
    [2, { a: 2, b: null }, 'k', null],
  ]);
  await sql(
    `SET spark.databricks.delta.schema.autoMerge.enabled = true; MERGE INTO t USING ${source} ${UPSERT}`,
  );
  expect(await all()).toEqual([
    [1, { a: 1, b: 'new', c: 0 }, 'k', 5, 6],
    [2, { a: 2, b: null, c: null }, 'k', null, null],
    [3, { a: null, b: 'new', c: 0 }, null, 5, 6],
  ]);
});

test('inserted and updated rows get their defaults, generated and identity values, and meet the rules', async () => {
  const { sql, all } =
    await lakeWith(`CREATE TABLE t (key BIGINT GENERATED ALWAYS AS IDENTITY, id INT NOT NULL, twice INT GENERATED ALWAYS AS (id * 2), v STRING DEFAULT 'd')
    TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported'); INSERT INTO t (id, v) VALUES (1, 'a')`);
  const merge = 'MERGE INTO t USING VALUES (1), (2) s(id) ON t.id = s.id';
  expect((await failure(sql(`${merge} WHEN NOT MATCHED THEN INSERT (v) VALUES ('x')`))).code).toBe(
    'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
  );
  expect((await failure(sql(`${merge} WHEN MATCHED THEN UPDATE SET id = NULL`))).code).toBe(
    'DELTA_NOT_NULL_CONSTRAINT_VIOLATED',
  );
  expect(
    (await failure(sql(`${merge} WHEN MATCHED THEN UPDATE SET id = 3000000000`))).code,
  ).toMatch(/CAST_OVERFLOW/);
  await sql(
    `${merge} WHEN MATCHED THEN UPDATE SET id = 5, v = DEFAULT WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)`,
  );
  expect(await all()).toEqual([
    [1n, 5, 10, 'd'],
    [2n, 2, 4, 'd'],
  ]);
});

test.each([
  [
    'ON t.id = s.id WHEN MATCHED THEN DELETE WHEN MATCHED AND s.id > 1 THEN DELETE',
    'NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION',
  ],
  [
    'ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, t.v)',
    'UNRESOLVED_COLUMN.WITH_SUGGESTION',
  ],
  [
    'ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET id = s.id',
    'UNRESOLVED_COLUMN.WITH_SUGGESTION',
  ],
  ['ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (1)', 'ASSIGNMENT_ARITY_MISMATCH'],
  [
    'ON t.id = s.id AND rand() < 0.5 WHEN MATCHED THEN DELETE',
    'DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED',
  ],
  ['ON t.id = s.id', 'PARSE_SYNTAX_ERROR'],
])('%s is refused', async (rest, code) => {
  const { sql } = await lakeWith('CREATE TABLE t (id INT, v STRING)');
  expect((await failure(sql(`MERGE INTO t USING range(3) s ${rest}`))).code).toBe(code);
});

test.each([5, 500])(
  'a key is not computed for the rows that ON rules out, in a source of %i',
  async (count) => {
    const { sql, values, all } = await lakeWith();
    await sql(
      `CREATE TABLE s AS SELECT if(id % 2 = 0, 'word', string(id)) AS code, id % 2 = 1 AS numeric FROM range(${count})`,
    );
    const merge = (on: string) =>
      `MERGE INTO t USING s ON ${on} AND t.id = CAST(s.code AS INT) WHEN MATCHED AND t.id < 5 THEN UPDATE SET v = v || '!'`;
    for (const on of ['s.numeric', "s.code RLIKE '^[0-9]+$'"])
      expect(await values(merge(on))).toEqual([[1n, 1n, 0n, 0n]]);
    expect((await failure(sql(merge('NOT s.numeric')))).code).toBe('CAST_INVALID_INPUT');
    expect(await all()).toEqual([
      [1, 'a!!'],
      [2, 'b'],
      [9, 'z'],
    ]);
  },
);
