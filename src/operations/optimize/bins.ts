import type { AddFile } from '../../protocol/actions.js';
import { physicalRowCount } from '../../protocol/statistics.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { batchesOf } from '../../table/batches.js';
import { partitionKey, totalBytes, totalRows } from '../../table/write-files.js';

/** Files of one partition that are rewritten together. */
export type Bin = readonly AddFile[];

/** The name, and the tags, by which Spark knows files that clustering has written. */
const CLUSTERING_PROVIDER = 'liquid';
const CUBE_ID = 'ZCUBE_ID';
const CUBE_COLUMNS = 'ZCUBE_ZORDER_BY';
const MAX_DELETED_SHARE = 0.05;
/** Starting a query for a bin below both of these costs more than rewriting it. */
const TINY_BIN = { bytes: 256 << 10, rows: 10_000 };
const TINY_BINS_AT_ONCE = 100;

function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

export function byPartition(table: TableDefinition, files: readonly AddFile[]): Bin[] {
  return groupBy(files, (file) => partitionKey(table, file));
}

/** Joins neighbouring groups for as long as they fit in `size`. */
function pack(groups: readonly Bin[], size: number): Bin[] {
  return batchesOf(groups, totalBytes, size).map((bin) => bin.flat());
}

/** Packs in the order of writing, so that what arrived together stays together and can be skipped. */
export function packFiles(files: Bin, size: number): Bin[] {
  const inOrder = files.toSorted((left, right) => left.modificationTime - right.modificationTime);
  return pack(
    inOrder.map((file) => [file]),
    size,
  );
}

/** Batches of tiny bins, and each other bin alone. */
export function tinyBinsTogether(bins: readonly Bin[]): Bin[][] {
  let tiny = 0;
  return groupBy(bins, (bin) =>
    totalBytes(bin) < TINY_BIN.bytes && totalRows(bin) < TINY_BIN.rows
      ? Math.floor(tiny++ / TINY_BINS_AT_ONCE)
      : bin,
  );
}

function hasManyDeletedRows(file: AddFile): boolean {
  return (
    (file.deletionVector?.cardinality ?? 0) > MAX_DELETED_SHARE * (physicalRowCount(file) ?? 0)
  );
}

/** The small files of a partition, and those with many deleted rows, in bins that are worth rewriting. */
export function compactionBins(files: Bin, smallSize: number, targetSize: number): Bin[] {
  const candidates = files.filter((file) => file.size < smallSize || hasManyDeletedRows(file));
  return packFiles(candidates, targetSize).filter(
    (bin) => bin.length > 1 || bin[0]!.deletionVector,
  );
}

export interface CubePolicy {
  readonly columns: readonly string[];
  /** A cube of this size is left alone. */
  readonly settledSize: number;
  /** Also take files that were clustered by other columns. */
  readonly full: boolean;
}

/**
 * A cube is the files of one sort. Clustering is incremental: it takes files that are in no cube,
 * and cubes that are still small.
 */
export function clusteringBins(files: Bin, { columns, settledSize, full }: CubePolicy): Bin[] {
  const isCurrent = ({ clusteringProvider, tags }: AddFile): boolean =>
    clusteringProvider === CLUSTERING_PROVIDER && tags?.[CUBE_COLUMNS] === JSON.stringify(columns);
  const loose = files.filter((file) => !isCurrent(file) && (full || !file.clusteringProvider));
  const cubeOf = (file: AddFile): unknown => (isCurrent(file) ? file.tags![CUBE_ID] : undefined);
  const open = groupBy(files.filter(isCurrent), cubeOf).filter(
    (cube) => totalBytes(cube) < settledSize || cube.some(hasManyDeletedRows),
  );
  const isOneCube = (bin: Bin): boolean =>
    bin.every((file) => isCurrent(file) && cubeOf(file) === cubeOf(bin[0]!));
  return pack([...open, ...loose.map((file) => [file])], 2 * settledSize).filter(
    (bin) => !isOneCube(bin) || bin.some(hasManyDeletedRows),
  );
}

export function inCube(file: AddFile, id: string, columns: readonly string[]): AddFile {
  return {
    ...file,
    clusteringProvider: CLUSTERING_PROVIDER,
    tags: { [CUBE_ID]: id, [CUBE_COLUMNS]: JSON.stringify(columns) },
  };
}
