import { SiltError } from '../../../errors.js';
import { unsupported } from '../toolkit/errors.js';
import { classText, escapeText, literalCharacter } from './characters.js';
import {
  BEFORE_END,
  classPiece,
  complementOf,
  contextOf,
  END,
  LINE_BREAKS,
  MAX_DEPTH,
} from './pieces.js';
import type { Lookaround, Piece } from './pieces.js';

/** A Java regular expression in RE2's syntax, with what RE2 cannot express kept apart. */
export interface TranslatedRegex {
  /** Holds `END` wherever Java's `$` stood. */
  readonly source: string;
  /** Conditions on the place where a match starts. */
  readonly conditions: readonly Lookaround[];
  /** What must follow a match. */
  readonly following: string;
  readonly groupNames: readonly (string | undefined)[];
  /** Whether it starts with `^`, and so matches at most once. */
  readonly isAnchored: boolean;
  /** Whether every match ends at a `$`. */
  readonly endsAtEnd: boolean;
  readonly matchesEmpty: boolean;
  /** Whether it repeats a group that can be empty, whose last pass Java and RE2 take differently. */
  readonly loopsOnEmpty: boolean;
  readonly uses: ReadonlySet<'start' | 'boundary' | 'lines'>;
}

const TOKEN =
  /\\Q[^]*?(?:\\E|$)|\\(?:[pPx]\{[^}]*\}|[pPc].|x[\da-fA-F]{2}|u[dD][89abAB]..\\u....|u[\da-fA-F]{4}|0[0-3]?[0-7]{1,2}|[^])|[^]/uy;

class Translator {
  readonly groupNames: (string | undefined)[] = [];
  readonly uses = new Set<'start' | 'boundary' | 'lines'>();
  loopsOnEmpty = false;
  private at = 0;
  private depth = 0;
  private flags = '';

  constructor(private readonly pattern: string) {}

  invalid(): SiltError {
    return new SiltError(
      'INVALID_PARAMETER_VALUE.PATTERN',
      `'${this.pattern}' is not a regular expression: see character ${Math.max(this.at, 1)}.`,
    );
  }

  refuse(what: string): SiltError {
    return unsupported(
      `The regular expression '${this.pattern}' uses ${what}, which is not supported.`,
    );
  }

  get isDone(): boolean {
    return this.at >= this.pattern.length;
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.at;
    const match = token.exec(this.pattern);
    if (match) this.at = token.lastIndex;
    return match;
  }

