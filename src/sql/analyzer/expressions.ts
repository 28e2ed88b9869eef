import { SiltError } from '../../errors.js';
import { BOOLEAN, sameName, typeName, VOID } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { asCondition, castTo, commonType, explicitCast } from '../coercion.js';
import { describe, describeName } from '../describe.js';
import {
  column,
  fieldOf,
  intLiteral,
  literal,
  newAttribute,
  someNode,
  stringLiteral,
} from '../expression.js';
import type { Expression, Lambda, SortKey, WindowSpecification } from '../expression.js';
import { named, project } from '../plan.js';
import { suggestion } from '../suggest.js';
import type {
  CallSyntax,
  ExpressionSyntax,
  FrameBound,
  LambdaSyntax,
  NameSyntax,
  SortSyntax,
  StarSyntax,
  WindowSyntax,
} from '../syntax.js';
import { bindCall, locate, located } from './context.js';
import type { AnalysisContext } from './context.js';
import { resolveQuery } from './queries.js';
import { columnsOf, isQualifiedBy, Scope } from './scope.js';

/** Functions that may be called without parentheses. */
const BARE_FUNCTIONS = new Set(['current_date', 'current_timestamp', 'current_user']);

export interface SelectItem {
  readonly name: string | undefined;
  readonly value: Expression;
}

function resolveMember(context: AnalysisContext, operand: Expression, name: string): Expression {
  const { type } = operand;
  if (type.kind === 'map') return bindCall(context, '[]', operand, stringLiteral(name));
  if (type.kind === 'array' && type.element.kind === 'struct') {
    const element = newAttribute('element', type.element);
    const body = resolveMember(context, column(element), name);
    const lambda: Lambda = { kind: 'lambda', type: body.type, parameters: [element], body };
    const args = [operand, literal(null, VOID)];
    return context.functions.bind({
      name: 'transform',
      args,
      session: context.session,
      lambda: () => lambda,
      lambdaArity: () => 1,
    });
  }
  if (type.kind !== 'struct') {
    throw new SiltError(
      'INVALID_EXTRACT_BASE_FIELD_TYPE',
      `${describe(operand)} is ${typeName(type)}, so it has no field ${name}.`,
    );
  }
  const index = type.fields.findIndex((member) => sameName(member.name, name));
  if (index >= 0) return fieldOf(operand, index);
  const names = type.fields.map((member) => member.name);
  throw new SiltError(
    'FIELD_NOT_FOUND',
    `${describe(operand)} has no field ${name}.${suggestion(name, names) || ` It has ${names.join(', ')}.`}`,
  );
}

function resolveName(
  context: AnalysisContext,
  { parts }: Pick<NameSyntax, 'parts'>,
  scope: Scope,
): Expression {
  const found = scope.find(parts);
  if (found)
    return found.fields.reduce(
      (operand, name) => resolveMember(context, operand, name),
      found.value,
    );
  const bare = parts.join('.').toLowerCase();
  if (BARE_FUNCTIONS.has(bare)) return bindCall(context, bare);
  throw scope.unresolved(parts);
}

function expandStar(context: AnalysisContext, star: StarSyntax, scope: Scope): SelectItem[] {
  const { qualifier } = star;
  let items: SelectItem[] = scope.columns.filter(
    (candidate) =>
      isQualifiedBy(candidate, qualifier) &&
      (!candidate.hidden || (qualifier.length > 0 && candidate.inQualifiedStar)),
  );
  if (items.length === 0 && qualifier.length > 0) {
    const struct = resolveName(context, { parts: qualifier }, scope);
    if (struct.type.kind !== 'struct')
      throw new SiltError(
        'CANNOT_RESOLVE_STAR_EXPAND',
        `${describeName(qualifier)} is neither a table nor a struct.`,
      );
    items = struct.type.fields.map(({ name }, index) => ({ name, value: fieldOf(struct, index) }));
  }
  const excluded = star.except.map((name) => resolveExpression(context, name, scope));
  return items.filter(({ value }) => !excluded.includes(value));
}

