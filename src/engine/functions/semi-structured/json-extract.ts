import { STRING } from '../../../protocol/types.js';
import type { Binding, CallSite, Form } from '../../../sql/function.js';
import {
  fail,
  matches,
  member,
  refuseWhere,
  replaceMatches,
  UNSUPPORTED,
} from '../../emit/fragments.js';
import { asText } from '../../emit/numbers.js';
import { quoteString } from '../../emit/quote.js';
import { filterList, ifPresent, joinList, mapList, once } from '../../emit/variables.js';
import { argumentAs } from '../toolkit/arguments.js';
import type { CastContext } from '../toolkit/forms.js';
import { EVERY_ELEMENT } from './json-path.js';
import type { PathStep } from './json-path.js';
import { jsonAsText, jsonDocument, jsonParts, withJavaNumbers } from './json-text.js';
import type { Leniency } from './json-text.js';

export const PATH_LENIENCY: Leniency = { looseQuotes: ['"', "'"], nonNumbers: false };

/** Two noncharacters, which mark where half of a surrogate pair was. */
const LONE_HALF = '\uFDD2\uFDD3';
const MARKING_LENIENCY: Leniency = { ...PATH_LENIENCY, loneHalf: LONE_HALF };

/** The text made from `json`, unless that held half of a surrogate pair. */
function checkedWhole(json: string, text: string): string {
  return refuseWhere(
    text,
    `contains(${json}, '${LONE_HALF}')`,
    'The JSON to extract holds half of a surrogate pair, such as a cut emoji. Use from_json.',
  );
}

const VALID_PATH = /^\$(?:\.[^.[]+|\['[^'?]+'\]|\[(?:\d{1,9}|\*)\])*$/;

/** The engine's form of a path, which quotes every name. It folds to a constant where the path is one. */
function enginePath(path: string): string {
  return replaceMatches(
    replaceMatches(path, /["\\]/, '\\\\\\0'),
    /\.\s*([^.[]+)|\['\s*([^']+)'\]/,
    '."\\1\\2"',
  );
}

/** Spark leaves out the brackets around a single match of `[*]`, unless an index comes just before it. */
function everyMatch(json: string, path: string): string {
  const found = `CAST(json_extract(${json}, ${enginePath(quoteString(path))}) AS VARCHAR[])`;
  const kept = /\[(?:\d+|\*)\]$/.test(path)
    ? found
    : filterList(found, (match) => `${match} <> 'null'`);
  const single = /\d\]\[\*\]/.test(path) ? '' : 'WHEN 1 THEN $[1]';
  return once(
    kept,
    (list) =>
      `CASE len(${list}) WHEN 0 THEN NULL ${single.replace('$', list)} ELSE '[' || ${joinList(list, "','")} || ']' END`,
  );
}

export function bindGetJsonObject(site: CallSite): Binding {
  const args = [argumentAs(site, 0, STRING), argumentAs(site, 1, STRING)];
  const known = args[1]!.kind === 'literal' ? String(args[1]!.value) : '';
  const hasOneWildcard =
    VALID_PATH.test(known) && known.split('*').length === 2 && known.includes('[*]');
  const form: Form = ([text, pathSql], context) => {
    const document = jsonDocument(text!, MARKING_LENIENCY);
    if (hasOneWildcard)
      return once(everyMatch(document, known), (json) =>
        checkedWhole(json, withJavaNumbers(json, context)),
      );
    return once(pathSql!, (path) => {
      const hasWildcard = matches(path, /[.[']\*(?:$|[.[\]'])/);
      const refusal = fail(
        UNSUPPORTED,
        'The only wildcard that get_json_object takes is one [*] in a literal path. Use from_json.',
        STRING,
      );
      const checked = `CASE WHEN NOT ${matches(path, VALID_PATH)} THEN NULL WHEN ${hasWildcard} THEN ${refusal} ELSE ${enginePath(path)} END`;
      return once(asText(`json_extract(${document}, ${checked})`), (json) => {
        // A field that holds null is no match, but an element that does is.
        const isAbsent = `${json} = 'null' AND NOT ${matches(path, /^\$$|\[\d+\]$/)}`;
        const isCutString = `starts_with(${json}, '"') AND contains(${json}, '${LONE_HALF}')`;
        return `CASE WHEN ${isAbsent} OR ${isCutString} THEN NULL ELSE ${checkedWhole(json, jsonAsText(json, withJavaNumbers(json, context)))} END`;
      });
    });
  };
  return { args, type: STRING, form };
}

/** The texts of an object's fields, as a list. Of a repeated key, the last value that is not null counts. */
export function fieldTexts(text: string, keys: readonly string[], context: CastContext): string {
  const entries = once(
    jsonDocument(text, MARKING_LENIENCY),
    (json) =>
      `CASE WHEN ${matches(json, /^\s*\{/)} THEN list_zip(json_keys(${json}), CAST(json_extract(${json}, '$.*') AS VARCHAR[])) END`,
  );
  const values = once(entries, (pairs) =>
    mapList(
      `[${keys.join(', ')}]`,
      (key) =>
        `${filterList(pairs, (pair) => `${pair}[1] = ${key} AND ${pair}[2] <> 'null'`)}[-1][2]`,
    ),
  );
  return mapList(values, (json) =>
    checkedWhole(json, jsonAsText(json, withJavaNumbers(json, context))),
  );
}

function namedField(json: string, name: string, ignoreCase: boolean): string {
  const key = quoteString(name);
  const exact = `struct_extract_at(${jsonParts(json, { [name]: 'JSON' })}, 1)`;
  if (!ignoreCase) return exact;
  const alike = filterList(
    `map_entries(${jsonParts(json, 'MAP(VARCHAR,JSON)')})`,
    (entry) => `lower(${member(entry, 0)}) = lower(${key})`,
  );
  return `coalesce(${exact}, ${member(`${alike}[1]`, 1)})`;
}

function follow(json: string, [step, ...rest]: readonly PathStep[]): string {
  if (step === undefined) return json;
  if (typeof step === 'object')
    return follow(
      once(json, (object) => namedField(object, step.name, !step.quoted)),
      rest,
    );
  const elements = jsonParts(json, ['JSON']);
  if (step !== EVERY_ELEMENT) return follow(`${elements}[${step + 1}]`, rest);
  return ifPresent(
    mapList(elements, (element) => `coalesce(CAST(${follow(element, rest)} AS VARCHAR), 'null')`),
    (list) => `concat('[', ${joinList(list, "','")}, ']')`,
  );
}

/** Databricks's `text:path`, in which names outside brackets ignore case. */
export function extractFromText(text: string, path: readonly PathStep[]): string {
  return once(`CAST(${follow(jsonDocument(text, PATH_LENIENCY), path)} AS VARCHAR)`, (json) =>
    jsonAsText(json, `nullif(${json}, 'null')`),
  );
}
