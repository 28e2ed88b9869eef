import type { TouchedFile } from './touched-files.js';

/** Cuts files into batches, in order. `share` is the part of a batch that a file fills. */
export function batchesOf(
  files: readonly TouchedFile[],
  share: (file: TouchedFile) => number,
): TouchedFile[][] {
  const batches: TouchedFile[][] = [];
  let filled = Infinity;
  for (const file of files) {
    const own = share(file);
    if (filled + own > 1) {
      batches.push([]);
      filled = 0;
    }
    batches.at(-1)!.push(file);
    filled += own;
  }
  return batches;
}