/** The name that an expression takes as a column or field, when it does not need a made-up one. */
function naturalName(syntax: ExpressionSyntax): string | undefined {
  if (syntax.kind === 'name') return syntax.parts.at(-1);
  if (syntax.kind === 'cast') return naturalName(syntax.operand);
  return syntax.kind === 'named' || syntax.kind === 'member' ? syntax.name : undefined;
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

export function resolveSortKeys(
  context: AnalysisContext,
  keys: readonly SortSyntax[],
  scope: Scope,
): SortKey[] {
  return keys.map((key) => ({
    ...key,
    expression: resolveExpression(context, key.expression, scope),
  }));
}

function resolveWindow(
  context: AnalysisContext,
  syntax: WindowSyntax,
  scope: Scope,
): WindowSpecification {
  const window =
    syntax.name === undefined ? syntax : context.windows.get(syntax.name.toLowerCase());
  if (!window)
    throw new SiltError(
      'MISSING_WINDOW_SPECIFICATION',
      `The window ${syntax.name} is not defined in a WINDOW clause.`,
    );
  const bound = ({ direction, offset }: FrameBound<ExpressionSyntax>): FrameBound<Expression> => ({
    direction,
    offset: offset && resolveExpression(context, offset, new Scope()),
  });
  const { frame } = window;
  return {
    partitionBy: window.partitionBy.map((key) => resolveExpression(context, key, scope)),
    orderBy: resolveSortKeys(context, window.orderBy, scope),
    frame: frame && { unit: frame.unit, start: bound(frame.start), end: bound(frame.end) },
  };
}

function resolveLambda(
  context: AnalysisContext,
  syntax: LambdaSyntax,
  offered: readonly DataType[],
  scope: Scope,
): Lambda {
  if (syntax.parameters.length > offered.length) {
    throw new SiltError(
      'INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH',
      `This lambda can take at most ${offered.length} parameters.`,
      { at: syntax.at },
    );
  }
  const parameters = syntax.parameters.map((name, index) => newAttribute(name, offered[index]!));
  const body = resolveExpression(context, syntax.body, new Scope(columnsOf(parameters), scope));
  return { kind: 'lambda', type: body.type, parameters, body };
}

function resolveCall(context: AnalysisContext, syntax: CallSyntax, scope: Scope): Expression {
  const { name, distinct, ignoreNulls } = syntax;
  const countsRows =
    name === 'count' && !distinct && syntax.args.length === 1 && syntax.args[0]!.kind === 'star';
  const items = syntax.args.flatMap((argument): SelectItem[] => {
    if (countsRows) return [{ name: undefined, value: intLiteral(1) }];
    return argument.kind === 'lambda'
      ? [{ name: undefined, value: literal(null, VOID) }]
      : resolveItem(context, argument, scope);
  });
  const lambdaAt = (index: number): LambdaSyntax | undefined =>
    syntax.args[index]?.kind === 'lambda' ? syntax.args[index] : undefined;
  const over = syntax.over && resolveWindow(context, syntax.over, scope);
  const call = context.functions.bind({
    name,
    session: context.session,
    args: items.map(({ value }) => value),
    argumentNames: items.map((item) => item.name),
    modifiers: {
      distinct,
      ignoreNulls,
      over,
      withinGroup: syntax.withinGroup && resolveSortKeys(context, syntax.withinGroup, scope),
    },
    lambdaArity: (index) => lambdaAt(index)?.parameters.length,
    lambda: (index, offered) => {
      const lambda = lambdaAt(index);
      if (lambda) return resolveLambda(context, lambda, offered, scope);
      throw new SiltError(
        'INVALID_LAMBDA_FUNCTION_CALL',
        `Argument ${index + 1} of ${name} must be a lambda, such as x -> x + 1.`,
      );
    },
  });
  const role = context.functions.find(name)?.role ?? 'scalar';
  if (role === 'window' && !over)
    throw new SiltError('WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE', `${name} needs an OVER clause.`);
  if (
    (over && role !== 'aggregate' && role !== 'window') ||
    ((distinct || syntax.filter) && role !== 'aggregate')
  ) {
    throw new SiltError(
      'INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX',
      `${name} is not an aggregate, so it takes no DISTINCT, FILTER or OVER.`,
    );
  }
  if (!syntax.filter || call.kind !== 'call') return call;
  return { ...call, filter: resolveCondition(context, syntax.filter, scope, 'FILTER') };
}

function resolveSubquery(
  context: AnalysisContext,
  syntax: Extract<ExpressionSyntax, { kind: 'subquery' }>,
  scope: Scope,
): Expression {
  const { use } = syntax;
  const plan = resolveQuery(context, syntax.query, scope);
  if (use === 'exists') return { kind: 'subquery', use, type: BOOLEAN, plan, operands: [] };
  const width = Math.max(syntax.operands.length, 1);
  if (plan.output.length !== width) {
    const code =
      use === 'in'
        ? 'DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH'
        : 'INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN';
    throw new SiltError(
      code,
      `This subquery must give ${width} column(s), not ${plan.output.length}.`,
    );
  }
  if (use === 'scalar')
    return { kind: 'subquery', use, type: plan.output[0]!.type, plan, operands: [] };
  const operands = syntax.operands.map((operand, index) => {
    const value = resolveExpression(context, operand, scope);
    return castTo(value, commonType([value.type, plan.output[index]!.type], 'IN'));
  });
  const items = plan.output.map((attribute, index) =>
    named(attribute.name, castTo(column(attribute), operands[index]!.type)),
  );
  return { kind: 'subquery', use, type: BOOLEAN, plan: project(plan, items), operands };
}

function resolveNode(context: AnalysisContext, syntax: ExpressionSyntax, scope: Scope): Expression {
  switch (syntax.kind) {
    case 'literal':
      return literal(syntax.value, syntax.type);
    case 'name':
      return resolveName(context, syntax, scope);
    case 'call':
      return resolveCall(context, syntax, scope);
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
    case 'subscript': {
      const operand = resolveExpression(context, syntax.operand, scope);
      const index = resolveExpression(context, syntax.index, scope);
      const namesField =
        index.kind === 'literal' &&
        typeof index.value === 'string' &&
        operand.type.kind === 'struct';
      return namesField
        ? resolveMember(context, operand, String(index.value))
        : bindCall(context, '[]', operand, index);
    }
    case 'subquery':
      return resolveSubquery(context, syntax, scope);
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
    return resolveNode(context, syntax, scope);
  } catch (error) {
    throw locate(error, syntax.at);
  }
}

export function rejectAggregates(expression: Expression, clause: string): Expression {
  if (!someNode(expression, (node) => node.kind === 'call' && node.role !== 'scalar'))
    return expression;
  const code = clause === 'WHERE' ? 'INVALID_WHERE_CONDITION' : 'UNSUPPORTED_EXPR_FOR_OPERATOR';
  throw new SiltError(
    code,
    `${clause} cannot hold an aggregate, window or generator function: ${describe(expression)}.`,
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
    asCondition(rejectAggregates(resolveExpression(context, syntax, scope), clause), clause),
  );
}
