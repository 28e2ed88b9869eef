import { hasCode, messageOf, SiltError } from '../../errors.js';
import { FolderCommitStore } from '../../log/commit-store.js';
import type { CommitFile, CommitStore, LogListing } from '../../log/commit-store.js';
import { commitInfoOf, readLogFile } from '../../log/commits.js';
import {
  commitLocation,
  logFolder,
  parseLogFileName,
  versionPrefix,
} from '../../log/file-names.js';
import { parseActions } from '../../protocol/actions.js';
import type { Action, StringMap } from '../../protocol/actions.js';
import { property } from '../../protocol/properties.js';
import { nameOf } from '../../storage/location.js';
import type { Environment } from '../../storage/storage.js';
import { CATALOG_TABLE_ID } from '../../table/catalog-managed.js';
import { notFound } from '../warehouse.js';
import type { FullName } from '../warehouse.js';
import type { UnityClient } from './client.js';
import { definitionUpdates } from './definitions.js';

export interface ManagedTable {
  readonly name: FullName;
  readonly id: string;
  readonly location: string;
}

interface TableState {
  readonly metadata: { readonly 'table-uuid': string; readonly properties: StringMap };
  readonly commits?: readonly {
    readonly version: number;
    readonly 'file-name': string;
    readonly 'file-size': number;
    readonly 'file-modification-timestamp': number;
  }[];
  readonly 'latest-table-version'?: number;
}

/** Delta's protocol forbids maintenance unless the catalog permits it, which this API has no way to do. */
const MAINTENANCE = /^(VACUUM|OPTIMIZE|REORG|FSCK|DROP FEATURE)/;

/** A managed table whose catalog takes no commits from outside. */
export class ReadOnlyCommitStore extends FolderCommitStore {
  assertWritable(): never {
    throw new SiltError(
      'CATALOG_MANAGED_TABLE_READ_ONLY',
      `Unity Catalog manages the table at ${this.table} and takes no commits for it, so Silt only reads it. Enable the catalogManaged feature on it to write.`,
    );
  }
}

/** The commits of a catalog-managed table. The catalog decides who wins a version; the folder holds copies. */
export class UnityCommitStore implements CommitStore {
  private readonly folder: FolderCommitStore;
  private readonly path: string;

  constructor(
    private readonly client: UnityClient,
    private readonly environment: Environment,
    private readonly table: ManagedTable,
  ) {
    const [catalog, schema, name] = table.name.map(encodeURIComponent);
    this.path = `delta/v1/catalogs/${catalog}/schemas/${schema}/tables/${name}`;
    this.folder = new FolderCommitStore(environment.storage, table.location);
  }

  readonly catalog = {
    assertAccepts: (operation: string, actions: readonly Action[]): void => {
      const refuse = (what: string): never => {
        throw new SiltError(
          'DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_OPERATION',
          `${this.table.name.join('.')} is a catalog-managed table, so ${what}.`,
        );
      };
      const [maintenance] = MAINTENANCE.exec(operation) ?? [];
      if (maintenance) refuse(`${maintenance} is left to its catalog`);
      const metadata = actions.find(({ metaData }) => metaData)?.metaData;
      if (!metadata) return;
      if (!property(metadata, 'delta.enableInCommitTimestamps'))
        refuse('delta.enableInCommitTimestamps must stay true');
      if (metadata.configuration[CATALOG_TABLE_ID] !== this.table.id)
        refuse(`${CATALOG_TABLE_ID} must stay ${this.table.id}`);
    },
  };

  /** A ratified version never changes, whether it is read as staged or as published. */
  private etagOf(version: number): string {
    return `${this.table.id} ${version}`;
  }

  private stagedLocation(name: string): string {
    return `${logFolder(this.table.location)}/_staged_commits/${nameOf(name)}`;
  }

  private async state(): Promise<TableState> {
    const state = await this.client.get<TableState>(this.path);
    if (state?.metadata['table-uuid'] === this.table.id) return state;
    throw notFound(this.table.name, ' It was dropped or replaced meanwhile.');
  }

