import { SiltError } from '../errors.js';
import type { Action } from '../protocol/actions.js';
import { isOnWebServer, listsFromName } from '../storage/location.js';
import type { PutOptions, Storage, StoredFile } from '../storage/storage.js';
import {
  commitLocation,
  heldCommitLocation,
  logFolder,
  parseLogFileName,
  versionPrefix,
} from './file-names.js';
import { guessListing, probeCommits } from './unlisted-log.js';

export interface CommitFile extends StoredFile {
  readonly version: number;
  /** Whether it was made during a pause in publishing, and other engines cannot see it yet. */
  readonly isHeld?: boolean;
  /** For one that was held and is now published, the `etag` that it had. */
  readonly heldEtag?: string;
  /** Whether a catalog has ratified it, and it may not be in the folder yet. */
  readonly isUnpublished?: boolean;
}

/** Under which name the writers of a version race for it. The version before it decides. */
export type CommitPlace = 'published' | 'held';

export interface LogListing {
  /** In order of version. */
  readonly commits: readonly CommitFile[];
  /** Checkpoints, checksums and whatever else lies in the log's folder. */
  readonly others: readonly StoredFile[];
}

/** Decides which commits exist, and who wins each version. */
export interface CommitStore {
  list(fromVersion: number): Promise<LogListing>;
  /** With no `place`, it looks in both. */
  find(version: number, place?: CommitPlace): Promise<CommitFile | undefined>;
  /** The commit of `version`, unless it is gone, and up to `most` that follow it with no gap. Held ones may be left out. */
  since(version: number, most: number): Promise<CommitFile[]>;
  /** Undefined if another writer has the version. A failure may or may not have committed. */
  commit(
    version: number,
    content: Uint8Array,
    place?: CommitPlace,
    options?: PutOptions,
  ): Promise<CommitFile | undefined>;
  /** Fails if this store takes no commits. */
  assertWritable?(): void;
  /** Set if a catalog, and not the folder, ratifies commits. */
  readonly catalog?: { assertAccepts(operation: string, actions: readonly Action[]): void };
}

/** Whether a commit that is there now is the one that was seen earlier, published since or not. */
export function isSameCommit(
  now: CommitFile | undefined,
  earlier: CommitFile | undefined,
): boolean {
  return (
    now?.etag === earlier?.etag || (earlier?.isHeld === true && now?.heldEtag === earlier.etag)
  );
}

/** Commits as the files of `_delta_log`, where every engine finds those that are published. */
export class FolderCommitStore implements CommitStore {
  constructor(
    protected readonly storage: Storage,
    protected readonly table: string,
  ) {}

  async list(fromVersion: number): Promise<LogListing> {
    if (isOnWebServer(this.table)) return guessListing(this.storage, this.table, this, fromVersion);
    const published = new Map<number, CommitFile>();
    const held: CommitFile[] = [];
    const others: StoredFile[] = [];
    for (const entry of await this.storage.list(logFolder(this.table), {
      startAfter: versionPrefix(fromVersion),
    })) {
      const name = parseLogFileName(entry.name);
      if (name?.kind === 'commit')
        published.set(name.version, asCommit(entry, name.version, 'published'));
      else if (name?.kind === 'held') held.push(asCommit(entry, name.version, 'held'));
      else if (!entry.isFolder) others.push(entry);
    }
    // Below this, a held file is what another engine's clean-up has left behind.
    const [oldest = 0] = published.keys();
    const waiting: CommitFile[] = [];
    for (const file of held) {
      const copy = published.get(file.version);
      if (copy) published.set(file.version, publishedAs(copy, file));
      (copy || file.version < oldest ? others : waiting).push(file);
    }
    const commits = [...published.values(), ...waiting];
    return {
      commits: waiting.length > 0 ? commits.sort((a, b) => a.version - b.version) : commits,
      others,
    };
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
    const own = await this.find(version, 'published');
    return own ? [own, ...newer] : [];
  }

  async find(version: number, place?: CommitPlace): Promise<CommitFile | undefined> {
    if (!place) return (await this.find(version, 'published')) ?? this.find(version, 'held');
    const file = await this.storage.head(this.locationOf(version, place));
    return file && asCommit(file, version, place);
  }

  async commit(
    version: number,
    content: Uint8Array,
    place: CommitPlace = 'published',
    options?: PutOptions,
  ): Promise<CommitFile | undefined> {
    const file = await this.storage.putIfAbsent(this.locationOf(version, place), content, options);
    return file && asCommit(file, version, place);
  }

  private locationOf(version: number, place: CommitPlace): string {
    return (place === 'held' ? heldCommitLocation : commitLocation)(this.table, version);
  }
}

function asCommit(
  { location, size, modificationTime, etag }: StoredFile,
  version: number,
  place: CommitPlace,
): CommitFile {
  return { location, size, modificationTime, etag, version, isHeld: place === 'held' };
}

/** A published commit keeps the time at which it was made, which an object store cannot give the copy. */
function publishedAs(copy: CommitFile, held: CommitFile): CommitFile {
  if (copy.size === held.size)
    return { ...copy, modificationTime: held.modificationTime, heldEtag: held.etag };
  throw new SiltError(
    'LOG_PUBLISHING_FORKED',
    `Another engine wrote ${copy.location} although publishing was paused, and ${held.location} holds Silt's commit of that version. Move away the other engine's commits from that one on.`,
  );
}
