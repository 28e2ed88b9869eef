import { SiltError } from '../../errors.js';
import type { ChangeRange } from '../../table/change-feed.js';
import type { RunOptions } from '../options.js';
import { checkOptions } from '../option-checks.js';
import { RUN_KEYS, timeTravelOf } from './arguments.js';

/** Both ends are included. Without an end, the range runs to the latest version. */
export interface ChangesOptions extends RunOptions {
  readonly startingVersion?: number;
  readonly startingTimestamp?: string | Date;
  readonly endingVersion?: number;
  readonly endingTimestamp?: string | Date;
}

export type Change<T> = T & {
  readonly _change_type: 'insert' | 'delete' | 'update_preimage' | 'update_postimage';
  readonly _commit_version: bigint;
  readonly _commit_timestamp: string;
};

export function changeRangeOf(options: ChangesOptions): ChangeRange {
  checkOptions('changes', options, [
    'startingVersion',
    'startingTimestamp',
    'endingVersion',
    'endingTimestamp',
    ...RUN_KEYS,
  ]);
  const start = timeTravelOf({
    version: options.startingVersion,
    timestamp: options.startingTimestamp,
  });
  if (start)
    return {
      start,
      end: timeTravelOf({ version: options.endingVersion, timestamp: options.endingTimestamp }),
    };
  throw new SiltError(
    'DELTA_NO_START_FOR_CDC_READ',
    'changes needs a startingVersion or a startingTimestamp.',
  );
}
