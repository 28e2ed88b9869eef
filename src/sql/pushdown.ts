import {
  attributesIn,
  column,
  conjunctsOf,
  isRowFunction,
  someNode,
  substitute,
} from './expression.js';
import type { Attribute, Expression } from './expression.js';
import { expressionsOf, nodesOf, subqueriesIn } from './plan.js';
import type { CommonTable, Join, NamedExpression, Plan, Scan, ScanRequest } from './plan.js';

type Demand = Omit<ScanRequest, 'output'>;

const idsOf = (attributes: readonly Attribute[]): number[] => attributes.map(({ id }) => id);

/** Includes whatever a subquery reads, since some of that may come from outside it. */
function idsRead(expression: Expression): number[] {
  const inSubqueries = subqueriesIn(expression).flatMap(nodesOf).flatMap(expressionsOf);
  return idsOf([expression, ...inSubqueries].flatMap(attributesIn));
}

function everything(plan: Plan): Demand {
  return { needed: new Set(idsOf(plan.output)), filters: [] };
}

function filtersOn(plan: Plan, filters: readonly Expression[]): Expression[] {
  const available = new Set(idsOf(plan.output));
  return filters.filter(
    (filter) => isRowFunction(filter) && attributesIn(filter).every(({ id }) => available.has(id)),
  );
}

function through(items: readonly NamedExpression[], filters: readonly Expression[]): Expression[] {
  const definitions = new Map(items.map(({ attribute, expression }) => [attribute.id, expression]));
  return filters.map((filter) => substitute(filter, definitions));
}

/** Restates a demand on `outer` for a plan whose columns match it by position. */
function byPosition(demand: Demand, outer: readonly Attribute[], inner: Plan): Demand {
  const items = outer.map((attribute, index) => ({
    attribute,
    expression: column(inner.output[index]!),
  }));
  const needed = new Set(
    idsOf(inner.output.filter((_, index) => demand.needed.has(outer[index]!.id))),
  );
  return { needed, filters: through(items, demand.filters), limit: demand.limit };
}

/**
 * A filter above an outer join is not sent to the side that gets NULLs: dropping a row there would
 * turn a match that fails the filter into a padded row, which might pass it.
 */
function joinFilters(
  { type, condition }: Join,
  above: readonly Expression[],
): [Expression[], Expression[]] {
  const on = condition ? conjunctsOf(condition) : [];
  const both = [...above, ...on];
  const sides: Record<Join['type'], [Expression[], Expression[]]> = {
    inner: [both, both],
    semi: [both, on],
    left: [[...above], on],
    anti: [[...above], on],
    right: [on, [...above]],
    full: [[], []],
  };
  return sides[type];
}

/** Works out which columns, rows and how many of them a plan needs from each of its scans. */
export function scanRequests(root: Plan): Map<Scan, ScanRequest> {
  const requests = new Map<Scan, ScanRequest>();
  const commonTableDemands = new Map<CommonTable, Demand[]>();

  function visit(plan: Plan, demand: Demand): void {
    const filters = filtersOn(plan, demand.filters);
    const expressions = expressionsOf(plan);
    for (const subquery of expressions.flatMap(subqueriesIn)) visit(subquery, everything(subquery));
    const neededBelow = (): Set<number> =>
      new Set([...demand.needed, ...expressions.flatMap(idsRead)]);

    switch (plan.kind) {
      case 'scan':
        // A node that stands twice in the tree must serve both places.
        requests.set(plan, {
          output: plan.output,
          ...(requests.has(plan) ? everything(plan) : { ...demand, filters }),
        });
        return;
      case 'filter':
        return visit(plan.input, {
          needed: neededBelow(),
          filters: [...filters, ...conjunctsOf(plan.condition)],
        });
      case 'sort':
        return visit(plan.input, { needed: neededBelow(), filters });
      case 'distinct':
        return visit(plan.input, { ...everything(plan), filters });
      case 'limit': {
        const limit =
          plan.count?.kind === 'literal' && !plan.offset ? Number(plan.count.value) : undefined;
        return visit(plan.input, { needed: demand.needed, filters: [], limit });
      }
      case 'project': {
        const used = plan.items.filter(({ attribute }) => demand.needed.has(attribute.id));
        const needed = new Set(used.flatMap(({ expression }) => idsRead(expression)));
        const spansRows = expressions.some((item) =>
          someNode(item, (node) => node.kind === 'call' && node.role !== 'scalar'),
        );
        return visit(
          plan.input,
          spansRows
            ? { needed, filters: [] }
            : { needed, filters: through(plan.items, filters), limit: demand.limit },
        );
      }
      case 'aggregate':
        return visit(plan.input, {
          needed: neededBelow(),
          filters: plan.keys.length > 0 ? through(plan.keys, filters) : [],
        });
      case 'join': {
        const needed = neededBelow();
        if (plan.lateral)
          for (const id of nodesOf(plan.right).flatMap(expressionsOf).flatMap(idsRead))
            needed.add(id);
        const [left, right] = joinFilters(plan, filters);
        visit(plan.left, { needed, filters: left });
        return visit(plan.right, { needed, filters: right });
      }
      case 'setOperation': {
        const passed =
          plan.all && plan.operator === 'union'
            ? { ...demand, filters }
            : { ...everything(plan), filters };
        for (const input of plan.inputs) visit(input, byPosition(passed, plan.output, input));
        return;
      }
      case 'commonTable': {
        const earlier = commonTableDemands.get(plan.table) ?? [];
        commonTableDemands.set(plan.table, [
          ...earlier,
          byPosition({ ...demand, filters }, plan.output, plan.table.plan),
        ]);
        return;
      }
      case 'with':
        visit(plan.input, { ...demand, filters });
        for (const table of plan.tables.toReversed()) {
          const demands = commonTableDemands.get(table) ?? [];
          const needed = new Set(demands.flatMap((each) => [...each.needed]));
          visit(table.plan, demands.length === 1 ? demands[0]! : { needed, filters: [] });
        }
        return;
      case 'native':
      case 'values':
      case 'range':
        return;
    }
  }

  visit(root, everything(root));
  return requests;
}
