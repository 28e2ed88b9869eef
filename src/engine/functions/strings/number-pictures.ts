// The formats of to_number and to_char, such as '$999,999.00'.
import { SiltError } from '../../../errors.js';
import { decimal, isDatetime, isNumeric, MAX_PRECISION, STRING } from '../../../protocol/types.js';
import type { DecimalType } from '../../../protocol/types.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Expression } from '../../../sql/expression.js';
import type { Binding, CallSite, FunctionDefinition } from '../../../sql/function.js';
import { raiseAbout, tryCast } from '../../emit/quote.js';
import { once, share } from '../../emit/variables.js';
import { decimalFor } from '../math/rounding.js';
import { argumentAs, constantArgument, isTry } from '../toolkit/arguments.js';
import { define } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { nullOf, sameAs, shared, strict } from '../toolkit/forms.js';

interface Picture {
  readonly before: string;
  readonly dollar: string;
  /** Digits and commas. */
  readonly whole: string;
  readonly hasPoint: boolean;
  readonly after: string;
  readonly type: DecimalType;
}

function readPicture(format: string): Picture {
  const plain = format.toUpperCase().replaceAll('G', ',').replaceAll('D', '.');
  const [matched, before = '', dollar = '', whole = '', point, fraction = '', after = ''] =
    /^(S|MI)?(\$)?((?:[09]+(?:,[09]+)*)?)(?:(\.)([09]*))?(S|MI|PR)?$/.exec(plain) ?? [];
  const precision = whole.replaceAll(',', '').length + fraction.length;
  if (matched && precision > 0 && precision <= MAX_PRECISION && !(before && after))
    return {
      before,
      dollar,
      whole,
      hasPoint: point !== undefined,
      after,
      type: decimal(precision, fraction.length),
    };
  throw new SiltError(
    'INVALID_FORMAT.UNEXPECTED_TOKEN',
    `'${format}' is not a number format. Write an optional S or MI, an optional $, digits (9 or 0) with commas, a fraction, and an optional S, MI or PR.`,
  );
}

/** A run that starts with 0 needs all its digits; one that starts with 9 takes fewer too. */
function wholePattern(whole: string): string {
  const groups = whole.split(',');
  const digits = (group: string): string =>
    group.startsWith('0') ? `\\d{${group.length}}` : `\\d{0,${group.length}}`;
  const from = (start: number): string => groups.slice(start).map(digits).join(',');
  return groups
    .flatMap((_, start) =>
      groups.slice(0, start).some((group) => group.startsWith('0')) ? [] : [from(start)],
    )
    .join('|');
}

function parseNumber(
  text: string,
  { before, dollar, whole, hasPoint, after, type }: Picture,
): string {
  const sign = (mark: string): string => (mark === 'S' ? '[+-]?' : mark === 'MI' ? '-?' : '');
  const body = `${sign(before)}${dollar && '\\$'}(?:${wholePattern(whole)})${hasPoint ? `(?:\\.\\d{0,${type.scale}})?` : ''}${sign(after)}`;
  const pattern = after === 'PR' ? `${body}|<${body}>` : body;
  return once(
    `regexp_replace(${text}, '\\s', '', 'g')`,
    (bare) =>
      `CASE WHEN regexp_full_match(${bare}, '${pattern}') THEN ${tryCast(`if(regexp_matches(${bare}, '[<-]'), '-', '') || regexp_replace(${bare}, '[^\\d.]', '', 'g')`, type)} END`,
  );
}

function toNumber(name: string): FunctionDefinition {
  return define(`${name}(str, fmt)`, (site) => {
    const args = [argumentAs(site, 0, STRING)];
    const format = constantArgument(site, 1);
    if (format === null) return { args, type: decimal(10, 0), form: nullOf(decimal(10, 0)) };
    const picture = readPicture(format);
    const { type } = picture;
    const failure = (text: string): string =>
      raiseAbout(
        'INVALID_FORMAT.MISMATCH_INPUT',
        "'",
        text,
        `' does not match the format '${format}'. Use try_to_number to get NULL.`,
        type,
      );
    return {
      args,
      type,
      form: shared(([text]) =>
        isTry(site)
          ? parseNumber(text!, picture)
          : `coalesce(${parseNumber(text!, picture)}, ${failure(text!)})`,
      ),
    };
  });
}

