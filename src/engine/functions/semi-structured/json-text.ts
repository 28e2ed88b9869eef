// Spark reads JSON with Jackson and the engine with yyjson. These forms close the gaps between them.
import { DOUBLE, STRING } from '../../../protocol/types.js';
import { allMatches, matches, replaceMatches } from '../../emit/fragments.js';
import { quoteString } from '../../emit/quote.js';
import { freshVariable, joinList, mapList, once } from '../../emit/variables.js';
import type { CastContext } from '../toolkit/forms.js';

const STRING_TOKEN = /"(?:[^"\\]|\\.)*"/;
const NUMBERS_APART = new RegExp(`(?:${STRING_TOKEN.source}|[^"\\d-]|-[Ii])+|-?\\d[\\d.eE+-]*`);
const STRINGS_APART = new RegExp(`${STRING_TOKEN.source}|[^"]+`);
const STRUCTURE_TOKENS = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[[\]{}]|[^"'[\]{}]+|./;
const TRAILING_COMMA = /,\s*[\]}]/;
const TRAILING_COMMA_OR_NAN = /,\s*[\]}]|(?:^|[:,[])\s*-?(?:[Nn][Aa]|[Ii][Nn])/;

export const INTEGER_TEXT = /^-?\d+$/;
export const NUMBER_START = /^-?\d/;

export interface Leniency {
  /** The quotes whose strings may hold anything, control characters included. */
  readonly looseQuotes: readonly ('"' | "'")[];
  readonly nonNumbers: boolean;
  /** What stands for half of a surrogate pair. By default it is a question mark, as in Spark. */
  readonly loneHalf?: string;
}

export function jsonString(text: string): string {
  return `CAST(to_json(${text}) AS VARCHAR)`;
}

/** Rewrites each number in valid JSON. */
export function rewriteNumbers(json: string, change: (number: string) => string): string {
  return joinList(
    mapList(
      allMatches(json, NUMBERS_APART),
      (piece) =>
        `CASE WHEN ${matches(piece, NUMBER_START)} THEN ${change(piece)} ELSE ${piece} END`,
    ),
  );
}

/** Rewrites each string in valid JSON that matches `pattern`, quotes included. */
export function rewriteStrings(
  json: string,
  pattern: RegExp,
  change: (string: string) => string,
): string {
  return joinList(
    mapList(
      allMatches(json, STRINGS_APART),
      (piece) => `CASE WHEN ${matches(piece, pattern)} THEN ${change(piece)} ELSE ${piece} END`,
    ),
  );
}

function requoted(token: string, { looseQuotes }: Leniency): string {
  const content = replaceMatches(`${token}[2:-2]`, /(\\\\)|\\(["'])/, '\\1\\2');
  return `CASE WHEN length(${token}) > 1 AND ${token}[1] IN (${looseQuotes.map(quoteString).join(', ')}) THEN replace(${jsonString(content)}, '\\\\', '\\') ELSE ${token} END`;
}

/** Half of a surrogate pair, as in a cut emoji, is an error to the engine. */
function withoutLoneSurrogates(text: string, { loneHalf = '?' }: Leniency): string {
  const escapes = /(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w/;
  // Two noncharacters enclose each sound escape, and nothing where a lone half was.
  const marked = replaceMatches(text, escapes, '\uFDD0\\1\uFDD1');
  return replaceMatches(
    `replace(${marked}, '\uFDD0\uFDD1', '${loneHalf}')`,
    new RegExp('[\uFDD0\uFDD1]'),
    '',
  );
}

/** Jackson stops after the first value, whatever follows it. */
function firstValue(text: string, leniency: Leniency): string {
  return once(
    allMatches(replaceMatches(text, /^\s+|^\s*([\w.+-]+)\s[\s\S]*/, '\\1'), STRUCTURE_TOKENS),
    (tokens) => {
      const steps = mapList(
        tokens,
        (token) =>
          `CAST(${token} IN ('{', '[') AS BIGINT) - CAST(${token} IN ('}', ']') AS BIGINT)`,
      );
      const [depth, step, position] = [freshVariable(), freshVariable(), freshVariable()];
      // The state is the depth while the value is open, and then minus the position where it closed.
      const end = `list_reduce(list_prepend(0, ${steps}), lambda ${depth}, ${step}, ${position}: CASE WHEN ${depth} < 0 THEN ${depth} WHEN ${depth} + ${step} <= 0 THEN 1 - ${position} ELSE ${depth} + ${step} END)`;
      const kept = `list_slice(${tokens}, 1, greatest(-${end}, 0))`;
      return joinList(
        leniency.looseQuotes.length > 0
          ? mapList(kept, (token) => requoted(token, leniency))
          : kept,
      );
    },
  );
}

/** The JSON value that Spark finds in a text, or NULL. Plain valid JSON takes the short way. */
export function jsonDocument(sql: string, leniency: Leniency): string {
  const forbidden = leniency.nonNumbers ? TRAILING_COMMA : TRAILING_COMMA_OR_NAN;
  const ifValid = (json: string): string =>
    `CASE WHEN json_valid(${json}) AND NOT ${matches(replaceMatches(json, STRING_TOKEN, '""'), forbidden)} THEN ${json} END`;
  return once(
    sql,
    (text) =>
      `CASE WHEN json_valid(${text}) AND NOT ${matches(text, forbidden)} THEN ${text} ELSE ${once(firstValue(withoutLoneSurrogates(text, leniency), leniency), ifValid)} END`,
  );
}

/** The parts of a JSON value as JSON, with every digit of their numbers, in the shape of `structure`. */
export function jsonParts(json: string, structure: unknown): string {
  // The engine keeps the text of numbers only when the structure holds a decimal.
  const wrapper = quoteString(JSON.stringify({ parts: structure, unused: 'DECIMAL(38,1)' }));
  return `struct_extract(json_transform('{"parts":' || ${json} || '}', ${wrapper}), 'parts')`;
}

/** Jackson copies a number that has a fraction or an exponent as a double. */
export function withJavaNumbers(json: string, context: CastContext): string {
  const asDouble = (token: string): string =>
    context.cast(`CAST(${token} AS DOUBLE)`, DOUBLE, STRING);
  const rewritten = rewriteNumbers(
    json,
    (token) =>
      `CASE WHEN ${matches(token, /^-?\d+[.eE]/)} THEN ${asDouble(token)} WHEN ${token} = '-0' THEN '0' ELSE ${token} END`,
  );
  return `CASE WHEN ${matches(json, /\d[eE][\d+-]|\d{8}\.|0\.000|\.\d+0\b|\.\d{8}|-0\b/)} THEN ${rewritten} ELSE ${json} END`;
}

/** A JSON string's content, or `other` for any other value. `json` is repeated. */
export function jsonAsText(json: string, other: string): string {
  return `CASE WHEN starts_with(${json}, '"') THEN json_extract_string(${json}, '$') ELSE ${other} END`;
}
