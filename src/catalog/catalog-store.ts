import { SiltError } from '../errors.js';
import type { Storage } from '../storage/storage.js';

const FORMAT_VERSION = 1;
const VERSIONS_KEPT = 64;

export interface TableEntry {
  readonly kind: 'table';
  readonly managed: boolean;
  /** Relative to the warehouse if managed, so that the warehouse can move. */
  readonly location: string;
}

export interface ViewEntry {
  readonly kind: 'view';
  readonly query: string;
  /** The catalog and schema in which the query's names are looked up. */
  readonly namespace: readonly string[];
  readonly columns?: readonly string[];
  readonly comment?: string;
}

export interface NamespaceEntry {
  readonly kind: 'catalog' | 'schema';
  readonly comment?: string;
  readonly properties?: Readonly<Record<string, string>>;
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

  constructor(
    private readonly storage: Storage,
    private readonly folder: string,
    private readonly initial: CatalogEntries,
  ) {
    this.known = { number: 0, entries: initial };
  }

  private locationOf(number: number): string {
    return `${this.folder}/${String(number).padStart(20, '0')}.json`;
  }

  private async latest(): Promise<Revision> {
    const revisions = async (from: number): ReturnType<Storage['list']> =>
      (await this.storage.list(this.folder, { startAfter: String(from).padStart(20, '0') })).filter(
        ({ name }) => /^\d{20}\.json$/.test(name),
      );
    const file =
      (await revisions(this.known.number)).at(-1) ??
      (this.known.number > 0 ? (await revisions(0)).at(-1) : undefined);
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
      const number = base.number + 1;
      const text = JSON.stringify({
        formatVersion: FORMAT_VERSION,
        entries: [...entries].map(([name, entry]) => ({ name, ...entry })),
      });
      const written = await this.storage.putIfAbsent(this.locationOf(number), Buffer.from(text));
      // After a long stall the number may be free only because that revision has expired.
      if (!written || (await this.storage.head(this.locationOf(number + VERSIONS_KEPT)))) continue;
      if (number > VERSIONS_KEPT)
        await this.storage.delete([this.locationOf(number - VERSIONS_KEPT)]);
      return result;
    }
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
      'CATALOG_VERSION_UNSUPPORTED',
      `The catalog at ${location} has format ${document.formatVersion}, but this Silt reads format ${FORMAT_VERSION}. Upgrade Silt.`,
    );
  }
  return new Map(document.entries.map(({ name, ...entry }) => [name, entry]));
}
