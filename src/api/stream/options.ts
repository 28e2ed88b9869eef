import { SiltError } from '../../errors.js';
import type { StreamRules } from '../../table/stream/commit-rules.js';
import type { Room } from '../../table/stream/file-queue.js';
import type { StreamRequest } from '../../table/stream/reader.js';
import { checkOptions, timeTravelOf } from '../table/arguments.js';

export interface StreamOptions extends StreamRules {
  /** The first commit to read; `latest` is the next one made. By default the stream starts with the whole table. */
  readonly startingVersion?: number | bigint | 'latest';
  readonly startingTimestamp?: string | Date;
  /** Waits for new commits. By default the stream ends once it has caught up. */
  readonly follow?: boolean;
  /** Milliseconds between looks at the log while following. Default 500. */
  readonly pollInterval?: number;
  /** A folder in which the stream keeps its position. Once it has one, that is where it starts. */
  readonly checkpoint?: string;
  /** The most rows in a batch. */
  readonly maxRows?: number;
  /** The most data files that a batch reads. */
  readonly maxFiles?: number;
  /** About the most bytes of data files that a batch reads. */
  readonly maxBytes?: number;
  /** Aborting it ends the stream with `OPERATION_CANCELED`. */
  readonly signal?: AbortSignal;
}

const COUNTS = ['pollInterval', 'maxRows', 'maxFiles', 'maxBytes'] as const;
const SWITCHES = [
  'changeFeed',
  'ignoreDeletes',
  'skipChangeCommits',
  'allowSchemaChange',
  'follow',
] as const;

export const LIMITS_IN_MEMORY: Room = { rows: 100_000, files: 1000, bytes: 2 ** 25 };
/** For rows that stay in the engine. Each batch is a commit, so small ones would leave small files. */
export const LIMITS_IN_ENGINE: Room = { rows: Infinity, files: 1000, bytes: 2 ** 30 };

export function checkStreamOptions(options: StreamOptions): void {
  checkOptions('readStream', options, [
    'startingVersion',
    'startingTimestamp',
    'checkpoint',
    'signal',
    ...COUNTS,
    ...SWITCHES,
  ]);
  const refuse = (message: string): never => {
    throw new SiltError('INVALID_OPTIONS', message);
  };
  for (const name of COUNTS) {
    const value = options[name];
    if (value !== undefined && !(Number.isSafeInteger(value) && value > 0))
      refuse(`${name} is a whole number from 1 up, not ${value}.`);
  }
  for (const name of SWITCHES)
    if (![undefined, true, false].includes(options[name]))
      refuse(`${name} is true or false, not ${options[name]}.`);
  if (options.startingVersion !== undefined && options.startingTimestamp !== undefined)
    refuse('Give a startingVersion or a startingTimestamp, not both.');
  if (options.changeFeed && (options.ignoreDeletes || options.skipChangeCommits))
    refuse(
      'The change feed shows every change, so ignoreDeletes and skipChangeCommits do not apply to it.',
    );
}

export function streamRequestOf(options: StreamOptions, defaults: Room): StreamRequest {
  const {
    startingVersion: version,
    startingTimestamp: timestamp,
    maxRows,
    maxFiles,
    maxBytes,
  } = options;
  return {
    ...options,
    from: version === 'latest' ? version : timeTravelOf({ version, timestamp }),
    limits: {
      rows: maxRows ?? defaults.rows,
      files: maxFiles ?? defaults.files,
      bytes: maxBytes ?? defaults.bytes,
    },
  };
}
