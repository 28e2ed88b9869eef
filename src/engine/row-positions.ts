import { LONG } from '../protocol/types.js';
import type { Attribute, Expression } from '../sql/expression.js';
import { extend } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { duckdb } from './engine.js';
import type { Job } from './job.js';
import { vectorData } from './values/decode.js';

function longCall(
  role: 'scalar' | 'window',
  args: Expression[],
  form: (args: string[]) => string,
): Expression {
  return { kind: 'call', name: '$position', role, type: LONG, args, written: args, form };
}

/** Gives each row a number of its own, as a BIGINT column after the others. */
export function numbered(rows: Plan, attribute: Attribute): Plan {
  return extend(rows, [
    { attribute, expression: longCall('window', [], () => 'row_number() OVER ()') },
  ]);
}

/** The number of the block of `2 ** bits` rows that a row position lies in. */
export function blockOf(position: Expression, bits: number): Expression {
  return longCall('scalar', [position], ([value]) => `${value} >> ${bits}`);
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
