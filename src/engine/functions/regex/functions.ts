import { SiltError } from '../../../errors.js';
import { arrayOf, BOOLEAN, INT, STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import { intLiteral } from '../../../sql/expression.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { refuseWhere } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { quoteString, raise, unquoteString } from '../../emit/quote.js';
import { joinList, mapList, once, unlessNull } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { constantOf } from '../toolkit/constants.js';
import { labelled } from '../toolkit/define.js';
import { unsupported, wrongValue } from '../toolkit/errors.js';
import { hasLookaround, mapGaps, scanMatches, withContext } from './scan.js';
import { regexFunction, scanned } from './search.js';
import type { Search, Write } from './search.js';
import type { TranslatedRegex } from './translate.js';

/** The engine names no later group. */
const MAX_GROUP = 9;

function groupIndex(
  site: CallSite,
  regex: TranslatedRegex | undefined,
): (search: Search, found: string) => string {
  const index = Number(constantArgument(site, 2));
  const count = regex?.groupNames.length;
  if (count !== undefined && index >= 0 && index <= count) {
    if (index > MAX_GROUP)
      throw unsupported(`${site.name} takes a group from 0 to ${MAX_GROUP}, not ${index}.`);
    return (_, found) => found;
  }
  const failure = raise(
    'INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX',
    `'The pattern has no group ${index}. Group 0 is the whole match.'`,
    STRING,
  );
  const groupCount = (pattern: string): string =>
    `len(string_split(regexp_replace(${pattern}, '\\\\.|\\[(?:\\\\.|[^\\]])*\\]|\\(\\?', '', 'g'), '(')) - 1`;
  return ({ text, pattern }, found) => {
    const isMissing = regex || index < 0 ? 'true' : `${groupCount(pattern)} < ${index}`;
    const empty = site.name === 'regexp_extract' ? "''" : '[]';
    return `CASE WHEN NOT (${isMissing}) THEN ${regex || index < 0 ? 'NULL' : found} WHEN NOT regexp_matches(${text}, ${pattern}) THEN ${empty} WHEN ${text} IS NOT NULL THEN ${empty === '[]' ? `[${failure}]` : failure} END`;
  };
}

function firstMatch(search: Search, group: string): string {
  const { text, pattern, regex } = search;
  const whole = regex && hasLookaround(regex) && Number(group) < MAX_GROUP && withContext(regex);
  if (whole) return `regexp_extract(${text}, ${quoteString(whole)}, ${Number(group) + 1})`;
  const matches = scanned(search, false);
  return matches
    ? unlessNull([text], `coalesce(${matches}[1]['groups'][${group} + 1], '')`)
    : `regexp_extract(${text}, ${pattern}, ${group})`;
}

function everyMatch(search: Search, group: string): string {
  const matches = scanned(search, true);
  if (matches) return mapList(matches, (match) => `${match}['groups'][${group} + 1]`);
  const found = `regexp_extract_all(${search.text}, ${search.pattern}, ${group})`;
  return group === '0' ? found : mapList(found, (item) => `coalesce(${item}, '')`);
}

function extraction(
  name: string,
  type: DataType,
  find: (search: Search, group: string) => string,
): FunctionDefinition {
  return regexFunction(
    `${name}(str, regexp[, idx])`,
    [intLiteral(1)],
    type,
    type.kind === 'array',
    (site, regex) => {
      const checked = groupIndex(site, regex);
      return (search) => checked(search, find(search, constantArgument(site, 2)!));
    },
  );
}

/** A Java replacement as plain texts and group numbers. */
function replacementParts(
  replacement: string,
  regex: TranslatedRegex | undefined,
): (string | number)[] {
  const names = regex?.groupNames ?? Array.from({ length: MAX_GROUP }, () => undefined);
  return [...replacement.matchAll(/\\([^])|\$(\d)(\d?)|\$\{(\w+)\}|[^]/gu)].flatMap(
    ([piece, escaped, digit, next = '', name]): (string | number)[] => {
      if (piece !== '\\' && !piece.startsWith('$')) return [escaped ?? piece];
      const group = name ? names.indexOf(name) + 1 || NaN : Number(digit);
      if (next && Number(digit + next) <= names.length) return [Number(digit + next)];
      if (group <= names.length) return [group, next];
      throw new SiltError(
        'INVALID_REGEXP_REPLACE',
        `In the replacement '${replacement}', ${piece} names no group. Write \\$ for a dollar sign and \\\\ for a backslash.`,
      );
    },
  );
}

function replaceAll(search: Search, replacement: string): string {
  const constant = unquoteString(replacement);
  const parts = constant === undefined ? undefined : replacementParts(constant, search.regex);
  const plain = refuseWhere(
    replacement,
    `regexp_matches(${replacement}, '[$\\\\]')`,
    'A replacement that holds $ or \\ must be a literal.',
  );
  const matches = scanned(search, constant !== '');
  if (!matches) {
    if (parts?.some((part) => typeof part === 'number' && part > MAX_GROUP))
      throw unsupported(`A replacement can name groups up to $${MAX_GROUP}.`);
    const rewrite = parts
      ?.map((part) => (typeof part === 'number' ? `\\${part}` : part.replaceAll('\\', '\\\\')))
      .join('');
    return `regexp_replace(${search.text}, ${search.pattern}, ${rewrite === undefined ? plain : quoteString(rewrite)}, 'g')`;
  }
  const replaced = (match: string): string =>
    parts
      ?.map((part) =>
        typeof part === 'number' ? `${match}['groups'][${part + 1}]` : quoteString(part),
      )
      .join(' || ') ?? plain;
  return unlessNull(
    [search.text, replacement],
    once(matches, (found) =>
      joinList(
        mapGaps(
          search.text,
          found,
          (gap, match) => `${gap} || if(${match} IS NULL, '', ${replaced(match) || "''"})`,
        ),
      ),
    ),
  );
}

const replace: Write = (search, [replacement, position]) => {
  if (position === '1') return replaceAll(search, replacement!);
  const { text } = search;
  return `left(${text}, ${position} - 1) || CASE WHEN ${position} <= length(${text}) THEN ${once(`substring(${text}, ${position})`, (rest) => replaceAll({ ...search, text: rest }, replacement!))} ELSE '' END`;
};

function splitByScan(text: string, regex: TranslatedRegex, limit: string): string {
  return once(scanMatches(text, regex), (all) =>
    once(`${all}[if(${all}[1]['stop'] = 0, 2, 1):]`, (matches) =>
      once(`if(${limit} > 0, ${matches}[1:${limit} - 1], ${matches})`, (used) =>
        unlessNull(
          [text, limit],
          mapGaps(text, used, (gap) => gap),
        ),
      ),
    ),
  );
}

function splitWith(site: CallSite, regex: TranslatedRegex | undefined): Write {
  const constant = constantOf(site.args[1]!);
  const isUnlimited = Number(constantOf(site.args[2]!)) <= 0;
  const plain =
    typeof constant === 'string' && /^(?:[^\\.[\]{}()*+?^$|]|\\[^a-zA-Z\d])*$/.test(constant)
      ? quoteString(constant.replaceAll(/\\([^])/g, '$1'))
      : undefined;
  return ({ text, pattern }, [limit]) => {
    if (regex && !plain && (hasLookaround(regex) || regex.matchesEmpty || regex.uses.size > 0))
      return splitByScan(text, regex, limit!);
    const all = plain
      ? `string_split(${text}, ${plain})`
      : `regexp_split_to_array(${text}, ${pattern})`;
    if (isUnlimited) return all;
    return once(all, (parts) => {
      const kept = `${parts}[1:${limit} - 1]`;
      const separators = plain
        ? `repeat(${plain}, ${limit} - 1)`
        : joinList(`regexp_extract_all(${text}, ${pattern})[1:${limit} - 1]`);
      return `CASE WHEN ${limit} <= 0 OR len(${parts}) <= ${limit} THEN ${parts} WHEN len(${parts}) > ${limit} THEN list_append(${kept}, substring(${text}, length(${joinList(kept)} || ${separators}) + 1)) END`;
    });
  };
}

const matchPosition: Write = (search) => {
  const matches = scanned(search, false);
  const { text, pattern } = search;
  if (matches) return unlessNull([text], asInt(`coalesce(${matches}[1]['start'] + 1, 0)`));
  return asInt(
    `if(NOT regexp_matches(${text}, ${pattern}), 0, length(regexp_extract(${text}, '^((?s:.*?))(?:' || ${pattern} || ')', 1)) + 1)`,
  );
};

const isMatch: Write = (search) => {
  const { text, pattern, regex } = search;
  const whole = regex && hasLookaround(regex) && withContext(regex);
  if (whole) return `regexp_matches(${text}, ${quoteString(whole)})`;
  const matches = scanned(search, false);
  return matches ? `len(${matches}) > 0` : `regexp_matches(${text}, ${pattern})`;
};

export const REGEX: readonly FunctionDefinition[] = [
  labelled(
    regexFunction('rlike|regexp|regexp_like(str, regexp)', [], BOOLEAN, false, () => isMatch),
    (args, name) => `${name.toUpperCase()}(${args.join(', ')})`,
  ),
  extraction('regexp_extract', STRING, firstMatch),
  extraction('regexp_extract_all', arrayOf(STRING), everyMatch),
  regexFunction(
    'regexp_substr(str, regexp)',
    [],
    STRING,
    false,
    () => (search) => `nullif(${firstMatch(search, '0')}, '')`,
  ),
  regexFunction(
    'regexp_count(str, regexp)',
    [],
    INT,
    true,
    () => (search) => asInt(`len(${everyMatch(search, '0')})`),
  ),
  regexFunction(
    'regexp_instr(str, regexp[, idx])',
    [intLiteral(0)],
    INT,
    false,
    () => matchPosition,
  ),
  regexFunction(
    'regexp_replace(str, regexp, rep[, position])',
    [STRING, intLiteral(1)],
    STRING,
    true,
    (site, regex) => {
      const position = Number(constantArgument(site, 3));
      if (position < 1) throw wrongValue(site, 3, 'positive');
      if (position > 1 && regex?.conditions.length)
        throw unsupported('regexp_replace takes no position with a look-around.');
      return replace;
    },
  ),
  regexFunction('split(str, regex[, limit])', [intLiteral(-1)], arrayOf(STRING), true, splitWith),
];
