import { isNested } from '../protocol/types.js';
import { assertCollationsUnused } from './collations.js';
import { column, conjunctsOf, someNode, substitute } from './expression.js';
import type { Attribute, Expression } from './expression.js';
import { anyOf, idsOf, joinFilters, narrowed, readsOnly } from './implied-filters.js';
import type { Connect } from './implied-filters.js';
import { sizeOf } from './limits.js';
import { liveColumns } from './live-columns.js';
import {
  attributesRead,
  expressionsOf,
  inputsOf,
  nodesOf,
  outerAttributes,
  subqueriesIn,
} from './plan.js';
import type {
  CommonTable,
  Limit,
  NamedExpression,
  Plan,
  Project,
  Scan,
  ScanRequest,
} from './plan.js';

type Demand = Pick<ScanRequest, 'needed' | 'filters' | 'matchesWanted'>;

/** Stacked projections can double a filter at each step. */
const MAX_FILTER_SIZE = 200_000;

function everything(plan: Plan): Demand {
  return { needed: idsOf(plan), filters: [] };
}

function idsRead(expressions: readonly Expression[]): number[] {
  return expressions.flatMap(attributesRead).map(({ id }) => id);
}

function through(items: readonly NamedExpression[], filters: readonly Expression[]): Expression[] {
  if (filters.length === 0) return [];
  const definitions = new Map(items.map(({ attribute, expression }) => [attribute.id, expression]));
  return filters.flatMap((filter) => conjunctsOf(substitute(filter, definitions)));
}

/** Restates a demand on `outer` for a plan whose columns match it by position. */
function byPosition(demand: Demand, outer: readonly Attribute[], inner: Plan): Demand {
  const items = outer.map((attribute, index) => ({
    attribute,
    expression: column(inner.output[index]!),
  }));
  const needed = inner.output.filter((_, index) => demand.needed.has(outer[index]!.id));
  return {
    ...demand,
    needed: new Set(needed.map(({ id }) => id)),
    filters: through(items, demand.filters),
  };
}

function belowProject({ items }: Project, demand: Demand): Demand {
  const expressions = items.map(({ expression }) => expression);
  const needed = new Set(
    idsRead(expressions.filter((_, index) => demand.needed.has(items[index]!.attribute.id))),
  );
  const spansRows = expressions.some((item) =>
    someNode(item, (node) => node.kind === 'call' && node.role !== 'scalar'),
  );
  return spansRows
    ? { needed, filters: [] }
    : { ...demand, needed, filters: through(items, demand.filters) };
}

function rowsWanted({ count, offset }: Limit): number | undefined {
  const valueOf = (bound: Expression | undefined): number =>
    bound?.kind === 'literal' && bound.value !== null ? Number(bound.value) : NaN;
  const total = valueOf(count) + (offset ? valueOf(offset) : 0);
  return Number.isNaN(total) ? undefined : total;
}

class Pushdown {
  readonly demands = new Map<Scan, Demand[]>();
  private readonly commonTableDemands = new Map<CommonTable, Demand[]>();

  constructor(private readonly connect: Connect) {}

  /** One demand that serves every place where a plan is read. */
  merged(demands: readonly Demand[]): Demand {
    if (demands.length === 1) return demands[0]!;
    return {
      needed: new Set(demands.flatMap(({ needed }) => [...needed])),
      filters: anyOf(
        demands.map(({ filters }) => filters),
        this.connect,
      ),
    };
  }

  visit(plan: Plan, asked: Demand): void {
    for (const subquery of expressionsOf(plan).flatMap(subqueriesIn))
      this.visit(subquery, everything(subquery));
    this.descend(plan, this.restricted(asked, plan));
  }

  /** Leaves out the filters that a plan's own columns cannot decide. */
  private restricted(demand: Demand, plan: Plan): Demand {
    if (demand.filters.length === 0) return demand;
    const ids = idsOf(plan);
    const modest = demand.filters.filter((filter) => sizeOf(filter) <= MAX_FILTER_SIZE);
    if (modest.length === demand.filters.length && modest.every((filter) => readsOnly(filter, ids)))
      return demand;
    return {
      needed: demand.needed,
      filters: modest.flatMap((filter) => narrowed(filter, ids, this.connect)),
    };
  }

  private descend(plan: Plan, demand: Demand): void {
    const { filters } = demand;
    const withOwn = (): Set<number> => new Set([...demand.needed, ...idsRead(expressionsOf(plan))]);
    switch (plan.kind) {
      case 'scan':
        return record(this.demands, plan, demand);
      case 'commonTable':
        return record(
          this.commonTableDemands,
          plan.table,
          byPosition(demand, plan.output, plan.table.plan),
        );
      case 'filter':
        return this.visit(plan.input, {
          ...demand,
          needed: withOwn(),
          filters: [...filters, ...conjunctsOf(plan.condition)],
        });
      case 'sort':
      case 'generate':
        return this.visit(plan.input, { needed: withOwn(), filters });
      case 'distinct':
        return this.visit(plan.input, { ...everything(plan), filters });
      case 'limit':
        return this.visit(plan.input, {
          needed: demand.needed,
          filters: [],
          matchesWanted: rowsWanted(plan),
        });
      case 'project':
        return this.visit(plan.input, belowProject(plan, demand));
      case 'aggregate':
        return this.visit(plan.input, {
          needed: withOwn(),
          filters: plan.keys.length > 0 ? through(plan.keys, filters) : [],
        });
      case 'join': {
        const needed = withOwn();
        if (plan.lateral) for (const { id } of outerAttributes(plan.right)) needed.add(id);
        const [left, right] = joinFilters(plan, filters, this.connect);
        this.visit(plan.left, { needed, filters: left });
        return this.visit(plan.right, { needed, filters: right });
      }
      case 'setOperation': {
        const passed =
          plan.all && plan.operator === 'union' ? demand : { ...everything(plan), filters };
        return plan.inputs.forEach((input) =>
          this.visit(input, byPosition(passed, plan.output, input)),
        );
      }
      case 'with':
        this.visit(plan.input, demand);
        return plan.tables
          .toReversed()
          .forEach((table) =>
            this.visit(table.plan, this.merged(this.commonTableDemands.get(table) ?? [])),
          );
      default:
        return inputsOf(plan).forEach((input) => this.visit(input, everything(input)));
    }
  }
}

function record<K>(demands: Map<K, Demand[]>, key: K, demand: Demand): void {
  if (!demands.has(key)) demands.set(key, []);
  demands.get(key)!.push(demand);
}

/** Works out which columns, rows and how many of them a plan needs from each of its scans. */
export function scanRequests(root: Plan, connect: Connect): Map<Scan, ScanRequest> {
  const pushdown = new Pushdown(connect);
  pushdown.visit(root, everything(root));
  assertCollationsUnused(
    root,
    Array.from(pushdown.demands.keys(), ({ source }) => source),
  );
  const isJoined = nodesOf(root).some(
    (node) =>
      node.kind === 'join' || expressionsOf(node).some((each) => subqueriesIn(each).length > 0),
  );
  const readsNested = [...pushdown.demands].some(([{ output }, demands]) =>
    output.some(({ id, type }) => isNested(type) && demands.some(({ needed }) => needed.has(id))),
  );
  const parts = readsNested ? liveColumns(root).parts : undefined;
  return new Map(
    Array.from(pushdown.demands, ([scan, demands]) => {
      const demand = pushdown.merged(demands);
      return [
        scan,
        {
          ...demand,
          output: scan.output,
          isJoined,
          parts,
        },
      ];
    }),
  );
}
