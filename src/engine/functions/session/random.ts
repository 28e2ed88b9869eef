import { DOUBLE, INT, LONG, STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { castTo, operandType } from '../../../sql/coercion.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { joinList, mapList } from '../../emit/variables.js';
import { argumentAs, numericArgument } from '../toolkit/arguments.js';
import { define } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { sameAs } from '../toolkit/forms.js';

const ALPHANUMERIC = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

/** A function whose argument at `seedAt` is a seed. */
function seedless(
  signature: string,
  seedAt: number,
  bind: (site: CallSite) => Binding,
): FunctionDefinition {
  const bindUnseeded = (site: CallSite): Binding => {
    if (site.args.length <= seedAt) return bind(site);
    throw unsupported(
      `${site.name} takes no seed, since Spark's sequence for it cannot be reproduced. For a repeatable value, hash a key with xxhash64.`,
    );
  };
  return define(signature, bindUnseeded, { volatile: true });
}

function drawing(type: DataType, sql: string): () => Binding {
  return () => ({ args: [], type, form: () => sql });
}

function bindUniform(site: CallSite): Binding {
  const bounds = [0, 1].map((index) => numericArgument(site, index));
  const type = operandType(site.name, bounds[0]!, bounds[1]!);
  const [low, high] = bounds.map((bound) => castTo(bound, DOUBLE)) as [Expression, Expression];
  return sameAs(
    castTo(site.call('+', low, site.call('*', site.call('-', high, low), site.call('rand'))), type),
  );
}

function bindRandomText(site: CallSite): Binding {
  const letter = `'${ALPHANUMERIC}'[CAST(floor(random() * ${ALPHANUMERIC.length}) AS INTEGER) + 1]`;
  return {
    args: [argumentAs(site, 0, INT)],
    type: STRING,
    form: ([length]) => joinList(mapList(`range(${length})`, () => letter)),
  };
}

export const RANDOM: readonly FunctionDefinition[] = [
  seedless('rand|random([seed])', 0, drawing(DOUBLE, 'random()')),
  seedless(
    'randn([seed])',
    0,
    drawing(DOUBLE, 'sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())'),
  ),
  seedless('uniform(min, max[, seed])', 2, bindUniform),
  seedless('randstr(length[, seed])', 1, bindRandomText),
  seedless('uuid([seed])', 0, drawing(STRING, 'CAST(uuid() AS VARCHAR)')),
  define('monotonically_increasing_id()', drawing(LONG, 'row_number() OVER () - 1'), {
    volatile: true,
  }),
];
