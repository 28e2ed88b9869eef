import { SiltError } from '../../errors.js';
import type { Field } from '../../protocol/types.js';
import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import { parseTableName } from '../parser/relations.js';
import { parseField } from '../parser/types.js';
import type { QuerySyntax, TableName } from '../syntax.js';
import { parseProperties } from './clauses.js';

export interface CreateTableStatement {
  readonly kind: 'createTable';
  readonly table: TableName;
  readonly replace: boolean;
  readonly ifNotExists: boolean;
  columns?: Field[];
  partitionBy: string[];
  location?: string;
  comment?: string;
  properties: Record<string, string>;
  query?: QuerySyntax;
}

export type DefinitionStatement = CreateTableStatement;

export function parseDefinitionStatement(parser: Parser): DefinitionStatement | undefined {
  const replace = parser.accept('CREATE', 'OR', 'REPLACE', 'TABLE');
  if (!replace && !parser.accept('CREATE', 'TABLE')) return undefined;
  const ifNotExists = parser.accept('IF', 'NOT', 'EXISTS');
  const statement: CreateTableStatement = {
    kind: 'createTable',
    replace,
    ifNotExists,
    table: parseTableName(parser),
    partitionBy: [],
    properties: {},
  };
  if (parser.sees('(') && !seesQuery(parser)) statement.columns = parser.parenthesized(parseField);
  for (;;) {
    if (parser.accept('USING')) {
      if (!parser.accept('DELTA'))
        throw new SiltError('UNSUPPORTED_FEATURE.TABLE_FORMAT', 'Silt creates only Delta tables.', {
          at: parser.at,
        });
    } else if (parser.accept('PARTITIONED', 'BY')) statement.partitionBy = parser.identifierList();
    else if (parser.accept('LOCATION')) statement.location = parser.string();
    else if (parser.accept('COMMENT')) statement.comment = parser.string();
    else if (parser.accept('TBLPROPERTIES')) statement.properties = parseProperties(parser);
    else break;
  }
  if (parser.accept('AS') || seesQuery(parser)) statement.query = parseQuery(parser);
  return statement;
}
