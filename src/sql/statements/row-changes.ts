import { SiltError } from '../../errors.js';
import { parseExpression, parseName } from '../parser/expressions.js';
import type { Parser } from '../parser/parser.js';
import { parseCommonTables } from '../parser/queries.js';
import { parseAliasName, parseRelation, parseTableName } from '../parser/relations.js';
import { selectAllFrom } from '../syntax.js';
import type {
  CommonTableSyntax,
  ExpressionSyntax,
  NameSyntax,
  QuerySyntax,
  RelationSyntax,
  TableName,
} from '../syntax.js';

export interface AssignmentSyntax {
  /** A column or a nested field, perhaps behind the table's name or alias. */
  readonly column: NameSyntax;
  /** The bare name DEFAULT stands for the column's default. */
  readonly value: ExpressionSyntax;
}

export type MergeClauseKind = 'matched' | 'notMatched' | 'notMatchedBySource';

export interface MergeClauseSyntax {
  readonly when: MergeClauseKind;
  readonly condition?: ExpressionSyntax;
  /** What is updated, or for `notMatched` inserted. `all` takes each column from the source by name. */
  readonly action: 'delete' | 'all' | readonly AssignmentSyntax[];
  /** The columns that `all` leaves out. */
  readonly except?: readonly string[];
}

interface Target {
  readonly table: TableName;
  readonly alias?: string;
}

export type RowChangeStatement = Target &
  (
    | { readonly kind: 'truncate' }
    | { readonly kind: 'delete'; readonly where?: ExpressionSyntax }
    | {
        readonly kind: 'update';
        readonly assignments: readonly AssignmentSyntax[];
        readonly where?: ExpressionSyntax;
      }
    | {
        readonly kind: 'merge';
        readonly source: RelationSyntax;
        readonly on: ExpressionSyntax;
        readonly clauses: readonly MergeClauseSyntax[];
        readonly evolveSchema: boolean;
      }
  );

function parseTarget(parser: Parser): Target {
  return { table: parseTableName(parser), alias: parseAliasName(parser) };
}

export function parseAssignment(parser: Parser): AssignmentSyntax {
  const column = parseName(parser);
  parser.expect('=');
  return { column, value: parseExpression(parser) };
}

function parseWhere(parser: Parser): ExpressionSyntax | undefined {
  return parser.accept('WHERE') ? parseExpression(parser) : undefined;
}

function parseInsertAction(parser: Parser): MergeClauseSyntax['action'] {
  parser.expect('INSERT');
  if (parser.accept('*')) return 'all';
  if (!parser.sees('(')) parser.fail('* or a list of columns in parentheses');
  const columns = parser.parenthesized(parseName);
  const { at } = parser;
  parser.expect('VALUES');
  const values = parser.parenthesized(parseExpression);
  if (values.length === columns.length)
    return columns.map((column, index) => ({ column, value: values[index]! }));
  throw new SiltError(
    'ASSIGNMENT_ARITY_MISMATCH',
    `${values.length} values are given for ${columns.length} columns.`,
    { at },
  );
}

function parseChangeAction(parser: Parser, when: MergeClauseKind): MergeClauseSyntax['action'] {
  if (parser.accept('DELETE')) return 'delete';
  if (!parser.accept('UPDATE')) parser.fail('UPDATE or DELETE');
  parser.expect('SET');
  return when === 'matched' && parser.accept('*') ? 'all' : parser.commaSeparated(parseAssignment);
}

function parseMergeClause(parser: Parser): MergeClauseSyntax {
  parser.expect('WHEN');
  let when: MergeClauseKind = parser.accept('NOT') ? 'notMatched' : 'matched';
  parser.expect('MATCHED');
  if (when === 'notMatched' && !parser.accept('BY', 'TARGET') && parser.accept('BY', 'SOURCE'))
    when = 'notMatchedBySource';
  const condition = parser.accept('AND') ? parseExpression(parser) : undefined;
  parser.expect('THEN');
  const action =
    when === 'notMatched' ? parseInsertAction(parser) : parseChangeAction(parser, when);
  const except = action === 'all' && parser.accept('EXCEPT') ? parser.identifierList() : undefined;
  return { when, condition, action, except };
}

