// Functions that look at a string letter by letter.
import { BOOLEAN, INT, STRING } from '../../../protocol/types.js';
import { literal, stringLiteral } from '../../../sql/expression.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { characters, isAscii, refuseWhere } from '../../emit/fragments.js';
import { asInt } from '../../emit/numbers.js';
import { quoteString } from '../../emit/quote.js';
import { joinList, mapList, once } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { compiled, scalar } from '../toolkit/define.js';
import { wrongValue } from '../toolkit/errors.js';
import { shared, strict } from '../toolkit/forms.js';

/** The engine counts bytes, so other text is first spelled with one byte for each distinct letter. */
const levenshtein = strict(([left, right, limit]) => {
  const recoded = once(joinList(`list_distinct(${characters(`${left} || ${right}`)})`), (found) => {
    const letters = refuseWhere(
      found,
      `length(${found}) > 127`,
      'levenshtein takes at most 127 distinct letters.',
    );
    const bytes = joinList(mapList('range(1, 128)', (code) => `chr(${asInt(code)})`));
    return `levenshtein(translate(${left}, ${letters}, ${bytes}), translate(${right}, ${found}, ${bytes}))`;
  });
  const distance = asInt(
    `CASE WHEN ${isAscii(left!)} AND ${isAscii(right!)} THEN levenshtein(${left}, ${right}) ELSE ${recoded} END`,
  );
  return limit ? once(distance, (edits) => `if(${edits} > ${limit}, -1, ${edits})`) : distance;
});

/** H and W vanish, so that they do not part two letters of one code; vowels and other marks do. */
const soundex = shared(([text]) => {
  const letters = `upper(regexp_replace(${text}, '[^A-Za-z]', 'A', 'g'))`;
  const codes = once(
    letters,
    (word) =>
      `translate(regexp_replace(left(${word}, 1), '[HW]', 'A') || substring(${word}, 2), 'BFPVCGJKQSXZDTLMNRAEIOUYHW', '111122222222334556000000')`,
  );
  const single = `regexp_replace(${codes}, '(1)+|(2)+|(3)+|(4)+|(5)+|(6)+', '\\1\\2\\3\\4\\5\\6', 'g')`;
  return `CASE WHEN regexp_matches(${text}, '^[A-Za-z]') THEN upper(left(${text}, 1)) || rpad(replace(substring(${single}, 2), '0', ''), 3, '0') ELSE ${text} END`;
});

/** Java masks UTF-16 units, so a letter beyond them counts as two other characters. */
function compileMask(site: CallSite): Form {
  const [upper, lower, digit, other] = [1, 2, 3, 4].map((index) => {
    const mark = constantArgument(site, index);
    if (mark === null || mark.length === 1) return mark;
    throw wrongValue(site, index, 'one character', 'INPUT_SIZE_NOT_ONE');
  });
  const cases = [
    ['[^\\x00-\\x{ffff}]', other?.repeat(2)],
    ['\\p{Lu}', upper],
    ['\\p{Ll}', lower],
    ['\\p{Nd}', digit],
    ['', other],
  ] as const;
  const masked = (letter: string): string =>
    `CASE ${cases.map(([pattern, mark]) => `WHEN regexp_matches(${letter}, '${pattern}') THEN ${mark ? quoteString(mark) : letter}`).join(' ')} END`;
  return ([text]) => joinList(mapList(characters(text!), masked));
}

const luhnCheck = shared(([text]) => {
  const doubled = `translate(regexp_replace(reverse(${text}), '.(.?)', '\\1', 'g'), '0123456789', '0246813579')`;
  const digits = mapList(
    characters(`regexp_replace(reverse(${text}), '(.).?', '\\1', 'g') || ${doubled}`),
    asInt,
  );
  return `CASE WHEN regexp_full_match(${text}, '\\d+') THEN list_sum(${digits}) % 10 = 0 WHEN ${text} IS NOT NULL THEN false END`;
});

export const LETTERS: readonly FunctionDefinition[] = [
  scalar('levenshtein(str1, str2[, threshold])', [STRING, STRING, INT], INT, levenshtein),
  scalar('soundex(str)', [STRING], STRING, soundex),
  compiled(
    'mask(str[, upper[, lower[, digit[, other]]]])',
    [STRING, stringLiteral('X'), stringLiteral('x'), stringLiteral('n'), literal(null, STRING)],
    STRING,
    compileMask,
  ),
  scalar('luhn_check(str)', [STRING], BOOLEAN, luhnCheck),
  scalar(
    'quote(str)',
    [STRING],
    STRING,
    ([text]) => `'''' || replace(${text}, '''', '\\''') || ''''`,
  ),
];