  alternatives(): Piece[][] {
    if (++this.depth > MAX_DEPTH) throw this.refuse(`more than ${MAX_DEPTH} nested groups`);
    const branches: Piece[][] = [[]];
    while (!this.isDone && this.pattern[this.at] !== ')') {
      const flags = this.take(/\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?\)/y);
      if (flags) this.setFlags(flags);
      else if (this.take(/\|/y)) branches.push([]);
      else branches.at(-1)!.push(this.repeated(this.atom()));
    }
    this.depth--;
    return branches;
  }

  join(branches: readonly Piece[][]): Piece {
    if (branches.flat().some(({ look }) => look))
      throw this.refuse('a look-ahead or look-behind in its middle, or with a group at its start');
    return {
      source: branches.map((pieces) => pieces.map(({ source }) => source).join('')).join('|'),
      matchesEmpty: branches.some((pieces) => pieces.every(({ matchesEmpty }) => matchesEmpty)),
    };
  }

  private setFlags([, on = '', off = '']: readonly string[]): void {
    if (/[^imsu]/.test(on + off)) throw this.refuse('a flag other than i, m, s and u');
    this.flags = [...this.flags, ...on].filter((flag) => !off.includes(flag)).join('');
  }

  private repeated(piece: Piece): Piece {
    const [quantifier, least, possessive] =
      this.take(/(?:[*+?]|\{(\d+)(?:,\d*)?\})(?:\?|(\+))?/y) ?? [];
    if (!quantifier) return piece;
    if (possessive || piece.look) throw this.refuse(`the quantifier ${quantifier}`);
    this.loopsOnEmpty ||= piece.matchesEmpty && !quantifier.startsWith('?');
    return {
      source: piece.source + quantifier,
      matchesEmpty: piece.matchesEmpty || /^[*?]/.test(quantifier) || Number(least) === 0,
    };
  }

  private group(): Piece {
    const outerFlags = this.flags;
    const look = this.take(/\?(<?)([=!])/y);
    const flags = this.take(/\?([a-zA-Z]*)(?:-([a-zA-Z]*))?:/y);
    if (flags) this.setFlags(flags);
    if (this.take(/\?>/y)) throw this.refuse('an atomic group');
    const groupCount =
      look || flags
        ? this.groupNames.length
        : this.groupNames.push(this.take(/\?<([a-zA-Z][a-zA-Z\d]*)>/y)?.[1]);
    const hadStart = this.uses.has('start');
    const branches = this.alternatives();
    if (!this.take(/\)/y)) throw this.invalid();
    this.flags = outerFlags;
    const { source, matchesEmpty } = this.join(branches);
    if (!look) return { source: `(${flags ? '?:' : ''}${source})`, matchesEmpty };
    if (look[1] && !hadStart) this.uses.delete('start');
    const negated = look[2] === '!';
    const complement = branches.length === 1 ? complementOf(branches[0]!) : undefined;
    return {
      source,
      matchesEmpty: true,
      complement,
      hasGroups: this.groupNames.length > groupCount,
      look: {
        direction: look[1] ? 'behind' : 'ahead',
        negated,
        source: `(?:${source})`,
        context:
          look[1] && complement && !source.includes(END)
            ? contextOf(branches[0]!, negated)
            : undefined,
      },
    };
  }

  /** The members of a class, up to its `]`. */
  private members(): string {
    let members = '';
    do {
      const token = this.take(TOKEN)?.[0];
      if (token === undefined) throw this.invalid();
      if ((token === '&' && this.take(/&/y)) || (token === '[' && this.take(/\^/y)))
        throw this.refuse('an intersection of classes');
      const member = token === '[' ? this.members() : (classText(token) ?? this.characters(token));
      const last =
        classText(token) === undefined && this.take(/-(?![\][])/y) && this.take(TOKEN)?.[0];
      members += last ? `${member}-${this.characters(last)}` : member;
    } while (!this.take(/\]/y));
    return members;
  }

  private characters(token: string): string {
    const text = escapeText(token);
    if (text === undefined)
      throw /^\\[1-9kGXNpPcHV]/.test(token) ? this.refuse(token) : this.invalid();
    if (
      this.flags.includes('i') &&
      !this.flags.includes('u') &&
      [...text].some((letter) => letter > '\x7f' && letter.toLowerCase() !== letter.toUpperCase())
    )
      throw this.refuse('(?i) on a class of letters outside ASCII, where it needs (?iu)');
    return [...text].map(literalCharacter).join('');
  }

  private oneOf(members: string, negated = false): Piece {
    return classPiece(members, negated, this.flags.includes('i'));
  }

  private anchor(token: string): string | undefined {
    if (this.flags.includes('m') && (token === '^' || token === '$')) {
      this.uses.add('lines');
      return `(?m:${token})`;
    }
    if (token === '^' || token === '\\A') this.uses.add('start');
    if (token === '\\b' || token === '\\B') this.uses.add('boundary');
    return token === '$' || token === '\\Z'
      ? END
      : /^(\^|\\[AbBz])$/.test(token)
        ? token
        : undefined;
  }

  private atom(): Piece {
    const token = this.take(TOKEN)![0];
    if (token === '(') return this.group();
    if (token === '[') {
      const negated = this.take(/\^/y) !== null;
      return this.oneOf(this.members(), negated);
    }
    if (token === '.')
      return this.flags.includes('s')
        ? this.oneOf('\\x00-\\x{10ffff}')
        : this.oneOf(LINE_BREAKS, true);
    if (token === '\\R')
      return { source: `(?:\\r\\n|[\\v\\f${LINE_BREAKS}])`, matchesEmpty: false };
    if (/^[*+?{\\]$/.test(token)) throw this.invalid();
    const anchor = this.anchor(token);
    if (anchor)
      return {
        source: anchor,
        matchesEmpty: true,
        complement: anchor === END ? BEFORE_END : undefined,
      };
    if (!token.startsWith('\\')) return this.literal(token);
    if (!token.startsWith('\\Q')) return this.oneOf(classText(token) ?? this.characters(token));
    const quoted = [...escapeText(token)!]
      .map((character) => this.literal(character).source)
      .join('');
    return { source: quoted, matchesEmpty: quoted === '' };
  }

  /** Without the flag u, Java ignores the case of ASCII letters alone. */
  private literal(character: string): Piece {
    if (!this.flags.includes('i') || this.flags.includes('u'))
      return this.oneOf(literalCharacter(character));
    const isLetter = /[A-Za-z]/.test(character);
    return classPiece(
      isLetter ? character.toLowerCase() + character.toUpperCase() : literalCharacter(character),
      false,
      false,
    );
  }
}

/** Translates a pattern, or refuses what the engine would match differently. */
export function translateRegex(pattern: string): TranslatedRegex {
  const translator = new Translator(pattern);
  const branches = translator.alternatives();
  if (!translator.isDone) throw translator.invalid();
  const { groupNames, loopsOnEmpty, uses } = translator;
  const conditions: Lookaround[] = [];
  let following = '';
  const pieces = branches[0]!;
  const isAnchored = branches.length === 1 && pieces[0]?.source === '^' && !pieces[0].look;
  if (branches.length === 1 && pieces.some(({ look }) => look)) {
    if (isAnchored) {
      pieces[0] = {
        ...pieces[0]!,
        look: { direction: 'behind', negated: false, source: '^', context: '^' },
      };
      if (!pieces.slice(1).some(({ source }) => /(?<!\[)\^|\\A/.test(source))) uses.delete('start');
    }
    while (pieces[0]?.look && !pieces[0].hasGroups) conditions.push(pieces.shift()!.look!);
    const { look, complement } = pieces.at(-1) ?? {};
    if (look?.direction === 'ahead') {
      if (look.negated && !complement)
        throw translator.refuse(
          'a negative look-ahead at its end that is not a plain run of characters',
        );
      following = look.negated ? `(?:${complement})` : look.source;
      pieces.pop();
    }
  }
  return {
    ...translator.join(branches),
    conditions,
    following,
    groupNames,
    isAnchored,
    endsAtEnd: branches.length === 1 && !following && pieces.at(-1)?.source === END,
    loopsOnEmpty,
    uses,
  };
}
