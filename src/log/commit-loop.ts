import type { Job } from '../engine/job.js';
import { hasCode, messageOf, SiltError } from '../errors.js';
import { serializeActions } from '../protocol/actions.js';
import type { Action, CommitInfo } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { backOff } from '../storage/back-off.js';
import { Mutex } from '../storage/mutex.js';
import { afterCommit } from './after-commit.js';
import type { CommitFile } from './commit-store.js';
import { readActions } from './commits.js';
import type { Commit } from './commits.js';
import { checkConflicts } from './conflicts.js';
import type { Contender } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import type { Snapshot } from './snapshot.js';
import { stampCommit } from './stamping.js';

export interface PreparedCommit extends Contender {
  /** The snapshot that was read. */
  readonly base: Snapshot;
  /** The table as the commit leaves it. */
  readonly table: TableDefinition;
  readonly info: CommitInfo & { readonly txnId: string };
}

type Attempt =
  | { readonly kind: 'won'; readonly file: CommitFile }
  | { readonly kind: 'lost'; readonly winner: Commit };

const MAX_TRIES_FOR_ONE_VERSION = 6;
const LOSSES_BEFORE_BACKING_OFF = 2;
const LONGEST_PAUSE_MS = 50;

/** Writers in one process take turns, since racing each other would only waste their writes. */
const turns = new WeakMap<DeltaLog, { readonly mutex: Mutex; lastWon: number }>();

async function readCommit(log: DeltaLog, version: number): Promise<Commit | undefined> {
  const file = await log.commits.find(version);
  return file && { file, actions: await readActions(log.environment.storage, file.location) };
}

/**
 * Settles who has a version. A put that failed may have landed, or may still, and one that was
 * refused may have been refused by its own first try; so both are settled by reading it back.
 */
async function attempt(
  log: DeltaLog,
  version: number,
  lines: readonly Action[],
  txnId: string,
): Promise<Attempt> {
  const content = Buffer.from(serializeActions(lines));
  let failure: unknown;
  for (let tries = 1; tries <= MAX_TRIES_FOR_ONE_VERSION; tries++) {
    try {
      const file = await log.commits.commit(version, content);
      if (file) return { kind: 'won', file };
    } catch (error) {
      failure = error;
    }
    try {
      const found = await readCommit(log, version);
      if (found)
        return found.actions.some(({ commitInfo }) => commitInfo?.txnId === txnId)
          ? { kind: 'won', file: found.file }
          : { kind: 'lost', winner: found };
    } catch (error) {
      failure = error;
    }
    if (tries === 1 && isRefusal(failure)) throw failure;
    await backOff(log.environment, tries + 2, 1000);
  }
  const message = `Version ${version} of the table at ${log.location} may or may not have been committed: ${messageOf(failure)}. Look for the txnId ${txnId} in its history before trying again.`;
  throw new SiltError('DELTA_COMMIT_STATE_UNKNOWN', message, { cause: failure });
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
  const winners: Commit[] = [];
  for (let winner = first; winner; winner = await readCommit(log, winner.file.version + 1)) {
    await checkConflicts(job, commit, winner);
    winners.push(winner);
  }
  const last = winners.at(-1)?.file;
  return last
    ? base.advance(
        winners.map(({ actions }) => actions),
        last.version,
        last,
      )
    : base;
}

async function race(
  job: Job,
  log: DeltaLog,
  commit: PreparedCommit,
  isBehind: boolean,
): Promise<{ before: Snapshot; after: Snapshot; lines: Action[] }> {
  let { base } = commit;
  let winner = isBehind ? await readCommit(log, base.version + 1) : undefined;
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
    const version = base.version + 1;
    const lines = stampCommit(
      base,
      commit.table,
      commit.info,
      commit.actions,
      log.environment.now(),
    );
    const outcome = await attempt(log, version, lines, commit.info.txnId);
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
  const turn = turns.get(log) ?? { mutex: new Mutex(), lastWon: -1 };
  turns.set(log, turn);
  const { before, after, lines } = await turn.mutex.run(async () => {
    const won = await race(job, log, commit, turn.lastWon > commit.base.version);
    turn.lastWon = won.after.version;
    return won;
  });
  await afterCommit(job, log, before, after, lines);
  return after.version;
}
