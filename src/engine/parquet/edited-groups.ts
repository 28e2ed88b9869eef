import type { Footer } from './footer.js';
import { Ranges } from './pages/ranges.js';
import { leafPositions, SourceGroup } from './row-groups.js';
import type { GroupRows } from './row-groups.js';

/** Rows of a file: ascending pairs of a start and an exclusive end. */
export type Runs = Uint32Array;

/** Walks along some runs. */
class RunCursor {
  private at = 0;

  constructor(private readonly runs: Runs) {}

  /** Each row must follow the one that was last asked about. */
  covers(row: number): boolean {
    while (this.at < this.runs.length && this.runs[this.at]! <= row) this.at++;
    return this.at % 2 === 1;
  }

  /** The next row, up to `limit`, for which `covers` may give another answer. */
  boundary(limit: number): number {
    return this.at < this.runs.length ? Math.min(this.runs[this.at]!, limit) : limit;
  }
}

/** A row group of a file, or several, as a new one. Its parts are ranges of rows. */
export interface EditedGroup {
  /** The rows that stay, as the columns that no patch has take them. */
  readonly kept: GroupRows;
  /** The same, with a patch's rows in place of the updated ones. */
  readonly patched: GroupRows;
  /** The rows that are left out. */
  readonly dropped: GroupRows;
  /** The updated rows alone, as they were and in the patch. */
  readonly before: GroupRows;
  readonly after: GroupRows;
}

export interface FileGroup extends EditedGroup {
  /** The position in the file of the row that follows it. */
  readonly endRow: number;
}

interface FileEdit {
  /** A row in any of these is left out, even if it counts as updated. */
  readonly dropped: readonly Runs[];
  /** `take` gives the next so many rows of a patch. */
  readonly updated?: { readonly runs: Runs; take(count: number): GroupRows };
}

type Sorted = Pick<EditedGroup, 'kept' | 'dropped' | 'before'>;

/** Sorts the rows from `first` to `last` by what becomes of them. */
function sortRows(
  first: number,
  last: number,
  gaps: readonly RunCursor[],
  updates: RunCursor,
  { kept, dropped, before }: Sorted,
): void {
  for (let start = first, end; start < last; start = end) {
    const isUpdated = updates.covers(start);
    let isDropped = false;
    end = updates.boundary(last);
    for (let index = 0; index < gaps.length; index++) {
      if (gaps[index]!.covers(start)) isDropped = true;
      end = gaps[index]!.boundary(end);
    }
    (isDropped ? dropped : kept).add(0, start - first, end - first);
    if (isUpdated && !isDropped) before.add(0, start - first, end - first);
  }
}

/** What each of a file's row groups becomes. Those that keep no row are left out. */
export function* editedGroups(
  footer: Footer,
  { dropped, updated }: FileEdit,
): Generator<FileGroup> {
  const positions = leafPositions(footer);
  const gaps = dropped.map((runs) => new RunCursor(runs));
  const updates = new RunCursor(updated?.runs ?? new Uint32Array());
  let first = 0;
  for (const group of footer.rowGroups) {
    const source = [new SourceGroup(group, positions)];
    const rows = {
      kept: new Ranges(source),
      dropped: new Ranges(source),
      before: new Ranges(source),
    };
    sortRows(first, (first += group.rowCount), gaps, updates, rows);
    const after = rows.before.size > 0 ? updated!.take(rows.before.size) : new Ranges([]);
    const patched = after.size > 0 ? rows.kept.replacing(rows.before, after) : rows.kept;
    if (rows.kept.size > 0) yield { ...rows, after, patched, endRow: first };
  }
}

/** Row groups below this share of a full one scan slowly. */
export const MIN_FILL = 1 / 4;

/** The row groups that a merged one draws on are held at once, however few of their rows it keeps. */
const MAX_MERGED_SOURCES = { bytes: 64 << 20, rows: 1 << 20 };

function merged(groups: readonly EditedGroup[]): EditedGroup {
  const joined = (part: keyof EditedGroup): GroupRows =>
    Ranges.joined(groups.map((group) => group[part]));
  return {
    kept: joined('kept'),
    patched: joined('patched'),
    dropped: joined('dropped'),
    before: joined('before'),
    after: joined('after'),
  };
}

/** The row groups of several files, with small ones merged into groups of up to `fullRows`. */
export function* mergedGroups(
  files: readonly Iterable<EditedGroup>[],
  fullRows: number,
): Generator<EditedGroup> {
  let open: EditedGroup[] = [];
  let filled = { rows: 0, sources: 0 };
  for (const groups of files)
    for (const group of groups) {
      const { kept } = group;
      const { size, rowCount } = kept.items[0]!;
      // One that is large enough stays alone, and so can be copied as it is.
      const rows = kept.size >= MIN_FILL * fullRows ? fullRows : kept.size;
      const sources = Math.max(size / MAX_MERGED_SOURCES.bytes, rowCount / MAX_MERGED_SOURCES.rows);
      if (open.length > 0 && (filled.rows + rows > fullRows || filled.sources + sources > 1)) {
        yield merged(open);
        open = [];
        filled = { rows: 0, sources: 0 };
      }
      open.push(group);
      filled.rows += rows;
      filled.sources += sources;
    }
  if (open.length > 0) yield merged(open);
}
