// Each row of a checkpoint has one action, so most of its columns are long runs of NULL. An encoder
// would visit each of those rows, where a few bytes say the same.
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';

/** Some consecutive rows of one leaf column, as plainly encoded Snappy pages. */
export interface Pages {
  readonly bytes: Uint8Array;
  readonly values: number;
  readonly nulls: number;
  readonly uncompressedSize: number;
}

/** Each kind of level is one run of zeros. */
function absentPage(rows: number, isRepeated: boolean): Pages {
  const page = new ByteWriter(64);
  const run = new ByteWriter(8);
  run.appendVarInt(rows * 2);
  run.appendUint8(0);
  const levelsSize = run.offset * (isRepeated ? 2 : 1);
  writePageHeader(page, {
    type: 'DATA_PAGE_V2',
    uncompressed_page_size: levelsSize,
    compressed_page_size: levelsSize + 1,
    data_page_header_v2: {
      num_values: rows,
      num_nulls: rows,
      num_rows: rows,
      encoding: 'PLAIN',
      definition_levels_byte_length: run.offset,
      repetition_levels_byte_length: levelsSize - run.offset,
      is_compressed: true,
    },
  });
  if (isRepeated) page.appendBytes(run.getBytes());
  page.appendBytes(run.getBytes());
  const uncompressedSize = page.offset;
  // No values, as Snappy spells it.
  page.appendUint8(0);
  return { bytes: page.getBytes(), values: rows, nulls: rows, uncompressedSize };
}

/** Gives any leaf's page for so many rows that lack its action. */
export function absentPages(rows: number): (isRepeated: boolean) => Pages {
  const [flat, repeated] = [absentPage(rows, false), absentPage(rows, true)];
  return (isRepeated) => (isRepeated ? repeated : flat);
}
