/**
 * A location is an absolute local path or `scheme://authority/path`, never URL-encoded and with no
 * trailing slash.
 */
export interface StoredFile {
  readonly location: string;
  readonly size: number;
  readonly modificationTime: number;
  /** Differs whenever the file was replaced. */
  readonly etag: string;
}

export interface Entry extends StoredFile {
  /** The path below the listed folder. */
  readonly name: string;
  readonly isFolder: boolean;
}

export interface ListOptions {
  /** Only names that sort after this one. */
  readonly startAfter?: string;
  /** Every file at any depth, in place of one level of files and folders. */
  readonly recursive?: boolean;
  /** Picks out names that are of no use, which a store may leave out if that saves it work. */
  readonly skips?: (name: string) => boolean;
}

export interface ByteRange {
  readonly start: number;
  /** Exclusive. */
  readonly end: number;
}

/** A file that the local disk has flushed, but whose name was taken. Its owner deletes it. */
export interface Draft {
  kept?: { readonly location: string; readonly bytes: Uint8Array };
}

export interface PlaceOptions {
  /**
   * Nobody reads the file until a commit names it. So it need not appear whole, and a store may
   * answer before it is durable, with `flushed`. Such a store must honour `PutOptions.after`.
   */
  readonly isUnread?: boolean;
}

export interface PlacedFile extends StoredFile {
  /** Resolves once the file is durable. Absent if it already is. */
  readonly flushed?: Promise<unknown>;
}

export interface PutOptions {
  /** The file appears only once these flushes, which the same store gave, have succeeded. */
  readonly after?: Promise<unknown>;
  /** Saves writing and flushing the same bytes again, when they are tried under another name. */
  readonly draft?: Draft;
  /** False for a file that may be lost in a power cut, being only a shortcut. */
  readonly flush?: boolean;
  /** The time to give the file. An object store ignores it. */
  readonly modificationTime?: number;
}

export interface Storage {
  /** Bytes of its remote files to keep on the local disk. */
  readonly cacheSize?: number;
  /** Entries in order of name. A missing folder is empty. */
  list(folder: string, options?: ListOptions): Promise<Entry[]>;
  head(location: string): Promise<StoredFile | undefined>;
  /** Undefined if there is no such file. */
  get(location: string, range?: ByteRange): Promise<Buffer | undefined>;
  /** Creates a file atomically and durably. Undefined if the name is taken. */
  putIfAbsent(
    location: string,
    bytes: Uint8Array,
    options?: PutOptions,
  ): Promise<StoredFile | undefined>;
  /** Creates or replaces a file atomically and durably. */
  put(location: string, bytes: Uint8Array, options?: PlaceOptions): Promise<PlacedFile>;
  /** A new local folder in which to build files that `upload` will move below `destination`. */
  createStagingFolder(destination: string): Promise<string>;
  /** Moves a staged file into place, durably. */
  upload(localPath: string, location: string, options?: PlaceOptions): Promise<PlacedFile>;
  /** Deletes files. Missing ones are no error. */
  delete(locations: readonly string[]): Promise<void>;
  /** Gives false if the folder holds anything, or if the store has no folders. */
  deleteFolderIfEmpty(folder: string): Promise<boolean>;
  /** Deletes a folder with all that it holds. */
  deleteFolder(folder: string): Promise<void>;
}

/** The outside world. Tests pass their own, to drive it from a seed. */
export interface Environment {
  readonly storage: Storage;
  /** Milliseconds since the epoch. */
  now(): number;
  /** Uniform in [0, 1). */
  random(): number;
  uuid(): string;
  sleep(milliseconds: number): Promise<void>;
}
