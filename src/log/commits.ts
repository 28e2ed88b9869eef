import { SiltError } from '../errors.js';
import { parseActions } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import type { Storage } from '../storage/storage.js';
import type { CommitFile } from './commit-store.js';

export interface Commit {
  readonly file: CommitFile;
  readonly actions: readonly Action[];
}

export async function readActions(storage: Storage, location: string): Promise<Action[]> {
  const bytes = await storage.get(location);
  if (!bytes)
    throw new SiltError('DELTA_FILE_NOT_FOUND', `The log file ${location} has gone missing.`);
  return parseActions(bytes.toString(), location);
}

export function readCommits(storage: Storage, files: readonly CommitFile[]): Promise<Commit[]> {
  return mapConcurrently(files, PARALLEL_REQUESTS, async (file) => ({
    file,
    actions: await readActions(storage, file.location),
  }));
}
