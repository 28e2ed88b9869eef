import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { describeName } from '../sql/describe.js';
import { suggestion } from '../sql/suggest.js';
import type { TableName } from '../sql/syntax.js';
import { toUrl } from '../storage/location.js';
import type { TableEntry, ViewEntry } from './catalog-store.js';
import { childrenOf, keyOf, notFound } from './warehouse.js';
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

/** Looks names up from within one catalog and schema. */
export class Names {
  constructor(
    readonly warehouse: Warehouse,
    readonly namespace: readonly string[],
  ) {}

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
      throw notFound(name, ' For a path, write delta.`path`.');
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

  atPath(written: string): LocatedTable {
    const location = this.warehouse.locate(written);
    return {
      kind: 'table',
      log: this.warehouse.logAt(location),
      managed: false,
      url: urlOf(written, location),
    };
  }

  fromEntry(name: FullName, entry: TableEntry): LocatedTable {
    const location = this.warehouse.locationOf(entry);
    return {
      kind: 'table',
      log: this.warehouse.logAt(location),
      name,
      managed: entry.managed,
      url: urlOf(entry.location, location),
    };
  }

  async find(reference: TableName): Promise<LocatedTable | ViewEntry | undefined> {
    const path = await this.pathIn(reference, 'delta');
    if (path !== undefined) return this.atPath(path);
    const name = this.qualify(reference.parts);
    const entry = (await this.warehouse.catalog.read()).get(keyOf(name));
    if (entry?.kind === 'table') return this.fromEntry(name, entry);
    return entry?.kind === 'view' ? entry : undefined;
  }

  async require(reference: TableName): Promise<LocatedTable | ViewEntry> {
    const found = await this.find(reference);
    if (found) return found;
    const name = this.qualify(reference.parts);
    const siblings = childrenOf(await this.warehouse.catalog.read(), name.slice(0, 2)).map(
      ([sibling]) => sibling,
    );
    throw Object.assign(notFound(name, suggestion(name[2]!, siblings)), { offset: reference.at });
  }

  async table(reference: TableName): Promise<LocatedTable> {
    const found = await this.require(reference);
    if (found.kind === 'table') return found;
    throw new SiltError(
      'EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE',
      `${describeName(reference.parts)} is a view, and this needs a table.`,
      { at: reference.at },
    );
  }
}
