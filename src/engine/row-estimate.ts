import { literal } from '../sql/expression.js';
import { named, nodesOf, project } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';

/**
 * The same rows, which the engine takes to be about `count`. It guesses one row for a Parquet scan
 * with an explicit schema, and would then hash the table in a join rather than the smaller side.
 * It cannot be told otherwise, so this adds rows that it counts on, behind a limit that proves to be 0.
 */
export function withEstimate(rows: Plan, count: number): Plan {
  if (nodesOf(rows).some((node) => node.kind === 'native' && node.isEstimated)) return rows;
  const sql = `SELECT NULL AS nothing FROM range(${Math.ceil(count)}) LIMIT (SELECT 0)`;
  const nulls = rows.output.map(({ name, type }) => named(name, literal(null, type)));
  const counted = project({ kind: 'native', output: [], sql }, nulls);
  return {
    kind: 'setOperation',
    operator: 'union',
    all: true,
    inputs: [rows, counted],
    output: rows.output,
  };
}
