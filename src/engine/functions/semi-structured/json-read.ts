import { isDatetime, isFloating, isIntegral, isNested, LONG } from '../../../protocol/types.js';
import type { ArrayType, DataType, MapType, StructType } from '../../../protocol/types.js';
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
import { nativeCast, quoteString, sqlType, tryCast } from '../../emit/quote.js';
import { filterList, mapList, once, share, unlessNull } from '../../emit/variables.js';
import {
  INTEGER_TEXT,
  jsonAsText,
  jsonDocument,
  jsonParts,
  jsonString,
  NUMBER_START,
  withJavaNumbers,
} from './json-text.js';
import { readDecimal } from './text-options.js';
import type { TextContext } from './text-options.js';
import { parseVariant } from './variant-json.js';

export interface JsonReader extends TextContext {
  /** The error for a value that does not fit its type. Without one, such a value is NULL. */
  malformed?(json: string, type: DataType): string;
}

const NON_NUMBERS = `'NaN', 'Infinity', '-Infinity', '+Infinity', '+INF', '-INF'`;

function readLeaf(json: string, type: DataType, reader: JsonReader): string {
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
function readAll(parts: string, element: DataType, reader: JsonReader): string {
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

function readStruct(json: string, type: StructType, reader: JsonReader): string {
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

function readMap(json: string, type: MapType, reader: JsonReader): string {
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

function readNested(
  json: string,
  type: ArrayType | MapType | StructType,
  reader: JsonReader,
): string {
  if (type.kind === 'array') return readAll(jsonParts(json, ['JSON']), type.element, reader);
  return type.kind === 'map' ? readMap(json, type, reader) : readStruct(json, type, reader);
}

/** `sql` is repeated. */
function readValue(sql: string, type: DataType, reader: JsonReader): string {
  const json = asText(sql);
  const value = isNested(type) ? readNested(json, type, reader) : readLeaf(json, type, reader);
  const failure = reader.malformed?.(json, type);
  return failure ? `CASE WHEN ${json} IS NOT NULL THEN coalesce(${value}, ${failure}) END` : value;
}

/** A blank text is NULL, a broken one a struct of NULLs, and one object may stand for an array of them. */
export function readDocument(sql: string, type: DataType, reader: JsonReader): string {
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
