import type { Parser } from '../parser/parser.js';
import { parseQuery } from '../parser/queries.js';
import { parseTableName } from '../parser/relations.js';
import type { QuerySyntax, TableName } from '../syntax.js';
import { parseProperties } from './clauses.js';
import { unsupported } from './unsupported.js';

type Level = 'catalog' | 'schema';

export type CatalogStatement =
  | {
      readonly kind: 'createNamespace';
      readonly level: Level;
      readonly name: readonly string[];
      readonly ifNotExists: boolean;
      readonly comment?: string;
      readonly properties?: Record<string, string>;
    }
  | {
      readonly kind: 'dropNamespace';
      readonly level: Level;
      readonly name: readonly string[];
      readonly ifExists: boolean;
      readonly cascade: boolean;
    }
  | { readonly kind: 'use'; readonly level?: Level; readonly name: readonly string[] }
  | {
      readonly kind: 'createView';
      readonly view: TableName;
      readonly temporary: boolean;
      readonly replace: boolean;
      readonly ifNotExists: boolean;
      readonly columns?: readonly string[];
      readonly comment?: string;
      readonly query: QuerySyntax;
      readonly text: string;
    }
  | {
      readonly kind: 'dropRelation';
      readonly what: 'table' | 'view';
      readonly name: TableName;
      readonly ifExists: boolean;
    }
  | {
      readonly kind: 'show';
      readonly what: 'catalogs' | 'schemas' | 'tables' | 'views' | 'functions';
      readonly within?: readonly string[];
      readonly pattern?: string;
    }
  | {
      readonly kind: 'setPublishing';
      /** Empty for the current one. */
      readonly schema: readonly string[];
      readonly mode: 'PAUSED' | 'AUTO';
    }
  | { readonly kind: 'set'; readonly key?: string; readonly value?: string }
  | { readonly kind: 'reset'; readonly key?: string };

export const TIME_ZONE_SETTING = 'spark.sql.session.timeZone';

export const SCHEMA_WORDS = ['SCHEMA', 'DATABASE', 'NAMESPACE'];

function parseLevel(parser: Parser, ...before: string[]): Level | undefined {
  if (parser.accept(...before, 'CATALOG')) return 'catalog';
  return SCHEMA_WORDS.some((word) => parser.accept(...before, word)) ? 'schema' : undefined;
}

function parseNamespaceName(parser: Parser): string[] {
  return parser.seesIdentifier() ? parser.qualifiedName() : [parser.string()];
}

function parseCreateNamespace(parser: Parser): CatalogStatement | undefined {
  const level = parseLevel(parser, 'CREATE');
  if (!level) return undefined;
  const ifNotExists = parser.accept('IF', 'NOT', 'EXISTS');
  const name = parser.qualifiedName();
  let comment: string | undefined;
  let properties: Record<string, string> | undefined;
  for (;;) {
    if (parser.sees('LOCATION') || parser.sees('MANAGED', 'LOCATION'))
      throw unsupported(parser, `LOCATION for a ${level}`, 'Give each of its tables one.');
    if (parser.accept('COMMENT')) comment = parser.string();
    else if (
      parser.accept('WITH', 'DBPROPERTIES') ||
      parser.accept('WITH', 'PROPERTIES') ||
      parser.accept('OPTIONS')
    )
      properties = parseProperties(parser);
    else return { kind: 'createNamespace', level, name, ifNotExists, comment, properties };
  }
}

function parseSetPublishing(parser: Parser): CatalogStatement | undefined {
  if (!SCHEMA_WORDS.some((word) => parser.accept('ALTER', word))) return undefined;
  const schema = parser.accept('CURRENT') ? [] : parser.qualifiedName();
  parser.expect('SET', 'DATA_LAKE_LOG_PUBLISHING', '=');
  const mode = parser.acceptOneOf('PAUSED', 'AUTO') ?? parser.fail('PAUSED or AUTO');
  return { kind: 'setPublishing', schema, mode };
}