function parseMerge(parser: Parser): RowChangeStatement {
  const evolveSchema = parser.accept('WITH', 'SCHEMA', 'EVOLUTION');
  parser.expect('INTO');
  const target = parseTarget(parser);
  parser.expect('USING');
  const source = parseRelation(parser);
  parser.expect('ON');
  const on = parseExpression(parser);
  const clauses = [parseMergeClause(parser)];
  while (parser.sees('WHEN')) clauses.push(parseMergeClause(parser));
  return { kind: 'merge', ...target, source, on, clauses, evolveSchema };
}

function parseChange(parser: Parser): RowChangeStatement | undefined {
  if (parser.accept('MERGE')) return parseMerge(parser);
  if (parser.accept('DELETE')) {
    parser.expect('FROM');
    return { kind: 'delete', ...parseTarget(parser), where: parseWhere(parser) };
  }
  if (!parser.accept('UPDATE')) return undefined;
  const target = parseTarget(parser);
  parser.expect('SET');
  return {
    kind: 'update',
    ...target,
    assignments: parser.commaSeparated(parseAssignment),
    where: parseWhere(parser),
  };
}

/** Whether the statement is a WITH whose last table is followed by a change of rows. */
function seesChangeAfterWith(parser: Parser): boolean {
  if (!parser.sees('WITH')) return false;
  for (let ahead = 1, depth = 0; parser.peek(ahead).kind !== 'end'; ahead++) {
    const { key } = parser.peek(ahead);
    if (key === '(') depth++;
    if (key !== ')' || --depth > 0) continue;
    const next = parser.peek(ahead + 1).key;
    if (![',', 'AS', '('].includes(next)) return ['UPDATE', 'DELETE', 'MERGE'].includes(next);
  }
  return false;
}

/** Puts a leading WITH in front of each outermost query in a syntax tree. */
function withTables<T>(node: T, tables: readonly CommonTableSyntax[]): T {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map((item: unknown) => withTables(item, tables)) as T;
  if ('kind' in node && node.kind === 'literal') return node;
  const members = Object.entries(node).map(([name, member]: [string, unknown]) => [
    name,
    name === 'query'
      ? { kind: 'with', tables, body: member as QuerySyntax }
      : withTables(member, tables),
  ]);
  return Object.fromEntries(members) as T;
}

/** The same rows under the same name, as a subquery. */
function asSubquery(source: RelationSyntax): RelationSyntax {
  if (source.kind !== 'table' && source.kind !== 'alias') return source;
  const name = source.kind === 'table' ? source.parts.at(-1)! : source.name;
  return {
    kind: 'alias',
    name,
    at: source.at,
    relation: { kind: 'derived', query: selectAllFrom(source, source.at) },
  };
}

export function parseRowChangeStatement(parser: Parser): RowChangeStatement | undefined {
  if (parser.accept('TRUNCATE')) {
    parser.expect('TABLE');
    const table = parseTableName(parser);
    if (!parser.sees('PARTITION')) return { kind: 'truncate', table };
    throw new SiltError(
      'DELTA_TRUNCATE_TABLE_PARTITION_NOT_SUPPORTED',
      'TRUNCATE empties a whole table. To empty a partition, use DELETE with a WHERE.',
      { at: parser.at },
    );
  }
  if (!seesChangeAfterWith(parser)) return parseChange(parser);
  const tables = parseCommonTables(parser);
  const change = parseChange(parser)!;
  return withTables(
    change.kind === 'merge' ? { ...change, source: asSubquery(change.source) } : change,
    tables,
  );
}
