import type { Plan } from '../sql/plan.js';
import type { Value } from './values/decode.js';

function allOrNone<T>(items: (T | undefined)[]): T[] | undefined {
  return items.every((item) => item !== undefined) ? items : undefined;
}

/** The columns of a plan that only passes on one row of BIGINTs, such as a count from the log. They need no engine. */
export function knownColumns(plan: Plan): Value[][] | undefined {
  if (plan.kind === 'values' && plan.rows.length === 1 && plan.output.length > 0)
    return allOrNone(
      plan.rows[0]!.map((cell) =>
        cell.kind === 'literal' && cell.type.kind === 'long' && typeof cell.value === 'bigint'
          ? [cell.value]
          : undefined,
      ),
    );
  if (plan.kind !== 'project' || plan.items.length === 0) return undefined;
  const columns = knownColumns(plan.input);
  if (!columns) return undefined;
  const byId = new Map(plan.input.output.map(({ id }, index) => [id, columns[index]]));
  return allOrNone(
    plan.items.map(({ expression }) =>
      expression.kind === 'column' ? byId.get(expression.attribute.id) : undefined,
    ),
  );
}
