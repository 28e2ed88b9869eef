import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { describeName } from '../sql/describe.js';
import { nameText } from '../sql/quote.js';
import { suggestion } from '../sql/suggest.js';
import type { TableName } from '../sql/syntax.js';
import { toUrl } from '../storage/location.js';
import type { CatalogEntry, NamespaceEntry, TableEntry, ViewEntry } from './catalog-store.js';
import type { AttachedTable, UnityCatalog } from './unity/unity-catalog.js';
import { assertValidName, childrenOf, keyOf, notFound } from './warehouse.js';
import type { FullName, Warehouse } from './warehouse.js';

/** A Delta table, as found by name or by path. */
export interface LocatedTable {
  readonly kind: 'table';
  readonly log: DeltaLog;
  /** Absent for a table given by path. */
  readonly name?: FullName;
  readonly managed: boolean;
  /** The location as users see it. */
  readonly url: string;
}

function urlOf(written: string, location: string): string {
  return /^dbfs:/i.test(written) ? written : toUrl(location);
}

/** For a name such as `sales.csv`, which was probably meant as a file. */
function fileAdvice(parts: readonly string[]): string {
  const format = /\.(csv|json|parquet)l?$/i.exec(parts.join('.'))?.[1]?.toLowerCase();
  return format ? ` To read a file, write ${format}.${nameText(parts.join('.'))}.` : '';
}

/** Looks names up from within one catalog and schema. */
export class Names {
  constructor(
    readonly warehouse: Warehouse,
    readonly namespace: readonly string[],
    readonly temporaryViews: ReadonlyMap<string, ViewEntry> = new Map(),
  ) {}

  /** The names that a view's query sees. A stored view outlives the session, and so its temporary views. */
  within({ namespace }: ViewEntry, isTemporary: boolean): Names {
    return new Names(this.warehouse, namespace, isTemporary ? this.temporaryViews : undefined);
  }

  /** Fills in the leading parts of a table's name, or with `length` 2, a schema's. */
  qualify(parts: readonly string[], length = 3): FullName {
    if (parts.length > length)
      throw new SiltError(
        'IDENTIFIER_TOO_MANY_NAME_PARTS',
        `${describeName(parts)} has more than ${length} parts.`,
      );
    const name = [
      ...this.namespace.slice(0, length - parts.length),
      ...parts.map((part) => part.toLowerCase()),
    ];
    if (name.some((part) => part.includes('.')))
      throw notFound(name, fileAdvice(parts) || ' For a path, write delta.`path`.');
    return name;
  }

  /** The path in a name such as parquet.`/data/x`, if it has that form and no schema has that name. */
  async pathIn({ parts }: TableName, ...formats: string[]): Promise<string | undefined> {
    const [format, path] = parts;
    if (parts.length !== 2 || !formats.includes(format!.toLowerCase())) return undefined;
    const isSchema =
      !/[./:\\]/.test(path!) &&
      (await this.warehouse.catalog.read()).has(keyOf(this.qualify([format!], 2)));
    return isSchema ? undefined : path;
  }

  /** The attached server that answers for a name. The warehouse's own catalogs come first. */
  async holderOf([catalog]: FullName): Promise<UnityCatalog | undefined> {
    const { warehouse } = this;
    return warehouse.attached &&
      catalog !== undefined &&
      !(await warehouse.catalog.read()).has(catalog)
      ? warehouse.attached()
      : undefined;
  }

  async has(name: FullName): Promise<boolean> {
    return (
      (await this.holderOf(name))?.has(name) ??
      (await this.warehouse.catalog.read()).has(keyOf(name))
    );
  }

  async assertExists(name: FullName): Promise<void> {
    if (name.length === 0 || (await this.has(name))) return;
    await this.assertExists(name.slice(0, -1));
    throw notFound(name);
  }

