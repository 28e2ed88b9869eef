import type { Snapshot } from '../log/snapshot.js';
import type { AddFile, DeletionVectorDescriptor } from '../protocol/actions.js';
import { deletionVectorPath } from '../protocol/deletion-vector.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../storage/concurrency.js';
import { resolveLoggedPath } from '../storage/location.js';

export interface FileLocations {
  readonly data: string;
  /** Absent unless the file has a deletion vector that is stored outside the log. */
  readonly vector?: string;
}

export function locationsOf(
  root: string,
  file: { readonly path: string; readonly deletionVector?: DeletionVectorDescriptor },
): FileLocations {
  const vector = file.deletionVector && deletionVectorPath(file.deletionVector);
  return {
    data: resolveLoggedPath(root, file.path),
    vector: vector && resolveLoggedPath(root, vector),
  };
}

/** A file that cannot be read, because it or its deletion vector is gone. */
export interface BrokenFile extends FileLocations {
  readonly file: AddFile;
  readonly isDataMissing: boolean;
  readonly isVectorMissing: boolean;
}

export async function findBrokenFiles(
  { storage, location }: Snapshot,
  files: readonly AddFile[],
): Promise<BrokenFile[]> {
  const checked = await mapConcurrently(files, PARALLEL_REQUESTS, async (file) => {
    const { data, vector } = locationsOf(location, file);
    const isDataMissing = !(await storage.head(data));
    const isVectorMissing = vector !== undefined && !(await storage.head(vector));
    return { file, data, vector, isDataMissing, isVectorMissing };
  });
  return checked.filter(({ isDataMissing, isVectorMissing }) => isDataMissing || isVectorMissing);
}