/** Places the digits before the point, each over its mark in the picture, with spaces for unused ones. */
function wholeText(digits: string, whole: string): string {
  const groups = whole.split(',');
  const width = groups.join('').length;
  const firstZero = groups.findIndex((group) => group.startsWith('0'));
  const zeros = firstZero < 0 ? 0 : groups.slice(firstZero).join('').length;
  const padded = `lpad(repeat('0', ${zeros} - length(${digits})) || ${digits}, ${width}, ' ')`;
  if (groups.length === 1) return padded;
  if (groups.length > 9) throw unsupported('A number format takes at most 8 commas.');
  return `replace(regexp_replace(${padded}, '${groups.map((group) => `(.{${group.length}})`).join('')}', '${groups.map((_, index) => `\\${index + 1}`).join(',')}'), ' ,', '  ')`;
}

function numberText(
  size: string,
  negative: string,
  { before, dollar, whole, hasPoint, after, type }: Picture,
): string {
  const { precision, scale } = type;
  const mark = (kind: string, minus: string): string =>
    kind ? `if(${negative}, '${minus}', '${kind === 'S' ? '+' : ' '}')` : "''";
  return share(
    [`ltrim(split_part(${size}, '.', 1), '0')`, `rtrim(split_part(${size}, '.', 2), '0')`],
    (digits, fraction) => {
      const point = hasPoint ? '.' : '';
      const overflow =
        wholeText(`'${'#'.repeat(precision - scale)}'`, whole) +
        ` || '${point}${'#'.repeat(scale)}'`;
      const body = `CASE WHEN length(${digits}) > ${precision - scale} OR length(${fraction}) > ${scale} THEN replace(${overflow}, ',', ' ') ELSE ${wholeText(digits, whole)} || '${point}' || rpad(${fraction}, ${scale}, '0') END`;
      const opening = after === 'PR' ? `if(${negative}, '<', '')` : mark(before, '-');
      const closing = after === 'PR' ? `if(${negative}, '>', '  ')` : mark(after, '-');
      return `replace(regexp_replace(${opening} || '${dollar}' || ${body}, '^([<+-])( +)', '\\2\\1'), ' .', '0.') || ${closing}`;
    },
  );
}

/** Spark also names the column after the function that does the work. */
function handedTo(site: CallSite, name: string, ...args: Expression[]): Binding {
  return {
    ...sameAs(site.call(name, ...args)),
    written: args,
    label: (shown) => `${name}(${shown.join(', ')})`,
  };
}

function bindToChar(site: CallSite): Binding {
  const [value, format] = [site.args[0]!, constantArgument(site, 1)];
  if (isDatetime(value.type)) return handedTo(site, 'date_format', ...site.args);
  if (format === null) return { args: [], type: STRING, form: nullOf(STRING) };
  if (value.type.kind === 'binary') {
    const name = format.trim().toLowerCase();
    if (name === 'base64' || name === 'hex') return handedTo(site, name, value);
    if (name === 'utf-8') return handedTo(site, 'decode', value, stringLiteral(name));
    throw new SiltError(
      'INVALID_PARAMETER_VALUE.BINARY_FORMAT',
      `'${format}' is not a format for binary. Use 'base64', 'hex' or 'utf-8'.`,
    );
  }
  const picture = readPicture(format);
  if (picture.hasPoint && picture.type.scale === 0)
    throw unsupported(`The format '${format}' needs a digit after its point.`);
  const type = isNumeric(value.type) ? decimalFor(value.type) : decimal(MAX_PRECISION, 18);
  return {
    args: [argumentAs(site, 0, type)],
    type: STRING,
    label: (shown) => `to_char(${shown.join(', ')})`,
    form: strict(([sql], context) =>
      once(context.cast(`abs(${sql})`, type, STRING), (size) =>
        numberText(size, `${sql} < 0`, picture),
      ),
    ),
  };
}

export const NUMBER_PICTURES: readonly FunctionDefinition[] = [
  toNumber('to_number'),
  toNumber('try_to_number'),
  define('to_char|to_varchar(expr, fmt)', bindToChar),
];
