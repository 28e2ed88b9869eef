import { settlePublishing } from '../catalog/publishing.js';
import type { Warehouse } from '../catalog/warehouse.js';
import { asSiltError, SiltError } from '../errors.js';
import { isConflict } from '../log/conflicts.js';
import { autoCompact } from '../operations/auto-compact.js';
import { backOff } from '../storage/back-off.js';
import { Mutex } from '../storage/mutex.js';
import type { WriteOptions } from './options.js';
import type { Outcome } from './outcome.js';
import { Cursor } from './results.js';
import type { Caller } from './session-state.js';
import { StatementContext } from './statement-context.js';

/** One statement, or one call of the library. */
export interface Work<T> {
  run(context: StatementContext): Promise<T>;
  /** False if it takes rows from a source of the caller's, and so cannot run again after a conflict. */
  readonly replayable?: boolean;
  readonly onlyReads?: boolean;
}

interface Started<T> {
  readonly context: StatementContext;
  readonly value: T;
}

const MAX_ATTEMPTS = 50;
const LONGEST_PAUSE_MS = 500;

/** Losers in one process take turns, or each round would again have only one winner. */
const replays = new WeakMap<Warehouse, Mutex>();

async function attempt<T>(
  caller: Caller,
  options: WriteOptions,
  work: Work<T>,
): Promise<Started<T>> {
  const context = new StatementContext(caller, options);
  try {
    context.job.throwIfCancelled();
    return { context, value: await work.run(context) };
  } catch (error) {
    for (const transaction of context.scope.transactions) await transaction.abandon();
    await context.job.close();
    throw asSiltError(error);
  }
}

async function replay<T>(
  caller: Caller,
  options: WriteOptions,
  work: Work<T>,
): Promise<Started<T>> {
  for (let attempts = 2; ; attempts++) {
    try {
      return await attempt(caller, options, work);
    } catch (error) {
      if (!isConflict(error) || attempts === MAX_ATTEMPTS) throw error;
      await backOff(caller.session.warehouse.environment, attempts + 1, LONGEST_PAUSE_MS);
    }
  }
}

/** Runs work, again on the new version after a conflict. The caller closes `context.job`. */
async function start<T>(caller: Caller, options: WriteOptions, work: Work<T>): Promise<Started<T>> {
  const {
    session: { warehouse },
    slot,
  } = caller;
  if (slot?.block) {
    const run = (): Promise<Started<T>> =>
      attempt(caller, options, work).catch((error: unknown) => {
        slot.hasFailed = true;
        throw error;
      });
    return slot.inTurn(run, { onlyReads: work.onlyReads, takesRows: work.replayable === false });
  }
  try {
    return await attempt(caller, options, work);
  } catch (error) {
    if (!isConflict(error) || work.replayable === false) throw error;
    const turns = replays.get(warehouse) ?? new Mutex();
    replays.set(warehouse, turns);
    return turns.run(() => replay(caller, options, work));
  }
}

export function assertNotFailed({ slot }: Caller): void {
  if (slot?.block && slot.hasFailed)
    throw new SiltError(
      'TRANSACTION_ABORTED',
      'A statement of this transaction failed, so it can only be rolled back.',
    );
}

/** What follows a statement's commit. */
async function finish(context: StatementContext): Promise<void> {
  try {
    for (const transaction of context.scope.transactions) {
      const { log, added } = transaction;
      if (added.some(({ dataChange }) => dataChange))
        await autoCompact(context, log, transaction.table, added);
    }
    // A table that was created, renamed or dropped may have changed its publishing mode.
    await settlePublishing(context.job, context.session.warehouse);
  } catch (error) {
    throw asSiltError(error);
  } finally {
    await context.job.close();
  }
}

/** Runs work whose result needs nothing more from the engine. */
export async function perform<T>(caller: Caller, options: WriteOptions, work: Work<T>): Promise<T> {
  const { context, value } = await start(caller, options, work);
  await finish(context);
  return value;
}

/** Runs work that gives rows, and keeps what they need until `use` has read them. */
export async function* withCursor<T>(
  caller: Caller,
  options: WriteOptions,
  work: Work<Outcome>,
  use: (cursor: Cursor) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const { context, value } = await start(caller, options, work);
  try {
    yield* use(new Cursor(context.job, value));
  } catch (error) {
    throw asSiltError(error);
  } finally {
    await finish(context);
  }
}
