import { SiltError } from '../../../errors.js';
import type { CallSite } from '../../../sql/function.js';
import { refuseWhere } from '../../emit/fragments.js';
import { quoteString, unquoteString } from '../../emit/quote.js';
import { joinList, once, unlessNull } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { unsupported, wrongValue } from '../toolkit/errors.js';
import { mapGaps } from './scan.js';
import { MAX_GROUP, scanned } from './search.js';
import type { Search, Write } from './search.js';
import type { TranslatedRegex } from './translate.js';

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

export function replaceWith(site: CallSite, regex: TranslatedRegex | undefined): Write {
  const position = Number(constantArgument(site, 3));
  if (position < 1) throw wrongValue(site, 3, 'positive');
  if (position > 1 && regex?.conditions.length)
    throw unsupported('regexp_replace takes no position with a look-around.');
  return replace;
}
