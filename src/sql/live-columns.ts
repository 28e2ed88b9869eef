import { PartsRead, SHAPE_ONLY } from './parts-read.js';
import { expressionsOf, inputsOf } from './plan.js';
import type { OpenedScan, Plan, Scan } from './plan.js';

/** What the rest of a query goes on to read of each step's result. */
export interface LiveColumns {
  /** For each projection and UNION ALL, the positions of those columns. */
  readonly positions: ReadonlyMap<Plan, ReadonlySet<number>>;
  readonly parts: PartsRead['byAttribute'];
}

/** The nodes that take every column of their inputs, by position or to compare rows. */
const READ_WHOLE_INPUTS = new Set<Plan['kind']>(['distinct', 'setOperation', 'recursion']);

/** Goes from the result down, so that every use of a column is seen before what defines it. */
export function liveColumns(root: Plan, scans?: ReadonlyMap<Scan, OpenedScan>): LiveColumns {
  const positions = new Map<Plan, Set<number>>();
  const read = new PartsRead((subquery) => visitReading(subquery));
  const parts = read.byAttribute;

  function visitReading(plan: Plan, attributes = plan.output): void {
    for (const attribute of attributes) read.addColumn(attribute);
    visit(plan);
  }

  function keep(plan: Plan): number[] {
    const live = [...plan.output.keys()].filter((index) => parts.has(plan.output[index]!.id));
    positions.set(plan, new Set(live));
    return live;
  }

  function visitExpressions(plan: Plan): void {
    if (plan.kind === 'project')
      for (const index of keep(plan)) {
        const { attribute, expression } = plan.items[index]!;
        read.add(expression, parts.get(attribute.id));
      }
    else if (plan.kind === 'generate')
      read.add(plan.rows, parts.get(plan.element.id) ?? SHAPE_ONLY);
    else for (const expression of expressionsOf(plan)) read.add(expression);
  }

  function visit(plan: Plan): void {
    if (plan.kind === 'scan') return scans && visit(scans.get(plan)!.plan);
    if (plan.kind === 'setOperation' && plan.operator === 'union' && plan.all) {
      const live = keep(plan);
      return plan.inputs.forEach((input) =>
        visitReading(
          input,
          live.map((index) => input.output[index]!),
        ),
      );
    }
    visitExpressions(plan);
    // The right side of a lateral join reads the left, so it goes first.
    for (const input of inputsOf(plan).toReversed()) {
      const readsAll =
        READ_WHOLE_INPUTS.has(plan.kind) || (plan.kind === 'with' && input !== plan.input);
      visitReading(input, readsAll ? input.output : []);
    }
  }

  visitReading(root);
  return { positions, parts };
}
