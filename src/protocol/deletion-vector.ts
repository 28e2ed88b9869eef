import { createRequire } from 'node:module';
import { crc32 } from 'node:zlib';
import type * as Roaring from 'roaring-wasm';
import { SiltError } from '../errors.js';
import type { DeletionVectorDescriptor } from './actions.js';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const PORTABLE_MAGIC = 1681511377;
const NATIVE_MAGIC = 1681511376;
const FILE_FORMAT_VERSION = 1;
const ENCODED_UUID_LENGTH = 20;
const BUCKET_SIZE = 2 ** 32;
/** The length before a stored bitmap, and the checksum after it. */
const FRAME_BYTES = 8;
/** The magic number, the count of buckets and the first one's key. */
const HEADER_BYTES = 16;

/** Ascending row positions in a data file. */
export type RowPositions = Float64Array;

function decodeZ85(text: string): Buffer {
  const bytes = Buffer.alloc((text.length / 5) * 4);
  for (let group = 0; group < text.length / 5; group++) {
    let value = 0;
    for (const digit of text.slice(group * 5, group * 5 + 5))
      value = value * 85 + Z85.indexOf(digit);
    bytes.writeUInt32BE(value, group * 4);
  }
  return bytes;
}

function encodeZ85(bytes: Buffer): string {
  let text = '';
  for (let offset = 0; offset < bytes.length; offset += 4) {
    const value = bytes.readUInt32BE(offset);
    for (let power = 4; power >= 0; power--) text += Z85[Math.floor(value / 85 ** power) % 85];
  }
  return text;
}

/** Where a vector is stored, as a logged path would say it; undefined for an inline one. */
export function deletionVectorPath({
  storageType,
  pathOrInlineDv,
}: DeletionVectorDescriptor): string | undefined {
  if (storageType === 'i') return undefined;
  if (storageType === 'p') return pathOrInlineDv;
  const prefix = pathOrInlineDv.slice(0, -ENCODED_UUID_LENGTH);
  const uuid = decodeZ85(pathOrInlineDv.slice(-ENCODED_UUID_LENGTH))
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return `${prefix && `${encodeURIComponent(prefix)}/`}deletion_vector_${uuid}.bin`;
}

/** The bytes of its file that hold a stored vector: a length, the bitmap and a checksum. */
export function deletionVectorRange(vector: DeletionVectorDescriptor): {
  start: number;
  end: number;
} {
  const start = vector.offset ?? 0;
  return { start, end: start + vector.sizeInBytes + FRAME_BYTES };
}

/** Loaded on first use, by `require`, since `import` would first scan its text for exports. */
async function bitmapLibrary(): Promise<typeof Roaring> {
  const library = createRequire(import.meta.url)('roaring-wasm') as typeof Roaring;
  await library.roaringLibraryInitialize();
  return library;
}

/** Has the library loaded once this thread is idle. A failure shows when it is used. */
export function preloadBitmapLibrary(): void {
  setImmediate(() => void bitmapLibrary().catch(() => undefined));
}

/** The low 32 bits of the positions, in a sparse array indexed by their high bits. */
async function decodeBuckets(bytes: Buffer): Promise<Uint32Array[]> {
  const { RoaringBitmap32 } = await bitmapLibrary();
  // The portable format starts each bitmap with its key, and the native one with its size.
  const isPortable = bytes.readUInt32LE(0) === PORTABLE_MAGIC;
  const buckets: Uint32Array[] = [];
  for (let index = 0, offset = isPortable ? 12 : 8; index < bytes.readUInt32LE(4); index++) {
    const bitmap = RoaringBitmap32.deserialize(bytes.subarray(offset + 4), 'portable');
    buckets[isPortable ? bytes.readUInt32LE(offset) : index] = bitmap.toUint32Array();
    offset += 4 + bitmap.getSerializationSizeInBytes('portable');
    bitmap.dispose();
  }
  return buckets;
}

