import { BOOLEAN, DOUBLE, FLOAT, isNested, STRING } from '../../../protocol/types.js';
import { castTo, unify } from '../../../sql/coercion.js';
import { intLiteral, literal } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { share } from '../../emit/variables.js';
import { argumentAs, checkOrderable } from '../toolkit/arguments.js';
import { define, operator } from '../toolkit/define.js';
import { mismatch, typesOf, wrongType } from '../toolkit/errors.js';
import { native, sameAs, shared } from '../toolkit/forms.js';
import { orderingKey } from '../toolkit/ordering.js';

function bindCase(site: CallSite): Binding {
  const isCondition = (index: number): boolean => index % 2 === 0 && index < site.args.length - 1;
  const results = unify(
    site.args.filter((_, index) => !isCondition(index)),
    'CASE',
  );
  const args = site.args.map((argument, index) => {
    if (!isCondition(index)) return results[Math.floor(index / 2)]!;
    if (argument.type.kind !== 'boolean' && argument.type.kind !== 'void')
      throw wrongType(site, index, 'boolean');
    return castTo(argument, BOOLEAN);
  });
  const keyword = (index: number): string =>
    isCondition(index) ? 'WHEN' : index % 2 ? 'THEN' : 'ELSE';
  return {
    args,
    type: results[0]!.type,
    form: (parts) => `CASE ${parts.map((sql, index) => `${keyword(index)} ${sql}`).join(' ')} END`,
  };
}

function bindCoalesce(site: CallSite): Binding {
  const args = unify(site.args, site.name);
  return { args, type: args[0]!.type, form: native('coalesce') };
}

function bindNullIf(site: CallSite): Binding {
  const [value, other = intLiteral(0)] = site.args as [Expression, Expression?];
  const compared = site.call('=', value, other);
  if (compared.kind !== 'call') return sameAs(compared);
  const { type } = compared.args[0]!;
  return {
    args: [value, compared.args[1]!],
    type: value.type,
    form: shared(
      ([own, theirs], context) =>
        `CASE WHEN ${context.cast(own!, value.type, type)} = ${theirs} THEN NULL ELSE ${own} END`,
    ),
  };
}

function extreme(name: string): FunctionDefinition {
  return define(`${name}(expr, expr, ...)`, (site) => {
    const kinds = new Set(site.args.map(({ type }) => type.kind).filter((kind) => kind !== 'void'));
    if (kinds.has('string') && kinds.size > 1)
      throw mismatch('DATA_DIFF_TYPES', `${name} mixes ${typesOf(site)}. Cast them to one type.`);
    const args = unify(site.args, name);
    checkOrderable(name, args[0]!.type);
    const { type } = args[0]!;
    if (!isNested(type)) return { args, type, form: native(name) };
    const pick = (best: string, next: string): string =>
      `CASE WHEN ${best} IS NULL OR ${next} IS NOT NULL AND ${orderingKey(next, type)} ${name === 'least' ? '<' : '>'} ${orderingKey(best, type)} THEN ${next} ELSE ${best} END`;
    return {
      args,
      type,
      form: (values) => values.reduce((best, next) => share([best, next], pick)),
    };
  });
}

/** Oracle's DECODE: `decode(expr, search, result, ..., default)`. */
export function bindDecode(site: CallSite): Binding {
  const [subject, ...rest] = site.args;
  const args = rest.map((argument, index) =>
    index % 2 === 0 && index < rest.length - 1 ? site.call('<=>', subject!, argument) : argument,
  );
  return bindCase({
    ...site,
    args: rest.length % 2 ? args : [...args, literal(null, STRING)],
  });
}

export const CONDITIONAL: readonly FunctionDefinition[] = [
  operator('case', bindCase, 'condition, result, ...'),
  define('if|iff(condition, ifTrue, ifFalse)', bindCase),
  define('coalesce(expr, ...)', bindCoalesce),
  define('nvl|ifnull(expr, ifNull)', bindCoalesce),
  define('nvl2(expr, ifNotNull, ifNull)', (site) =>
    bindCase({ ...site, args: site.args.with(0, site.call('isnotnull', site.args[0]!)) }),
  ),
  define('nullif(expr, other)', bindNullIf),
  define('nullifzero(expr)', bindNullIf),
  define('zeroifnull(expr)', (site) =>
    bindCoalesce({ ...site, args: [...site.args, intLiteral(0)] }),
  ),
  define('nanvl(expr, ifNaN)', (site) => {
    const type = site.args.every((argument) => argument.type.kind === 'float') ? FLOAT : DOUBLE;
    return {
      args: [argumentAs(site, 0, type), argumentAs(site, 1, type)],
      type,
      form: shared(([value, other]) => `CASE WHEN isnan(${value}) THEN ${other} ELSE ${value} END`),
    };
  }),
  extreme('greatest'),
  extreme('least'),
];
