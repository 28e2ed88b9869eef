import { SiltError } from '../../errors.js';
import type { SourcePosition } from '../../errors.js';
import { LIMITS, tooComplex } from '../limits.js';

export interface Token {
  readonly kind: 'word' | 'quoted' | 'string' | 'number' | 'symbol' | 'command' | 'end';
  /** Names and strings are unquoted and unescaped. */
  readonly text: string;
  /** What the grammar matches: a word in upper case or a symbol. Empty for anything else. */
  readonly key: string;
  readonly at: number;
  readonly end: number;
  /** For an opening parenthesis, the index of the token that closes it. */
  closedBy?: number;
}

const SPACE = /(?:\s+|--[^\r\n]*)/y;
const NUMBER = /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?:bd|[lsydf])?(?![\p{L}\p{N}_])/iuy;
const WORD = /[\p{L}\p{N}_]+/uy;
const SYMBOL = /<=>|>>>|<=|>=|<>|!=|==|=>|->|\|\||\|>|::|<<|>>|[-+*/%=<>!~&|^(),.;:?@[\]{}]/y;
const NOTEBOOK_COMMAND = /%fs\b[^\n;]*/iy;
const ESCAPE =
  /\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|([01][0-7]{2})|([\s\S]))/g;
const ESCAPED: Readonly<Record<string, string>> = {
  0: '\0',
  b: '\b',
  n: '\n',
  r: '\r',
  t: '\t',
  Z: '\x1a',
  '%': '\\%',
  _: '\\_',
};

function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.test(source) ? source.slice(at, pattern.lastIndex) : undefined;
}

function unclosed(what: string, at: number): SiltError {
  return new SiltError('PARSE_SYNTAX_ERROR', `This ${what} is never closed.`, { at });
}

function skipBlockComment(source: string, start: number): number {
  const marker = /\/\*|\*\//g;
  marker.lastIndex = start;
  for (let depth = 0, match; (match = marker.exec(source));) {
    depth += match[0] === '/*' ? 1 : -1;
    if (depth === 0) return marker.lastIndex;
  }
  throw unclosed('comment', start);
}

function skipTrivia(source: string, start: number): number {
  for (let at = start; ;) {
    // Most tokens follow at most one space, which spares the patterns.
    if (source[at] === ' ') at++;
    const next = source[at] ?? '';
    if (next > ' ' && next <= '~' && next !== '-' && next !== '/') return at;
    const space = matchAt(SPACE, source, at);
    if (space) at += space.length;
    else if (source.startsWith('/*', at)) at = skipBlockComment(source, at);
    else return at;
  }
}

/** The offset just past the quote that closes the one at `start`. A doubled quote does not close. */
function endOfQuoted(source: string, start: number, backslashEscapes: boolean): number {
  const quote = source[start];
  for (let at = start + 1; at < source.length; at++) {
    if (backslashEscapes && source[at] === '\\') at++;
    else if (source[at] === quote && source[++at] !== quote) return at;
  }
  throw unclosed(quote === '`' ? 'name' : 'string', start);
}

function unescapeString(body: string, quote: string): string {
  if (!body.includes('\\')) return body.replaceAll(quote + quote, quote);
  const escapeOrQuotes = new RegExp(`${ESCAPE.source}|${quote}${quote}`, 'g');
  return body.replace(
    escapeOrQuotes,
    (_, short?: string, long?: string, octal?: string, single?: string) => {
      if (single !== undefined) return ESCAPED[single] ?? single;
      if (octal) return String.fromCharCode(parseInt(octal, 8));
      const hex = short ?? long;
      return hex ? String.fromCodePoint(parseInt(hex, 16)) : quote;
    },
  );
}

function newToken(at: number, kind: Token['kind'], text: string, end: number, key = ''): Token {
  return { kind, text, key, at, end, closedBy: undefined };
}

function readToken(source: string, at: number, previous: Token | undefined): Token {
  const first = source[at]!;
  if (first === ',' || first === '(' || first === ')')
    return newToken(at, 'symbol', first, at + 1, first);
  if (first === "'" || first === '"') {
    const end = endOfQuoted(source, at, true);
    return newToken(at, 'string', unescapeString(source.slice(at + 1, end - 1), first), end);
  }
  if (first === '`') {
    const end = endOfQuoted(source, at, false);
    return newToken(at, 'quoted', source.slice(at + 1, end - 1).replaceAll('``', '`'), end);
  }
  const second = source[at + 1];
  if ((first === 'r' || first === 'R') && (second === "'" || second === '"')) {
    const close = source.indexOf(second, at + 2);
    if (close < 0) throw unclosed('string', at);
    return newToken(at, 'string', source.slice(at + 2, close), close + 1);
  }
  if (first === '%' && (!previous || previous.key === ';' || previous.kind === 'command')) {
    const command = matchAt(NOTEBOOK_COMMAND, source, at);
    if (command) return newToken(at, 'command', command.trim(), at + command.length);
  }
  const number = matchAt(NUMBER, source, at);
  if (number) return newToken(at, 'number', number, at + number.length);
  const word = matchAt(WORD, source, at);
  if (word) return newToken(at, 'word', word, at + word.length, word.toUpperCase());
  const symbol = matchAt(SYMBOL, source, at);
  if (symbol) return newToken(at, 'symbol', symbol, at + symbol.length, symbol);
  const character = String.fromCodePoint(source.codePointAt(at)!);
  const advice = character === '$' ? ' Parameters are written :name or ?.' : '';
  throw new SiltError(
    'PARSE_SYNTAX_ERROR',
    `Unexpected character ${JSON.stringify(character)}.${advice}`,
    { at },
  );
}

export function tokenize(source: string): Token[] {
  if (source.length > LIMITS.scriptLength)
    throw tooComplex(`is longer than ${LIMITS.scriptLength} characters`, 0);
  const tokens: Token[] = [];
  const open: Token[] = [];
  for (let at = skipTrivia(source, 0); at < source.length; at = skipTrivia(source, at)) {
    const token = readToken(source, at, tokens.at(-1));
    if (tokens.length >= LIMITS.tokens)
      throw tooComplex(`has more than ${LIMITS.tokens} words, values and symbols`, at);
    if (token.key === '(') open.push(token);
    if (token.key === ')' && open.length > 0) open.pop()!.closedBy = tokens.length;
    tokens.push(token);
    at = token.end;
  }
  const end = tokens.at(-1)?.end ?? 0;
  tokens.push(newToken(end, 'end', '', end));
  return tokens;
}

export function positionOf(source: string, offset: number): SourcePosition {
  const before = source.slice(0, offset).split('\n');
  const column = before.at(-1)!.length + 1;
  const lineText = source.slice(offset - column + 1).split(/\r?\n/, 1)[0]!;
  return { line: before.length, column, lineText };
}
