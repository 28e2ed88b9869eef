import path from 'node:path';
import { SiltError } from '../errors.js';
import type { CommitStore } from '../log/commit-store.js';
import { DeltaLog } from '../log/delta-log.js';
import { PublishedCommitStore, readOnlyView } from '../log/published-view.js';
import { describeName } from '../sql/describe.js';
import { toLocation } from '../storage/location.js';
import type { Environment } from '../storage/storage.js';
import { CatalogStore } from './catalog-store.js';
import type { CatalogEntries, CatalogEntry, TableEntry } from './catalog-store.js';
import { locationsPaused, markUnsettled } from './publishing-marks.js';
import type { UnityCatalog } from './unity/unity-catalog.js';

export const DEFAULT_NAMESPACE = ['hive_metastore', 'default'] as const;

const NOT_FOUND = [
  'NO_SUCH_CATALOG_EXCEPTION',
  'SCHEMA_NOT_FOUND',
  'TABLE_OR_VIEW_NOT_FOUND',
] as const;
const ALREADY_EXISTS = [
  'CATALOG_ALREADY_EXISTS',
  'SCHEMA_ALREADY_EXISTS',
  'TABLE_OR_VIEW_ALREADY_EXISTS',
] as const;
const LEVELS = ['catalog', 'schema', 'table or view'];

/** A catalog, schema or table's whole name: one, two or three parts in lower case. */
export type FullName = readonly string[];

export const keyOf = (name: FullName): string => name.join('.');

export function notFound(name: FullName, advice = ''): SiltError {
  return new SiltError(
    NOT_FOUND[name.length - 1]!,
    `There is no ${LEVELS[name.length - 1]} named ${describeName(name)}.${advice}`,
  );
}

export function alreadyExists(name: FullName): SiltError {
  return new SiltError(
    ALREADY_EXISTS[name.length - 1]!,
    `There is already a ${LEVELS[name.length - 1]} named ${describeName(name)}.`,
  );
}

export function assertExists(entries: CatalogEntries, name: FullName): void {
  for (let length = 1; length <= name.length; length++) {
    if (!entries.has(keyOf(name.slice(0, length)))) throw notFound(name.slice(0, length));
  }
}

/** Names become folders, so they are kept to what is safe on every store. */
export function assertValidName(name: FullName): void {
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_-]{0,127}$/u.test(name.at(-1)!)) return;
  throw new SiltError(
    'INVALID_SCHEMA_OR_RELATION_NAME',
    `${describeName(name.slice(-1))} is not a valid name. Use up to 128 letters, digits, underscores and hyphens.`,
  );
}

