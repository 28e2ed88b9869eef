import { hasCode, SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import { logFolder } from '../log/file-names.js';
import { ROW_TRACKING_DOMAIN } from '../log/stamping.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import { removalOf } from '../protocol/actions.js';
import type { Action, AddFile, StringMap } from '../protocol/actions.js';
import { CLUSTERING_DOMAIN, clusteringDomain } from '../protocol/clustering.js';
import type { FieldPath } from '../protocol/clustering.js';
import { plainType } from '../protocol/columns.js';
import { withConstraint } from '../protocol/constraints.js';
import type { Constraint } from '../protocol/constraints.js';
import { TABLE_FEATURES } from '../protocol/features.js';
import { forgetLoaded } from '../protocol/loaded-files.js';
import { TABLE_PROPERTIES } from '../protocol/properties.js';
import { checkedProperties, FEATURE_PREFIX } from '../protocol/property-changes.js';
import { field, structOf } from '../protocol/types.js';
import type { Field } from '../protocol/types.js';
import { describeName } from '../sql/describe.js';
import type { Plan } from '../sql/plan.js';
import { parentOf } from '../storage/location.js';
import type { Storage } from '../storage/storage.js';
import { admitRows } from '../table/admission.js';
import { completeRows } from '../table/assignment.js';
import { catalogProperties } from '../table/catalog-managed.js';
import { namesOf, resolveClustering } from '../table/cluster-by.js';
import { noColumns } from '../table/columns.js';
import type { OperationContext } from '../table/context.js';
import { checkEnforceable } from '../table/definition-checks.js';
import { redefineTable } from '../table/evolution.js';
import { receiveRows } from '../table/given-rows.js';
import type { GivenRows } from '../table/given-rows.js';
import { assertRemovable } from '../table/rules.js';
import { writeDataFiles, writeMetrics } from '../table/write-files.js';
import type { StagedWrite } from './insert.js';

export interface CreateRequest {
  /** `true` replaces a table that is there; `required` also fails if none is. */
  readonly replace: boolean | 'required';
  readonly isManaged: boolean;
  /** Absent to take the schema from `rows`. Comments, defaults and the like are in each one's metadata. */
  readonly columns?: readonly Field[];
  readonly partitionBy: readonly string[];
  readonly clusterBy?: readonly (readonly string[])[];
  readonly constraints?: readonly Constraint[];
  readonly comment?: string;
  readonly properties: StringMap;
  /** They go to the columns of their own names. A caller's own need `columns`. */
  readonly rows?: Plan | GivenRows;
}

/** VACUUM deletes whatever a table's folder holds besides the table. */
async function assertFreeLocation(storage: Storage, location: string): Promise<void> {
  const strays = (await storage.list(location)).filter(
    ({ name }) => !name.startsWith('.') && name !== '_delta_log',
  );
  if (strays.length > 0) {
    throw new SiltError(
      'DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION',
      `${location} is not empty and is not a Delta table: it holds ${strays[0]!.name}. Choose an empty folder.`,
    );
  }
  await assertOutsideTables(storage, location);
}

export async function assertOutsideTables(storage: Storage, location: string): Promise<void> {
  for (let folder = parentOf(location); folder; folder = parentOf(folder)) {
    const entries = await storage.list(logFolder(folder)).catch((error: unknown) => {
      // Credentials may reach the table alone.
      if (hasCode(error, 'STORAGE_ACCESS_DENIED')) return [];
      throw error;
    });
    if (entries.length > 0) {
      throw new SiltError(
        'LOCATION_OVERLAP',
        `${location} is inside the table at ${folder}, whose VACUUM would delete it. Choose a folder outside.`,
      );
    }
  }
}

/** The properties that the session gives every new table. */
function sessionDefaults(context: OperationContext): StringMap {
  const keys = [
    ...Object.keys(TABLE_PROPERTIES),
    ...Object.keys(TABLE_FEATURES).map((name) => FEATURE_PREFIX + name),
  ];
  return Object.fromEntries(
    keys.flatMap((key) => {
      const value = context.setting(
        key.replace('delta.', 'spark.databricks.delta.properties.defaults.'),
      );
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** A replaced table keeps only its row id high-water mark. */
function domainActions(
  { snapshot, table }: Transaction,
  clustering: readonly FieldPath[],
): Action[] {
  const { domains } = snapshot.state;
  const dropped = [...domains.values()].filter(
    ({ domain }) => domain !== ROW_TRACKING_DOMAIN && domain !== CLUSTERING_DOMAIN,
  );
  const recorded =
    clustering.length > 0 || domains.has(CLUSTERING_DOMAIN)
      ? [clusteringDomain(table, clustering)]
      : [];
  return [...dropped.map((domain) => ({ ...domain, removed: true })), ...recorded].map(
    (domainMetadata) => ({ domainMetadata }),
  );
}

export async function checkTarget(
  context: OperationContext,
  transaction: Transaction,
  { replace }: Pick<CreateRequest, 'replace'>,
): Promise<void> {
  const { exists, location } = transaction.snapshot;
  if (exists && !replace)
    throw new SiltError('TABLE_OR_VIEW_ALREADY_EXISTS', `There is already a table at ${location}.`);
  if (!exists && replace === 'required')
    throw new SiltError(
      'TABLE_OR_VIEW_NOT_FOUND',
      `There is no table to replace at ${location}. Use CREATE OR REPLACE TABLE.`,
    );
  if (!exists) await assertFreeLocation(context.environment.storage, location);
  transaction.assertWritable();
}

/** All of a creation but the commit. */
export async function stageCreate(
  context: OperationContext,
  transaction: Transaction,
  request: CreateRequest,
): Promise<StagedWrite> {
  const { job, environment } = context;
  const { replace, rows: source, clusterBy = [], constraints = [] } = request;
  const query = source && 'kind' in source ? source : undefined;
  await checkTarget(context, transaction, request);
  const removed = transaction.snapshot.exists ? await transaction.readFiles(job) : [];
  if (removed.length > 0) assertRemovable(transaction.table);

  const { comment, ...properties } = request.properties;
  const description = request.comment ?? comment;
  const schema = structOf(
    request.columns ?? query?.output.map(({ name, type }) => field(name, plainType(type))) ?? [],
  );
  if (query?.output.length === 0) throw noColumns();
  checkEnforceable(schema);
  const kept = transaction.snapshot.exists ? catalogProperties(transaction.table) : {};
  const table = await redefineTable(context, transaction, {
    schema,
    partitionColumns: request.partitionBy,
    configuration: constraints.reduce(withConstraint, {
      ...kept,
      ...checkedProperties({ ...sessionDefaults(context), ...properties }),
    }),
    description: description ?? null,
    features: clusterBy.length > 0 ? ['clustering'] : [],
    replacesData: true,
  });
  const clustering = resolveClustering(table, clusterBy);

  let added: AddFile[] = [];
  let metrics = {};
  if (source) {
    const rows = 'kind' in source ? source : await receiveRows(context, transaction, source);
    const admitted = await admitRows(
      context,
      transaction,
      await completeRows(
        context,
        table,
        rows,
        rows.output.map(({ name }) => name),
        'partial',
      ),
    );
    added = await writeDataFiles(context, transaction, admitted.rows, { clustering });
    metrics = { ...writeMetrics(added), ...admitted.metrics };
  }
  const verb = replace === 'required' ? 'REPLACE' : replace ? 'CREATE OR REPLACE' : 'CREATE';
  const parameters = {
    partitionBy: table.metadata.partitionColumns,
    clusterBy: clustering.map((path) => describeName(namesOf(path))),
    description,
    isManaged: request.isManaged,
    properties: table.metadata.configuration,
  };
  return {
    operation: { name: `${verb} TABLE${source ? ' AS SELECT' : ''}`, parameters, metrics },
    actions: [
      ...forgetLoaded(transaction.snapshot.state.transactions),
      ...domainActions(transaction, clustering),
      ...removed.map((file) => ({ remove: removalOf(file, environment.now()) })),
      ...added.map((add) => ({ add })),
    ],
  };
}

export async function createTable(
  context: OperationContext,
  log: DeltaLog,
  request: CreateRequest,
): Promise<WriteResult> {
  const transaction = await context.begin(log);
  const { operation, actions } = await stageCreate(context, transaction, request);
  return transaction.commit(context.job, operation, actions);
}
