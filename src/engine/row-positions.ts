import { LONG, STRING } from '../protocol/types.js';
import type { Expression } from '../sql/expression.js';
import type { Plan } from '../sql/plan.js';
import { duckdb } from './engine.js';
import type { Job } from './job.js';
import { vectorData } from './values/decode.js';

/** The number of the block of `2 ** bits` rows that a row position lies in. */
export function blockOf(position: Expression, bits: number): Expression {
  const args = [position];
  return {
    kind: 'call',
    name: '$block',
    role: 'scalar',
    type: LONG,
    args,
    written: args,
    form: ([value]) => `${value} >> ${bits}`,
  };
}

/**
 * Sorts the rows of a plan, an INT key and a row position, into a list of positions for each key,
 * in no order. `counts` says how many rows each key has.
 */
export async function collectPositions(
  job: Job,
  rows: Plan,
  counts: ReadonlyMap<number, number>,
): Promise<Map<number, Uint32Array>> {
  const api = duckdb();
  const lists = new Map(
    Array.from(counts, ([key, count]) => [key, { positions: new Uint32Array(count), filled: 0 }]),
  );
  for await (const chunk of job.chunks(
    `SELECT p0, CAST(p1 AS UINTEGER) FROM (${await job.compile(rows)})`,
  )) {
    const size = api.data_chunk_get_size(chunk);
    const keys = vectorData(api.data_chunk_get_vector(chunk, 0), Int32Array, size);
    const positions = vectorData(api.data_chunk_get_vector(chunk, 1), Uint32Array, size);
    for (let start = 0, end = 0; start < size; start = end) {
      while (end < size && keys[end] === keys[start]) end++;
      const list = lists.get(keys[start]!)!;
      list.positions.set(positions.subarray(start, end), list.filled);
      list.filled += end - start;
    }
  }
  return new Map(Array.from(lists, ([key, { positions }]) => [key, positions]));
}

interface Operator {
  readonly name: string;
  readonly children: readonly Operator[];
}

const ORDERED_OPERATORS = new Set(['PROJECTION', 'FILTER', 'READ_PARQUET']);

/**
 * Whether a plan gives rows in the order in which its files hold them. Only the engine can say,
 * since it turns even a long IN list into a join.
 */
export async function keepsScanOrder(job: Job, rows: Plan): Promise<boolean> {
  const [[, json]] = (await job.query(`EXPLAIN (FORMAT json) ${await job.compile(rows)}`, [
    STRING,
    STRING,
  ])) as [[string, string]];
  const isOrdered = ({ name, children }: Operator): boolean =>
    ORDERED_OPERATORS.has(name) && children.every(isOrdered);
  return (JSON.parse(json) as Operator[]).every(isOrdered);
}
