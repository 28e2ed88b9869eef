import { BOOLEAN, DOUBLE } from '../../../protocol/types.js';
import { operandType } from '../../../sql/coercion.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { RAISED } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { define, operator, scalar } from '../toolkit/define.js';
import { wrongOperands } from '../toolkit/errors.js';

const MAX_GUARDED_OPERANDS = 100;

/** Outside a filter the engine evaluates every operand, where Spark stops at one that settles the answer. */
function shortCircuit(name: 'and' | 'or', operands: readonly string[]): string {
  return operands.reduce((before, operand, index) => {
    if (index >= MAX_GUARDED_OPERANDS || !RAISED.test(operand))
      return `${before} ${name} ${operand}`;
    const guarded = (known: string): string =>
      `CASE WHEN ${known} = ${name === 'or'} THEN ${name === 'or'} ELSE ${known} ${name} ${operand} END`;
    // The engine plans a lambda's body twice, so only the shorter side may be repeated or go in one.
    return before.length < operand.length && !/\b(random|uuid)\(/.test(before)
      ? guarded(`(${before})`)
      : once(before, guarded);
  });
}

function bindConnective(name: 'and' | 'or', site: CallSite): Binding {
  const odd = site.args.find(({ type }) => !['boolean', 'void', 'string'].includes(type.kind));
  if (odd) {
    // Spark first complains of operands whose types differ.
    for (const operand of site.args) operandType(name.toUpperCase(), odd, operand);
    throw wrongOperands(site, 'booleans');
  }
  return {
    args: site.args.map((_, index) => argumentAs(site, index, BOOLEAN)),
    type: BOOLEAN,
    form: (args) => shortCircuit(name, args),
  };
}

function nullTest(name: string, sql: string): FunctionDefinition {
  return define(`${name}(expr)`, (site) => ({
    args: site.args,
    type: BOOLEAN,
    form: ([value]) => `${value} ${sql}`,
  }));
}

export const LOGIC: readonly FunctionDefinition[] = [
  operator('and', (site) => bindConnective('and', site), 'operand, ...'),
  operator('or', (site) => bindConnective('or', site), 'operand, ...'),
  scalar('not(expr)', [BOOLEAN], BOOLEAN, ([value]) => `NOT ${value}`),
  nullTest('isnull', 'IS NULL'),
  nullTest('isnotnull', 'IS NOT NULL'),
  scalar('isnan(expr)', [DOUBLE], BOOLEAN, ([value]) => `coalesce(isnan(${value}), false)`),
];
