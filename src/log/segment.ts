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

/** The files to replay, in order, for versions `first` to `last`: compactions where they fit, else commits. */
export function filesToReplay(
  table: string,
  listing: LogListing,
  first: number,
  last: number,
): StoredFile[] {
  const steps = new Map(
    listing.commits.map((file) => [
      file.version,
      { file: file as StoredFile, reaches: file.version },
    ]),
  );
  for (const file of listing.others) {
    const name = parseLogFileName(nameOf(file.location));
    if (name?.kind !== 'compaction' || file.size === 0 || name.lastVersion > last) continue;
    if (name.lastVersion > (steps.get(name.version)?.reaches ?? name.version))
      steps.set(name.version, { file, reaches: name.lastVersion });
  }
  const files: StoredFile[] = [];
  for (let version = first; version <= last;) {
    const step = steps.get(version);
    if (!step)
      throw missingCommit(
        table,
        version,
        `version ${last} cannot be rebuilt: no checkpoint covers the gap`,
      );
    files.push(step.file);
    version = step.reaches + 1;
  }
  return files;
}
