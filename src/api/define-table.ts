import type { TableEntry, ViewEntry } from '../catalog/catalog-store.js';
import type { LocatedTable, Names } from '../catalog/names.js';
import { publishingOf } from '../catalog/publishing.js';
import { alreadyExists, assertValidName } from '../catalog/warehouse.js';
import type { FullName } from '../catalog/warehouse.js';
import { SiltError } from '../errors.js';
import type { CreateHead } from '../sql/statements/definition.js';
import { isInside } from '../storage/location.js';
import type { StatementContext } from './statement-context.js';

export interface TableTarget extends CreateHead {
  readonly location?: string;
}

/** What the catalog keeps for a table's location. A `dbfs:` path stays one, so that the warehouse can move. */
export function storedLocation(written: string, resolved: string): string {
  return /^dbfs:/i.test(written) ? written : resolved;
}

async function redefine<T>(
  context: StatementContext,
  target: TableTarget,
  found: LocatedTable | ViewEntry,
  write: (table: LocatedTable) => Promise<T>,
): Promise<T | undefined> {
  const { names } = context;
  const exists =
    found.kind === 'view' ||
    found.name !== undefined ||
    (await context.begin(found.log)).snapshot.exists;
  if (exists && target.ifNotExists) return undefined;
  if (found.kind === 'view' || (found.name && !target.replace))
    throw alreadyExists(names.qualify(target.table.parts));
  if (
    target.location === undefined ||
    names.warehouse.locate(target.location) === found.log.location
  )
    return write(found);
  throw new SiltError(
    'DELTA_TABLE_LOCATION_MISMATCH',
    `The table is at ${found.url}, not ${target.location}. Drop it first to move it.`,
  );
}

async function newEntry(names: Names, name: FullName, written?: string): Promise<TableEntry> {
  const { warehouse } = names;
  const location = written === undefined ? undefined : warehouse.locate(written);
  await names.assertExists(name.slice(0, 2));
  (await names.holderOf(name))?.prepareTable(name, location);
  if (location === undefined) return warehouse.newManagedEntry(name);
  if (location === warehouse.location || isInside(warehouse.location, location))
    throw new SiltError(
      'LOCATION_OVERLAP',
      `${written} holds the warehouse itself. Choose a folder of the table's own.`,
    );
  return { kind: 'table', managed: false, location: storedLocation(written!, location) };
}

/**
 * Finds the place for a table that is being created or replaced, has `write` make it, and only
 * then gives it its name. Gives undefined if IF NOT EXISTS left an existing table alone.
 */
export async function defineTable<T>(
  context: StatementContext,
  target: TableTarget,
  write: (table: LocatedTable) => Promise<T>,
): Promise<T | undefined> {
  const { names, environment } = context;
  const found = await (target.replace === 'required'
    ? names.table(target.table)
    : names.find(target.table));
  if (found) return redefine(context, target, found, write);

  const name = names.qualify(target.table.parts);
  assertValidName(name);
  const entries = await names.warehouse.catalog.read();
  const entry = await newEntry(names, name, target.location);
  const table = names.fromEntry(name, entry);
  const isPaused = publishingOf(entries, name.slice(0, 2)) === 'PAUSED';
  if (isPaused) (await context.begin(table.log)).startsPaused = true;
  const result = await write(table);
  // Marked even if the schema has been resumed meanwhile.
  const named = isPaused ? { ...entry, unsettled: environment.uuid() } : entry;
  if (await names.addTable(context.job, name, named)) return result;
  // Another process took the name meanwhile.
  const winner = await names.find(target.table);
  if (entry.managed && !(winner?.kind === 'table' && winner.log === table.log))
    await environment.storage.deleteFolder(table.log.location);
  if (target.ifNotExists) return undefined;
  throw alreadyExists(name);
}
