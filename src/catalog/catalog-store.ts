import { SiltError } from '../errors.js';
import { versionPrefix } from '../log/file-names.js';
import type { Entry, Environment, Storage, StoredFile } from '../storage/storage.js';

const FORMAT_VERSION = 1;
const REVISIONS_KEPT = 64;

export interface TableEntry {
  readonly kind: 'table';
  readonly managed: boolean;
  /** Relative to the warehouse if managed, so that the warehouse can move. */
  readonly location: string;
  /** A unique mark, there until the table is known to have its schema's publishing mode. */
  readonly unsettled?: string;
}

export interface ViewEntry {
  readonly kind: 'view';
  readonly query: string;
  /** The catalog and schema in which the query's names are looked up. */
  readonly namespace: readonly string[];
  /** The columns to take from the query, which may have gained others since. */
  readonly queryColumns?: readonly string[];
  /** New names for those columns. */
  readonly columns?: readonly string[];
  readonly comment?: string;
}

export interface NamespaceEntry {
  readonly kind: 'catalog' | 'schema';
  readonly comment?: string;
  readonly properties?: Readonly<Record<string, string>>;
  /** Whether a schema's tables hold their commits back from other engines. */
  readonly isPaused?: boolean;
  /** The tables that were dropped during the pause, which other engines still read. */
  readonly dropped?: readonly TableEntry[];
}

export type CatalogEntry = TableEntry | ViewEntry | NamespaceEntry;

/** By full name in lower case, with dots between the parts. */
export type CatalogEntries = ReadonlyMap<string, CatalogEntry>;

interface Revision {
  readonly number: number;
  readonly etag?: string;
  readonly entries: CatalogEntries;
}

/** The catalog as numbered JSON documents. Whoever creates the next number has made the change. */
export class CatalogStore {
  private known: Revision;
  private readonly storage: Storage;

  constructor(
    private readonly environment: Environment,
    private readonly folder: string,
    private readonly initial: CatalogEntries,
    /** Runs on every change, and may add to it or refuse it. */
    private readonly complete: (before: CatalogEntries, entries: Map<string, CatalogEntry>) => void,
  ) {
    this.storage = environment.storage;
    this.known = { number: 0, entries: initial };
  }

  /** What the last `read` or `update` saw. It makes no request. */
  get lastRead(): CatalogEntries {
    return this.known.entries;
  }

  private locationOf(number: number): string {
    return `${this.folder}/${versionPrefix(number)}.json`;
  }

  private async revisionsFrom(number: number): Promise<Entry[]> {
    const entries = await this.storage.list(this.folder, { startAfter: versionPrefix(number) });
    return entries.filter(({ name }) => /^\d{20}\.json$/.test(name));
  }

  private async latest(): Promise<Revision> {
    const file =
      (await this.revisionsFrom(this.known.number)).at(-1) ??
      (this.known.number > 0 ? (await this.revisionsFrom(0)).at(-1) : undefined);
    if (!file) return (this.known = { number: 0, entries: this.initial });
    const number = parseInt(file.name, 10);
    if (number === this.known.number && file.etag === this.known.etag) return this.known;
    const bytes = await this.storage.get(file.location);
    if (!bytes) return this.latest();
    return (this.known = {
      number,
      etag: file.etag,
      entries: parseRevision(bytes.toString(), file.location),
    });
  }

  async read(): Promise<CatalogEntries> {
    return (await this.latest()).entries;
  }

  /** Applies a change atomically. `change` runs again if another process got in first. */
  async update<T>(change: (entries: Map<string, CatalogEntry>) => T): Promise<T> {
    for (;;) {
      const base = await this.latest();
      const entries = new Map(base.entries);
      const result = change(entries);
      if (
        entries.size === base.entries.size &&
        [...entries].every(([name, entry]) => base.entries.get(name) === entry)
      )
        return result;
      this.complete(base.entries, entries);
      const number = base.number + 1;
      const written = await this.write(number, entries);
      // After a long stall the number may be free only because that revision has expired.
      if (!written || (await this.revisionsFrom(number + REVISIONS_KEPT)).length > 0) continue;
      this.known = { number, etag: written.etag, entries };
      if (number > REVISIONS_KEPT)
        await this.storage.delete([this.locationOf(number - REVISIONS_KEPT)]);
      return result;
    }
  }

  /** Undefined if another process has the number. A put that was refused may have met its own first try. */
  private async write(number: number, entries: CatalogEntries): Promise<StoredFile | undefined> {
    const { storage } = this;
    const location = this.locationOf(number);
    const listed = [...entries].map(([name, entry]) => ({ name, ...entry }));
    const bytes = Buffer.from(
      JSON.stringify({
        formatVersion: FORMAT_VERSION,
        id: this.environment.uuid(),
        entries: listed,
      }),
    );
    return (
      (await storage.putIfAbsent(location, bytes)) ??
      ((await storage.get(location))?.equals(bytes) ? storage.head(location) : undefined)
    );
  }
}

function parseRevision(text: string, location: string): CatalogEntries {
  let document: { formatVersion: number; entries: (CatalogEntry & { name: string })[] };
  try {
    document = JSON.parse(text);
  } catch (cause) {
    throw new SiltError(
      'CATALOG_DAMAGED',
      `The catalog file ${location} is not valid JSON. Move it away to fall back to the one before.`,
      { cause },
    );
  }
  if (document.formatVersion !== FORMAT_VERSION) {
    throw new SiltError(
      'CATALOG_FORMAT_UNSUPPORTED',
      `The catalog at ${location} has format ${document.formatVersion}, but this Silt reads format ${FORMAT_VERSION}. Upgrade Silt.`,
    );
  }
  return new Map(document.entries.map(({ name, ...entry }) => [name, entry]));
}
