import { Names } from '../catalog/names.js';
import { CatalogResolver } from '../catalog/resolver.js';
import { FUNCTIONS } from '../engine/functions/registry.js';
import { Job } from '../engine/job.js';
import type { Progress } from '../engine/job.js';
import type { DeltaLog } from '../log/delta-log.js';
import { TransactionScope } from '../log/transaction-scope.js';
import type { Transaction } from '../log/transaction.js';
import { Analyzer } from '../sql/analyzer/analyzer.js';
import type { Parameters } from '../sql/parser/parser.js';
import { TIME_ZONE_SETTING } from '../sql/statements/catalog.js';
import type { Environment } from '../storage/storage.js';
import type { OperationContext } from '../table/context.js';
import type { SessionState } from './session-state.js';

export interface RunOptions {
  /** Values for `:name` markers, or for `?` markers in order. */
  readonly params?: Parameters;
  /** Aborting it cancels the work. A write that had not committed leaves the table unchanged. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** Everything that one attempt at one statement works with. Close its `job` afterwards. */
export class StatementContext implements OperationContext {
  readonly job: Job;
  readonly environment: Environment;
  readonly names: Names;
  readonly analyzer: Analyzer;
  private readonly transactions = new TransactionScope();

  constructor(
    readonly session: SessionState,
    { signal, onProgress }: RunOptions,
  ) {
    const { warehouse, namespace, engine, temporaryViews } = session;
    const timeZone = this.setting(TIME_ZONE_SETTING) ?? 'UTC';
    this.environment = warehouse.environment;
    this.job = new Job(engine, { signal, onProgress, timeZone });
    this.names = new Names(warehouse, namespace);
    const facts = {
      timeZone,
      now: this.environment.now(),
      catalog: namespace[0]!,
      schema: namespace[1]!,
    };
    this.analyzer = new Analyzer(
      FUNCTIONS,
      facts,
      new CatalogResolver(this, this.names, temporaryViews),
    );
  }

  setting(name: string): string | undefined {
    return this.session.settings.get(name);
  }

  begin(log: DeltaLog): Promise<Transaction> {
    return this.transactions.begin(this.job, log);
  }
}
