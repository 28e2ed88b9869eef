import type { Parser } from '../parser/parser.js';

/** A key such as `delta.appendOnly`, quoted or not. */
export function parsePropertyKey(parser: Parser): string {
  return parser.seesIdentifier() ? parser.qualifiedName().join('.') : parser.string();
}

function parseProperty(parser: Parser): [string, string] {
  const key = parsePropertyKey(parser);
  parser.accept('=');
  if (parser.sees('TRUE') || parser.sees('FALSE')) return [key, parser.next().text.toLowerCase()];
  const sign = parser.accept('-') ? '-' : '';
  return [key, parser.peek().kind === 'number' ? sign + parser.next().text : parser.string()];
}

/** `('key' = 'value', ...)`. */
export function parseProperties(parser: Parser): Record<string, string> {
  return Object.fromEntries(parser.parenthesized(parseProperty));
}
