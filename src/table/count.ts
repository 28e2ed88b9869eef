import { childrenOf, conjunctsOf, longLiteral, rewrite, substitute } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import type { Aggregate, Plan, Project } from '../sql/plan.js';
import { TableScan } from './scan.js';

function countsRows(expression: Expression): boolean {
  if (
    expression.kind !== 'call' ||
    expression.name !== 'count' ||
    expression.distinct ||
    expression.filter
  )
    return false;
  return expression.args.every(
    (argument) => argument.kind === 'literal' && argument.value !== null,
  );
}

/** How many of a plan's rows pass the conditions, if a table's log can say. */
async function rowCount(
  plan: Plan,
  conditions: readonly Expression[],
): Promise<number | undefined> {
  if (plan.kind === 'scan')
    return plan.source instanceof TableScan ? plan.source.count(conditions) : undefined;
  if (plan.kind === 'filter')
    return rowCount(plan.input, [...conjunctsOf(plan.condition), ...conditions]);
  if (plan.kind !== 'project' || plan.items.some(({ expression }) => expression.kind !== 'column'))
    return undefined;
  const sources = new Map(
    plan.items.map(({ attribute, expression }) => [attribute.id, expression]),
  );
  return rowCount(
    plan.input,
    conditions.map((condition) => substitute(condition, sources)),
  );
}

async function countedAggregate(plan: Aggregate): Promise<Plan> {
  const isCount =
    plan.keys.length === 0 && plan.aggregates.every(({ expression }) => countsRows(expression));
  const count = isCount ? await rowCount(plan.input, []) : undefined;
  return count === undefined
    ? plan
    : { kind: 'values', output: plan.output, rows: [plan.output.map(() => longLiteral(count))] };
}

async function countedProject(plan: Project): Promise<Plan> {
  const replacements = new Map<Expression, Expression>();
  const pending = plan.items.map(({ expression }) => expression);
  for (const node of pending) {
    if (node.kind === 'subquery')
      replacements.set(node, { ...node, plan: await countedFromLog(node.plan) });
    else for (const child of childrenOf(node)) pending.push(child);
  }
  const items =
    replacements.size === 0
      ? plan.items
      : plan.items.map((item) => ({
          ...item,
          expression: rewrite(item.expression, (node) => replacements.get(node)),
        }));
  return { ...plan, items, input: await countedFromLog(plan.input) };
}

/** The plan, with each `count(*)` that a table's log answers exactly replaced by that answer. */
export async function countedFromLog(plan: Plan): Promise<Plan> {
  switch (plan.kind) {
    case 'aggregate':
      return countedAggregate(plan);
    case 'project':
      return countedProject(plan);
    case 'filter':
    case 'sort':
    case 'limit':
      return { ...plan, input: await countedFromLog(plan.input) };
    case 'setOperation': {
      const inputs: Plan[] = [];
      for (const input of plan.inputs) inputs.push(await countedFromLog(input));
      return { ...plan, inputs };
    }
    default:
      return plan;
  }
}
