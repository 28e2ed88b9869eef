import {
  containsType,
  isDatetime,
  isFloating,
  isIntegral,
  isInterval,
  isNested,
  LONG,
  STRING,
  typeName,
} from '../../../protocol/types.js';
import type { ArrayType, DataType, MapType, StructType } from '../../../protocol/types.js';
import type { Binding, CallSite, Form } from '../../../sql/function.js';
import {
  EPOCH_DATE,
  fail,
  matches,
  member,
  packStruct,
  replaceMatches,
  UNSUPPORTED,
} from '../../emit/fragments.js';
import { asText } from '../../emit/numbers.js';
import { nativeCast, quoteString, raise, sqlType, tryCast } from '../../emit/quote.js';
import { filterList, mapList, once, share, unlessNull } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import { mismatch, unsupported } from '../toolkit/errors.js';
import {
  INTEGER_TEXT,
  jsonAsText,
  jsonDocument,
  jsonParts,
  jsonString,
  NUMBER_START,
  withJavaNumbers,
} from './json-text.js';
import {
  checkDepth,
  optionsArgument,
  readDecimal,
  schemaArgument,
  textContext,
  TIME_OPTIONS,
  timeReaders,
} from './text-options.js';
import type { TextContext } from './text-options.js';
import { parseVariant } from './variant-json.js';

interface Reader extends TextContext {
  /** What stands for a value that does not fit its type. */
  malformed(json: string, type: DataType): string | undefined;
}

/** These matter only to files, or to inferring a schema. */
const IGNORED_OPTIONS = ['multiLine', 'primitivesAsString', 'prefersDecimal'];

const NON_NUMBERS = `'NaN', 'Infinity', '-Infinity', '+Infinity', '+INF', '-INF'`;

function readLeaf(json: string, type: DataType, reader: Reader): string {
  const content = `CASE WHEN starts_with(${json}, '"') THEN json_extract_string(${json}, '$') END`;
  const integer = `CASE WHEN ${matches(json, INTEGER_TEXT)} THEN ${json} END`;
  const number = `CASE WHEN ${matches(json, NUMBER_START)} THEN coalesce(nullif(${json}, '-0'), '0') END`;
  // Jackson lets a byte be unsigned, and wraps it around.
  if (type.kind === 'byte')
    return `coalesce(TRY_CAST(${integer} AS TINYINT), CAST(TRY_CAST(${integer} AS UTINYINT) - CAST(256 AS INTEGER) AS TINYINT))`;
  if (isIntegral(type)) return tryCast(integer, type);
  if (isFloating(type))
    return `TRY_CAST(CASE WHEN trim(${json}, '"') IN (${NON_NUMBERS}) THEN trim(${json}, '"+') ELSE ${number} END AS ${sqlType(type)})`;
  if (isDatetime(type)) {
    const parsed = reader.convertTime(`(${content})`, type);
    if (type.kind === 'timestamp_ntz') return parsed;
    // Spark also takes a count of seconds, and a string with a count of days.
    const counted =
      type.kind === 'timestamp'
        ? reader.cast(`TRY_CAST(${integer} AS BIGINT)`, LONG, type, 'try')
        : `${EPOCH_DATE} + CAST(nullif(regexp_extract(${json}, '^"([+-]?\\d{1,9})"$', 1), '') AS INTEGER)`;
    return `coalesce(${parsed}, ${counted})`;
  }
  switch (type.kind) {
    case 'boolean':
      return `CASE ${json} WHEN 'true' THEN true WHEN 'false' THEN false END`;
    case 'decimal':
      return readDecimal(`coalesce(${number}, ${content})`, type, reader);
    case 'binary':
      return `TRY(from_base64(${content}))`;
    case 'variant':
      return parseVariant(json);
    case 'string':
      return jsonAsText(
        json,
        `CASE WHEN ${json} IN (${NON_NUMBERS}) THEN '"' || ${json} || '"' ELSE ${withJavaNumbers(json, reader)} END`,
      );
    default:
      return nativeCast('NULL', type);
  }
}

/** One element that does not fit makes the whole array NULL. */
function readAll(parts: string, element: DataType, reader: Reader): string {
  const attempts = mapList(
    parts,
    (item) => `row(${readValue(item, element, reader)}, ${item} IS NOT NULL)`,
  );
  return once(attempts, (pairs) => {
    const failures = filterList(
      pairs,
      (pair) => `${member(pair, 0)} IS NULL AND ${member(pair, 1)}`,
    );
    return `CASE WHEN len(${failures}) = 0 THEN ${mapList(pairs, (pair) => member(pair, 0))} END`;
  });
}

const repeatedKey = (type: DataType): string =>
  fail(UNSUPPORTED, 'from_json cannot read an object that has the same key twice.', type);

