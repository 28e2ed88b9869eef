import type { Parser } from '../parser/parser.js';

export type LoadStatement = never;

export function parseLoadStatement(_parser: Parser): LoadStatement | undefined {
  return undefined;
}
