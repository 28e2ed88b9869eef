import type { Footer } from './footer.js';
import { Ranges } from './pages/ranges.js';
import { leafPositions, SourceGroup } from './row-groups.js';
import type { GroupRows, LeafPositions } from './row-groups.js';

/** Files that are edited side by side are neighbours in the patch too. */
const KEPT_GROUPS = 2;

/** A file of new values for some columns, with a row for each updated row of several files, in order. */
export class Patch {
  private readonly positions: LeafPositions;
  private readonly recent = new Map<number, SourceGroup>();

  constructor(readonly footer: Footer) {
    this.positions = leafPositions(footer);
  }

  /** Gives a function that takes so many further rows. */
  readFrom(row: number): (count: number) => GroupRows {
    const { rowGroups } = this.footer;
    let [index, start] = [0, row];
    let source: SourceGroup | undefined;
    return (count) => {
      const sources: SourceGroup[] = [];
      const rows = new Ranges(sources);
      while (rows.size < count) {
        while (start >= rowGroups[index]!.rowCount) {
          start -= rowGroups[index++]!.rowCount;
          source = undefined;
        }
        source ??= this.group(index);
        const end = Math.min(start + count - rows.size, source.rowCount);
        rows.add(sources.push(source) - 1, start, end);
        start = end;
      }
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
