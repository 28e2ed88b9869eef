import { createHash } from 'node:crypto';
import { constants, copyFile } from 'node:fs/promises';
import { Job } from '../../engine/job.js';
import { messageOf, SiltError } from '../../errors.js';
import type { Snapshot } from '../../log/snapshot.js';
import type { Transaction } from '../../log/transaction.js';
import { encodePath } from '../../protocol/actions.js';
import type { AddFile, DeletionVectorDescriptor } from '../../protocol/actions.js';
import { encodeDeletionVector } from '../../protocol/deletion-vector.js';
import { partitionFolder } from '../../protocol/partition-path.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { localPaths } from '../../storage/local-copies.js';
import { nameOf } from '../../storage/location.js';
import { storeDeletionVectors } from '../../table/changes/hide-rows.js';
import type { OperationContext } from '../../table/context.js';
import { readDeletionVector } from '../../table/deletion-vectors.js';
import { locationsOf } from '../../table/file-locations.js';
import { stagingFolder } from '../../table/write-files.js';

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
  const borrower = new Job(job.engine, job.options);
  try {
    const [path] = await localPaths(source.storage, borrower, [{ ...file, location: data }]);
    await copyFile(path!, staged, constants.COPYFILE_FICLONE).catch((cause: unknown) => {
      throw new SiltError('STORAGE_ERROR', `Cannot copy ${data}: ${messageOf(cause)}`, { cause });
    });
  } finally {
    await borrower.close();
  }
  await environment.storage.upload(staged, target);
}

async function copyVector(
  transaction: Transaction,
  source: Snapshot,
  vector: DeletionVectorDescriptor,
): Promise<DeletionVectorDescriptor> {
  const positions = await readDeletionVector(source.storage, source.location, vector);
  return (await storeDeletionVectors(transaction, [await encodeDeletionVector(positions)]))[0]!;
}

/** Gives the clone files of its own. Those that it has from an earlier run are not copied again. */
export async function copyFiles(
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
