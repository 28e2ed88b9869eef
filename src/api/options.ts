import type { UnityOptions } from '../catalog/attached.js';
import type { EngineOptions } from '../engine/engine.js';
import type { Progress } from '../engine/job.js';
import type { CommitOptions } from '../log/transaction.js';
import type { Parameters } from '../sql/parser/parser.js';
import type { StorageOptions } from '../storage/options.js';
import type { Environment } from '../storage/storage.js';

export interface OpenOptions extends EngineOptions {
  readonly storage?: StorageOptions;
  /** Reads tables as other engines see them, which differs while publishing is paused. It never writes. */
  readonly published?: boolean;
  /** A Spark Connect string, such as `sc://host:15002`. Queries and heavy writes then run on that cluster. */
  readonly remote?: string;
  /** A Unity Catalog server, whose catalogs appear beside the warehouse's own. */
  readonly unity?: UnityOptions;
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
