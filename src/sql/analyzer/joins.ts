import { SiltError } from '../../errors.js';
import { describe } from '../describe.js';
import { isVolatile } from '../expression.js';
import { join } from '../plan.js';
import type { JoinSyntax } from '../syntax.js';
import { bindCall, bindList } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveCondition } from './expressions.js';
import { resolveGeneratorTable, resolveRelation } from './relations.js';
import { Scope, visibleColumns } from './scope.js';
import type { Relation, ScopeColumn } from './scope.js';

function keyColumn(side: Relation, name: string, label: string): ScopeColumn {
  const found = new Scope(visibleColumns(side.columns)).find([name]);
  if (found) return found.column;
  throw new SiltError(
    'UNRESOLVED_USING_COLUMN_FOR_JOIN',
    `The USING column ${name} is not on the ${label} side of the join. Use ON to match columns with different names.`,
  );
}

function sharedNames(left: Relation, right: Relation): string[] {
  const rightScope = new Scope(visibleColumns(right.columns));
  return visibleColumns(left.columns)
    .map(({ name }) => name)
    .filter((name) => rightScope.find([name]));
}

/** Each key becomes one column, in front. The two that it came from stay reachable by qualified names. */
function resolveUsingJoin(
  context: AnalysisContext,
  { type, using, lateral }: JoinSyntax,
  left: Relation,
  right: Relation,
): Relation {
  const names = using === 'natural' ? sharedNames(left, right) : using!;
  const pairs = names.map(
    (name) => [keyColumn(left, name, 'left'), keyColumn(right, name, 'right')] as const,
  );
  const equalities = pairs.map(([ours, theirs]) =>
    bindCall(context, '=', ours.value, theirs.value),
  );
  const keys = pairs.map(([ours, theirs]): ScopeColumn => {
    if (type !== 'full') return { ...(type === 'right' ? theirs : ours), qualifier: [] };
    return {
      name: ours.name,
      value: { ...bindCall(context, 'coalesce', ours.value, theirs.value), shown: ours.name },
      qualifier: [],
    };
  });
  const all =
    type === 'semi' || type === 'anti' ? left.columns : [...left.columns, ...right.columns];
  const merged = new Set(pairs.flat());
  const hidden = all
    .filter((each) => merged.has(each))
    .map((each) => ({ ...each, hidden: true, inQualifiedStar: true }));
  return {
    plan: {
      ...join(
        type,
        left.plan,
        right.plan,
        pairs.length > 0 ? bindList(context, 'and', equalities) : undefined,
      ),
      lateral,
    },
    columns: [...keys, ...hidden, ...all.filter((each) => !merged.has(each))],
  };
}

export function resolveJoin(
  context: AnalysisContext,
  syntax: JoinSyntax,
  outer: Scope | undefined,
): Relation {
  const { type, lateral, on, using } = syntax;
  if (lateral && type !== 'inner' && type !== 'left')
    throw new SiltError(
      'INVALID_LATERAL_JOIN_TYPE',
      `A ${type.toUpperCase()} JOIN cannot be LATERAL. Use an inner, cross or left join.`,
    );
  if (lateral && using)
    throw new SiltError(
      using === 'natural' ? 'INCOMPATIBLE_JOIN_TYPES' : 'UNSUPPORTED_FEATURE.LATERAL_JOIN_USING',
      'A LATERAL join cannot be NATURAL or have USING. Write its condition with ON.',
    );
  const left = resolveRelation(context, syntax.left, outer);
  const generated =
    lateral && type === 'inner' && !on
      ? resolveGeneratorTable(context, syntax.right, left, outer)
      : undefined;
  if (generated) return generated;
  const right = resolveRelation(
    context,
    syntax.right,
    lateral ? new Scope(left.columns, outer) : outer,
  );
  if (using) return resolveUsingJoin(context, syntax, left, right);
  const both = [...left.columns, ...right.columns];
  const condition = on && resolveCondition(context, on, new Scope(both, outer), 'ON');
  if (condition && isVolatile(condition))
    throw new SiltError(
      'INVALID_NON_DETERMINISTIC_EXPRESSIONS',
      `ON cannot hold a random value: ${describe(condition)}. Select that in a subquery, or test it in WHERE.`,
      { at: on.at },
    );
  return {
    plan: { ...join(type, left.plan, right.plan, condition), lateral },
    columns: type === 'semi' || type === 'anti' ? left.columns : both,
  };
}
