import { hasCode, SiltError } from '../../errors.js';
import { assertSameTable } from '../../log/commit-follower.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { Snapshot } from '../../log/snapshot.js';
import type { TimeTravelSyntax } from '../../sql/syntax.js';
import type { OperationContext } from '../context.js';
import { evaluateTime, resolveVersion } from '../time-travel.js';
import type { StreamPosition } from './batch.js';

export interface StreamStart {
  /** Where an earlier run stopped. It overrides the others. */
  readonly resumed?: StreamPosition;
  /** The first commit to read. Without it, the stream starts with a snapshot. */
  readonly from?: TimeTravelSyntax | 'latest';
  /** By default, the latest. */
  readonly snapshotVersion?: number;
}

async function firstVersion(
  context: OperationContext,
  log: DeltaLog,
  latest: number,
  from: TimeTravelSyntax | 'latest',
): Promise<number> {
  if (from === 'latest') return latest + 1;
  try {
    return await resolveVersion(context, log, from, 'atOrAfter');
  } catch (error) {
    // Nothing was committed since then. For a time still to come, something yet might be before it.
    const isQuiet = hasCode(error, 'DELTA_TIMESTAMP_GREATER_THAN_COMMIT') && 'timestamp' in from;
    if (isQuiet && (await evaluateTime(context, from.timestamp)) <= context.environment.now())
      return latest + 1;
    throw error;
  }
}

export async function startingPosition(
  context: OperationContext,
  log: DeltaLog,
  latest: Snapshot,
  { resumed, from, snapshotVersion = latest.version }: StreamStart,
  changeFeed: boolean,
): Promise<StreamPosition> {
  if (resumed) {
    assertSameTable(latest, resumed.tableId, resumed.version);
    if (resumed.changeFeed === changeFeed) return resumed;
    throw new SiltError(
      'STREAM_OPTIONS_CHANGED',
      `The stream began with changeFeed: ${resumed.changeFeed}. Keep that, or use a new checkpoint or appId.`,
    );
  }
  const version = from ? await firstVersion(context, log, latest.version, from) : snapshotVersion;
  // A time is resolved against the log as it is now, which may have grown.
  if (version > latest.version + 1 && typeof from === 'object' && 'version' in from)
    throw new SiltError(
      'DELTA_VERSION_NOT_FOUND',
      `A stream cannot start at version ${version}, since the latest is ${latest.version}.`,
    );
  return { tableId: latest.table.metadata.id, changeFeed, version, inSnapshot: !from, row: 0 };
}
