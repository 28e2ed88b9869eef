import { column } from '../expression.js';
import { filter } from '../plan.js';
import { selectAllFrom } from '../syntax.js';
import type { ExpressionSyntax, PipeSyntax } from '../syntax.js';
import type { AnalysisContext } from './context.js';
import { resolveCondition } from './expressions.js';
import { without } from './names.js';
import { columnsOf, Scope, visibleColumns } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';
import { resolveSelect } from './select.js';

/** The input's columns, under all their names, and then the new ones. */
function extended(
  context: AnalysisContext,
  { relation, at }: PipeSyntax,
  items: readonly ExpressionSyntax[],
  input: Relation,
  outer: Scope | undefined,
): Relation {
  const select = selectAllFrom(relation, at);
  const plan = resolveSelect(
    context,
    { ...select, items: [...select.items, ...items] },
    [],
    outer,
    input,
  );
  const kept = visibleColumns(input.columns).map((each, index) => ({
    ...each,
    value: column(plan.output[index]!),
  }));
  return { plan, columns: [...kept, ...columnsOf(plan.output.slice(kept.length))] };
}

/** A replaced column can still be read through its table's name. */
function withFormer(
  columns: readonly ScopeColumn[],
  former: readonly ScopeColumn[],
): ScopeColumn[] {
  const lost = former.filter((each) => each.qualifier.length > 0 && !columns.includes(each));
  return [...columns, ...lost.map((each) => ({ ...each, hidden: true, inQualifiedStar: true }))];
}

export function resolvePipeStep(
  context: AnalysisContext,
  syntax: PipeSyntax,
  input: Relation,
  outer: Scope | undefined,
): Relation {
  const { step, at } = syntax;
  const scope = new Scope(input.columns, outer);
  if ('where' in step)
    return {
      ...input,
      plan: filter(input.plan, resolveCondition(context, step.where, scope, 'WHERE')),
    };
  if ('extend' in step) return extended(context, syntax, step.extend, input, outer);
  if ('drop' in step)
    return {
      ...input,
      columns: without(
        context,
        input.columns,
        step.drop.map(({ parts }) => parts),
      ),
    };
  const { plan, columns } = extended(
    context,
    syntax,
    [{ kind: 'named', operand: step.value, name: step.set, at }],
    input,
    outer,
  );
  const former = columns.slice(0, -1);
  const target = new Scope(former).find([step.set])?.column;
  if (!target) throw scope.unresolved([step.set]);
  return {
    plan,
    columns: withFormer(
      former.map((each) => (each === target ? columns.at(-1)! : each)),
      former,
    ),
  };
}
