import { SiltError } from '../../../errors.js';
import {
  DOUBLE,
  integralBits,
  isFloating,
  isIntegral,
  isNumeric,
  STRING,
  typeName,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { Binding, CallSite, FormContext, FunctionDefinition } from '../../../sql/function.js';
import { asText, lowBits } from '../../emit/numbers.js';
import { nativeCast, quoteString } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { define } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { nullOf, shared } from '../toolkit/forms.js';
import { grouped, MAX_PLACES, shortestFixed } from './format-number.js';

/** One `%` field of a java.util.Formatter pattern. */
interface FormatField {
  readonly text: string;
  /** Which argument it shows, from 0. */
  readonly index: number;
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  readonly conversion: string;
}

function signedField({ flags, width }: FormatField, negative: string, digits: string): string {
  const sign = `if(${negative}, '-', '${/[+ ]/.exec(flags)?.[0] ?? ''}')`;
  const size = flags.includes(',') ? grouped(digits) : digits;
  return flags.includes('0')
    ? `${sign} || ${once(size, (text) => `repeat('0', ${width} - length(${sign} || ${text})) || ${text}`)}`
    : `${sign} || ${size}`;
}

function numberField(
  field: FormatField,
  value: string,
  type: DataType,
  context: FormContext,
): string | undefined {
  const conversion = field.conversion.toLowerCase();
  if (conversion === 'f' && isFloating(type) && (field.precision ?? 6) <= MAX_PLACES) {
    const finite = signedField(
      field,
      `signbit(${value})`,
      shortestFixed(`abs(${nativeCast(value, DOUBLE)})`, field.precision ?? 6, context),
    );
    return `CASE WHEN isfinite(${value}) THEN ${finite} ELSE ${context.cast(value, type, STRING)} END`;
  }
  if (!isIntegral(type) || field.precision !== undefined) return undefined;
  if (conversion === 'd') return signedField(field, `${value} < 0`, `ltrim(${asText(value)}, '-')`);
  const bits = `CAST(${lowBits(value, integralBits(type))} AS UBIGINT)`;
  return 'xo'.includes(conversion) && !/[+ ,]/.test(field.flags)
    ? signedField(field, 'false', `printf('%${conversion}', ${bits})`)
    : undefined;
}

/** Java would show a date as a count of days, and a tiny decimal with an exponent. */
function printsAsCast(type: DataType): boolean {
  return type.kind === 'decimal'
    ? type.scale <= 6
    : type.kind === 'string' || type.kind === 'boolean' || isNumeric(type);
}

function fieldText(
  field: FormatField,
  value: string,
  type: DataType,
  context: FormContext,
): string {
  const conversion = field.conversion.toLowerCase();
  const cut = (text: string): string =>
    field.precision === undefined ? text : `left(${text}, ${field.precision})`;
  let text: string | undefined;
  if (conversion === 'b')
    text = cut(
      asText(type.kind === 'boolean' ? `coalesce(${value}, false)` : `${value} IS NOT NULL`),
    );
  else if (type.kind === 'void') text = 'NULL';
  else if (conversion !== 's') text = numberField(field, value, type, context);
  else if (printsAsCast(type)) text = cut(context.cast(value, type, STRING));
  if (!text || /[#(<]/.test(field.flags))
    throw unsupported(
      `format_string does not support ${field.text} for ${typeName(type)}. Use %s for a string, %d for an integer or %f for a double.`,
    );
  const cased = `${conversion === field.conversion ? '' : 'upper'}(coalesce(${text}, ${cut("'null'")}))`;
  return field.width
    ? once(
        cased,
        (shown) =>
          `${field.flags.includes('-') ? 'rpad' : 'lpad'}(${shown}, CAST(greatest(${field.width}, length(${shown})) AS INTEGER), ' ')`,
      )
    : cased;
}

/** A field, or a run of plain text. Groups: position, flags, width, precision, conversion. */
const FORMAT_PIECE = /%(?:(\d+)\$)?([-#+ 0,(<]*)(\d{0,6})(?:\.(\d{1,6}))?([^]?)|[^%]+/g;

/** A format as its plain texts and its fields, each of which must have one of `count` arguments. */
function readFormat(format: string, count: number): (string | FormatField)[] {
  let next = 0;
  return [...format.matchAll(FORMAT_PIECE)].map(
    ([text, position, flags = '', width, precision, conversion]) => {
      if (conversion === undefined) return text;
      if (text === '%%' || text === '%n') return text === '%n' ? '\n' : '%';
      const index = position ? Number(position) - 1 : next++;
      if (index < 0 || index >= count || !conversion)
        throw new SiltError(
          index < 0 ? 'INVALID_PARAMETER_VALUE.ZERO_INDEX' : 'INVALID_FORMAT.MISMATCH_INPUT',
          `The field ${text} of '${format}' has no argument. They count from 1.`,
        );
      return {
        text,
        index,
        flags,
        width: Number(width),
        precision: precision ? Number(precision) : undefined,
        conversion,
      };
    },
  );
}

function bindFormatString(site: CallSite): Binding {
  const format = constantArgument(site, 0, STRING);
  const args = site.args.slice(1);
  if (format === null) return { args, type: STRING, form: nullOf(STRING) };
  const form = shared((values, context) => {
    const parts = readFormat(format, args.length).map((piece) =>
      typeof piece === 'string'
        ? quoteString(piece)
        : fieldText(piece, values[piece.index]!, args[piece.index]!.type, context),
    );
    return parts.join(' || ') || "''";
  });
  return { args, type: STRING, form };
}

export const FORMAT_STRING: readonly FunctionDefinition[] = [
  define('format_string|printf(format[, expr, ...])', bindFormatString),
];
