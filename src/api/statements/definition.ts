import type { TableEntry } from '../../catalog/catalog-store.js';
import type { LocatedTable } from '../../catalog/names.js';
import {
  alreadyExists,
  assertExists,
  assertValidName,
  keyOf,
  notFound,
} from '../../catalog/warehouse.js';
import type { FullName } from '../../catalog/warehouse.js';
import { SiltError } from '../../errors.js';
import { alterTable } from '../../operations/alter.js';
import { createTable } from '../../operations/create.js';
import { checkAdoptable, createStatementFor, declarationOf } from '../../operations/declaration.js';
import type { Declaration } from '../../operations/declaration.js';
import { STRING } from '../../protocol/types.js';
import { describeName } from '../../sql/describe.js';
import type { CreateTableStatement, DefinitionStatement } from '../../sql/statements/definition.js';
import type { TableName } from '../../sql/syntax.js';
import { defineTable, storedLocation } from '../define-table.js';
import { NO_RESULT, rowsOutcome } from '../outcome.js';
import type { Handlers, Outcome } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';

async function declared(
  context: StatementContext,
  statement: CreateTableStatement,
): Promise<Declaration> {
  if (!statement.like) return statement;
  const model = declarationOf(
    (await context.begin((await context.names.table(statement.like)).log)).snapshot,
  );
  const setsLayout = statement.partitionBy.length > 0 || statement.clusterBy !== undefined;
  return {
    ...model,
    ...(setsLayout && { partitionBy: statement.partitionBy, clusterBy: statement.clusterBy }),
    comment: statement.comment ?? model.comment,
    properties: { ...model.properties, ...statement.properties },
  };
}

async function createOrAdopt(
  context: StatementContext,
  statement: CreateTableStatement,
  { log, name, managed, url }: LocatedTable,
): Promise<void> {
  const { query, replace, ifNotExists } = statement;
  const declaration = await declared(context, statement);
  const { snapshot } = await context.begin(log);
  if (snapshot.exists && name && !replace && (!query || ifNotExists))
    return checkAdoptable(snapshot, declaration);
  if (!declaration.columns && !query && (replace || !(managed || snapshot.exists))) {
    const cause = replace ? '' : `There is no Delta table at ${url} to take columns from. `;
    throw new SiltError(
      'DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_SCHEMA',
      `${cause}List the table's columns, or add AS SELECT.`,
    );
  }
  await createTable(context, log, {
    ...declaration,
    replace,
    isManaged: managed,
    rows: query && (await context.analyzer.query(query)),
  });
}

/** Changes the catalog's entry for a table, and not the table. */
async function changeEntry(
  context: StatementContext,
  table: TableName,
  change: (entry: TableEntry, name: FullName) => readonly [FullName, TableEntry],
): Promise<void> {
  const { name } = await context.names.table(table);
  if (!name)
    throw new SiltError(
      'DELTA_OPERATION_NOT_ALLOWED',
      `${describeName(table.parts)} is a path, and this needs a table with a name.`,
    );
  await context.names.warehouse.catalog.update((entries) => {
    const entry = entries.get(keyOf(name));
    if (entry?.kind !== 'table') throw notFound(name);
    const [newName, newEntry] = change(entry, name);
    assertValidName(newName);
    assertExists(entries, newName.slice(0, 2));
    entries.delete(keyOf(name));
    if (entries.has(keyOf(newName))) throw alreadyExists(newName);
    entries.set(keyOf(newName), newEntry);
  });
}

export const DEFINITION_HANDLERS: Handlers<DefinitionStatement> = {
  async createTable(context, statement) {
    await defineTable(context, statement, (table) => createOrAdopt(context, statement, table));
    return NO_RESULT;
  },

  async alterTable(context, { table, alteration }) {
    await alterTable(context, (await context.names.table(table)).log, alteration);
    return NO_RESULT;
  },

  async renameTable(context, { table, to }) {
    // A bare name stays in the table's own schema. The files stay where they are.
    await changeEntry(context, table, (entry, name) => [
      context.names.qualify(to.parts.length === 1 ? [...name.slice(0, 2), ...to.parts] : to.parts),
      entry,
    ]);
    return NO_RESULT;
  },

  async setTableLocation(context, { table, location }) {
    const [current, next] = [await context.names.table(table), context.names.atPath(location)];
    if (current.managed)
      throw new SiltError(
        'DELTA_OPERATION_NOT_ALLOWED',
        `${describeName(table.parts)} is a managed table, so its location cannot change. CLONE it to a LOCATION instead.`,
      );
    const { snapshot } = await context.begin(current.log);
    checkAdoptable((await context.begin(next.log)).snapshot, {
      ...(snapshot.exists ? declarationOf(snapshot) : { partitionBy: [] }),
      constraints: [],
      properties: {},
    });
    await changeEntry(context, table, (entry, name) => [
      name,
      { ...entry, location: storedLocation(location, next.log.location) },
    ]);
    return NO_RESULT;
  },

  async showCreateTable(context, { table }) {
    const found = await context.names.require(table);
    const show = (text: string): Outcome => rowsOutcome({ createtab_stmt: STRING }, [[text]]);
    if (found.kind === 'view') {
      const columns = found.columns
        ? ` (${found.columns.map((name) => describeName([name])).join(', ')})`
        : '';
      return show(
        `CREATE VIEW ${describeName(context.names.qualify(table.parts))}${columns}\nAS ${found.query}`,
      );
    }
    const { snapshot } = await context.begin(found.log);
    return show(
      createStatementFor(
        snapshot,
        found.name ?? table.parts,
        found.name && !found.managed ? found.url : undefined,
      ),
    );
  },
};
