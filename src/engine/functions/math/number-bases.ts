import { BINARY, INT, isNumeric, LONG, STRING } from '../../../protocol/types.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { characters } from '../../emit/fragments.js';
import { asInt, MAX_LONG } from '../../emit/numbers.js';
import { raise } from '../../emit/quote.js';
import { foldList, mapList, once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { define, scalar } from '../toolkit/define.js';
import { native, strict } from '../toolkit/forms.js';

const DIGITS = "'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ'";
const LARGEST_UNSIGNED = 2n ** 64n - 1n;

function bindHex(site: CallSite): Binding {
  const { type } = site.args[0]!;
  return {
    args: [argumentAs(site, 0, isNumeric(type) ? LONG : type.kind === 'binary' ? BINARY : STRING)],
    type: STRING,
    form: native('hex'),
  };
}

/** Reads digits up to the first that the base lacks, as an unsigned 64-bit number. */
function readDigits(text: string, base: string): string {
  const digits = `regexp_extract(upper(${text}), '^-?([' || left(${DIGITS}, ${base}) || ']*)', 1)`;
  const values = mapList(
    characters(digits),
    (digit) => `CAST(strpos(${DIGITS}, ${digit}) - 1 AS HUGEINT)`,
  );
  return foldList(
    values,
    'CAST(0 AS HUGEINT)',
    (total, digit) => `least(${total} * ${base} + ${digit}, ${LARGEST_UNSIGNED + 1n})`,
  );
}

function writeDigits(value: string, base: string): string {
  const step = (state: string): string =>
    `if(${state}['rest'] = 0, ${state}, {'rest': ${state}['rest'] // ${base}, 'text': substring(${DIGITS}, ${asInt(`${state}['rest'] % ${base}`)} + 1, 1) || ${state}['text']})`;
  return once(
    `{'rest': ${value}, 'text': ''}`,
    (start) =>
      `coalesce(nullif(${foldList(`list_resize([${start}], 64)`, start, step)}['text'], ''), '0')`,
  );
}

const convertBase = strict(([number, from, to]) =>
  once(`trim(${number}, ' ')`, (text) => {
    const converted = once(readDigits(text, from!), (value) => {
      const isNegative = `starts_with(${text}, '-')`;
      const isHigh = `${value} > ${MAX_LONG}`;
      const negated = `(${LARGEST_UNSIGNED + 1n} - ${value}) & ${LARGEST_UNSIGNED}`;
      const shown = `CASE WHEN ${to} < 0 THEN if(${isHigh}, ${negated}, ${value}) WHEN ${isNegative} THEN if(${isHigh}, ${LARGEST_UNSIGNED}, ${negated}) ELSE ${value} END`;
      const overflow = raise(
        'ARITHMETIC_OVERFLOW',
        `'conv cannot hold ', ${text}, ' in 64 bits.'`,
        STRING,
      );
      return `CASE WHEN ${value} > ${LARGEST_UNSIGNED} THEN ${overflow} ELSE if(${to} < 0 AND (${isNegative} OR ${isHigh}), '-', '') || ${writeDigits(shown, `abs(${to})`)} END`;
    });
    return `CASE WHEN ${from} BETWEEN 2 AND 36 AND ${to} BETWEEN -36 AND 36 AND abs(${to}) >= 2 AND ${text} <> '' THEN ${converted} END`;
  }),
);

export const NUMBER_BASES: readonly FunctionDefinition[] = [
  scalar('bin(expr)', [LONG], STRING, native('bin')),
  define('hex(expr)', bindHex),
  scalar('conv(num, fromBase, toBase)', [STRING, INT, INT], STRING, convertBase),
];
