// What each change to the catalog means for the publishing of its tables. Pure.
import { SiltError } from '../errors.js';
import type { CatalogEntries, CatalogEntry, NamespaceEntry, TableEntry } from './catalog-store.js';
import type { Warehouse } from './warehouse.js';

interface ListedTable {
  /** A dropped table has its schema's. */
  readonly key: string;
  readonly schemaKey: string;
  readonly entry: TableEntry;
  readonly isDropped: boolean;
  readonly isPaused: boolean;
}

/** The named tables, and those that were dropped during a pause. */
export function tablesIn(entries: CatalogEntries): ListedTable[] {
  return [...entries].flatMap(([key, entry]): ListedTable[] => {
    if (entry.kind === 'schema')
      return (entry.dropped ?? []).map((table) => ({
        key,
        schemaKey: key,
        entry: table,
        isDropped: true,
        isPaused: entry.isPaused === true,
      }));
    if (entry.kind !== 'table') return [];
    const schemaKey = key.slice(0, key.lastIndexOf('.'));
    return [
      {
        key,
        schemaKey,
        entry,
        isDropped: false,
        isPaused: (entries.get(schemaKey) as NamespaceEntry).isPaused === true,
      },
    ];
  });
}

/** A table with several names is paused if any of their schemas is. */
export function locationsPaused(warehouse: Warehouse, entries: CatalogEntries): Set<string> {
  return new Set(
    tablesIn(entries).flatMap(({ entry, isPaused }) =>
      isPaused ? warehouse.locationOf(entry) : [],
    ),
  );
}

/** Puts another entry, or none, in the place of a listed one. */
function replace(
  entries: Map<string, CatalogEntry>,
  { key, entry, isDropped }: ListedTable,
  next: TableEntry | undefined,
): void {
  if (!isDropped) return void entries.set(key, next!);
  const schema = entries.get(key) as NamespaceEntry;
  const dropped = schema.dropped!.flatMap((other) => (other === entry ? (next ?? []) : other));
  entries.set(key, { ...schema, dropped: dropped.length > 0 ? dropped : undefined });
}

/** Clears these marks. Gives the dropped tables that the catalog thereby forgets. */
export function withoutMark(
  entries: Map<string, CatalogEntry>,
  marks: ReadonlySet<string>,
): TableEntry[] {
  const forgotten: TableEntry[] = [];
  for (const table of tablesIn(entries)) {
    const { unsettled, ...entry } = table.entry;
    if (unsettled === undefined || !marks.has(unsettled)) continue;
    const isForgotten = table.isDropped && !table.isPaused;
    if (isForgotten) forgotten.push(entry);
    replace(entries, table, isForgotten ? undefined : entry);
  }
  return forgotten;
}

/** Other engines go on reading a table that loses its name during a pause, so its schema keeps it until the resume. */
function keepDropped(
  warehouse: Warehouse,
  before: CatalogEntries,
  entries: Map<string, CatalogEntry>,
): void {
  const known = new Set(tablesIn(entries).map(({ entry }) => warehouse.locationOf(entry)));
  for (const { schemaKey, entry, isPaused, isDropped } of tablesIn(before)) {
    const needsResume = isPaused || (entry.unsettled !== undefined && !entry.managed && !isDropped);
    if (!needsResume || known.has(warehouse.locationOf(entry))) continue;
    const schema = entries.get(schemaKey) as NamespaceEntry | undefined;
    if (!schema)
      throw new SiltError(
        'LOG_PUBLISHING_PAUSED',
        `${schemaKey} cannot be dropped while the publishing of its tables is paused. First SET DATA_LAKE_LOG_PUBLISHING = AUTO.`,
      );
    entries.set(schemaKey, { ...schema, dropped: [...(schema.dropped ?? []), entry] });
  }
}

/** Completes a change: marks each table whose mode it alters, whether by a switch, CREATE, RENAME or SET LOCATION. */
export function markUnsettled(
  warehouse: Warehouse,
  before: CatalogEntries,
  entries: Map<string, CatalogEntry>,
): void {
  keepDropped(warehouse, before, entries);
  const [was, is] = [locationsPaused(warehouse, before), locationsPaused(warehouse, entries)];
  const wasPaused = new Set(
    tablesIn(before).flatMap(({ schemaKey, isPaused }) => (isPaused ? schemaKey : [])),
  );
  for (const table of tablesIn(entries)) {
    const location = warehouse.locationOf(table.entry);
    const isDue = table.isDropped && !table.isPaused && wasPaused.has(table.schemaKey);
    if (isDue || was.has(location) !== is.has(location))
      replace(entries, table, { ...table.entry, unsettled: warehouse.environment.uuid() });
  }
}
