import { mapConcurrently } from '../../../storage/concurrency.js';
import type { ChunkMetadata, ChunkStatistics } from '../footer.js';
import { encodeThrift } from '../thrift.js';
import { Bounds } from './bounds.js';
import { asLiteral, compress } from './compression.js';
import type { ValuePage } from './decode.js';
import { Dictionary } from './dictionary.js';
import { ENCODING, PAGE, PHYSICAL, SNAPPY } from './format.js';
import type { Leaf, PageHeader } from './format.js';
import { gather, plainPage, plainSize } from './gather.js';
import type { ChunkRows, Gathered } from './gather.js';
import { bitWidth, encodeHybrid, encodeRun } from './hybrid.js';
import { release } from './memory.js';
import { packBooleans, withLength } from './plain.js';
import { RANGE } from './ranges.js';
import type { Ranges } from './ranges.js';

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

interface PlainContent extends Gathered {
  /** The `plainSize` of its values, if that is known. */
  readonly valueBytes?: number;
}

interface StoredPages {
  readonly pages: Promise<StoredPage[]>;
  readonly bounds: Bounds;
}

const PAGE_BYTES = 1 << 20;
const PAGES_AT_ONCE = 3;
/** A page with this many values and no dictionary shows that its writer found them too varied. */
const TELLING_VALUES = 1024;
const DICTIONARY_VALUES = { usual: 4096, most: 1 << 18 };
/** For fewer values a dictionary's own page takes more than it saves. */
const MIN_CODED_VALUES = 32;

function sum<T>(items: readonly T[], count: (item: T) => number): number {
  return items.reduce((total, item) => total + count(item), 0);
}

/** How many of some values come from pages that were found too varied for a dictionary. */
function variedCount({ data, items }: Ranges<ValuePage>): number {
  const isVaried = items.map(
    ({ plain, positions, isNew }) => !positions && !isNew && plain.count >= TELLING_VALUES,
  );
  let count = 0;
  for (let at = 0; at < data.length; at += RANGE)
    if (isVaried[data[at]!]) count += data[at + 2]! - data[at + 1]!;
  return count;
}

/** How many values a dictionary may have to be worth its while: 0 if it is not worth a try. */
function dictionaryRoom({ element }: Leaf, pages: readonly Gathered[]): number {
  const total = sum(pages, ({ values }) => values.size);
  if (element.field_1 === PHYSICAL.boolean || total < MIN_CODED_VALUES) return 0;
  const largest = pages[0]!.values.items.reduce(
    (most, { plain, positions }) => Math.max(most, positions ? plain.count : 0),
    0,
  );
  // Some writers keep a dictionary even if hardly a value repeats.
  if (largest >= TELLING_VALUES && 2 * largest > total) return 0;
  if (2 * sum(pages, ({ values }) => variedCount(values)) > total) return 0;
  return Math.min(
    total >> 1,
    Math.max(2 * largest, DICTIONARY_VALUES.usual),
    DICTIONARY_VALUES.most,
  );
}

function storedPage(
  body: Buffer,
  plainSize: number,
  kind: number,
  details: Partial<PageHeader>,
): StoredPage {
  const header = { field_1: kind, field_2: plainSize, field_3: body.length, ...details };
  return { header: encodeThrift(header), body, plainSize };
}

async function storePage(
  plain: Buffer,
  kind: number,
  details: Partial<PageHeader>,
): Promise<StoredPage> {
  const page = storedPage(await compress(plain), plain.length, kind, details);
  release([plain]);
  return page;
}

function dataDetails(entryCount: number, encoding: number): Partial<PageHeader> {
  const { rle } = ENCODING;
  return { field_5: { field_1: entryCount, field_2: encoding, field_3: rle, field_4: rle } };
}

function dataPage({ entryCount }: Gathered, encoding: number, plain: Buffer): Promise<StoredPage> {
  return storePage(plain, PAGE.data, dataDetails(entryCount, encoding));
}

function withDictionary(leaf: Leaf, pages: readonly Gathered[]): StoredPages | undefined {
  const room = dictionaryRoom(leaf, pages);
  if (room === 0) return undefined;
  const dictionary = new Dictionary(room);
  const bodies: Buffer[] = [];
  for (const { values, levels } of pages) {
    const positions = dictionary.positionsOf(values);
    if (!positions) break;
    const width = bitWidth(Math.max(dictionary.count - 1, 1));
    bodies.push(encodeHybrid(positions, width, Buffer.concat([levels, Buffer.of(width)])));
  }
  dictionary.release();
  if (bodies.length < pages.length) return undefined;
  let bounds = new Bounds(leaf).add(dictionary.values);
  // A dictionary does not tell how many there are.
  if (bounds.nanCount > 0)
    bounds = pages.reduce((all, { values }) => all.add(plainPage(values)), new Bounds(leaf));
  const stored = [
    storePage(dictionary.values, PAGE.dictionary, {
      field_7: { field_1: dictionary.count, field_2: ENCODING.plainDictionary },
    }),
    ...pages.map((page, index) => dataPage(page, ENCODING.plainDictionary, bodies[index]!)),
  ];
  return { pages: Promise.all(stored), bounds };
}

