import { SiltError } from '../../errors.js';
import type { DeltaLog } from '../../log/delta-log.js';
import type { Snapshot } from '../../log/snapshot.js';
import { TIME_ZONE_SETTING } from '../../sql/statements/catalog.js';
import type { StatementContext } from '../statement-context.js';
import { commandRows } from './results.js';
import type { SparkSession } from './spark-session.js';
import { pathText } from './sql-text.js';

/** The dialect that Silt speaks, whatever the cluster's defaults. */
const DIALECT = {
  'spark.sql.ansi.enabled': 'true',
  'spark.sql.ansi.doubleQuotedIdentifiers': 'false',
  'spark.sql.caseSensitive': 'false',
  'spark.sql.storeAssignmentPolicy': 'ANSI',
  'spark.sql.timestampType': 'TIMESTAMP_LTZ',
  // With either of these on, the text of a parameter would not stay as it is.
  'spark.sql.parser.escapedStringLiterals': 'false',
  'spark.sql.variable.substitute': 'false',
};

/** Delta takes its log store from the cluster alone, so a session's own value would only hide that one. */
const LOG_STORE_SETTING = /^spark\.delta\.logStore\./;

function settingsOf({ session, commitOptions }: StatementContext): Map<string, string> {
  const ofCommit = Object.entries({
    'spark.databricks.delta.write.txnAppId': commitOptions.appId,
    'spark.databricks.delta.write.txnVersion': commitOptions.version?.toString(),
    'spark.databricks.delta.commitInfo.userMetadata': commitOptions.userMetadata,
  }).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return new Map([
    [TIME_ZONE_SETTING, 'UTC'],
    ...[...session.settings].filter(([name]) => !LOG_STORE_SETTING.test(name)),
    ...ofCommit,
    ...Object.entries(DIALECT),
  ]);
}

export function tableMismatch(location: string, finding: string): SiltError {
  return new SiltError(
    'REMOTE_TABLE_MISMATCH',
    `The cluster does not share the table at ${location}: ${finding} Keep the warehouse on storage that both reach by the same path.`,
  );
}

/** The table's id as the cluster sees it, or undefined if it finds none there. */
async function idOnCluster(
  { job }: StatementContext,
  spark: SparkSession,
  location: string,
): Promise<unknown> {
  try {
    const { fields, rows } = await commandRows(
      job,
      await spark.command(job, `DESCRIBE DETAIL ${pathText(location)}`),
    );
    return rows[0]?.[fields.findIndex(({ name }) => name === 'id')];
  } catch (error) {
    if (error instanceof SiltError && /NOT_FOUND|NOT_EXIST|MISSING_DELTA_TABLE/.test(error.code))
      return undefined;
    throw error;
  }
}

/** A session for the statement, with its settings and any `extra` ones. */
export function sessionFor(
  context: StatementContext,
  extra: Readonly<Record<string, string>> = {},
): Promise<SparkSession> {
  return context.session.cluster!.borrow(
    context.job,
    new Map([...settingsOf(context), ...Object.entries(extra)]),
  );
}

/** Fails unless the cluster has these very tables at their paths. Each is checked once. */
export async function assertShared(
  context: StatementContext,
  spark: SparkSession,
  tables: Iterable<readonly [DeltaLog, Snapshot]>,
): Promise<void> {
  const { sharedTables } = context.session.cluster!;
  for (const [{ location }, snapshot] of tables) {
    if (!snapshot.exists) continue;
    const { id } = snapshot.table.metadata;
    if (sharedTables.has(`${id} ${location}`)) continue;
    const seen = await idOnCluster(context, spark, location);
    if (seen !== id)
      throw tableMismatch(
        location,
        seen ? `its id is ${id} here and ${String(seen)} there.` : 'it finds no table there.',
      );
    sharedTables.add(`${id} ${location}`);
  }
}
