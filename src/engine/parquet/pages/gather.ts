import type { DecodedChunk, ValuePage } from './decode.js';
import { ForeignPages } from './format.js';
import type { Leaf } from './format.js';
import { bitWidth, encodeHybrid, encodeRun } from './hybrid.js';
import { release } from './memory.js';
import { LENGTH_BYTES } from './plain.js';

/** Some rows of a chunk. `end` is exclusive. */
export interface ChunkRows {
  readonly chunk: DecodedChunk;
  readonly start: number;
  readonly end: number;
}

/** Some values of a page, counted from the page's first. */
export interface Span {
  readonly page: ValuePage;
  readonly start: number;
  readonly end: number;
}

/** The content of a new data page, whose values still lie in their old pages. */
export interface Gathered {
  readonly entryCount: number;
  readonly valueCount: number;
  /** As they are stored. */
  readonly levels: Buffer;
  readonly spans: readonly Span[];
}

/** A dictionary can stand for far more bytes than it has. */
const MAX_PAGE_BYTES = 256 << 20;

function entryOf({ repetitions }: DecodedChunk, row: number): number {
  return repetitions ? repetitions.rowStarts[row]! : row;
}

function valueOf({ definitions }: DecodedChunk, entry: number): number {
  return definitions ? definitions.valuesBefore[entry]! : entry;
}

function gatherLevels(
  parts: readonly ChunkRows[],
  kind: 'repetitions' | 'definitions',
  entryCount: number,
  max: number,
): Buffer[] {
  if (max === 0) return [];
  const usual = kind === 'definitions' ? max : 0;
  let encoded = encodeRun(usual, entryCount, bitWidth(max));
  if (parts.some(({ chunk }) => chunk[kind])) {
    const levels = new Int32Array(entryCount);
    let at = 0;
    for (const { chunk, start, end } of parts) {
      const old = chunk[kind]?.levels;
      for (let entry = entryOf(chunk, start), last = entryOf(chunk, end); entry < last; entry++)
        levels[at++] = old ? old[entry]! : usual;
    }
    encoded = encodeHybrid(levels, bitWidth(max));
    release([levels]);
  }
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32LE(encoded.length);
  return [length, encoded];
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

export function gather(leaf: Leaf, parts: readonly ChunkRows[]): Gathered {
  const spans: Span[] = [];
  let entryCount = 0;
  let valueCount = 0;
  for (const { chunk, start, end } of parts) {
    const first = entryOf(chunk, start);
    const last = entryOf(chunk, end);
    let from = valueOf(chunk, first);
    const to = valueOf(chunk, last);
    entryCount += last - first;
    valueCount += to - from;
    for (let index = pageOf(chunk.pages, from); from < to; index++) {
      const page = chunk.pages[index]!;
      spans.push({ page, start: from - page.start, end: Math.min(to, page.end) - page.start });
      from = page.end;
    }
  }
  const levels = Buffer.concat([
    ...gatherLevels(parts, 'repetitions', entryCount, leaf.maxRepetition),
    ...gatherLevels(parts, 'definitions', entryCount, leaf.maxDefinition),
  ]);
  return { entryCount, valueCount, levels, spans };
}

function plainSize({ page: { plain, positions }, start, end }: Span): number {
  if (!positions) return plain.offsetOf(end) - plain.offsetOf(start);
  let size = 0;
  for (let index = start; index < end; index++) {
    const position = positions[index]!;
    if (position >= plain.count) throw new ForeignPages();
    size += plain.offsetOf(position + 1) - plain.offsetOf(position);
  }
  return size;
}

/** The size of `plainPage`. */
export function plainPageSize({ levels, spans }: Gathered): number {
  return spans.reduce((sum, span) => sum + plainSize(span), levels.length);
}

/** The levels, and then the values in the PLAIN encoding. */
export function plainPage(gathered: Gathered): Buffer {
  const { levels, spans } = gathered;
  const size = plainPageSize(gathered);
  if (size > MAX_PAGE_BYTES) throw new ForeignPages();
  const body = Buffer.allocUnsafe(size);
  let at = levels.copy(body);
  for (const { page, start, end } of spans) {
    const { plain, positions } = page;
    if (!positions) at = plain.copy(start, end, body, at);
    else
      for (let index = start; index < end;) {
        // Values that do not repeat follow one another in the dictionary.
        const first = positions[index++]!;
        let next = first + 1;
        for (; index < end && positions[index] === next; index++) next++;
        at = plain.copy(first, next, body, at);
      }
  }
  return body;
}
