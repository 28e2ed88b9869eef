import { parseExpression } from '../parser/expressions.js';
import type { Parser } from '../parser/parser.js';
import { parseCommonTables, parseQuery, seesQuery } from '../parser/queries.js';
import { parseTableName } from '../parser/relations.js';
import type { ExpressionSyntax, QuerySyntax, TableName } from '../syntax.js';

export interface PartitionValueSyntax {
  readonly name: string;
  /** Absent when the rows give it. */
  readonly value?: ExpressionSyntax;
}

export interface InsertStatement {
  readonly kind: 'insert';
  readonly table: TableName;
  readonly overwrite: boolean;
  readonly mergeSchema?: boolean;
  readonly partition?: readonly PartitionValueSyntax[];
  readonly columns: 'position' | 'name' | readonly string[];
  readonly replaceWhere?: ExpressionSyntax;
  readonly rows: QuerySyntax;
}

/** Whether INSERT comes next, or after a WITH clause. */
function seesInsert(parser: Parser): boolean {
  if (!parser.sees('WITH')) return parser.sees('INSERT');
  for (let ahead = 1, depth = 0; ; ahead++) {
    const { key, kind } = parser.peek(ahead);
    if (kind === 'end' || key === ';') return false;
    if (key === '(') depth++;
    if (key !== ')' || --depth > 0) continue;
    const next = parser.peek(ahead + 1).key;
    if (next !== ',' && next !== 'AS' && next !== '(') return next === 'INSERT';
  }
}

function parsePartitionValue(parser: Parser): PartitionValueSyntax {
  return {
    name: parser.identifier(),
    value: parser.accept('=') ? parseExpression(parser) : undefined,
  };
}

export function parseInsertStatement(parser: Parser): InsertStatement | undefined {
  if (!seesInsert(parser)) return undefined;
  const tables = parseCommonTables(parser);
  parser.expect('INSERT');
  const mergeSchema = parser.accept('WITH', 'SCHEMA', 'EVOLUTION') || undefined;
  const verb = parser.acceptOneOf('INTO', 'OVERWRITE') ?? parser.fail('INTO or OVERWRITE');
  parser.accept('TABLE');
  const table = parseTableName(parser);
  const parsePartition = (): PartitionValueSyntax[] | undefined =>
    parser.accept('PARTITION') ? parser.parenthesized(parsePartitionValue) : undefined;
  const partition = parsePartition();
  const listed = parser.sees('(') && !seesQuery(parser) ? parser.identifierList() : undefined;
  const columns = listed ?? (parser.accept('BY', 'NAME') ? 'name' : 'position');
  const replaceWhere =
    verb === 'INTO' && !partition && parser.accept('REPLACE', 'WHERE')
      ? parseExpression(parser)
      : undefined;
  const body = parseQuery(parser);
  return {
    kind: 'insert',
    table,
    overwrite: verb === 'OVERWRITE' || replaceWhere !== undefined,
    mergeSchema,
    partition,
    columns,
    replaceWhere,
    rows: tables.length > 0 ? { kind: 'with', tables, body } : body,
  };
}
