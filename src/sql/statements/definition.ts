import { SiltError } from '../../errors.js';
import type { Constraint } from '../../protocol/constraints.js';
import type { Field } from '../../protocol/types.js';
import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import { parseTableName } from '../parser/relations.js';
import type { QuerySyntax, TableName } from '../syntax.js';
import { parseAlteration, parseCommentText } from './alter.js';
import type { Alteration } from './alteration.js';
import { parseProperties } from './clauses.js';
import { parseClusteringColumns, parseColumn, parseColumnDefinitions } from './columns.js';

/** How a statement that makes a table starts. */
export interface CreateHead {
  readonly table: TableName;
  /** `required` if there must be a table to replace. */
  readonly replace: boolean | 'required';
  readonly ifNotExists: boolean;
}

export interface CreateTableStatement extends CreateHead {
  readonly kind: 'createTable';
  like?: TableName;
  columns?: Field[];
  constraints: Constraint[];
  partitionBy: string[];
  clusterBy?: string[][];
  location?: string;
  comment?: string;
  properties: Record<string, string>;
  query?: QuerySyntax;
}

export type DefinitionStatement =
  | CreateTableStatement
  | { readonly kind: 'alterTable'; readonly table: TableName; readonly alteration: Alteration }
  | { readonly kind: 'renameTable'; readonly table: TableName; readonly to: TableName }
  | { readonly kind: 'setTableLocation'; readonly table: TableName; readonly location: string }
  | { readonly kind: 'showCreateTable'; readonly table: TableName };

/** A name, or a new column with its type. */
function parsePartitionColumn(parser: Parser, statement: CreateTableStatement): string {
  const at = parser.at;
  const name = parser.identifier();
  if (parser.sees('('))
    throw new SiltError(
      'DELTA_OPERATION_NOT_ALLOWED',
      `A Delta table cannot be partitioned by ${name}(...). Add a column GENERATED ALWAYS AS that expression, and partition by it.`,
      { at },
    );
  if (parser.seesIdentifier()) (statement.columns ??= []).push(parseColumn(parser, name));
  return name;
}

function parseFormat(parser: Parser): void {
  const at = parser.at;
  const format = parser.identifier();
  if (format.toLowerCase() === 'delta') return;
  throw new SiltError(
    'UNSUPPORTED_FEATURE.TABLE_FORMAT',
    `Silt creates only Delta tables, not ${format}. To read such files, select from ${format.toLowerCase()}.\`path\`.`,
    { at },
  );
}

function parseTableClause(parser: Parser, statement: CreateTableStatement): boolean {
  if (parser.accept('USING')) parseFormat(parser);
  else if (parser.accept('PARTITIONED', 'BY'))
    statement.partitionBy = parser.parenthesized(() => parsePartitionColumn(parser, statement));
  else if (parser.accept('CLUSTER', 'BY')) statement.clusterBy = parseClusteringColumns(parser);
  else if (parser.sees('CLUSTERED', 'BY'))
    parser.fail('CLUSTER BY, as Delta tables have no buckets');
  else if (parser.accept('LOCATION')) statement.location = parser.string();
  else if (parser.accept('COMMENT')) statement.comment = parser.string();
  else if (parser.accept('TBLPROPERTIES'))
    statement.properties = { ...statement.properties, ...parseProperties(parser) };
  else if (parser.accept('OPTIONS')) {
    const { path, ...options } = parseProperties(parser);
    statement.location ??= path;
    statement.properties = { ...options, ...statement.properties };
  } else return false;
  return true;
}

function parseCreateVerb(parser: Parser): CreateHead['replace'] | undefined {
  if (parser.accept('CREATE', 'OR', 'REPLACE', 'TABLE')) return true;
  if (parser.accept('REPLACE', 'TABLE')) return 'required';
  return parser.accept('CREATE', 'TABLE') || parser.accept('CREATE', 'EXTERNAL', 'TABLE')
    ? false
    : undefined;
}

export function parseCreateHead(parser: Parser): CreateHead | undefined {
  const replace = parseCreateVerb(parser);
  if (replace === undefined) return undefined;
  if (replace && parser.sees('IF', 'NOT', 'EXISTS'))
    parser.fail('a name, as REPLACE cannot have IF NOT EXISTS');
  const ifNotExists = parser.accept('IF', 'NOT', 'EXISTS');
  return { replace, ifNotExists, table: parseTableName(parser) };
}

function parseCreateTable(parser: Parser): CreateTableStatement | undefined {
  const head = parseCreateHead(parser);
  if (!head) return undefined;
  const statement: CreateTableStatement = {
    kind: 'createTable',
    ...head,
    constraints: [],
    partitionBy: [],
    properties: {},
  };
  if (parser.accept('LIKE')) statement.like = parseTableName(parser);
  else if (!seesQuery(parser) && parser.accept('(')) {
    const { columns, constraints } = parseColumnDefinitions(parser);
    Object.assign(statement, { columns: columns.length > 0 ? columns : undefined, constraints });
    parser.expect(')');
  }
  while (parseTableClause(parser, statement));
  const at = parser.at;
  if (!statement.like && (parser.accept('AS') || seesQuery(parser)))
    statement.query = parseQuery(parser);
  if (statement.query && statement.columns)
    throw new SiltError(
      'PARSE_SYNTAX_ERROR',
      'A table takes its columns from a list or from a query, not both. Create it, then INSERT.',
      { at },
    );
  return statement;
}

function parseAlterTable(parser: Parser): DefinitionStatement {
  const table = parseTableName(parser);
  if (parser.accept('RENAME', 'TO'))
    return { kind: 'renameTable', table, to: parseTableName(parser) };
  if (parser.accept('SET', 'LOCATION'))
    return { kind: 'setTableLocation', table, location: parser.string() };
  return { kind: 'alterTable', table, alteration: parseAlteration(parser) };
}

function parseCommentOn(parser: Parser, isColumn: boolean): DefinitionStatement {
  const { at, parts } = parseTableName(parser);
  if (isColumn && parts.length < 2) parser.fail('a name such as table.column');
  parser.expect('IS');
  const comment = parseCommentText(parser);
  return isColumn
    ? {
        kind: 'alterTable',
        table: { at, parts: parts.slice(0, -1) },
        alteration: { action: 'alterColumns', columns: [{ path: parts.slice(-1), comment }] },
      }
    : { kind: 'alterTable', table: { at, parts }, alteration: { action: 'comment', comment } };
}

export function parseDefinitionStatement(parser: Parser): DefinitionStatement | undefined {
  if (parser.accept('ALTER', 'TABLE')) return parseAlterTable(parser);
  if (parser.accept('COMMENT', 'ON', 'TABLE')) return parseCommentOn(parser, false);
  if (parser.accept('COMMENT', 'ON', 'COLUMN')) return parseCommentOn(parser, true);
  if (parser.accept('SHOW', 'CREATE', 'TABLE'))
    return { kind: 'showCreateTable', table: parseTableName(parser) };
  return parseCreateTable(parser);
}
