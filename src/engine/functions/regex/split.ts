import type { CallSite } from '../../../sql/function.js';
import { quoteString } from '../../emit/quote.js';
import { joinList, once, unlessNull } from '../../emit/variables.js';
import { constantOf } from '../toolkit/constants.js';
import { hasLookaround, mapGaps, scanMatches } from './scan.js';
import type { Write } from './search.js';
import type { TranslatedRegex } from './translate.js';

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

export function splitWith(site: CallSite, regex: TranslatedRegex | undefined): Write {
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
