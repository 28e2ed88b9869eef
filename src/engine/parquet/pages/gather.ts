import { Bytes } from '../../bytes.js';
import type { DecodedChunk, ValuePage } from './decode.js';
import { ForeignPages } from './format.js';
import type { Leaf } from './format.js';
import { bitWidth, encodeHybrid, encodeRun } from './hybrid.js';
import { scratch } from './memory.js';
import { withLength } from './plain.js';
import type { PlainValues } from './plain.js';
import { RANGE, Ranges } from './ranges.js';

/** Rows of some chunks of one column. */
export type ChunkRows = Ranges<DecodedChunk>;

type LevelKind = 'repetitions' | 'definitions';

/** The content of a new data page, whose values still lie in their old pages. */
export interface Gathered {
  readonly entryCount: number;
  /** As they are stored. */
  readonly levels: Buffer;
  readonly values: Ranges<ValuePage>;
}

/** A dictionary can stand for far more bytes than it has. */
export const MAX_PAGE_BYTES = 1 << 30;

/** For the rows of chunks, the ranges that `convert` gives in them. It is absent where it changes nothing. */
function converted(rows: ChunkRows, convert: (Int32Array | undefined)[]): ChunkRows {
  if (!convert.some(Boolean)) return rows;
  const { data } = rows;
  const ranges = new Ranges(rows.items, rows.count);
  for (let at = 0; at < data.length; at += RANGE) {
    const table = convert[data[at]!];
    if (table) ranges.add(data[at]!, table[data[at + 1]!]!, table[data[at + 2]!]!);
    else ranges.add(data[at]!, data[at + 1]!, data[at + 2]!);
  }
  return ranges;
}

export function entriesOf(rows: ChunkRows): ChunkRows {
  return converted(
    rows,
    rows.items.map(({ repetitions }) => repetitions?.rowStarts),
  );
}

/** The position of the page that holds a value. */
function pageOf(pages: readonly ValuePage[], value: number): number {
  let low = 0;
  for (let high = pages.length - 1; low < high;) {
    const middle = (low + high) >> 1;
    if (pages[middle]!.end > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

function addPages(
  data: Int32Array,
  chunks: readonly DecodedChunk[],
  firstPages: readonly number[],
  values: Ranges<ValuePage>,
): void {
  for (let at = 0; at < data.length; at += RANGE) {
    const { pages } = chunks[data[at]!]!;
    const end = data[at + 2]!;
    for (let start = data[at + 1]!, index = pageOf(pages, start); start < end; index++) {
      const page = pages[index]!;
      const item = firstPages[data[at]!]! + index;
      values.add(item, start - page.start, Math.min(end, page.end) - page.start);
      start = page.end;
    }
  }
}

export function valuesOf(entries: ChunkRows): Ranges<ValuePage> {
  const { items: chunks } = entries;
  const { data, count } = converted(
    entries,
    chunks.map(({ definitions }) => definitions?.valuesBefore),
  );
  const pages: ValuePage[] = [];
  const firstPages = chunks.map((chunk) => {
    for (const page of chunk.pages) pages.push(page);
    return pages.length - chunk.pages.length;
  });
  const values = new Ranges(pages, count);
  addPages(data, chunks, firstPages, values);
  return values;
}

/** Fills `into` with the levels of some entries. A chunk that has none has `usual` throughout. */
export function copyLevels(
  { data, items }: ChunkRows,
  kind: LevelKind,
  usual: number,
  into: Int32Array,
): Int32Array {
  const levels = items.map((chunk) => chunk[kind]?.levels);
  for (let at = 0, filled = 0; at < data.length; at += RANGE) {
    const old = levels[data[at]!];
    for (let entry = data[at + 1]!, end = data[at + 2]!; entry < end; entry++)
      into[filled++] = old ? old[entry]! : usual;
  }
  return into;
}

function encodeLevels(entries: ChunkRows, kind: LevelKind, max: number): Uint8Array[] {
  if (max === 0) return [];
  const usual = kind === 'definitions' ? max : 0;
  const encoded = entries.items.some((chunk) => chunk[kind])
    ? encodeHybrid(copyLevels(entries, kind, usual, scratch(entries.size)), bitWidth(max))
    : encodeRun(usual, entries.size, bitWidth(max));
  return withLength(encoded);
}

export function gather(leaf: Leaf, rows: ChunkRows): Gathered {
  const entries = entriesOf(rows);
  const levels = Buffer.concat([
    ...encodeLevels(entries, 'repetitions', leaf.maxRepetition),
    ...encodeLevels(entries, 'definitions', leaf.maxDefinition),
  ]);
  return { entryCount: entries.size, levels, values: valuesOf(entries) };
}

function spelledSize(
  offsets: Int32Array,
  positions: Int32Array,
  start: number,
  end: number,
): number {
  let size = 0;
  for (let index = start; index < end; index++) {
    const position = positions[index]!;
    if (position + 1 >= offsets.length) throw new ForeignPages();
    size += offsets[position + 1]! - offsets[position]!;
  }
  return size;
}

/** The bytes that some values take in the PLAIN encoding. */
export function plainSize({ data, items }: Ranges<ValuePage>): number {
  let size = 0;
  for (let at = 0; at < data.length; at += RANGE) {
    const { plain, positions } = items[data[at]!]!;
    size +=
      positions && plain.offsets
        ? spelledSize(plain.offsets, positions, data[at + 1]!, data[at + 2]!)
        : plain.offsetOf(data[at + 2]!) - plain.offsetOf(data[at + 1]!);
  }
  return size;
}

function spell(
  plain: PlainValues,
  positions: Int32Array,
  start: number,
  end: number,
  target: Bytes,
  at: number,
): number {
  for (let index = start; index < end;) {
    // Values that do not repeat follow one another in the dictionary.
    const first = positions[index++]!;
    let next = first + 1;
    for (; index < end && positions[index] === next; index++) next++;
    if (next > plain.count) throw new ForeignPages();
    at = plain.copy(first, next, target, at);
  }
  return at;
}

function copyValues({ data, items }: Ranges<ValuePage>, target: Bytes, filled: number): void {
  for (let at = 0; at < data.length; at += RANGE) {
    const { plain, positions } = items[data[at]!]!;
    filled = positions
      ? spell(plain, positions, data[at + 1]!, data[at + 2]!, target, filled)
      : plain.copy(data[at + 1]!, data[at + 2]!, target, filled);
  }
}

/** Some levels, and then the values in the PLAIN encoding. */
export function plainPage(
  values: Ranges<ValuePage>,
  levels: Uint8Array = Buffer.alloc(0),
  valueBytes = plainSize(values),
): Buffer {
  const size = levels.length + valueBytes;
  if (size > MAX_PAGE_BYTES) throw new ForeignPages();
  const body = Buffer.allocUnsafe(size);
  body.set(levels);
  copyValues(values, new Bytes(body), levels.length);
  return body;
}
