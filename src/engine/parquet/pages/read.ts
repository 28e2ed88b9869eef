import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../bytes.js';
import { uncompress } from './compression.js';
import { ENCODING, ForeignPages, PAGE } from './format.js';
import type { Leaf, PageHeader } from './format.js';
import { LENGTH_BYTES } from './plain.js';

/** A page of either version, uncompressed and cut into its parts. */
export interface Page {
  readonly isDictionary: boolean;
  /** Its entries or, of a dictionary, its values. */
  readonly count: number;
  readonly encoding: number;
  readonly repetitions?: Buffer;
  readonly definitions?: Buffer;
  readonly values: Buffer;
}

export function check(holds: unknown): asserts holds {
  if (!holds) throw new ForeignPages();
}

async function uncompressed(body: Buffer, size: number): Promise<Buffer> {
  const plain = size === 0 ? Buffer.alloc(0) : await uncompress(body);
  check(plain.length === size);
  return plain;
}

async function dictionaryPage(header: PageHeader, body: Buffer): Promise<Page> {
  const { field_1: count, field_2: encoding } = header.field_7!;
  check(encoding === ENCODING.plain || encoding === ENCODING.plainDictionary);
  return { isDictionary: true, count, encoding, values: await uncompressed(body, header.field_2) };
}

/** The levels are compressed with the values, and each kind has its length before it. */
async function version1Page(header: PageHeader, body: Buffer, leaf: Leaf): Promise<Page> {
  const details = header.field_5!;
  let values = await uncompressed(body, header.field_2);
  const takeLevels = (max: number, encoding: number): Buffer | undefined => {
    if (max === 0) return undefined;
    check(encoding === ENCODING.rle);
    const levels = values.subarray(LENGTH_BYTES, LENGTH_BYTES + values.readUInt32LE());
    values = values.subarray(LENGTH_BYTES + levels.length);
    return levels;
  };
  const repetitions = takeLevels(leaf.maxRepetition, details.field_4);
  const definitions = takeLevels(leaf.maxDefinition, details.field_3);
  const { field_1: count, field_2: encoding } = details;
  return { isDictionary: false, count, encoding, repetitions, definitions, values };
}

async function version2Page(header: PageHeader, body: Buffer): Promise<Page> {
  const details = header.field_8!;
  const levelsEnd = details.field_6 + details.field_5;
  const stored = body.subarray(levelsEnd);
  return {
    isDictionary: false,
    count: details.field_1,
    encoding: details.field_4,
    repetitions: body.subarray(0, details.field_6),
    definitions: body.subarray(details.field_6, levelsEnd),
    values:
      details.field_7 === false
        ? Buffer.from(stored)
        : await uncompressed(stored, header.field_2 - levelsEnd),
  };
}

const READERS = {
  [PAGE.dictionary]: dictionaryPage,
  [PAGE.data]: version1Page,
  [PAGE.dataV2]: version2Page,
};

/** The pages of a Snappy chunk. Their `values` share no memory with `bytes`, and so can be released. */
export function readPages(bytes: Buffer, leaf: Leaf): Promise<Page[]> {
  const reader = { view: viewOf(bytes), offset: 0 };
  const stored: [PageHeader, Buffer][] = [];
  while (reader.offset < bytes.length) {
    const header = deserializeTCompactProtocol(reader) as unknown as PageHeader;
    check(header.field_1 in READERS && header.field_3 >= 0);
    stored.push([header, bytes.subarray(reader.offset, (reader.offset += header.field_3))]);
  }
  return Promise.all(stored.map(([header, body]) => READERS[header.field_1]!(header, body, leaf)));
}
