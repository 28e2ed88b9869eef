import type { ErrorCode } from '../../../errors.js';
import { BOOLEAN, STRING, VOID } from '../../../protocol/types.js';
import { describe } from '../../../sql/describe.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { raise } from '../../emit/quote.js';
import { constantArgument } from '../toolkit/arguments.js';
import { bindArguments, define, operator, scalar } from '../toolkit/define.js';

function bindAssertTrue(site: CallSite): Binding {
  return {
    ...bindArguments(site, [BOOLEAN, stringLiteral(`'${describe(site.args[0]!)}' is not true!`)]),
    type: VOID,
    form: ([condition, message]) =>
      `CASE WHEN ${condition} THEN NULL ELSE ${raise('USER_RAISED_EXCEPTION', message!, VOID)} END`,
  };
}

function bindGuard(site: CallSite): Binding {
  const [value, failed, , message] = site.args as [Expression, Expression, Expression, Expression];
  // A user can call it by a quoted name, and the code goes into SQL as it is.
  const code = String(constantArgument(site, 2)).replaceAll(/[^\w.]/g, '') as ErrorCode;
  return {
    args: [value, failed, message],
    type: value.type,
    form: ([result, test, text]) =>
      `CASE WHEN ${test} THEN ${raise(code, text!, value.type)} ELSE ${result} END`,
  };
}

export const ASSERTIONS: readonly FunctionDefinition[] = [
  scalar('raise_error(message)', [STRING], VOID, ([message]) =>
    raise('USER_RAISED_EXCEPTION', message!, VOID),
  ),
  define('assert_true(condition[, message])', bindAssertTrue),
  operator('$guard', bindGuard, 'value, failed, code, message'),
];
