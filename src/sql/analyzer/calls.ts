import { SiltError } from '../../errors.js';
import { repeatedName, VOID } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import {
  column,
  intLiteral,
  lambdaOf,
  literal,
  someNode,
  stringLiteral,
  TRUE,
} from '../expression.js';
import type { CallModifiers, Expression, Lambda } from '../expression.js';
import type { CallSyntax, LambdaSyntax } from '../syntax.js';
import { bindCall } from './context.js';
import type { AnalysisContext } from './context.js';
import {
  resolveCondition,
  resolveExpression,
  resolveItem,
  resolveSortKeys,
} from './expressions.js';
import type { SelectItem } from './expressions.js';
import { Scope } from './scope.js';
import { resolveWindow } from './windows.js';

const PICK_A_ROW = new Set(['first', 'last', 'first_value', 'last_value']);
const MAY_IGNORE_NULLS = new Set([...PICK_A_ROW, 'any_value', 'nth_value', 'lag', 'lead']);
const ORDERED_SET = new Set([
  'percentile_cont',
  'percentile_disc',
  'mode',
  'listagg',
  'string_agg',
]);

function resolveLambda(
  context: AnalysisContext,
  syntax: LambdaSyntax,
  offered: readonly DataType[],
  scope: Scope,
): Lambda {
  const { parameters: names, at } = syntax;
  if (names.length > offered.length)
    throw new SiltError(
      'INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH',
      `This lambda can take at most ${offered.length} parameters.`,
      { at },
    );
  const repeated = repeatedName(names);
  if (repeated !== undefined)
    throw new SiltError(
      'INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES',
      `A lambda has the parameter ${repeated} twice. Rename one.`,
      { at },
    );
  const lambda = lambdaOf(
    names.map((name, index) => ({ name, type: offered[index]! })),
    (parameters) => {
      const columns = parameters.map((parameter) => ({
        name: parameter.name,
        value: column(parameter),
        qualifier: [],
      }));
      return resolveExpression(
        { ...context, intercept: undefined },
        syntax.body,
        new Scope(columns, scope),
      );
    },
  );
  if (!someNode(lambda.body, ({ kind }) => kind === 'subquery')) return lambda;
  throw new SiltError(
    'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION',
    'A lambda cannot hold a subquery. Join its result in first.',
    { at },
  );
}

function checkModifiers(
  { functions }: AnalysisContext,
  { name, distinct, filter, ignoreNulls, withinGroup, over }: CallSyntax,
): void {
  if (!functions.find(name)) return;
  const role = functions.roleOf(name);
  if (role === 'window' && !over)
    throw new SiltError('WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE', `${name} needs an OVER clause.`);
  if (over && role !== 'aggregate' && role !== 'window')
    throw new SiltError(
      'UNSUPPORTED_EXPR_FOR_WINDOW',
      `${name} is neither an aggregate nor a window function, so it takes no OVER.`,
    );
  const refused =
    (distinct && role !== 'aggregate' && 'DISTINCT') ||
    (filter && role !== 'aggregate' && 'FILTER') ||
    (ignoreNulls && !MAY_IGNORE_NULLS.has(name) && 'IGNORE NULLS') ||
    (withinGroup && !ORDERED_SET.has(name) && 'WITHIN GROUP');
  if (refused)
    throw new SiltError(
      'INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX',
      `${name} does not take ${refused}.`,
    );
  if (distinct && over)
    throw new SiltError(
      'DISTINCT_WINDOW_FUNCTION_UNSUPPORTED',
      `${name}(DISTINCT ...) cannot have OVER. To count distinct values, use size(collect_set(x) OVER (...)).`,
    );
}

function resolveModifiers(
  context: AnalysisContext,
  syntax: CallSyntax,
  scope: Scope,
): CallModifiers {
  const filter = syntax.filter && resolveCondition(context, syntax.filter, scope, 'FILTER');
  const modifiers = {
    distinct: syntax.distinct,
    ignoreNulls: syntax.ignoreNulls,
    filter,
    over: syntax.over && resolveWindow(context, syntax.over, scope),
    withinGroup: syntax.withinGroup && resolveSortKeys(context, syntax.withinGroup, scope),
  };
  const { pivotFilter } = context;
  if (!pivotFilter || context.functions.roleOf(syntax.name) !== 'aggregate') return modifiers;
  return { ...modifiers, filter: bindCall(context, 'and', pivotFilter, filter ?? TRUE) };
}

function resolveArguments(
  context: AnalysisContext,
  { name, args, distinct }: CallSyntax,
  scope: Scope,
): SelectItem[] {
  const [first] = args;
  if (name === 'count' && !distinct && args.length === 1 && first?.kind === 'star') {
    if (first.qualifier.length === 0) return [{ name: undefined, value: intLiteral(1) }];
    throw new SiltError(
      'INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT',
      `count(${first.qualifier.join('.')}.*) is ambiguous. Use count(*), or name a column.`,
    );
  }
  const items: SelectItem[] = [];
  for (const argument of args) {
    if (argument.kind === 'lambda') items.push({ name: undefined, value: literal(null, VOID) });
    else for (const item of resolveItem(context, argument, scope)) items.push(item);
  }
  return items;
}

function asTuple(struct: Expression, items: readonly SelectItem[]): Expression {
  const written = items.flatMap(({ name, value }, index) => [
    stringLiteral(name ?? `col${index + 1}`),
    value,
  ]);
  return { ...struct, shown: { name: 'named_struct', written } };
}

export function resolveCall(
  context: AnalysisContext,
  syntax: CallSyntax,
  scope: Scope,
): Expression {
  const { name } = syntax;
  checkModifiers(context, syntax);
  const items = resolveArguments(context, syntax, scope);
  const unused = new Set(syntax.args.filter(({ kind }) => kind === 'lambda'));
  const lambdaAt = (index: number): LambdaSyntax | undefined =>
    syntax.args[index]?.kind === 'lambda' ? syntax.args[index] : undefined;
  const call = context.functions.bind({
    name,
    session: context.session,
    args: items.map(({ value }) => value),
    argumentNames: items.map((item) => item.name),
    modifiers: resolveModifiers(context, syntax, scope),
    lambdaArity: (index) => lambdaAt(index)?.parameters.length,
    lambda: (index, offered) => {
      const lambda = lambdaAt(index);
      if (!lambda) return undefined;
      unused.delete(lambda);
      return resolveLambda(context, lambda, offered, scope);
    },
  });
  if (unused.size === 0) return syntax.isTuple ? asTuple(call, items) : call;
  throw new SiltError(
    'INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION',
    `${name} takes no lambda there.`,
  );
}
