import { isFloating, isIntegral, isNested } from '../protocol/types.js';
import { castTo } from './coercion.js';
import { attributesIn, column, conjunctsOf, isRowFunction, substitute } from './expression.js';
import type { Expression } from './expression.js';
import type { Join, Plan } from './plan.js';

/** Builds an AND or an OR, whose SQL only the engine knows. */
export type Connect = (name: 'and' | 'or', terms: readonly Expression[]) => Expression;

const COMPARISONS = new Set(['=', '!=', '<', '<=', '>', '>=']);
/** Bounds the work on a join of very many tables. Each filter only saves reading. */
const MAX_CARRIED_FILTERS = 256;

export function idsOf(plan: Plan): Set<number> {
  return new Set(plan.output.map(({ id }) => id));
}

export function readsOnly(expression: Expression, ids: ReadonlySet<number>): boolean {
  return isRowFunction(expression) && attributesIn(expression).every(({ id }) => ids.has(id));
}

/** What a filter implies about some of its columns: `(a AND x) OR (b AND y)` implies `a OR b`. */
export function narrowed(
  filter: Expression,
  ids: ReadonlySet<number>,
  connect: Connect,
): Expression[] {
  if (readsOnly(filter, ids)) return [filter];
  if (filter.kind !== 'call' || (filter.name !== 'and' && filter.name !== 'or')) return [];
  const parts = filter.args.map((part) => narrowed(part, ids, connect));
  return filter.name === 'and' ? parts.flat() : anyOf(parts, connect);
}

/** The filters that hold where all of any one list do. */
export function anyOf(
  alternatives: readonly (readonly Expression[])[],
  connect: Connect,
): Expression[] {
  if (alternatives.length === 0 || alternatives.some((filters) => filters.length === 0)) return [];
  return [
    connect(
      'or',
      alternatives.map((filters) => (filters.length === 1 ? filters[0]! : connect('and', filters))),
    ),
  ];
}

/** Conditions that every row of a plan passes. */
function constraintsOf(plan: Plan): Expression[] {
  switch (plan.kind) {
    case 'filter':
      return [...conjunctsOf(plan.condition).filter(isRowFunction), ...constraintsOf(plan.input)];
    case 'sort':
    case 'limit':
    case 'distinct':
    case 'with':
      return constraintsOf(plan.input);
    case 'project':
    case 'aggregate': {
      const items = plan.kind === 'project' ? plan.items : plan.keys;
      return renamed(
        constraintsOf(plan.input),
        items.flatMap(({ attribute, expression }) =>
          expression.kind === 'column'
            ? [[expression.attribute.id, column(attribute)] as const]
            : [],
        ),
      );
    }
    case 'commonTable':
      return renamed(
        constraintsOf(plan.table.plan),
        plan.table.plan.output.map(({ id }, index) => [id, column(plan.output[index]!)]),
      );
    case 'join':
      if (plan.type === 'full') return [];
      if (plan.type !== 'inner')
        return constraintsOf(plan.type === 'right' ? plan.right : plan.left);
      return [
        ...conditionsOf(plan),
        ...constraintsOf(plan.left),
        ...constraintsOf(plan.right),
      ].slice(0, MAX_CARRIED_FILTERS);
    default:
      return [];
  }
}

function renamed(
  conditions: readonly Expression[],
  names: readonly (readonly [number, Expression])[],
): Expression[] {
  const replacements = new Map(names);
  const kept = new Set(replacements.keys());
  return conditions
    .filter((each) => readsOnly(each, kept))
    .map((each) => substitute(each, replacements));
}

function conditionsOf({ condition }: Join): Expression[] {
  return condition ? conjunctsOf(condition).filter(isRowFunction) : [];
}

/** For `a = b`, what may stand for the column of each side. Equal floats can differ, as 0 and -0 do. */
function standIns(condition: Expression): [number, Expression][] {
  if (condition.kind !== 'call' || (condition.name !== '=' && condition.name !== '<=>')) return [];
  const [left, right] = condition.args as [Expression, Expression];
  if (isFloating(left.type) || isNested(left.type)) return [];
  const standIn = (side: Expression, other: Expression): [number, Expression][] => {
    const isWidened =
      side.kind === 'cast' &&
      side.mode === 'implicit' &&
      isIntegral(side.type) &&
      isIntegral(side.operand.type);
    const own = isWidened ? side.operand : side;
    return own.kind === 'column' && attributesIn(other).length > 0
      ? [[own.attribute.id, castTo(other, own.type, 'try')]]
      : [];
  };
  return [...standIn(left, right), ...standIn(right, left)];
}

/** Adds what follows through equalities: with `a = b`, a filter on `a` alone is one on `b`. */
function withCarried(conditions: readonly Expression[]): Expression[] {
  const equalities = conditions.flatMap(standIns);
  const carried: Expression[] = [];
  const onlyColumn = (filter: Expression): number | undefined => {
    const ids = new Set(attributesIn(filter).map(({ id }) => id));
    return ids.size === 1 ? [...ids][0] : undefined;
  };
  for (const condition of equalities.length > 0 ? conditions : []) {
    const reached = new Map([[onlyColumn(condition), condition]]);
    for (const [id, filter] of reached) {
      for (const [, standIn] of equalities.filter(([from]) => from === id)) {
        const next = onlyColumn(standIn);
        if (next === undefined || reached.has(next) || carried.length >= MAX_CARRIED_FILTERS)
          continue;
        carried.push(substitute(filter, new Map([[id!, standIn]])));
        reached.set(next, carried.at(-1)!);
      }
    }
  }
  return [...conditions, ...carried];
}

/** Whether a filter fails on a row whose columns are all NULL. */
function rejectsNulls(filter: Expression): boolean {
  if (filter.kind !== 'call') return false;
  const { name, args } = filter;
  if (name === 'or') return args.every(rejectsNulls);
  if (name === 'and') return args.some(rejectsNulls);
  const isColumn = (value: Expression): boolean =>
    value.kind === 'column' ||
    ((value.kind === 'cast' || value.kind === 'field') && isColumn(value.operand));
  if (COMPARISONS.has(name)) return args.some(isColumn);
  return ['in', 'like', 'startswith', 'isnotnull'].includes(name) && isColumn(args[0]!);
}

/**
 * The filters for each side of a join. Dropping a row from a side that gets NULLs turns a match
 * into a padded row, so a filter from above goes there only if the padded row fails it too.
 */
export function joinFilters(
  plan: Join,
  above: readonly Expression[],
  connect: Connect,
): [Expression[], Expression[]] {
  const { type, left, right } = plan;
  const own = (side: Plan, filters: readonly Expression[]): Expression[] => {
    const ids = idsOf(side);
    return filters.flatMap((filter) => narrowed(filter, ids, connect));
  };
  const filtersFor = (
    side: Plan,
    other: Plan,
    isPreserved: boolean,
    isPadded: boolean,
  ): Expression[] => {
    const fromAbove = own(side, above).filter((filter) => !isPadded || rejectsNulls(filter));
    if (isPreserved) return fromAbove;
    const known = isPadded ? [...fromAbove, ...own(other, above)] : above;
    return own(side, withCarried([...known, ...conditionsOf(plan), ...constraintsOf(other)]));
  };
  return [
    filtersFor(
      left,
      right,
      type === 'left' || type === 'anti' || type === 'full',
      type === 'right' || type === 'full',
    ),
    filtersFor(
      right,
      left,
      type === 'right' || type === 'full',
      type === 'left' || type === 'full',
    ),
  ];
}
