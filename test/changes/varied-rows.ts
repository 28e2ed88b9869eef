/** Values of every kind of Parquet page, as SQL over the number `n`, which Spark runs too. */
const VALUES = {
  flag: 'n % 3 = 0',
  tiny: 'CAST(n % 200 - 100 AS TINYINT)',
  steps: 'CAST(n DIV 700 AS INT)',
  big: '(n % 4001 - 2000) * 3000000007',
  ratio: "CASE n % 997 WHEN 5 THEN double('NaN') WHEN 6 THEN double('-0.0') ELSE n % 50 - 3 END",
  single: 'CAST((n * 7919 % 100003 - 500) / 8 AS FLOAT)',
  money: 'CAST((n % 90 - 45) / 4 AS DECIMAL(12, 2))',
  huge: 'CAST(n * 7919 % 100003 - 50000 AS DECIMAL(20, 0)) * 1000000000000007',
  word: "concat(elt(CAST(1 + n % 4 AS INT), '', 'é', '😀', '～'), repeat('x', CAST(n % 9 AS INT)))",
  text: "concat(repeat('é', if(n % 400 = 0, 2000, 0)), md5(string(n)))",
  bytes: 'unhex(hex(n * 104729 % 9973))',
  day: "DATE '1960-01-01' + CAST(n % 9000 AS INT)",
  moment: 'timestamp_micros(n * 1000003)',
  place:
    "named_struct('cell', nullif(n % 7, 0), 'inner', if(n % 5 = 0, NULL, named_struct('name', string(n))))",
  lists:
    'transform(slice(array(n, NULL, n + 1, 4), 1, CAST(n % 5 AS INT)), x -> if(x % 3 = 0, NULL, array(x, NULL)))',
  tags: "if(n % 6 = 0, map(), map('a', n % 3 = 1, string(n), NULL))",
};

export const VARIED_COLUMNS = Object.keys(VALUES);

/** `id` and then each column, for the ids of a relation. `salt` decides the values and how many are NULL. */
export function variedRows(ids, salt, columns = VARIED_COLUMNS) {
  const items = columns.map((name, index) => {
    const isNull = ['false', 'false', 'n % 11 = 0', 'n % 500 > 3'][(salt + index) % 4];
    return `if(${isNull}, NULL, ${VALUES[name]}) AS ${name}`;
  });
  return `SELECT id, ${items.join(', ')} FROM (SELECT id, id * ${1 + (salt % 3)} + ${salt} AS n FROM ${ids})`;
}

/** Tells any two tables of such rows apart, but for the order of the rows. */
export const digestOf = (table, columns = VARIED_COLUMNS) =>
  `SELECT count(*), ${columns.map((name) => `sum(crc32(concat(id, ':', coalesce(${name === 'bytes' ? 'hex' : 'string'}(${name}), '?'))))`).join(', ')} FROM ${table}`;