function withoutDictionary(
  leaf: Leaf,
  pages: readonly PlainContent[],
  known?: Bounds,
): StoredPages {
  const isBoolean = leaf.element.field_1 === PHYSICAL.boolean;
  const bounds = known ?? new Bounds(leaf);
  const stored = mapConcurrently(pages, PAGES_AT_ONCE, (page) => {
    const plain = plainPage(page.values, page.levels, page.valueBytes);
    const values = plain.subarray(page.levels.length);
    if (!known) bounds.add(values);
    return dataPage(
      page,
      ENCODING.plain,
      isBoolean ? Buffer.concat([page.levels, packBooleans(values)]) : plain,
    );
  });
  return { pages: stored, bounds };
}

/** A page can be far larger than was expected, above all with its dictionary's values spelled out. */
function recut(leaf: Leaf, rows: ChunkRows, page = gather(leaf, rows)): PlainContent[] {
  const valueBytes = plainSize(page.values);
  const count = Math.round(valueBytes / PAGE_BYTES);
  if (count <= 2 || rows.size === 1) return [{ ...page, valueBytes }];
  return rows.cut(Math.ceil(rows.size / count)).flatMap((part) => recut(leaf, part));
}

/**
 * Encodes rows of other chunks as a new one. A row takes about `rowBytes`. `knownBounds` may give
 * the rows' bounds, which spares a look at every value.
 */
export async function encodeChunk(
  leaf: Leaf,
  rows: ChunkRows,
  rowBytes: number,
  knownBounds?: () => Bounds | undefined,
): Promise<EncodedChunk> {
  const parts = rows.cut(Math.ceil(PAGE_BYTES / rowBytes));
  const gathered = parts.map((part) => gather(leaf, part));
  const coded = withDictionary(leaf, gathered);
  const { pages, bounds } =
    coded ??
    withoutDictionary(
      leaf,
      gathered.flatMap((page, index) => recut(leaf, parts[index]!, page)),
      knownBounds?.(),
    );
  const entryCount = sum(gathered, (page) => page.entryCount);
  const nullCount = BigInt(entryCount - sum(gathered, ({ values }) => values.size));
  const stored = await pages;
  return chunkOf(leaf, stored, entryCount, bounds.statistics(nullCount), coded !== undefined);
}

/** A few rows as one page, with no dictionary and no bounds, for `joinedChunks`. */
export async function encodePlainChunk(leaf: Leaf, rows: ChunkRows): Promise<EncodedChunk> {
  const page = gather(leaf, rows);
  const stored = await withoutDictionary(leaf, [page], new Bounds(leaf)).pages;
  const nullCount = BigInt(page.entryCount - page.values.size);
  return chunkOf(leaf, stored, page.entryCount, { field_3: nullCount });
}

/** The same for rows in which the leaf's whole column is NULL. It takes no longer for more of them. */
export function absentChunk(leaf: Leaf, rowCount: number): EncodedChunk {
  const levels = Buffer.concat(
    [leaf.maxRepetition, leaf.maxDefinition].flatMap((max) =>
      max > 0 ? withLength(encodeRun(0, rowCount, bitWidth(max))) : [],
    ),
  );
  const details = dataDetails(rowCount, ENCODING.plain);
  const page = storedPage(asLiteral(levels), levels.length, PAGE.data, details);
  return chunkOf(leaf, [page], rowCount, { field_3: BigInt(rowCount) });
}

function chunkOf(
  leaf: Leaf,
  stored: readonly StoredPage[],
  entryCount: number,
  statistics: ChunkStatistics,
  hasDictionary = false,
): EncodedChunk {
  const storedSize = ({ header, body }: StoredPage): number => header.length + body.length;
  // An offset of 0 would mean that there is no dictionary.
  const origin = 1n;
  return {
    bytes: stored.flatMap(({ header, body }) => [header, body]),
    metadata: {
      field_1: leaf.element.field_1!,
      field_2: [hasDictionary ? ENCODING.plainDictionary : ENCODING.plain, ENCODING.rle],
      field_3: leaf.path,
      field_4: SNAPPY,
      field_5: BigInt(entryCount),
      field_6: BigInt(sum(stored, ({ header, plainSize }) => header.length + plainSize)),
      field_7: BigInt(sum(stored, storedSize)),
      field_9: origin + BigInt(hasDictionary ? storedSize(stored[0]!) : 0),
      field_11: hasDictionary ? origin : undefined,
      field_12: statistics,
    },
  };
}
