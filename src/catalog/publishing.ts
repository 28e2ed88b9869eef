// A schema's publishing mode is changed in the catalog first, which marks each of its tables as
// unsettled. Whoever then finds such a mark brings the table into line and clears it.
import type { Job } from '../engine/job.js';
import { messageOf, SiltError } from '../errors.js';
import { switchPublishing } from '../log/publishing.js';
import type { PublishingMode } from '../log/publishing.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { CatalogEntries, NamespaceEntry } from './catalog-store.js';
import { locationsPaused, tablesIn, withoutMark } from './publishing-marks.js';
import { assertExists, keyOf } from './warehouse.js';
import type { FullName, Warehouse } from './warehouse.js';

export function publishingOf(entries: CatalogEntries, schema: FullName): PublishingMode {
  return (entries.get(keyOf(schema)) as NamespaceEntry | undefined)?.isPaused ? 'PAUSED' : 'AUTO';
}

/** Whether a switch, or a change to a paused schema, has tables still to reach. */
export function isUnsettled(entries: CatalogEntries, schema: FullName): boolean {
  return tablesIn(entries).some(
    ({ schemaKey, entry }) => schemaKey === keyOf(schema) && entry.unsettled !== undefined,
  );
}

async function settleTables(
  job: Job,
  warehouse: Warehouse,
  entries: CatalogEntries,
  schema?: FullName,
): Promise<void> {
  const { catalog, environment } = warehouse;
  const pending = tablesIn(entries).filter(
    ({ schemaKey, entry }) =>
      entry.unsettled !== undefined && (!schema || schemaKey === keyOf(schema)),
  );
  if (pending.length === 0) return;
  const failures: SiltError[] = [];
  const settled = await mapConcurrently(
    pending,
    PARALLEL_REQUESTS,
    async ({ entry, isDropped }) => {
      const location = warehouse.locationOf(entry);
      const wanted = async (): Promise<PublishingMode> =>
        locationsPaused(warehouse, await catalog.read()).has(location) ? 'PAUSED' : 'AUTO';
      try {
        if (!(isDropped && entry.managed))
          await switchPublishing(job, warehouse.logAt(location), wanted);
        return [entry.unsettled!];
      } catch (cause) {
        const message = `The table at ${location} has yet to follow its schema's publishing mode: ${messageOf(cause)} Later statements will try again.`;
        failures.push(
          new SiltError(cause instanceof SiltError ? cause.code : 'INTERNAL_ERROR', message, {
            cause,
          }),
        );
        return [];
      }
    },
  );
  // Only the process that takes a dropped table out of the catalog deletes it, as its folder may be used again.
  const forgotten = await catalog.update((latest) => withoutMark(latest, new Set(settled.flat())));
  for (const entry of forgotten)
    if (entry.managed) await environment.storage.deleteFolder(warehouse.locationOf(entry));
  if (failures[0]) throw failures[0];
}

/** Catalogs that have been seen to have no unsettled table. */
const settledCatalogs = new WeakSet<CatalogEntries>();

/**
 * Completes what the catalog, as last read, shows to be half done. With nothing to do it makes no
 * request. It never fails, since one damaged table must not stop the use of the others.
 */
export async function settlePublishing(job: Job, warehouse: Warehouse): Promise<void> {
  const entries = warehouse.catalog.lastRead;
  if (warehouse.onlyReads || settledCatalogs.has(entries)) return;
  if (tablesIn(entries).every(({ entry }) => entry.unsettled === undefined))
    settledCatalogs.add(entries);
  else await settleTables(job, warehouse, entries).catch(() => undefined);
}

/** ALTER DATABASE … SET DATA_LAKE_LOG_PUBLISHING. When it returns, every table has followed. */
export async function setPublishing(
  job: Job,
  warehouse: Warehouse,
  schema: FullName,
  mode: PublishingMode,
): Promise<void> {
  const { catalog } = warehouse;
  for (let isSet = false; !isSet;) {
    isSet = await catalog.update((entries) => {
      assertExists(entries, schema);
      if (publishingOf(entries, schema) === mode) return true;
      // One switch ends before the next begins, so that each reaches every table.
      if (isUnsettled(entries, schema)) return false;
      entries.set(keyOf(schema), {
        ...(entries.get(keyOf(schema)) as NamespaceEntry),
        isPaused: mode === 'PAUSED' || undefined,
      });
      return true;
    });
    await settleTables(job, warehouse, await catalog.read(), schema);
  }
}
