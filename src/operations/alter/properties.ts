import { SiltError } from '../../errors.js';
import type { Transaction } from '../../log/transaction.js';
import { removalOf } from '../../protocol/actions.js';
import type { Action, StringMap } from '../../protocol/actions.js';
import { clusteringColumns, clusteringDomain } from '../../protocol/clustering.js';
import { constraintsOf } from '../../protocol/constraints.js';
import { property } from '../../protocol/properties.js';
import {
  canonicalKey,
  checkedProperties,
  FEATURE_PREFIX,
  isDerivedProperty,
  withoutKeys,
} from '../../protocol/property-changes.js';
import { select } from '../../sql/plan.js';
import { namesOf, resolveClustering } from '../../table/cluster-by.js';
import type { OperationContext } from '../../table/context.js';
import { redefineTable } from '../../table/evolution.js';
import type { TableChange } from '../../table/evolution.js';
import { readDataFiles, rowAttributes } from '../../table/read-files.js';
import { rowTracking } from '../../table/row-tracking.js';
import { writeDataFiles, writeMetrics } from '../../table/write-files.js';
import type { StagedWrite } from '../insert.js';

/** Rewrites every file under the columns' own names. */
async function removeColumnMapping(
  context: OperationContext,
  transaction: Transaction,
  change: TableChange,
): Promise<StagedWrite> {
  const { job, environment } = context;
  const { table: before, snapshot } = transaction;
  const clusterBy = clusteringColumns(before, snapshot.state.domains).map(namesOf);
  const table = await redefineTable(context, transaction, { ...change, replacesData: true });
  const clustering = resolveClustering(table, clusterBy);

  const files = await transaction.readFiles(job);
  const attributes = rowAttributes(before);
  const tracking = rowTracking(before);
  const tracked = (tracking ? [tracking.rowId, tracking.commitVersion] : []).filter(
    ({ field }) => field,
  );
  const rows = select(await readDataFiles(job, snapshot, files, attributes, { tracking }), [
    ...attributes.columns,
    ...tracked.map(({ attribute }) => attribute),
  ]);
  const added = await writeDataFiles(context, transaction, rows, {
    dataChange: false,
    clustering,
    extraFields: tracked.map(({ field }) => field!),
  });
  const { numOutputBytes, numOutputRows } = writeMetrics(added);
  return {
    operation: {
      name: 'REMOVE COLUMN MAPPING',
      metrics: {
        numRewrittenFiles: files.length,
        numOutputBytes: numOutputBytes!,
        numCopiedRows: numOutputRows!,
      },
    },
    actions: [
      ...(clustering.length > 0 ? [{ domainMetadata: clusteringDomain(table, clustering) }] : []),
      ...files.map((file) => ({ remove: removalOf(file, environment.now(), false) })),
      ...added.map((add) => ({ add })),
    ],
  };
}

/** Adds the files that lack row ids again, and the commit gives them some. */
async function backfillRowIds(
  { job }: OperationContext,
  transaction: Transaction,
): Promise<Action[]> {
  const files = await transaction.readFiles(job);
  return files
    .filter(({ baseRowId }) => baseRowId === undefined)
    .map((file) => ({ add: { ...file, dataChange: false } }));
}

/** Changes the properties, and the files where the new ones call for it. */
async function reconfigure(
  context: OperationContext,
  transaction: Transaction,
  change: TableChange & { configuration: StringMap },
  operation: StagedWrite['operation'],
): Promise<StagedWrite> {
  const before = transaction.table;
  if (before.columnMapping !== 'none' && property(change, 'delta.columnMapping.mode') === 'none')
    return removeColumnMapping(context, transaction, change);
  await redefineTable(context, transaction, change);
  const startsTracking =
    property(change, 'delta.enableRowTracking') &&
    !property(before.metadata, 'delta.enableRowTracking');
  return { operation, actions: startsTracking ? await backfillRowIds(context, transaction) : [] };
}

function checkEditable(key: string): void {
  if (isDerivedProperty(key))
    throw new SiltError(
      'DELTA_CANNOT_MODIFY_TABLE_PROPERTY',
      `${key} is kept by the table itself, and cannot be changed.`,
    );
}

/** Refuses properties that a table with rows cannot simply take on. */
export function checkSettable(properties: StringMap, configuration: StringMap): void {
  Object.keys(properties)
    .filter((key) => properties[key] !== configuration[key])
    .forEach(checkEditable);
  if (constraintsOf({ configuration: properties }).length > 0)
    throw new SiltError(
      'DELTA_ADD_CONSTRAINTS',
      'A constraint cannot be set as a property. Use ALTER TABLE ... ADD CONSTRAINT, which checks the stored rows.',
    );
  if (`${FEATURE_PREFIX}clustering` in properties)
    throw new SiltError(
      'DELTA_ALTER_TABLE_SET_CLUSTERING_TABLE_FEATURE_NOT_ALLOWED',
      'Use ALTER TABLE ... CLUSTER BY to cluster a table.',
    );
}

export function setProperties(
  context: OperationContext,
  transaction: Transaction,
  given: StringMap,
): Promise<StagedWrite> {
  const checked = checkedProperties(given);
  const { comment, ...properties } = checked;
  const { configuration } = transaction.table.metadata;
  checkSettable(properties, configuration);
  return reconfigure(
    context,
    transaction,
    { configuration: { ...configuration, ...properties }, description: comment },
    { name: 'SET TBLPROPERTIES', parameters: { properties: checked } },
  );
}

/** As in Spark, a key that the table lacks is no error. */
export function unsetProperties(
  context: OperationContext,
  transaction: Transaction,
  written: readonly string[],
): Promise<StagedWrite> {
  const keys = written.map(canonicalKey);
  keys.forEach(checkEditable);
  const feature = keys.find((key) => key.toLowerCase().startsWith(FEATURE_PREFIX));
  if (feature)
    throw new SiltError(
      'DELTA_CANNOT_MODIFY_TABLE_PROPERTY',
      `To remove ${feature}, use ALTER TABLE ... DROP FEATURE.`,
    );
  const change = {
    configuration: withoutKeys(transaction.table.metadata.configuration, keys),
    description: keys.includes('comment') ? null : undefined,
  };
  return reconfigure(context, transaction, change, {
    name: 'UNSET TBLPROPERTIES',
    parameters: { properties: keys, ifExists: true },
  });
}
