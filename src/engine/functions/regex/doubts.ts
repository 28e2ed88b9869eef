// Finds the texts that the engine would match otherwise than Java does.
import { refuseWhere } from '../../emit/fragments.js';
import { quoteString } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { consumingEnd, END, LAST_BREAK, LINE_BREAKS } from './pieces.js';
import type { TranslatedRegex } from './translate.js';

/** Whether a match would stop before a last line break, as Java's `$` allows. */
function stopsBeforeLastBreak(text: string, source: string): string {
  const probe = quoteString(
    source.replaceAll(/\((?!\?)/g, '(?:').replaceAll(END, `(${LAST_BREAK})?\\z`),
  );
  const groups = source
    .split(END)
    .slice(1)
    .map((_, index) => `\\${index + 1}`)
    .join('');
  return `regexp_matches(right(${text}, 2), '[${LINE_BREAKS}]\\z') AND regexp_replace(${text}, ${probe}, '${groups}', 'g') <> regexp_replace(${text}, ${probe}, '', 'g')`;
}

/** Matches a text in which a `\b` of `source` could fall beside a letter that only Java counts as one. */
function doubtfulBoundary(source: string): string {
  const letter = '[^\\x00-\\x7f\\pP\\pS\\pZ]';
  const takesOnlyAscii = !/\[:?\^|\\[DWpP]|\\x(?!\{[0-7]?[\da-f]\})/.test(source);
  const anywhere = `(?:${consumingEnd(source).replaceAll(/\\[bB]/g, '(?:)')})`;
  return takesOnlyAscii ? `${letter}${anywhere}|${anywhere}${letter}` : letter;
}

/** The text, refused where the engine would match it otherwise than Java does. */
export function checkedText(
  sql: string,
  { source, uses, conditions, following }: TranslatedRegex,
): string {
  const doubts: [(text: string) => string, string][] = [];
  if (source.includes(END))
    doubts.push([
      (text) => stopsBeforeLastBreak(text, source),
      '$ before a final line break is not supported. Use \\z, or trim the text.',
    ]);
  if (uses.has('boundary'))
    doubts.push([
      (text) =>
        `regexp_matches(${text}, ${quoteString(doubtfulBoundary(conditions.map(({ context }) => context).join('') + source + following))})`,
      '\\b is not supported beside letters outside ASCII.',
    ]);
  if (uses.has('lines'))
    doubts.push([
      (text) =>
        `regexp_matches(${text}, '[\\r\\x{85}\\x{2028}\\x{2029}]|\\n\\z') OR ${text} = '' AND regexp_matches('', ${quoteString(source)})`,
      '(?m) is supported only on lines that \\n separates, with none after the last.',
    ]);
  return doubts.reduce(
    (value, [condition, message]) =>
      once(value, (text) => refuseWhere(text, condition(text), message)),
    sql,
  );
}

/** What a pattern from a column may hold: the syntax that Java and RE2 read alike. */
const COMMON_SYNTAX = String.raw`(?:[^\\\[{(]|\\[^\pL\d]|\\[dDwWsSnt]|\(\?:|\([^?\\\[{]|\(*\[\^?(?:[^\\\[\]&]|\\[^\pL\d]|\\[dDwWsSnt])+\]|\(+\\[dDwWsS.]|\{\d+,?\d*\})*`;

const UNCOMMON_TEXT = String.raw`[\r\v\x{85}\x{2028}\x{2029}]|\n\z`;

/** Like `checkedText`, for a pattern from a column. */
export function checkedSearch(text: string, pattern: string, repeats: boolean): string {
  const isDoubtful = `NOT regexp_full_match(${pattern}, '${COMMON_SYNTAX}') OR regexp_matches(${text}, '${UNCOMMON_TEXT}')`;
  const matchesEmpty = ` OR regexp_matches('', ${pattern}) OR regexp_matches(${pattern}, '(^|[^\\[\\\\])[$^]')`;
  return refuseWhere(
    text,
    isDoubtful + (repeats ? matchesEmpty : ''),
    'This pattern is supported only as a literal, not from a column.',
  );
}
