import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { LoggedSource } from '../log/sources.js';
import { lineageOf } from '../operations/lineage.js';
import type {
  LineageDirection,
  LineageEdge,
  LineageScope,
  LineageTable,
} from '../operations/lineage.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { isOnWebServer, toLocation, toUrl } from '../storage/location.js';
import type { Warehouse } from './warehouse.js';

const OUT_OF_REACH = /_(NOT_FOUND|ACCESS_DENIED|NOT_SERVED|BLOCKED)$|^DELTA_UNSUPPORTED/;

/** A warehouse's tables and those that they read, with one object for each. */
class WarehouseScope implements LineageScope {
  private readonly tables = new Map<string, Promise<LineageTable | undefined>>();
  private readonly sources = new Map<string, LineageTable | undefined>();

  constructor(
    private readonly job: Job,
    private readonly warehouse: Warehouse,
    /** By location. */
    private readonly names: ReadonlyMap<string, string>,
  ) {}

  async open(log: DeltaLog): Promise<LineageTable> {
    const { id } = (await log.latest(this.job)).table.metadata;
    const table = { log, id, label: this.names.get(log.location) ?? toUrl(log.location) };
    this.tables.set(log.location, Promise.resolve(table));
    return table;
  }

  private at(location: string): Promise<LineageTable | undefined> {
    const table = this.tables.get(location) ?? this.reach(location);
    this.tables.set(location, table);
    return table;
  }

  /** A table that is gone, or that the caller may not read by its path, is where the trail ends. */
  private async reach(location: string): Promise<LineageTable | undefined> {
    const { warehouse, names } = this;
    try {
      // A path from a log is allowed only where a path in SQL would be.
      return await this.open(
        warehouse.logAt(names.has(location) ? location : warehouse.locate(location)),
      );
    } catch (error) {
      if (error instanceof SiltError && OUT_OF_REACH.test(error.code)) return undefined;
      throw error;
    }
  }

  async all(): Promise<LineageTable[]> {
    const tables = await mapConcurrently([...this.names.keys()], PARALLEL_REQUESTS, (location) =>
      this.at(location),
    );
    return tables.filter((table) => table !== undefined);
  }

  /** The id tells a table from a later one in its place, and finds it in a warehouse that was moved or copied. */
  async find({ id, location: url }: LoggedSource): Promise<LineageTable | undefined> {
    const key = `${id} ${url}`;
    if (this.sources.has(key)) return this.sources.get(key);
    const location = toLocation(url);
    const inPlace = async (): Promise<LineageTable | undefined> => {
      const table = await this.at(location);
      return table?.id === id ? table : undefined;
    };
    const found =
      (this.names.has(location) ? await inPlace() : undefined) ??
      (await this.all()).find((table) => table.id === id) ??
      // A log is no reason to call on a web server that the user never named.
      (isOnWebServer(location) ? undefined : await inPlace());
    this.sources.set(key, found);
    return found;
  }
}

export async function describeLineage(
  job: Job,
  warehouse: Warehouse,
  log: DeltaLog,
  only?: LineageDirection,
): Promise<LineageEdge[]> {
  const names = [...(await warehouse.catalog.read())].flatMap(([name, entry]) =>
    entry.kind === 'table' ? [[warehouse.locationOf(entry), name] as const] : [],
  );
  const scope = new WarehouseScope(job, warehouse, new Map(names));
  return lineageOf(job, scope, await scope.open(log), only);
}
