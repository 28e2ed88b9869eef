import type { Runs } from '../engine/parquet/edited-groups.js';
import { SiltError } from '../errors.js';
import type { Snapshot } from '../log/snapshot.js';
import type { AddFile, DeletionVectorDescriptor } from '../protocol/actions.js';
import {
  decodeDeletionVector,
  deletionVectorPath,
  deletionVectorRange,
} from '../protocol/deletion-vector.js';
import type { RowPositions } from '../protocol/deletion-vector.js';
import { resolveLoggedPath } from '../storage/location.js';
import type { Storage } from '../storage/storage.js';

export async function readDeletionVector(
  storage: Storage,
  table: string,
  vector: DeletionVectorDescriptor,
): Promise<RowPositions> {
  const path = deletionVectorPath(vector);
  if (path === undefined) return decodeDeletionVector(vector, undefined);
  const location = resolveLoggedPath(table, path);
  const stored = await storage.get(location, deletionVectorRange(vector));
  if (!stored)
    throw new SiltError(
      'FAILED_READ_FILE.FILE_NOT_EXIST',
      `The deletion vector ${location} is missing. It may have been vacuumed or deleted.`,
    );
  return decodeDeletionVector(vector, stored);
}

/** The rows that a file's deletion vector hides. */
export async function hiddenRows(
  { storage, location }: Pick<Snapshot, 'storage' | 'location'>,
  { deletionVector }: AddFile,
): Promise<Runs> {
  if (!deletionVector) return new Uint32Array();
  const runs: number[] = [];
  for (const row of await readDeletionVector(storage, location, deletionVector)) {
    if (runs.at(-1) === row) runs[runs.length - 1]!++;
    else runs.push(row, row + 1);
  }
  return Uint32Array.from(runs);
}
