import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { describe } from '../describe.js';
import { column, isAggregate, rewrite, someNode } from '../expression.js';
import type { Expression, SortKey } from '../expression.js';
import { identityOf } from '../identity.js';
import * as plans from '../plan.js';
import type { NamedExpression, Plan } from '../plan.js';
import type { SelectSyntax, SortSyntax } from '../syntax.js';
import type { AnalysisContext } from './context.js';
import { DerivedColumns } from './derived-columns.js';
import { resolveCondition } from './expressions.js';
import { Grouping } from './grouping.js';
import { NO_TABLE, resolveRelation } from './relations.js';
import { Scope } from './scope.js';
import type { Relation } from './scope.js';
import { SelectClauses, windowInHaving } from './select-clauses.js';
import { SelectList } from './select-list.js';
import { checkComparable } from './set-operations.js';
import { withTimeWindow } from './time-windows.js';
import { windowsByName } from './windows.js';

const NOT_IN_OUTPUT: ErrorCode = 'UNRESOLVED_COLUMN.WITH_SUGGESTION';

/** Restates sort keys over the select list, as far as it has their parts. */
function overItems(keys: readonly SortKey[], items: readonly NamedExpression[]): SortKey[] {
  if (keys.length === 0) return [];
  const selected = new Map(
    items.map(({ attribute, expression }) => [identityOf(expression), column(attribute)]),
  );
  return keys.map((key) => ({
    ...key,
    expression: rewrite(key.expression, (node) =>
      node.kind === 'literal' ? node : selected.get(identityOf(node)),
    ),
  }));
}

/** Sorts the select list by keys that may read columns outside it. */
function projectAndSort(
  input: Plan,
  items: readonly NamedExpression[],
  keys: readonly SortKey[],
  distinct: boolean,
): Plan {
  const output = items.map(({ attribute }) => attribute);
  const read = new Set(keys.flatMap(({ expression }) => plans.attributesRead(expression)));
  for (const attribute of output) read.delete(attribute);
  const extras = input.output.filter((attribute) => read.has(attribute));
  const projected = plans.project(input, [...items, ...extras.map(plans.passThrough)]);
  if (!distinct)
    return extras.length > 0
      ? plans.select(plans.sort(projected, keys), output)
      : plans.sort(projected, keys);
  checkComparable(output, 'DISTINCT');
  if (extras.length === 0) return plans.sort(plans.distinct(projected), keys);
  throw new SiltError(
    NOT_IN_OUTPUT,
    `With SELECT DISTINCT, ORDER BY can use only selected columns, and ${extras[0]!.name} is not one.`,
  );
}

function ungrouped(expression: Expression): Expression {
  if (!someNode(expression, isAggregate)) return expression;
  throw new SiltError(
    'UNSUPPORTED_EXPR_FOR_OPERATOR',
    `${describe(expression)} aggregates, but the query does not. Add a GROUP BY.`,
  );
}

/** The steps follow Spark's order: WHERE, grouping, generators, HAVING, windows, QUALIFY, DISTINCT, ORDER BY. */
export function resolveSelect(
  enclosing: AnalysisContext,
  syntax: SelectSyntax,
  orderBy: readonly SortSyntax[],
  outer: Scope | undefined,
  from: Relation = syntax.from ? resolveRelation(enclosing, syntax.from, outer) : NO_TABLE,
): Plan {
  const context = { ...enclosing, windows: windowsByName(syntax.windows) };
  const fromScope = new Scope(from.columns, outer);
  const filtered = plans.filter(
    from.plan,
    syntax.where && resolveCondition(context, syntax.where, fromScope, 'WHERE'),
  );
  const input = withTimeWindow(context, syntax, filtered, fromScope);
  const scope = new Scope(input.columns, outer);
  const list = new SelectList(context, syntax.items, scope);
  const clauses = new SelectClauses(context, scope, list);

  const computed = [
    ...list.items.map(({ expression }) => expression),
    ...list.generators.map(({ rows }) => rows),
  ];
  const isGrouped =
    syntax.groupBy || syntax.having || computed.some((value) => someNode(value, isAggregate));
  const grouping = isGrouped
    ? new Grouping(
        context,
        input.plan,
        clauses.groupKeys(syntax.groupBy).map(input.lift),
        syntax.groupBy?.sets,
      )
    : undefined;
  const derived = new DerivedColumns();
  const lift = (expression: Expression, code?: ErrorCode): Expression =>
    derived.liftWindows(
      grouping ? grouping.lift(input.lift(expression), code) : ungrouped(input.lift(expression)),
    );

  const items = list.items.map(({ attribute, expression }) => {
    const item = { attribute, expression: lift(expression) };
    derived.define(item);
    return item;
  });
  const generators = list.generators.map((generator) => ({
    ...generator,
    rows: lift(generator.rows),
  }));
  const having =
    syntax.having && lift(clauses.condition('HAVING', syntax.having, grouping), NOT_IN_OUTPUT);
  const qualify = syntax.qualify && lift(clauses.condition('QUALIFY', syntax.qualify, grouping));
  const keys = overItems(
    clauses
      .sortKeys(orderBy)
      .map((key) => ({ ...key, expression: lift(key.expression, NOT_IN_OUTPUT) })),
    items,
  );
  if (having && derived.needsWindow(having)) throw windowInHaving();

  let plan = grouping?.plan() ?? input.plan;
  for (const generator of generators)
    plan = plans.generate(derived.supply(plan, [generator.rows]), generator);
  if (having) plan = plans.filter(derived.supply(plan, [having]), having);
  plan = derived.supply(plan, derived.windowColumns);
  if (qualify) plan = plans.filter(derived.supply(plan, [qualify]), qualify);
  plan = derived.supply(
    plan,
    items.map(({ expression }) => expression),
  );
  return projectAndSort(
    plan,
    items.map((item) => derived.selected(item)),
    keys,
    syntax.distinct,
  );
}
