import type { ChunkMetadata } from '../footer.js';
import { ENCODING, ForeignPages, isDecodable, PHYSICAL } from './format.js';
import type { Leaf } from './format.js';
import { bitWidth, decodeHybrid, encodeRun } from './hybrid.js';
import { release } from './memory.js';
import { LENGTH_BYTES, PlainValues, unpackBooleans } from './plain.js';
import { check, readPages } from './read.js';
import type { Page } from './read.js';

/** The values of one data page. */
export interface ValuePage {
  /** Their positions among the chunk's values. */
  readonly start: number;
  readonly end: number;
  /** The values themselves or, with `positions`, their dictionary. */
  readonly plain: PlainValues;
  readonly positions?: Int32Array;
  /** Whether no writer has tried a dictionary on them yet. */
  readonly isNew: boolean;
}

interface Definitions {
  readonly levels: Int32Array;
  /** For each entry, and then for the end, how many of the entries before it have a value. */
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
}

/** Frees their memory. */
export function releaseChunks(chunks: readonly DecodedChunk[]): void {
  release(
    chunks.flatMap(({ repetitions, definitions, pages }) => [
      ...pages.flatMap(({ plain, positions }) => [plain.bytes, plain.offsets, positions]),
      ...[repetitions?.levels, repetitions?.rowStarts],
      ...[definitions?.levels, definitions?.valuesBefore],
    ]),
  );
}

/** One kind of levels, of all the pages. Undefined if all are `usual`. */
function levelsOf(
  pages: readonly Page[],
  kind: 'repetitions' | 'definitions',
  max: number,
  usual: number,
): Int32Array | undefined {
  const width = bitWidth(max);
  if (max === 0 || pages.every((page) => page[kind]!.equals(encodeRun(usual, page.count, width))))
    return undefined;
  const levels = new Int32Array(entriesIn(pages));
  let at = 0;
  for (const page of pages)
    decodeHybrid(page[kind]!, width, levels.subarray(at, (at += page.count)));
  return levels;
}

function entriesIn(pages: readonly Page[]): number {
  return pages.reduce((sum, { count }) => sum + count, 0);
}

export function withRowStarts(levels: Int32Array, rowCount: number): Repetitions {
  const rowStarts = new Int32Array(rowCount + 1);
  let rows = 0;
  for (let entry = 0; entry < levels.length; entry++)
    if (levels[entry] === 0) rowStarts[rows++] = entry;
  check(rows === rowCount && rowStarts[0] === 0);
  rowStarts[rows] = levels.length;
  return { levels, rowStarts };
}

export function withValueCounts(levels: Int32Array, max: number): Definitions {
  const valuesBefore = new Int32Array(levels.length + 1);
  for (let entry = 0, values = 0; entry < levels.length; entry++)
    valuesBefore[entry + 1] = values += levels[entry] === max ? 1 : 0;
  return { levels, valuesBefore };
}

function booleansOf({ encoding, values }: Page, count: number): Buffer {
  if (encoding === ENCODING.plain) return unpackBooleans(values, count);
  check(encoding === ENCODING.rle);
  const bits = new Int32Array(count);
  decodeHybrid(values.subarray(LENGTH_BYTES), 1, bits);
  return Buffer.from(bits);
}

function valuesOf(
  page: Page,
  count: number,
  { element, width }: Leaf,
  dictionary: PlainValues | undefined,
): Pick<ValuePage, 'plain' | 'positions'> {
  const { encoding, values } = page;
  const isBoolean = element.field_1 === PHYSICAL.boolean;
  if (isBoolean || encoding === ENCODING.plain) {
    const bytes = isBoolean ? booleansOf(page, count) : values;
    return { plain: new PlainValues(bytes, count, width), positions: undefined };
  }
  check(dictionary);
  check(encoding === ENCODING.plainDictionary || encoding === ENCODING.rleDictionary);
  const positions = new Int32Array(count);
  decodeHybrid(values.subarray(1), values.readUInt8(0), positions);
  return { plain: dictionary, positions };
}

async function decode(
  bytes: Buffer,
  metadata: ChunkMetadata,
  leaf: Leaf,
  rowCount: number,
): Promise<DecodedChunk> {
  const stored = await readPages(bytes, leaf, metadata.field_4);
  const first = stored[0]?.isDictionary ? stored.shift() : undefined;
  check(!stored.some(({ isDictionary }) => isDictionary));
  check(entriesIn(stored) === Number(metadata.field_5));
  const dictionary = first && new PlainValues(first.values, first.count, leaf.width);
  const repeated = levelsOf(stored, 'repetitions', leaf.maxRepetition, 0);
  const defined = levelsOf(stored, 'definitions', leaf.maxDefinition, leaf.maxDefinition);
  const definitions = defined && withValueCounts(defined, leaf.maxDefinition);
  const pages: ValuePage[] = [];
  let entries = 0;
  for (const page of stored) {
    entries += page.count;
    const start = pages.at(-1)?.end ?? 0;
    const end = definitions?.valuesBefore[entries] ?? entries;
    if (end > start) {
      const { plain, positions } = valuesOf(page, end - start, leaf, dictionary);
      pages.push({ start, end, plain, positions, isNew: false });
    }
  }
  check(repeated || entries === rowCount);
  const repetitions = repeated && withRowStarts(repeated, rowCount);
  const isSpent = ({ encoding }: Page): boolean =>
    encoding !== ENCODING.plain || leaf.element.field_1 === PHYSICAL.boolean;
  release(stored.filter(isSpent).map(({ values }) => values));
  return { repetitions, definitions, pages };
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
    return await decode(bytes, metadata, leaf, rowCount);
  } catch (cause) {
    throw new ForeignPages(undefined, { cause });
  }
}
