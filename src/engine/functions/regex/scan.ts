import { refuseWhere } from '../../emit/fragments.js';
import { quoteString } from '../../emit/quote.js';
import { filterList, foldList, mapList, once, unlessNull } from '../../emit/variables.js';
import { unsupported } from '../toolkit/errors.js';
import { consumingEnd, END } from './pieces.js';
import type { TranslatedRegex } from './translate.js';

/** Trying every position of a text takes quadratic time. */
const MAX_SCANNED_LENGTH = 10_000;
export function hasLookaround({ conditions, following }: TranslatedRegex): boolean {
  return conditions.length > 0 || following !== '';
}

/** The match at one position, as the list of its groups from 0, or NULL. */
function matchAt(text: string, position: string, regex: TranslatedRegex, repeats: boolean): string {
  return once(`substring(${text}, ${position} + 1)`, (rest) => {
    const whole = quoteString(`^(${regex.source})${consumingEnd(regex.following)}`);
    const tests = regex.conditions.map(({ direction, negated, source }) => {
      const [side, pattern] =
        direction === 'ahead'
          ? [rest, `^${consumingEnd(source)}`]
          : [`left(${text}, ${position})`, `${source}\\z`];
      return `${negated ? 'NOT ' : ''}regexp_matches(${side}, ${quoteString(pattern)})`;
    });
    const names = ['', ...regex.groupNames].map((_, index) => `'g${index}'`);
    const groups = once(`regexp_extract(${rest}, ${whole}, [${names.join(', ')}])`, (found) => {
      const [first, ...others] = names.map((name) => `${found}[${name}]`) as [string, ...string[]];
      // After an empty match, Java would try again between the halves of a surrogate pair.
      const checked =
        repeats && regex.matchesEmpty
          ? refuseWhere(
              first,
              `${first} = '' AND unicode(${rest}) > 65535`,
              'An empty match before an emoji or the like is not supported.',
            )
          : first;
      return `[${[checked, ...others].join(', ')}]`;
    });
    return `CASE WHEN ${[...tests, `regexp_matches(${rest}, ${whole})`].join(' AND ')} THEN ${groups} END`;
  });
}

/**
 * Every match as Java finds them, each a struct of `start` and `stop` (from 0) and `groups`. It
 * tries each position, for look-arounds and for the empty matches that the engine skips.
 */
export function scanMatches(text: string, regex: TranslatedRegex, repeats = true): string {
  if (
    regex.uses.size > 0 ||
    regex.conditions.some(({ direction, source }) => direction === 'behind' && source.includes(END))
  )
    throw unsupported(
      'An inner ^, \\b or (?m) is not supported in a split, beside a look-around, or in a pattern that matches empty text.',
    );
  const bounded = refuseWhere(
    text,
    `length(${text}) > ${MAX_SCANNED_LENGTH}`,
    `A look-around, or a pattern that matches empty text, takes at most ${MAX_SCANNED_LENGTH} characters.`,
  );
  const positions = regex.isAnchored ? unlessNull([text], '[0]') : `range(length(${bounded}) + 1)`;
  const tried = mapList(positions, (position) =>
    once(
      matchAt(text, position, regex, repeats),
      (groups) =>
        `[{'start': ${position}, 'stop': ${position} + length(${groups}[1]), 'groups': ${groups}}]`,
    ),
  );
  return foldList(
    filterList(tried, (item) => `${item}[1]['stop'] IS NOT NULL`),
    'CAST([] AS STRUCT("start" BIGINT, "stop" BIGINT, "groups" VARCHAR[])[])',
    (kept, next) =>
      `if(${next}[1]['start'] < ${kept}[-1]['stop'], ${kept}, list_concat(${kept}, ${next}))`,
  );
}

/** The texts before, between and after matches, each mapped with the match that follows it. */
export function mapGaps(
  text: string,
  matches: string,
  map: (gap: string, match: string) => string,
): string {
  return mapList(`range(1, len(${matches}) + 2)`, (index) =>
    map(
      `array_slice(${text}, coalesce(${matches}[${index} - 1]['stop'], 0) + 1, coalesce(${matches}[${index}]['start'], length(${text})))`,
      `${matches}[${index}]`,
    ),
  );
}
