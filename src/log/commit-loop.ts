import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { Action, CommitInfo } from '../protocol/actions.js';
import type { TableDefinition } from '../protocol/table-definition.js';
import { backOff } from '../storage/back-off.js';
import { Mutex } from '../storage/mutex.js';
import type { Draft } from '../storage/storage.js';
import { afterCommit } from './after-commit.js';
import { assertNotOvertaken, attempt, readNext } from './commit-attempt.js';
import type { Commit } from './commits.js';
import { checkConflicts } from './conflicts.js';
import type { Contender } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import { publishHeld } from './held-commits.js';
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

const LOSSES_BEFORE_BACKING_OFF = 2;
const LONGEST_PAUSE_MS = 50;

/** Writers in one process take turns, since racing each other would only waste their writes. */
const turns = new WeakMap<DeltaLog, { readonly mutex: Mutex; lastWon: number }>();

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
    const outcome = await attempt(log, base, lines, commit.info.txnId, {
      draft,
      after: commit.flushed,
    });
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
