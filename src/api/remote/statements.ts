import type { LocatedTable } from '../../catalog/names.js';
import { publishingOf } from '../../catalog/publishing.js';
import { hasCode, SiltError } from '../../errors.js';
import { assertOutsideTables } from '../../operations/create.js';
import { constraintsOf } from '../../protocol/constraints.js';
import { forgetLoaded } from '../../protocol/loaded-files.js';
import { Parser } from '../../sql/parser/parser.js';
import { seesQuery } from '../../sql/parser/queries.js';
import { parseAliasName, parseRelation, parseTableOrPath } from '../../sql/parser/relations.js';
import { nameText, stringText } from '../../sql/quote.js';
import type { CreateTableStatement } from '../../sql/statements/definition.js';
import { parseScript } from '../../sql/statements/script.js';
import type { ScriptEntry, Statement } from '../../sql/statements/script.js';
import type { RelationSyntax } from '../../sql/syntax.js';
import { defineTable } from '../define-table.js';
import { countsOutcome, NO_RESULT } from '../outcome.js';
import type { Outcome } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';
import { assertShared, sessionFor } from './access.js';
import { queryOutcome } from './results.js';
import { edited, pathText, withValues } from './sql-text.js';
import type { Edit } from './sql-text.js';
import { endOfLast, skipTo, Translation } from './translation.js';
import { isWritableRemotely, writeRemotely } from './writing.js';

const CHANGES = ['insert', 'update', 'delete', 'merge', 'optimize', 'reorg'] as const;
type Change = Extract<Statement, { kind: (typeof CHANGES)[number] }>;

function isChange(statement: Statement): statement is Change {
  return CHANGES.some((kind) => kind === statement.kind);
}

async function query(
  context: StatementContext,
  source: string,
  statement: Statement,
): Promise<Outcome | undefined> {
  const translation = new Translation(context);
  const edits = await translation.edits(source, statement);
  if (translation.needsSilt) return undefined;
  const spark = await sessionFor(context);
  await assertShared(context, spark, translation.tables);
  return queryOutcome(context.job, spark, edited(source, edits));
}

/** Spark takes no list of column names after the source of a MERGE, unless it is inside a subquery. */
function sourceEdits(parser: Parser, source: RelationSyntax): Edit[] {
  if (source.kind !== 'alias' || !source.columns) return [];
  parser.expect('USING');
  const { at } = parser;
  parseRelation(parser);
  const end = endOfLast(parser);
  return [
    { at, end: at, text: ' (SELECT * FROM ' },
    { at: end, end, text: `) AS ${nameText(source.name)}` },
  ];
}

async function change(
  context: StatementContext,
  source: string,
  statement: Change,
): Promise<Outcome | undefined> {
  const { kind, table } = statement;
  const { log, name } = await context.names.table(table);
  const { snapshot, isRepeat } = await context.begin(log);
  if (isRepeat || !snapshot.exists || !isWritableRemotely(log, snapshot)) return undefined;
  const translation = new Translation(context);
  const edits = await translation.edits(source, statement, name);
  if (translation.needsSilt) return undefined;

  const parser = new Parser(source);
  skipTo(parser, table.at);
  parseTableOrPath(parser);
  const end = endOfLast(parser);
  const needsAlias =
    ['update', 'delete', 'merge'].includes(kind) && parseAliasName(parser) === undefined;
  edits.push({
    at: table.at,
    end,
    text: pathText(log.location) + (needsAlias ? ` AS ${nameText(table.parts.at(-1)!)}` : ''),
  });
  if (statement.kind === 'merge') edits.push(...sourceEdits(parser, statement.source));
  const outcome = await writeRemotely(context, log, edited(source, edits), {
    sources: translation.tables,
  });
  if (kind !== 'insert') return outcome;
  // Spark answers an INSERT with no rows.
  const count = outcome.write.metrics.numOutputRows;
  return countsOutcome(outcome.write, { num_affected_rows: count, num_inserted_rows: count });
}

