// Values that are in JavaScript already become pages sooner than the engine could take them in.
import { SiltError } from '../../errors.js';
import type { Field } from '../../protocol/types.js';
import type { Job } from '../job.js';
import { slicesOf } from '../values/load.js';
import type { ColumnBatches } from '../values/load.js';
import type { VectorValues } from '../values/packed.js';
import { assembleBytes, assembleFile } from './assemble.js';
import type { NewGroup } from './assemble.js';
import { rowCountOf } from './footer.js';
import type { Footer } from './footer.js';
import { ownFooter } from './own-schema.js';
import { releaseChunks } from './pages/decode.js';
import { encodeChunk } from './pages/encode.js';
import type { EncodedChunk } from './pages/encode.js';
import { describeLeaves, ForeignPages } from './pages/format.js';
import type { Leaf } from './pages/format.js';
import { MAX_PAGE_BYTES } from './pages/gather.js';
import { release } from './pages/memory.js';
import { Ranges } from './pages/ranges.js';
import { Shredder } from './pages/shred.js';
import type { StagedFile } from './splice.js';
import { footerSummaries } from './summaries.js';
import { ROW_GROUP_BYTES, ROW_GROUP_ROWS } from './write.js';
import type { ParquetWrite } from './write.js';

/** Every field `hasOwnLayout`, and the codec is Snappy. */
type Stored = Pick<ParquetWrite, 'fields' | 'fieldId'>;

class ValueGroup implements NewGroup {
  rowCount = 0;
  heldBytes = 0;
  readonly nullCounts = new Map<string, number>();
  private batches: Shredder[] = [];
  private readonly encoded: EncodedChunk[] = [];

  constructor(private readonly writer: ValueWriter) {}

  add(columns: readonly VectorValues[], rowCount: number): this {
    const batch = new Shredder(this.writer.leaves, rowCount);
    this.writer.fields.forEach(({ name, type }, index) => batch.add(name, type, columns[index]!));
    this.batches.push(batch);
    this.rowCount += rowCount;
    this.heldBytes += batch.byteCount;
    for (const [path, count] of batch.nullCounts)
      this.nullCounts.set(path, (this.nullCounts.get(path) ?? 0) + count);
    return this;
  }

  async chunk(leaf: Leaf, position: number): Promise<EncodedChunk> {
    const rows = Ranges.whole(this.batches, ({ rowCount }) => rowCount).map(
      ({ chunks }) => chunks[position]!,
    );
    let size = this.rowCount / 8;
    for (const { pages } of rows.items) for (const { plain } of pages) size += plain.bytes.length;
    const chunk = await encodeChunk(leaf, rows, size / this.rowCount).catch((error: unknown) => {
      if (!(error instanceof ForeignPages)) throw error;
      throw new SiltError(
        'INVALID_ROWS',
        `A row has more than ${MAX_PAGE_BYTES >> 30} GB in the column ${Buffer.from(leaf.path[0]!).toString()}. Spread it over several rows.`,
      );
    });
    releaseChunks(rows.items);
    this.encoded.push(chunk);
    return chunk;
  }

  release(): void {
    this.batches = [];
    release(this.encoded.splice(0).flatMap(({ bytes }) => bytes));
  }
}

type Summaries = StagedFile['summaryOf'];

/** Encodes columns of values as the engine would encode their rows. */
export class ValueWriter {
  readonly fields: readonly Field[];
  readonly leaves: readonly Leaf[];
  private readonly base: Footer;

  constructor({ fields, fieldId }: Stored) {
    this.fields = fields;
    this.base = ownFooter(fields, fieldId);
    this.leaves = describeLeaves(this.base.schema);
  }

  /** A file of a few rows, in memory. */
  async encode(
    columns: readonly VectorValues[],
    rowCount: number,
  ): Promise<{ bytes: Uint8Array; summaryOf: Summaries }> {
    const group = new ValueGroup(this).add(columns, rowCount);
    const chunks = await Promise.all(
      this.leaves.map((leaf, position) => group.chunk(leaf, position)),
    );
    const { bytes, footer } = assembleBytes(this.base, rowCount, chunks);
    return { bytes, summaryOf: this.summaries(footer, [group]) };
  }

  /** Files of about `targetSize` in a local folder. Rows are written as they come. */
  async write(
    job: Job,
    batches: ColumnBatches,
    folder: string,
    targetSize: number,
  ): Promise<StagedFile[]> {
    const files: StagedFile[] = [];
    const groups = this.groupsOf(job, batches, Math.min(ROW_GROUP_BYTES, 2 * targetSize));
    for (let first = await groups.next(); !first.done; first = await groups.next()) {
      const taken: ValueGroup[] = [];
      const next = async (): Promise<IteratorResult<ValueGroup>> => {
        const result = taken.length === 0 ? first : await groups.next();
        if (!result.done) taken.push(result.value);
        return result;
      };
      const { path, footer } = await assembleFile(job, folder, this.base, { next }, targetSize);
      const rowCount = rowCountOf(footer.rowGroups);
      files.push({ localPath: path, rowCount, summaryOf: this.summaries(footer, taken) });
    }
    return files;
  }

  private async *groupsOf(
    job: Job,
    batches: ColumnBatches,
    maxBytes: number,
  ): AsyncGenerator<ValueGroup> {
    let group = new ValueGroup(this);
    for await (const { columns, rowCount } of slicesOf(job, batches)) {
      if (group.rowCount + rowCount > ROW_GROUP_ROWS || group.heldBytes >= maxBytes) {
        yield group;
        group = new ValueGroup(this);
      }
      group.add(columns, rowCount);
    }
    if (group.rowCount > 0) yield group;
  }

  private summaries(footer: Footer, groups: readonly ValueGroup[]): Summaries {
    const ofLeaf = footerSummaries(footer, this.fields);
    return (path) => {
      const ofList = (group: ValueGroup): number => group.nullCounts.get(JSON.stringify(path))!;
      return ofLeaf(path) ?? { nullCount: groups.reduce((sum, group) => sum + ofList(group), 0) };
    };
  }
}
