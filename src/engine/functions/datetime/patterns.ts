import { SiltError } from '../../../errors.js';

/** A piece of a Java datetime pattern. `[` and `]` are letters that enclose an optional part. */
export type PatternPiece =
  { readonly text: string } | { readonly letter: string; readonly count: number };

/** The letters that Spark takes, each with the most times that it may be repeated. */
const LONGEST: Readonly<Record<string, number>> = {
  G: 4,
  y: 6,
  D: 3,
  M: 4,
  L: 4,
  d: 2,
  Q: 4,
  q: 4,
  E: 4,
  F: 1,
  a: 1,
  h: 2,
  K: 2,
  k: 2,
  H: 2,
  m: 2,
  s: 2,
  S: 9,
  V: 2,
  z: 4,
  O: 4,
  X: 5,
  x: 5,
  Z: 5,
};
/** Letters that older versions of Spark took, alone or in longer runs. */
const LEGACY_LETTERS = 'GyYMLwWDdFEuaHkKhmsSzZ';

const MAX_LENGTH = 1000;

export function badPattern(pattern: string, piece: string, problem: string): SiltError {
  const code = LEGACY_LETTERS.includes(piece[0]!)
    ? 'INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION'
    : 'INVALID_DATETIME_PATTERN.WITH_SUGGESTION';
  return new SiltError(code, `In the datetime pattern '${pattern}', ${piece} ${problem}.`);
}

export function readPattern(pattern: string): PatternPiece[] {
  if (pattern.length > MAX_LENGTH)
    throw new SiltError(
      'INVALID_DATETIME_PATTERN.LENGTH',
      `A datetime pattern takes at most ${MAX_LENGTH} characters, not ${pattern.length}.`,
    );
  return [...pattern.matchAll(/'(?:[^']|'')*'|([a-zA-Z])\1*|[^]/gu)].map(
    ([piece, letter]): PatternPiece => {
      if (piece === '[' || piece === ']') return { letter: piece, count: 1 };
      if (/^['{}#]$/.test(piece)) throw badPattern(pattern, piece, 'is reserved or unmatched');
      if (!letter)
        return {
          text: piece.startsWith("'") ? piece.slice(1, -1).replaceAll("''", "'") || "'" : piece,
        };
      if (!LONGEST[letter])
        throw badPattern(
          pattern,
          piece,
          `is not a field${letter === 'Y' ? '. The year is yyyy' : ". Put plain text in 'quotes'"}`,
        );
      if (piece.length > LONGEST[letter]) throw badPattern(pattern, piece, 'is too long');
      return { letter, count: piece.length };
    },
  );
}