function creationText(
  { partitionBy, clusterBy, comment, properties }: CreateTableStatement,
  location: string,
  replaces: boolean,
): string {
  const pairs = Object.entries(properties).map((pair) => pair.map(stringText).join(' = '));
  const clustering = clusterBy?.map((path) => path.map(nameText).join('.')) ?? [];
  const clause = (words: string, items: readonly string[]): string =>
    items.length > 0 ? ` ${words} (${items.join(', ')})` : '';
  return [
    `CREATE ${replaces ? 'OR REPLACE ' : ''}TABLE ${pathText(location)} USING delta`,
    clause('PARTITIONED BY', partitionBy.map(nameText)),
    clause('CLUSTER BY', clustering),
    comment === undefined ? '' : ` COMMENT ${stringText(comment)}`,
    clause('TBLPROPERTIES', pairs),
  ].join('');
}

/** Whether Spark would make the same table, in a place where it may write. */
async function isCreatableRemotely(
  context: StatementContext,
  statement: CreateTableStatement,
): Promise<boolean> {
  const { names } = context;
  const { table, columns, constraints, properties, location, replace } = statement;
  if (columns || constraints.length > 0 || constraintsOf({ configuration: properties }).length > 0)
    return false;
  const found =
    (await names.find(table)) ?? (location === undefined ? undefined : names.atPath(location));
  if (found?.kind === 'view' || (replace === 'required' && !found)) return false;
  if (found) {
    const { snapshot } = await context.begin(found.log);
    if (
      !isWritableRemotely(found.log, snapshot) ||
      // Spark would leave COPY INTO believing that the new table has the old one's files.
      forgetLoaded(snapshot.state.transactions).length > 0 ||
      (snapshot.exists ? !replace : replace === 'required')
    )
      return false;
  }
  if ((await names.pathIn(table, 'delta')) !== undefined) return true;
  return (
    publishingOf(await names.warehouse.catalog.read(), names.qualify(table.parts).slice(0, 2)) ===
    'AUTO'
  );
}

/** The cluster writes the files and the log, and Silt then gives the table its name. */
async function createAsSelect(
  context: StatementContext,
  source: string,
  statement: CreateTableStatement,
): Promise<Outcome | undefined> {
  if (!(await isCreatableRemotely(context, statement))) return undefined;
  const translation = new Translation(context);
  const edits = await translation.edits(source, statement.query!);
  if (translation.needsSilt) return undefined;
  const parser = new Parser(source);
  skipTo(parser, statement.table.at);
  parser.qualifiedName();
  while (!seesQuery(parser))
    skipTo(parser, parser.peek(parser.sees('(') ? parser.closing(0) : 0).end);
  const create = async ({ log }: LocatedTable): Promise<unknown> => {
    const { exists } = (await context.begin(log)).snapshot;
    if (!exists) await assertOutsideTables(context.environment.storage, log.location);
    // Only a table whose id can be checked is replaced.
    const text = `${creationText(statement, log.location, exists)} AS `;
    return writeRemotely(
      context,
      log,
      edited(source, [{ at: 0, end: parser.at, text }, ...edits]),
      { sources: translation.tables },
    );
  };
  await defineTable(context, { ...statement, replace: statement.replace !== false }, create);
  return NO_RESULT;
}

/** Runs a statement on the session's cluster. Gives undefined, having done nothing, for one that Silt must run. */
export async function runRemotely(
  context: StatementContext,
  { statement: written, text, markers, at }: ScriptEntry,
): Promise<Outcome | undefined> {
  if (
    written.kind !== 'query' &&
    !isChange(written) &&
    !(written.kind === 'createTable' && written.query)
  )
    return undefined;
  const source = withValues(text, markers, at);
  try {
    const { statement } = parseScript(source)[0]!;
    if (statement.kind === 'createTable') return await createAsSelect(context, source, statement);
    return await (isChange(statement)
      ? change(context, source, statement)
      : query(context, source, statement));
  } catch (error) {
    // Delta Spark has no subqueries in UPDATE and DELETE, and says so before it writes.
    if (hasCode(error, 'DELTA_UNSUPPORTED_SUBQUERY')) return undefined;
    // An offset into the rewritten text means nothing in the caller's script.
    if (error instanceof SiltError) error.offset = undefined;
    throw error;
  }
}
