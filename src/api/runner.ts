import { asSiltError } from '../errors.js';
import type { SiltError } from '../errors.js';
import { locate } from '../sql/analyzer/context.js';
import { positionOf } from '../sql/parser/lexer.js';
import { parseScript } from '../sql/statements/script.js';
import type { Outcome } from './outcome.js';
import { Cursor } from './results.js';
import type { SessionState } from './session-state.js';
import { StatementContext } from './statement-context.js';
import type { RunOptions } from './statement-context.js';
import { runStatement } from './statements/handlers.js';

/** Runs one operation of the library, or one statement. The caller closes `context.job`. */
export async function start<T>(
  session: SessionState,
  options: RunOptions,
  work: (context: StatementContext) => Promise<T>,
): Promise<{ context: StatementContext; value: T }> {
  const context = new StatementContext(session, options);
  try {
    context.job.throwIfCancelled();
    return { context, value: await work(context) };
  } catch (error) {
    await context.job.close();
    throw asSiltError(error);
  }
}

/** Runs an operation whose result needs nothing more from the engine. */
export async function perform<T>(
  session: SessionState,
  options: RunOptions,
  work: (context: StatementContext) => Promise<T>,
): Promise<T> {
  const { context, value } = await start(session, options, work);
  await context.job.close();
  return value;
}

/** Runs work that gives rows, and keeps what they need until `use` has read them. */
export async function* withCursor<T>(
  session: SessionState,
  options: RunOptions,
  work: (context: StatementContext) => Promise<Outcome>,
  use: (cursor: Cursor) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const { context, value } = await start(session, options, work);
  try {
    yield* use(new Cursor(context.job, value));
  } catch (error) {
    throw asSiltError(error);
  } finally {
    await context.job.close();
  }
}

function positioned(failure: unknown, source: string): SiltError {
  const error = asSiltError(failure);
  if (error.offset !== undefined) error.position = positionOf(source, error.offset);
  delete error.offset;
  return error;
}

/** Runs a script, and hands each statement's result to `use` before the next one starts. */
export async function* runScript<T>(
  session: SessionState,
  source: string,
  options: RunOptions,
  use: (cursor: Cursor, isLast: boolean) => AsyncIterable<T>,
): AsyncGenerator<T> {
  let at: number | undefined;
  try {
    const entries = parseScript(source, options.params);
    for (const entry of entries) {
      at = entry.at;
      yield* withCursor(
        session,
        options,
        (context) => runStatement(context, entry.statement),
        (cursor) => use(cursor, entry === entries.at(-1)),
      );
    }
  } catch (error) {
    throw positioned(at === undefined ? error : locate(error, at), source);
  }
}
