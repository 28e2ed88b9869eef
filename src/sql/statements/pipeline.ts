import type { Parser } from '../parser/parser.js';

export type PipelineStatement = never;

export function parsePipelineStatement(_parser: Parser): PipelineStatement | undefined {
  return undefined;
}
