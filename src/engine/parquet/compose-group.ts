import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import type { NewGroup } from './assemble.js';
import type { EditedGroup } from './edited-groups.js';
import { Bounds, isSummarized, withSafeBounds } from './pages/bounds.js';
import { releaseChunks } from './pages/decode.js';
import type { DecodedChunk } from './pages/decode.js';
import { encodeChunk } from './pages/encode.js';
import type { EncodedChunk } from './pages/encode.js';
import { isEditable, isPlain } from './pages/format.js';
import type { Leaf } from './pages/format.js';
import { entriesOf, gather, plainPage, valuesOf } from './pages/gather.js';
import type { ChunkRows } from './pages/gather.js';
import { joinedChunks } from './pages/join.js';
import { release } from './pages/memory.js';
import { check } from './pages/read.js';
import type { GroupRows, SourceGroup } from './row-groups.js';

// Builds each chunk of a new row group in the cheapest way that is open to it.

/** Smaller pages scan slowly and compress badly, so they are merged. */
const MIN_PAGE_ROWS = 1024;
const FIRST_COMPARED_ROWS = 4;
/** With more of the rows changed than this, a look at them all costs little more than a look at those. */
const FEW_CHANGES = 1 / 8;

/** Gives the same rows of the decoded chunks. */
type Lookup = (rows: GroupRows) => ChunkRows;

/** Whether the rows are all those of their row groups, one group after another. */
function areWhole({ items, count, size }: GroupRows): boolean {
  return count === items.length && size === items.reduce((sum, item) => sum + item.rowCount, 0);
}

const isOneGroup = (rows: GroupRows): boolean => rows.count === 1 && areWhole(rows);

async function copied(leaf: Leaf, source: SourceGroup): Promise<EncodedChunk> {
  return { metadata: withSafeBounds(source.metadata(leaf)!), bytes: [await source.bytes(leaf)] };
}

function canJoinPages(leaf: Leaf, rows: GroupRows): boolean {
  const chunks = rows.items.map((source) => source.metadata(leaf)!);
  return (
    areWhole(rows) &&
    rows.size >= chunks.length * MIN_PAGE_ROWS &&
    chunks.every(
      (chunk) =>
        isPlain(chunk) &&
        chunk.field_4 === chunks[0]!.field_4 &&
        isSummarized(leaf, chunk.field_12),
    )
  );
}

async function joinedPages(leaf: Leaf, sources: readonly SourceGroup[]): Promise<EncodedChunk> {
  const chunks = await Promise.all(sources.map((source) => copied(leaf, source)));
  const bounds = new Bounds(leaf);
  for (const { metadata } of chunks) bounds.addChunk(metadata.field_12!);
  return joinedChunks(chunks, (nullCount) => bounds.statistics(nullCount));
}

async function decodeAll(
  leaf: Leaf,
  sources: readonly SourceGroup[],
): Promise<Map<SourceGroup, DecodedChunk>> {
  return new Map(
    await Promise.all(sources.map(async (source) => [source, await source.decoded(leaf)] as const)),
  );
}

/** A new row group. The files that its rows come from have one layout, and only a patch may differ. */
export class ComposedGroup implements NewGroup {
  private readonly encoded: EncodedChunk[] = [];

  constructor(private readonly edit: EditedGroup) {}

  get rowCount(): number {
    return this.edit.kept.size;
  }

  get heldBytes(): number {
    return this.edit.kept.items.reduce((sum, { size }) => sum + size, 0);
  }

  async load(): Promise<void> {
    await mapConcurrently(this.edit.kept.items, PARALLEL_REQUESTS, (source) => source.load());
  }

  release(): void {
    for (const source of this.edit.kept.items) source.release();
    release(this.encoded.flatMap(({ bytes }) => bytes));
  }

  async chunk(leaf: Leaf): Promise<EncodedChunk> {
    const { kept, patched, after } = this.edit;
    const isPatched = after.items[0]?.metadata(leaf) !== undefined;
    const rows = isPatched ? (after.size === kept.size ? after : patched) : kept;
    const first = kept.items[0]!;
    if (rows.items.every((source) => source.hasFormOf(leaf))) {
      if (isOneGroup(rows)) return copied(leaf, rows.items[0]!);
      if (canJoinPages(leaf, rows)) return joinedPages(leaf, rows.items);
    }
    check(rows.items.every((source) => isEditable(source.metadata(leaf)!)));
    const chunks = await decodeAll(leaf, rows.items);
    const lookUp: Lookup = (some) => some.map((source) => chunks.get(source)!);
    try {
      if (isPatched && this.isUnaltered(leaf, lookUp)) return await copied(leaf, first);
      const rowBytes = Number(first.metadata(leaf)!.field_6) / first.rowCount;
      const chunk = await encodeChunk(leaf, lookUp(rows), rowBytes, () =>
        this.keptBounds(leaf, lookUp, isPatched),
      );
      this.encoded.push(chunk);
      return chunk;
    } finally {
      releaseChunks([...chunks].flatMap(([source, chunk]) => (source.isShared ? [] : chunk)));
    }
  }

  /** `UPDATE SET *` assigns every column but often alters few, and comparing is cheaper than encoding. */
  private isUnaltered(leaf: Leaf, lookUp: Lookup): boolean {
    const { kept, before, after } = this.edit;
    if (!isOneGroup(kept) || 2 * before.size >= kept.size) return false;
    const content = (rows: GroupRows, count: number): Buffer => {
      const { values, levels } = gather(leaf, lookUp(rows.head(count)));
      return plainPage(values, levels);
    };
    // The first rows rule out most of the columns that are altered.
    return [FIRST_COMPARED_ROWS, before.size].every((count) =>
      content(before, count).equals(content(after, count)),
    );
  }

  /** The old bounds still hold if no value that leaves lies on one. New values may widen them. */
  private keptBounds(leaf: Leaf, lookUp: Lookup, isPatched: boolean): Bounds | undefined {
    const { kept, dropped, before, after } = this.edit;
    const lost = isPatched ? [dropped, before] : [dropped];
    if (lost.reduce((sum, { size }) => sum + size, 0) > FEW_CHANGES * kept.size) return undefined;
    const plain = (rows: GroupRows): Buffer => plainPage(valuesOf(entriesOf(lookUp(rows))));
    const old = kept.items.map((source) => source.metadata(leaf)!.field_12);
    const bounds = Bounds.without(leaf, old, lost.map(plain));
    return isPatched ? bounds?.add(plain(after)) : bounds;
  }
}
