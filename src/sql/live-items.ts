import { attributesIn } from './expression.js';
import type { Attribute } from './expression.js';
import { expressionsOf, inputsOf, subqueriesIn } from './plan.js';
import type { NamedExpression, OpenedScan, Plan, Scan } from './plan.js';

/** The nodes that take every column of their inputs, by position or to compare rows. */
const READ_WHOLE_INPUTS = new Set<Plan['kind']>(['distinct', 'setOperation', 'recursion']);

/** The items of a plan's projections that something goes on to read. */
export function liveItems(root: Plan, scans: ReadonlyMap<Scan, OpenedScan>): Set<NamedExpression> {
  const items = new Set<NamedExpression>();
  const read = new Set<Attribute['id']>();

  function visitWhole(plan: Plan): void {
    for (const { id } of plan.output) read.add(id);
    visit(plan);
  }

  function visit(plan: Plan): void {
    if (plan.kind === 'scan') return visit(scans.get(plan)!.plan);
    const kept =
      plan.kind === 'project'
        ? plan.items.filter(({ attribute }) => read.has(attribute.id))
        : undefined;
    for (const item of kept ?? []) items.add(item);
    for (const expression of kept?.map((item) => item.expression) ?? expressionsOf(plan)) {
      for (const { id } of attributesIn(expression)) read.add(id);
      subqueriesIn(expression).forEach(visitWhole);
    }
    // The right side of a lateral join reads the left, so it goes first.
    for (const input of inputsOf(plan).toReversed()) {
      if (READ_WHOLE_INPUTS.has(plan.kind) || (plan.kind === 'with' && input !== plan.input))
        visitWhole(input);
      else visit(input);
    }
  }

  visitWhole(root);
  return items;
}