function readStruct(json: string, type: StructType, reader: Reader): string {
  const names = type.fields.map(({ name }) => name);
  const keys = filterList(
    `json_keys(${json})`,
    (key) => `${key} IN (${names.map(quoteString).join(', ')})`,
  );
  const value = once(
    jsonParts(json, Object.fromEntries(names.map((name) => [name, 'JSON']))),
    (parts) =>
      packStruct(
        names,
        type.fields.map((field) =>
          readValue(`struct_extract(${parts}, ${quoteString(field.name)})`, field.type, reader),
        ),
      ),
  );
  return `CASE WHEN ${once(keys, (found) => `len(${found}) > list_unique(${found})`)} THEN ${repeatedKey(type)} WHEN starts_with(${json}, '{') THEN ${value} END`;
}

function readMap(json: string, type: MapType, reader: Reader): string {
  const parts = jsonParts(json, 'MAP(VARCHAR,JSON)');
  return share(
    [
      `map_keys(${parts})`,
      readAll(`map_values(${parts})`, type.value, reader),
      `starts_with(${json}, '{')`,
    ],
    (keys, values, isObject) =>
      `CASE WHEN ${keys} IS NOT NULL THEN map(${keys}, ${values}) WHEN ${isObject} THEN ${repeatedKey(type)} END`,
  );
}

function readNested(json: string, type: ArrayType | MapType | StructType, reader: Reader): string {
  if (type.kind === 'array') return readAll(jsonParts(json, ['JSON']), type.element, reader);
  return type.kind === 'map' ? readMap(json, type, reader) : readStruct(json, type, reader);
}

/** `sql` is repeated. */
function readValue(sql: string, type: DataType, reader: Reader): string {
  const json = asText(sql);
  const value = isNested(type) ? readNested(json, type, reader) : readLeaf(json, type, reader);
  const failure = reader.malformed(json, type);
  return failure ? `CASE WHEN ${json} IS NOT NULL THEN coalesce(${value}, ${failure}) END` : value;
}

/** A blank text is NULL, a broken one a struct of NULLs, and one object may stand for an array of them. */
function readDocument(sql: string, type: DataType, reader: Reader): string {
  const takesOneObject = type.kind === 'array' && type.element.kind === 'struct';
  const root = once(sql, (text) => {
    const document = `ltrim(${jsonDocument(text, { looseQuotes: ["'"], nonNumbers: true })}, ' \t\r\n')`;
    // A broken text becomes a value that fits no schema.
    return `CASE WHEN ${matches(text, /\S/)} THEN coalesce(${takesOneObject ? replaceMatches(document, /^\{[\s\S]*/, '[\\0]') : document}, ${type.kind === 'variant' ? 'NULL' : jsonString(text)}) END`;
  });
  const empty =
    type.kind === 'struct'
      ? packStruct(
          type.fields.map(({ name }) => name),
          type.fields.map((field) => nativeCast('NULL', field.type)),
        )
      : 'NULL';
  return once(root, (json) =>
    unlessNull([json], `coalesce(${readValue(json, type, reader)}, ${empty})`),
  );
}

function checkSchema(type: DataType): void {
  if (!isNested(type) && type.kind !== 'variant')
    throw mismatch(
      'INVALID_JSON_SCHEMA',
      `The schema in from_json must be a struct, an array, a map or a variant, not ${typeName(type)}.`,
    );
  if (containsType(type, (part) => part.kind === 'map' && part.key.kind !== 'string'))
    throw mismatch(
      'INVALID_JSON_MAP_KEY_TYPE',
      `The keys of a JSON map are strings, so from_json cannot give ${typeName(type)}.`,
    );
  checkDepth('from_json', type);
  if (containsType(type, isInterval))
    throw unsupported('from_json cannot read intervals. Read strings and cast them.');
  if (
    containsType(
      type,
      (part) =>
        part.kind === 'struct' && part.fields.some(({ name }) => name === '_corrupt_record'),
    )
  )
    throw unsupported(
      'from_json does not fill a _corrupt_record field. Leave it out of the schema.',
    );
}

export function bindFromJson(site: CallSite): Binding {
  const type = schemaArgument(site, 1);
  checkSchema(type);
  const options = optionsArgument(site, 2, ['mode', ...IGNORED_OPTIONS, ...TIME_OPTIONS]);
  const mode = options.get('mode')?.toUpperCase() ?? 'PERMISSIVE';
  if (mode !== 'PERMISSIVE' && mode !== 'FAILFAST')
    throw unsupported(`The mode of from_json is PERMISSIVE or FAILFAST, not ${mode}.`);
  const malformed: Reader['malformed'] = (json, wanted) =>
    mode === 'FAILFAST'
      ? raise(
          'MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION',
          `concat(left(${json}, 200), ${quoteString(` is not JSON for ${typeName(wanted)}.`)})`,
          wanted,
        )
      : undefined;
  const form: Form = ([sql], context) =>
    readDocument(sql!, type, { ...textContext(context, type), malformed });
  return {
    label: ([text]) => (type.kind === 'map' ? 'entries' : `from_json(${text})`),
    args: [argumentAs(site, 0, STRING), ...timeReaders(site, type, options)],
    type,
    form,
  };
}