  /** The names directly below a catalog or schema, or the catalogs, in order. */
  async children(parent: FullName): Promise<[string, CatalogEntry][]> {
    const own = childrenOf(await this.warehouse.catalog.read(), parent);
    const holder = await (parent.length === 0
      ? this.warehouse.attached?.()
      : this.holderOf(parent));
    return holder
      ? [...new Map([...(await holder.children(parent)), ...own])].sort(([a], [b]) =>
          a < b ? -1 : 1,
        )
      : own;
  }

  /** The attached server in which a name is to be made or dropped, if any. */
  private async writableHolderOf(name: FullName): Promise<UnityCatalog | undefined> {
    const holder = await this.holderOf(name);
    if (holder && this.warehouse.onlyReads)
      throw new SiltError(
        'READ_ONLY',
        `${describeName(name)} cannot be changed, as the warehouse is open only for reading.`,
      );
    return holder;
  }

  /** Gives false if the name is taken. A new catalog is always the warehouse's. */
  async addNamespace(name: FullName, entry: NamespaceEntry): Promise<boolean> {
    if (entry.kind === 'catalog') return !(await this.has(name)) && this.warehouse.add(name, entry);
    const holder = await this.writableHolderOf(name);
    if (!holder) return this.warehouse.add(name, entry);
    assertValidName(name);
    await this.assertExists(name.slice(0, 1));
    return holder.addSchema(name, entry);
  }

  /** Names a table that has been written. Gives false if the name is taken. */
  async addTable(job: Job, name: FullName, entry: TableEntry): Promise<boolean> {
    const holder = await this.writableHolderOf(name);
    if (!holder) return this.warehouse.add(name, entry);
    const { log } = this.fromEntry(name, entry);
    return holder.addTable(name, log.location, (await log.latest(job)).table);
  }

  /** Gives false if there is no such name. */
  async drop(name: FullName, cascade = false): Promise<boolean> {
    return ((await this.writableHolderOf(name)) ?? this.warehouse).drop(name, cascade);
  }

  atPath(written: string): LocatedTable {
    const location = this.warehouse.locate(written);
    return {
      kind: 'table',
      log: this.warehouse.logAt(location),
      managed: false,
      url: urlOf(written, location),
    };
  }

  fromEntry(name: FullName, entry: AttachedTable): LocatedTable {
    const location = this.warehouse.locationOf(entry);
    return {
      kind: 'table',
      log: this.warehouse.logAt(location, entry.owner),
      name,
      managed: entry.managed || entry.owner !== undefined,
      url: urlOf(entry.location, location),
    };
  }

  async find(reference: TableName): Promise<LocatedTable | ViewEntry | undefined> {
    const path = await this.pathIn(reference, 'delta');
    if (path !== undefined) return this.atPath(path);
    const name = this.qualify(reference.parts);
    const holder = await this.holderOf(name);
    const entry = holder
      ? await holder.open(name)
      : (await this.warehouse.catalog.read()).get(keyOf(name));
    if (entry?.kind === 'table') return this.fromEntry(name, entry);
    return entry?.kind === 'view' ? entry : undefined;
  }

  async require(reference: TableName): Promise<LocatedTable | ViewEntry> {
    const found = await this.find(reference);
    if (found) return found;
    const name = this.qualify(reference.parts);
    const siblings = (await this.children(name.slice(0, 2))).map(([sibling]) => sibling);
    const advice = suggestion(name[2]!, siblings) || fileAdvice(reference.parts);
    throw Object.assign(notFound(name, advice), { offset: reference.at });
  }

  /** It hides a table of the same name. */
  temporaryView({ parts }: TableName): ViewEntry | undefined {
    return parts.length === 1 ? this.temporaryViews.get(parts[0]!.toLowerCase()) : undefined;
  }

  async table(reference: TableName): Promise<LocatedTable> {
    const found = this.temporaryView(reference) ?? (await this.require(reference));
    if (found.kind === 'table') return found;
    throw new SiltError(
      'EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE',
      `${describeName(reference.parts)} is a view, and this needs a table.`,
      { at: reference.at },
    );
  }
}
