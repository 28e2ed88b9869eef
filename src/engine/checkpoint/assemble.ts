import { closeSync, openSync, readSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { onDisk } from '../../storage/local.js';
import { MAGIC } from '../parquet/footer-bytes.js';
import { chunkStart, encodeFooter, movedTo, sizeOf } from '../parquet/footer.js';
import type { ChunkMetadata, Footer, RowGroup, SchemaNode } from '../parquet/footer.js';
import { hasLayoutsOf } from '../parquet/layout.js';
import { absentChunk } from '../parquet/pages/encode.js';
import { describeLeaves } from '../parquet/pages/format.js';
import { leafPositions } from '../parquet/row-groups.js';

/** A chunk, and its bytes if they are not in its row group's file. */
interface Chunk {
  readonly metadata: ChunkMetadata;
  readonly bytes?: readonly Uint8Array[];
}

/** A file's row groups, each with a chunk for every leaf of `schema`. */
function completed(file: Footer, schema: SchemaNode): { group: RowGroup; chunks: Chunk[] }[] {
  const [leaves, positions] = [describeLeaves(schema), leafPositions(file)];
  return file.rowGroups.map((group) => {
    const chunks = leaves.map((leaf) => {
      const metadata = group.chunks[positions.get(leaf.key)?.position ?? -1];
      return metadata ? { metadata } : absentChunk(leaf, group.rowCount);
    });
    return { group, chunks };
  });
}

/** Lays chunks end to end in `buffer`, and gives the part that they fill. */
function gather(path: string, chunks: readonly Chunk[], buffer: Buffer): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    let filled = 0;
    for (const { metadata, bytes } of chunks) {
      const size = Number(metadata.field_7);
      if (bytes) buffer.set(Buffer.concat(bytes), filled);
      else if (readSync(descriptor, buffer, filled, size, chunkStart(metadata)) < size)
        throw new Error(`${path} is shorter than its footer says.`);
      filled += size;
    }
    return buffer.subarray(0, filled);
  } finally {
    closeSync(descriptor);
  }
}

/** Copies the row groups of some files into one with the schema of the first. A column that one lacks is NULL there. */
export async function assemble(path: string, files: readonly [Footer, ...Footer[]]): Promise<void> {
  const [model] = files;
  if (!files.every(({ schema }) => hasLayoutsOf(model, schema.children)))
    throw new Error('The pieces of a checkpoint were encoded in different ways.');
  const sources = files.flatMap((file) => completed(file, model.schema));
  let offset = BigInt(MAGIC.length);
  const rowGroups = sources.map(({ group, chunks }) => ({
    ...group,
    chunks: chunks.map(({ metadata }) => {
      const moved = movedTo(metadata, offset);
      offset += metadata.field_7;
      return moved;
    }),
  }));
  // One buffer serves them all, as fresh memory costs more than the copying does.
  const buffer = Buffer.allocUnsafe(
    rowGroups.reduce((most, group) => Math.max(most, sizeOf([group])), 0),
  );
  function* content(): Generator<Uint8Array> {
    yield MAGIC;
    for (const { group, chunks } of sources) yield gather(group.path, chunks, buffer);
    yield encodeFooter({ ...model, rowGroups });
  }
  await onDisk('write', path, () => writeFile(path, content()));
}
