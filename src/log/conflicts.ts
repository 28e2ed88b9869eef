import { filterFiles } from '../engine/file-filter.js';
import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import { decodePath } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import type { Commit } from './commits.js';

/** What a transaction's result depends on. */
export interface ReadSet {
  /** Undefined stands for a read of the whole table. */
  readonly filters: (FileFilter | undefined)[];
  /** Decoded paths. */
  readonly paths: Set<string>;
}

/** Fails if a commit that won the race invalidates ours. */
export async function checkConflicts(
  job: Job,
  reads: ReadSet,
  ours: readonly Action[],
  winner: Commit,
): Promise<void> {
  const { actions, file } = winner;
  const conflict = (code: ErrorCode, what: string): SiltError =>
    new SiltError(
      code,
      `Version ${file.version}, committed meanwhile by another writer, ${what}. Try again.`,
    );
  if (actions.some(({ protocol }) => protocol))
    throw conflict('DELTA_PROTOCOL_CHANGED', "changed the table's protocol");
  if (actions.some(({ metaData }) => metaData))
    throw conflict('DELTA_METADATA_CHANGED', "changed the table's metadata");

  const removedByUs = new Set(
    ours.flatMap(({ remove }) => (remove ? decodePath(remove.path) : [])),
  );
  for (const path of actions.flatMap(({ remove }) => (remove ? decodePath(remove.path) : []))) {
    if (reads.paths.has(path))
      throw conflict('DELTA_CONCURRENT_DELETE_READ', `removed ${path}, which this operation read`);
    if (removedByUs.has(path))
      throw conflict(
        'DELTA_CONCURRENT_DELETE_DELETE',
        `removed ${path}, which this operation also removes`,
      );
  }
  const added = actions.flatMap(({ add }) => (add?.dataChange ? add : []));
  for (const filter of reads.filters) {
    if ((await filterFiles(job, added, filter)).length > 0)
      throw conflict('DELTA_CONCURRENT_APPEND', 'added rows that this operation should have read');
  }
}
