import { SiltError } from '../errors.js';
import { FencedStorage } from '../storage/fenced.js';
import type { Environment } from '../storage/storage.js';
import { CatalogStore } from './catalog-store.js';
import type { CatalogEntries, TableEntry } from './catalog-store.js';
import { Warehouse } from './warehouse.js';
import type { FullName } from './warehouse.js';

function oneTableOnly(): SiltError {
  return new SiltError(
    'TABLE_NOT_SERVED',
    'One table is being served, so nothing can be created, renamed or dropped. Serve the warehouse instead.',
  );
}

/** Some of a catalog's entries, which cannot be changed. */
class CatalogExtract extends CatalogStore {
  constructor(
    environment: Environment,
    override readonly read: () => Promise<CatalogEntries>,
  ) {
    super(environment, '', new Map(), () => undefined);
  }

  override update(): never {
    throw oneTableOnly();
  }
}

/**
 * A warehouse whose tables are reached by name alone. Every path written in SQL, or in a view,
 * comes to `locate` and is refused there. Behind that, its storage reaches only the warehouse's
 * folder and the tables to which the catalog has led.
 */
export class ConfinedWarehouse extends Warehouse {
  declare catalog: CatalogStore;
  readonly fence: FencedStorage;
  private servesOneTable = false;

  constructor(
    environment: Environment,
    location: string,
    private readonly writable: boolean,
  ) {
    const fence = new FencedStorage(environment.storage, writable);
    super({ ...environment, storage: fence }, location);
    this.fence = fence;
    fence.admit(location);
  }

  /** From now on there is one table, and the catalog holds what `narrow` leaves of it. */
  serveOnly(location: string, narrow: (catalog: CatalogStore) => Promise<CatalogEntries>): void {
    const whole = this.catalog;
    this.servesOneTable = true;
    this.attached = undefined;
    this.fence.dismiss(this.location);
    this.fence.admit(`${this.location}/_catalog`);
    this.fence.admit(location);
    this.catalog = new CatalogExtract(this.environment, () => narrow(whole));
  }

  override get onlyReads(): boolean {
    return !this.writable || this.servesOneTable;
  }

  override locate(written: string): never {
    throw new SiltError(
      'PATH_NOT_SERVED',
      `The explorer reaches tables by name only, not the path ${written}. Use silt sql for files and paths.`,
    );
  }

  override async newManagedEntry(name: FullName): Promise<TableEntry> {
    if (this.servesOneTable) throw oneTableOnly();
    return super.newManagedEntry(name);
  }

  override locationOf(entry: TableEntry): string {
    const location = entry.managed ? super.locationOf(entry) : super.locate(entry.location);
    if (!this.servesOneTable) this.fence.admit(location);
    return location;
  }
}
