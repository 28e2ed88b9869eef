import { filterFiles, filterKeptFiles } from '../engine/file-filter.js';
import type { FileFilter } from '../engine/file-filter.js';
import type { Job } from '../engine/job.js';
import { fileKey } from '../protocol/actions.js';
import type { Action, AddFile } from '../protocol/actions.js';
import { runTasks } from '../storage/concurrency.js';

export interface TableSize {
  /** Live files. */
  readonly count: number;
  readonly bytes: number;
}

const MAX_RECENT_FILES = 256;

function addsOf(actions: ReadonlyMap<string, Action>): AddFile[] {
  const adds: AddFile[] = [];
  for (const { add } of actions.values()) if (add) adds.push(add);
  return adds;
}

/**
 * The last `add` or `remove` of each file, by `fileKey`, held in memory. Immutable. A commit copies
 * only the few recent entries; the settled ones are shared, with what the engine keeps about them.
 */
export class FileTail {
  static readonly EMPTY = new FileTail(new Map(), [], new Map(), { count: 0, bytes: 0 });

  private constructor(
    private readonly settled: ReadonlyMap<string, Action>,
    private readonly settledAdds: readonly AddFile[],
    private readonly recent: ReadonlyMap<string, Action>,
    readonly size: TableSize,
  ) {}

  after(commits: readonly (readonly Action[])[]): FileTail {
    const recent = new Map(this.recent);
    let { count, bytes } = this.size;
    const record = (key: string, action: Action): void => {
      const replaced = (recent.get(key) ?? this.settled.get(key))?.add;
      count += (action.add ? 1 : 0) - (replaced ? 1 : 0);
      bytes += (action.add?.size ?? 0) - (replaced?.size ?? 0);
      recent.set(key, action);
    };
    for (const actions of commits) {
      // Line order means nothing, so within a commit an add outlives a remove of the same file.
      for (const action of actions) if (action.remove) record(fileKey(action.remove), action);
      for (const action of actions) if (action.add) record(fileKey(action.add), action);
    }
    if (recent.size <= MAX_RECENT_FILES)
      return new FileTail(this.settled, this.settledAdds, recent, { count, bytes });
    const settled = this.settled.size === 0 ? recent : new Map([...this.settled, ...recent]);
    return new FileTail(settled, addsOf(settled), new Map(), { count, bytes });
  }

  /** How many actions it holds, some of which may have been superseded. */
  get length(): number {
    return this.recent.size + this.settled.size;
  }

  has(file: AddFile): boolean {
    if (this.length === 0) return false;
    const key = fileKey(file);
    return this.recent.has(key) || this.settled.has(key);
  }

  keys(): string[] {
    return [...this.settled.keys(), ...this.recent.keys()];
  }

  actions(): Action[] {
    const actions: Action[] = [];
    for (const [key, action] of this.settled) if (!this.recent.has(key)) actions.push(action);
    return actions.concat([...this.recent.values()]);
  }

  async files(job: Job, filter: FileFilter | undefined): Promise<AddFile[]> {
    const [settled, recent] = await runTasks(
      { overlap: true },
      () => filterKeptFiles(job, this.settledAdds, filter),
      () => filterFiles(job, addsOf(this.recent), filter),
    );
    return settled.filter((file) => !this.recent.has(fileKey(file))).concat(recent);
  }
}
