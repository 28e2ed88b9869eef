import type { Job } from '../engine/job.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Transaction } from '../log/transaction.js';
import type { Analyzer } from '../sql/analyzer/analyzer.js';
import type { Environment } from '../storage/storage.js';

/** What one statement works with, whether it came from SQL, the library or the explorer. */
export interface OperationContext {
  readonly job: Job;
  readonly environment: Environment;
  /** Resolves names through the catalog, in the caller's session. */
  readonly analyzer: Analyzer;
  /** A value given by SET. */
  setting(name: string): string | undefined;
  /** The statement's one transaction on a table, which its reads of that table share. */
  begin(log: DeltaLog): Promise<Transaction>;
}
