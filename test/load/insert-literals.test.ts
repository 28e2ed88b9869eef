import { expect, test } from 'vitest';
import { scratchLake } from '../support/lake.js';

const CELLS = {
  TINYINT: ['127', '128', '-128L', '1.5', "'1'", 'NULL'],
  BIGINT: ['-9223372036854775808', '9223372036854775808', '7Y', 'true'],
  FLOAT: ['0.1F', '0.1', '16777217'],
  DOUBLE: [
    '0.1',
    '-0.0',
    '-0D',
    '123456789.012345',
    '0.12345678901234567891',
    '9007199254740993',
    '1e300',
  ],
  'DECIMAL(5, 2)': ['999.99', '999.995', '1.005', '1000', '-0.5', '1.5D'],
  STRING: ["'é😀'", "''", '1.50', "DATE '2024-01-31'"],
  BINARY: ["X'00FF'", "'text'"],
  DATE: [
    "'2024-02-29'",
    "DATE '1500-01-01'",
    "'2023-02-29'",
    "'2024-1-2'",
    "TIMESTAMP '2024-01-31 23:00:00'",
  ],
  TIMESTAMP: [
    "'2024-01-31'",
    "TIMESTAMP '2024-01-31 12:00:00.000001'",
    "'2024-01-31T12:00:00Z'",
    "'2024-01-31 24:00:00'",
  ],
  TIMESTAMP_NTZ: [
    "TIMESTAMP_NTZ '2024-01-31 12:00:00'",
    "'2024-01-31T12:00:00Z'",
    "TIMESTAMP '2024-01-31 12:00:00'",
  ],
  'ARRAY<INT>': [
    'array(1, NULL, 3)',
    'array()',
    'NULL',
    "array(1, '2')",
    'array(1, 2.5)',
    'array(2147483648)',
    '1',
  ],
  'ARRAY<DOUBLE>': [
    'array(1, 0.1, 1e300)',
    'array(0.1F, 0.1)',
    'array(16777217, 1F)',
    'array(9007199254740993, 0.5)',
    'array(1e-20BD, 100000000000000000000BD)',
    'array(0.000000000000001, 9007199254740991)',
  ],
  'ARRAY<DECIMAL(5, 2)>': ['array(1, 999.99)', 'array(1.005, 2)', 'array(1000)', 'array(NULL)'],
  'ARRAY<DATE>': [
    "array(DATE '2024-02-29', NULL)",
    "array('2024-02-29')",
    "array(DATE '2024-01-01', '2024-01-02')",
    'array()',
  ],
  'ARRAY<ARRAY<STRING>>': [
    "array(array('a', NULL), array(), NULL)",
    "array(array('é'))",
    "array('a')",
    "array(array('a'), array(1))",
  ],
  'MAP<STRING, INT>': [
    "map('a', 1, 'b', NULL)",
    'map()',
    "map('a', 1, 'a', 2)",
    'map(NULL, 1)',
    "map('a')",
    'map(1, 2)',
    'NULL',
  ],
  'MAP<DOUBLE, BINARY>': [
    "map(0D, X'00', -0D, X'01')",
    "map(1, X'00', 1.0, X'01')",
    "map(1.5, X'FF')",
    'map(2, NULL)',
  ],
  'STRUCT<`1.5`: INT>': ["named_struct('1.5', 1)", 'named_struct(1.5, 1)', 'NULL'],
  'STRUCT<a: INT, b: ARRAY<STRING>>': [
    "named_struct('a', 1, 'b', array('x'))",
    "named_struct('a', NULL, 'b', NULL)",
    "named_struct('A', 1, 'B', array())",
    "named_struct('b', array('x'), 'a', 1)",
    "named_struct('a', 1)",
    "named_struct('x', 1, 'y', array('x'))",
    "struct(1, array('x'))",
    'NULL',
  ],
};

test.each(Object.entries(CELLS))(
  'a literal is stored in a %s as a query would store it',
  async (type, cells) => {
    const { sql, values } = await scratchLake();
    await sql(
      `CREATE TABLE listed (n INT, v ${type}, absent STRING); CREATE TABLE queried LIKE listed`,
    );
    const outcome = (statement) => sql(statement).catch(({ code }) => code);
    let n = 0;
    for (const zone of type.startsWith('TIME') ? ['UTC', 'Asia/Tokyo'] : ['UTC']) {
      await sql(`SET TIME ZONE '${zone}'`);
      for (const cell of cells)
        expect(await outcome(`INSERT INTO listed (V, n) VALUES (${cell}, ${++n})`), cell).toEqual(
          await outcome(`INSERT INTO queried (V, n) SELECT ${cell}, ${n}`),
        );
    }
    const stored = await values('SELECT * FROM listed ORDER BY n');
    expect(stored.length).toBeGreaterThan(1);
    expect(stored).toEqual(await values('SELECT * FROM queried ORDER BY n'));
  },
);
