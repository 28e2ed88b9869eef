import { ascending, column, stringLiteral } from '../expression.js';
import type { Call, Expression, SortKey } from '../expression.js';
import { extend, filter, named } from '../plan.js';
import type { Plan } from '../plan.js';
import { bindCall } from './context.js';
import type { AnalysisContext } from './context.js';

/** Gives each row its session: the run of rows with its `keys` in which no pause is longer than the gap. */
export function withSessions(
  context: AnalysisContext,
  input: Plan,
  sessionWindow: Call,
  keys: readonly Expression[],
): { plan: Plan; window: Expression } {
  const [time, gap] = sessionWindow.args as [Expression, Expression];
  const call = (name: string, ...args: Expression[]): Expression =>
    bindCall(context, name, ...args);
  let plan = filter(input, call('isnotnull', time));
  const added = (value: Expression): Expression => {
    const item = named('session_window', value);
    plan = extend(plan, [item]);
    return column(item.attribute);
  };
  const over = (
    name: string,
    value: Expression,
    partitionBy: readonly Expression[],
    orderBy: SortKey[],
  ): Expression =>
    added(
      context.functions.bind({
        name,
        args: [value],
        session: context.session,
        modifiers: { over: { partitionBy, orderBy } },
      }),
    );

  const previous = over('lag', time, keys, [ascending(time)]);
  const opens = call('or', call('isnull', previous), call('>', time, call('+', previous, gap)));
  const start = over('max', call('case', opens, time), keys, [ascending(time)]);
  const end = call('+', over('max', time, [...keys, start], []), gap);
  const window = added(
    call('named_struct', stringLiteral('start'), start, stringLiteral('end'), end),
  );
  return { plan, window };
}
