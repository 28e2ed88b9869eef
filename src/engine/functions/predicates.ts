import { BOOLEAN, STRING } from '../../protocol/types.js';
import { unify } from '../../sql/coercion.js';
import type { FunctionDefinition } from '../../sql/function.js';
import { argumentAs, checkArity, generic, operator, scalar } from './define.js';

function comparison(name: string, sql = name): FunctionDefinition {
  return operator(name, (site) => ({
    args: unify(site.args, `The comparison ${name}`),
    type: BOOLEAN,
    form: ([left, right]) => `${left} ${sql} ${right}`,
  }));
}

function connective(name: string): FunctionDefinition {
  return operator(name, (site) => ({
    args: site.args.map((_, index) => argumentAs(site, index, BOOLEAN)),
    type: BOOLEAN,
    form: (args) => args.join(` ${name} `),
  }));
}

function nullTest(name: string, sql: string): FunctionDefinition {
  return generic(`${name}(expr)`, (site) => {
    checkArity(site, 1);
    return { args: site.args, type: BOOLEAN, form: ([value]) => `${value} ${sql}` };
  });
}

export const PREDICATES: readonly FunctionDefinition[] = [
  ...['=', '!=', '<', '<=', '>', '>='].map((name) => comparison(name)),
  comparison('<=>', 'IS NOT DISTINCT FROM'),
  connective('and'),
  connective('or'),
  scalar('not(expr)', [BOOLEAN], BOOLEAN, ([value]) => `NOT ${value}`),
  nullTest('isnull', 'IS NULL'),
  nullTest('isnotnull', 'IS NOT NULL'),
  operator('in', (site) => ({
    args: unify(site.args, 'IN'),
    type: BOOLEAN,
    form: ([value, ...list]) => `${value} IN (${list.join(', ')})`,
  })),
  operator('between', ({ args: [value, low, high], call }) =>
    call('and', call('>=', value!, low!), call('<=', value!, high!)),
  ),
  scalar(
    'like(str, pattern[, escape])',
    [STRING, STRING, STRING],
    BOOLEAN,
    ([text, pattern, escape = "'\\'"]) => `${text} LIKE ${pattern} ESCAPE ${escape}`,
  ),
];
