import {
  BINARY,
  BYTE,
  INT,
  integralBits,
  isIntegral,
  isNumeric,
  LONG,
  STRING,
} from '../../../protocol/types.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { asInt, asLong, wrapped } from '../../emit/numbers.js';
import { nativeCast, raise, raiseAbout } from '../../emit/quote.js';
import { foldList, mapList, once } from '../../emit/variables.js';
import {
  argumentAs,
  checkArity,
  generic,
  native,
  operator,
  scalar,
  shared,
  strict,
  wrongType,
} from '../define.js';

const DIGITS = "'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ'";
const BITMAP_BITS = 32_768;
const LARGEST_UNSIGNED = 2n ** 64n - 1n;

function integralArgument(site: CallSite): Expression {
  const value = site.args[0]!;
  if (isIntegral(value.type)) return value;
  if (value.type.kind === 'void') return argumentAs(site, 0, INT);
  throw wrongType(site, 0, 'an integer');
}

/** Java's shifts, which wrap around and take the distance modulo the width. */
function shift(
  name: string,
  sql: (value: string, distance: string, bits: number) => string,
): FunctionDefinition {
  return generic(`${name}(base, distance)`, (site) => {
    checkArity(site, 2);
    const type = site.args[0]!.type.kind === 'long' ? LONG : INT;
    const bits = integralBits(type);
    return {
      args: [argumentAs(site, 0, type), argumentAs(site, 1, INT)],
      type,
      form: ([value, distance]) =>
        nativeCast(sql(value!, `(${distance} & ${bits - 1})`, bits), type),
    };
  });
}

const SHIFT_OPERATORS = Object.entries({
  '<<': 'shiftleft',
  '>>': 'shiftright',
  '>>>': 'shiftrightunsigned',
}).map(([symbol, name]) => operator(symbol, (site) => site.call(name, ...site.args)));

function bindBit(site: CallSite): Binding {
  checkArity(site, 2);
  const value = integralArgument(site);
  const bits = integralBits(value.type);
  return {
    args: [value, argumentAs(site, 1, INT)],
    type: BYTE,
    form: strict(
      ([number, position]) =>
        `CASE WHEN ${position} BETWEEN 0 AND ${bits - 1} THEN ${nativeCast(`(${asLong(number!)} >> ${position}) & 1`, BYTE)} ELSE ${raiseAbout('INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE', 'There is no bit ', position!, `: they run from 0 to ${bits - 1}.`, BYTE)} END`,
    ),
  };
}

function bindBitCount(site: CallSite): Binding {
  checkArity(site, 1);
  const value = site.args[0]!.type.kind === 'boolean' ? site.args[0]! : integralArgument(site);
  return { args: [value], type: INT, form: ([number]) => asInt(`bit_count(${asLong(number!)})`) };
}

function bindHex(site: CallSite): Binding {
  checkArity(site, 1);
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
    `regexp_extract_all(${digits}, '.')`,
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
      const isHigh = `${value} > ${LARGEST_UNSIGNED / 2n}`;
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

export const BITS: readonly FunctionDefinition[] = [
  operator('~', (site) => {
    const value = integralArgument(site);
    return { args: [value], type: value.type, form: ([number]) => `~ ${number}` };
  }),
  ...SHIFT_OPERATORS,
  shift('shiftleft', (value, distance, bits) =>
    wrapped(`CAST(${value} AS HUGEINT) * (CAST(1 AS HUGEINT) << ${distance})`, bits),
  ),
  shift('shiftright', (value, distance) => `${value} >> ${distance}`),
  shift('shiftrightunsigned', (value, distance, bits) =>
    wrapped(`(CAST(${value} AS HUGEINT) & ${2n ** BigInt(bits) - 1n}) >> ${distance}`, bits),
  ),
  generic('bit_get|getbit(expr, pos)', bindBit),
  generic('bit_count(expr)', bindBitCount),
  scalar(
    'bitmap_bit_position(value)',
    [LONG],
    LONG,
    shared(([value]) => `if(${value} > 0, ${value} - 1, - ${value}) % ${BITMAP_BITS}`),
  ),
  scalar(
    'bitmap_bucket_number(value)',
    [LONG],
    LONG,
    shared(
      ([value]) =>
        `CASE WHEN ${value} > 0 THEN 1 + (${value} - 1) // ${BITMAP_BITS} ELSE ${value} // ${BITMAP_BITS} END`,
    ),
  ),
  scalar('bin(expr)', [LONG], STRING, native('bin')),
  generic('hex(expr)', bindHex),
  scalar('conv(num, fromBase, toBase)', [STRING, INT, INT], STRING, convertBase),
];
