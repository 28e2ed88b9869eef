import type { ChunkMetadata, ChunkStatistics } from '../footer.js';
import type { EncodedChunk } from './encode.js';

/** Chunks of one codec and with no dictionary become one by laying their pages end to end. */
export function joinedChunks(
  chunks: readonly EncodedChunk[],
  statistics = (nullCount: bigint): ChunkStatistics => ({ field_3: nullCount }),
): EncodedChunk {
  const all = chunks.map(({ metadata }) => metadata);
  const total = (count: (chunk: ChunkMetadata) => bigint): bigint =>
    all.reduce((sum, chunk) => sum + count(chunk), 0n);
  return {
    bytes: chunks.flatMap(({ bytes }) => bytes),
    metadata: {
      ...all[0]!,
      field_2: [...new Set(all.flatMap((chunk) => chunk.field_2))],
      field_5: total((chunk) => chunk.field_5),
      field_6: total((chunk) => chunk.field_6),
      field_7: total((chunk) => chunk.field_7),
      field_12: statistics(total((chunk) => chunk.field_12!.field_3!)),
      field_13: undefined,
    },
  };
}
