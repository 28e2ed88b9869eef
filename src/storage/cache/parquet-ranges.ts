import type { ColumnChunk, FileMetaData } from 'hyparquet';
import type { ByteRange, Storage } from '../storage.js';
import type { SparseCopy } from './sparse-copy.js';

/** Whether a top-level column is wanted, by its name or its field id. */
export type ColumnChoice = (name: string, fieldId: number | undefined) => boolean;

/** Enough for most footers, which then take one request. */
const TAIL_BYTES = 8 * 1024;
const TRAILER_BYTES = 8;
/** Smaller files are fetched whole, in one request and not several. */
const SMALL_FILE_BYTES = 32 * 1024;

function span(
  offset: bigint | undefined,
  length: number | bigint | undefined,
  fileSize: number,
): ByteRange[] {
  if (!offset) return [];
  return [
    { start: Number(offset), end: Math.min(fileSize, Number(offset) + Number(length ?? Infinity)) },
  ];
}

/** All that a reader might look at. A Bloom filter left as a hole would hide rows. */
function chunkRanges(chunk: ColumnChunk, fileSize: number): ByteRange[] {
  const {
    data_page_offset: data,
    dictionary_page_offset: dictionary,
    total_compressed_size: size,
    bloom_filter_offset,
    bloom_filter_length,
  } = chunk.meta_data!;
  return [
    ...span(dictionary && (dictionary < data || !data) ? dictionary : data, size, fileSize),
    ...span(bloom_filter_offset, bloom_filter_length, fileSize),
    ...span(chunk.column_index_offset, chunk.column_index_length, fileSize),
    ...span(chunk.offset_index_offset, chunk.offset_index_length, fileSize),
  ];
}

async function readMetadata(storage: Storage, copy: SparseCopy): Promise<FileMetaData | undefined> {
  const { size } = copy;
  await copy.fetch(storage, [{ start: size - TAIL_BYTES, end: size }]);
  const footerSize = (await copy.read({ start: size - TRAILER_BYTES, end: size })).readUInt32LE(0);
  const footer = { start: Math.max(size - TRAILER_BYTES - footerSize, 0), end: size };
  await copy.fetch(storage, [footer]);
  const { parquetMetadata } = await import('hyparquet');
  const bytes = await copy.read(footer);
  try {
    return parquetMetadata(bytes.buffer as ArrayBuffer);
  } catch {
    // Given the whole file, the engine either reads it or says what is wrong.
    return undefined;
  }
}

/** Fetches a Parquet file's footer, and gives the ranges that hold the chosen columns. */
export async function parquetRanges(
  storage: Storage,
  copy: SparseCopy,
  wants: ColumnChoice,
): Promise<ByteRange[]> {
  const metadata = copy.size > SMALL_FILE_BYTES ? await readMetadata(storage, copy) : undefined;
  if (!metadata) return [{ start: 0, end: copy.size }];
  const { parquetSchema } = await import('hyparquet');
  const chosen = new Set(
    parquetSchema(metadata)
      .children.filter(({ element }) => wants(element.name, element.field_id))
      .map(({ element }) => element.name),
  );
  return metadata.row_groups.flatMap(({ columns }) =>
    columns
      .filter(({ meta_data }) => chosen.has(meta_data!.path_in_schema[0]!))
      .flatMap((chunk) => chunkRanges(chunk, copy.size)),
  );
}
