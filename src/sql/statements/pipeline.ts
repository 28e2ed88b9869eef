import type { Parser } from '../parser/parser.js';
import { parseLineageStatement } from './lineage.js';
import type { LineageStatement } from './lineage.js';

interface SetPublishingStatement {
  readonly kind: 'setPublishing';
  /** Empty for the current one. */
  readonly schema: readonly string[];
  readonly mode: 'PAUSED' | 'AUTO';
}

export type PipelineStatement = SetPublishingStatement | LineageStatement;

function parseSetPublishing(parser: Parser): SetPublishingStatement | undefined {
  if (!['DATABASE', 'SCHEMA', 'NAMESPACE'].some((word) => parser.accept('ALTER', word)))
    return undefined;
  const schema = parser.accept('CURRENT') ? [] : parser.qualifiedName();
  parser.expect('SET', 'DATA_LAKE_LOG_PUBLISHING', '=');
  return {
    kind: 'setPublishing',
    schema,
    mode: parser.acceptOneOf('PAUSED', 'AUTO') ?? parser.fail('PAUSED or AUTO'),
  };
}

export function parsePipelineStatement(parser: Parser): PipelineStatement | undefined {
  return parseSetPublishing(parser) ?? parseLineageStatement(parser);
}
