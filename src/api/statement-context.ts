import { Names } from '../catalog/names.js';
import { settlePublishing } from '../catalog/publishing.js';
import { CatalogResolver } from '../catalog/resolver.js';
import { FUNCTIONS } from '../engine/functions/registry.js';
import { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { TransactionScope } from '../log/transaction-scope.js';
import type { CommitOptions, Transaction } from '../log/transaction.js';
import { Analyzer } from '../sql/analyzer/analyzer.js';
import { TIME_ZONE_SETTING } from '../sql/statements/catalog.js';
import type { Environment } from '../storage/storage.js';
import type { OperationContext } from '../table/context.js';
import type { WriteOptions } from './options.js';
import type { Caller, SessionState } from './session-state.js';
import type { TransactionSlot } from './transaction-slot.js';

function commitOptions(
  options: WriteOptions,
  settings: ReadonlyMap<string, string>,
): CommitOptions {
  const appId = options.appId ?? settings.get('spark.databricks.delta.write.txnAppId');
  const version = options.version ?? settings.get('spark.databricks.delta.write.txnVersion');
  const userMetadata =
    options.userMetadata ?? settings.get('spark.databricks.delta.commitInfo.userMetadata');
  if (appId === undefined && version === undefined) return { userMetadata };
  if (
    typeof appId === 'string' &&
    /^\d{1,19}$/.test(String(version)) &&
    BigInt(version!) < 2n ** 63n
  )
    return { appId, version: BigInt(version!), userMetadata };
  throw new SiltError(
    'DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS',
    `An exactly-once write needs both an appId and a version from 0 up, not ${appId} and ${version}.`,
  );
}

/** Everything that one attempt at one statement works with. Close its `job` afterwards. */
export class StatementContext implements OperationContext {
  readonly session: SessionState;
  readonly slot?: TransactionSlot;
  readonly environment: Environment;
  readonly names: Names;
  readonly analyzer: Analyzer;
  readonly scope: TransactionScope;
  readonly job: Job;

  constructor(
    { session, slot }: Caller,
    private readonly options: WriteOptions,
  ) {
    const { warehouse, namespace, engine, temporaryViews } = session;
    this.session = session;
    this.slot = slot;
    this.environment = warehouse.environment;
    this.names = new Names(warehouse, namespace, temporaryViews);
    const timeZone = this.setting(TIME_ZONE_SETTING) ?? 'UTC';
    const facts = {
      timeZone,
      now: this.environment.now(),
      catalog: namespace[0]!,
      schema: namespace[1]!,
    };
    this.analyzer = new Analyzer(FUNCTIONS, facts, new CatalogResolver(this, this.names));
    this.scope = new TransactionScope(() => this.commitOptions, slot?.block);
    this.job = new Job(engine, {
      signal: options.signal,
      onProgress: options.onProgress,
      timeZone,
    });
  }

  get commitOptions(): CommitOptions {
    return commitOptions(this.options, this.session.settings);
  }

  setting(name: string): string | undefined {
    return this.session.settings.get(name);
  }

  async begin(log: DeltaLog): Promise<Transaction> {
    // A switch of publishing that stopped halfway may have yet to reach this table.
    await settlePublishing(this.job, this.session.warehouse);
    return this.scope.begin(this.job, log);
  }
}
