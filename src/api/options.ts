import type { EngineOptions } from '../engine/engine.js';
import type { Progress } from '../engine/job.js';
import type { CommitOptions } from '../log/transaction.js';
import type { Parameters } from '../sql/parser/parser.js';
import type { StorageOptions } from '../storage/options.js';
import type { Environment } from '../storage/storage.js';

export interface OpenOptions extends EngineOptions {
  readonly storage?: StorageOptions;
  /** Replaces the clock, randomness or storage, so that a test can drive them from a seed. */
  readonly environment?: Partial<Environment>;
}

export interface RunOptions {
  /** Values for `:name` markers, or for `?` markers in order. */
  readonly params?: Parameters;
  /** Aborting it cancels the work. A write that had not committed leaves the table unchanged. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

export interface WriteOptions extends RunOptions, CommitOptions {}
