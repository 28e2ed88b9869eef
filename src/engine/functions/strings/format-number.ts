import {
  decimal,
  DOUBLE,
  INT,
  isFloating,
  MAX_PRECISION,
  STRING,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { asDecimal, castTo } from '../../../sql/coercion.js';
import { intLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FormContext, FunctionDefinition } from '../../../sql/function.js';
import { UNSUPPORTED } from '../../emit/fragments.js';
import { nativeCast, quoteString, raiseAbout } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { roundHalfEven } from '../math/rounding.js';
import { argumentAs, constantArgument, numericArgument } from '../toolkit/arguments.js';
import { constantOf } from '../toolkit/constants.js';
import { define } from '../toolkit/define.js';
import { unsupported, wrongType } from '../toolkit/errors.js';
import { nullOf, shared } from '../toolkit/forms.js';

export const MAX_PLACES = 30;
const MAX_COLUMN_PLACES = 8;

/** Puts commas into the digits before the point. */
export function grouped(sql: string, size = 3): string {
  return once(
    sql,
    (text) =>
      `ltrim(reverse(regexp_replace(reverse(split_part(${text}, '.', 1)), '\\d{${size}}', '\\0,', 'g')), ',') || regexp_extract(${text}, '\\..*')`,
  );
}

/** A double's shortest text, rounded half up and padded to `places`. */
export function shortestFixed(size: string, places: number, context: FormContext): string {
  const exact = decimal(MAX_PRECISION, places);
  return context.cast(context.cast(size, DOUBLE, exact), exact, STRING);
}

/** The digits of a number's size as Java's DecimalFormat gives them, rounded half to even. */
function fixedDigits(value: string, type: DataType, places: number, context: FormContext): string {
  if (places > MAX_PLACES)
    throw unsupported(
      `A number can be formatted with at most ${MAX_PLACES} places, not ${places}.`,
    );
  if (isFloating(type))
    return once(
      `abs(${nativeCast(value, DOUBLE)})`,
      (size) =>
        `CASE WHEN ${size} < 1e${15 - places} THEN printf('%.${places}f', ${size}) ELSE ${shortestFixed(size, places, context)} END`,
    );
  const exact = asDecimal(type);
  const [rounded, roundedType] = roundHalfEven(`abs(${nativeCast(value, exact)})`, exact, places);
  const zeros =
    (roundedType.scale === 0 && places > 0 ? '.' : '') + '0'.repeat(places - roundedType.scale);
  return `${context.cast(rounded, roundedType, STRING)} || '${zeros}'`;
}

const isNegative = (value: string, type: DataType): string =>
  isFloating(type) ? `signbit(${value})` : `${value} < 0`;

/** The plain kind of DecimalFormat pattern: text, digits and commas, a fraction, and text. */
const NUMBER_PATTERN =
  /^([^#0,.;%\u2030\u00a4'E]*)([#,]*[0,]*)(?:\.(0*#*))?([^#0,.;%\u2030\u00a4'E]*(?:%\)?)?)$/;

interface NumberPattern {
  readonly prefix: string;
  readonly whole: string;
  readonly fraction: string;
  readonly suffix: string;
}

/** Of a second pattern, for negative numbers, Java takes only the text around the digits. */
function readNumberPattern(pattern: string): [positive: NumberPattern, negative: NumberPattern] {
  const halves = (pattern || '#,##0').split(';');
  const [positive, negative] = halves.map((half): NumberPattern => {
    const [, prefix = '', whole, fraction = '', suffix = ''] = NUMBER_PATTERN.exec(half) ?? [];
    if (
      whole &&
      !whole.endsWith(',') &&
      !/\.(?![#0])/.test(half) &&
      halves.length <= 2 &&
      half.includes('%') === pattern.includes('%')
    )
      return { prefix, whole, fraction, suffix };
    throw unsupported(
      `format_number does not support the pattern '${pattern}'. Use one such as '#,##0.00'.`,
    );
  }) as [NumberPattern, NumberPattern?];
  const differs =
    negative && (negative.prefix !== positive.prefix || negative.suffix !== positive.suffix);
  return [positive, differs ? negative : { ...positive, prefix: `-${positive.prefix}` }];
}

function patternedNumber(
  value: string,
  type: DataType,
  pattern: string,
  context: FormContext,
): string {
  const [positive, negative] = readNumberPattern(pattern);
  const { whole, fraction } = positive;
  const leastPlaces = fraction.replaceAll('#', '').length;
  const leastWhole = whole.replaceAll(/[#,]/g, '').length || (leastPlaces > 0 ? 0 : 1);
  let digits = fixedDigits(value, type, fraction.length, context);
  if (leastPlaces < fraction.length)
    digits = `rtrim(regexp_replace(${digits}, '0{0,${fraction.length - leastPlaces}}$', ''), '.')`;
  if (leastWhole !== 1)
    digits = `regexp_replace('${'0'.repeat(leastWhole)}' || ${digits}, '^0*(\\d{${leastWhole}})', '\\1')`;
  if (whole.includes(',')) digits = grouped(digits, whole.length - whole.lastIndexOf(',') - 1);
  const size = isFloating(type) ? `CASE WHEN isinf(${value}) THEN '∞' ELSE ${digits} END` : digits;
  const affix = (side: 'prefix' | 'suffix'): string =>
    `if(${isNegative(value, type)}, ${quoteString(negative[side])}, ${quoteString(positive[side])})`;
  const text = `${affix('prefix')} || ${size} || ${affix('suffix')}`;
  return isFloating(type) ? `CASE WHEN isnan(${value}) THEN 'NaN' ELSE ${text} END` : text;
}

function patternWith(places: number): string {
  return `#,##0${places === 0 ? '' : '.'}${'0'.repeat(Math.min(places, MAX_PLACES + 1))}`;
}

function bindPlacesFromColumn(number: Expression, places: Expression): Binding {
  const form = shared(([value, count], context) => {
    const cases = Array.from(
      { length: MAX_COLUMN_PLACES + 1 },
      (_, each) =>
        `WHEN ${count} = ${each} THEN ${patternedNumber(value!, number.type, patternWith(each), context)}`,
    );
    const refusal = raiseAbout(
      UNSUPPORTED,
      `From a column, format_number takes at most ${MAX_COLUMN_PLACES} places, not `,
      count!,
      '.',
      STRING,
    );
    return `CASE ${cases.join(' ')} WHEN ${count} > 0 THEN ${refusal} END`;
  });
  return { args: [number, places], type: STRING, form };
}

function bindFormatNumber(site: CallSite): Binding {
  if (site.args[0]!.type.kind === 'string') throw wrongType(site, 0, 'a number');
  const number = numericArgument(site, 0);
  const isPattern = site.args[1]!.type.kind === 'string';
  if (!isPattern && constantOf(site.args[1]!) === undefined)
    return bindPlacesFromColumn(number, argumentAs(site, 1, INT));
  const format = constantArgument(site, 1, isPattern ? STRING : INT);
  const args = [
    format?.includes('%')
      ? site.call(
          '*',
          castTo(number, isFloating(number.type) ? DOUBLE : asDecimal(number.type)),
          intLiteral(100),
        )
      : number,
  ];
  if (format === null || (!isPattern && Number(format) < 0))
    return { args, type: STRING, form: nullOf(STRING) };
  const pattern = isPattern ? format : patternWith(Number(format));
  return {
    args,
    type: STRING,
    form: shared(([value], context) => patternedNumber(value!, args[0]!.type, pattern, context)),
  };
}

export const FORMAT_NUMBER: readonly FunctionDefinition[] = [
  define('format_number(number, placesOrPattern)', bindFormatNumber),
];
