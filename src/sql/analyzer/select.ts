import { SiltError } from '../../errors.js';
import { asCondition } from '../coercion.js';
import { describe, identityOf } from '../describe.js';
import { attributesIn, column, isAggregate, rewrite, someNode } from '../expression.js';
import type { Expression, SortKey } from '../expression.js';
import * as plans from '../plan.js';
import type { Plan } from '../plan.js';
import type { ExpressionSyntax, SelectSyntax, SortSyntax } from '../syntax.js';
import type { AnalysisContext } from './context.js';
import { resolveCondition, resolveExpression, resolveItem } from './expressions.js';
import { ColumnPool, Grouping } from './grouping.js';
import { resolveRelation } from './relations.js';
import { Scope } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';

/** Later items may use the aliases of earlier ones, where no input column has the name. */
function resolveSelectList(
  context: AnalysisContext,
  syntax: SelectSyntax,
  from: Relation,
  outer: Scope | undefined,
): ScopeColumn[] {
  const aliases: ScopeColumn[] = [];
  const scope = new Scope(from.columns, new Scope(aliases, outer));
  return syntax.items.flatMap((item) => {
    const columns = resolveItem(context, item, scope).map(({ name, value }) => ({
      name: name ?? describe(value),
      value,
      qualifier: [],
    }));
    if (item.kind === 'named') aliases.push(...columns);
    return columns;
  });
}

function byPosition(
  syntax: ExpressionSyntax,
  items: readonly ScopeColumn[],
  clause: 'GROUP' | 'ORDER',
): Expression | undefined {
  if (syntax.kind !== 'literal' || syntax.type.kind !== 'integer') return undefined;
  const item = items[Number(syntax.value) - 1];
  if (item) return item.value;
  throw new SiltError(
    `${clause}_BY_POS_OUT_OF_RANGE` as const,
    `${clause} BY ${syntax.value} is outside the select list, which has ${items.length} items.`,
    { at: syntax.at },
  );
}

function groupingKeys(
  context: AnalysisContext,
  { groupBy }: SelectSyntax,
  items: readonly ScopeColumn[],
  scope: Scope,
): Expression[] {
  if (groupBy?.keys !== 'all')
    return (groupBy?.keys ?? []).map(
      (key) => byPosition(key, items, 'GROUP') ?? resolveExpression(context, key, scope),
    );
  return items
    .map(({ value }) => value)
    .filter((value) => !someNode(value, isAggregate) && attributesIn(value).length > 0);
}

/** Sorts the select list by keys that may not be in it. */
function projectAndSort(
  input: Plan,
  items: readonly plans.NamedExpression[],
  keys: readonly SortKey[],
  distinct: boolean,
): Plan {
  if (keys.length === 0)
    return distinct ? plans.distinct(plans.project(input, items)) : plans.project(input, items);
  const selected = new Map(
    items.map(({ attribute, expression }) => [identityOf(expression), column(attribute)]),
  );
  const extras = new ColumnPool();
  const sortKeys = keys.map((key) => ({
    ...key,
    expression: rewrite(key.expression, (node) => {
      const item = selected.get(identityOf(node));
      if (item || !distinct) return item ?? extras.add(node);
      if (node.kind !== 'column') return undefined;
      throw new SiltError(
        'UNRESOLVED_COLUMN.WITH_SUGGESTION',
        `With SELECT DISTINCT, ORDER BY can use only selected columns, and ${node.attribute.name} is not one.`,
      );
    }),
  }));
  const projected = plans.project(input, [...items, ...extras.items]);
  const sorted = plans.sort(distinct ? plans.distinct(projected) : projected, sortKeys);
  return extras.items.length === 0
    ? sorted
    : plans.select(
        sorted,
        items.map(({ attribute }) => attribute),
      );
}

export function resolveSelect(
  enclosing: AnalysisContext,
  syntax: SelectSyntax,
  orderBy: readonly SortSyntax[],
  outer: Scope | undefined,
): Plan {
  const context = {
    ...enclosing,
    windows: new Map(syntax.windows.map(([name, window]) => [name.toLowerCase(), window])),
  };
  const from = syntax.from
    ? resolveRelation(context, syntax.from, outer)
    : { plan: plans.ONE_ROW, columns: [] };
  const inputScope = new Scope(from.columns, outer);
  let plan = plans.filter(
    from.plan,
    syntax.where && resolveCondition(context, syntax.where, inputScope, 'WHERE'),
  );

  const items = resolveSelectList(context, syntax, from, outer);
  const inputFirst = new Scope(from.columns, new Scope(items, outer));
  const condition = (clause: string, test: ExpressionSyntax | undefined): Expression | undefined =>
    test && asCondition(resolveExpression(context, test, inputFirst), clause);
  const having = condition('HAVING', syntax.having);
  const qualify = condition('QUALIFY', syntax.qualify);
  const keys = orderBy.map((key) => ({
    ...key,
    expression:
      byPosition(key.expression, items, 'ORDER') ??
      resolveExpression(context, key.expression, new Scope(items, inputScope)),
  }));

  const isGrouped =
    syntax.groupBy || having || items.some(({ value }) => someNode(value, isAggregate));
  const grouping = isGrouped
    ? new Grouping(plan, groupingKeys(context, syntax, items, inputFirst))
    : undefined;
  const groupFilter = having && grouping?.lift(having);
  const windows = new ColumnPool();
  const lift = (expression: Expression): Expression =>
    rewrite(grouping?.lift(expression) ?? expression, (node) =>
      node.kind === 'call' && node.over ? windows.add(node) : undefined,
    );
  const output = items.map(({ name, value }) => plans.named(name, lift(value)));
  const sortKeys = keys.map((key) => ({ ...key, expression: lift(key.expression) }));
  const windowFilter = qualify && lift(qualify);

  if (grouping) plan = plans.filter(grouping.plan(), groupFilter);
  plan = plans.filter(plans.extend(plan, windows.items), windowFilter);
  return projectAndSort(plan, output, sortKeys, syntax.distinct);
}
