import { asSiltError, shown, SiltError } from '../errors.js';
import { positionOf } from '../sql/parser/lexer.js';
import { parseScript } from '../sql/statements/script.js';
import type { ScriptEntry } from '../sql/statements/script.js';
import { invalidOptions } from './option-checks.js';
import type { WriteOptions } from './options.js';
import type { Cursor } from './results.js';
import { assertNotFailed, withCursor } from './runner.js';
import type { Caller } from './session-state.js';
import { assertNoVariables } from './settings.js';
import { runStatement } from './statements/handlers.js';
import { TransactionSlot } from './transaction-slot.js';

/** A statement of a script that has just run. */
export interface Step {
  readonly text: string;
  readonly isLast: boolean;
  readonly cursor: Cursor;
}

const READS = /^(query|explain|list|show.*|describe.*)$/;
/** Those whose whole effect a ROLLBACK can undo, and those that change only the session. */
const TRANSACTIONAL =
  /^(insert|update|delete|merge|truncate|copyInto|begin|commit|rollback|use|set|reset)$/;

function assertAllowed(caller: Caller, { statement, text }: ScriptEntry): void {
  if (!caller.slot?.block || statement.kind === 'commit' || statement.kind === 'rollback') return;
  assertNotFailed(caller);
  if (
    READS.test(statement.kind) ||
    TRANSACTIONAL.test(statement.kind) ||
    (statement.kind === 'createView' && statement.temporary)
  )
    return;
  throw new SiltError(
    'TRANSACTION_NOT_SUPPORTED.COMMAND',
    `A transaction can hold queries, INSERT, UPDATE, DELETE and MERGE, but not ${text.split(/\s/, 1)[0]}. Run that before BEGIN or after COMMIT.`,
  );
}

/** Mistakes that show before anything runs. */
function checkScript(entries: readonly ScriptEntry[], caller: Caller, options: WriteOptions): void {
  const markers = entries.filter(({ statement }) =>
    ['begin', 'commit', 'rollback'].includes(statement.kind),
  );
  const last = markers.at(-1);
  if (!caller.slot && last?.statement.kind === 'begin') {
    const message =
      'This script begins a transaction and does not end it. Add COMMIT, or use lake.session() to spread a transaction over several calls.';
    throw new SiltError('TRANSACTION_NOT_COMMITTED', message, { at: last.at });
  }
  const isOneTransaction =
    markers.length === 2 && markers[0] === entries[0] && last === entries.at(-1);
  if (options.appId !== undefined && entries.length > 1 && !isOneTransaction) {
    throw new SiltError(
      'DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS',
      'An appId and version cover one commit. Pass one statement, or put BEGIN and COMMIT around them.',
    );
  }
}

/** Turns an error's offset in `source` into a line and column. */
export function positioned(failure: unknown, source: string, fallbackOffset?: number): SiltError {
  const error = asSiltError(failure);
  const offset = error.offset ?? fallbackOffset;
  if (offset !== undefined) error.position = positionOf(source, offset);
  delete error.offset;
  return error;
}

/** Runs a script, and hands each statement's result to `use` before the next one starts. */
export async function* runScript<T>(
  owner: Caller,
  source: string,
  options: WriteOptions,
  use: (step: Step) => AsyncIterable<T>,
): AsyncGenerator<T> {
  if (typeof source !== 'string')
    throw invalidOptions(
      `Expected SQL in a string, not ${shown(source)}. Bind values with the params option.`,
    );
  const slot = owner.slot ?? new TransactionSlot();
  const caller = { ...owner, slot };
  const blockBefore = slot.block;
  let current: ScriptEntry | undefined;
  try {
    const entries = parseScript(source, options.params);
    checkScript(entries, owner, options);
    for (const entry of entries) {
      current = entry;
      const { statement, text } = entry;
      const isLast = current === entries.at(-1);
      assertAllowed(caller, entry);
      assertNoVariables(text, caller.session.settings);
      // A transaction's one commit is the one that carries the appId.
      const given =
        slot.block && statement.kind !== 'commit'
          ? { ...options, appId: undefined, version: undefined }
          : options;
      yield* withCursor(
        caller,
        given,
        { run: (context) => runStatement(context, entry), onlyReads: READS.test(statement.kind) },
        (cursor) => use({ text, isLast, cursor }),
      );
    }
  } catch (error) {
    slot.hasFailed = true;
    if (slot.block && slot.block !== blockBefore) await slot.end().discard();
    throw positioned(error, source, current?.at);
  }
}
