import type { Job } from '../engine/job.js';
import { hasCode, messageOf, SiltError } from '../errors.js';
import { parseActions, serializeActions } from '../protocol/actions.js';
import type { Action, CommitInfo } from '../protocol/actions.js';
import { property } from '../protocol/properties.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { backOff } from '../storage/back-off.js';
import { Mutex } from '../storage/mutex.js';
import type { Draft } from '../storage/storage.js';
import { afterCommit } from './after-commit.js';
import type { CommitFile, CommitPlace } from './commit-store.js';
import { commitInfoOf } from './commits.js';
import type { Commit } from './commits.js';
import { checkConflicts } from './conflicts.js';
import type { Contender } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import { publishHeld } from './held-commits.js';
import { completeCheckpoints } from './segment.js';
import { usesInCommitTimestamps } from './snapshot.js';
import type { Snapshot } from './snapshot.js';
import { ROW_TRACKING_DOMAIN, stampCommit } from './stamping.js';

export interface PreparedCommit extends Contender {
  /** The snapshot that was read. */
  readonly base: Snapshot;
  /** The table as the commit leaves it. */
  readonly table: TableDefinition;
  readonly info: CommitInfo & { readonly txnId: string };
  /** Resolves once the files that it names are durable. */
  readonly flushed: Promise<unknown>;
}

type Attempt =
  | { readonly kind: 'won'; readonly file: CommitFile }
  | { readonly kind: 'lost'; readonly winner: Commit };

const MAX_TRIES_FOR_ONE_VERSION = 6;
const LOSSES_BEFORE_BACKING_OFF = 2;
const LONGEST_PAUSE_MS = 50;

/** Writers in one process take turns, since racing each other would only waste their writes. */
const turns = new WeakMap<DeltaLog, { readonly mutex: Mutex; lastWon: number }>();

const HOUR = 3_600_000;

/** The commit that follows a snapshot, if there is one yet. */
async function readNext(log: DeltaLog, base: Snapshot): Promise<Commit | undefined> {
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
async function attempt(
  log: DeltaLog,
  base: Snapshot,
  lines: readonly Action[],
  { info: { txnId }, flushed }: PreparedCommit,
  draft: Draft,
): Promise<Attempt> {
  const content = Buffer.from(serializeActions(lines));
  let failure: unknown;
  for (let tries = 1; tries <= MAX_TRIES_FOR_ONE_VERSION; tries++) {
    try {
      const file = await log.commits.commit(base.version + 1, content, placeAfter(base), {
        draft,
        after: flushed,
      });
      if (file) return { kind: 'won', file };
    } catch (error) {
      // If a flush is what failed, nothing was committed.
      await flushed;
      failure = error;
    }
    try {
      const found = await readNext(log, base);
      if (found)
        return commitInfoOf(found.actions)?.txnId === txnId
          ? { kind: 'won', file: found.file }
          : { kind: 'lost', winner: found };
    } catch (error) {
      failure = error;
    }
    if (tries === 1 && isRefusal(failure)) throw failure;
    await backOff(log.environment, tries + 2, 1000);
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
async function assertNotOvertaken(log: DeltaLog, base: Snapshot, txnId: string): Promise<void> {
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
function isRefusal(error: unknown): boolean {
  return hasCode(error, 'STORAGE_FULL', 'STORAGE_ACCESS_DENIED', 'STORAGE_UNSUPPORTED');
}

/** Follows the commits that got in first, from `first` on, and fails if one conflicts. */
async function catchUp(
  job: Job,
  log: DeltaLog,
  commit: PreparedCommit,
  base: Snapshot,
  first: Commit | undefined,
): Promise<Snapshot> {
  let latest = base;
  for (let winner = first; winner; winner = await readNext(log, latest)) {
    await checkConflicts(job, commit, winner);
    latest = latest.advance([winner.actions], winner.file.version, winner.file);
  }
  return latest;
}

async function race(
  job: Job,
  log: DeltaLog,
  commit: PreparedCommit,
  isBehind: boolean,
  draft: Draft,
): Promise<{ before: Snapshot; after: Snapshot; lines: Action[] }> {
  let { base } = commit;
  const started = log.environment.now();
  let winner = isBehind ? await readNext(log, base) : undefined;
  for (let losses = 0; ; losses++) {
    job.throwIfCancelled();
    const previous = base;
    base = await catchUp(job, log, commit, base, winner);
    // Otherwise the commit could land below a checkpoint, or in another table at the same place.
    if (previous.exists && !(await log.stillHolds(previous))) {
      throw new SiltError(
        'DELTA_METADATA_CHANGED',
        `The table at ${log.location} was replaced or its log cleaned up meanwhile. Nothing was changed; try again.`,
      );
    }
    // A resume may have stopped halfway, and other engines must find no gap.
    if (!base.isPaused) await publishHeld(job, log, base);
    const version = base.version + 1;
    const lines = stampCommit(
      base,
      commit.table,
      commit.info,
      commit.actions,
      // Any other time is only for show, and keeping it lets the next attempt use the same bytes.
      usesInCommitTimestamps(commit.table) ? log.environment.now() : started,
    );
    const outcome = await attempt(log, base, lines, commit, draft);
    // A loss proves as little as a win: the winner may be a latecomer at a version that was ours.
    await assertNotOvertaken(log, base, commit.info.txnId);
    if (outcome.kind === 'won')
      return { before: base, after: base.advance([lines], version, outcome.file), lines };
    // There is no limit on losses, as each one means that another writer made progress.
    if (losses >= LOSSES_BEFORE_BACKING_OFF)
      await backOff(log.environment, losses, LONGEST_PAUSE_MS);
    winner = outcome.winner;
  }
}

/** Commits at the first free version, unless a commit before that conflicts. Gives the version. */
export async function commitToLog(
  job: Job,
  log: DeltaLog,
  commit: PreparedCommit,
): Promise<number> {
  log.assertReachable(commit.table.protocol);
  log.commits.catalog?.assertAccepts(commit.info.operation ?? '', commit.actions);
  // Only the folder's own commit can wait for them while it is being written.
  if (log.commits.catalog) await commit.flushed;
  const turn = turns.get(log) ?? { mutex: new Mutex(), lastWon: -1 };
  turns.set(log, turn);
  const { before, after, lines } = await turn.mutex.run(async () => {
    const draft: Draft = {};
    const won = await race(job, log, commit, turn.lastWon > commit.base.version, draft).finally(
      () =>
        draft.kept && log.environment.storage.delete([draft.kept.location]).catch(() => undefined),
    );
    turn.lastWon = won.after.version;
    return won;
  });
  await afterCommit(job, log, before, after, lines);
  return after.version;
}

/** Publishes a new table empty, so that no other engine can take its place, and holds its rows. */
export async function createPaused(
  job: Job,
  log: DeltaLog,
  commit: PreparedCommit,
): Promise<number> {
  const isDefinition = ({ protocol, metaData, domainMetadata }: Action): boolean =>
    Boolean(
      protocol ?? metaData ?? (domainMetadata && domainMetadata.domain !== ROW_TRACKING_DOMAIN),
    );
  const rows = commit.actions.filter((action) => !isDefinition(action));
  if (rows.length === 0) return commitToLog(job, log, commit);
  const info = {
    ...commit.info,
    operation: 'CREATE TABLE',
    operationMetrics: {},
    txnId: log.environment.uuid(),
  };
  await commitToLog(job, log, { ...commit, actions: commit.actions.filter(isDefinition), info });
  return commitToLog(job, log, { ...commit, base: await log.at(job, 0), actions: rows });
}
