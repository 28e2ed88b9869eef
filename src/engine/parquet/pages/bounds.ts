import { viewOf } from '../../bytes.js';
import type { ChunkMetadata, ChunkStatistics } from '../footer.js';
import { leafType } from '../stored-types.js';
import { PHYSICAL } from './format.js';
import type { Leaf } from './format.js';
import { LENGTH_BYTES, withLength } from './plain.js';

/** The offsets of the least and the greatest of some PLAIN values. */
class Extremes {
  least = 0;
  greatest = 0;
  nanCount = 0;
}

type Search = (view: DataView, size: number, width: number, found: Extremes) => void;

/** A longer string is cut short in a bound. */
const MAX_BOUND_BYTES = 256;
const LAST_ASCII = 0x7f;
const LAST_CONTINUATION = 0xbf;

const amongBooleans: Search = (view, size, _, found) => {
  for (let at = 1; at < size && found.least === found.greatest; at++)
    if (view.getUint8(at) !== view.getUint8(0))
      found[view.getUint8(at) ? 'greatest' : 'least'] = at;
};

const amongInt32: Search = (view, size, width, found) => {
  for (let at = 0, min = view.getInt32(0, true), max = min; at < size; at += width) {
    const value = view.getInt32(at, true);
    if (value > max) {
      max = value;
      found.greatest = at;
    } else if (value < min) {
      min = value;
      found.least = at;
    }
  }
};

const amongInt64: Search = (view, size, width, found) => {
  let minHigh = view.getInt32(4, true);
  let minLow = view.getUint32(0, true);
  for (let at = 0, maxHigh = minHigh, maxLow = minLow; at < size; at += width) {
    const high = view.getInt32(at + 4, true);
    const low = view.getUint32(at, true);
    if (high === maxHigh ? low > maxLow : high > maxHigh) {
      maxHigh = high;
      maxLow = low;
      found.greatest = at;
    } else if (high === minHigh ? low < minLow : high < minHigh) {
      minHigh = high;
      minLow = low;
      found.least = at;
    }
  }
};

const amongFloats: Search = (view, size, width, found) => {
  for (let at = 0, min = Infinity, max = -Infinity; at < size; at += width) {
    const value = width === 8 ? view.getFloat64(at, true) : view.getFloat32(at, true);
    if (value >= min && value <= max) continue;
    if (Number.isNaN(value)) found.nanCount++;
    if (value > max) {
      max = value;
      found.greatest = at;
    }
    if (value < min) {
      min = value;
      found.least = at;
    }
  }
};

/** Decimals have their sign in the first byte, and then order as bytes do. */
const amongDecimals: Search = (view, size, width, found) => {
  const compare = (left: number, right: number): number =>
    view.getInt8(left) - view.getInt8(right) || compareBytes(view, left, right, width);
  for (let at = 0; at < size; at += width) {
    if (compare(at, found.greatest) > 0) found.greatest = at;
    else if (compare(at, found.least) < 0) found.least = at;
  }
};

const amongStrings: Search = (view, size, _, found) => {
  for (let at = 0; at < size; at += LENGTH_BYTES + view.getInt32(at, true)) {
    if (compareStrings(view, at, found.greatest) > 0) found.greatest = at;
    else if (compareStrings(view, at, found.least) < 0) found.least = at;
  }
};

function compareBytes(view: DataView, left: number, right: number, length: number): number {
  let index = 0;
  for (; index + 4 <= length; index += 4) {
    const one = view.getUint32(left + index);
    const other = view.getUint32(right + index);
    if (one !== other) return one < other ? -1 : 1;
  }
  for (; index < length; index++) {
    const difference = view.getUint8(left + index) - view.getUint8(right + index);
    if (difference !== 0) return difference;
  }
  return 0;
}

function compareStrings(view: DataView, left: number, right: number): number {
  const one = view.getInt32(left, true);
  const other = view.getInt32(right, true);
  return (
    compareBytes(view, left + LENGTH_BYTES, right + LENGTH_BYTES, Math.min(one, other)) ||
    one - other
  );
}

/** Undefined for the types that get no bounds, such as INT96. */
function searchFor({ element, width }: Leaf): Search | undefined {
  const isDecimal = leafType(element)?.kind === 'decimal';
  switch (element.field_1) {
    case PHYSICAL.boolean:
      return amongBooleans;
    case PHYSICAL.int32:
      return amongInt32;
    case PHYSICAL.int64:
      return amongInt64;
    case PHYSICAL.float:
    case PHYSICAL.double:
      return amongFloats;
    default:
      if (width === 0) return isDecimal ? undefined : amongStrings;
      return isDecimal ? amongDecimals : undefined;
  }
}

/** Cuts after a character whose last byte can be raised by one, which leaves text valid. */
function shortened(bound: Buffer, side: 'min' | 'max'): Buffer {
  const continues = (at: number): boolean => (bound[at] ?? 0) >> 6 === 0b10;
  const canEnd = (at: number): boolean =>
    bound[at]! < LAST_ASCII ||
    (continues(at) && !continues(at + 1) && bound[at]! < LAST_CONTINUATION);
  let end = MAX_BOUND_BYTES;
  while (end < bound.length && !canEnd(end)) end++;
  if (end >= bound.length) return bound;
  return Buffer.concat([bound.subarray(0, end), Buffer.of(bound[end]! + Number(side === 'max'))]);
}

