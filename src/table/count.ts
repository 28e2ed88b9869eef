import { childrenOf, longLiteral, rewrite } from '../sql/expression.js';
import type { Expression } from '../sql/expression.js';
import type { Aggregate, Plan, Project } from '../sql/plan.js';
import { plainScan } from './plain-scan.js';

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

async function countedAggregate(plan: Aggregate): Promise<Plan> {
  const isCount =
    plan.keys.length === 0 && plan.aggregates.every(({ expression }) => countsRows(expression));
  const plain = isCount ? plainScan(plan.input) : undefined;
  const count = await plain?.scan.count(plain.conditions);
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