/** The names directly below a catalog or schema, or the catalogs, in order. */
export function childrenOf(entries: CatalogEntries, parent: FullName): [string, CatalogEntry][] {
  const prefix = parent.map((part) => `${part}.`).join('');
  return [...entries]
    .filter(([key]) => key.startsWith(prefix) && !key.includes('.', prefix.length))
    .map(([key, entry]): [string, CatalogEntry] => [key.slice(prefix.length), entry])
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A catalog that decides on a table's commits. Its log is never the one that the table's path gives. */
export interface CommitOwner {
  readonly key: string;
  readonly commits: CommitStore;
}

/** A folder that holds a catalog and its managed tables. */
export class Warehouse {
  readonly catalog: CatalogStore;
  /** A server whose catalogs appear beside the warehouse's own. */
  attached?: () => Promise<UnityCatalog>;
  private readonly logs = new Map<string, DeltaLog>();

  constructor(
    readonly environment: Environment,
    readonly location: string,
    /** Whether its tables are read as other engines see them, and never written. */
    private readonly isPublishedView = false,
  ) {
    const initial = new Map<string, CatalogEntry>([
      [DEFAULT_NAMESPACE[0], { kind: 'catalog' }],
      [keyOf(DEFAULT_NAMESPACE), { kind: 'schema' }],
    ]);
    this.catalog = new CatalogStore(
      environment,
      `${location}/_catalog`,
      initial,
      (before, entries) => {
        if (isPublishedView) throw readOnlyView(location);
        markUnsettled(this, before, entries);
      },
    );
  }

  /** If so, it leaves a half-done switch of publishing for others to complete. */
  get onlyReads(): boolean {
    return this.isPublishedView;
  }

  /** The location for a path in SQL. `dbfs:/` is the warehouse's own folder. */
  locate(written: string): string {
    if (!/^dbfs:/i.test(written)) return toLocation(written);
    return this.location + path.posix.join('/', written.slice('dbfs:'.length)).replace(/\/$/, '');
  }

  /** The one log for a location, which keeps its snapshot between statements. */
  logAt(location: string, owner?: CommitOwner): DeltaLog {
    const { environment, isPublishedView } = this;
    const key = owner?.key ?? location;
    const log =
      this.logs.get(key) ??
      new DeltaLog(
        environment,
        location,
        isPublishedView ? new PublishedCommitStore(environment.storage, location) : owner?.commits,
      );
    this.logs.set(key, log);
    return log;
  }

  locationOf(entry: TableEntry): string {
    return entry.managed ? `${this.location}/${entry.location}` : this.locate(entry.location);
  }

  /** An entry for a new managed table, in a folder that nothing else uses. */
  async newManagedEntry([catalog, schema, table]: FullName): Promise<TableEntry> {
    const usual = `${catalog === DEFAULT_NAMESPACE[0] ? '' : `${catalog}.catalog/`}${schema}.db/${table}`;
    const isTaken = (await this.environment.storage.list(`${this.location}/${usual}`)).length > 0;
    return {
      kind: 'table',
      managed: true,
      location: isTaken ? `${usual}.${this.environment.uuid().slice(0, 8)}` : usual,
    };
  }

  /** Adds an entry. Gives false if the name is taken. */
  async add(name: FullName, entry: CatalogEntry): Promise<boolean> {
    assertValidName(name);
    return this.catalog.update((entries) => {
      assertExists(entries, name.slice(0, -1));
      if (entries.has(keyOf(name))) return false;
      entries.set(keyOf(name), entry);
      if (entry.kind === 'catalog') entries.set(keyOf([...name, 'default']), { kind: 'schema' });
      return true;
    });
  }

  /** Removes an entry and, with `cascade`, all below it. Gives false if there is none. */
  async drop(name: FullName, cascade = false): Promise<boolean> {
    const key = keyOf(name);
    if (key === DEFAULT_NAMESPACE[0] || key === keyOf(DEFAULT_NAMESPACE))
      throw new SiltError(
        'UNSUPPORTED_FEATURE.DROP_DATABASE',
        `${key} cannot be dropped, since every session starts there. Drop its tables instead.`,
      );
    const dropped = await this.catalog.update((entries) => {
      const doomed = [...entries].filter(([other]) => other === key || other.startsWith(`${key}.`));
      const held = doomed.find(
        ([other, { kind }]) => other !== key && !(kind === 'schema' && other.endsWith('.default')),
      );
      if (held && !cascade)
        throw new SiltError(
          'SCHEMA_NOT_EMPTY',
          `${key} still holds ${held[0]}. Add CASCADE to drop that too.`,
        );
      // Other engines go on reading a paused table, so the resume deletes it.
      const paused = locationsPaused(this, entries);
      const folders = doomed.flatMap(([, entry]) =>
        entry.kind === 'table' && entry.managed ? this.locationOf(entry) : [],
      );
      for (const [other] of doomed) entries.delete(other);
      return doomed.length > 0 ? folders.filter((folder) => !paused.has(folder)) : undefined;
    });
    for (const folder of dropped ?? []) await this.environment.storage.deleteFolder(folder);
    return dropped !== undefined;
  }
}
