import { hasCode, messageOf, SiltError } from '../../errors.js';
import { commitInfoOf, readActions } from '../../log/commits.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { Snapshot } from '../../log/snapshot.js';
import type { WriteResult } from '../../log/transaction.js';
import { hasRulesOnlySiltEnforces } from '../../protocol/constraints.js';
import type { HeldRows } from '../outcome.js';
import type { StatementContext } from '../statement-context.js';
import { assertShared, sessionFor, tableMismatch } from './access.js';
import { commandRows } from './results.js';
import type { SparkSession } from './spark-session.js';
import { isVisibleByPath } from './translation.js';

const LAST_COMMIT = 'spark.databricks.delta.lastCommitVersionInSession';
/** Delta's own stores for S3 lock within one JVM, or among the users of one DynamoDB table. */
const UNSAFE_LOG_STORE = /^(io\.delta\.storage|org\.apache\.spark\.sql\.delta\.storage)\./;

/** Whether a cluster may write the table. If not, Silt does. */
export function isWritableRemotely(log: DeltaLog, snapshot: Snapshot): boolean {
  return (
    !log.commits.catalog &&
    isVisibleByPath(snapshot) &&
    !(snapshot.exists && hasRulesOnlySiltEnforces(snapshot.table.metadata))
  );
}

async function assertSafeLogStore(
  context: StatementContext,
  spark: SparkSession,
  location: string,
): Promise<void> {
  const scheme = /^s3a?(?=:)/i.exec(location)?.[0].toLowerCase();
  if (!scheme) return;
  const [forScheme, forAll] = await spark.settings([
    `spark.delta.logStore.${scheme}.impl`,
    'spark.delta.logStore.class',
  ]);
  const store = forScheme ?? forAll;
  if (store && store === context.session.cluster!.safeLogStore && !UNSAFE_LOG_STORE.test(store))
    return;
  throw new SiltError(
    'REMOTE_UNSAFE_LOG_STORE',
    `The cluster would commit to ${location} with ${store ?? 'its default S3 log store'}, which is not known to be safe beside other writers. Write without the remote option, or give the cluster a log store that commits with a conditional write and add ;safe_log_store=CLASS to the connection string.`,
  );
}

async function commitMade(
  context: StatementContext,
  log: DeltaLog,
  before: Snapshot,
  version: number,
): Promise<WriteResult> {
  const file = version > before.version ? await log.commits.find(version) : undefined;
  if (!file)
    throw tableMismatch(
      log.location,
      `it wrote version ${version} there, which did not arrive here.`,
    );
  const logged =
    commitInfoOf(await readActions(context.environment.storage, file.location))?.operationMetrics ??
    {};
  return {
    version,
    metrics: Object.fromEntries(Object.entries(logged).map(([name, text]) => [name, Number(text)])),
  };
}

interface WriteNeeds {
  /** The other tables that the statement reads. */
  readonly sources?: ReadonlyMap<DeltaLog, Snapshot>;
  readonly settings?: Readonly<Record<string, string>>;
}

/** Has the cluster run one statement that writes a table. It is sent once, whatever happens. */
export async function writeRemotely(
  context: StatementContext,
  log: DeltaLog,
  sql: string,
  { sources = new Map(), settings }: WriteNeeds,
): Promise<HeldRows & { readonly write: WriteResult }> {
  const { job } = context;
  const transaction = await context.begin(log);
  const { snapshot } = transaction;
  transaction.assertWritable();
  const spark = await sessionFor(context, settings);
  await assertSafeLogStore(context, spark, log.location);
  await assertShared(context, spark, [[log, snapshot], ...sources]);
  await spark.unset(job, [LAST_COMMIT]);
  try {
    const rows = await spark.command(job, sql);
    const [version] = await spark.settings([LAST_COMMIT]);
    const write = version
      ? await commitMade(context, log, snapshot, Number(version))
      : { version: snapshot.version, metrics: {} };
    return { ...(await commandRows(job, rows)), write };
  } catch (error) {
    if (!hasCode(error, 'REMOTE_CONNECTION_FAILED')) throw error;
    throw new SiltError(
      'DELTA_COMMIT_STATE_UNKNOWN',
      `${messageOf(error)} The write to ${log.location} may or may not have been committed, and was not sent again. Look in its history after version ${snapshot.version}. A write with an appId and version can simply be repeated.`,
    );
  }
}
