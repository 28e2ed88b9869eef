// The engine maps one letter to one letter. Unicode's full mappings also expand some, as ß to SS.
import { STRING } from '../../../protocol/types.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { isAscii } from '../../emit/fragments.js';
import { joinList, mapList, once } from '../../emit/variables.js';
import { scalar } from '../toolkit/define.js';

const RANGES_THAT_EXPAND = [
  [0xdf, 0x587],
  [0x1e96, 0x1ffc],
  [0xfb00, 0xfb17],
] as const;

let expanding: string[] | undefined;

function expandingLetters(): string[] {
  return (expanding ??= RANGES_THAT_EXPAND.flatMap(([first, last]) =>
    Array.from({ length: last - first + 1 }, (_, index) =>
      String.fromCharCode(first + index),
    ).filter((letter) => letter.toUpperCase().length > 1),
  ));
}

function upperCase(sql: string): string {
  const letters = expandingLetters();
  const table = `string_split('${letters.map((letter) => letter.toUpperCase()).join()}', ',')`;
  return once(sql, (text) => {
    const expanded = mapList(
      `string_split(${text}, '')`,
      (letter) => `coalesce(${table}[strpos('${letters.join('')}', ${letter})], upper(${letter}))`,
    );
    return `CASE WHEN ${isAscii(text)} OR NOT regexp_matches(${text}, '[${letters.join('')}]') THEN upper(${text}) ELSE ${joinList(expanded)} END`;
  });
}

/** A sigma takes its final form after a letter and before none, with these marks passed over. */
const CASED = '\\p{Lu}\\p{Ll}\\p{Lt}';
const IGNORED = "\\p{Mn}\\p{Me}\\p{Cf}\\p{Lm}\\p{Sk}''.:·‘’";

export function lowerCase(sql: string): string {
  return once(sql, (text) => {
    const special = `regexp_replace(replace(${text}, 'İ', 'i̇'), '([${CASED}][${IGNORED}]*)Σ([${IGNORED}]*(?:[^${CASED}${IGNORED}]|$))', '\\1ς\\2', 'g')`;
    return `lower(CASE WHEN ${isAscii(text)} THEN ${text} ELSE ${special} END)`;
  });
}

/** Four letters that stand for two have a title case of their own. */
function titleCase(word: string): string {
  const initial = `left(${word}, 1)`;
  const special = once(
    upperCase(initial),
    (first) => `translate(left(${first}, 1), 'ǄǇǊǱ', 'ǅǈǋǲ') || lower(substring(${first}, 2))`,
  );
  return `CASE WHEN ascii(${word}) < 128 THEN upper(${initial}) ELSE ${special} END || substring(${word}, 2)`;
}

export const LETTER_CASE: readonly FunctionDefinition[] = [
  scalar('upper|ucase(str)', [STRING], STRING, ([text]) => upperCase(text!)),
  scalar('lower|lcase(str)', [STRING], STRING, ([text]) => lowerCase(text!)),
  scalar('initcap(str)', [STRING], STRING, ([text]) =>
    joinList(mapList(`string_split(${lowerCase(text!)}, ' ')`, titleCase), "' '"),
  ),
];
