import { column, conjunctsOf, substitute } from '../sql/expression.js';
import type { Attribute, Expression } from '../sql/expression.js';
import type { Plan } from '../sql/plan.js';
import { TableScan } from './scan.js';

/** A plan that only picks some of a table's rows and columns. All is in terms of the scan's own columns. */
export interface PlainScan {
  readonly scan: TableScan;
  readonly columns: readonly Attribute[];
  readonly conditions: readonly Expression[];
}

export function plainScan(rows: Plan): PlainScan | undefined {
  let plan = rows;
  let columns: Expression[] = rows.output.map(column);
  let conditions: Expression[] = [];
  for (; plan.kind === 'filter' || plan.kind === 'project'; plan = plan.input) {
    if (plan.kind === 'filter') {
      conditions = [...conjunctsOf(plan.condition), ...conditions];
      continue;
    }
    if (plan.items.some(({ expression }) => expression.kind !== 'column')) return undefined;
    const sources = new Map(
      plan.items.map(({ attribute, expression }) => [attribute.id, expression]),
    );
    columns = columns.map((each) => substitute(each, sources));
    conditions = conditions.map((each) => substitute(each, sources));
  }
  if (plan.kind !== 'scan' || !(plan.source instanceof TableScan)) return undefined;
  const attributes = columns.flatMap((each) => (each.kind === 'column' ? each.attribute : []));
  return { scan: plan.source, columns: attributes, conditions };
}