/** Decodes a vector from the bytes at `deletionVectorRange`, or from the descriptor if inline. */
export async function decodeDeletionVector(
  vector: DeletionVectorDescriptor,
  stored: Buffer | undefined,
): Promise<RowPositions> {
  const damaged = (
    why: string,
    what: 'CHECKSUM' | 'SIZE' | 'CARDINALITY' = 'CHECKSUM',
  ): SiltError =>
    new SiltError(
      `DELTA_DELETION_VECTOR_${what}_MISMATCH` as const,
      `The deletion vector ${deletionVectorPath(vector) ?? 'in the log'} is damaged: ${why}.`,
    );
  let bitmaps: Uint32Array[];
  try {
    const bytes =
      stored?.subarray(4, -4) ?? decodeZ85(vector.pathOrInlineDv).subarray(0, vector.sizeInBytes);
    if (bytes.length !== vector.sizeInBytes)
      throw damaged('it is shorter than the log says', 'SIZE');
    if (stored && stored.readUInt32BE(stored.length - 4) !== crc32(bytes))
      throw damaged('its checksum is wrong');
    if (![PORTABLE_MAGIC, NATIVE_MAGIC].includes(bytes.readUInt32LE(0)))
      throw damaged('its format is unknown');
    bitmaps = await decodeBuckets(bytes);
  } catch (error) {
    throw error instanceof SiltError ? error : damaged('its bitmap cannot be read');
  }
  const count = bitmaps.reduce((sum, { length }) => sum + length, 0);
  if (count !== vector.cardinality)
    throw damaged(`it has ${count} rows, not ${vector.cardinality}`, 'CARDINALITY');
  const positions = new Float64Array(count);
  let next = 0;
  bitmaps.forEach((lows, bucket) => {
    for (const low of lows) positions[next++] = bucket * BUCKET_SIZE + low;
  });
  return positions;
}

/** A vector as its file holds it: a length, the bitmap and a checksum. */
export interface EncodedVector {
  readonly entry: Buffer;
  readonly cardinality: number;
}

/** Shorter runs are handed to the library together, since each call into it costs as much as many rows. */
const LONG_RUN_ROWS = 16;

/** Adds the long runs to the bitmap, and the rows of the others to `rows`. Gives how many those are. */
function sortRuns(runs: Uint32Array, bitmap: Roaring.RoaringBitmap32, rows: Uint32Array): number {
  let count = 0;
  for (let run = 0; run < runs.length; run += 2) {
    const start = runs[run]!;
    const end = runs[run + 1]!;
    if (end - start >= LONG_RUN_ROWS) bitmap.addRange(start, end);
    else for (let row = start; row < end; row++) rows[count++] = row;
  }
  return count;
}

/** Encodes some positions, and those in `runs`: a start, an end that is left out, the next start and so on. */
export async function encodeDeletionVector(
  positions: RowPositions,
  runs: Uint32Array = new Uint32Array(),
): Promise<EncodedVector> {
  const { RoaringBitmap32 } = await bitmapLibrary();
  const bitmap = new RoaringBitmap32(new Uint32Array(positions));
  // The part that stays unused is never touched, and so takes no memory.
  const rows = new Uint32Array(Math.min((runs.length / 2) * LONG_RUN_ROWS, runs.at(-1) ?? 0));
  bitmap.addMany(rows.subarray(0, sortRuns(runs, bitmap, rows))).runOptimize();
  const [body, cardinality] = [bitmap.serialize('portable'), bitmap.size];
  bitmap.dispose();
  const entry = Buffer.alloc(FRAME_BYTES + HEADER_BYTES + body.length);
  entry.writeUInt32BE(HEADER_BYTES + body.length, 0);
  entry.writeUInt32LE(PORTABLE_MAGIC, 4);
  entry.writeUInt32LE(1, 8); // One bucket, with key 0: positions fit in 32 bits.
  entry.set(body, 4 + HEADER_BYTES);
  entry.writeUInt32BE(crc32(entry.subarray(4, -4)), entry.length - 4);
  return { entry, cardinality };
}

/** Packs vectors into one file, to be stored at the `deletionVectorPath` of any descriptor. */
export function packDeletionVectors(
  uuid: string,
  vectors: readonly EncodedVector[],
): { file: Buffer; descriptors: DeletionVectorDescriptor[] } {
  const pathOrInlineDv = encodeZ85(Buffer.from(uuid.replaceAll('-', ''), 'hex'));
  let end = 1;
  const descriptors = vectors.map(({ entry, cardinality }): DeletionVectorDescriptor => {
    const offset = end;
    end += entry.length;
    return {
      storageType: 'u',
      pathOrInlineDv,
      offset,
      sizeInBytes: entry.length - FRAME_BYTES,
      cardinality,
    };
  });
  const file = Buffer.concat([
    Buffer.of(FILE_FORMAT_VERSION),
    ...vectors.map(({ entry }) => entry),
  ]);
  return { file, descriptors };
}
