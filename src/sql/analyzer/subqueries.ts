import { counted, SiltError } from '../../errors.js';
import { BOOLEAN, typeName } from '../../protocol/types.js';
import { castTo, widerType } from '../coercion.js';
import { describe } from '../describe.js';
import { FALSE, rewrite, someNode } from '../expression.js';
import type { Expression } from '../expression.js';
import type { ExpressionSyntax } from '../syntax.js';
import { bindCall } from './context.js';
import type { AnalysisContext } from './context.js';
import { orderable, resolveExpression } from './expressions.js';
import { resolveQuery } from './queries.js';
import type { Scope } from './scope.js';
import { withTypes } from './set-operations.js';

export function resolveSubquery(
  context: AnalysisContext,
  syntax: Extract<ExpressionSyntax, { kind: 'subquery' }>,
  scope: Scope,
): Expression {
  const { use } = syntax;
  const plan = resolveQuery(
    { ...context, intercept: undefined, pivotFilter: undefined, inSelectList: false },
    syntax.query,
    scope,
  );
  if (use === 'exists') return { kind: 'subquery', use, type: BOOLEAN, plan, operands: [] };
  const width = Math.max(syntax.operands.length, 1);
  if (plan.output.length !== width) {
    const code =
      use === 'in'
        ? 'DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH'
        : 'INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN';
    throw new SiltError(
      code,
      `This subquery must give ${counted(width, 'column')}, not ${plan.output.length}.`,
    );
  }
  if (use === 'scalar')
    return { kind: 'subquery', use, type: plan.output[0]!.type, plan, operands: [] };
  const operands = syntax.operands.map((operand, index) => {
    const value = resolveExpression(context, operand, scope);
    const { type } = plan.output[index]!;
    const common = widerType(value.type, type);
    if (common) return orderable(castTo(value, common));
    throw new SiltError(
      'DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH',
      `IN cannot look for ${typeName(value.type)} among values of ${typeName(type)}.`,
    );
  });
  return { kind: 'subquery', use, type: BOOLEAN, plan: withTypes(plan, operands), operands };
}

function isMembership(node: Expression): boolean {
  return node.kind === 'subquery' && node.use === 'in';
}

/** As a value, Spark's `x [NOT] IN (subquery)` is false where standard SQL's is NULL. */
export function withTwoValuedMembership(
  context: AnalysisContext,
  expression: Expression,
): Expression {
  if (!someNode(expression, isMembership)) return expression;
  return rewrite(expression, (node) => {
    const test = node.kind === 'call' && node.name === 'not' ? node.args[0]! : node;
    return isMembership(test)
      ? { ...bindCall(context, 'coalesce', node, FALSE), shown: describe(node) }
      : undefined;
  });
}
