import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import { containsType, typeName } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { asCondition, explicitCast } from '../coercion.js';
import { describe } from '../describe.js';
import { isWindowCall, literal, someNode } from '../expression.js';
import type { Expression, SortKey } from '../expression.js';
import { withinLimits } from '../limits.js';
import type { ExpressionSyntax, SortSyntax } from '../syntax.js';
import { resolveCall } from './calls.js';
import { bindCall, locate, located } from './context.js';
import type { AnalysisContext } from './context.js';
import { isGeneratorCall, misplacedGenerator } from './generators.js';
import { expandStar, resolveMember, resolveName } from './names.js';
import type { Scope } from './scope.js';
import { resolveSubquery } from './subqueries.js';

export interface SelectItem {
  readonly name: string | undefined;
  readonly value: Expression;
}

/** The name that an expression takes as a column or field, when it does not need a made-up one. */
function naturalName(syntax: ExpressionSyntax): string | undefined {
  if (syntax.kind === 'name') return syntax.parts.at(-1);
  if (syntax.kind === 'call') return syntax.label;
  return syntax.kind === 'named' ? syntax.name : undefined;
}

/** One item of a select list or an argument list; a star gives many. */
export function resolveItem(
  context: AnalysisContext,
  syntax: ExpressionSyntax,
  scope: Scope,
): SelectItem[] {
  if (syntax.kind === 'star') return located(syntax.at, () => expandStar(context, syntax, scope));
  return [{ name: naturalName(syntax), value: resolveExpression(context, syntax, scope) }];
}

export function isOrderable(type: DataType): boolean {
  return !containsType(type, ({ kind }) => kind === 'map' || kind === 'variant');
}

export function orderable(
  expression: Expression,
  code: ErrorCode = 'DATATYPE_MISMATCH.INVALID_ORDERING_TYPE',
): Expression {
  if (isOrderable(expression.type)) return expression;
  throw new SiltError(
    code,
    `${describe(expression)} is ${typeName(expression.type)}, which has no order.`,
  );
}

export function resolveSortKeys(
  context: AnalysisContext,
  keys: readonly SortSyntax[],
  scope: Scope,
): SortKey[] {
  return keys.map((key) => ({
    ...key,
    expression: orderable(resolveExpression(context, key.expression, scope)),
  }));
}

function resolveSubscript(
  context: AnalysisContext,
  operand: Expression,
  index: Expression,
): Expression {
  const { type } = operand;
  const hasFields =
    type.kind === 'struct' || (type.kind === 'array' && type.element.kind === 'struct');
  if (hasFields && index.kind === 'literal' && index.type.kind === 'string')
    return resolveMember(context, operand, String(index.value));
  return bindCall(context, '[]', operand, index);
}

function resolveNode(context: AnalysisContext, syntax: ExpressionSyntax, scope: Scope): Expression {
  switch (syntax.kind) {
    case 'literal':
      return literal(syntax.value, syntax.type);
    case 'name':
      return resolveName(context, syntax.parts, scope);
    case 'call':
      if (isGeneratorCall(context, syntax)) throw misplacedGenerator(context, syntax.name);
      return withinLimits(resolveCall(context, syntax, scope));
    case 'cast':
      return explicitCast(
        resolveExpression(context, syntax.operand, scope),
        syntax.type,
        syntax.mode,
      );
    case 'named':
      return resolveExpression(context, syntax.operand, scope);
    case 'member':
      return resolveMember(context, resolveExpression(context, syntax.operand, scope), syntax.name);
    case 'subscript':
      return resolveSubscript(
        context,
        resolveExpression(context, syntax.operand, scope),
        resolveExpression(context, syntax.index, scope),
      );
    case 'about':
      return resolveExpression(
        { ...context, subject: resolveExpression(context, syntax.subject, scope) },
        syntax.body,
        scope,
      );
    case 'subject':
      return context.subject!;
    case 'subquery':
      return resolveSubquery(context, syntax, scope);
    case 'multiNamed':
      throw new SiltError(
        'MULTI_ALIAS_WITHOUT_GENERATOR',
        'Only a generator, such as explode, takes a list of column names.',
      );
    case 'star':
      throw new SiltError(
        'INVALID_USAGE_OF_STAR_OR_REGEX',
        'A * can stand only in a select list or as an argument.',
      );
    case 'lambda':
      throw new SiltError(
        'INVALID_LAMBDA_FUNCTION_CALL',
        'A lambda can stand only as an argument.',
      );
  }
}

export function resolveExpression(
  context: AnalysisContext,
  syntax: ExpressionSyntax,
  scope: Scope,
): Expression {
  try {
    return context.intercept?.(syntax, context) ?? resolveNode(context, syntax, scope);
  } catch (error) {
    throw locate(error, syntax.at);
  }
}

export function rejectAggregates(expression: Expression, clause: string): Expression {
  if (!someNode(expression, (node) => node.kind === 'call' && node.role !== 'scalar'))
    return expression;
  const inWhere = someNode(expression, isWindowCall)
    ? 'WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE'
    : 'INVALID_WHERE_CONDITION';
  const code = clause === 'WHERE' ? inWhere : 'UNSUPPORTED_EXPR_FOR_OPERATOR';
  throw new SiltError(
    code,
    `${clause} cannot hold an aggregate or window function: ${describe(expression)}.`,
  );
}

/** An expression over one row. */
export function resolveRowValue(
  context: AnalysisContext,
  syntax: ExpressionSyntax,
  scope: Scope,
  clause: string,
): Expression {
  if (syntax.kind === 'literal') return literal(syntax.value, syntax.type);
  return located(syntax.at, () =>
    rejectAggregates(resolveExpression(context, syntax, scope), clause),
  );
}

/** A condition on one row. */
export function resolveCondition(
  context: AnalysisContext,
  syntax: ExpressionSyntax,
  scope: Scope,
  clause: string,
): Expression {
  return located(syntax.at, () =>
    asCondition(resolveRowValue(context, syntax, scope, clause), clause),
  );
}
