// One try at one version, and how to tell whether it landed.
import { hasCode, messageOf, SiltError } from '../errors.js';
import { parseActions, serializeActions } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import { HOUR } from '../protocol/durations.js';
import { property } from '../protocol/properties.js';
import { backOff } from '../storage/back-off.js';
import type { PutOptions } from '../storage/storage.js';
import type { CommitFile, CommitPlace } from './commit-store.js';
import { commitInfoOf } from './commits.js';
import type { Commit } from './commits.js';
import type { DeltaLog } from './delta-log.js';
import { completeCheckpoints } from './segment.js';
import type { Snapshot } from './snapshot.js';

type Attempt =
  | { readonly kind: 'won'; readonly file: CommitFile }
  | { readonly kind: 'lost'; readonly winner: Commit };

const MAX_TRIES_FOR_ONE_VERSION = 6;
const LONGEST_RETRY_PAUSE_MS = 1000;

/** The commit that follows a snapshot, if there is one yet. */
export async function readNext(log: DeltaLog, base: Snapshot): Promise<Commit | undefined> {
  const file = await log.commits.find(base.version + 1, placeAfter(base));
  // If clean-up has taken it meanwhile, it took `base` too, which the caller notices.
  const bytes = file && (await log.environment.storage.get(file.location));
  return bytes && { file, actions: parseActions(bytes, file.location) };
}

function placeAfter({ isPaused }: Snapshot): CommitPlace {
  return isPaused ? 'held' : 'published';
}

function unknownOutcome(log: DeltaLog, version: number, txnId: string, cause: unknown): SiltError {
  const message = `Version ${version} of the table at ${log.location} may or may not have been committed: ${messageOf(cause)}. Look for the txnId ${txnId} in its history before trying again.`;
  return new SiltError('DELTA_COMMIT_STATE_UNKNOWN', message, { cause });
}

/**
 * Settles who has a version. A put that failed may have landed, or may still, and one that was
 * refused may have been refused by its own first try; so both are settled by reading it back.
 */
export async function attempt(
  log: DeltaLog,
  base: Snapshot,
  lines: readonly Action[],
  txnId: string,
  options: Pick<PutOptions, 'draft' | 'after'>,
): Promise<Attempt> {
  const content = Buffer.from(serializeActions(lines));
  let failure: unknown;
  let isRefused = false;
  for (let tries = 1; tries <= MAX_TRIES_FOR_ONE_VERSION; tries++) {
    try {
      const file = await log.commits.commit(base.version + 1, content, placeAfter(base), options);
      if (file) return { kind: 'won', file };
    } catch (error) {
      // If a flush is what failed, nothing was committed.
      await options.after;
      // Reading it back would show that it is there, and not that it is durable.
      if (hasCode(error, 'STORAGE_NOT_DURABLE'))
        throw unknownOutcome(log, base.version + 1, txnId, error);
      // A later try's refusal leaves the earlier ones in doubt.
      isRefused = tries === 1 && isRefusal(error);
      failure = error;
    }
    try {
      const found = await readNext(log, base);
      if (found)
        return commitInfoOf(found.actions)?.txnId === txnId
          ? { kind: 'won', file: found.file }
          : { kind: 'lost', winner: found };
    } catch (error) {
      // A store's SDK tries again by itself, so its denial may follow a try that landed.
      if (hasCode(failure, 'STORAGE_ACCESS_DENIED')) isRefused = false;
      if (!isRefused) failure = error;
    }
    if (isRefused) throw failure;
    await backOff(log.environment, tries + 2, LONGEST_RETRY_PAUSE_MS);
  }
  throw unknownOutcome(log, base.version + 1, txnId, failure);
}

/**
 * A late publisher can put a held commit back after clean-up took it. Its presence then proves
 * nothing if clean-up could have taken the next version too, cutting at a later, expired checkpoint.
 */
async function mayHaveReturned(log: DeltaLog, base: Snapshot, retention: number): Promise<boolean> {
  if (!base.isHeld) return false;
  const listing = await log.commits.list(base.version + 1);
  const expiry = log.environment.now() - retention;
  const isYoung = (version: number): boolean =>
    listing.commits.some(
      (commit) => commit.version === version && commit.modificationTime > expiry,
    );
  return completeCheckpoints(listing).some(
    ({ version }) => version > base.version + 1 && !isYoung(version),
  );
}

/**
 * A version may be free only because clean-up took it while the writer stalled, and a commit there
 * is lost. Clean-up goes oldest first, so it is ruled out if `base` is too young or still there.
 */
export async function assertNotOvertaken(
  log: DeltaLog,
  base: Snapshot,
  txnId: string,
): Promise<void> {
  if (!base.exists) return;
  const retention = property(base.table.metadata, 'delta.logRetentionDuration');
  if (log.environment.now() - base.timestamp < Math.min(retention, HOUR)) return;
  let cause: unknown = 'its log was cleaned up meanwhile';
  try {
    if ((await log.stillHolds(base)) && !(await mayHaveReturned(log, base, retention))) return;
  } catch (error) {
    cause = error;
  }
  throw unknownOutcome(log, base.version + 1, txnId, cause);
}

/** Whether the store said no for certain, so that nothing can have been written. */
export function isRefusal(error: unknown): boolean {
  return hasCode(
    error,
    'STORAGE_FULL',
    'STORAGE_ACCESS_DENIED',
    'STORAGE_UNSUPPORTED',
    'CATALOG_ACCESS_DENIED',
    'CATALOG_REQUEST_REFUSED',
  );
}
