import { writeCheckpointFile } from '../engine/checkpoint.js';
import type { Job } from '../engine/job.js';
import type { Action } from '../protocol/actions.js';
import { property } from '../protocol/properties.js';
import { Checkpoint } from './checkpoint.js';
import { logFolder, versionPrefix } from './file-names.js';
import type { Snapshot } from './snapshot.js';

/** Writes a checkpoint of the snapshot and points `_last_checkpoint` at it. */
export async function writeCheckpoint(
  job: Job,
  snapshot: Snapshot,
  now: number,
): Promise<Checkpoint> {
  const { storage, version, table, state } = snapshot;
  const tombstonesAfter = now - property(table.metadata, 'delta.deletedFileRetentionDuration');
  const actions: Action[] = [
    { protocol: table.protocol },
    { metaData: table.metadata },
    ...Array.from(state.transactions.values(), (txn) => ({ txn })),
    ...Array.from(state.domains.values(), (domainMetadata) => ({ domainMetadata })),
  ];
  for (const { add, remove } of state.tail.values()) {
    if (add) actions.push({ add: { ...add, dataChange: false } });
    else if (remove && (remove.deletionTimestamp ?? 0) > tombstonesAfter)
      actions.push({ remove: { ...remove, dataChange: false } });
  }

  const staging = await storage.createStagingFolder(snapshot.location);
  job.defer(() => storage.deleteFolder(staging));
  const name = `${versionPrefix(version)}.checkpoint.parquet`;
  const previous = (await state.checkpoint?.paths(job)) ?? [];
  const size = await writeCheckpointFile(
    job,
    { actions, previous, superseded: [...state.tail.keys()], tombstonesAfter },
    `${staging}/${name}`,
  );
  const folder = logFolder(snapshot.location);
  const file = await storage.upload(`${staging}/${name}`, `${folder}/${name}`);
  await storage.put(
    `${folder}/_last_checkpoint`,
    Buffer.from(`${JSON.stringify({ version, size, sizeInBytes: file.size })}\n`),
  );
  return new Checkpoint(storage, { version, files: [file] });
}
