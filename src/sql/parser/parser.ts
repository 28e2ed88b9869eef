import { SiltError } from '../../errors.js';
import { LIMITS, tooComplex } from '../limits.js';
import { tokenize } from './lexer.js';
import type { Token } from './lexer.js';

/** Values for `:name` markers, or for `?` markers in order. */
export type Parameters = Readonly<Record<string, unknown>> | readonly unknown[];

/** A cursor over a script's tokens. The grammar is the functions that take one. */
export class Parser {
  private readonly tokens: Token[];
  private index = 0;
  private depth = 0;
  /** How tall the tree is that has been built at the present depth. */
  private height = 0;
  private positionalCount = 0;

  constructor(
    readonly source: string,
    private readonly parameters: Parameters = {},
  ) {
    this.tokens = tokenize(source);
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.tokens.at(-1)!;
  }

  /** The offset of the next token. */
  get at(): number {
    return this.peek().at;
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== 'end') this.index++;
    return token;
  }

  /** Whether these keywords or symbols come next, in order. */
  sees(...keys: string[]): boolean {
    for (let ahead = 0; ahead < keys.length; ahead++)
      if (this.peek(ahead).key !== keys[ahead]) return false;
    return true;
  }

  accept(...keys: string[]): boolean {
    if (this.peek().key !== keys[0] || !this.sees(...keys)) return false;
    this.index += keys.length;
    return true;
  }

  acceptOneOf<const K extends string>(...keys: K[]): K | undefined {
    return keys.includes(this.peek().key as K) ? (this.next().key as K) : undefined;
  }

  expect(...keys: string[]): void {
    for (const key of keys) if (!this.accept(key)) this.fail(/^\w/.test(key) ? key : `'${key}'`);
  }

  /** Takes one `>` off a token such as `>>`, which closes two type brackets. */
  expectClosingAngle(): void {
    const token = this.peek();
    if (!/^>./.test(token.key)) return this.expect('>');
    const rest = token.key.slice(1);
    this.tokens[this.index] = { ...token, text: rest, key: rest, at: token.at + 1 };
  }

  fail(expected: string): never {
    const token = this.peek();
    const where =
      token.kind === 'end'
        ? 'the end of the input'
        : `'${this.source.slice(token.at, Math.min(token.end, token.at + 40))}'`;
    throw new SiltError('PARSE_SYNTAX_ERROR', `Syntax error at ${where}: expected ${expected}.`, {
      at: token.at,
    });
  }

  /** The source from `start` to the end of the last token read. */
  textFrom(start: number): string {
    return this.source.slice(start, this.tokens[this.index - 1]?.end);
  }

  seesIdentifier(ahead = 0): boolean {
    const { kind } = this.peek(ahead);
    return kind === 'word' || kind === 'quoted';
  }

  identifier(): string {
    const at = this.at;
    if (!this.accept('IDENTIFIER', '('))
      return this.seesIdentifier() ? this.next().text : this.fail('a name');
    const parts = this.identifierClause();
    if (parts.length === 1) return parts[0]!;
    throw new SiltError(
      'IDENTIFIER_TOO_MANY_NAME_PARTS',
      `${parts.join('.')} has several parts, but one is wanted here.`,
      { at },
    );
  }

  /** `a.b.c`, or `IDENTIFIER('a.b.c')`. */
  qualifiedName(): string[] {
    const part = (): string[] =>
      this.accept('IDENTIFIER', '(') ? this.identifierClause() : [this.identifier()];
    const parts = part();
    while (this.sees('.') && this.seesIdentifier(1)) {
      this.next();
      this.link();
      parts.push(...part());
    }
    return parts;
  }

  private constantText(): string {
    let text = '';
    do {
      text += this.accept('CONCAT')
        ? this.nested(() => this.parenthesized(() => this.constantText())).join('')
        : this.string();
    } while (this.accept('||') || this.seesParameter() || this.peek().kind === 'string');
    return text;
  }

  private identifierClause(): string[] {
    const at = this.at;
    const text = this.constantText();
    this.expect(')');
    try {
      const inner = new Parser(text);
      const parts = inner.qualifiedName();
      inner.expectEnd();
      return parts;
    } catch {
      throw new SiltError(
        'INVALID_IDENTIFIER',
        `${JSON.stringify(text)} is not a name. Put backticks around unusual parts.`,
        { at },
      );
    }
  }

  seesParameter(): boolean {
    return this.sees('?') || (this.sees(':') && this.seesIdentifier(1));
  }

  parameter(): unknown {
    const { at, key } = this.next();
    const name = key === '?' ? String(this.positionalCount++) : this.identifier();
    const value = Object.hasOwn(this.parameters, name)
      ? (this.parameters as Record<string, unknown>)[name]
      : undefined;
    if (value !== undefined) return value;
    const label = key === '?' ? `number ${this.positionalCount}` : `:${name}`;
    throw new SiltError(
      'UNBOUND_SQL_PARAMETER',
      `The parameter ${label} has no value. Pass one in params.`,
      { at },
    );
  }

  /** A string literal, or a parameter that holds a string. */
  string(): string {
    if (this.seesParameter()) return String(this.parameter());
    if (this.peek().kind !== 'string') this.fail('a quoted string');
    let text = '';
    while (this.peek().kind === 'string') text += this.next().text;
    return text;
  }

  /** A whole number, or a parameter that holds one. */
  integer(): number {
    const at = this.at;
    if (!this.seesParameter() && !/^\d+$/.test(this.peek().text)) this.fail('a whole number');
    const text = String(this.seesParameter() ? this.parameter() : this.next().text);
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw new SiltError('PARSE_SYNTAX_ERROR', `Expected a whole number, not ${text}.`, { at });
  }

  commaSeparated<T>(item: (parser: Parser) => T): T[] {
    const items = [item(this)];
    while (this.accept(',')) items.push(item(this));
    return items;
  }

  /** `(item, item, ...)`. */
  parenthesized<T>(item: (parser: Parser) => T): T[] {
    this.expect('(');
    const items = this.commaSeparated(item);
    this.expect(')');
    return items;
  }

  identifierList(): string[] {
    return this.parenthesized(() => this.identifier());
  }

  /** Bounds recursion, so that no input overflows the stack here or in later stages. */
  nested<T>(parse: () => T): T {
    if (++this.depth > LIMITS.nesting)
      throw tooComplex(`nests more than ${LIMITS.nesting} levels deep`, this.at);
    const siblings = this.height;
    this.height = 0;
    const result = parse();
    this.height = Math.max(siblings, this.height + 1);
    this.depth--;
    return result;
  }

  /** Call for each link of a chain such as `a + b + c`, which deepens the tree without recursion. */
  link(): void {
    if (++this.height + this.depth > LIMITS.chain)
      throw tooComplex(`chains more than ${LIMITS.chain} operators or joins`, this.at);
  }

  /** How far ahead the parenthesis is that closes the one `ahead` tokens on. */
  closing(ahead: number): number {
    return (this.peek(ahead).closedBy ?? this.tokens.length) - this.index;
  }

  expectEnd(): void {
    if (this.peek().kind !== 'end') this.fail('the end of the input');
  }
}

/** Parses the whole of `text` with one rule of the grammar. */
export function parseWhole<T>(
  text: string,
  rule: (parser: Parser) => T,
  parameters?: Parameters,
): T {
  const parser = new Parser(text, parameters);
  const result = rule(parser);
  parser.expectEnd();
  return result;
}
