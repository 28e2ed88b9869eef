import { SiltError } from '../../errors.js';
import type { Parser } from '../parser/parser.js';

const NO_CACHE = 'Leave it out: every statement reads the latest version.';
const NO_GRANTS = "Access follows the storage's own permissions.";
const NO_TEMPORARY_TABLES = 'Use a TEMPORARY VIEW, or a table.';
const NO_VARIABLES = 'Pass the value as a parameter, such as :name, or write a subquery.';

/** Statements of Spark and Databricks by their first words, with what to do instead. */
const ADVICE: Readonly<Record<string, string>> = {
  'ALTER VIEW': 'Use CREATE OR REPLACE VIEW.',
  'ANALYZE TABLE': 'Leave it out: every write collects statistics.',
  'BEGIN ATOMIC': 'Put the statements between BEGIN; and COMMIT;.',
  CACHE: NO_CACHE,
  'CLEAR CACHE': NO_CACHE,
  'CREATE FUNCTION': 'Write the expression in the query, or in a view.',
  'CREATE GLOBAL': 'Use a TEMPORARY VIEW, or a stored one.',
  'CREATE MATERIALIZED VIEW': 'Use CREATE OR REPLACE TABLE ... AS SELECT.',
  'CREATE TEMP TABLE': NO_TEMPORARY_TABLES,
  'CREATE TEMPORARY TABLE': NO_TEMPORARY_TABLES,
  DECLARE: NO_VARIABLES,
  GENERATE: 'Write manifests with Spark.',
  GRANT: NO_GRANTS,
  'MSCK REPAIR':
    "A Delta table's log lists its partitions. To forget missing files, use FSCK REPAIR TABLE.",
  REVOKE: NO_GRANTS,
  'SET VAR': NO_VARIABLES,
  'SET VARIABLE': NO_VARIABLES,
  UNCACHE: NO_CACHE,
};

/** What may follow a verb that starts several kinds of statement. */
const OBJECTS: Readonly<Record<string, string>> = {
  ALTER: 'TABLE or SCHEMA',
  CREATE: 'TABLE, VIEW, TEMPORARY VIEW, SCHEMA or CATALOG',
  SHOW: 'TABLES, VIEWS, SCHEMAS, CATALOGS, FUNCTIONS, COLUMNS IN, PARTITIONS, TBLPROPERTIES or CREATE TABLE',
};

export function unsupported({ at }: Parser, what: string, advice: string): SiltError {
  return new SiltError('UNSUPPORTED_FEATURE.STATEMENT', `Silt has no ${what}. ${advice}`, { at });
}

export function refuseUnsupported(parser: Parser): void {
  const isReplace = parser.sees('CREATE', 'OR', 'REPLACE');
  const keys = (isReplace ? [0, 3, 4] : [0, 1, 2]).map((ahead) => parser.peek(ahead).key);
  const opening = `${keys.join(' ')} `;
  const words = Object.keys(ADVICE).find((each) => opening.startsWith(`${each} `));
  // SET var = 1 names a setting.
  if (words === undefined || keys[2] === '=' || keys[2] === '.') return;
  throw unsupported(parser, words, ADVICE[words]!);
}

export function failAtUnknownStatement(parser: Parser): never {
  const verb = parser.acceptOneOf(...Object.keys(OBJECTS));
  if (verb === 'CREATE') parser.accept('OR', 'REPLACE');
  return parser.fail(
    verb ? OBJECTS[verb]! : 'a statement, such as SELECT, INSERT, CREATE or DESCRIBE',
  );
}
