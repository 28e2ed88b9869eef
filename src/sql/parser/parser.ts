import { SiltError } from '../../errors.js';
import { tokenize } from './lexer.js';
import type { Token } from './lexer.js';

/** Values for `:name` markers, or for `?` markers in order. */
export type Parameters = Readonly<Record<string, unknown>> | readonly unknown[];

const MAX_NESTING = 200;

/** A cursor over a script's tokens. The grammar is the functions that take one. */
export class Parser {
  private readonly tokens: Token[];
  private index = 0;
  private depth = 0;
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
    return keys.every((key, ahead) => this.peek(ahead).key === key);
  }

  accept(...keys: string[]): boolean {
    if (!this.sees(...keys)) return false;
    this.index += keys.length;
    return true;
  }

  acceptOneOf<const K extends string>(...keys: K[]): K | undefined {
    return keys.find((key) => this.accept(key));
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
    return this.seesIdentifier() ? this.next().text : this.fail('a name');
  }

  /** `a.b.c`, or `IDENTIFIER('a.b.c')`. */
  qualifiedName(): string[] {
    const parts = this.accept('IDENTIFIER', '(') ? this.identifierClause() : [this.identifier()];
    while (this.sees('.') && this.seesIdentifier(1)) {
      this.next();
      parts.push(this.identifier());
    }
    return parts;
  }

  private identifierClause(): string[] {
    const at = this.at;
    let text = this.string();
    while (this.accept('||')) text += this.string();
    this.expect(')');
    try {
      const inner = new Parser(text);
      const parts = [inner.identifier()];
      while (inner.accept('.')) parts.push(inner.identifier());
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
    if (++this.depth > MAX_NESTING) {
      throw new SiltError(
        'STATEMENT_TOO_COMPLEX',
        `The statement nests more than ${MAX_NESTING} levels deep.`,
        { at: this.at },
      );
    }
    const result = parse();
    this.depth--;
    return result;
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
