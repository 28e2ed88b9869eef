import { SiltError } from '../../../errors.js';
import { DOUBLE, isInterval } from '../../../protocol/types.js';
import { castTo } from '../../../sql/coercion.js';
import type { Expression } from '../../../sql/expression.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { counted } from '../collections/arguments.js';
import { numericArgument } from '../define.js';

export function aggregate(text: string, bind: FunctionDefinition['bind']): FunctionDefinition {
  return counted(text, bind, { role: 'aggregate' });
}

/** A number or an interval as it is, and a string as a double. */
export function quantityArgument(site: CallSite): Expression {
  const value = site.args[0]!;
  if (value.type.kind === 'timestamp' && /^(try_)?(sum|avg|mean)$/.test(site.name))
    return castTo(value, DOUBLE);
  return isInterval(value.type) ? value : numericArgument(site, 0);
}

export function allPresent(values: readonly string[]): string {
  return values.map((value) => `${value} IS NOT NULL`).join(' AND ');
}

/** For the aggregates that sort their own rows, and so take only a whole partition as a window. */
export function checkUnorderedWindow({ name, modifiers: { over } }: CallSite): void {
  if (
    over &&
    (over.orderBy.length > 0 ||
      over.frame?.start.offset ||
      over.frame?.end.offset ||
      over.frame?.end.direction === 'current')
  )
    throw new SiltError(
      'INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC',
      `The window of ${name} can have neither an ORDER BY nor a frame.`,
    );
}
