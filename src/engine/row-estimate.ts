import { attributesFor } from '../sql/expression.js';
import { nodesOf } from '../sql/plan.js';
import type { Plan } from '../sql/plan.js';
import { columnName, nativeCast } from './emit/quote.js';

/**
 * The same rows, which the engine takes to be about `count`. It guesses one row for a Parquet scan
 * with an explicit schema, and would then hash the table in a join rather than the smaller side.
 * It cannot be told otherwise, so this adds rows that it counts on, behind a limit that proves to be 0.
 */
export function withEstimate(rows: Plan, count: number): Plan {
  if (nodesOf(rows).some((node) => node.kind === 'native' && node.isEstimated)) return rows;
  const output = attributesFor(rows.output);
  const nulls = output.map(
    (attribute) => `${nativeCast('NULL', attribute.type)} AS ${columnName(attribute)}`,
  );
  const sql = `SELECT ${nulls.join(', ')} FROM range(${Math.ceil(count)}) LIMIT (SELECT 0)`;
  return {
    kind: 'setOperation',
    operator: 'union',
    all: true,
    inputs: [rows, { kind: 'native', output, sql }],
    output: rows.output,
  };
}
