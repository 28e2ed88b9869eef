// The parts into which a Java regular expression is read, in RE2's syntax.

/** Java's `$` also matches before a last line break. No translated text holds this spelling otherwise. */
export const END = '(?:\\z)';

export const LINE_BREAKS = '\\n\\r\\x{85}\\x{2028}\\x{2029}';
export const BEFORE_END = `[^${LINE_BREAKS}]|\\r[^\\n]|(?:\\r\\n|[^\\r])(?s:.)`;
export const MAX_DEPTH = 200;

export interface Lookaround {
  readonly direction: 'ahead' | 'behind';
  readonly negated: boolean;
  readonly source: string;
  /** For some look-behinds, a pattern that takes in the characters before a match in their place. */
  readonly context?: string;
}

export interface Piece {
  readonly source: string;
  readonly matchesEmpty: boolean;
  readonly look?: Lookaround;
  readonly hasGroups?: boolean;
  /** For `$` or a piece of one character, what matches wherever it does not. */
  readonly complement?: string;
}

/** One character that is among `members`, or is not. */
export function classPiece(members: string, negated: boolean, ignoresCase: boolean): Piece {
  const folded = (source: string): string => (ignoresCase ? `(?i:${source})` : source);
  const [inside, outside] = [folded(`[${members}]`), folded(`[^${members}]`)];
  return {
    source: negated ? outside : inside,
    complement: `${negated ? inside : outside}|\\z`,
    matchesEmpty: false,
  };
}

/** What matches wherever a run of single characters does not. */
export function complementOf(pieces: readonly Piece[]): string | undefined {
  if (
    pieces.length === 0 ||
    pieces.length > MAX_DEPTH ||
    pieces.some(({ complement }) => !complement)
  )
    return undefined;
  return pieces.reduceRight(
    (rest, { source, complement }) => (rest ? `${complement}|${source}(?:${rest})` : complement!),
    '',
  );
}

/** What matches the characters before a place where a look-behind on a run of them holds. */
export function contextOf(run: readonly Piece[], negated: boolean): string | undefined {
  if (!negated) return run.map(({ source }) => source).join('');
  return run.length === 1 ? `(?:\\A|${run[0]!.complement!.replace('|\\z', '')})` : undefined;
}

export const LAST_BREAK = `\\r\\n|[${LINE_BREAKS}]`;

/** `source` for where only the fact of a match counts, so that `$` may take the last line break in. */
export function consumingEnd(source: string): string {
  return source.replaceAll(END, `(?:${LAST_BREAK})?\\z`);
}
