import type { CheckpointPart } from '../engine/checkpoint/part.js';
import { FILE_ACTIONS, TABLE_ACTIONS } from '../engine/checkpoint/schema.js';
import type { CheckpointFile } from '../engine/checkpoint/write.js';
import type { Job } from '../engine/job.js';
import { SiltError } from '../errors.js';
import { serializeActions } from '../protocol/actions.js';
import type { Action } from '../protocol/actions.js';
import { assertWritable, supportsFeature } from '../protocol/features.js';
import { property } from '../protocol/properties.js';
import { isLocal, nameOf } from '../storage/location.js';
import type { StoredFile } from '../storage/storage.js';
import { openPart } from './checkpoint.js';
import type { DeltaLog } from './delta-log.js';
import {
  hadoopChecksumLocation,
  heldCheckpointLocation,
  isHeldCheckpoint,
  lastCheckpointLocation,
  logFolder,
  sidecarFolder,
  versionPrefix,
} from './file-names.js';
import { FileTail } from './file-tail.js';
import { LazyCheckpoint } from './lazy-checkpoint.js';
import type { FileState, Snapshot } from './snapshot.js';

/** A writer keeps up to this many file actions in memory, and encodes them without the engine. */
const MAX_ENCODED_ACTIONS = 16_384;

interface Written {
  /** The file that a listing of the log shows. */
  readonly top: StoredFile;
  /** The file that holds the file actions: `top` or its sidecar. */
  readonly data: StoredFile;
  readonly actionCount: number;
}

/** Writes a Parquet file of the table's file actions, with any others that it is given. */
type WriteData = (
  location: string,
  tableActions: readonly Action[],
) => Promise<{ file: StoredFile; actionCount: number }>;

function tableActionsOf({ table, state }: Snapshot, now: number): Action[] {
  const retention = property(table.metadata, 'delta.setTransactionRetentionDuration');
  const transactions = [...state.transactions.values()].filter(
    ({ lastUpdated = -Infinity }) => retention === undefined || lastUpdated > now - retention,
  );
  return [
    { protocol: table.protocol },
    { metaData: table.metadata },
    ...transactions.map((txn) => ({ txn })),
    ...Array.from(state.domains.values(), (domainMetadata) => ({ domainMetadata })),
  ];
}

async function writeClassic(
  snapshot: Snapshot,
  tableActions: readonly Action[],
  writeData: WriteData,
): Promise<Written> {
  const { file, actionCount } = await writeData(
    snapshot.isHeld
      ? heldCheckpointLocation(snapshot.location, snapshot.version)
      : `${logFolder(snapshot.location)}/${versionPrefix(snapshot.version)}.checkpoint.parquet`,
    tableActions,
  );
  return { top: file, data: file, actionCount };
}

async function writeV2(
  { storage, location, version }: Snapshot,
  tableActions: readonly Action[],
  writeData: WriteData,
  id: string,
): Promise<Written> {
  const name = `${versionPrefix(version)}.checkpoint.${id}`;
  const { file, actionCount } = await writeData(`${sidecarFolder(location)}/${name}.parquet`, []);
  const actions = [
    { checkpointMetadata: { version } },
    {
      sidecar: {
        path: nameOf(file.location),
        sizeInBytes: file.size,
        modificationTime: file.modificationTime,
      },
    },
    ...tableActions,
  ];
  const top = await storage.put(
    `${logFolder(location)}/${name}.json`,
    Buffer.from(serializeActions(actions)),
  );
  return { top, data: file, actionCount: actionCount + actions.length };
}

async function pointAt(
  { storage, location, version }: Snapshot,
  { top, data, actionCount }: Written,
): Promise<void> {
  const v2Checkpoint =
    top === data
      ? undefined
      : {
          path: nameOf(top.location),
          sizeInBytes: top.size,
          modificationTime: top.modificationTime,
        };
  const hint = {
    version,
    size: actionCount,
    sizeInBytes: data.size + (v2Checkpoint?.sizeInBytes ?? 0),
    v2Checkpoint,
  };
  const hintLocation = lastCheckpointLocation(location);
  if (isLocal(location)) await storage.delete([hadoopChecksumLocation(hintLocation)]);
  await storage.put(hintLocation, Buffer.from(`${JSON.stringify(hint)}\n`));
}

