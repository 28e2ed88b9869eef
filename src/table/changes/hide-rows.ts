import type { AddFile } from '../../protocol/actions.js';
import { deletionVectorPath, encodeDeletionVectors } from '../../protocol/deletion-vector.js';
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

/** Gives each file a deletion vector that hides its changed rows, and those already hidden. */
export async function hideRows(
  target: ChangeTarget,
  files: readonly TouchedFile[],
): Promise<AddFile[]> {
  if (files.length === 0) return [];
  const { environment } = target.context;
  const { location } = target.transaction.log;
  const vectors = await mapConcurrently(files, PARALLEL_REQUESTS, async (touched) => {
    const { file, updated, moved, deleted } = touched;
    const earlier = file.deletionVector
      ? await readDeletionVector(environment.storage, location, file.deletionVector)
      : [];
    const all = new Uint32Array(earlier.length + updated + moved + deleted);
    all.set(earlier);
    const runs = runsOf(touched, ...FATES);
    for (let run = 0, next = earlier.length; run < runs.length; run += 2)
      for (let row = runs[run]!; row < runs[run + 1]!; row++) all[next++] = row;
    return all;
  });
  const { file: bytes, descriptors } = await encodeDeletionVectors(environment.uuid(), vectors);
  const stored = resolveLoggedPath(location, deletionVectorPath(descriptors[0]!)!);
  await target.transaction.addFile(stored, bytes);
  return files.map(({ file }, index) => ({
    ...file,
    dataChange: true,
    deletionVector: descriptors[index],
    stats: withWideBounds(file.stats!),
  }));
}
