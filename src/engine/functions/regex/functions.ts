import { arrayOf, BOOLEAN, INT, STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { intLiteral } from '../../../sql/expression.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { fail, replaceMatches } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { quoteString } from '../../emit/quote.js';
import { mapList, unlessNull } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { labelled } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { replaceWith } from './replace.js';
import { hasLookaround, scanMatches } from './scan.js';
import { MAX_GROUP, regexFunction, scanned, surroundings } from './search.js';
import type { Search, Write } from './search.js';
import { splitWith } from './split.js';

function groupCount(pattern: string): string {
  const withoutOtherBrackets = replaceMatches(pattern, /\\.|\[(?:\\.|[^\]])*\]|\(\?/, '');
  return `len(string_split(${withoutOtherBrackets}, '(')) - 1`;
}

/** As in Spark, a group that the pattern lacks is an error only for a text that matches. */
function withoutGroup(search: Search, index: number, type: DataType): string {
  const message = `The pattern has no group ${index}. Group 0 is the whole match.`;
  const nothing = type.kind === 'array' ? '[]' : "''";
  return `CASE ${isMatch(search, [])} WHEN false THEN ${nothing} WHEN true THEN ${fail('INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX', message, type)} END`;
}

function firstMatch(search: Search, group: string): string {
  const { text, pattern, regex } = search;
  if (!regex || !hasLookaround(regex)) return `regexp_extract(${text}, ${pattern}, ${group})`;
  const around = surroundings(regex);
  if (around && Number(group) < MAX_GROUP)
    return `regexp_extract(${text}, ${quoteString(around.join(`(${regex.source})`))}, ${Number(group) + 1})`;
  return unlessNull(
    [text],
    `coalesce(${scanMatches(text, regex, false)}[1]['groups'][${group} + 1], '')`,
  );
}

function everyMatch(search: Search, group: string): string {
  const matches = scanned(search, true);
  if (matches) return mapList(matches, (match) => `${match}['groups'][${group} + 1]`);
  const found = `regexp_extract_all(${search.text}, ${search.pattern}, ${group})`;
  return group === '0' ? found : mapList(found, (item) => `coalesce(${item}, '')`);
}

function extraction(name: string, scope: 'first' | 'every'): FunctionDefinition {
  const [type, find] = scope === 'first' ? [STRING, firstMatch] : [arrayOf(STRING), everyMatch];
  return regexFunction(
    `${name}(str, regexp[, idx])`,
    [intLiteral(1)],
    type,
    scope,
    (site, regex) => {
      const index = Number(constantArgument(site, 2));
      if (index < 0 || (regex && index > regex.groupNames.length))
        return (search) => withoutGroup(search, index, type);
      if (index > MAX_GROUP)
        throw unsupported(`${name} takes a group from 0 to ${MAX_GROUP}, not ${index}.`);
      return (search) =>
        regex
          ? find(search, String(index))
          : `CASE WHEN ${groupCount(search.pattern)} < ${index} THEN ${withoutGroup(search, index, type)} ELSE ${find(search, String(index))} END`;
    },
  );
}

const matchPosition: Write = (search) => {
  const { text, pattern, regex } = search;
  const around = regex ? surroundings(regex) : ['', ''];
  if (!around)
    return unlessNull(
      [text],
      asInt(`coalesce(${scanMatches(text, regex!, false)}[1]['start'] + 1, 0)`),
    );
  const upToMatch = `${quoteString(`^((?s:.*?)${around[0]})(?:`)} || ${pattern} || ${quoteString(`)${around[1]}`)}`;
  return asInt(
    `if(NOT ${isMatch(search, [])}, 0, length(regexp_extract(${text}, ${upToMatch}, 1)) + 1)`,
  );
};

const isMatch: Write = ({ text, pattern, regex }) => {
  if (!regex || !hasLookaround(regex)) return `regexp_matches(${text}, ${pattern})`;
  const around = surroundings(regex);
  return around
    ? `regexp_matches(${text}, ${quoteString(around.join(`(?:${regex.source})`))})`
    : `len(${scanMatches(text, regex, false)}) > 0`;
};

export const REGEX: readonly FunctionDefinition[] = [
  labelled(
    regexFunction('rlike|regexp|regexp_like(str, regexp)', [], BOOLEAN, 'any', () => isMatch),
    (args, name) => `${name.toUpperCase()}(${args.join(', ')})`,
  ),
  extraction('regexp_extract', 'first'),
  extraction('regexp_extract_all', 'every'),
  regexFunction(
    'regexp_substr(str, regexp)',
    [],
    STRING,
    'first',
    () => (search) => `nullif(${firstMatch(search, '0')}, '')`,
  ),
  regexFunction(
    'regexp_count(str, regexp)',
    [],
    INT,
    'every',
    () => (search) => asInt(`len(${everyMatch(search, '0')})`),
  ),
  regexFunction(
    'regexp_instr(str, regexp[, idx])',
    [intLiteral(0)],
    INT,
    'first',
    () => matchPosition,
  ),
  regexFunction(
    'regexp_replace(str, regexp, rep[, position])',
    [STRING, intLiteral(1)],
    STRING,
    'every',
    replaceWith,
  ),
  regexFunction(
    'split(str, regex[, limit])',
    [intLiteral(-1)],
    arrayOf(STRING),
    'every',
    splitWith,
  ),
];
