import { SiltError } from '../errors.js';
import { nameOf } from '../storage/location.js';
import type { StoredFile } from '../storage/storage.js';
import type { LogListing } from './commit-store.js';
import { commitLocation, parseLogFileName } from './file-names.js';

export interface CheckpointFiles {
  readonly version: number;
  readonly files: readonly StoredFile[];
}

/** The checkpoints that have all their parts, oldest first. */
export function completeCheckpoints({ others }: LogListing): CheckpointFiles[] {
  const candidates = new Map<string, { version: number; parts: number; files: StoredFile[] }>();
  for (const file of others) {
    const name = parseLogFileName(nameOf(file.location));
    if (name?.kind !== 'checkpoint' || file.size === 0) continue;
    const key = `${name.version} ${name.id}`;
    if (!candidates.has(key)) candidates.set(key, { ...name, files: [] });
    candidates.get(key)!.files.push(file);
  }
  return [...candidates.values()].filter(({ parts, files }) => files.length === parts);
}

/** -1 if the listing shows no table. */
export function latestVersion(listing: LogListing): number {
  return Math.max(
    listing.commits.at(-1)?.version ?? -1,
    completeCheckpoints(listing).at(-1)?.version ?? -1,
  );
}

/** The oldest version that a listing of the whole log can rebuild, if any. */
export function earliestVersion(listing: LogListing): number | undefined {
  const firstCommit = listing.commits[0]?.version ?? Infinity;
  if (firstCommit === 0) return 0;
  const checkpoints = completeCheckpoints(listing);
  return (checkpoints.find(({ version }) => version + 1 >= firstCommit) ?? checkpoints.at(-1))
    ?.version;
}

export function missingCommit(table: string, version: number, consequence: string): SiltError {
  return new SiltError(
    version === 0 ? 'DELTA_TRUNCATED_TRANSACTION_LOG' : 'DELTA_VERSIONS_NOT_CONTIGUOUS',
    `The commit ${commitLocation(table, version)} is missing, so ${consequence}.`,
  );
}
