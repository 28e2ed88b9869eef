import { viewOf } from '../../engine/bytes.js';
import { BLOCK_ROWS } from '../../engine/row-positions.js';
import type { MarkedBlock } from '../../engine/row-positions.js';
import { liveRowCount, physicalRowCount } from '../../protocol/statistics.js';
import { FATES } from './decision.js';
import type { Fate } from './decision.js';
import type { KeyedFile } from './target.js';

/** A file in which rows change, with how many meet each fate. */
export interface TouchedFile extends KeyedFile, Record<Fate, number> {
  /** The changed rows, labelled by fate. Absent if every row is updated. */
  readonly blocks?: readonly MarkedBlock[];
}

/** The files that have a row with a fate. */
export function touchedFiles(
  candidates: readonly KeyedFile[],
  blocks: readonly MarkedBlock[],
): TouchedFile[] {
  const touched = new Map<number, TouchedFile & { blocks: MarkedBlock[] }>();
  for (const block of blocks) {
    const { key, label, count } = block;
    if (label === null) continue;
    const file = touched.get(key) ?? {
      ...candidates[key]!,
      updated: 0,
      moved: 0,
      deleted: 0,
      blocks: [],
    };
    file[FATES[label]!] += count;
    file.blocks.push(block);
    touched.set(key, file);
  }
  return [...touched.values()];
}

/** Every row of the files as updated, if the log says how many there are. */
export function allUpdated(files: readonly KeyedFile[]): TouchedFile[] | undefined {
  if (files.some(({ file }) => physicalRowCount(file) === undefined)) return undefined;
  return files
    .map((each) => ({
      ...each,
      updated: liveRowCount(each.file)!,
      moved: 0,
      deleted: 0,
    }))
    .filter(({ updated }) => updated > 0);
}

/** Positions in a file, from `start` up to but without `end`. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

/** A range that holds the changed rows of each of the files, unless all of a file's rows change. */
export function rangeAround(files: readonly TouchedFile[]): RowRange | undefined {
  let [start, end] = [Infinity, 0];
  for (const { blocks } of files) {
    if (!blocks) return undefined;
    start = Math.min(start, blocks[0]!.start);
    end = Math.max(end, blocks.at(-1)!.start + BLOCK_ROWS);
  }
  return { start: Math.min(start, end), end };
}

/** One file's bitmaps by where they start, with the labels of each block taken together. */
function united(blocks: readonly MarkedBlock[]): Map<number, Uint8Array> {
  const bitmaps = new Map<number, Uint8Array>();
  for (const { start, bits } of blocks)
    bitmaps.set(start, bitmaps.get(start)?.map((byte, index) => byte | bits[index]!) ?? bits);
  return bitmaps;
}

/**
 * Appends the positions at which a block's runs start and end to the first `count` edges, and gives
 * their new number. A run that goes on from the block before stays one.
 */
function appendEdges(edges: Uint32Array, count: number, start: number, bits: Uint8Array): number {
  const words = viewOf(bits);
  let inRun = count > 0 && edges[count - 1] === start ? 1 : 0;
  count -= inRun;
  for (let offset = 0; offset < BLOCK_ROWS; offset += 32) {
    const word = words.getInt32(offset >> 3);
    for (let changes = word ^ ((word >>> 1) | (inRun << 31)); changes !== 0;) {
      const bit = Math.clz32(changes);
      edges[count++] = start + offset + bit;
      changes ^= 1 << (31 - bit);
    }
    inRun = word & 1;
  }
  edges[count] = start + BLOCK_ROWS;
  return count + inRun;
}

/**
 * The rows that meet any of some fates, as ascending runs: a start, an end that is left out, the
 * next start and so on. If every row is updated, the one run covers those that were deleted before too.
 */
export function runsOf({ file, blocks }: TouchedFile, ...fates: Fate[]): Uint32Array {
  if (!blocks)
    return Uint32Array.from(fates.includes('updated') ? [0, physicalRowCount(file)!] : []);
  const chosen = blocks.filter(({ label }) => fates.includes(FATES[label!]!));
  // Each run has a row that is marked, and one before it that is not.
  const most = chosen.reduce((sum, { count }) => sum + Math.min(count, BLOCK_ROWS - count + 1), 0);
  const edges = new Uint32Array(2 * most + 1);
  let count = 0;
  for (const [start, bits] of united(chosen)) count = appendEdges(edges, count, start, bits);
  return edges.subarray(0, count);
}

/** Whether any row was given twice, under one label or two. */
export function repeatsRows(blocks: readonly MarkedBlock[]): boolean {
  return blocks.some(({ key, start, bits, hasRepeats }, index) => {
    const overlaps = (other: MarkedBlock): boolean =>
      other.key === key && other.start === start && bits.some((byte, at) => byte & other.bits[at]!);
    // A block has a bitmap for each fate at most, and one for the rows that stay.
    return hasRepeats || blocks.slice(index + 1, index + 1 + FATES.length).some(overlaps);
  });
}
