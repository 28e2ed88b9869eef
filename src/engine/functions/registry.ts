import type { ErrorCode } from '../../errors.js';
import { stringLiteral, TRUE } from '../../sql/expression.js';
import type { Expression } from '../../sql/expression.js';
import { FunctionRegistry } from '../../sql/function.js';
import { AGGREGATE_FAMILIES } from './aggregates/index.js';
import { COLLECTION_FAMILIES } from './collections/index.js';
import { GENERATOR_FAMILIES } from './generators/index.js';
import { INTERNAL } from './internal.js';
import { SCALAR_FAMILIES } from './scalar-families.js';

export const FUNCTION_FAMILIES = {
  ...SCALAR_FAMILIES,
  ...COLLECTION_FAMILIES,
  ...AGGREGATE_FAMILIES,
  ...GENERATOR_FAMILIES,
};

export const FUNCTIONS = new FunctionRegistry([
  ...Object.values(FUNCTION_FAMILIES).flat(),
  ...INTERNAL,
]);

const NO_SESSION = { timeZone: 'UTC', now: 0, catalog: '', schema: '' };

/** Builds a call in code, to a function that does not depend on the session. */
export function call(name: string, ...args: Expression[]): Expression {
  return FUNCTIONS.bind({ name, args, session: NO_SESSION });
}

export function allOf(conditions: readonly Expression[]): Expression {
  return conditions.length > 1
    ? FUNCTIONS.bind({ name: 'and', args: conditions, session: NO_SESSION })
    : (conditions[0] ?? TRUE);
}

/** `value`, but a SiltError for a row where `failed` is true. */
export function guard(
  value: Expression,
  failed: Expression,
  code: ErrorCode,
  message: Expression,
): Expression {
  return call('$guard', value, failed, stringLiteral(code), message);
}
