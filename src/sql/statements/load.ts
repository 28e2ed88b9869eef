import { SiltError } from '../../errors.js';
import type { Parser } from '../parser/parser.js';
import { parseSelectItem } from '../parser/queries.js';
import { parseAliasName, parseTableName } from '../parser/relations.js';
import type { ExpressionSyntax, TableName } from '../syntax.js';
import { parseProperties } from './clauses.js';

interface CopySource {
  readonly path: string;
  /** The list of `(SELECT … FROM 'path')`. */
  readonly items?: readonly ExpressionSyntax[];
  readonly alias?: string;
}

interface CopyClauses {
  format?: string;
  files?: readonly string[];
  pattern?: string;
  formatOptions?: Readonly<Record<string, string>>;
  copyOptions?: Readonly<Record<string, string>>;
  /** Checks this many rows, or all, and writes nothing. */
  validate?: { readonly rows?: number };
}

export interface LoadStatement extends Readonly<CopyClauses> {
  readonly kind: 'copyInto';
  readonly table: TableName;
  readonly columns?: readonly string[];
  readonly source: CopySource;
  readonly format: string;
}

function parseSource(parser: Parser): CopySource {
  if (!parser.accept('(')) return { path: parser.string() };
  parser.expect('SELECT');
  const items = parser.commaSeparated(parseSelectItem);
  parser.expect('FROM');
  const source = { items, path: parser.string(), alias: parseAliasName(parser) };
  parser.expect(')');
  return source;
}

function parseValidate(parser: Parser): CopyClauses['validate'] {
  if (parser.accept('ALL') || parser.peek().kind !== 'number') return {};
  const rows = parser.integer();
  parser.expect('ROWS');
  return { rows };
}

const CLAUSES: Readonly<Record<string, (parser: Parser) => CopyClauses>> = {
  FILEFORMAT: (parser) => ({
    format: parser.seesIdentifier() ? parser.identifier() : parser.string(),
  }),
  FILES: (parser) => ({ files: parser.parenthesized(() => parser.string()) }),
  PATTERN: (parser) => ({ pattern: parser.string() }),
  FORMAT_OPTIONS: (parser) => ({ formatOptions: parseProperties(parser) }),
  COPY_OPTIONS: (parser) => ({ copyOptions: parseProperties(parser) }),
  VALIDATE: (parser) => ({ validate: parseValidate(parser) }),
};

export function parseLoadStatement(parser: Parser): LoadStatement | undefined {
  if (!parser.accept('COPY', 'INTO')) return undefined;
  const table = parseTableName(parser);
  const columns = parser.sees('(') ? parser.identifierList() : undefined;
  parser.expect('FROM');
  const source = parseSource(parser);
  const unseen = new Set(Object.keys(CLAUSES));
  const clauses: CopyClauses = {};
  for (let word; (word = parser.acceptOneOf(...unseen)); unseen.delete(word)) {
    parser.accept('=');
    Object.assign(clauses, CLAUSES[word]!(parser));
  }
  if (clauses.files && clauses.pattern !== undefined)
    throw new SiltError('PARSE_SYNTAX_ERROR', 'COPY INTO takes FILES or PATTERN, but not both.', {
      at: parser.at,
    });
  return {
    kind: 'copyInto',
    table,
    columns,
    source,
    ...clauses,
    format: clauses.format ?? parser.fail('FILEFORMAT'),
  };
}
