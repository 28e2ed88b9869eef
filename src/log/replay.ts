import type { Job } from '../engine/job.js';
import { hasCode } from '../errors.js';
import { fileKey } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { nameOf } from '../storage/location.js';
import type { Storage, StoredFile } from '../storage/storage.js';
import type { LogListing } from './commit-store.js';
import { readActions } from './commits.js';
import { parseLogFileName } from './file-names.js';
import { missingCommit } from './segment.js';

interface Step {
  readonly file: StoredFile;
  readonly lastVersion: number;
  readonly isCompaction: boolean;
}

/** Covers the versions with compactions where they fit, and with commits elsewhere. */
function stepsFor(table: string, listing: LogListing, first: number, last: number): Step[] {
  const longest = new Map<number, Step>(
    listing.commits.map((file) => [
      file.version,
      { file, lastVersion: file.version, isCompaction: false },
    ]),
  );
  for (const file of listing.others) {
    const name = parseLogFileName(nameOf(file.location));
    if (name?.kind !== 'compaction' || file.size === 0 || name.lastVersion > last) continue;
    if (name.lastVersion > (longest.get(name.version)?.lastVersion ?? name.version))
      longest.set(name.version, { file, lastVersion: name.lastVersion, isCompaction: true });
  }
  const steps: Step[] = [];
  for (let version = first; version <= last;) {
    const step = longest.get(version);
    if (!step)
      throw missingCommit(
        table,
        version,
        `version ${last} cannot be rebuilt: no checkpoint covers the gap`,
      );
    steps.push(step);
    version = step.lastVersion + 1;
  }
  return steps;
}

/** What an action says the last word on. */
function subjectOf({ add, remove, txn, domainMetadata, protocol, metaData }: Action): string | [] {
  const file = add ?? remove;
  if (file) return `file ${fileKey(file)}`;
  if (txn) return `txn ${txn.appId}`;
  if (domainMetadata) return `domain ${domainMetadata.domain}`;
  return protocol ? 'protocol' : metaData ? 'metaData' : [];
}

/** Undefined for one that cannot be trusted: some writers pour in the commits' lines in no order. */
async function readCompaction(storage: Storage, location: string): Promise<Action[] | undefined> {
  try {
    const actions = await readActions(storage, location);
    const subjects = actions.flatMap(subjectOf);
    return new Set(subjects).size === subjects.length ? actions : undefined;
  } catch (error) {
    if (hasCode(error, 'DELTA_MALFORMED_LOG_FILE', 'DELTA_FILE_NOT_FOUND')) return undefined;
    throw error;
  }
}

/** The actions of versions `first` to `last`, in order: a list for each file that was read. */
export async function readVersions(
  job: Job,
  storage: Storage,
  table: string,
  listing: LogListing,
  first: number,
  last: number,
): Promise<Action[][]> {
  const steps = stepsFor(table, listing, first, last);
  const read = await mapConcurrently(steps, PARALLEL_REQUESTS, ({ file, isCompaction }) => {
    job.throwIfCancelled();
    return (isCompaction ? readCompaction : readActions)(storage, file.location);
  });
  if (read.every((actions) => actions !== undefined)) return read;
  return readVersions(job, storage, table, { ...listing, others: [] }, first, last);
}
