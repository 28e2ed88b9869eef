import { DOUBLE, isNumeric } from '../../protocol/types.js';
import { unify } from '../../sql/coercion.js';
import type { FunctionDefinition } from '../../sql/function.js';
import { nativeCast } from '../emit/quote.js';
import { argumentAs, operator, wrongType } from './define.js';

function arithmetic(name: string): FunctionDefinition {
  return operator(name, (site) => {
    const args =
      name === '/'
        ? site.args.map((_, index) => argumentAs(site, index, DOUBLE))
        : unify(site.args, name);
    const { type } = args[0]!;
    if (!isNumeric(type)) throw wrongType(site, 0, 'a number');
    return { args, type, form: ([left, right]) => nativeCast(`${left} ${name} ${right}`, type) };
  });
}

export const ARITHMETIC: readonly FunctionDefinition[] = [
  ...['+', '-', '*', '/', '%'].map(arithmetic),
  operator('negative', ({ args }) => ({
    args,
    type: args[0]!.type,
    form: ([value]) => `- ${value}`,
  })),
];
