// Most of a large checkpoint is the same as the one before, and those row groups are copied as bytes.
import { DOUBLE } from '../../protocol/types.js';
import { asDoubles } from '../figures.js';
import type { Job } from '../job.js';
import { readFooter } from '../parquet/footer.js';
import type { Footer, RowGroup } from '../parquet/footer.js';
import { haveOneLayout } from '../parquet/layout.js';
import { digestSql } from './part.js';
import type { CheckpointPart } from './part.js';
import { selectFiles } from './read.js';
import type { Slice } from './read.js';
import { FILE_ACTIONS } from './schema.js';
import type { ActionName, FileActionName } from './schema.js';

/** Its file actions are carried over unless superseded or expired. */
export interface OlderCheckpoint {
  readonly previous: readonly CheckpointPart[];
  readonly superseded: readonly string[];
  readonly tombstonesAfter: number;
}

/** Those of the columns that are file actions and that the older checkpoint may hold. */
export function heldBy(
  { previous }: OlderCheckpoint,
  columns: readonly ActionName[],
): FileActionName[] {
  return FILE_ACTIONS.filter(
    (name) => columns.includes(name) && previous.some(({ actions }) => actions.includes(name)),
  );
}

/** A query over the actions of one kind that are carried over. */
export function carriedSql(
  { previous, superseded, tombstonesAfter }: OlderCheckpoint,
  action: FileActionName,
  slice: Slice | undefined,
  columns: Parameters<typeof selectFiles>[2],
): string {
  const removedAfter = action === 'remove' ? tombstonesAfter : undefined;
  return selectFiles(previous, { action, superseded, slice, removedAfter }, columns);
}

/**
 * For each row group, how many of its rows are carried over. `ends` has the row after each. It decodes
 * those rows whole, or damage would be copied into every later checkpoint.
 */
async function carriedCounts(
  job: Job,
  older: OlderCheckpoint,
  ends: readonly number[],
): Promise<number[]> {
  const rows = FILE_ACTIONS.map((action) => {
    const columns = (part: CheckpointPart, position: string): string =>
      `${position} AS position, ${digestSql(part, action)} AS digest`;
    return `(${carriedSql(older, action, undefined, columns)})`;
  });
  const found = await job.query(
    `SELECT ${asDoubles(['"end"', 'count(*)'])}, bit_xor(digest) FROM (${rows.join(' UNION ALL ')})
     ASOF JOIN (SELECT unnest([${ends.join(', ')}]) AS "end") ON position < "end" GROUP BY "end"`,
    [DOUBLE, DOUBLE],
  );
  const counts = new Map(found as [number, number][]);
  return ends.map((end) => counts.get(end) ?? 0);
}

/**
 * The older checkpoint's row groups that can join a file like `model` as they are, and the runs of
 * rows between them. There are no runs if it has another layout, as other writers' checkpoints do.
 */
export async function reusableGroups(
  job: Job,
  older: OlderCheckpoint,
  model: Footer,
  groupRows: number,
): Promise<{ intact: RowGroup[]; others?: Slice[] }> {
  // Smaller groups are merged with the new actions, or the footer would grow with each checkpoint.
  const fewestRows = groupRows / 2;
  const [part, another] = older.previous;
  const mayBeReused = part && !another && part.rowCount >= fewestRows;
  const footer = mayBeReused ? readFooter(part.path) : undefined;
  if (!footer || !haveOneLayout([footer, model])) return { intact: [] };
  let rowsSoFar = 0;
  const ends = footer.rowGroups.map(({ rowCount }) => (rowsSoFar += rowCount));
  const counts = await carriedCounts(job, older, ends);
  const intact: RowGroup[] = [];
  const runs: [start: number, end: number][] = [];
  footer.rowGroups.forEach((group, index) => {
    const [start, end] = [ends[index]! - group.rowCount, ends[index]!];
    if (counts[index] === 0) return;
    if (counts[index] === group.rowCount && group.rowCount >= fewestRows) intact.push(group);
    else if (runs.at(-1)?.[1] === start) runs.at(-1)![1] = end;
    else runs.push([start, end]);
  });
  return { intact, others: runs.map((run) => () => run) };
}