function parseCreateView(parser: Parser): CatalogStatement | undefined {
  const replace = parser.sees('CREATE', 'OR', 'REPLACE');
  const opening = replace ? ['CREATE', 'OR', 'REPLACE'] : ['CREATE'];
  const temporary =
    parser.accept(...opening, 'TEMPORARY', 'VIEW') || parser.accept(...opening, 'TEMP', 'VIEW');
  if (!temporary && !parser.accept(...opening, 'VIEW')) return undefined;
  const ifNotExists = parser.accept('IF', 'NOT', 'EXISTS');
  const view = parseTableName(parser);
  const columns = parser.sees('(') ? parser.identifierList() : undefined;
  const comment = parser.accept('COMMENT') ? parser.string() : undefined;
  if (parser.sees('USING'))
    throw unsupported(
      parser,
      'VIEW ... USING',
      "Write AS SELECT * FROM read_files('path', format => 'csv').",
    );
  parser.expect('AS');
  const start = parser.at;
  const query = parseQuery(parser);
  return {
    kind: 'createView',
    view,
    temporary,
    replace,
    ifNotExists,
    columns,
    comment,
    query,
    text: parser.textFrom(start),
  };
}

function parseDrop(parser: Parser): CatalogStatement {
  const level = parseLevel(parser);
  const what = level
    ? undefined
    : (parser.acceptOneOf('TABLE', 'VIEW') ?? parser.fail('TABLE, VIEW, SCHEMA or CATALOG'));
  const ifExists = parser.accept('IF', 'EXISTS');
  const name = parseTableName(parser);
  const option = parser.acceptOneOf('CASCADE', 'RESTRICT', 'PURGE');
  if (level)
    return {
      kind: 'dropNamespace',
      level,
      name: name.parts,
      ifExists,
      cascade: option === 'CASCADE',
    };
  return { kind: 'dropRelation', what: what === 'VIEW' ? 'view' : 'table', name, ifExists };
}

const SHOWN = {
  CATALOGS: 'catalogs',
  SCHEMAS: 'schemas',
  DATABASES: 'schemas',
  NAMESPACES: 'schemas',
  TABLES: 'tables',
  VIEWS: 'views',
  FUNCTIONS: 'functions',
} as const;

function parseShow(parser: Parser): CatalogStatement | undefined {
  const found = Object.entries(SHOWN).find(([word]) => parser.accept('SHOW', word));
  if (!found) return undefined;
  const within = parser.acceptOneOf('IN', 'FROM') ? parser.qualifiedName() : undefined;
  const pattern =
    parser.accept('LIKE') || parser.peek().kind === 'string' ? parser.string() : undefined;
  return { kind: 'show', what: found[1], within, pattern };
}

/** A setting's key or value: a string, or the bare text up to one of `stops`. */
function parseBareText(parser: Parser, ...stops: string[]): string | undefined {
  const start = parser.at;
  const tokens = [];
  while (parser.peek().kind !== 'end' && !stops.includes(parser.peek().key))
    tokens.push(parser.next());
  return tokens.length > 1 ? parser.textFrom(start) : tokens[0]?.text;
}

function parseSet(parser: Parser): CatalogStatement {
  if (parser.accept('TIME', 'ZONE')) {
    const value = parser.accept('LOCAL')
      ? Intl.DateTimeFormat().resolvedOptions().timeZone
      : parser.string();
    return { kind: 'set', key: TIME_ZONE_SETTING, value };
  }
  const key = parseBareText(parser, '=', ';');
  return {
    kind: 'set',
    key,
    value: parser.accept('=') ? (parseBareText(parser, ';') ?? '') : undefined,
  };
}

export function parseCatalogStatement(parser: Parser): CatalogStatement | undefined {
  if (parser.accept('DROP')) return parseDrop(parser);
  if (parser.accept('USE') || (parser.sees('SET', 'CATALOG') && parser.accept('SET'))) {
    return { kind: 'use', level: parseLevel(parser), name: parseNamespaceName(parser) };
  }
  if (parser.accept('SET')) return parseSet(parser);
  if (parser.accept('RESET')) return { kind: 'reset', key: parseBareText(parser, ';') };
  return (
    parseCreateNamespace(parser) ??
    parseCreateView(parser) ??
    parseSetPublishing(parser) ??
    parseShow(parser)
  );
}
