import { isOnWebServer, listsFromName } from '../storage/location.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import { commitLocation, logFolder, parseLogFileName, versionPrefix } from './file-names.js';
import { guessListing, probeCommits } from './unlisted-log.js';

export interface CommitFile extends StoredFile {
  readonly version: number;
}

export interface LogListing {
  /** In order of version. */
  readonly commits: readonly CommitFile[];
  /** Checkpoints, checksums and whatever else lies in the log's folder. */
  readonly others: readonly StoredFile[];
}

/** Decides which commits exist, and who wins each version. */
export interface CommitStore {
  list(fromVersion: number): Promise<LogListing>;
  find(version: number): Promise<CommitFile | undefined>;
  /** The commit of `version`, unless it is gone, and up to `most` that follow it with no gap. */
  since(version: number, most: number): Promise<CommitFile[]>;
  /** Undefined if another writer has the version. A failure may or may not have committed. */
  commit(version: number, content: Uint8Array): Promise<CommitFile | undefined>;
}

/** Commits as the files of `_delta_log`, where every engine finds them. */
export class FolderCommitStore implements CommitStore {
  constructor(
    private readonly storage: Storage,
    private readonly table: string,
  ) {}

  async list(fromVersion: number): Promise<LogListing> {
    if (isOnWebServer(this.table)) return guessListing(this.storage, this.table, this, fromVersion);
    const commits: CommitFile[] = [];
    const others: StoredFile[] = [];
    for (const entry of await this.storage.list(logFolder(this.table), {
      startAfter: versionPrefix(fromVersion),
    })) {
      const name = parseLogFileName(entry.name);
      if (name?.kind === 'commit') commits.push({ ...entry, version: name.version });
      else if (!entry.isFolder) others.push(entry);
    }
    return { commits, others };
  }

  async since(version: number, most: number): Promise<CommitFile[]> {
    if (listsFromName(this.table)) {
      const { commits } = await this.list(version);
      return commits
        .slice(0, most + 1)
        .filter((commit, index) => commit.version === version + index);
    }
    const newer = await probeCommits(this, version + 1, 1, most);
    // Asked last: clean-up deletes oldest first, so if this is still there, none after it is gone.
    const own = await this.find(version);
    return own ? [own, ...newer] : [];
  }

  async find(version: number): Promise<CommitFile | undefined> {
    const file = await this.storage.head(commitLocation(this.table, version));
    return file && { ...file, version };
  }

  async commit(version: number, content: Uint8Array): Promise<CommitFile | undefined> {
    const file = await this.storage.putIfAbsent(commitLocation(this.table, version), content);
    return file && { ...file, version };
  }
}
