import type { CheckpointPart, PartLayout } from '../engine/checkpoint/part.js';
import {
  checkpointFactsSql,
  decodeAllFiles,
  sumFiles,
  visitFiles,
} from '../engine/checkpoint/read.js';
import type { FileTotals, Positions } from '../engine/checkpoint/read.js';
import { matchKept, positionsOf } from '../engine/file-filter.js';
import type { FileFilter, Matches } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { messageOf, SiltError } from '../errors.js';
import type { AddFile, RemoveFile } from '../protocol/actions.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { localPaths } from '../storage/local-copies.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import type { CheckpointFiles } from './segment.js';

export interface StoredPart {
  readonly file: StoredFile;
  readonly layout: PartLayout;
}

export const UNREADABLE_CHECKPOINT = 'DELTA_CHECKPOINT_UNREADABLE';
/** The failures that come of a file's content or absence, and not of the network, the limits or a filter. */
const DAMAGE = /^(EXECUTION_ERROR|FAILED_READ_FILE|DELTA_FILE_NOT_FOUND|DELTA_MALFORMED_LOG_FILE)/;
const MAX_FILES_BY_POSITION = 500;
const MAX_FILES_REMEMBERED = 10_000;

export async function blamingCheckpoint<T>(
  { files }: CheckpointFiles,
  read: () => Promise<T>,
): Promise<T> {
  try {
    return await read();
  } catch (cause) {
    if (cause instanceof SiltError && !DAMAGE.test(cause.code)) throw cause;
    throw new SiltError(
      UNREADABLE_CHECKPOINT,
      `The checkpoint ${files[0]!.location} cannot be read: ${messageOf(cause)}`,
      { cause },
    );
  }
}

export async function localParts(
  job: Job,
  storage: Storage,
  parts: readonly StoredPart[],
  wantsColumn?: (name: string) => boolean,
): Promise<CheckpointPart[]> {
  const paths = await localPaths(
    storage,
    job,
    parts.map(({ file }) => file),
    wantsColumn,
  );
  return parts.map(({ layout }, index) => ({ ...layout, path: paths[index]! }));
}

/** A checkpoint's file actions, left in its Parquet files and queried by the engine on demand. */
export class LazyCheckpoint {
  private readonly parts: readonly StoredPart[];
  /** By position. */
  private readonly found = new Map<number, AddFile>();

  constructor(
    private readonly storage: Storage,
    readonly stored: CheckpointFiles,
    parts: readonly StoredPart[],
  ) {
    this.parts = parts.map(({ file, layout }) => ({ file, layout }));
  }

  /** Runs a query on the parts. Any failure that could be theirs is `DELTA_CHECKPOINT_UNREADABLE`. */
  read<T>(job: Job, query: (parts: readonly CheckpointPart[]) => Promise<T>): Promise<T> {
    return blamingCheckpoint(this.stored, async () => {
      const result = await query(await localParts(job, this.storage, this.parts));
      // A rival may rewrite a checkpoint under the same name, with its rows at other positions.
      await mapConcurrently(this.stored.files, PARALLEL_REQUESTS, async ({ location, etag }) => {
        if ((await this.storage.head(location))?.etag !== etag)
          throw new SiltError('DELTA_FILE_NOT_FOUND', 'It was replaced or deleted.');
      });
      return result;
    });
  }

  async files(job: Job, filter: FileFilter | undefined): Promise<AddFile[]> {
    if (!filter) return [...(await this.fetch(job)).values()];
    const matches = await this.match(job, filter);
    const positions = await positionsOf(job, matches, MAX_FILES_BY_POSITION + 1);
    if (positions.length > MAX_FILES_BY_POSITION)
      return [...(await this.fetch(job, matches)).values()];
    if (positions.every((position) => this.found.has(position)))
      return positions.map((position) => this.found.get(position)!);
    const fetched = await this.fetch(job, positions);
    if (this.found.size > MAX_FILES_REMEMBERED) this.found.clear();
    for (const [position, file] of fetched) this.found.set(position, file);
    return [...fetched.values()];
  }

  async tombstones(job: Job, superseded: readonly string[]): Promise<RemoveFile[]> {
    const files: RemoveFile[] = [];
    await this.read(job, (parts) =>
      visitFiles(job, parts, { action: 'remove', superseded }, (file) => files.push(file)),
    );
    return files;
  }

  async totals(
    job: Job,
    superseded: readonly string[],
    options: { readonly filter?: FileFilter; readonly withRows: boolean },
  ): Promise<FileTotals> {
    const positions = options.filter && (await this.match(job, options.filter));
    return this.read(job, (parts) => sumFiles(job, parts, { positions, superseded }, options));
  }

  /** Fails unless every live file's entry can be decoded. */
  verify(job: Job): Promise<void> {
    return this.read(job, (parts) => decodeAllFiles(job, parts));
  }

  private match(job: Job, filter: FileFilter): Promise<Matches> {
    return matchKept(job, this, filter, (facts, create) =>
      this.read(job, (parts) => create([checkpointFactsSql(job, parts, facts)])),
    );
  }

  private async fetch(job: Job, positions?: Positions): Promise<Map<number, AddFile>> {
    const files = new Map<number, AddFile>();
    await this.read(job, (parts) =>
      visitFiles(job, parts, { action: 'add', positions }, (file, position) =>
        files.set(position, file),
      ),
    );
    return files;
  }
}
