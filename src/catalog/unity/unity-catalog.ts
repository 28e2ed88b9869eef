import { hasCode, messageOf, SiltError } from '../../errors.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { describeName } from '../../sql/describe.js';
import { toLocation, toUrl } from '../../storage/location.js';
import type { Environment } from '../../storage/storage.js';
import type { CatalogEntry, NamespaceEntry, TableEntry, ViewEntry } from '../catalog-store.js';
import type { CommitOwner, FullName } from '../warehouse.js';
import { UnityClient } from './client.js';
import { ReadOnlyCommitStore, UnityCommitStore } from './commits.js';
import { VendedCredentials } from './credentials.js';
import { columnsOf } from './definitions.js';

/** A catalog, schema or table as the server describes it. */
interface Info {
  readonly name: string;
  readonly comment?: string | null;
  readonly properties?: Readonly<Record<string, string>> | null;
  readonly table_id?: string;
  readonly table_type?: string;
  readonly data_source_format?: string | null;
  readonly storage_location?: string | null;
  readonly view_definition?: string | null;
  readonly columns?: readonly { readonly name: string; readonly mask?: unknown }[] | null;
  readonly row_filter?: unknown;
}

interface Found {
  /** As the server spells it. */
  readonly name: readonly string[];
  readonly info: Info;
}

export interface AttachedTable extends TableEntry {
  readonly owner?: CommitOwner;
}

const COLLECTIONS = ['catalogs', 'schemas', 'tables'];

function pathOf(name: readonly string[]): string {
  return `${COLLECTIONS[name.length - 1]}/${name.map(encodeURIComponent).join('.')}`;
}

function parentFields([catalog, schema]: readonly string[]): Record<string, string> {
  return { ...(catalog && { catalog_name: catalog }), ...(schema && { schema_name: schema }) };
}

function entryOf(name: FullName, info: Info): CatalogEntry {
  const comment = info.comment ?? undefined;
  if (name.length < 3) return { kind: name.length === 1 ? 'catalog' : 'schema', comment };
  if (info.table_type === 'VIEW')
    return {
      kind: 'view',
      query: info.view_definition ?? '',
      namespace: name.slice(0, 2),
      columns: info.columns?.length ? info.columns.map((column) => column.name) : undefined,
      comment,
    };
  // In an entry, `managed` would mean that the warehouse holds the files.
  return { kind: 'table', managed: false, location: info.storage_location ?? '' };
}

function assertReadable({ name, info }: Found): void {
  const { data_source_format: format, storage_location: location } = info;
  if (format !== 'DELTA' || !location || /^dbfs:/i.test(location))
    throw new SiltError(
      'DELTA_MISSING_DELTA_TABLE',
      `${describeName(name)} is not a Delta table on storage that Silt can reach: its format is ${format ?? info.table_type} and its location ${location || 'not given'}.`,
    );
  // Its files hold the rows and values that these hide.
  if (info.row_filter ?? info.columns?.some(({ mask }) => mask))
    throw new SiltError(
      'UNSUPPORTED_FEATURE.TABLE_OPERATION',
      `${describeName(name)} has a row filter or a column mask, which Silt cannot apply. Query it on Databricks.`,
    );
}

/** The catalogs of one Unity Catalog server. Nothing is cached, so each statement sees it as it is. */
export class UnityCatalog {
  private readonly client: UnityClient;
  private readonly credentials: VendedCredentials;

  constructor(
    url: URL,
    token: string | undefined,
    private readonly environment: Environment,
  ) {
    this.client = new UnityClient(url, token, environment);
    this.credentials = new VendedCredentials(this.client, environment);
  }

  private list(parent: readonly string[]): Promise<Info[]> {
    return this.client.list(COLLECTIONS[parent.length]!, parentFields(parent));
  }

  /** Names ignore case in SQL, but not on the open-source server. */
  private async find(name: FullName): Promise<Found | undefined> {
    const exact = await this.client.get<Info>(pathOf(name));
    if (exact) return { name, info: exact };
    const parent = await this.spelling(name.slice(0, -1));
    const info =
      parent && (await this.list(parent)).find((other) => other.name.toLowerCase() === name.at(-1));
    return info && { name: [...parent, info.name], info };
  }

