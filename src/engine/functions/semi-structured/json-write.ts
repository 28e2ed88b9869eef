import {
  containsType,
  isDatetime,
  isFloating,
  isIntegral,
  isInterval,
  isNested,
  STRING,
  typeName,
} from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { Binding, CallSite } from '../../../sql/function.js';
import { matches, member, replaceMatches } from '../../emit/fragments.js';
import { quoteString } from '../../emit/quote.js';
import { joinList, mapList, once, unlessNull } from '../../emit/variables.js';
import { mismatch, unsupported } from '../toolkit/errors.js';
import { jsonString } from './json-text.js';
import { optionsArgument, textContext, TIME_OPTIONS, timeWriters } from './text-options.js';
import type { TextContext } from './text-options.js';
import { variantJson } from './variant-json.js';

interface Writer extends TextContext {
  readonly keepsNullFields: boolean;
}

/** Java prints a decimal below 0.000001 with an exponent. */
export function javaDecimal(value: string, type: DataType, context: TextContext): string {
  const plain = context.cast(value, type, STRING);
  if (type.kind !== 'decimal' || type.scale <= 6) return plain;
  return once(plain, (text) => {
    const digits = `coalesce(nullif(ltrim(${text}, '-0.'), ''), '0')`;
    const scientific = `concat(CASE WHEN starts_with(${text}, '-') THEN '-' END, ${replaceMatches(digits, /^(\d)(\d+)/, '\\1.\\2')}, 'E', length(${digits}) - ${type.scale + 1})`;
    return `CASE WHEN ${matches(text, /^-?0\.0{6}/)} THEN ${scientific} ELSE ${text} END`;
  });
}

function writeLeaf(value: string, type: DataType, writer: Writer): string {
  if (type.kind === 'string') return jsonString(value);
  if (type.kind === 'binary') return jsonString(`to_base64(${value})`);
  if (type.kind === 'variant') return variantJson(value, writer);
  if (isDatetime(type)) return jsonString(writer.convertTime(value, type));
  const text = javaDecimal(value, type, writer);
  if (isInterval(type)) return jsonString(text);
  return isFloating(type) ? replaceMatches(text, /^(?:NaN|-?Infinity)$/, '"\\0"') : text;
}

/** The JSON for a value, or NULL for NULL. `value` is repeated. */
export function writeJson(value: string, type: DataType, writer: Writer): string {
  if (!isNested(type)) return writeLeaf(value, type, writer);
  const orNull = (part: string, of: DataType): string =>
    `coalesce(${writeJson(part, of, writer)}, 'null')`;
  if (type.kind === 'array')
    return `'[' || ${joinList(
      mapList(value, (item) => orNull(item, type.element)),
      "','",
    )} || ']'`;
  if (type.kind === 'map') {
    const entries = mapList(
      `map_entries(${value})`,
      (entry) =>
        `${jsonString(javaDecimal(member(entry, 0), type.key, writer))} || ':' || ${orNull(member(entry, 1), type.value)}`,
    );
    return `'{' || ${joinList(entries, "','")} || '}'`;
  }
  const members = type.fields.map((field, index) => {
    const json = writer.keepsNullFields
      ? orNull(member(value, index), field.type)
      : writeJson(member(value, index), field.type, writer);
    return `${quoteString(`${JSON.stringify(field.name)}:`)} || (${json})`;
  });
  return unlessNull([value], `concat('{', concat_ws(',', ${members.join(', ') || 'NULL'}), '}')`);
}

/** Spark prints other keys in its internal form, such as a count of days. */
const hasReadableText = (key: DataType): boolean =>
  isIntegral(key) || isFloating(key) || ['string', 'boolean', 'decimal', 'void'].includes(key.kind);

export function bindToJson(site: CallSite): Binding {
  const value = site.args[0]!;
  const { type } = value;
  if (!isNested(type) && type.kind !== 'variant')
    throw mismatch(
      'INVALID_JSON_SCHEMA',
      `to_json takes a struct, an array, a map or a variant, not ${typeName(type)}.`,
    );
  if (containsType(type, (part) => part.kind === 'map' && !hasReadableText(part.key)))
    throw unsupported(
      `to_json cannot print the map keys of ${typeName(type)}. Cast them to strings.`,
    );
  const options = optionsArgument(site, 1, ['ignoreNullFields', ...TIME_OPTIONS]);
  const keepsNullFields = options.get('ignorenullfields')?.toLowerCase() === 'false';
  return {
    args: [value, ...timeWriters(site, type, options)],
    type: STRING,
    form: ([sql], context) =>
      once(sql!, (whole) =>
        writeJson(whole, type, { ...textContext(context, type), keepsNullFields }),
      ),
  };
}
