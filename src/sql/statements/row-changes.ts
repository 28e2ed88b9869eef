import { parseExpression, parseName } from '../parser/expressions.js';
import type { Parser } from '../parser/parser.js';
import { parseAliasName, parseTableName } from '../parser/relations.js';
import type { ExpressionSyntax, NameSyntax, TableName } from '../syntax.js';

export interface AssignmentSyntax {
  readonly column: NameSyntax;
  readonly value: ExpressionSyntax;
}

export interface RowChangeStatement {
  readonly kind: 'changeRows';
  readonly table: TableName;
  readonly alias?: string;
  readonly assignments?: readonly AssignmentSyntax[];
  readonly where?: ExpressionSyntax;
}

function parseAssignment(parser: Parser): AssignmentSyntax {
  const column = parseName(parser);
  parser.expect('=');
  return { column, value: parseExpression(parser) };
}

export function parseRowChangeStatement(parser: Parser): RowChangeStatement | undefined {
  const isUpdate = parser.accept('UPDATE');
  if (!isUpdate && !parser.accept('DELETE', 'FROM')) return undefined;
  const table = parseTableName(parser);
  const alias = parseAliasName(parser);
  if (isUpdate) parser.expect('SET');
  const assignments = isUpdate ? parser.commaSeparated(parseAssignment) : undefined;
  return {
    kind: 'changeRows',
    table,
    alias,
    assignments,
    where: parser.accept('WHERE') ? parseExpression(parser) : undefined,
  };
}
