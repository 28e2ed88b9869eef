import type { Footer } from './footer.js';
import { leafPositions, rowsIn, SourceGroup } from './row-groups.js';
import type { GroupRows, LeafPositions, Slice } from './row-groups.js';

/** Rows of a file: ascending pairs of a start and an exclusive end. */
export type Runs = ArrayLike<number>;

/** Walks along some runs. */
class RunCursor {
  private at = 0;

  constructor(private readonly runs: Runs) {}

  /** Each row must follow the one that was last asked about. */
  covers(row: number): boolean {
    while (this.at < this.runs.length && this.runs[this.at]! <= row) this.at++;
    return this.at % 2 === 1;
  }

  /** The next row for which `covers` may give another answer. */
  get boundary(): number {
    return this.at < this.runs.length ? this.runs[this.at]! : Infinity;
  }
}

/** Files that are edited side by side are neighbours in the patch too. */
const KEPT_GROUPS = 2;

/** A file of new values for some columns, with a row for each updated row of several files, in order. */
export class Patch {
  private readonly positions: LeafPositions;
  private readonly recent = new Map<number, SourceGroup>();

  constructor(readonly footer: Footer) {
    this.positions = leafPositions(footer);
  }

  /** Gives a function that takes up to so many further rows. */
  readFrom(row: number): (count: number) => GroupRows {
    const { rowGroups } = this.footer;
    let [index, start] = [0, row];
    let source: SourceGroup | undefined;
    return (count) => {
      while (start >= rowGroups[index]!.rowCount) {
        start -= rowGroups[index++]!.rowCount;
        source = undefined;
      }
      source ??= this.group(index);
      const rows = { source, start, end: Math.min(start + count, source.rowCount) };
      start = rows.end;
      return rows;
    };
  }

  private group(index: number): SourceGroup {
    const source =
      this.recent.get(index) ??
      new SourceGroup(this.footer.rowGroups[index]!, this.positions, true);
    this.recent.set(index, source);
    if (this.recent.size > KEPT_GROUPS) this.recent.delete(this.recent.keys().next().value!);
    return source;
  }
}

export interface FileEdit {
  /** A row in any of these is left out, even if it counts as updated. */
  readonly dropped: readonly Runs[];
  readonly updated?: { readonly runs: Runs; take(count: number): GroupRows };
}

/** What each of a file's row groups becomes. Those that keep no row are left out. */
export function* editedGroups(
  footer: Footer,
  { dropped, updated }: FileEdit,
  positions = leafPositions(footer),
): Generator<Slice[]> {
  const gaps = dropped.map((runs) => new RunCursor(runs));
  const patched = new RunCursor(updated?.runs ?? []);
  let first = 0;
  for (const group of footer.rowGroups) {
    const source = new SourceGroup(group, positions);
    const slices: Slice[] = [];
    for (let start = 0, end; start < group.rowCount; start = end) {
      const isPatched = patched.covers(first + start);
      let isDropped = false;
      end = Math.min(group.rowCount, patched.boundary - first);
      for (const gap of gaps) {
        if (gap.covers(first + start)) isDropped = true;
        end = Math.min(end, gap.boundary - first);
      }
      if (isDropped) continue;
      const patch = isPatched ? updated!.take(end - start) : undefined;
      if (patch) end = start + patch.end - patch.start;
      slices.push({ source, start, end, patch });
    }
    first += group.rowCount;
    if (slices.length > 0) yield slices;
  }
}

/** Row groups below this share of a full one scan slowly. */
export const MIN_FILL = 1 / 4;

/** The row groups that a merged one draws on are held at once, however few of their rows it keeps. */
const MAX_MERGED_SOURCES = { bytes: 64 << 20, rows: 1 << 20 };

/** The row groups of several files, with small ones merged into groups of up to `fullRows`. */
export function* mergedGroups(
  files: readonly Iterable<Slice[]>[],
  fullRows: number,
): Generator<Slice[]> {
  let open: Slice[][] = [];
  let filled = { rows: 0, sources: 0 };
  for (const groups of files)
    for (const slices of groups) {
      const { size, rowCount } = slices[0]!.source;
      const kept = rowsIn(slices);
      // One that is large enough stays alone, and so can be copied as it is.
      const rows = kept >= MIN_FILL * fullRows ? fullRows : kept;
      const sources = Math.max(size / MAX_MERGED_SOURCES.bytes, rowCount / MAX_MERGED_SOURCES.rows);
      if (open.length > 0 && (filled.rows + rows > fullRows || filled.sources + sources > 1)) {
        yield open.flat();
        open = [];
        filled = { rows: 0, sources: 0 };
      }
      open.push(slices);
      filled.rows += rows;
      filled.sources += sources;
    }
  if (open.length > 0) yield open.flat();
}
