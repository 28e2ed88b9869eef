import { mapConcurrently } from '../../../storage/concurrency.js';
import type { ChunkMetadata } from '../footer.js';
import { encodeThrift } from '../thrift.js';
import { Bounds } from './bounds.js';
import { compress } from './compression.js';
import { Dictionary } from './dictionary.js';
import { ENCODING, PAGE, PHYSICAL, SNAPPY } from './format.js';
import type { Leaf, PageHeader } from './format.js';
import { gather, plainPage, plainPageSize } from './gather.js';
import type { ChunkRows, Gathered } from './gather.js';
import { bitWidth, encodeHybrid } from './hybrid.js';
import { release } from './memory.js';
import { packBooleans } from './plain.js';

/** A chunk in memory. The offsets in its metadata may be from any origin. */
export interface EncodedChunk {
  readonly metadata: ChunkMetadata;
  readonly bytes: readonly Uint8Array[];
}

interface StoredPage {
  readonly header: Uint8Array;
  readonly body: Buffer;
  readonly plainSize: number;
}

const PAGE_BYTES = 1 << 20;
const PAGES_AT_ONCE = 3;
/** A page with this many values and no dictionary shows that its writer found them too varied. */
const TELLING_VALUES = 1024;
const DICTIONARY_VALUES = { usual: 4096, most: 1 << 18 };

/** Cuts rows into lists of `size` rows. */
function cut(parts: readonly ChunkRows[], size: number): ChunkRows[][] {
  const lists: ChunkRows[][] = [];
  let room = 0;
  for (const { chunk, start, end } of parts)
    for (let from = start, to; from < end; from = to) {
      if (room === 0) lists.push([]);
      room ||= size;
      to = Math.min(end, from + room);
      lists.at(-1)!.push({ chunk, start: from, end: to });
      room -= to - from;
    }
  return lists;
}

/** How many values a dictionary may have to be worth its while: 0 if it is not worth a try. */
function dictionaryRoom({ element }: Leaf, pages: readonly Gathered[]): number {
  let total = 0;
  let varied = 0;
  let largest = 0;
  for (const { spans } of pages)
    for (const { page, start, end } of spans) {
      total += end - start;
      if (page.positions) largest = Math.max(largest, page.plain.count);
      else if (page.plain.count >= TELLING_VALUES) varied += end - start;
    }
  // Some writers keep a dictionary even if hardly a value repeats.
  if (largest >= TELLING_VALUES && 2 * largest > total) return 0;
  if (element.field_1 === PHYSICAL.boolean || 2 * varied > total) return 0;
  return Math.min(
    total >> 1,
    Math.max(2 * largest, DICTIONARY_VALUES.usual),
    DICTIONARY_VALUES.most,
  );
}

async function storePage(
  plain: Buffer,
  kind: number,
  details: Partial<PageHeader>,
): Promise<StoredPage> {
  const plainSize = plain.length;
  const body = await compress(plain);
  release([plain]);
  const header = { field_1: kind, field_2: plainSize, field_3: body.length, ...details };
  return { header: encodeThrift(header), body, plainSize };
}

function dataPage({ entryCount }: Gathered, encoding: number, plain: Buffer): Promise<StoredPage> {
  return storePage(plain, PAGE.data, {
    field_5: {
      field_1: entryCount,
      field_2: encoding,
      field_3: ENCODING.rle,
      field_4: ENCODING.rle,
    },
  });
}

function withDictionary(
  leaf: Leaf,
  pages: readonly Gathered[],
  bounds: Bounds,
): Promise<StoredPage>[] | undefined {
  const room = dictionaryRoom(leaf, pages);
  if (room === 0) return undefined;
  const dictionary = new Dictionary(room);
  const bodies: Buffer[] = [];
  for (const page of pages) {
    const positions = dictionary.positionsOf(page);
    if (!positions) break;
    const width = bitWidth(Math.max(dictionary.count - 1, 1));
    const packed = encodeHybrid(positions, width);
    bodies.push(Buffer.concat([page.levels, Buffer.of(width), packed]));
    release([positions, packed]);
  }
  dictionary.release();
  if (bodies.length < pages.length) return undefined;
  bounds.add(dictionary.values);
  return [
    storePage(dictionary.values, PAGE.dictionary, {
      field_7: { field_1: dictionary.count, field_2: ENCODING.plainDictionary },
    }),
    ...pages.map((page, index) => dataPage(page, ENCODING.plainDictionary, bodies[index]!)),
  ];
}

function withoutDictionary(
  leaf: Leaf,
  pages: readonly Gathered[],
  bounds: Bounds,
): Promise<StoredPage[]> {
  const isBoolean = leaf.element.field_1 === PHYSICAL.boolean;
  return mapConcurrently(pages, PAGES_AT_ONCE, (page) => {
    const plain = plainPage(page);
    const values = plain.subarray(page.levels.length);
    bounds.add(values);
    return dataPage(
      page,
      ENCODING.plain,
      isBoolean ? Buffer.concat([page.levels, packBooleans(values)]) : plain,
    );
  });
}

/** A page that was sized by its dictionary positions can be far larger with its values spelled out. */
function recut(leaf: Leaf, rows: readonly ChunkRows[], page: Gathered): Gathered[] {
  const count = Math.round(plainPageSize(page) / PAGE_BYTES);
  if (count <= 2) return [page];
  const rowCount = Number(sum(rows, ({ start, end }) => end - start));
  return cut(rows, Math.ceil(rowCount / count)).map((part) => gather(leaf, part));
}

function sum<T>(items: readonly T[], count: (item: T) => number): bigint {
  return BigInt(items.reduce((total, item) => total + count(item), 0));
}

/** Encodes rows of other chunks as a new one. `like` is a chunk of the same column, with `likeRows` rows. */
export async function encodeChunk(
  leaf: Leaf,
  parts: readonly ChunkRows[],
  like: ChunkMetadata,
  likeRows: number,
): Promise<EncodedChunk> {
  const pageRows = Math.ceil((PAGE_BYTES * likeRows) / Number(like.field_6));
  const lists = cut(parts, pageRows);
  const pages = lists.map((rows) => gather(leaf, rows));
  const bounds = new Bounds(leaf);
  const coded = withDictionary(leaf, pages, bounds);
  const entryCount = sum(pages, (page) => page.entryCount);
  const nullCount = entryCount - sum(pages, (page) => page.valueCount);
  const stored = await (coded
    ? Promise.all(coded)
    : withoutDictionary(
        leaf,
        pages.flatMap((page, index) => recut(leaf, lists[index]!, page)),
        bounds,
      ));
  const storedSize = ({ header, body }: StoredPage): number => header.length + body.length;
  // An offset of 0 would mean that there is no dictionary.
  const origin = 1n;
  return {
    bytes: stored.flatMap(({ header, body }) => [header, body]),
    metadata: {
      field_1: like.field_1,
      field_2: [coded ? ENCODING.plainDictionary : ENCODING.plain, ENCODING.rle],
      field_3: like.field_3,
      field_4: SNAPPY,
      field_5: entryCount,
      field_6: sum(stored, ({ header, plainSize }) => header.length + plainSize),
      field_7: sum(stored, storedSize),
      field_9: origin + BigInt(coded ? storedSize(stored[0]!) : 0),
      field_11: coded && origin,
      field_12: bounds.statistics(nullCount),
    },
  };
}
