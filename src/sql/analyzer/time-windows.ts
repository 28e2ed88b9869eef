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
import { withSessions } from './session-windows.js';

const NAMES = ['window', 'session_window'];

/** The one argument of a `window` call is the list of windows that a row falls in. */
export function isTimeWindow(node: Expression): node is Call {
  return node.kind === 'call' && NAMES.includes(node.name);
}

function findWindowCall(expressions: readonly ExpressionSyntax[]): ExpressionSyntax | undefined {
  for (const each of expressions) {
    if (each.kind === 'call' && NAMES.includes(each.name)) return each;
    const found = findWindowCall(
      each.kind === 'call' ? each.args : 'operand' in each ? [each.operand] : [],
    );
    if (found) return found;
  }
  return undefined;
}

function withFixedWindows(input: Plan, call: Call): { plan: Plan; window: Expression } {
  const generator = generatorOf(call.args[0]!);
  return { plan: generate(input, generator), window: column(generator.element) };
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
  if (call.name === 'session_window' && (!keys.includes(written) || groupBy?.sets))
    throw new SiltError(
      'UNSUPPORTED_EXPR_FOR_OPERATOR',
      'session_window must be a key of a plain GROUP BY.',
    );
  const otherKeys = (): Expression[] =>
    keys
      .filter((key) => key !== written)
      .map((key) => {
        if (key.kind === 'literal')
          throw new SiltError(
            'UNSUPPORTED_EXPR_FOR_OPERATOR',
            'Beside session_window, GROUP BY takes no positions. Name the keys.',
          );
        return resolveRowValue(context, key, scope, 'GROUP BY');
      });
  const windowed =
    call.name === 'window'
      ? withFixedWindows(plan, call)
      : withSessions(context, plan, call, otherKeys());
  const named: ScopeColumn = {
    name: call.name,
    value: { ...call, shown: call.name },
    qualifier: [],
    hidden: true,
  };
  const replace = (node: Expression): Expression | undefined => {
    if (!isTimeWindow(node)) return undefined;
    if (identityOf(node) === identityOf(call)) return windowed.window;
    throw new SiltError('MULTIPLE_TIME_WINDOWS', 'One SELECT can use only one time window.');
  };
  return {
    plan: windowed.plan,
    columns: [...scope.columns, named],
    lift: (expression) =>
      someNode(expression, isTimeWindow) ? rewrite(expression, replace) : expression,
  };
}