/** Parquet wants a zero bound to cover both zeros. */
function withSignedZero(bound: Buffer, side: 'min' | 'max'): Buffer {
  if ((bound.length === 8 ? bound.readDoubleLE() : bound.readFloatLE()) !== 0) return bound;
  return Buffer.alloc(bound.length).fill(side === 'min' ? 0x80 : 0, bound.length - 1);
}

/** Whether a chunk's statistics say all that `Bounds` would find out from its values. */
export function isSummarized(leaf: Leaf, statistics: ChunkStatistics = {}): boolean {
  const { field_3: nulls, field_5: max, field_6: min, field_9: nans } = statistics;
  const search = searchFor(leaf);
  return (
    nulls !== undefined &&
    (!search ||
      [min, max].every((bound) => bound && bound.length === (leaf.width || bound.length))) &&
    (search !== amongFloats || nans === 0n)
  );
}

/** Some writers leave NaN out of a chunk's bounds, and Spark would then skip the rows that have it. */
export function withSafeBounds(chunk: ChunkMetadata): ChunkMetadata {
  const isFloating = chunk.field_1 === PHYSICAL.float || chunk.field_1 === PHYSICAL.double;
  const { field_3: nulls, field_9: nans } = chunk.field_12 ?? {};
  return isFloating && nans !== 0n
    ? { ...chunk, field_12: { field_3: nulls, field_9: nans } }
    : chunk;
}

/** Works out the statistics of a new chunk. */
export class Bounds {
  private readonly search?: Search;
  /** Each page's least and greatest value. */
  private readonly candidates: Uint8Array[] = [];
  nanCount = 0;
  /** False once a bound may have been cut short. */
  private isExact = true;

  constructor(private readonly leaf: Leaf) {
    this.search = searchFor(leaf);
  }

  /** The bounds of some chunks without the `lost` PLAIN values, if those all lie strictly between them. */
  static without(
    leaf: Leaf,
    chunks: readonly (ChunkStatistics | undefined)[],
    lost: readonly Buffer[],
  ): Bounds | undefined {
    const [old, gone] = [new Bounds(leaf), new Bounds(leaf)];
    if (!old.search || !chunks.every((chunk) => isSummarized(leaf, chunk))) return undefined;
    for (const chunk of chunks) old.addChunk(chunk!);
    for (const values of lost) gone.add(values);
    const first = Buffer.concat(gone.candidates);
    // Of equal values, a search finds the first.
    const { least, greatest } = old.extremes(Buffer.concat([first, ...old.candidates]));
    return old.isExact && Math.min(least, greatest) >= first.length ? old : undefined;
  }

  /** Takes in values in the PLAIN encoding. */
  add(values: Buffer): this {
    if (!this.search || values.length === 0) return this;
    const { least, greatest, nanCount } = this.extremes(values);
    this.candidates.push(this.encodedAt(values, least), this.encodedAt(values, greatest));
    this.nanCount += nanCount;
    return this;
  }

  /** Takes in a chunk that `isSummarized`. */
  addChunk(statistics: ChunkStatistics): void {
    const { field_5: max, field_6: min, field_7: isMaxExact, field_8: isMinExact } = statistics;
    if (this.leaf.width === 0 && !(isMinExact && isMaxExact)) this.isExact = false;
    for (const bound of this.search ? [min!, max!] : [])
      this.candidates.push(this.leaf.width ? bound : Buffer.concat(withLength(bound)));
  }

  /** A chunk with a NaN gets no bounds, as readers disagree on where it sorts. */
  statistics(nullCount: bigint): ChunkStatistics {
    const { search, leaf } = this;
    if (!search || this.candidates.length === 0) return { field_3: nullCount };
    if (this.nanCount > 0) return { field_3: nullCount, field_9: BigInt(this.nanCount) };
    const values = Buffer.concat(this.candidates);
    const { least, greatest } = this.extremes(values);
    const bound = (at: number, side: 'min' | 'max'): Buffer => {
      const encoded = this.encodedAt(values, at);
      if (leaf.width === 0) return shortened(encoded.subarray(LENGTH_BYTES), side);
      return search === amongFloats ? withSignedZero(encoded, side) : encoded;
    };
    const [min, max] = [bound(least, 'min'), bound(greatest, 'max')];
    return {
      field_3: nullCount,
      field_5: max,
      field_6: min,
      field_7: this.isExact && max.length <= MAX_BOUND_BYTES,
      field_8: this.isExact && min.length <= MAX_BOUND_BYTES,
      field_9: search === amongFloats ? 0n : undefined,
    };
  }

  private extremes(values: Buffer): Extremes {
    const found = new Extremes();
    this.search!(viewOf(values), values.length, this.leaf.width, found);
    return found;
  }

  /** A copy, so that no page is kept alive for one value. */
  private encodedAt(values: Buffer, at: number): Buffer {
    const size = this.leaf.width || LENGTH_BYTES + values.readUInt32LE(at);
    return Buffer.from(values.subarray(at, at + size));
  }
}
