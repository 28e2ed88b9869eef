import { asCondition, unify } from '../../sql/coercion.js';
import type { Binding, CallSite, FunctionDefinition } from '../../sql/function.js';
import { checkArity, generic, operator } from './define.js';

function bindCase({ args: written }: CallSite): Binding {
  const isCondition = (index: number): boolean => index % 2 === 0 && index < written.length - 1;
  const results = unify(
    written.filter((_, index) => !isCondition(index)),
    'CASE',
  );
  const args = written.map((argument, index) =>
    isCondition(index) ? asCondition(argument, 'WHEN') : results[Math.floor(index / 2)]!,
  );
  const keyword = (index: number): string =>
    isCondition(index) ? 'WHEN' : index % 2 ? 'THEN' : 'ELSE';
  return {
    args,
    type: results[0]!.type,
    form: (parts) => `CASE ${parts.map((sql, index) => `${keyword(index)} ${sql}`).join(' ')} END`,
  };
}

export const CONDITIONAL: readonly FunctionDefinition[] = [
  operator('case', bindCase),
  generic('if|iff(condition, ifTrue, ifFalse)', (site) => {
    checkArity(site, 3);
    return bindCase(site);
  }),
  generic('coalesce(expr, ...)', (site) => {
    checkArity(site, 1, Infinity);
    const args = unify(site.args, site.name);
    return { args, type: args[0]!.type, form: (values) => `coalesce(${values.join(', ')})` };
  }),
];