async function writeFrom(
  job: Job,
  log: DeltaLog,
  snapshot: Snapshot,
  { lazy, tail }: FileState,
): Promise<FileState> {
  const { storage, table, version } = snapshot;
  const now = log.environment.now();
  const tombstonesAfter = now - property(table.metadata, 'delta.deletedFileRetentionDuration');
  const actions = tail.actions();
  const fileActions = actions.filter(
    ({ add, remove }) => add ?? (remove!.deletionTimestamp ?? 0) > tombstonesAfter,
  );
  const isSmall =
    !lazy &&
    fileActions.length <= MAX_ENCODED_ACTIONS &&
    property(table.metadata, 'delta.checkpoint.writeStatsAsJson') &&
    !property(table.metadata, 'delta.checkpoint.writeStatsAsStruct');
  const writeData: WriteData = async (location, tableActions) => {
    const columns = tableActions.length > 0 ? [...TABLE_ACTIONS, ...FILE_ACTIONS] : FILE_ACTIONS;
    const actionCount = tableActions.length + fileActions.length;
    if (isSmall && actionCount > 0) {
      const { encodeCheckpoint } = await import('../engine/checkpoint/encode.js');
      const bytes = await encodeCheckpoint(columns, tableActions.concat(fileActions));
      return { file: await storage.put(location, bytes), actionCount };
    }
    const { writeCheckpointFile } = await import('../engine/checkpoint/write.js');
    const staging = await storage.createStagingFolder(snapshot.location);
    job.defer(() => storage.deleteFolder(staging));
    const content = {
      table,
      columns,
      tableActions,
      fileActions,
      superseded: tail.keys(),
      tombstonesAfter,
    };
    const write = (previous: readonly CheckpointPart[]): Promise<CheckpointFile> =>
      writeCheckpointFile(job, { ...content, previous }, staging);
    const { localPath, rowCount } = await (lazy ? lazy.read(job, write) : write([]));
    return { file: await storage.upload(localPath, location), actionCount: rowCount };
  };
  const isV2 =
    !snapshot.isHeld &&
    property(table.metadata, 'delta.checkpointPolicy') === 'v2' &&
    supportsFeature(table.protocol, 'v2Checkpoint');
  const tableActions = tableActionsOf(snapshot, now);
  const written = await (isV2
    ? writeV2(snapshot, tableActions, writeData, log.environment.uuid())
    : writeClassic(snapshot, tableActions, writeData));
  if (!snapshot.isHeld) await pointAt(snapshot, written);

  const checkpoint = { version, files: [written.top] };
  if (lazy || fileActions.length > MAX_ENCODED_ACTIONS) {
    return log.loader.filesFrom(
      checkpoint,
      new LazyCheckpoint(storage, checkpoint, [await openPart(storage, written.data)]),
    );
  }
  return {
    checkpoint,
    tail: fileActions.length === actions.length ? tail : FileTail.EMPTY.after([fileActions]),
  };
}

/**
 * Writes a checkpoint of a snapshot, unless it has one, and points `_last_checkpoint` at it. Only Silt
 * finds a held version's. Gives the same version, built on that checkpoint.
 */
export async function writeCheckpoint(
  job: Job,
  log: DeltaLog,
  snapshot: Snapshot,
): Promise<Snapshot> {
  // A feature that we do not know may keep state that our checkpoint would drop.
  assertWritable(snapshot.table.protocol, log.location);
  const { checkpoint, version, isHeld } = snapshot;
  if (checkpoint?.version === version && isHeldCheckpoint(checkpoint.files[0]!.location) === isHeld)
    return snapshot;
  const files = await snapshot.withFiles(job, (older) => writeFrom(job, log, snapshot, older));
  const checkpointed = snapshot.basedOn(files);
  log.remember(checkpointed);
  return checkpointed;
}

/** Writes a checkpoint that other engines will rely on. */
export async function checkpointNow(
  job: Job,
  log: DeltaLog,
  snapshot: Snapshot,
): Promise<Snapshot> {
  if (!snapshot.isHeld) return writeCheckpoint(job, log, snapshot);
  throw new SiltError(
    'LOG_PUBLISHING_PAUSED',
    `This needs a checkpoint that other engines can see, but the publishing of ${log.location} is paused. Run it again after SET DATA_LAKE_LOG_PUBLISHING = AUTO.`,
  );
}
