import type { Parser } from '../parser/parser.js';
import { parseType } from '../parser/types.js';
import type { Alteration, ColumnAlteration, ColumnPosition, NewColumn } from './alteration.js';
import { parseProperties, parsePropertyKey } from './clauses.js';
import {
  parseClusteringColumns,
  parseColumn,
  parseConstraint,
  parseExpressionText,
} from './columns.js';

export function parseCommentText(parser: Parser): string | null {
  return parser.accept('NULL') ? null : parser.string();
}

function parseList<T>(parser: Parser, item: (parser: Parser) => T): T[] {
  return parser.sees('(') ? parser.parenthesized(item) : parser.commaSeparated(item);
}

function parsePosition(parser: Parser): ColumnPosition | undefined {
  if (parser.accept('FIRST')) return 'first';
  return parser.accept('AFTER') ? { after: parser.identifier() } : undefined;
}

function parseNewColumn(parser: Parser): NewColumn {
  const path = parser.qualifiedName();
  return {
    parent: path.slice(0, -1),
    field: parseColumn(parser, path.at(-1)!),
    position: parsePosition(parser),
  };
}

function parseColumnAction(parser: Parser): Omit<ColumnAlteration, 'path'> | undefined {
  if (parser.accept('TYPE') || parser.accept('SET', 'DATA', 'TYPE'))
    return { type: parseType(parser) };
  if (parser.accept('COMMENT')) return { comment: parseCommentText(parser) };
  if (parser.accept('SET', 'NOT', 'NULL')) return { nullable: false };
  if (parser.accept('DROP', 'NOT', 'NULL')) return { nullable: true };
  if (parser.accept('SET', 'DEFAULT')) return { default: parseExpressionText(parser) };
  if (parser.accept('DROP', 'DEFAULT')) return { default: null };
  if (parser.accept('SYNC', 'IDENTITY')) return { syncIdentity: true };
  const position = parsePosition(parser);
  return position && { position };
}

function parseColumnAlteration(parser: Parser): ColumnAlteration {
  const path = parser.qualifiedName();
  let action = parseColumnAction(parser);
  // Hive's form repeats the name, then gives the type.
  if (
    !action &&
    parser.seesIdentifier() &&
    parser.peek().text.toLowerCase() === path.at(-1)!.toLowerCase()
  ) {
    parser.next();
    action = { type: parseType(parser) };
  }
  if (!action) parser.fail('TYPE, COMMENT, FIRST, AFTER, SET, DROP or SYNC IDENTITY');
  for (let next; (next = parseColumnAction(parser));) action = { ...action, ...next };
  return { path, ...action };
}

function parseDrop(parser: Parser): Alteration {
  if (parser.accept('FEATURE')) {
    let name = parser.peek().kind === 'string' ? parser.string() : parser.qualifiedName().join('.');
    while (parser.accept('-')) name += `-${parser.identifier()}`;
    return { action: 'dropFeature', name, truncateHistory: parser.accept('TRUNCATE', 'HISTORY') };
  }
  const what =
    parser.acceptOneOf('CONSTRAINT', 'COLUMN', 'COLUMNS') ??
    parser.fail('COLUMN, CONSTRAINT or FEATURE');
  const ifExists = parser.accept('IF', 'EXISTS');
  return what === 'CONSTRAINT'
    ? { action: 'dropConstraint', ifExists, name: parser.identifier() }
    : { action: 'dropColumns', ifExists, paths: parseList(parser, () => parser.qualifiedName()) };
}

function parseAdd(parser: Parser): Alteration {
  if (parser.sees('CONSTRAINT') || parser.sees('PRIMARY', 'KEY') || parser.sees('FOREIGN', 'KEY'))
    return { action: 'addConstraint', constraint: parseConstraint(parser, 'key') };
  if (!parser.acceptOneOf('COLUMN', 'COLUMNS')) parser.fail('COLUMN or CONSTRAINT');
  return { action: 'addColumns', columns: parseList(parser, parseNewColumn) };
}

/** What follows ALTER TABLE and its name. */
export function parseAlteration(parser: Parser): Alteration {
  if (parser.accept('ADD')) return parseAdd(parser);
  if (parser.accept('DROP')) return parseDrop(parser);
  if (parser.acceptOneOf('ALTER', 'CHANGE')) {
    parser.accept('COLUMN');
    return { action: 'alterColumns', columns: parser.commaSeparated(parseColumnAlteration) };
  }
  if (parser.accept('RENAME', 'COLUMN')) {
    const path = parser.qualifiedName();
    parser.expect('TO');
    return { action: 'renameColumn', path, name: parser.identifier() };
  }
  if (parser.accept('REPLACE', 'COLUMNS'))
    return {
      action: 'replaceColumns',
      columns: parser.parenthesized(() => parseColumn(parser, parser.identifier())),
    };
  if (parser.accept('SET', 'TBLPROPERTIES'))
    return { action: 'setProperties', properties: parseProperties(parser) };
  if (
    parser.accept('UNSET', 'TBLPROPERTIES', 'IF', 'EXISTS') ||
    parser.accept('UNSET', 'TBLPROPERTIES')
  )
    return { action: 'unsetProperties', keys: parser.parenthesized(parsePropertyKey) };
  if (parser.accept('CLUSTER', 'BY'))
    return { action: 'clusterBy', columns: parseClusteringColumns(parser) };
  return parser.fail(
    'ADD, ALTER, DROP, RENAME, REPLACE COLUMNS, SET or UNSET TBLPROPERTIES, or CLUSTER BY',
  );
}
