import type { Attribute } from '../sql/expression.js';
import { ascending, column } from '../sql/expression.js';
import { select, sort } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { columnName } from './emit/quote.js';
import type { Job } from './job.js';

/** The curve has about 2^14 cells: many for each row group, even of a large table. */
const CURVE_BITS = 14;
const MIN_BITS_PER_KEY = 3;
/** Keys beyond these would not fit in a BIGINT. They could not improve skipping either. */
const MAX_KEYS = 20;
const SAMPLE_ROWS = 50_000;

/** One row, in which `bounds<n>` cuts the values of key n into ranges with equally many rows. */
function boundsSql(keys: string, count: number, bits: number): string {
  const fractions = Array.from({ length: 2 ** bits - 1 }, (_, index) => (index + 1) / 2 ** bits);
  const lists = Array.from(
    { length: count },
    (_, key) => `quantile_disc(p${key}, [${fractions.join(', ')}]) AS bounds${key}`,
  );
  return `SELECT ${lists.join(', ')} FROM (${keys}) USING SAMPLE ${SAMPLE_ROWS} ROWS`;
}

/** Each rank of one key, with its bits moved to that key's places in a position on the curve. */
function spreadRanks(key: number, count: number, bits: number): bigint[] {
  return Array.from({ length: 2 ** bits }, (_, rank) => {
    const digits = Array.from(rank.toString(2)).join('0'.repeat(count - 1));
    return BigInt(`0b${digits}`) << BigInt(count - key - 1);
  });
}

/**
 * Sorts rows along a Z-order curve, so that neighbours are close in every key. The curve runs over
 * the keys' ranks, which makes it indifferent to their types and to skew.
 */
export async function zOrder(job: Job, rows: Plan, allKeys: readonly Attribute[]): Promise<Plan> {
  const keys = allKeys.slice(0, MAX_KEYS);
  if (keys.length === 1) return sort(rows, [ascending(column(keys[0]!))]);
  const bits = Math.max(Math.ceil(CURVE_BITS / keys.length), MIN_BITS_PER_KEY);
  const names = rows.output.map(columnName);
  const bounds = boundsSql(await job.compile(select(rows, keys)), keys.length, bits);
  const start = keys.map((_, key) => `CAST(0 AS BIGINT) AS rank${key}`);
  let sql = `SELECT *, ${start.join(', ')} FROM (${await job.compile(rows, names)}), (${bounds})`;
  // A binary search for each key's rank. It uses bit operators, which need no overflow checks.
  for (let step = 2 ** (bits - 1); step >= 1; step /= 2) {
    const ranks = keys.map((attribute, key) => {
      const isAbove = `coalesce(${columnName(attribute)} > bounds${key}[rank${key} | ${step}], false)`;
      return `rank${key} | (${step} & -CAST(${isAbove} AS BIGINT)) AS rank${key}`;
    });
    sql = `SELECT * REPLACE (${ranks.join(', ')}) FROM (${sql})`;
  }
  const position = keys
    .map((_, key) => `([${spreadRanks(key, keys.length, bits).join(', ')}])[rank${key} + 1]`)
    .join(' | ');
  return {
    kind: 'native',
    output: rows.output,
    sql: `SELECT ${names.join(', ')} FROM (${sql}) ORDER BY ${position}`,
  };
}
