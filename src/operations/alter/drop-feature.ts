import { SiltError } from '../../errors.js';
import { checkpointNow } from '../../log/checkpoint-writer.js';
import { cleanUpLog } from '../../log/clean-up.js';
import { readActions } from '../../log/commits.js';
import type { DeltaLog } from '../../log/delta-log.js';
import { ROW_TRACKING_DOMAIN } from '../../log/stamping.js';
import type { Transaction, WriteResult } from '../../log/transaction.js';
import type { Action } from '../../protocol/actions.js';
import { HOUR } from '../../protocol/durations.js';
import { featuresOf, findFeature, protocolFor } from '../../protocol/features.js';
import { property } from '../../protocol/properties.js';
import { withoutKeys } from '../../protocol/property-changes.js';
import { parseSchema } from '../../protocol/schema.js';
import { TableDefinition } from '../../protocol/table-definition.js';
import type { OperationContext } from '../../table/context.js';
import { PROTECTED_BEFORE, ROW_TRACKING_COLUMNS } from '../../table/evolution.js';
import {
  CLEAR_TRACES,
  hasTraces,
  metadataUses,
  protectVectorFiles,
  removedDomains,
} from './feature-traces.js';
import { Steps } from './steps.js';

const PROTECTION = 'checkpointProtection';

/** As many as Spark writes, so that a reader that finds one damaged need not go back to older commits. */
const BARRIER_CHECKPOINTS = 3;

const PROPERTIES_TO_REMOVE: Readonly<Record<string, readonly string[]>> = {
  [PROTECTION]: [PROTECTED_BEFORE],
  materializePartitionColumns: ['delta.enableMaterializePartitionColumnsFeature'],
  rowTracking: [
    'delta.enableRowTracking',
    'delta.rowTrackingSuspended',
    ...Object.keys(ROW_TRACKING_COLUMNS),
  ],
};

interface Dropped {
  /** As the protocol lists it. */
  readonly name: string;
  /** Without `-preview`. */
  readonly feature: string;
  /** Whether old versions stay unreadable to a reader that lacks it. */
  readonly marksHistory: boolean;
}

function checkDroppable(
  { protocol }: TableDefinition,
  written: string,
  truncateHistory: boolean,
): Dropped {
  const present = featuresOf(protocol);
  const found = findFeature(written);
  const advice = `The table has ${present.join(', ') || 'none'}.`;
  if (!found)
    throw new SiltError(
      'DELTA_FEATURE_DROP_UNSUPPORTED_CLIENT_FEATURE',
      `${written} is not a table feature that Silt knows. ${advice}`,
    );
  const { name, droppable, affectsReaders: marksHistory = false } = found;
  if (!present.includes(name))
    throw new SiltError(
      'DELTA_FEATURE_DROP_FEATURE_NOT_PRESENT',
      `The table does not have the feature ${name}. ${advice}`,
    );
  if (!droppable)
    throw new SiltError(
      'DELTA_FEATURE_DROP_NONREMOVABLE_FEATURE',
      `The feature ${name} cannot be dropped. Copy the rows to a new table without it.`,
    );
  if (truncateHistory && !marksHistory && name !== PROTECTION)
    throw new SiltError(
      'DELTA_FEATURE_DROP_HISTORY_TRUNCATION_NOT_ALLOWED',
      `Dropping ${name} needs no TRUNCATE HISTORY. Leave that out.`,
    );
  if (!truncateHistory && name === PROTECTION)
    throw new SiltError(
      'DELTA_FEATURE_CAN_ONLY_DROP_CHECKPOINT_PROTECTION_WITH_HISTORY_TRUNCATION',
      `${name} can be dropped only with TRUNCATE HISTORY.`,
    );
  const dependent = present.find((other) => findFeature(other)?.requires?.includes(name));
  if (dependent)
    throw new SiltError(
      'DELTA_FEATURE_DROP_DEPENDENT_FEATURE',
      `The feature ${dependent} needs ${name}. Drop that first.`,
    );
  return { name, feature: name.replace(/-preview$/, ''), marksHistory };
}

async function checkpoint({ context: { job }, log }: Steps): Promise<void> {
  await checkpointNow(job, log, await log.latest(job));
}

async function checkpointNewVersion(steps: Steps): Promise<void> {
  await steps.commit(() => ({
    operation: { name: 'Empty Commit', evenIfEmpty: true },
    actions: [],
  }));
  await checkpoint(steps);
}

