import { SiltError } from '../errors.js';
import { parseActions } from '../protocol/actions.js';
import type { Action, CommitInfo } from '../protocol/actions.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { ByteRange, Storage, StoredFile } from '../storage/storage.js';
import type { CommitFile } from './commit-store.js';

export interface Commit {
  readonly file: CommitFile;
  readonly actions: readonly Action[];
}

const FIRST_LINE_BYTES = 16_384;

export async function readLogFile(
  storage: Storage,
  location: string,
  range?: ByteRange,
): Promise<Buffer> {
  const bytes = await storage.get(location, range);
  if (bytes) return bytes;
  throw new SiltError('DELTA_FILE_NOT_FOUND', `The log file ${location} has gone missing.`);
}

export async function readActions(storage: Storage, location: string): Promise<Action[]> {
  return parseActions(await readLogFile(storage, location), location);
}

export function readCommits(storage: Storage, files: readonly CommitFile[]): Promise<Commit[]> {
  return mapConcurrently(files, PARALLEL_REQUESTS, async (file) => ({
    file,
    actions: await readActions(storage, file.location),
  }));
}

export function commitInfoOf(actions: readonly Action[]): CommitInfo | undefined {
  return actions.find(({ commitInfo }) => commitInfo)?.commitInfo;
}

/** Most writers put it first, which saves reading the rest of a large commit. */
export async function readCommitInfo(
  storage: Storage,
  { location, size }: StoredFile,
): Promise<CommitInfo | undefined> {
  if (size === 0) return undefined;
  const head = await readLogFile(storage, location, {
    start: 0,
    end: Math.min(size, FIRST_LINE_BYTES),
  });
  return (
    commitInfoOf(parseActions(head.subarray(0, head.indexOf('\n') + 1), location)) ??
    commitInfoOf(
      head.length === size ? parseActions(head, location) : await readActions(storage, location),
    )
  );
}
