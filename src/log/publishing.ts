// Pausing and resuming one table. docs/publishing.md explains the scheme.
import type { Job } from '../engine/job.js';
import { hasCode } from '../errors.js';
import { withPause } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { checkpointNow } from './checkpoint-writer.js';
import { isConflict, SWITCH_OPERATION } from './conflicts.js';
import type { DeltaLog } from './delta-log.js';
import { heldCommits, publishHeld } from './held-commits.js';
import type { Snapshot } from './snapshot.js';
import { Transaction } from './transaction.js';

export type PublishingMode = 'AUTO' | 'PAUSED';

export interface PublishingState {
  readonly mode: PublishingMode;
  /** The latest version that other engines see. */
  readonly publishedVersion: number;
  /** How many later ones only Silt sees. */
  readonly heldVersions: number;
}

/** It costs no request unless the table is paused. */
export async function publishingState(log: DeltaLog, snapshot: Snapshot): Promise<PublishingState> {
  const heldVersions = (await heldCommits(log, snapshot)).length;
  return {
    mode: snapshot.isPaused ? 'PAUSED' : 'AUTO',
    publishedVersion: snapshot.version - heldVersions,
    heldVersions,
  };
}

class SwitchTransaction extends Transaction {
  flip(job: Job, mode: PublishingMode): Promise<number> {
    const operation = { name: SWITCH_OPERATION, parameters: { dataLakeLogPublishing: mode } };
    this.assertWritable();
    return this.record(job, operation, [
      { protocol: withPause(this.table.protocol, mode === 'PAUSED') },
    ]);
  }
}

async function publishAll(job: Job, log: DeltaLog, snapshot: Snapshot): Promise<void> {
  if (
    (await publishHeld(job, log, snapshot)) <
    property(snapshot.table.metadata, 'delta.checkpointInterval')
  )
    return;
  // Other engines have none of the checkpoints of the pause. The next one would do as well.
  await checkpointNow(job, log, await log.latest(job)).catch(() => undefined);
}

/**
 * Brings a table into the mode that `wanted` gives. That is asked after each look at the table, so
 * a process that stalled cannot undo a later switch. A table that Silt cannot write is left alone.
 */
export async function switchPublishing(
  job: Job,
  log: DeltaLog,
  wanted: () => Promise<PublishingMode>,
): Promise<void> {
  for (;;) {
    try {
      const snapshot = await log.latest(job);
      if (!snapshot.exists) return;
      const mode = await wanted();
      if (snapshot.isPaused === (mode === 'PAUSED'))
        return snapshot.isPaused ? undefined : await publishAll(job, log, snapshot);
      await new SwitchTransaction(log, snapshot).flip(job, mode);
    } catch (error) {
      if (
        hasCode(
          error,
          'DELTA_UNSUPPORTED_FEATURES_FOR_READ',
          'DELTA_UNSUPPORTED_FEATURES_FOR_WRITE',
          'DELTA_INVALID_PROTOCOL_VERSION',
          'STORAGE_UNSUPPORTED',
        )
      )
        return;
      if (!isConflict(error)) throw error;
    }
  }
}
