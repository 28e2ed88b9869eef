import type { TableEntry } from '../catalog/catalog-store.js';
import type { LocatedTable } from '../catalog/names.js';
import { publishingOf } from '../catalog/publishing.js';
import { alreadyExists, assertValidName } from '../catalog/warehouse.js';
import { SiltError } from '../errors.js';
import type { TableName } from '../sql/syntax.js';
import { isInside } from '../storage/location.js';
import type { StatementContext } from './statement-context.js';

export interface TableTarget {
  readonly table: TableName;
  readonly location?: string;
  readonly replace: boolean;
  readonly ifNotExists: boolean;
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
  const { warehouse } = names;
  const location = target.location === undefined ? undefined : warehouse.locate(target.location);
  const found = await names.find(target.table);
  if (found) {
    const exists =
      found.kind === 'view' ||
      found.name !== undefined ||
      (await context.begin(found.log)).snapshot.exists;
    if (exists && target.ifNotExists) return undefined;
    if (found.kind === 'view' || (found.name && !target.replace))
      throw alreadyExists(names.qualify(target.table.parts));
    if (location === undefined || location === found.log.location) return write(found);
    throw new SiltError(
      'DELTA_TABLE_LOCATION_MISMATCH',
      `The table is at ${found.url}, not ${target.location}. Drop it first to move it.`,
    );
  }

  const name = names.qualify(target.table.parts);
  assertValidName(name);
  const entries = await warehouse.catalog.read();
  await names.assertExists(name.slice(0, 2));
  (await names.holderOf(name))?.prepareTable(name, location);
  if (
    location !== undefined &&
    (location === warehouse.location || isInside(warehouse.location, location))
  ) {
    throw new SiltError(
      'LOCATION_OVERLAP',
      `${target.location} holds the warehouse itself. Choose a folder of the table's own.`,
    );
  }
  const entry: TableEntry =
    location === undefined
      ? await warehouse.newManagedEntry(name)
      : {
          kind: 'table',
          managed: false,
          location: /^dbfs:/i.test(target.location!) ? target.location! : location,
        };
  const table = names.fromEntry(name, entry);
  const isPaused = publishingOf(entries, name.slice(0, 2)) === 'PAUSED';
  if (isPaused) (await context.begin(table.log)).startsPaused = true;
  const result = await write(table);
  // Marked even if the schema has been resumed meanwhile.
  if (
    await names.addTable(
      context.job,
      name,
      isPaused ? { ...entry, unsettled: environment.uuid() } : entry,
    )
  )
    return result;
  // Another process took the name meanwhile.
  const winner = await names.find(target.table);
  if (entry.managed && !(winner?.kind === 'table' && winner.log === table.log))
    await environment.storage.deleteFolder(table.log.location);
  if (target.ifNotExists) return undefined;
  throw alreadyExists(name);
}
