import { BYTE, INT, integralBits, LONG } from '../../../protocol/types.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { asHuge, asInt, asLong, lowBits, wrapped } from '../../emit/numbers.js';
import { nativeCast, raiseAbout } from '../../emit/quote.js';
import { argumentAs, integralArgument } from '../toolkit/arguments.js';
import { define, operator, scalar } from '../toolkit/define.js';
import { shared, strict } from '../toolkit/forms.js';

const BITMAP_BITS = 32_768;
/** Java's shifts, which wrap around and take the distance modulo the width. */
function shift(
  name: string,
  sql: (value: string, distance: string, bits: number) => string,
): FunctionDefinition {
  return define(`${name}(base, distance)`, (site) => {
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

function bindComplement(site: CallSite): Binding {
  const value = integralArgument(site, 0);
  return { args: [value], type: value.type, form: ([number]) => `~ ${number}` };
}

function bindBit(site: CallSite): Binding {
  const value = integralArgument(site, 0);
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
  const value = site.args[0]!.type.kind === 'boolean' ? site.args[0]! : integralArgument(site, 0);
  return { args: [value], type: INT, form: ([number]) => asInt(`bit_count(${asLong(number!)})`) };
}

export const BITS: readonly FunctionDefinition[] = [
  operator('~', bindComplement, 'operand'),
  ...SHIFT_OPERATORS,
  shift('shiftleft', (value, distance, bits) =>
    wrapped(`${asHuge(value)} * (CAST(1 AS HUGEINT) << ${distance})`, bits),
  ),
  shift('shiftright', (value, distance) => `${value} >> ${distance}`),
  shift('shiftrightunsigned', (value, distance, bits) =>
    wrapped(`${lowBits(value, bits)} >> ${distance}`, bits),
  ),
  define('bit_get|getbit(expr, pos)', bindBit),
  define('bit_count(expr)', bindBitCount),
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
];
