import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Transaction } from '../../log/transaction.js';
import type { AddFile, DeletionVectorDescriptor } from '../../protocol/actions.js';
import {
  deletionVectorPath,
  encodeDeletionVector,
  packDeletionVectors,
} from '../../protocol/deletion-vector.js';
import type { EncodedVector } from '../../protocol/deletion-vector.js';
import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { resolveLoggedPath } from '../../storage/location.js';
import { readDeletionVector } from '../deletion-vectors.js';
import { FATES } from './decision.js';
import type { ChangeTarget } from './target.js';
import { runsOf } from './touched-files.js';
import type { TouchedFile } from './touched-files.js';

/** Marks statistics as no longer exact. They are edited as text, so that no number loses a digit. */
function withWideBounds(stats: string): string {
  let depth = 0;
  let found = false;
  return stats.replace(/"tightBounds"\s*:\s*\w+|"(?:[^"\\]|\\.)*"|[{}]/g, (token) => {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0 && !found) return ',"tightBounds":false}';
    if (depth !== 1 || !token.startsWith('"tightBounds"')) return token;
    found = true;
    return '"tightBounds":false';
  });
}

/** Writes vectors to one new file of the table. */
export async function storeDeletionVectors(
  transaction: Transaction,
  vectors: readonly EncodedVector[],
): Promise<DeletionVectorDescriptor[]> {
  const { environment, location } = transaction.log;
  const { file, descriptors } = packDeletionVectors(environment.uuid(), vectors);
  await transaction.addFile(
    resolveLoggedPath(location, deletionVectorPath(descriptors[0]!)!),
    file,
  );
  return descriptors;
}

/** Gives each file a deletion vector that hides its changed rows, and those already hidden. */
export async function hideRows(
  target: ChangeTarget,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  if (files.length === 0) return [];
  const { environment } = target.context;
  const { location } = target.transaction.log;
  let turn = Promise.resolve();
  const vectors = await mapConcurrently(files, PARALLEL_REQUESTS, async (touched) => {
    const { deletionVector } = touched.file;
    const earlier = deletionVector
      ? await readDeletionVector(environment.storage, location, deletionVector)
      : new Float64Array();
    // One file to a turn of the event loop, so that the writes beside this get under way.
    await (turn = turn.then(() => nextTurn()));
    return encodeDeletionVector(earlier, runsOf(touched, ...FATES));
  });
  const descriptors = await storeDeletionVectors(target.transaction, vectors);
  return files.map(({ file }, index) => ({
    ...file,
    dataChange: true,
    deletionVector: descriptors[index],
    stats: withWideBounds(file.stats!),
  }));
}
