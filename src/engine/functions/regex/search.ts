import { STRING } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { CallSite, FunctionDefinition } from '../../../sql/function.js';
import { quoteString } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { constantOf } from '../toolkit/constants.js';
import { compiled } from '../toolkit/define.js';
import type { Parameter } from '../toolkit/define.js';
import { unsupported } from '../toolkit/errors.js';
import { nullOf, shared } from '../toolkit/forms.js';
import { checkedSearch, checkedText } from './doubts.js';
import { consumingEnd, END } from './pieces.js';
import { hasLookaround, scanMatches } from './scan.js';
import { translateRegex } from './translate.js';
import type { TranslatedRegex } from './translate.js';

/** A call's text and pattern, as SQL that may be repeated. */
export interface Search {
  readonly text: string;
  readonly pattern: string;
  /** Missing where the pattern comes from a column. */
  readonly regex?: TranslatedRegex;
}

export type Write = (search: Search, rest: string[]) => string;

/** What a function wants of a search: whether there is a match, the first one, or all of them. */
type Scope = 'any' | 'first' | 'every';

/** Java's `$` may stop before a last line break. Where that is no obstacle, the pattern takes the break in. */
function withEndSettled(regex: TranslatedRegex, scope: Scope): TranslatedRegex {
  const { source, following, endsAtEnd } = regex;
  if (scope === 'any' && !following && source.indexOf(END) >= source.length - END.length)
    return { ...regex, source: consumingEnd(source) };
  return scope === 'first' && endsAtEnd
    ? { ...regex, source: source.slice(0, -END.length), following: END }
    : regex;
}

function translated(site: CallSite, scope: Scope): TranslatedRegex | undefined {
  const pattern = constantOf(site.args[1]!);
  if (pattern === undefined) return undefined;
  const regex = translateRegex(String(pattern));
  if (regex.loopsOnEmpty && scope !== 'any')
    throw unsupported(
      `${site.name} does not support '${String(pattern)}', which repeats a group that can be empty.`,
    );
  return withEndSettled(regex, scope);
}

/** A function of a text, a pattern and `more` parameters. */
export function regexFunction(
  signature: string,
  more: readonly Parameter[],
  type: DataType,
  scope: Scope,
  prepare: (site: CallSite, regex?: TranslatedRegex) => Write,
): FunctionDefinition {
  return compiled(signature, [STRING, STRING, ...more], type, (site) => {
    if (site.args.some((argument) => constantOf(argument) === null)) return nullOf(type);
    const regex = translated(site, scope);
    const write = prepare(site, regex);
    return shared(([subject, pattern, ...rest]) =>
      once(
        regex ? checkedText(subject!, regex) : checkedSearch(subject!, pattern!, scope === 'every'),
        (text) =>
          write({ text, pattern: regex ? quoteString(regex.source) : pattern!, regex }, rest),
      ),
    );
  });
}

/**
 * What must come before and after the first match, as plain patterns, so that the engine's own
 * search finds it. Undefined if the look-arounds cannot be written so.
 */
export function surroundings({
  conditions,
  following,
}: TranslatedRegex): [before: string, after: string] | undefined {
  const before = conditions.length === 0 ? '' : conditions[0]!.context;
  return before === undefined || conditions.length > 1
    ? undefined
    : [before, consumingEnd(following)];
}

/** The matches, where the engine's own search would not find Java's. */
export function scanned({ text, regex }: Search, repeats: boolean): string | undefined {
  return regex && (hasLookaround(regex) || (repeats && regex.matchesEmpty && !regex.isAnchored))
    ? scanMatches(text, regex, repeats)
    : undefined;
}

/** The engine names no later group. */
export const MAX_GROUP = 9;
