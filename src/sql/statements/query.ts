import type { Parser } from '../parser/parser.js';
import { parseQuery, seesQuery } from '../parser/queries.js';
import { selectAllFrom } from '../syntax.js';
import type { QuerySyntax, RelationSyntax, TableName } from '../syntax.js';
import { parseInsertStatement } from './insert.js';
import { parseRowChangeStatement } from './row-changes.js';
import type { RowChangeStatement } from './row-changes.js';

export type ExplainMode = 'simple' | 'extended' | 'formatted';

interface Explained {
  /** For a write, the rows that it reads: the new ones, a merge's source, or those that it changes. */
  readonly query: QuerySyntax;
  readonly write?: { readonly command: string; readonly table: TableName };
}

export type QueryStatement =
  | { readonly kind: 'query'; readonly query: QuerySyntax }
  | ({ readonly kind: 'explain'; readonly mode: ExplainMode } & Explained);

const MODES = { EXTENDED: 'extended', COST: 'extended', FORMATTED: 'formatted' } as const;
const COMMANDS = {
  update: 'UpdateCommand',
  delete: 'DeleteCommand',
  truncate: 'TruncateCommand',
  merge: 'MergeIntoCommand',
};

function rowsReadBy(change: RowChangeStatement): QuerySyntax {
  const { table, alias } = change;
  const { at } = table;
  if (change.kind === 'merge') return selectAllFrom(change.source, at);
  const relation: RelationSyntax = { kind: 'table', ...table };
  return {
    ...selectAllFrom(alias ? { kind: 'alias', relation, name: alias, at } : relation, at),
    where: change.kind === 'truncate' ? undefined : change.where,
  };
}

function parseExplained(parser: Parser): Explained {
  const change = parseRowChangeStatement(parser);
  if (change)
    return {
      query: rowsReadBy(change),
      write: { command: COMMANDS[change.kind], table: change.table },
    };
  const insert = parseInsertStatement(parser);
  if (insert)
    return {
      query: insert.rows,
      write: {
        command: insert.overwrite ? 'OverwriteByExpression' : 'AppendData',
        table: insert.table,
      },
    };
  if (!seesQuery(parser)) parser.fail('a query, INSERT, UPDATE, DELETE or MERGE to explain');
  return { query: parseQuery(parser) };
}

export function parseQueryStatement(parser: Parser): QueryStatement | undefined {
  if (!parser.accept('EXPLAIN'))
    return seesQuery(parser) ? { kind: 'query', query: parseQuery(parser) } : undefined;
  const mode = parser.acceptOneOf('EXTENDED', 'COST', 'FORMATTED');
  return { kind: 'explain', mode: mode ? MODES[mode] : 'simple', ...parseExplained(parser) };
}
