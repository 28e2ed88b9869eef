import { shown } from '../../errors.js';
import { isConflict } from '../../log/conflicts.js';
import type { WriteResult } from '../../log/transaction.js';
import { commitBatch, overtaken, pipeState } from '../../operations/stream-sink.js';
import type { BatchCommit } from '../../operations/stream-sink.js';
import { backOff } from '../../storage/back-off.js';
import type { DeltaTable } from '../delta-table.js';
import { checkOptions, invalidOptions } from '../option-checks.js';
import type { WriteOptions } from '../options.js';
import type { TableHandle } from '../table/handle.js';
import { LIMITS_IN_ENGINE, LIMITS_IN_MEMORY } from './options.js';
import type { StreamSource } from './source.js';

export interface PipeOptions<T, U> {
  /** Names the pipe. The target keeps its position under this name. */
  readonly appId: string;
  /**
   * Writes a batch, in place of appending it. What it does through `transaction` lands once. It is
   * called again for rows whose transaction did not land.
   */
  readonly write?: (rows: T[], transaction: DeltaTable<U>) => Promise<unknown>;
  /** Adds the stream's new columns to the target. Not for `write`. */
  readonly mergeSchema?: boolean;
}

const MAX_CONFLICTS_IN_A_ROW = 50;
const LONGEST_PAUSE_MS = 500;

function checkPipe<T, U>(
  source: StreamSource,
  target: DeltaTable<U>,
  options: PipeOptions<T, U>,
): void {
  checkOptions('pipeTo', options, ['appId', 'write', 'mergeSchema']);
  if (!target?.handle) throw invalidOptions(`pipeTo writes to a DeltaTable, not ${shown(target)}.`);
  if (typeof options.appId !== 'string' || options.appId === '')
    throw invalidOptions('A pipe needs appId, a name that stays the same from run to run.');
  if (options.write && options.mergeSchema)
    throw invalidOptions('With write, pass mergeSchema to the calls that it makes.');
  if (source.options.checkpoint !== undefined)
    throw invalidOptions('A pipe keeps its position in its target, so it takes no checkpoint.');
  if (source.handle.located.log.location === target.handle.located.log.location)
    throw invalidOptions(`The table at ${target.handle.located.url} cannot be piped into itself.`);
}

async function commitTo(
  handle: TableHandle,
  options: WriteOptions,
  commit: BatchCommit,
): Promise<void> {
  const result = await handle.write(
    options,
    { transactional: true, replayable: false },
    async (context, log) => ({
      ...(await commitBatch(context, log, commit)),
      isNew: true,
    }),
  );
  // A write whose version the table has seen is skipped, but the rival may have cut its batch elsewhere.
  if (!result.isNew) throw overtaken(commit.appId);
}

/** Writes a stream into a table exactly once. After a conflict it goes on from what the target holds. */
export async function pipe<T, U>(
  source: StreamSource,
  target: DeltaTable<U>,
  options: PipeOptions<T, U>,
): Promise<WriteResult> {
  checkPipe(source, target, options);
  const { appId, write, mergeSchema } = options;
  const { signal } = source.options;
  const { handle } = target;
  const land = async (commit: BatchCommit): Promise<unknown> => {
    const once = { signal, appId, version: commit.epoch };
    const { rows } = write ? await source.read<T>(commit.batch) : { rows: [] };
    if (!write || rows.length === 0)
      return commitTo(handle, once, { ...commit, append: write ? undefined : { mergeSchema } });
    return target.transaction(async (transaction) => {
      await commitTo(transaction.handle, { signal }, commit);
      await write(rows, transaction);
    }, once);
  };
  let numBatches = 0;
  for (let conflicts = 0; ;) {
    try {
      const state = await handle.read({ signal }, async (context, log) =>
        pipeState((await context.begin(log)).snapshot, appId),
      );
      let { epoch } = state;
      for await (const batch of source.batches(
        state.position,
        write ? LIMITS_IN_MEMORY : LIMITS_IN_ENGINE,
      )) {
        await land({ appId, epoch: ++epoch, batch });
        if (batch.slices.length > 0) numBatches++;
        conflicts = 0;
      }
      return { version: target.version, metrics: { numBatches } };
    } catch (error) {
      if (!isConflict(error) || ++conflicts === MAX_CONFLICTS_IN_A_ROW) throw error;
      await backOff(handle.located.log.environment, conflicts, LONGEST_PAUSE_MS);
    }
  }
}
