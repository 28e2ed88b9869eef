import { SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Snapshot } from '../log/snapshot.js';
import { noteFiles, noteTable } from '../log/sources.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import type { AddFile, StringMap } from '../protocol/actions.js';
import {
  assertWritable,
  featuresNeededBy,
  supportsFeature,
  withFeatures,
} from '../protocol/features.js';
import { forgetLoaded } from '../protocol/loaded-files.js';
import { property } from '../protocol/properties.js';
import { applyProtocolProperties, checkedProperties } from '../protocol/property-changes.js';
import { TableDefinition } from '../protocol/table-definition.js';
import type { TimeTravelSyntax } from '../sql/syntax.js';
import { toLoggedPath, toUrl } from '../storage/location.js';
import { adoptedDefinition, assertFilesPresent, changeTo } from '../table/adopt-state.js';
import type { OperationContext } from '../table/context.js';
import { checkDefinition } from '../table/definition-checks.js';
import { rowTrackingColumns } from '../table/evolution.js';
import { locationsOf } from '../table/file-locations.js';
import { resolveVersion } from '../table/time-travel.js';
import { totalBytes } from '../table/write-files.js';
import { checkSettable } from './alter/properties.js';
import { copyFiles } from './clone/copy-files.js';
import { parquetSnapshot } from './convert.js';
import { checkTarget } from './create.js';
import type { CreateRequest } from './create.js';

export interface CloneRequest extends Pick<CreateRequest, 'replace'> {
  readonly source: DeltaLog;
  /** Whether the source is a plain folder of Parquet files. */
  readonly isParquet?: boolean;
  readonly asOf?: TimeTravelSyntax;
  /** Copy the data files. Otherwise the clone reads the source's. */
  readonly deep: boolean;
  /** They override the source's. */
  readonly properties?: StringMap;
}

async function cloneDefinition(
  context: OperationContext,
  transaction: Transaction,
  source: TableDefinition,
  given: StringMap,
): Promise<TableDefinition> {
  const { snapshot, log } = transaction;
  const adopted = adoptedDefinition(transaction, source);
  const { comment = adopted.metadata.description, ...overrides } = checkedProperties(given);
  checkSettable(overrides, adopted.metadata.configuration);
  const asked = applyProtocolProperties(
    adopted.protocol,
    { ...adopted.metadata.configuration, ...overrides },
    false,
  );
  const mode = property(asked, 'delta.columnMapping.mode');
  if (mode !== property(source.metadata, 'delta.columnMapping.mode'))
    throw new SiltError(
      'DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE',
      `A clone keeps its source's column mapping, so it cannot have '${mode}'. Clone first, then use ALTER TABLE.`,
    );
  const protocol = withFeatures(
    asked.protocol,
    featuresNeededBy({ schema: adopted.schema, configuration: asked.configuration }),
  );
  assertWritable(protocol, log.location);
  // The clone's rows get new ids, so it must not read those that the source's files store.
  const own = snapshot.exists ? snapshot.table.metadata.configuration : {};
  const hiddenColumns = supportsFeature(protocol, 'rowTracking')
    ? rowTrackingColumns(context, own)
    : {};
  const table = new TableDefinition(protocol, {
    ...adopted.metadata,
    description: comment,
    configuration: { ...asked.configuration, ...hiddenColumns },
  });
  // An exact copy is as sound as its source, even if that has rules which Silt cannot evaluate.
  if (Object.keys(overrides).length > 0) await checkDefinition(context, table);
  return table;
}

/** The source's file, as a table in another folder refers to it. */
function reference({ location }: Snapshot, file: AddFile): AddFile {
  const { data, vector } = locationsOf(location, file);
  const deletionVector = vector
    ? { ...file.deletionVector!, storageType: 'p' as const, pathOrInlineDv: toLoggedPath(vector) }
    : file.deletionVector;
  return { ...file, path: toLoggedPath(data), deletionVector };
}

async function sourceSnapshot(
  context: OperationContext,
  { source, isParquet, asOf }: CloneRequest,
): Promise<Snapshot> {
  if (asOf) return source.at(context.job, await resolveVersion(context, source, asOf));
  return isParquet ? parquetSnapshot(context, source) : source.latest(context.job);
}

async function readSource(
  context: OperationContext,
  request: CloneRequest,
): Promise<{ snapshot: Snapshot; files: AddFile[] }> {
  const snapshot = await sourceSnapshot(context, request);
  const files = await snapshot.files(context.job);
  await assertFilesPresent(snapshot, files, 'cloned');
  return {
    snapshot,
    files: files.map((file) => ({
      ...file,
      baseRowId: undefined,
      defaultRowCommitVersion: undefined,
    })),
  };
}

/** Creates or replaces the table at `log` with one version of another table. */
export async function cloneTable(
  context: OperationContext,
  log: DeltaLog,
  request: CloneRequest,
): Promise<WriteResult> {
  if (request.source.location === log.location)
    throw new SiltError(
      'DELTA_CLONE_AMBIGUOUS_TARGET',
      `The table at ${log.location} cannot be cloned onto itself. To go back to a version, use RESTORE.`,
    );
  const transaction = await context.begin(log);
  await checkTarget(context, transaction, request);
  const { snapshot: source, files: originals } = await readSource(context, request);
  if (request.isParquet)
    noteFiles(
      context.job,
      originals.map((file) => ({ location: locationsOf(source.location, file).data })),
      source.location,
    );
  else noteTable(context.job, source, { files: originals });
  transaction.redefine(
    await cloneDefinition(context, transaction, source.table, request.properties ?? {}),
  );
  const { files, copied } = request.deep
    ? await copyFiles(context, transaction, source, originals)
    : { files: originals.map((file) => reference(source, file)), copied: [] };
  const { removed, actions } = await changeTo(context, transaction, files, source.state.domains);
  const parameters = {
    source: `${request.isParquet ? 'parquet' : 'delta'}.\`${toUrl(source.location)}\``,
    sourceVersion: source.version,
    isShallow: !request.deep,
  };
  const metrics = {
    sourceTableSize: totalBytes(originals),
    sourceNumOfFiles: originals.length,
    numRemovedFiles: removed.length,
    numCopiedFiles: copied.length,
    removedFilesSize: totalBytes(removed),
    copiedFilesSize: totalBytes(copied),
  };
  return transaction.commit(context.job, { name: 'CLONE', parameters, metrics }, [
    ...forgetLoaded(transaction.snapshot.state.transactions),
    ...actions,
  ]);
}
