import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import type { ChunkMetadata } from '../footer.js';
import { uncompress } from './compression.js';
import { ENCODING, ForeignPages, isDecodable, PAGE, PHYSICAL } from './format.js';
import type { Leaf, PageHeader } from './format.js';
import { bitWidth, decodeHybrid, encodeRun } from './hybrid.js';
import { release } from './memory.js';
import { LENGTH_BYTES, PlainValues, unpackBooleans, viewOf } from './plain.js';

/** The values of one data page. */
export interface ValuePage {
  /** Their positions among the chunk's values. */
  readonly start: number;
  readonly end: number;
  /** The values themselves or, with `positions`, their dictionary. */
  readonly plain: PlainValues;
  readonly positions?: Int32Array;
}

/** Levels, with a running count of one of them: `before[n]` is for the entries below n. */
interface Definitions {
  readonly levels: Int32Array;
  readonly valuesBefore: Int32Array;
}

interface Repetitions {
  readonly levels: Int32Array;
  /** Each row's first entry, and then the number of entries. */
  readonly rowStarts: Int32Array;
}

/** A row has one entry, or several in a list. An entry has a value unless it is NULL or an empty list. */
export interface DecodedChunk {
  /** Absent where each row has one entry. */
  readonly repetitions?: Repetitions;
  /** Absent where each entry has a value. */
  readonly definitions?: Definitions;
  readonly pages: readonly ValuePage[];
  /** Frees its memory. */
  release(): void;
}

interface Page {
  readonly header: PageHeader;
  body: Buffer;
}

function check(holds: unknown): asserts holds {
  if (!holds) throw new ForeignPages();
}

function readPages(bytes: Buffer): Promise<Page[]> {
  const reader = { view: viewOf(bytes), offset: 0 };
  const stored: Page[] = [];
  while (reader.offset < bytes.length) {
    const header = deserializeTCompactProtocol(reader) as unknown as PageHeader;
    check(
      (header.field_1 === PAGE.data || header.field_1 === PAGE.dictionary) && header.field_3 > 0,
    );
    stored.push({ header, body: bytes.subarray(reader.offset, (reader.offset += header.field_3)) });
  }
  return Promise.all(
    stored.map(async ({ header, body }) => {
      const plain = await uncompress(body);
      check(plain.length === header.field_2);
      return { header, body: plain };
    }),
  );
}

/** Takes one kind of levels off the front of each page. Undefined if all are `usual`. */
function takeLevels(
  pages: readonly Page[],
  member: 'field_3' | 'field_4',
  max: number,
  usual: number,
): Int32Array | undefined {
  if (max === 0) return undefined;
  const width = bitWidth(max);
  let total = 0;
  const parts = pages.map((page) => {
    const { field_1: count, [member]: encoding } = page.header.field_5!;
    check(encoding === ENCODING.rle);
    const end = LENGTH_BYTES + page.body.readUInt32LE(0);
    const bytes = page.body.subarray(LENGTH_BYTES, end);
    page.body = page.body.subarray(end);
    return { bytes, count, end: (total += count) };
  });
  if (parts.every(({ bytes, count }) => bytes.equals(encodeRun(usual, count, width))))
    return undefined;
  const levels = new Int32Array(total);
  for (const { bytes, count, end } of parts)
    decodeHybrid(bytes, width, levels.subarray(end - count, end));
  return levels;
}

function withRowStarts(levels: Int32Array, rowCount: number): Repetitions {
  const rowStarts = new Int32Array(rowCount + 1);
  let rows = 0;
  for (let entry = 0; entry < levels.length; entry++)
    if (levels[entry] === 0) rowStarts[rows++] = entry;
  check(rows === rowCount && rowStarts[0] === 0);
  rowStarts[rows] = levels.length;
  return { levels, rowStarts };
}

function withValueCounts(levels: Int32Array, max: number): Definitions {
  const valuesBefore = new Int32Array(levels.length + 1);
  for (let entry = 0, values = 0; entry < levels.length; entry++)
    valuesBefore[entry + 1] = values += levels[entry] === max ? 1 : 0;
  return { levels, valuesBefore };
}

function valuesOf(
  { header, body }: Page,
  count: number,
  { element, width }: Leaf,
  dictionary: PlainValues | undefined,
): Pick<ValuePage, 'plain' | 'positions'> {
  const encoding = header.field_5!.field_2;
  if (encoding === ENCODING.plain) {
    const bytes = element.field_1 === PHYSICAL.boolean ? unpackBooleans(body, count) : body;
    return { plain: new PlainValues(bytes, count, width), positions: undefined };
  }
  check(dictionary && element.field_1 !== PHYSICAL.boolean);
  check(encoding === ENCODING.plainDictionary || encoding === ENCODING.rleDictionary);
  const positions = new Int32Array(count);
  decodeHybrid(body.subarray(1), body.readUInt8(0), positions);
  return { plain: dictionary, positions };
}

async function decode(bytes: Buffer, leaf: Leaf, rowCount: number): Promise<DecodedChunk> {
  const stored = await readPages(bytes);
  const first = stored[0]?.header.field_7 && stored.shift()!;
  const dictionary =
    first && new PlainValues(first.body, first.header.field_7!.field_1, leaf.width);
  const repeated = takeLevels(stored, 'field_4', leaf.maxRepetition, 0);
  const defined = takeLevels(stored, 'field_3', leaf.maxDefinition, leaf.maxDefinition);
  const definitions = defined && withValueCounts(defined, leaf.maxDefinition);
  const pages: ValuePage[] = [];
  let entries = 0;
  for (const page of stored) {
    entries += page.header.field_5!.field_1;
    const start = pages.at(-1)?.end ?? 0;
    const end = definitions?.valuesBefore[entries] ?? entries;
    if (end > start) pages.push({ start, end, ...valuesOf(page, end - start, leaf, dictionary) });
  }
  check(repeated || entries === rowCount);
  const repetitions = repeated && withRowStarts(repeated, rowCount);
  const arrays = [
    ...stored.map(({ body }) => body),
    ...pages.flatMap(({ plain, positions }) => [plain.bytes, plain.offsets, positions]),
    ...[repeated, repetitions?.rowStarts, defined, definitions?.valuesBefore],
  ];
  return { repetitions, definitions, pages, release: () => release(arrays) };
}

/** Takes a chunk apart as far as moving its rows needs. */
export async function decodeChunk(
  bytes: Buffer,
  metadata: ChunkMetadata,
  leaf: Leaf,
  rowCount: number,
): Promise<DecodedChunk> {
  check(isDecodable(metadata));
  try {
    return await decode(bytes, leaf, rowCount);
  } catch (cause) {
    throw new ForeignPages(undefined, { cause });
  }
}
