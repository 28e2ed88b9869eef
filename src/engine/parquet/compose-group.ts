import { mapConcurrently, PARALLEL_REQUESTS } from '../../storage/concurrency.js';
import { Bounds, isSummarized, withSafeBounds } from './pages/bounds.js';
import type { DecodedChunk } from './pages/decode.js';
import { encodeChunk } from './pages/encode.js';
import type { EncodedChunk } from './pages/encode.js';
import { isPlain } from './pages/format.js';
import type { Leaf } from './pages/format.js';
import { gather, plainPage } from './pages/gather.js';
import type { ChunkRows } from './pages/gather.js';
import { release } from './pages/memory.js';
import type { GroupRows, Slice, SourceGroup } from './row-groups.js';

// Builds each chunk of a new row group in the cheapest way that is open to it.

/** Enough to keep the threads that run Snappy busy. */
const CHUNKS_AT_ONCE = 4;
/** Smaller pages scan slowly and compress badly, so they are merged. */
const MIN_PAGE_ROWS = 1024;
const FIRST_COMPARED_ROWS = 4;

/** Rows in their order, with neighbours joined, and the row groups that they come from. */
class Selection {
  readonly parts: { source: SourceGroup; start: number; end: number }[] = [];
  readonly sources: readonly SourceGroup[];
  readonly rowCount: number = 0;
  /** Whether no row group is taken in part. */
  readonly isWhole: boolean;

  constructor(rows: readonly GroupRows[]) {
    for (const { source, start, end } of rows) {
      const last = this.parts.at(-1);
      if (last?.source === source && last.end === start) last.end = end;
      else this.parts.push({ source, start, end });
      this.rowCount += end - start;
    }
    this.sources = [...new Set(this.parts.map(({ source }) => source))];
    this.isWhole = this.parts.every(({ source, start, end }) => end - start === source.rowCount);
  }

  get isOneGroup(): boolean {
    return this.isWhole && this.parts.length === 1;
  }

  /** Its first `limit` rows, as rows of its sources' chunks. */
  rowsIn(chunks: ReadonlyMap<SourceGroup, DecodedChunk>, limit = Infinity): ChunkRows[] {
    const rows: ChunkRows[] = [];
    for (const { source, start, end } of this.parts) {
      if (limit <= 0) break;
      rows.push({ chunk: chunks.get(source)!, start, end: Math.min(end, start + limit) });
      limit -= end - start;
    }
    return rows;
  }
}

async function copied(leaf: Leaf, source: SourceGroup): Promise<EncodedChunk> {
  return { metadata: withSafeBounds(source.metadata(leaf)!), bytes: [await source.bytes(leaf)] };
}

function canJoinPages(leaf: Leaf, { sources, isWhole, rowCount }: Selection): boolean {
  const chunks = sources.map((source) => source.metadata(leaf)!);
  return (
    isWhole &&
    rowCount >= sources.length * MIN_PAGE_ROWS &&
    chunks.every(
      (chunk) =>
        isPlain(chunk) &&
        chunk.field_4 === chunks[0]!.field_4 &&
        isSummarized(leaf, chunk.field_12),
    )
  );
}

/** Chunks with no dictionary become one by laying their pages end to end, still compressed. */
async function joinedPages(leaf: Leaf, sources: readonly SourceGroup[]): Promise<EncodedChunk> {
  const chunks = sources.map((source) => source.metadata(leaf)!);
  const total = (count: (chunk: (typeof chunks)[number]) => bigint): bigint =>
    chunks.reduce((sum, chunk) => sum + count(chunk), 0n);
  const bounds = new Bounds(leaf);
  for (const chunk of chunks) bounds.addChunk(chunk.field_12!);
  return {
    bytes: await Promise.all(sources.map((source) => source.bytes(leaf))),
    metadata: {
      ...chunks[0]!,
      field_2: [...new Set(chunks.flatMap((chunk) => chunk.field_2))],
      field_5: total((chunk) => chunk.field_5),
      field_6: total((chunk) => chunk.field_6),
      field_7: total((chunk) => chunk.field_7),
      field_12: bounds.statistics(total((chunk) => chunk.field_12!.field_3!)),
      field_13: undefined,
    },
  };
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
export class ComposedGroup {
  /** The rows of the columns that no patch has, and of those that it has. */
  private readonly kept: Selection;
  private readonly patched: Selection;
  /** The patched rows alone. */
  private readonly before: Selection;
  private readonly after: Selection;
  private readonly encoded: EncodedChunk[] = [];

  constructor(slices: readonly Slice[]) {
    const changed = slices.filter(({ patch }) => patch);
    this.kept = new Selection(slices);
    this.patched =
      changed.length > 0 ? new Selection(slices.map((slice) => slice.patch ?? slice)) : this.kept;
    this.before = new Selection(changed);
    this.after = new Selection(changed.map(({ patch }) => patch!));
  }

  get rowCount(): number {
    return this.kept.rowCount;
  }

  get sourceBytes(): number {
    return this.kept.sources.reduce((sum, { size }) => sum + size, 0);
  }

  async chunks(leaves: readonly Leaf[]): Promise<EncodedChunk[]> {
    await mapConcurrently(this.kept.sources, PARALLEL_REQUESTS, (source) => source.load());
    return mapConcurrently(leaves, CHUNKS_AT_ONCE, (leaf) => this.chunk(leaf));
  }

  /** Frees the memory of its chunks. */
  release(): void {
    for (const source of this.kept.sources) source.release();
    release(this.encoded.flatMap(({ bytes }) => bytes));
  }

  private async chunk(leaf: Leaf): Promise<EncodedChunk> {
    const isPatched = this.after.sources[0]?.metadata(leaf) !== undefined;
    const rows = isPatched ? this.patched : this.kept;
    const first = this.kept.sources[0]!;
    if (rows.sources.every((source) => source.hasFormOf(leaf))) {
      if (rows.isOneGroup) return copied(leaf, rows.sources[0]!);
      if (canJoinPages(leaf, rows)) return joinedPages(leaf, rows.sources);
    }
    const chunks = await decodeAll(leaf, rows.sources);
    try {
      if (isPatched && this.isUnaltered(leaf, chunks)) return await copied(leaf, first);
      const chunk = await encodeChunk(
        leaf,
        rows.rowsIn(chunks),
        first.metadata(leaf)!,
        first.rowCount,
      );
      this.encoded.push(chunk);
      return chunk;
    } finally {
      for (const [source, chunk] of chunks) if (!source.isShared) chunk.release();
    }
  }

  /** `UPDATE SET *` assigns every column but often alters few, and comparing is cheaper than encoding. */
  private isUnaltered(leaf: Leaf, chunks: ReadonlyMap<SourceGroup, DecodedChunk>): boolean {
    const { kept, before, after } = this;
    if (!kept.isOneGroup || 2 * before.rowCount >= kept.rowCount) return false;
    const content = (rows: Selection, count?: number): Buffer =>
      plainPage(gather(leaf, rows.rowsIn(chunks, count)));
    // The first rows rule out most of the columns that are altered.
    return [FIRST_COMPARED_ROWS, Infinity].every((count) =>
      content(before, count).equals(content(after, count)),
    );
  }
}
