import { writeFile } from 'node:fs/promises';
import { MAGIC } from '../parquet/footer-bytes.js';
import { encodeFooter, movedTo } from '../parquet/footer.js';
import type { ChunkMetadata, Footer, RowGroup, SchemaNode } from '../parquet/footer.js';
import { hasLayoutsOf } from '../parquet/layout.js';
import { describeLeaves, ENCODING, SNAPPY } from '../parquet/pages/format.js';
import type { Leaf } from '../parquet/pages/format.js';
import { leafPositions, SourceGroup } from '../parquet/row-groups.js';
import { absentPage } from './absent-pages.js';

function leafPaths({ children }: SchemaNode): Uint8Array[][] {
  if (children.length === 0) return [[]];
  return children.flatMap((child) =>
    leafPaths(child).map((path) => [child.element.field_4, ...path]),
  );
}

function absentChunk(leaf: Leaf, path: Uint8Array[], rows: number): [ChunkMetadata, Uint8Array] {
  const { bytes, uncompressedSize } = absentPage(rows, leaf.maxRepetition > 0);
  const metadata = {
    field_1: leaf.element.field_1!,
    field_2: [ENCODING.plain],
    field_3: path,
    field_4: SNAPPY,
    field_5: BigInt(rows),
    field_6: BigInt(uncompressedSize),
    field_7: BigInt(bytes.length),
    field_9: 0n,
    field_12: { field_3: BigInt(rows) },
  };
  return [metadata, bytes];
}

/** Copies the row groups of some files into one with the schema of the first. A column that one lacks is NULL there. */
export async function assemble(path: string, files: readonly [Footer, ...Footer[]]): Promise<void> {
  const [model] = files;
  if (!files.every(({ schema }) => hasLayoutsOf(model, schema.children)))
    throw new Error('The pieces of a checkpoint were encoded in different ways.');
  const [leaves, paths] = [describeLeaves(model.schema), leafPaths(model.schema)];
  async function* content(): AsyncGenerator<Uint8Array> {
    const rowGroups: RowGroup[] = [];
    let offset = BigInt(MAGIC.length);
    yield MAGIC;
    for (const file of files) {
      const positions = leafPositions(file);
      for (const group of file.rowGroups) {
        const source = new SourceGroup(group, positions);
        const [chunks, pages]: [ChunkMetadata[], Uint8Array[]] = [[], []];
        for (const [index, leaf] of leaves.entries()) {
          const own = source.metadata(leaf);
          const [chunk, bytes] = own
            ? [own, await source.bytes(leaf)]
            : absentChunk(leaf, paths[index]!, group.rowCount);
          chunks.push(movedTo(chunk, offset));
          pages.push(bytes);
          offset += chunk.field_7;
        }
        rowGroups.push({ ...group, path, chunks });
        yield Buffer.concat(pages);
      }
    }
    yield encodeFooter({ ...model, rowGroups });
  }
  await writeFile(path, content());
}
