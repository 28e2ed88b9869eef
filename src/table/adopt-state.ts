// RESTORE and CLONE both give a table the state of another snapshot.
import { counted, SiltError } from '../errors.js';
import type { Snapshot } from '../log/snapshot.js';
import type { Transaction } from '../log/transaction.js';
import { fileKey, removalOf } from '../protocol/actions.js';
import type { Action, AddFile, DomainMetadata, StringMap } from '../protocol/actions.js';
import { CLUSTERING_DOMAIN, clusteringDomain } from '../protocol/clustering.js';
import { identityOf, withIdentity } from '../protocol/columns.js';
import { featuresOf, withFeatures } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { withoutKeys } from '../protocol/property-changes.js';
import { serializeSchema } from '../protocol/schema.js';
import { TableDefinition } from '../protocol/table-definition.js';
import { structOf } from '../protocol/types.js';
import type { StructType } from '../protocol/types.js';
import { catalogProperties, withoutCatalog } from './catalog-managed.js';
import type { OperationContext } from './context.js';
import { MAX_COLUMN_ID, PROTECTED_BEFORE } from './evolution.js';
import { findBrokenFiles } from './file-locations.js';
import { assertRemovable } from './rules.js';

/** These tell of one log, so a table keeps its own whatever state it takes. */
const LOG_PROPERTIES = [PROTECTED_BEFORE, 'delta.enableInCommitTimestamps'];

/** The source's schema, but no identity column goes back to values that were given out. */
function withHighWaterMarks(source: TableDefinition, current: TableDefinition): StructType {
  const marks = new Map(
    current.schema.fields.map((field) => [
      current.physicalName(field),
      identityOf(field)?.highWaterMark,
    ]),
  );
  return structOf(
    source.schema.fields.map((field) => {
      const identity = identityOf(field);
      const mark = marks.get(source.physicalName(field));
      if (!identity || mark === undefined) return field;
      const isFurther =
        identity.highWaterMark === undefined ||
        (mark - identity.highWaterMark) * identity.step > 0n;
      return isFurther ? withIdentity(field, { highWaterMark: mark }) : field;
    }),
  );
}

function mergedConfiguration(source: TableDefinition, current: TableDefinition): StringMap {
  const maxColumnId = Math.max(
    property(source.metadata, MAX_COLUMN_ID),
    property(current.metadata, MAX_COLUMN_ID),
  );
  return {
    ...withoutKeys(source.metadata.configuration, LOG_PROPERTIES),
    ...Object.fromEntries(
      Object.entries(current.metadata.configuration).filter(([key]) =>
        LOG_PROPERTIES.includes(key),
      ),
    ),
    ...catalogProperties(current),
    ...(source.columnMapping !== 'none' && { [MAX_COLUMN_ID]: String(maxColumnId) }),
  };
}

/** The source's definition, as the transaction's table can take it. Its id stays, and its protocol never goes down. */
export function adoptedDefinition(
  { log, snapshot }: Transaction,
  original: TableDefinition,
): TableDefinition {
  const source = withoutCatalog(original);
  if (!snapshot.exists) {
    const { environment } = log;
    const configuration = withoutKeys(source.metadata.configuration, [PROTECTED_BEFORE]);
    return new TableDefinition(source.protocol, {
      ...source.metadata,
      id: environment.uuid(),
      name: undefined,
      createdTime: environment.now(),
      configuration,
    });
  }
  const current = snapshot.table;
  const { id, name, createdTime } = current.metadata;
  return new TableDefinition(withFeatures(current.protocol, featuresOf(source.protocol)), {
    ...source.metadata,
    id,
    name,
    createdTime,
    schemaString: serializeSchema(withHighWaterMarks(source, current)),
    configuration: mergedConfiguration(source, current),
  });
}

export async function assertFilesPresent(
  source: Snapshot,
  files: readonly AddFile[],
  verb: 'restored' | 'cloned',
): Promise<void> {
  const broken = await findBrokenFiles(source, files);
  const [first] = broken;
  if (!first) return;
  throw new SiltError(
    'FAILED_READ_FILE.FILE_NOT_EXIST',
    `Version ${source.version} cannot be ${verb}: it has lost ${counted(broken.length, 'file')}, such as ${first.isDataMissing ? first.data : first.vector}. VACUUM may have deleted them. Choose a later version.`,
  );
}

interface StateChange {
  readonly added: readonly AddFile[];
  readonly removed: readonly AddFile[];
  readonly actions: readonly Action[];
}

/** The least change that leaves the table with exactly these files, and with the source's clustering columns. */
export async function changeTo(
  { job, environment }: OperationContext,
  transaction: Transaction,
  files: readonly AddFile[],
  sourceDomains: ReadonlyMap<string, DomainMetadata>,
): Promise<StateChange> {
  const { snapshot } = transaction;
  const live = snapshot.exists ? await transaction.readFiles(job) : [];
  const [liveKeys, wantedKeys] = [new Set(live.map(fileKey)), new Set(files.map(fileKey))];
  const added = files.filter((file) => !liveKeys.has(fileKey(file)));
  const removed = live.filter((file) => !wantedKeys.has(fileKey(file)));
  if (removed.length > 0) assertRemovable(snapshot.table);
  const unclustered = snapshot.state.domains.has(CLUSTERING_DOMAIN)
    ? clusteringDomain(transaction.table, [])
    : undefined;
  const domainMetadata = sourceDomains.get(CLUSTERING_DOMAIN) ?? unclustered;
  const now = environment.now();
  const actions = [
    ...(domainMetadata ? [{ domainMetadata }] : []),
    ...removed.map((file) => ({ remove: removalOf(file, now) })),
    ...added.map((file) => ({ add: { ...file, dataChange: true } })),
  ];
  return { added, removed, actions };
}