  private async spelling(name: FullName): Promise<readonly string[] | undefined> {
    return name.length === 0 ? name : (await this.find(name))?.name;
  }

  async has(name: FullName): Promise<boolean> {
    return (await this.find(name)) !== undefined;
  }

  async children(parent: FullName): Promise<[string, CatalogEntry][]> {
    const spelled = await this.spelling(parent);
    return (spelled ? await this.list(spelled) : []).map((info) => [
      info.name.toLowerCase(),
      entryOf([...parent, info.name], info),
    ]);
  }

  /** A table, with storage made ready to reach it, or a view. */
  async open(fullName: FullName): Promise<AttachedTable | ViewEntry | undefined> {
    const found = await this.find(fullName);
    if (!found) return undefined;
    const { name, info } = found;
    const entry = entryOf(fullName, info) as TableEntry | ViewEntry;
    if (entry.kind === 'view') return entry;
    assertReadable(found);
    const table = { name, id: info.table_id!, location: toLocation(entry.location) };
    this.credentials.forTable(table.location, table.id);
    if (info.table_type === 'EXTERNAL') return entry;
    const takesCommits = info.properties?.['delta.feature.catalogManaged'] === 'supported';
    const commits = takesCommits
      ? new UnityCommitStore(this.client, this.environment, table)
      : new ReadOnlyCommitStore(this.environment.storage, table.location);
    return { ...entry, owner: { key: JSON.stringify([table, takesCommits]), commits } };
  }

  /** Makes storage ready for a table that is about to be written, and then added. */
  prepareTable(name: FullName, location: string | undefined): void {
    if (location !== undefined) return this.credentials.forNewTable(location);
    throw new SiltError(
      'UNSUPPORTED_FEATURE.TABLE_OPERATION',
      `In Unity Catalog, Silt creates only external tables. Give ${describeName(name)} a LOCATION.`,
    );
  }

  /** Gives false if the name is taken. */
  private async add(name: FullName, members: object): Promise<boolean> {
    if (await this.has(name)) return false;
    const parent = (await this.spelling(name.slice(0, -1))) ?? name.slice(0, -1);
    try {
      await this.client.send('POST', COLLECTIONS[parent.length]!, {
        name: name.at(-1),
        ...parentFields(parent),
        ...members,
      });
      return true;
    } catch (error) {
      if (hasCode(error, 'CATALOG_CONFLICT') && (await this.has(name))) return false;
      throw error;
    }
  }

  addSchema(name: FullName, { comment, properties }: NamespaceEntry): Promise<boolean> {
    return this.add(name, { comment, properties });
  }

  addTable(name: FullName, location: string, table: TableDefinition): Promise<boolean> {
    return this.add(name, {
      table_type: 'EXTERNAL',
      data_source_format: 'DELTA',
      storage_location: toUrl(location),
      columns: columnsOf(table),
      comment: table.metadata.description,
      properties: table.metadata.configuration,
    });
  }

  /** Gives false if there is none. Silt deletes no files: those of a managed table are the server's to delete. */
  async drop(name: FullName, cascade: boolean): Promise<boolean> {
    const found = await this.find(name);
    if (!found) return false;
    if (name.length === 1)
      throw new SiltError(
        'UNSUPPORTED_FEATURE.CATALOG_OPERATION',
        `${describeName(name)} belongs to Unity Catalog, where Silt does not drop catalogs.`,
      );
    try {
      await this.client.send('DELETE', pathOf(found.name) + (cascade ? '?force=true' : ''));
    } catch (error) {
      const isNotEmpty =
        name.length === 2 &&
        hasCode(error, 'CATALOG_REQUEST_REFUSED') &&
        (await this.list(found.name)).length > 0;
      throw isNotEmpty
        ? new SiltError(
            'SCHEMA_NOT_EMPTY',
            `${messageOf(error)} Add CASCADE to drop its tables too.`,
          )
        : error;
    }
    if (found.info.storage_location)
      this.credentials.forget(toLocation(found.info.storage_location));
    return true;
  }
}
