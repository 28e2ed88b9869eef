import { closeSync, openSync, read } from 'node:fs';
import { promisify } from 'node:util';
import { SiltError } from '../../errors.js';
import { onDisk } from '../../storage/local.js';
import { bySchema, chunkStart } from './footer.js';
import type { ChunkMetadata, Footer, RowGroup } from './footer.js';
import { convertChunk } from './pages/convert.js';
import { decodeChunk } from './pages/decode.js';
import type { DecodedChunk } from './pages/decode.js';
import { describeLeaves } from './pages/format.js';
import type { Leaf } from './pages/format.js';
import { release } from './pages/memory.js';
import type { Ranges } from './pages/ranges.js';

const readAt = promisify(read);

/** By key, each leaf of a file and where it stands among the chunks of a row group. */
export type LeafPositions = ReadonlyMap<string, { readonly leaf: Leaf; readonly position: number }>;

const positionsIn = bySchema(
  (root): LeafPositions =>
    new Map(describeLeaves(root).map((leaf, position) => [leaf.key, { leaf, position }])),
);

export function leafPositions({ schema }: Footer): LeafPositions {
  return positionsIn(schema);
}

/** Chunks that are no further apart than this are read in one call. */
const MAX_GAP_BYTES = 64 << 10;

/** Bytes of a file, and where they go in memory. */
interface Extent {
  readonly start: number;
  readonly at: number;
  size: number;
}

/** A row group of a local file, from which new row groups take rows. Its bytes are read on first use. */
export class SourceGroup {
  readonly rowCount: number;
  /** The bytes that it reads. */
  readonly size: number = 0;
  private readonly extents: Extent[] = [];
  /** Where each chunk lies among those bytes. */
  private readonly offsets: number[] = [];
  private loading?: Promise<Buffer>;
  private content?: Buffer;
  private readonly decodings = new Map<string, Promise<DecodedChunk>>();

  /** One that `isShared` among several new row groups keeps what it has read and decoded. */
  constructor(
    private readonly group: RowGroup,
    private readonly positions: LeafPositions,
    readonly isShared = false,
  ) {
    this.rowCount = group.rowCount;
    for (const chunk of group.chunks) {
      const start = Number(chunkStart(chunk));
      let last = this.extents.at(-1);
      const gap = last ? start - last.start - last.size : -1;
      if (!last || gap < 0 || gap > MAX_GAP_BYTES)
        this.extents.push((last = { start, at: this.size, size: 0 }));
      this.offsets.push(last.at + start - last.start);
      last.size = start - last.start + Number(chunk.field_7);
      this.size = last.at + last.size;
    }
  }

  metadata({ key }: Leaf): ChunkMetadata | undefined {
    return this.group.chunks[this.positions.get(key)?.position ?? -1];
  }

  /** Whether its chunk needs no conversion to become one of this leaf. */
  hasFormOf({ key, form }: Leaf): boolean {
    return this.positions.get(key)!.leaf.form === form;
  }

  async bytes(leaf: Leaf): Promise<Buffer> {
    const chunk = this.metadata(leaf)!;
    const start = this.offsets[this.positions.get(leaf.key)!.position]!;
    return (await this.load()).subarray(start, start + Number(chunk.field_7));
  }

  /** In the form of `leaf`. */
  decoded(leaf: Leaf): Promise<DecodedChunk> {
    const decoding = this.decodings.get(leaf.form) ?? this.decode(leaf);
    if (this.isShared) this.decodings.set(leaf.form, decoding);
    return decoding;
  }

  load(): Promise<Buffer> {
    return (this.loading ??= onDisk('read', this.group.path, () => this.read()));
  }

  release(): void {
    if (!this.isShared) release([this.content]);
  }

  private async decode(leaf: Leaf): Promise<DecodedChunk> {
    const own = this.positions.get(leaf.key)!.leaf;
    const chunk = await decodeChunk(await this.bytes(own), this.metadata(own)!, own, this.rowCount);
    return convertChunk(chunk, own, leaf);
  }

  private async read(): Promise<Buffer> {
    const { path } = this.group;
    const content = Buffer.allocUnsafe(this.size);
    const file = openSync(path, 'r');
    try {
      for (const { start, at, size } of this.extents)
        for (let done = 0; done < size;) {
          const { bytesRead } = await readAt(file, content, at + done, size - done, start + done);
          if (bytesRead === 0)
            throw new SiltError(
              'FAILED_READ_FILE.NO_HINT',
              `${path} is shorter than its footer says.`,
            );
          done += bytesRead;
        }
    } finally {
      closeSync(file);
    }
    return (this.content = content);
  }
}

/** Ranges of the rows of some row groups. */
export type GroupRows = Ranges<SourceGroup>;
