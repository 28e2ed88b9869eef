import { SiltError } from '../../errors.js';
import { LONG } from '../../protocol/types.js';
import { castTo } from '../coercion.js';
import { attributesFor, longLiteral, newAttribute } from '../expression.js';
import type { Expression } from '../expression.js';
import { extend, join, named } from '../plan.js';
import type { Plan } from '../plan.js';
import type {
  AliasSyntax,
  JoinSyntax,
  RelationSyntax,
  TableFunctionSyntax,
  TableSyntax,
} from '../syntax.js';
import { bindCall, located } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveCondition, resolveExpression } from './expressions.js';
import { resolveQuery } from './queries.js';
import { columnsOf, Scope } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';

export function relationOf(plan: Plan, qualifier: readonly string[] = []): Relation {
  return { plan, columns: columnsOf(plan.output, qualifier) };
}

export function checkColumnAliases(names: readonly string[] | undefined, count: number): void {
  if (names && names.length !== count) {
    throw new SiltError(
      'ASSIGNMENT_ARITY_MISMATCH',
      `${names.length} column names are given for ${count} columns.`,
    );
  }
}

export function aliased(
  { plan, columns }: Relation,
  { name, columns: names }: Pick<AliasSyntax, 'name' | 'columns'>,
): Relation {
  checkColumnAliases(names, columns.filter(({ hidden }) => !hidden).length);
  const kept = columns.filter(({ inQualifiedStar }) => !inQualifiedStar);
  let position = 0;
  return {
    plan,
    columns: kept.map((each) => ({
      ...each,
      qualifier: [name],
      name: (!each.hidden && names?.[position++]) || each.name,
    })),
  };
}

function resolveTable(context: AnalysisContext, syntax: TableSyntax): Relation {
  const stored = context.relations.get(syntax);
  if (stored) return stored;
  const table = context.commonTables.get(syntax.parts[0]!.toLowerCase())!;
  return relationOf({ kind: 'commonTable', table, output: attributesFor(table.plan.output) }, [
    table.name,
  ]);
}

function resolveTableFunction(
  context: AnalysisContext,
  syntax: TableFunctionSyntax,
  outer: Scope | undefined,
): Relation {
  const stored = context.relations.get(syntax);
  if (stored) return stored;
  if (syntax.name !== 'range' || syntax.args.length === 0) {
    throw new SiltError(
      'UNRESOLVABLE_TABLE_VALUED_FUNCTION',
      `There is no table function named ${syntax.name}.`,
    );
  }
  const args = syntax.args.map((argument) =>
    castTo(resolveExpression(context, argument, new Scope([], outer)), LONG),
  );
  const [start, end, step = longLiteral(1)] = args.length === 1 ? [longLiteral(0), ...args] : args;
  return relationOf({
    kind: 'range',
    start: start!,
    end: end!,
    step,
    output: [newAttribute('id', LONG)],
  });
}

function keyColumn(side: Relation, name: string, label: string): Expression {
  const found = new Scope(side.columns).find([name]);
  if (found) return found.value;
  throw new SiltError(
    'UNRESOLVED_USING_COLUMN_FOR_JOIN',
    `The USING column ${name} is not on the ${label} side of the join.`,
  );
}

function resolveUsingJoin(
  context: AnalysisContext,
  { type, using, lateral }: JoinSyntax,
  left: Relation,
  right: Relation,
): Relation {
  const rightScope = new Scope(right.columns.filter(({ hidden }) => !hidden));
  const names =
    using === 'natural'
      ? left.columns
          .filter(({ name, hidden }) => !hidden && rightScope.find([name]))
          .map(({ name }) => name)
      : using!;
  const pairs = names.map(
    (name) => [keyColumn(left, name, 'left'), keyColumn(right, name, 'right')] as const,
  );
  const equalities = pairs.map((pair) => bindCall(context, '=', ...pair));
  const joined = {
    ...join(
      type,
      left.plan,
      right.plan,
      pairs.length > 0 ? bindCall(context, 'and', ...equalities) : undefined,
    ),
    lateral,
  };
  const keys = pairs.map((pair, index) =>
    named(
      names[index]!,
      type === 'full' ? bindCall(context, 'coalesce', ...pair) : pair[type === 'right' ? 1 : 0],
    ),
  );
  const hideKey = (each: ScopeColumn): ScopeColumn =>
    pairs.some((pair) => pair.includes(each.value))
      ? { ...each, hidden: true, inQualifiedStar: true }
      : each;
  const rest =
    type === 'semi' || type === 'anti' ? left.columns : [...left.columns, ...right.columns];
  return {
    plan: extend(joined, keys),
    columns: [...columnsOf(keys.map(({ attribute }) => attribute)), ...rest.map(hideKey)],
  };
}

function resolveJoin(
  context: AnalysisContext,
  syntax: JoinSyntax,
  outer: Scope | undefined,
): Relation {
  const { type, lateral } = syntax;
  const left = resolveRelation(context, syntax.left, outer);
  const right = resolveRelation(
    context,
    syntax.right,
    lateral ? new Scope(left.columns, outer) : outer,
  );
  if (syntax.using) return resolveUsingJoin(context, syntax, left, right);
  const both = [...left.columns, ...right.columns];
  const condition = syntax.on && resolveCondition(context, syntax.on, new Scope(both, outer), 'ON');
  return {
    plan: { ...join(type, left.plan, right.plan, condition), lateral },
    columns: type === 'semi' || type === 'anti' ? left.columns : both,
  };
}

export function resolveRelation(
  context: AnalysisContext,
  syntax: RelationSyntax,
  outer: Scope | undefined,
): Relation {
  if (syntax.kind === 'derived') return relationOf(resolveQuery(context, syntax.query, outer));
  return located(syntax.at, () => {
    switch (syntax.kind) {
      case 'table':
        return resolveTable(context, syntax);
      case 'tableFunction':
        return resolveTableFunction(context, syntax, outer);
      case 'alias':
        return aliased(resolveRelation(context, syntax.relation, outer), syntax);
      case 'join':
        return resolveJoin(context, syntax, outer);
    }
  });
}
