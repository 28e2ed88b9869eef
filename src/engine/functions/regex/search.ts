import { STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { refuseWhere } from '../../emit/fragments.js';
import { quoteString } from '../../emit/quote.js';
import { once, share } from '../../emit/variables.js';
import { constantOf } from '../toolkit/constants.js';
import { compiled } from '../toolkit/define.js';
import type { Parameter } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { nullOf } from '../toolkit/forms.js';
import { checkedText, consumingEnd, hasLookaround, scanMatches } from './scan.js';
import { END, translateRegex } from './translate.js';
import type { TranslatedRegex } from './translate.js';

/** A call's text and pattern, as SQL that may be repeated. */
export interface Search {
  readonly text: string;
  readonly pattern: string;
  /** Missing where the pattern comes from a column. */
  readonly regex?: TranslatedRegex;
}

/** What a pattern from a column may hold: the syntax that Java and RE2 read alike. */
const COMMON_SYNTAX = String.raw`(?:[^\\\[{(]|\\[^\pL\d]|\\[dDwWsSnt]|\(\?:|\([^?\\\[{]|\(*\[\^?(?:[^\\\[\]&]|\\[^\pL\d]|\\[dDwWsSnt])+\]|\(+\\[dDwWsS.]|\{\d+,?\d*\})*`;
const UNCOMMON_TEXT = String.raw`[\r\v\x{85}\x{2028}\x{2029}]|\n\z`;

function checkedSearch(text: string, pattern: string, repeats: boolean): string {
  const isDoubtful = `NOT regexp_full_match(${pattern}, '${COMMON_SYNTAX}') OR regexp_matches(${text}, '${UNCOMMON_TEXT}')`;
  const matchesEmpty = ` OR regexp_matches('', ${pattern}) OR regexp_matches(${pattern}, '(^|[^\\[\\\\])[$^]')`;
  return refuseWhere(
    text,
    isDoubtful + (repeats ? matchesEmpty : ''),
    'This pattern is supported only as a literal, not from a column.',
  );
}

export type Write = (search: Search, rest: string[]) => string;

/** `repeats` tells that the function looks for more than the first match. */
export function regexFunction(
  signature: string,
  more: readonly Parameter[],
  type: DataType,
  repeats: boolean,
  prepare: (site: CallSite, regex?: TranslatedRegex) => Write,
): FunctionDefinition {
  return compiled(signature, [STRING, STRING, ...more], type, (site) => {
    if (site.args.some((argument) => constantOf(argument) === null)) return nullOf(type);
    const constant = constantOf(site.args[1]!);
    let regex = constant === undefined ? undefined : translateRegex(String(constant));
    if (
      regex &&
      type.kind === 'boolean' &&
      regex.source.indexOf(END) >= regex.source.length - END.length &&
      !regex.following
    )
      regex = { ...regex, source: consumingEnd(regex.source) };
    if (regex?.loopsOnEmpty && type.kind !== 'boolean')
      throw unsupported(
        `${site.name} does not support '${String(constant)}', which repeats a group that can be empty.`,
      );
    const write = prepare(site, regex);
    return (args) =>
      share(args, (subject, pattern, ...rest) =>
        once(
          regex ? checkedText(subject, regex) : checkedSearch(subject, pattern, repeats),
          (value) =>
            write(
              { text: value, pattern: regex ? quoteString(regex.source) : pattern, regex },
              rest,
            ),
        ),
      );
  });
}

/** The matches, where the engine's own search would not find Java's. */
export function scanned({ text, regex }: Search, repeats: boolean): string | undefined {
  return regex && (hasLookaround(regex) || (repeats && regex.matchesEmpty && !regex.isAnchored))
    ? scanMatches(text, regex, repeats)
    : undefined;
}
