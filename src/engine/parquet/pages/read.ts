import { viewOf } from '../../bytes.js';
import { decodeThrift } from '../thrift.js';
import { uncompress } from './compression.js';
import { ENCODING, ForeignPages, PAGE, UNCOMPRESSED } from './format.js';
import type { Leaf, PageHeader } from './format.js';
import { LENGTH_BYTES } from './plain.js';

/** A page of either version, uncompressed and cut into its parts. */
export interface Page {
  readonly isDictionary: boolean;
  /** Its entries or, of a dictionary, its values. */
  readonly count: number;
  readonly encoding: number;
  readonly repetitions: Buffer | undefined;
  readonly definitions: Buffer | undefined;
  readonly values: Buffer;
}

interface StoredPage {
  readonly header: PageHeader;
  /** What stands before the compressed part: the levels of a version 2 page. */
  readonly levels: Buffer;
  readonly body: Buffer;
}

export function check(holds: unknown): asserts holds {
  if (!holds) throw new ForeignPages();
}

function storedPages(bytes: Buffer): StoredPage[] {
  const reader = { view: viewOf(bytes), offset: 0 };
  const pages: StoredPage[] = [];
  while (reader.offset < bytes.length) {
    const header = decodeThrift<PageHeader>(reader);
    const { field_3: size, field_8: version2 } = header;
    check(size >= 0);
    const start = reader.offset + (version2 ? version2.field_6 + version2.field_5 : 0);
    const levels = bytes.subarray(reader.offset, start);
    pages.push({ header, levels, body: bytes.subarray(start, (reader.offset += size)) });
  }
  return pages;
}

function uncompressed(
  { header, levels, body }: StoredPage,
  codec: number,
): Buffer | Promise<Buffer> {
  if (header.field_2 === levels.length) return Buffer.alloc(0);
  return codec === UNCOMPRESSED || header.field_8?.field_7 === false
    ? Buffer.from(body)
    : uncompress(body);
}

function pageOf({ header, levels }: StoredPage, content: Buffer, leaf: Leaf): Page {
  check(levels.length + content.length === header.field_2);
  let [values, repetitions, definitions]: [Buffer, Buffer?, Buffer?] = [content];
  let count: number, encoding: number;
  if (header.field_1 === PAGE.dictionary) {
    ({ field_1: count, field_2: encoding } = header.field_7!);
    check(encoding === ENCODING.plain || encoding === ENCODING.plainDictionary);
  } else if (header.field_1 === PAGE.dataV2) {
    ({ field_1: count, field_4: encoding } = header.field_8!);
    repetitions = levels.subarray(0, header.field_8!.field_6);
    definitions = levels.subarray(repetitions.length);
  } else {
    check(header.field_1 === PAGE.data);
    ({ field_1: count, field_2: encoding } = header.field_5!);
    // The levels are compressed with the values, and each kind has its length before it.
    const takeLevels = (levelEncoding: number): Buffer => {
      check(levelEncoding === ENCODING.rle);
      const taken = values.subarray(LENGTH_BYTES, LENGTH_BYTES + values.readUInt32LE());
      values = values.subarray(LENGTH_BYTES + taken.length);
      return taken;
    };
    if (leaf.maxRepetition > 0) repetitions = takeLevels(header.field_5!.field_4);
    if (leaf.maxDefinition > 0) definitions = takeLevels(header.field_5!.field_3);
  }
  const isDictionary = header.field_1 === PAGE.dictionary;
  return { isDictionary, count, encoding, repetitions, definitions, values };
}

/** The pages of a chunk that `isDecodable`. Their `values` share no memory with `bytes`, and so can be released. */
export async function readPages(bytes: Buffer, leaf: Leaf, codec: number): Promise<Page[]> {
  const stored = storedPages(bytes);
  // A failure on this thread must not leave those on others unheard.
  const contents = await Promise.all(stored.map(async (page) => uncompressed(page, codec)));
  return stored.map((page, index) => pageOf(page, contents[index]!, leaf));
}
