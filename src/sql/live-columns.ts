import { attributesIn } from './expression.js';
import type { Attribute } from './expression.js';
import { expressionsOf, inputsOf, subqueriesIn } from './plan.js';
import type { OpenedScan, Plan, Scan } from './plan.js';

/** For each projection and UNION ALL, the positions of the columns that something goes on to read. */
export type LiveColumns = ReadonlyMap<Plan, ReadonlySet<number>>;

/** The nodes that take every column of their inputs, by position or to compare rows. */
const READ_WHOLE_INPUTS = new Set<Plan['kind']>(['distinct', 'setOperation', 'recursion']);

export function liveColumns(root: Plan, scans: ReadonlyMap<Scan, OpenedScan>): LiveColumns {
  const live = new Map<Plan, Set<number>>();
  const read = new Set<Attribute['id']>();

  function visitReading(plan: Plan, attributes = plan.output): void {
    for (const { id } of attributes) read.add(id);
    visit(plan);
  }

  function keep(plan: Plan): number[] {
    const positions = [...plan.output.keys()].filter((index) => read.has(plan.output[index]!.id));
    live.set(plan, new Set(positions));
    return positions;
  }

  function visit(plan: Plan): void {
    if (plan.kind === 'scan') return visit(scans.get(plan)!.plan);
    if (plan.kind === 'setOperation' && plan.operator === 'union' && plan.all) {
      const positions = keep(plan);
      return plan.inputs.forEach((input) =>
        visitReading(
          input,
          positions.map((index) => input.output[index]!),
        ),
      );
    }
    const expressions =
      plan.kind === 'project'
        ? keep(plan).map((index) => plan.items[index]!.expression)
        : expressionsOf(plan);
    for (const expression of expressions) {
      for (const { id } of attributesIn(expression)) read.add(id);
      for (const subquery of subqueriesIn(expression)) visitReading(subquery);
    }
    // The right side of a lateral join reads the left, so it goes first.
    for (const input of inputsOf(plan).toReversed()) {
      const readsAll =
        READ_WHOLE_INPUTS.has(plan.kind) || (plan.kind === 'with' && input !== plan.input);
      visitReading(input, readsAll ? input.output : []);
    }
  }

  visitReading(root);
  return live;
}
