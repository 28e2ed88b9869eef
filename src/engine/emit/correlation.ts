import { attributesIn, conjunctsOf, isRowFunction } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { nodesOf, outerAttributes } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';

/**
 * The values that a subquery computes from the outer row alone and then matches on, as `o.id % 10`
 * in `i.id % 10 = o.id % 10`. The engine joins once for each distinct outer input, and these may
 * have far fewer distinct values than the columns that they read.
 */
export function computedOuterKeys(subquery: Plan): Expression[] {
  const outer = new Set(outerAttributes(subquery));
  const isOuter = (expression: Expression): boolean => {
    const read = attributesIn(expression);
    return read.length > 0 && read.every((attribute) => outer.has(attribute));
  };
  const conditions = nodesOf(subquery).flatMap((node) =>
    node.kind === 'filter' ? conjunctsOf(node.condition) : [],
  );
  // A test of the outer row may be what keeps a key from failing.
  if (conditions.some(isOuter)) return [];
  return conditions
    .flatMap((condition) =>
      condition.kind === 'call' && ['=', '<=>'].includes(condition.name) ? condition.args : [],
    )
    .filter((side) => side.kind !== 'column' && isOuter(side) && isRowFunction(side));
}
