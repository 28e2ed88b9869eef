import { attachUnity } from '../../catalog/attached.js';
import type { CatalogEntry, TableEntry } from '../../catalog/catalog-store.js';
import { ConfinedWarehouse } from '../../catalog/confined-warehouse.js';
import { Names } from '../../catalog/names.js';
import { DEFAULT_NAMESPACE, keyOf } from '../../catalog/warehouse.js';
import type { FullName } from '../../catalog/warehouse.js';
import { SiltError } from '../../errors.js';
import { FolderCommitStore } from '../../log/commit-store.js';
import { logFolder } from '../../log/file-names.js';
import { latestVersion } from '../../log/segment.js';
import { systemEnvironment } from '../../storage/environment.js';
import { isLocal, isOnWebServer, nameOf, toLocation } from '../../storage/location.js';
import type { Environment } from '../../storage/storage.js';
import type { OpenOptions } from '../options.js';
import { defaultWarehouse } from '../table/opening.js';

export interface ServeOptions extends OpenOptions {
  /** A warehouse's folder, a table's folder, or a table's name. By default, the warehouse. */
  readonly target?: string;
  readonly warehouse?: string;
  readonly write?: boolean;
}

export interface Served {
  readonly warehouse: ConfinedWarehouse;
  /** Set if this table is all that is served. */
  readonly table?: FullName;
}

const leadsTo = (key: string, name: FullName): boolean => `${keyOf(name)}.`.startsWith(`${key}.`);

/** Serves a table that the warehouse's own catalog does not list. */
function serveAlone(warehouse: ConfinedWarehouse, table: FullName, entry: TableEntry): Served {
  const entries = new Map<string, CatalogEntry>([
    [table[0]!, { kind: 'catalog' }],
    [keyOf(table.slice(0, 2)), { kind: 'schema' }],
    [keyOf(table), entry],
  ]);
  warehouse.serveOnly(warehouse.locationOf(entry), () => Promise.resolve(entries));
  return { warehouse, table };
}

/** SQL cannot name a path here, so the table takes the name of its folder. */
function tableAtPath(warehouse: ConfinedWarehouse): Served {
  const { location } = warehouse;
  const name = nameOf(location)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_]/gu, '_');
  return serveAlone(warehouse, [...DEFAULT_NAMESPACE, name], {
    kind: 'table',
    managed: false,
    location,
  });
}

async function tableByName(warehouse: ConfinedWarehouse, written: string): Promise<Served> {
  const names = new Names(warehouse, DEFAULT_NAMESPACE);
  const parts = written.split('.');
  const table = names.qualify(parts);
  const { log } = await names.table({ parts, at: 0 });
  const attached = await (await names.holderOf(table))?.open(table);
  if (attached?.kind === 'table') return serveAlone(warehouse, table, attached);
  warehouse.serveOnly(
    log.location,
    async (catalog) => new Map([...(await catalog.read())].filter(([key]) => leadsTo(key, table))),
  );
  return { warehouse, table };
}

async function holdsTable({ storage }: Environment, location: string): Promise<boolean> {
  if (!isOnWebServer(location)) return (await storage.list(logFolder(location))).length > 0;
  return latestVersion(await new FolderCommitStore(storage, location).list(0)) >= 0;
}

export async function openServed(options: ServeOptions): Promise<Served> {
  const { target, write = false } = options;
  const environment = { ...systemEnvironment(options.storage), ...options.environment };
  const confined = (folder: string): ConfinedWarehouse => {
    const warehouse = new ConfinedWarehouse(environment, toLocation(folder), write);
    warehouse.attached = attachUnity(options.unity, environment);
    return warehouse;
  };
  const usual = options.warehouse ?? defaultWarehouse();
  if (target === undefined) return { warehouse: confined(usual) };
  const location = toLocation(target);
  if (await holdsTable(environment, location)) return tableAtPath(confined(location));
  const exists = (await environment.storage.list(location)).length > 0;
  if (!exists && isLocal(location) && !/[/\\]|^\./.test(target))
    return tableByName(confined(usual), target);
  if (exists || write) return { warehouse: confined(location) };
  throw new SiltError(
    'PATH_NOT_FOUND',
    `There is no warehouse or table at ${target}. Add --write to start a warehouse there.`,
  );
}