function actionUses(feature: string, { metaData, add, remove }: Action): boolean {
  if (metaData)
    return metadataUses(feature, {
      schema: parseSchema(metaData.schemaString),
      configuration: metaData.configuration,
    });
  return feature === 'deletionVectors' && (add ?? remove)?.deletionVector !== undefined;
}

async function historyUses({ context, log }: Steps, feature: string): Promise<boolean> {
  const { commits } = await log.commits.list(0);
  const oldest = commits[0]!.version;
  if (feature === PROTECTION)
    return oldest < property((await log.latest(context.job)).table.metadata, PROTECTED_BEFORE);
  if (await hasTraces(context, await log.at(context.job, oldest), feature)) return true;
  for (const { location } of commits) {
    if (
      (await readActions(log.environment.storage, location)).some((action) =>
        actionUses(feature, action),
      )
    )
      return true;
  }
  return false;
}

/** Deletes the versions that need the feature, once no running transaction can still be reading them. */
async function truncate(
  steps: Steps,
  { name, feature }: Dropped,
  justCleared: boolean,
): Promise<void> {
  const { context, log } = steps;
  const retention = property(
    (await log.latest(context.job)).table.metadata,
    'delta.dropFeatureTruncateHistory.retentionDuration',
  );
  await checkpointNewVersion(steps);
  if (!justCleared) await cleanUpLog(context.job, log, retention);
  if (!justCleared && !(await historyUses(steps, feature))) return;
  throw new SiltError(
    justCleared
      ? 'DELTA_FEATURE_DROP_WAIT_FOR_RETENTION_PERIOD'
      : 'DELTA_FEATURE_DROP_HISTORICAL_VERSIONS_EXIST',
    `The latest version no longer uses ${name}, but recent ones do. Run this statement again in ${retention / HOUR} hours, when they can be deleted.`,
  );
}

function downgrade(
  transaction: Transaction,
  { name, feature }: Dropped,
  protectsHistory: boolean,
): Action[] {
  const {
    table: { protocol, metadata },
    snapshot,
  } = transaction;
  const features = [
    ...featuresOf(protocol).filter((other) => other !== name),
    ...(protectsHistory ? [PROTECTION] : []),
  ];
  const configuration = {
    ...withoutKeys(metadata.configuration, PROPERTIES_TO_REMOVE[feature] ?? []),
    ...(protectsHistory && { [PROTECTED_BEFORE]: String(snapshot.version + 1) }),
  };
  transaction.redefine(new TableDefinition(protocolFor(features), { ...metadata, configuration }));
  // A rival that added rows meanwhile may have used the feature.
  transaction.recordRead(undefined);
  return removedDomains(
    snapshot,
    (domain) => feature === 'rowTracking' && domain === ROW_TRACKING_DOMAIN,
  );
}

/** Takes a feature out of use, then out of the protocol. A run that stops halfway is finished by the next. */
export async function dropFeature(
  context: OperationContext,
  log: DeltaLog,
  written: string,
  truncateHistory: boolean,
): Promise<WriteResult> {
  log.commits.catalog?.assertAccepts('DROP FEATURE', []);
  const steps = new Steps(context, log);
  const first = await steps.begin();
  first.assertWritable();
  const dropped = checkDroppable(first.table, written, truncateHistory);
  const { name, feature } = dropped;
  const hadTraces = await hasTraces(context, first.snapshot, feature);
  if (hadTraces) await CLEAR_TRACES[feature]!(steps);

  const protectsHistory = dropped.marksHistory && !truncateHistory;
  if (truncateHistory) await truncate(steps, dropped, hadTraces);
  if (protectsHistory) {
    if (feature === 'deletionVectors')
      await steps.commit((transaction) => protectVectorFiles(context, transaction));
    for (let count = 0; count < BARRIER_CHECKPOINTS; count++) await checkpointNewVersion(steps);
  }
  const version = await steps.commit(async (transaction) => {
    if (await hasTraces(context, transaction.snapshot, feature))
      throw new SiltError(
        'DELTA_FEATURE_DROP_CONFLICT_REVALIDATION_FAIL',
        `Another writer used ${name} while it was being dropped. Try again.`,
      );
    return {
      operation: { name: 'DROP FEATURE', parameters: { featureName: name, truncateHistory } },
      actions: downgrade(transaction, dropped, protectsHistory),
    };
  });
  if (dropped.marksHistory) await checkpoint(steps);
  return { version, metrics: {} };
}
