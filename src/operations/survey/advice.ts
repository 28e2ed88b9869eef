import type { MeasuredLayout } from '../../engine/file-totals.js';
import type { Advice } from '../../protocol/survey.js';

const MEGABYTE = 1024 ** 2;
export const SMALL_FILE_BYTES = 16 * MEGABYTE;
const MANY_FILES = 20;
const MANY_PARTITIONS = 100;
const MUCH_DELETED = 0.1;

const grouped = (count: number): string => count.toLocaleString('en');

export function adviceFor({
  files,
  bytes,
  rows,
  partitions,
  mergeableFiles,
  deletedRows,
}: MeasuredLayout): Advice[] {
  const advice: Advice[] = [];
  if (mergeableFiles >= MANY_FILES && mergeableFiles >= files / 4)
    advice.push({
      title: 'Many small files',
      detail: `${grouped(mergeableFiles)} of ${grouped(files)} files are under ${SMALL_FILE_BYTES / MEGABYTE} MB and could be merged. Queries pay for each file that they open.`,
      remedy: 'optimize',
    });
  if (partitions >= MANY_PARTITIONS && bytes / partitions < SMALL_FILE_BYTES)
    advice.push({
      title: 'Too many partitions',
      detail: `The ${grouped(partitions)} partitions average under ${SMALL_FILE_BYTES / MEGABYTE} MB, and files in different partitions are never merged. Partition by a coarser column, or use CLUSTER BY.`,
    });
  if (rows !== null && deletedRows > (rows + deletedRows) * MUCH_DELETED)
    advice.push({
      title: 'Many deleted rows',
      detail: `Deletion vectors hide ${grouped(deletedRows)} rows, which queries still read and then drop.`,
      remedy: 'purge',
    });
  return advice;
}
