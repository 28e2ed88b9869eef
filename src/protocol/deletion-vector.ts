import { crc32 } from 'node:zlib';
import { SiltError } from '../errors.js';
import type { DeletionVectorDescriptor } from './actions.js';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const PORTABLE_MAGIC = 1681511377;
const FILE_FORMAT_VERSION = 1;
const ENCODED_UUID_LENGTH = 20;
const BUCKET_SIZE = 2 ** 32;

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
  return { start, end: start + vector.sizeInBytes + 8 };
}

async function roaring(): Promise<typeof import('roaring-wasm')> {
  const library = await import('roaring-wasm');
  await library.roaringLibraryInitialize();
  return library;
}

/** Decodes a vector from the bytes at `deletionVectorRange`, or from the descriptor if inline. */
export async function decodeDeletionVector(
  vector: DeletionVectorDescriptor,
  stored: Buffer | undefined,
): Promise<RowPositions> {
  const damaged = (why: string): SiltError =>
    new SiltError(
      'DELTA_DELETION_VECTOR_CHECKSUM_MISMATCH',
      `The deletion vector ${deletionVectorPath(vector) ?? 'in the log'} is damaged: ${why}.`,
    );
  const bytes =
    stored?.subarray(4, -4) ?? decodeZ85(vector.pathOrInlineDv).subarray(0, vector.sizeInBytes);
  if (bytes.length !== vector.sizeInBytes) throw damaged('it is shorter than the log says');
  if (stored && stored.readUInt32BE(stored.length - 4) !== crc32(bytes))
    throw damaged('its checksum is wrong');
  if (bytes.readUInt32LE(0) !== PORTABLE_MAGIC) throw damaged('its format is unknown');

  const { RoaringBitmap32 } = await roaring();
  const positions = new Float64Array(vector.cardinality);
  let count = 0;
  let offset = 12;
  for (let buckets = bytes.readUInt32LE(4); buckets > 0; buckets--) {
    const base = bytes.readUInt32LE(offset) * BUCKET_SIZE;
    const bitmap = RoaringBitmap32.deserialize(bytes.subarray(offset + 4), 'portable');
    offset += 4 + bitmap.getSerializationSizeInBytes('portable');
    for (const low of bitmap.toUint32Array()) positions[count++] = base + low;
    bitmap.dispose();
  }
  if (count !== vector.cardinality)
    throw damaged(`it has ${count} rows, not ${vector.cardinality}`);
  return positions;
}

/** Packs vectors into one file, to be stored at the `deletionVectorPath` of any descriptor. */
export async function encodeDeletionVectors(
  uuid: string,
  vectors: readonly Uint32Array[],
): Promise<{ file: Buffer; descriptors: DeletionVectorDescriptor[] }> {
  const { RoaringBitmap32 } = await roaring();
  const pathOrInlineDv = encodeZ85(Buffer.from(uuid.replaceAll('-', ''), 'hex'));
  const parts = [Buffer.of(FILE_FORMAT_VERSION)];
  let offset = 1;
  const descriptors = vectors.map((positions): DeletionVectorDescriptor => {
    const bitmap = new RoaringBitmap32(positions);
    bitmap.runOptimize();
    const body = bitmap.serialize('portable');
    const sizeInBytes = 16 + body.length;
    const entry = Buffer.alloc(sizeInBytes + 8);
    entry.writeUInt32BE(sizeInBytes, 0);
    entry.writeUInt32LE(PORTABLE_MAGIC, 4);
    entry.writeUInt32LE(1, 8); // One bucket, with key 0: positions fit in 32 bits.
    entry.set(body, 20);
    entry.writeUInt32BE(crc32(entry.subarray(4, -4)), entry.length - 4);
    const descriptor = {
      storageType: 'u',
      pathOrInlineDv,
      offset,
      sizeInBytes,
      cardinality: bitmap.size,
    } as const;
    bitmap.dispose();
    parts.push(entry);
    offset += entry.length;
    return descriptor;
  });
  return { file: Buffer.concat(parts), descriptors };
}
