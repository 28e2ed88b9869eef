import { SiltError } from '../../errors.js';
import { column, rewrite, someNode } from '../expression.js';
import type { Call, Expression } from '../expression.js';
import { identityOf } from '../identity.js';
import { generate } from '../plan.js';
import type { Plan } from '../plan.js';
import type { ExpressionSyntax, SelectSyntax } from '../syntax.js';
import type { AnalysisContext } from './context.js';
import { resolveRowValue } from './expressions.js';
import { generatorOf } from './generators.js';
import type { Relation, Scope, ScopeColumn } from './scope.js';

/** A call of `window(time, duration)`. Its one argument is the list of windows that a row falls in. */
export function isTimeWindow(node: Expression): node is Call {
  return node.kind === 'call' && node.name === 'window';
}

function findWindowCall(expressions: readonly ExpressionSyntax[]): ExpressionSyntax | undefined {
  for (const each of expressions) {
    if (each.kind === 'call' && each.name === 'window') return each;
    const found = findWindowCall(
      each.kind === 'call' ? each.args : 'operand' in each ? [each.operand] : [],
    );
    if (found) return found;
  }
  return undefined;
}

export interface WindowedInput extends Relation {
  /** Replaces calls of `window` with the row's window. */
  readonly lift: (expression: Expression) => Expression;
}

/** If the query selects or groups by `window(...)`, repeats each row for every window that it falls in. */
export function withTimeWindow(
  context: AnalysisContext,
  { groupBy, items }: SelectSyntax,
  plan: Plan,
  scope: Scope,
): WindowedInput {
  const keys = groupBy && groupBy.keys !== 'all' ? groupBy.keys : [];
  const written = findWindowCall([...keys, ...items]);
  if (!written) return { plan, columns: scope.columns, lift: (expression) => expression };
  const call = resolveRowValue(context, written, scope, 'window') as Call;
  const generator = generatorOf(call.args[0]!);
  const named: ScopeColumn = {
    name: 'window',
    value: { ...call, shown: 'window' },
    qualifier: [],
    hidden: true,
  };
  const replace = (node: Expression): Expression | undefined => {
    if (!isTimeWindow(node)) return undefined;
    if (identityOf(node) === identityOf(call)) return column(generator.element);
    throw new SiltError('MULTIPLE_TIME_WINDOWS', 'One SELECT can use only one time window.');
  };
  return {
    plan: generate(plan, generator),
    columns: [...scope.columns, named],
    lift: (expression) =>
      someNode(expression, isTimeWindow) ? rewrite(expression, replace) : expression,
  };
}
