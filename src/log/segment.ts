import { SiltError } from '../errors.js';
import { nameOf } from '../storage/location.js';
import type { StoredFile } from '../storage/storage.js';
import type { CommitFile, LogListing } from './commit-store.js';
import { parseLogFileName } from './file-names.js';

export interface CheckpointFiles {
  readonly version: number;
  readonly files: readonly StoredFile[];
}

/** What must be read to know one version: a whole checkpoint, if any, and each commit after it. */
export interface LogSegment {
  readonly version: number;
  readonly checkpoint?: CheckpointFiles;
  readonly commits: readonly CommitFile[];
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

/** Undefined if the listing shows no table. */
export function segmentOf(
  table: string,
  listing: LogListing,
  wanted?: number,
): LogSegment | undefined {
  const checkpoints = completeCheckpoints(listing);
  const latest = Math.max(listing.commits.at(-1)?.version ?? -1, checkpoints.at(-1)?.version ?? -1);
  if (latest < 0) return undefined;
  const version = wanted ?? latest;
  if (version > latest)
    throw new SiltError(
      'DELTA_VERSION_NOT_FOUND',
      `The table at ${table} has no version ${version}. Its latest is ${latest}.`,
    );
  const checkpoint = checkpoints.findLast((candidate) => candidate.version <= version);
  const first = (checkpoint?.version ?? -1) + 1;
  const commits = listing.commits.filter(
    (commit) => commit.version >= first && commit.version <= version,
  );
  for (let expected = first; expected <= version; expected++) {
    if (commits[expected - first]?.version === expected) continue;
    const code =
      expected === 0 ? 'DELTA_TRUNCATED_TRANSACTION_LOG' : 'DELTA_VERSIONS_NOT_CONTIGUOUS';
    throw new SiltError(
      code,
      `Version ${version} of the table at ${table} cannot be rebuilt: commit ${expected} is missing, and no checkpoint covers it.`,
    );
  }
  return { version, checkpoint, commits };
}
