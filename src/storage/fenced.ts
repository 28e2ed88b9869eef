import { SiltError } from '../errors.js';
import { isInside, parentOf } from './location.js';
import type {
  ByteRange,
  Entry,
  ListOptions,
  PlacedFile,
  PlaceOptions,
  PutOptions,
  Storage,
  StoredFile,
} from './storage.js';

/** A shallow clone's log names such files in another table's folder. */
const TABLE_DATA = /(\.parquet|\/deletion_vector_[^/]*\.bin)$/;

/** A storage that reaches only the folders admitted to it, and may refuse every change. */
export class FencedStorage implements Storage {
  readonly cacheSize?: number;
  private readonly folders = new Set<string>();

  constructor(
    private readonly inner: Storage,
    private readonly writable: boolean,
  ) {
    this.cacheSize = inner.cacheSize;
  }

  admit(folder: string): void {
    this.folders.add(folder);
  }

  dismiss(folder: string): void {
    this.folders.delete(folder);
  }

  private reach(location: string): string {
    if (!location.split(/[/\\]/).includes('..'))
      for (let folder: string | undefined = location; folder; folder = parentOf(folder))
        if (this.folders.has(folder)) return location;
    throw new SiltError(
      'STORAGE_ACCESS_DENIED',
      `${location} is outside the tables that are being served.`,
    );
  }

  /** A new table looks in each folder above it for a log, since that table's VACUUM would delete it. */
  private isEnclosingLog(folder: string): boolean {
    return (
      folder.endsWith('/_delta_log') &&
      [...this.folders].some((admitted) => isInside(admitted, parentOf(folder)!))
    );
  }

  private read(location: string): string {
    return TABLE_DATA.test(location) ? location : this.reach(location);
  }

  private change(location: string): string {
    if (this.writable) return this.reach(location);
    throw new SiltError('READ_ONLY', `${location} is served read-only.`);
  }

  async list(folder: string, options?: ListOptions): Promise<Entry[]> {
    return this.inner.list(this.isEnclosingLog(folder) ? folder : this.reach(folder), options);
  }

  async head(location: string): Promise<StoredFile | undefined> {
    return this.inner.head(this.read(location));
  }

  async get(location: string, range?: ByteRange): Promise<Buffer | undefined> {
    return this.inner.get(this.read(location), range);
  }

  async putIfAbsent(
    location: string,
    bytes: Uint8Array,
    options?: PutOptions,
  ): Promise<StoredFile | undefined> {
    return this.inner.putIfAbsent(this.change(location), bytes, options);
  }

  async put(location: string, bytes: Uint8Array, options?: PlaceOptions): Promise<PlacedFile> {
    return this.inner.put(this.change(location), bytes, options);
  }

  async createStagingFolder(destination: string): Promise<string> {
    return this.inner.createStagingFolder(this.change(destination));
  }

  async upload(localPath: string, location: string, options?: PlaceOptions): Promise<PlacedFile> {
    return this.inner.upload(localPath, this.change(location), options);
  }

  async delete(locations: readonly string[]): Promise<void> {
    return this.inner.delete(locations.map((location) => this.change(location)));
  }

  async deleteFolderIfEmpty(folder: string): Promise<boolean> {
    return this.inner.deleteFolderIfEmpty(this.change(folder));
  }

  async deleteFolder(folder: string): Promise<void> {
    return this.inner.deleteFolder(this.change(folder));
  }
}
