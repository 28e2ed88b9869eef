import { SiltError } from '../../../errors.js';
import { BOOLEAN, STRING } from '../../../protocol/types.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { quoteString, raiseAbout } from '../../emit/quote.js';
import { once } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { constantOf } from '../toolkit/constants.js';
import { compiled } from '../toolkit/define.js';
import { lowerCase } from './letter-case.js';

function escapeOf(site: CallSite): string {
  const escape = site.args.length > 2 ? constantArgument(site, 2) : '\\';
  if (escape?.length === 1) return escape;
  throw new SiltError(
    'INVALID_ESC',
    `The escape of ${site.name} must be one character, not '${escape}'.`,
  );
}

/** Matches the patterns in which the escape comes only before `_`, `%` or itself. */
function wellFormed(escape: string, hex: (code: string) => string): string {
  const character = hex(escape.charCodeAt(0).toString(16).padStart(4, '0'));
  return `^(?:[^${character}]|${character}[_%${character}])*$`;
}

function checkPattern(pattern: string, escape: string): void {
  const valid = new RegExp(wellFormed(escape, (code) => `\\u${code}`));
  if (valid.test(pattern)) return;
  throw new SiltError(
    valid.test(pattern + escape)
      ? 'INVALID_FORMAT.ESC_AT_THE_END'
      : 'INVALID_FORMAT.ESC_IN_THE_MIDDLE',
    `In the pattern '${pattern}', the escape ${escape} may come only before _, % or itself.`,
  );
}

function compileLike(site: CallSite, fold: (text: string) => string): Form {
  const escape = escapeOf(site);
  const clause = ` ESCAPE ${quoteString(escape)}`;
  const constant = constantOf(site.args[1]!);
  if (typeof constant === 'string') {
    checkPattern(constant, escape);
    // Without ESCAPE the engine turns the match into a prefix, suffix or substring test.
    const folded = quoteString(site.name === 'ilike' ? constant.toLowerCase() : constant);
    return ([text]) => `${fold(text!)} LIKE ${folded}${constant.includes(escape) ? clause : ''}`;
  }
  const checked = (pattern: string): string =>
    `CASE WHEN regexp_matches(${pattern}, '${wellFormed(escape, (code) => `\\x{${code}}`)}') THEN ${pattern} ELSE ${raiseAbout('INVALID_FORMAT.ESC_IN_THE_MIDDLE', "In the pattern '", pattern, "', the escape may come only before _, % or itself.", STRING)} END`;
  return ([text, pattern]) => `${fold(text!)} LIKE ${fold(once(pattern!, checked))}${clause}`;
}

export const LIKE: readonly FunctionDefinition[] = [
  compiled('like(str, pattern[, escape])', [STRING, STRING, STRING], BOOLEAN, (site) =>
    compileLike(site, (text) => text),
  ),
  compiled('ilike(str, pattern[, escape])', [STRING, STRING, STRING], BOOLEAN, (site) =>
    compileLike(site, lowerCase),
  ),
];
