import { allOf, call } from '../../engine/functions/registry.js';
import type { Job } from '../../engine/job.js';
import type { Snapshot } from '../../log/snapshot.js';
import { noteTable } from '../../log/sources.js';
import type { TableDefinition } from '../../protocol/table-definition.js';
import { ascending, column, intLiteral, longLiteral } from '../../sql/expression.js';
import { extend, filter, named, select, sort, unionAll } from '../../sql/plan.js';
import type { Plan } from '../../sql/plan.js';
import { feedRows } from '../changes/feed-rows.js';
import type { FeedFile } from '../changes/feed-rows.js';

/** Where a stream goes on. It names a row, so that it holds however the batches are cut. */
export interface StreamPosition {
  readonly tableId: string;
  /** Whether the stream reads the change feed, whose files are not those of new rows. */
  readonly changeFeed: boolean;
  readonly version: number;
  /** Whether it is reading the whole table at `version`, and not that version's commit. */
  readonly inSnapshot: boolean;
  /** How many stored rows of that version's files it has passed. */
  readonly row: number;
}

export interface Slice {
  readonly source: FeedFile;
  /** Row positions. Absent for a whole file. */
  readonly range?: readonly [start: number, end: number];
}

/** Some of a stream's rows, not yet read. It has no slices if the stream only passed commits with none. */
export interface StreamBatch {
  readonly folder: Pick<Snapshot, 'storage' | 'location'>;
  readonly table: TableDefinition;
  readonly slices: readonly Slice[];
  readonly end: StreamPosition;
}

/** Whole files are read together, and part of a file alone, so that the engine can skip the rest of it. */
function runsOf(slices: readonly Slice[]): Slice[][] {
  const runs: Slice[][] = [[]];
  for (const slice of slices) {
    const last = runs.at(-1)!;
    if (last.length > 0 && (slice.range ?? last[0]!.range)) runs.push([slice]);
    else last.push(slice);
  }
  return runs;
}

/** A batch's rows. `inOrder` keeps them as the log and the files have them, at the cost of a sort. */
export function batchRows(
  job: Job,
  { folder, table, slices, end }: StreamBatch,
  inOrder: boolean,
): Plan {
  const parts = runsOf(slices).map((run, index) => {
    const rows = feedRows(
      job,
      folder,
      table,
      run.map(({ source }) => source),
    );
    const range = run[0]?.range;
    const position = column(rows.output.at(-1)!);
    const inRange =
      range &&
      allOf([
        call('>=', position, longLiteral(range[0])),
        call('<', position, longLiteral(range[1])),
      ]);
    return extend(filter(rows, inRange), [named('run', intLiteral(index))]);
  });
  const rows = unionAll(parts);
  const [file, position, run] = rows.output.slice(-3).map(column);
  const order = inOrder ? [run!, file!, position!].map(ascending) : [];
  return select(
    sort(rows, order),
    rows.output.slice(0, end.changeFeed ? -3 : table.schema.fields.length),
  );
}

/** Has the job's commit record the batch as its source. */
export function noteBatch(job: Job, { folder: { location }, table, slices }: StreamBatch): void {
  const sources = slices.map(({ source }) => source);
  const [first, last] = [sources[0], sources.at(-1)];
  if (first && last)
    noteTable(
      job,
      { location, table, version: last.commit.version },
      { fromVersion: first.commit.version, files: sources.map(({ file }) => file) },
    );
}
