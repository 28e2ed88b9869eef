import { SiltError } from '../../../errors.js';
import { DOUBLE, isInterval, isNumeric } from '../../../protocol/types.js';
import type { Expression } from '../../../sql/expression.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { counted } from '../collections/arguments.js';
import { argumentAs } from '../define.js';

/** An aggregate that can take WITHIN GROUP. */
export function orderedAggregate(text: string, bind: FunctionDefinition['bind']): FunctionDefinition {
  return counted(text, bind, { role: 'aggregate' });
}

export function aggregate(text: string, bind: FunctionDefinition['bind']): FunctionDefinition {
  return orderedAggregate(text, (site) => {
    if (site.modifiers.withinGroup)
      throw new SiltError('INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX', `${site.name} takes no WITHIN GROUP.`);
    return bind(site);
  });
}

/** A number or an interval as it is, and a string as a double. */
export function quantityArgument(site: CallSite): Expression {
  const value = site.args[0]!;
  return isNumeric(value.type) || isInterval(value.type) ? value : argumentAs(site, 0, DOUBLE);
}

export function allPresent(values: readonly string[]): string {
  return values.map((value) => `${value} IS NOT NULL`).join(' AND ');
}
