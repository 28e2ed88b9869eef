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
