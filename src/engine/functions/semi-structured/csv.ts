import {
  isDatetime,
  isFloating,
  isIntegral,
  isInterval,
  isNested,
  STRING,
  typeName,
} from '../../../protocol/types.js';
import type { DataType, StructType } from '../../../protocol/types.js';
import { stringLiteral } from '../../../sql/expression.js';
import type { Binding, CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import {
  allMatches,
  fail,
  matches,
  member,
  packStruct,
  replaceMatches,
  UNSUPPORTED,
} from '../../emit/fragments.js';
import { quoteString } from '../../emit/quote.js';
import { ifPresent, mapList, once } from '../../emit/variables.js';
import { argumentAs, foldableArgument } from '../toolkit/arguments.js';
import { define, namedByFirst } from '../toolkit/define.js';
import { mismatch, unsupported, wrongValue } from '../toolkit/errors.js';
import { sameAs } from '../toolkit/forms.js';
import { javaDecimal } from './json-write.js';
import {
  optionsArgument,
  readDecimal,
  schemaArgument,
  textContext,
  TIME_OPTIONS,
  timeReaders,
  timeWriters,
} from './text-options.js';
import type { Options, TextContext } from './text-options.js';

/** Types with one plain text in a CSV field. */
function checkFlat({ name }: CallSite, type: DataType): StructType {
  if (type.kind !== 'struct')
    throw mismatch('UNSUPPORTED_INPUT_TYPE', `${name} works on a struct, not ${typeName(type)}.`);
  const odd = type.fields.find(
    (field) =>
      isNested(field.type) ||
      isInterval(field.type) ||
      ['binary', 'variant'].includes(field.type.kind),
  );
  if (odd)
    throw unsupported(`${name} cannot take the field ${odd.name}, which is ${typeName(odd.type)}.`);
  return type;
}

function csvOptions(
  site: CallSite,
  index: number,
  more: readonly string[] = [],
): { options: Options; separator: string } {
  const options = optionsArgument(site, index, ['sep', 'delimiter', ...more, ...TIME_OPTIONS]);
  const separator = options.get('sep') ?? options.get('delimiter') ?? ',';
  if (!/^[\t!$%&*,/:;=?@^|~]$/.test(separator))
    throw unsupported(
      `The separator in ${site.name} must be a tab or one of ! $ % & * , / : ; = ? @ ^ | ~, not '${separator}'.`,
    );
  return { options, separator };
}

function readField(text: string, type: DataType, context: TextContext): string {
  const castIf = (pattern: RegExp): string =>
    `CASE WHEN ${matches(text, pattern)} THEN ${context.cast(text, STRING, type, 'try')} END`;
  if (isDatetime(type)) return context.convertTime(text, type);
  if (isIntegral(type)) return castIf(/^[+-]?\d+$/);
  if (isFloating(type)) return castIf(/\d|^(?:-?Inf|\s*(?:NaN|[+-]?Infinity)\s*)$/);
  if (type.kind === 'decimal') return readDecimal(text, type, context);
  return type.kind === 'boolean'
    ? `CASE lower(${text}) WHEN 'true' THEN true WHEN 'false' THEN false END`
    : text;
}

/** A separator as a member of a class in a pattern. */
function escaped(separator: string): string {
  return separator === '^' ? '\\^' : separator;
}

/** One field, quoted or not, and the separator after it. */
function cellPattern(mark: string): string {
  const separator = escaped(mark);
  return `("(?:[^"\\\\]|\\\\")*"|(?:[^${separator}"\\r\\n][^${separator}\\r\\n]*)?)[${separator}]`;
}

function inferredType(cell: string): string {
  if (/^[+-]?\d{1,18}$/.test(cell))
    return BigInt.asIntN(32, BigInt(cell)) === BigInt(cell) ? 'INT' : 'BIGINT';
  if (/^[+-]?\d*\.\d+$/.test(cell)) return 'DOUBLE';
  if (/^(true|false)$/i.test(cell)) return 'BOOLEAN';
  const [, day, time] =
    /^(\d{4}-\d\d-\d\d)([ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z?)?$/.exec(cell) ?? [];
  if (day && new Date(day).toJSON()?.startsWith(day)) return time ? 'TIMESTAMP' : 'DATE';
  if (!/^\s*(?:[+-]?(?:[\d.]|NaN|Inf)|T\d)/.test(cell) || /^\d+ [a-z]/i.test(cell)) return 'STRING';
  throw unsupported(`schema_of_csv cannot tell the type of '${cell}'. Write the schema out.`);
}

function bindSchemaOfCsv(site: CallSite): Binding {
  const { options, separator } = csvOptions(site, 1);
  const text = foldableArgument(site, 0, 'string');
  if (text === null) throw wrongValue(site, 0, 'a line of CSV', 'UNEXPECTED_NULL');
  const line = String(text) + separator;
  const cells = [...line.matchAll(new RegExp(cellPattern(separator), 'gy'))];
  if (
    text === '' ||
    cells.map(([whole]) => whole).join('') !== line ||
    [...options.keys()].some((option) => option.endsWith('format'))
  )
    throw unsupported(
      'schema_of_csv takes one line with balanced quotes, and no date or time format.',
    );
  const fields = cells.map(
    ([, cell], index) => `_c${index}: ${inferredType(cell!.replace(/^"(.*)"$/s, '$1'))}`,
  );
  return sameAs(stringLiteral(`STRUCT<${fields.join(', ')}>`));
}

function bindFromCsv(site: CallSite): Binding {
  const type = checkFlat(site, schemaArgument(site, 1));
  const { options, separator } = csvOptions(site, 2, ['nullValue']);
  const cell = cellPattern(separator);
  const nullValue = quoteString(options.get('nullvalue') ?? '');
  const unquoted = (text: string): string =>
    `nullif(CASE WHEN ${text} = '' THEN NULL WHEN starts_with(${text}, '"') THEN replace(${text}[2:-2], '\\"', '"') ELSE ${text} END, ${nullValue})`;
  const refusal = fail(
    UNSUPPORTED,
    'from_csv cannot read a text with a line break or an unbalanced quote.',
    type,
  );
  const form: Form = ([sql], context) =>
    ifPresent(`${sql} || ${quoteString(separator)}`, (line) => {
      const row = once(mapList(allMatches(line, new RegExp(cell), 1), unquoted), (cells) =>
        packStruct(
          type.fields.map(({ name }) => name),
          type.fields.map((field, index) =>
            once(`${cells}[${index + 1}]`, (text) =>
              readField(text, field.type, textContext(context, type)),
            ),
          ),
        ),
      );
      return `CASE WHEN ${matches(line, new RegExp(`^(?:${cell})*$`))} THEN ${row} ELSE ${refusal} END`;
    });
  return { args: [argumentAs(site, 0, STRING), ...timeReaders(site, type, options)], type, form };
}

/** A first field that starts with `#` is quoted, or it would read as a comment. */
function quoted(sql: string, separator: string, isFirst: boolean): string {
  // Java trims the space and every control character.
  const spaces = String.fromCharCode(...Array.from({ length: 32 }, (_, code) => code + 1));
  return once(
    `trim(${sql}, ${quoteString(spaces)})`,
    (text) =>
      `CASE WHEN ${matches(text, new RegExp(`^$|[${escaped(separator)}"\\r\\n]${isFirst ? '|^#' : ''}`))} THEN '"' || ${replaceMatches(text, /["\\]/, '\\\\\\0')} || '"' ELSE ${text} END`,
  );
}

function bindToCsv(site: CallSite): Binding {
  const type = checkFlat(site, site.args[0]!.type);
  const { options, separator } = csvOptions(site, 1);
  const form: Form = ([sql], context) =>
    ifPresent(sql!, (row) => {
      const writer = textContext(context, type);
      const cells = type.fields.map((field, index) => {
        const value = member(row, index);
        const text = isDatetime(field.type)
          ? writer.convertTime(value, field.type)
          : javaDecimal(value, field.type, writer);
        return `coalesce(${quoted(text, separator, index === 0)}, '')`;
      });
      // Spark writes nothing at all for an empty line.
      return `nullif(concat_ws(${quoteString(separator)}, ${cells.join(', ') || "''"}), '')`;
    });
  return { args: [site.args[0]!, ...timeWriters(site, type, options)], type: STRING, form };
}

export const CSV: readonly FunctionDefinition[] = [
  namedByFirst(1, define('from_csv(text, schema[, options])', bindFromCsv)),
  namedByFirst(1, define('to_csv(struct[, options])', bindToCsv)),
  namedByFirst(1, define('schema_of_csv(text[, options])', bindSchemaOfCsv)),
];