  /** The latest version, and the commits that may not be in the folder yet. */
  private async ratified(): Promise<{ latest: number; staged: CommitFile[] }> {
    const state = await this.state();
    const staged = (state.commits ?? []).map((commit) => ({
      version: commit.version,
      location: this.stagedLocation(commit['file-name']),
      size: commit['file-size'],
      modificationTime: commit['file-modification-timestamp'],
      etag: this.etagOf(commit.version),
      isUnpublished: true,
    }));
    // Version 0 is written to the folder before the catalog knows the table.
    return {
      latest: Math.max(state['latest-table-version'] ?? 0, 0),
      staged: staged.sort((a, b) => a.version - b.version),
    };
  }

  async list(fromVersion: number): Promise<LogListing> {
    // In this order, a commit that is published meanwhile shows in at least one of the two.
    const { latest, staged } = await this.ratified();
    const { commits, others } = await this.folder.list(fromVersion);
    const published = commits.filter(
      ({ version }) => version <= latest && version < (staged[0]?.version ?? Infinity),
    );
    const all = [
      ...published.map((file) => ({ ...file, etag: this.etagOf(file.version) })),
      ...staged.filter(({ version }) => version >= fromVersion),
    ];
    if (fromVersion <= latest && all.at(-1)?.version !== latest)
      throw new SiltError(
        'DELTA_VERSIONS_NOT_CONTIGUOUS',
        `The catalog has version ${latest} of the table at ${this.table.location}, but that commit is missing.`,
      );
    return {
      commits: all,
      others: others.filter(
        ({ location }) => (parseLogFileName(nameOf(location))?.version ?? 0) <= latest,
      ),
    };
  }

  async find(version: number): Promise<CommitFile | undefined> {
    const { latest, staged } = await this.ratified();
    if (version > latest) return undefined;
    const file =
      staged.find((commit) => commit.version === version) ??
      (await this.folder.find(version, 'published'));
    return file && { ...file, etag: this.etagOf(version) };
  }

  async since(version: number, most: number): Promise<CommitFile[]> {
    return (await this.list(version)).commits
      .slice(0, most + 1)
      .filter((commit, index) => commit.version === version + index);
  }

  private async update(...updates: object[]): Promise<void> {
    await this.client.send('POST', this.path, {
      requirements: [{ type: 'assert-table-uuid', uuid: this.table.id }],
      updates,
    });
  }

  /** Copies ratified commits into the folder, in order. What it fails to do is left to the next writer. */
  private async publish(): Promise<boolean> {
    const { storage } = this.environment;
    try {
      const { staged } = await this.ratified();
      for (const { version, location } of staged)
        await storage.putIfAbsent(
          commitLocation(this.table.location, version),
          await readLogFile(storage, location),
        );
      if (staged.length > 0)
        await this.update({
          action: 'set-latest-backfilled-version',
          'latest-published-version': staged.at(-1)!.version,
        });
      return true;
    } catch {
      return false;
    }
  }

  async commit(version: number, content: Uint8Array): Promise<CommitFile | undefined> {
    const name = `${versionPrefix(version)}.${this.environment.uuid()}.json`;
    const file = await this.environment.storage.put(this.stagedLocation(name), content);
    const actions = parseActions(Buffer.from(content), file.location);
    const commit = {
      version,
      timestamp: commitInfoOf(actions)?.inCommitTimestamp ?? this.environment.now(),
      'file-name': name,
      'file-size': file.size,
      'file-modification-timestamp': Math.floor(file.modificationTime),
    };
    const listed = async (): Promise<StringMap> => (await this.state()).metadata.properties;
    try {
      await this.update(
        { action: 'add-commit', commit },
        ...(await definitionUpdates(actions, listed)),
      );
    } catch (error) {
      if (hasCode(error, 'CATALOG_CONFLICT')) return undefined;
      // A catalog takes no more once too many commits are unpublished.
      if (hasCode(error, 'CATALOG_UNAVAILABLE')) await this.publish();
      // The commit loop must know that nothing was written to a table that is gone.
      if (hasCode(error, 'CATALOG_OBJECT_NOT_FOUND', 'TABLE_OR_VIEW_NOT_FOUND'))
        throw new SiltError('CATALOG_REQUEST_REFUSED', messageOf(error));
      throw error;
    }
    return { ...file, version, etag: this.etagOf(version), isUnpublished: !(await this.publish()) };
  }
}
