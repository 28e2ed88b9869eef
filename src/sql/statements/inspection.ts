import { SiltError } from '../../errors.js';
import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import { parseTableName, parseTableOrPath } from '../parser/relations.js';
import type { QuerySyntax, TableName } from '../syntax.js';
import { SCHEMA_WORDS } from './catalog.js';
import { parsePropertyKey } from './clauses.js';
import { parseAssignment } from './row-changes.js';
import type { AssignmentSyntax } from './row-changes.js';

export type InspectionStatement =
  | { readonly kind: 'describeTable'; readonly table: TableName; readonly extended: boolean }
  | {
      readonly kind: 'describeColumn';
      readonly table: TableName;
      readonly column: readonly string[];
    }
  | { readonly kind: 'refreshTable'; readonly table: TableName }
  | { readonly kind: 'describeQuery'; readonly query: QuerySyntax }
  | { readonly kind: 'describeDetail'; readonly table: TableName }
  | { readonly kind: 'describeHistory'; readonly table: TableName; readonly limit?: number }
  | {
      readonly kind: 'describeLineage';
      readonly table: TableName;
      readonly direction?: 'upstream' | 'downstream';
    }
  | {
      readonly kind: 'describeSchema';
      readonly name: readonly string[];
      readonly extended: boolean;
    }
  | { readonly kind: 'showProperties'; readonly table: TableName; readonly key?: string }
  | { readonly kind: 'showColumns'; readonly table: TableName }
  | {
      readonly kind: 'showPartitions';
      readonly table: TableName;
      readonly values: readonly AssignmentSyntax[];
    }
  | { readonly kind: 'list'; readonly path: string };

/** Takes one of the keywords, unless nothing follows it: then it is the name of a table. */
function acceptBeforeName(parser: Parser, ...keywords: string[]): string | undefined {
  const { kind, key } = parser.peek(1);
  const isFollowed = parser.seesIdentifier(1) || kind === 'string' || key === ':' || key === '?';
  return isFollowed ? parser.acceptOneOf(...keywords) : undefined;
}

function acceptExtended(parser: Parser): boolean {
  return acceptBeforeName(parser, 'EXTENDED', 'FORMATTED') !== undefined;
}

function parseDescribe(parser: Parser): InspectionStatement {
  if (acceptBeforeName(parser, 'DETAIL'))
    return { kind: 'describeDetail', table: parseTableOrPath(parser) };
  if (acceptBeforeName(parser, 'HISTORY'))
    return {
      kind: 'describeHistory',
      table: parseTableOrPath(parser),
      limit: parser.accept('LIMIT') ? parser.integer() : undefined,
    };
  if (acceptBeforeName(parser, 'LINEAGE'))
    return {
      kind: 'describeLineage',
      table: parseTableOrPath(parser),
      direction: (['upstream', 'downstream'] as const).find((word) =>
        parser.accept(word.toUpperCase()),
      ),
    };
  if (acceptBeforeName(parser, ...SCHEMA_WORDS))
    return {
      kind: 'describeSchema',
      extended: acceptExtended(parser),
      name: parser.qualifiedName(),
    };
  acceptBeforeName(parser, 'TABLE', 'QUERY');
  if (seesQuery(parser)) return { kind: 'describeQuery', query: parseQuery(parser) };
  const extended = acceptExtended(parser);
  const table = parseTableName(parser);
  return parser.seesIdentifier()
    ? { kind: 'describeColumn', table, column: parser.qualifiedName() }
    : { kind: 'describeTable', extended, table };
}

function parseShowColumns(parser: Parser): InspectionStatement {
  const { at, parts } = parseTableName(parser);
  const schema = parser.acceptOneOf('IN', 'FROM') ? parser.qualifiedName() : [];
  return { kind: 'showColumns', table: { at, parts: [...schema, ...parts] } };
}

function parseFileCommand(parser: Parser): InspectionStatement {
  const { text, at } = parser.next();
  const path = /^%fs\s+ls\s+(['"]?)(.+)\1$/i.exec(text)?.[2];
  if (path) return { kind: 'list', path };
  throw new SiltError('PARSE_SYNTAX_ERROR', 'The only file command is %fs ls PATH.', { at });
}

export function parseInspectionStatement(parser: Parser): InspectionStatement | undefined {
  if (parser.peek().kind === 'command') return parseFileCommand(parser);
  if (parser.acceptOneOf('DESCRIBE', 'DESC')) return parseDescribe(parser);
  if (parser.accept('REFRESH', 'TABLE'))
    return { kind: 'refreshTable', table: parseTableName(parser) };
  if (parser.accept('LIST')) return { kind: 'list', path: parser.string() };
  if (parser.accept('SHOW', 'PARTITIONS'))
    return {
      kind: 'showPartitions',
      table: parseTableName(parser),
      values: parser.accept('PARTITION') ? parser.parenthesized(parseAssignment) : [],
    };
  if (parser.accept('SHOW', 'COLUMNS', 'IN') || parser.accept('SHOW', 'COLUMNS', 'FROM'))
    return parseShowColumns(parser);
  if (!parser.accept('SHOW', 'TBLPROPERTIES')) return undefined;
  return {
    kind: 'showProperties',
    table: parseTableName(parser),
    key: parser.sees('(') ? parser.parenthesized(parsePropertyKey)[0] : undefined,
  };
}
