import { SiltError } from '../../errors.js';
import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import { parseTableName } from '../parser/relations.js';
import type { QuerySyntax, TableName } from '../syntax.js';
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
  | { readonly kind: 'showProperties'; readonly table: TableName; readonly key?: string }
  | { readonly kind: 'showColumns'; readonly table: TableName }
  | {
      readonly kind: 'showPartitions';
      readonly table: TableName;
      readonly values: readonly AssignmentSyntax[];
    }
  | { readonly kind: 'list'; readonly path: string };

/** A table's name, or its path in quotes, as Delta's own commands allow. */
export function parseTableOrPath(parser: Parser): TableName {
  return parser.seesIdentifier()
    ? parseTableName(parser)
    : { at: parser.at, parts: ['delta', parser.string()] };
}

function parseDescribe(parser: Parser): InspectionStatement {
  const followed =
    parser.seesIdentifier(1) ||
    parser.peek(1).kind === 'string' ||
    [':', '?'].includes(parser.peek(1).key);
  if (followed && parser.accept('DETAIL'))
    return { kind: 'describeDetail', table: parseTableOrPath(parser) };
  if (followed && parser.accept('HISTORY')) {
    return {
      kind: 'describeHistory',
      table: parseTableOrPath(parser),
      limit: parser.accept('LIMIT') ? parser.integer() : undefined,
    };
  }
  if (followed) parser.acceptOneOf('TABLE', 'QUERY');
  if (seesQuery(parser)) return { kind: 'describeQuery', query: parseQuery(parser) };
  const extended =
    parser.seesIdentifier(1) && parser.acceptOneOf('EXTENDED', 'FORMATTED') !== undefined;
  const table = parseTableName(parser);
  return parser.seesIdentifier()
    ? { kind: 'describeColumn', table, column: parser.qualifiedName() }
    : { kind: 'describeTable', extended, table };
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
    return { kind: 'showColumns', table: parseTableName(parser) };
  if (!parser.accept('SHOW', 'TBLPROPERTIES')) return undefined;
  return {
    kind: 'showProperties',
    table: parseTableName(parser),
    key: parser.sees('(') ? parser.parenthesized(parsePropertyKey)[0] : undefined,
  };
}
