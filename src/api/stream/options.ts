import type { StreamRules } from '../../table/stream/commit-rules.js';
import type { Room } from '../../table/stream/file-queue.js';
import type { StreamRequest } from '../../table/stream/reader.js';
import { checkOptions, invalidOptions } from '../option-checks.js';
import { timeTravelOf } from '../table/arguments.js';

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

const STREAM_KEYS: readonly (keyof StreamOptions)[] = [
  'startingVersion',
  'startingTimestamp',
  'changeFeed',
  'ignoreDeletes',
  'skipChangeCommits',
  'allowSchemaChange',
  'follow',
  'pollInterval',
  'checkpoint',
  'maxRows',
  'maxFiles',
  'maxBytes',
  'signal',
];

export const LIMITS_IN_MEMORY: Room = { rows: 100_000, files: 1000, bytes: 2 ** 25 };
/** For rows that stay in the engine. Each batch is a commit, so small ones would leave small files. */
export const LIMITS_IN_ENGINE: Room = { rows: Infinity, files: 1000, bytes: 2 ** 30 };

export function checkStreamOptions(options: StreamOptions): void {
  checkOptions('readStream', options, STREAM_KEYS);
  if (options.startingVersion !== undefined && options.startingTimestamp !== undefined)
    throw invalidOptions('Give a startingVersion or a startingTimestamp, not both.');
  if (options.changeFeed && (options.ignoreDeletes || options.skipChangeCommits))
    throw invalidOptions(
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
