import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';

const long = 'a'.repeat(31);
const VALUES = {
  INT: ['-2147483648', '-1', '0', '1', '5', '2147483647'],
  BIGINT: [
    '-9223372036854775808',
    '0',
    '9007199254740992',
    '9007199254740993',
    '9223372036854775807',
  ],
  DOUBLE: ['-Infinity', '-1.5', '-0.0', '0.0', '1.1', '1e300', 'Infinity', 'NaN'],
  FLOAT: ['-1.1', '0.0', '1.1', '16777216', 'NaN'],
  'DECIMAL(38,10)': [
    '-0.0000000001',
    '0',
    '1.5',
    '1234567890123456789012345678.0000000001',
    '1234567890123456789012345678.0000000002',
  ],
  STRING: [
    'a',
    'a%',
    'b',
    '～',
    '😀',
    `${long}a`,
    `${long}ab`,
    `${long}a😀`,
    `${long}😀z`,
    `${long}a\u{10ffff}\u{10ffff}z`,
  ],
  DATE: ['0001-01-01', '1969-12-31', '2024-02-29', '9999-12-31'],
  TIMESTAMP: [
    '1969-12-31 23:59:59.999999',
    '2024-02-29 00:00:00',
    '2024-02-29 00:00:00.000001',
    '2024-02-29 00:00:00.0009',
    '2024-02-29 00:00:00.001',
  ],
};
const TYPES = Object.keys(VALUES);
const COMPARABLE = [TYPES.slice(0, 5), ['STRING'], ['DATE', 'TIMESTAMP']];

const valueOf = (type) =>
  fc
    .constantFrom('NULL', ...VALUES[type].map((text) => `'${text}'`))
    .map((text) => `CAST(${text} AS ${type})`);

function conditionOn(type, index) {
  const column = fc.constantFrom(`c${index}`, `n.c${index}`);
  const value = fc.oneof(
    valueOf(type),
    fc.constantFrom(...COMPARABLE.find((group) => group.includes(type))).chain(valueOf),
  );
  const operator = fc.constantFrom('=', '!=', '<', '<=', '>', '>=', '<=>');
  const prefix = fc.constantFrom('a', 'a\\\\%', long, `${long}a`, `${long}😀`, '😀');
  return fc.oneof(
    fc.tuple(column, operator, value).map((parts) => parts.join(' ')),
    fc.tuple(value, operator, column).map((parts) => parts.join(' ')),
    fc.tuple(column, value, value).map(([name, low, high]) => `${name} BETWEEN ${low} AND ${high}`),
    fc
      .tuple(column, fc.array(valueOf(type), { minLength: 1, maxLength: 3 }), fc.constantFrom(1, 9))
      .map(([name, list, times]) => `${name} IN (${Array(times).fill(list)})`),
    type === 'STRING'
      ? fc.tuple(column, prefix).map(([name, start]) => `${name} LIKE '${start}%'`)
      : column.map((name) => `${name} IS NULL`),
  );
}

const { condition } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(...TYPES.map(conditionOn)),
    tie('condition').map((inner) => `NOT (${inner})`),
    fc
      .tuple(tie('condition'), fc.constantFrom('AND', 'OR'), tie('condition'))
      .map(([left, word, right]) => `(${left}) ${word} (${right})`),
  ),
}));

const SEED = Number(process.env.SILT_SEED ?? 1);
const CONDITIONS = Number(process.env.SILT_RUNS ?? 40);

test.each([
  ['file', SEED, ''],
  [
    'file, c5, c7',
    SEED + 1,
    "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.checkpointInterval' = 1)",
  ],
])(
  'skipping never changes an answer (partitioned by %s, seed %d)',
  async (partitions, seed, properties) => {
    const { sql, values } = await scratchLake();
    const names = TYPES.map((_, index) => `c${index}`);
    const rows = fc
      .sample(fc.tuple(fc.nat(15), ...TYPES.map(valueOf)), { seed, numRuns: 30 })
      .map((row, id) => `(${id}, ${row})`);
    const all = `SELECT *, struct(${names}) AS n FROM VALUES ${rows} AS v(id, file, ${names})`;
    await sql(
      `CREATE TABLE t PARTITIONED BY (${partitions}) ${properties} AS ${all} WHERE id < 20; INSERT INTO t ${all} WHERE id >= 20`,
    );

    const conditions = fc.sample(condition, { seed, numRuns: CONDITIONS });
    // As columns, the conditions are evaluated on every row and skip nothing.
    const outcomes = await values(
      `SELECT id, ${conditions.map((each, index) => `${each} AS k${index}`)} FROM t ORDER BY id`,
    );
    for (const [index, each] of conditions.entries()) {
      const expected = outcomes.filter((row) => row[index + 1]).map(([id]) => [id]);
      expect(await values(`SELECT id FROM t WHERE ${each} ORDER BY id`), each).toEqual(expected);
    }
  },
);
