import { asSiltError, hasCode } from '../errors.js';
import type { SourcePosition } from '../errors.js';

const NAMED_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const EXCERPT_RADIUS = 60;

/** Shows control and direction characters as escapes, so that data cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) =>
      NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join('\n');
}

/** Writes to standard output, and waits if its reader is behind. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(error) : resolve()));
  });
}

/** A reader such as `head` may stop listening early, which is no failure. */
export function unlessReaderLeft(error: unknown): void {
  if (!hasCode(error, 'EPIPE', 'ERR_STREAM_DESTROYED')) throw error;
}

function excerpt({ line, column, lineText }: SourcePosition): string {
  const shown = (start: number, end: number): string =>
    printable(lineText.slice(Math.max(start, 0), end).replaceAll('\t', ' '));
  const before = shown(column - 1 - EXCERPT_RADIUS, column - 1);
  return `at line ${line}, column ${column}:\n  ${before}${shown(column - 1, column - 1 + EXCERPT_RADIUS)}\n  ${' '.repeat(before.length)}^\n`;
}

export function reportError(failure: unknown): void {
  const { code, message, position } = asSiltError(failure);
  process.stderr.write(
    `[${code}] ${printableLines(message)}\n${position ? excerpt(position) : ''}`,
  );
}
