import { filterFiles } from '../engine/file-filter.js';
import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { ErrorCode } from '../errors.js';
import { decodePath } from '../protocol/actions.js';
import type { Action, Metadata } from '../protocol/actions.js';
import { property } from '../protocol/properties.js';
import { commitInfoOf } from './commits.js';
import type { Commit } from './commits.js';
import { ROW_TRACKING_DOMAIN } from './stamping.js';

/** What a transaction's result depends on. */
export interface ReadSet {
  /** Undefined stands for a read of the whole table. */
  readonly filters: (FileFilter | undefined)[];
  /** Decoded paths. */
  readonly paths: Set<string>;
}

export type IsolationLevel = 'Serializable' | 'WriteSerializable' | 'SnapshotIsolation';

/** A transaction that lost the race for a version. */
export interface Contender {
  readonly actions: readonly Action[];
  readonly reads: ReadSet;
  readonly isolation: IsolationLevel;
}

/** Says what the winner did that the loser cannot follow, if anything. */
type Rule = (
  loser: Contender,
  winner: readonly Action[],
  job: Job,
) => string | undefined | Promise<string | undefined>;

/** A commit that only moves rows between files is right whatever rows arrive meanwhile. */
export function isolationOf(metadata: Metadata, actions: readonly Action[]): IsolationLevel {
  const onlyMovesRows = actions.every(
    ({ add, remove, domainMetadata }) => domainMetadata ?? (add ?? remove)?.dataChange === false,
  );
  return onlyMovesRows ? 'SnapshotIsolation' : property(metadata, 'delta.isolationLevel');
}

/** By path alone: two vectors on one file conflict, although their `fileKey`s differ. */
function removedPaths(actions: readonly Action[]): string[] {
  return actions.flatMap(({ remove }) => (remove ? decodePath(remove.path) : []));
}

/** History's name for a commit that pauses or resumes publishing. */
export const SWITCH_OPERATION = 'SET LOG PUBLISHING';

const protocolChanged: Rule = ({ actions }, winner) => {
  // A switch changes only where the next commit goes, which the commit loop follows.
  const isHarmless =
    commitInfoOf(winner)?.operation === SWITCH_OPERATION &&
    !actions.some(({ protocol }) => protocol);
  return winner.some(({ protocol }) => protocol) && !isHarmless
    ? 'created the table or changed its protocol'
    : undefined;
};

const metadataChanged: Rule = (_, winner) =>
  winner.some(({ metaData }) => metaData) ? "changed the table's schema or properties" : undefined;

const sameApplicationOrDomain: Rule = ({ actions }, winner) => {
  const claims = (commit: readonly Action[]): string[] =>
    commit.flatMap(({ txn, domainMetadata }) => {
      if (txn) return `the application ${txn.appId}`;
      // Row ids are assigned afresh at each attempt.
      return domainMetadata && domainMetadata.domain !== ROW_TRACKING_DOMAIN
        ? `the domain ${domainMetadata.domain}`
        : [];
    });
  const theirs = new Set(claims(winner));
  const shared = theirs.size > 0 ? claims(actions).find((claim) => theirs.has(claim)) : undefined;
  return shared && `also wrote for ${shared}`;
};

const addedRowsThatWereSought: Rule = async ({ actions, reads, isolation }, winner, job) => {
  if (isolation === 'SnapshotIsolation') return undefined;
  const isBlindAppend = winner.some(({ commitInfo }) => commitInfo?.isBlindAppend === true);
  if (
    isolation === 'WriteSerializable' &&
    isBlindAppend &&
    !actions.some(({ metaData }) => metaData)
  )
    return undefined;
  const added = winner.flatMap(({ add }) => (add?.dataChange ? add : []));
  for (const filter of reads.filters) {
    const [file] = await filterFiles(job, added, filter);
    if (file) return `added ${file.path}, which this operation should have read`;
  }
  return undefined;
};

const removedFileThatWasRead: Rule = ({ reads, isolation }, winner) => {
  // Moving rows depends only on the files that it replaces, which the next rule covers.
  if (isolation === 'SnapshotIsolation') return undefined;
  const readsAll = reads.filters.includes(undefined);
  const path = removedPaths(winner).find((removed) => readsAll || reads.paths.has(removed));
  return path && `removed ${path}, which this operation read`;
};

const removedSameFile: Rule = ({ actions }, winner) => {
  const theirs = new Set(removedPaths(winner));
  if (theirs.size === 0) return undefined;
  // Adding a file again, as a backfill does, would undo the winner's removal of it.
  const touched = actions.flatMap(({ add, remove }) => (add ?? remove)?.path ?? []);
  const path = touched.find((ours) => theirs.has(decodePath(ours)));
  return path && `removed ${path}, which this operation also changes`;
};

export const CONFLICT_RULES = new Map<ErrorCode, Rule>([
  ['DELTA_PROTOCOL_CHANGED', protocolChanged],
  ['DELTA_METADATA_CHANGED', metadataChanged],
  ['DELTA_CONCURRENT_TRANSACTION', sameApplicationOrDomain],
  ['DELTA_CONCURRENT_APPEND', addedRowsThatWereSought],
  ['DELTA_CONCURRENT_DELETE_READ', removedFileThatWasRead],
  ['DELTA_CONCURRENT_DELETE_DELETE', removedSameFile],
]);

/** Whether running the operation again on the new version could succeed. */
export function isConflict(error: unknown): boolean {
  return error instanceof SiltError && CONFLICT_RULES.has(error.code);
}

/** Fails if a commit that won the race invalidates ours. */
export async function checkConflicts(
  job: Job,
  loser: Contender,
  { actions, file }: Commit,
): Promise<void> {
  for (const [code, rule] of CONFLICT_RULES) {
    const cause = await rule(loser, actions, job);
    if (cause)
      throw new SiltError(
        code,
        `Another writer committed version ${file.version} meanwhile, and ${cause}. Nothing was changed; try again.`,
      );
  }
}
