import { createHash } from 'node:crypto';
import { constants, copyFile } from 'node:fs/promises';
import { messageOf, SiltError } from '../errors.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { Snapshot } from '../log/snapshot.js';
import { noteFiles, noteTable } from '../log/sources.js';
import type { Transaction, WriteResult } from '../log/transaction.js';
import { encodePath } from '../protocol/actions.js';
import type { AddFile, DeletionVectorDescriptor, StringMap } from '../protocol/actions.js';
import { deletionVectorPath, encodeDeletionVectors } from '../protocol/deletion-vector.js';
import {
  assertWritable,
  featuresNeededBy,
  supportsFeature,
  withFeatures,
} from '../protocol/features.js';
import { partitionFolder } from '../protocol/partition-path.js';
import { property } from '../protocol/properties.js';
import { applyProtocolProperties, checkedProperties } from '../protocol/property-changes.js';
import { TableDefinition } from '../protocol/table-definition.js';
import type { TimeTravelSyntax } from '../sql/syntax.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { localPaths } from '../storage/local-copies.js';
import type { Borrower } from '../storage/local-copies.js';
import { nameOf, toLoggedPath, toUrl } from '../storage/location.js';
import { adoptedDefinition, changeTo } from '../table/adopt-state.js';
import type { OperationContext } from '../table/context.js';
import { readDeletionVector } from '../table/deletion-vectors.js';
import { ROW_TRACKING_COLUMNS } from '../table/evolution.js';
import { findBrokenFiles, locationsOf } from '../table/file-locations.js';
import { resolveVersion } from '../table/time-travel.js';
import { stagingFolder, totalBytes } from '../table/write-files.js';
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

/** The clone's rows get new ids, so it must not read those that the source's files store. */
function ownRowTrackingColumns({ log, snapshot }: Transaction): StringMap {
  const current = snapshot.exists ? snapshot.table.metadata.configuration : {};
  return Object.fromEntries(
    Object.entries(ROW_TRACKING_COLUMNS).map(([key, prefix]) => [
      key,
      current[key] ?? prefix + log.environment.uuid(),
    ]),
  );
}

function cloneDefinition(
  transaction: Transaction,
  source: TableDefinition,
  overrides: StringMap,
): TableDefinition {
  const adopted = adoptedDefinition(transaction, source);
  const asked = applyProtocolProperties(
    adopted.protocol,
    { ...adopted.metadata.configuration, ...checkedProperties(overrides) },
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
  assertWritable(protocol, transaction.log.location);
  const hiddenColumns = supportsFeature(protocol, 'rowTracking')
    ? ownRowTrackingColumns(transaction)
    : {};
  return new TableDefinition(protocol, {
    ...adopted.metadata,
    configuration: { ...asked.configuration, ...hiddenColumns },
  });
}

/** The source's file, as a table in another folder refers to it. */
function reference({ location }: Snapshot, file: AddFile): AddFile {
  const { data, vector } = locationsOf(location, file);
  const deletionVector = vector
    ? { ...file.deletionVector!, storageType: 'p' as const, pathOrInlineDv: toLoggedPath(vector) }
    : file.deletionVector;
  return { ...file, path: toLoggedPath(data), deletionVector };
}

/** A copy's name follows from the original, so that cloning again copies only what is new. */
function copyName({ table }: Transaction, source: Snapshot, file: AddFile): string {
  const identity = [
    table.metadata.id,
    source.location,
    file.path,
    file.size,
    file.modificationTime,
  ].join('\n');
  return `${partitionFolder(file.partitionValues)}part-${createHash('sha256').update(identity).digest('hex').slice(0, 32)}.parquet`;
}

async function copyData(
  { environment, job }: OperationContext,
  source: Snapshot,
  file: AddFile,
  folder: string,
  target: string,
): Promise<void> {
  const { data } = locationsOf(source.location, file);
  const staged = `${folder}/${nameOf(target)}`;
  // A remote file is let go as soon as it is copied, so that a large table does not fill the disk.
  const releases: (() => Promise<unknown>)[] = [];
  const borrower: Borrower = {
    defer: (release) => releases.push(release),
    throwIfCancelled: () => job.throwIfCancelled(),
  };
  try {
    const [path] = await localPaths(source.storage, borrower, [{ ...file, location: data }]);
    await copyFile(path!, staged, constants.COPYFILE_FICLONE).catch((cause: unknown) => {
      throw new SiltError('STORAGE_ERROR', `Cannot copy ${data}: ${messageOf(cause)}`, { cause });
    });
  } finally {
    for (const release of releases) await release();
  }
  await environment.storage.upload(staged, target);
}

async function copyVector(
  transaction: Transaction,
  source: Snapshot,
  vector: DeletionVectorDescriptor,
): Promise<DeletionVectorDescriptor> {
  const { environment, location } = transaction.log;
  const positions = await readDeletionVector(source.storage, source.location, vector);
  const { file, descriptors } = await encodeDeletionVectors(environment.uuid(), [
    Uint32Array.from(positions),
  ]);
  const target = `${location}/${deletionVectorPath(descriptors[0]!)}`;
  transaction.wrote([target]);
  await environment.storage.put(target, file);
  return descriptors[0]!;
}

/** Gives the clone files of its own. Those that it has from an earlier run are not copied again. */
async function copyFiles(
  context: OperationContext,
  transaction: Transaction,
  source: Snapshot,
  files: readonly AddFile[],
): Promise<{ files: AddFile[]; copied: AddFile[] }> {
  const { snapshot } = transaction;
  const present = new Set(
    (snapshot.exists ? await snapshot.files(context.job) : []).map(({ path }) => path),
  );
  const folder = await stagingFolder(context, transaction);
  const copies = await mapConcurrently(files, PARALLEL_REQUESTS, async (file) => {
    context.job.throwIfCancelled();
    const name = copyName(transaction, source, file);
    const path = encodePath(name);
    const target = `${snapshot.location}/${name}`;
    // In an existing table the same name may belong to a past version, or to a rival's commit.
    if (!snapshot.exists) transaction.wrote([target]);
    if (!present.has(path)) await copyData(context, source, file, folder, target);
    return {
      ...file,
      path,
      deletionVector:
        file.deletionVector && (await copyVector(transaction, source, file.deletionVector)),
    };
  });
  return { files: copies, copied: copies.filter(({ path }) => !present.has(path)) };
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
  const [broken] = await findBrokenFiles(snapshot, files);
  if (broken)
    throw new SiltError(
      'FAILED_READ_FILE.FILE_NOT_EXIST',
      `Version ${snapshot.version} cannot be cloned: ${broken.isDataMissing ? broken.data : broken.vector} is gone. VACUUM may have deleted it.`,
    );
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
  transaction.redefine(cloneDefinition(transaction, source.table, request.properties ?? {}));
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
  return transaction.commit(context.job, { name: 'CLONE', parameters, metrics }, actions);
}
