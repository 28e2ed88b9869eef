// Thrift's compact protocol, for structs whose members are named `field_<id>`. A table of many small
// files or many columns spends much of its time here, and the libraries spell out each name anew.

interface ThriftReader {
  readonly view: DataView;
  offset: number;
}

/** A member that has 8 bits. Other numbers have 32, and a bigint 64. */
export class ThriftByte {
  constructor(readonly value: number) {}
}

const TYPE = {
  true: 1,
  false: 2,
  byte: 3,
  i16: 4,
  i32: 5,
  i64: 6,
  double: 7,
  binary: 8,
  list: 9,
  struct: 12,
};
/** The length of a list from this on, or an id that is so much higher than the last, follows on its own. */
const LONG_FORM = 15;
/** So many groups of seven bits are exact in a number. */
const EXACT_GROUPS = 7;

/** As keys of an object they are interned, and so quick to use as keys again. */
const IDS: Readonly<Record<string, number>> = Object.fromEntries(
  Array.from({ length: 32 }, (_, id) => [`field_${id}`, id]),
);
const NAMES = Object.keys(IDS);

export function readVarInt(reader: ThriftReader): number {
  let value = 0;
  for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 0x80)
    value += ((byte = reader.view.getUint8(reader.offset++)) & 0x7f) * scale;
  return value;
}

function readInteger(reader: ThriftReader): number {
  const folded = readVarInt(reader);
  return (folded >>> 1) ^ -(folded & 1);
}

function readLong(reader: ThriftReader): bigint {
  const start = reader.offset;
  const rough = readVarInt(reader);
  if (reader.offset - start <= EXACT_GROUPS)
    return BigInt(rough % 2 ? -(rough + 1) / 2 : rough / 2);
  let folded = 0n;
  for (let at = Math.min(reader.offset, start + 10) - 1; at >= start; at--)
    folded = (folded << 7n) | BigInt(reader.view.getUint8(at) & 0x7f);
  return (folded >> 1n) ^ -(folded & 1n);
}

function readBinary(reader: ThriftReader): Uint8Array {
  const length = readVarInt(reader);
  const { view, offset } = reader;
  if ((reader.offset += length) > view.byteLength) throw new RangeError('A value has no end.');
  return new Uint8Array(view.buffer, view.byteOffset + offset, length);
}

/** The type of a list's items, and how many follow. */
export function readListHeader(reader: ThriftReader): { type: number; length: number } {
  const header = reader.view.getUint8(reader.offset++);
  return {
    type: header & 0xf,
    length: header >> 4 === LONG_FORM ? readVarInt(reader) : header >> 4,
  };
}

function readList(reader: ThriftReader): unknown[] {
  const { type, length } = readListHeader(reader);
  const items: unknown[] = [];
  while (items.length < length)
    items.push(type <= TYPE.false ? readValue(reader, TYPE.byte) === 1 : readValue(reader, type));
  return items;
}

function readValue(reader: ThriftReader, type: number): unknown {
  if (type === TYPE.i32 || type === TYPE.i16) return readInteger(reader);
  if (type === TYPE.i64) return readLong(reader);
  if (type === TYPE.binary) return readBinary(reader);
  if (type === TYPE.struct) return decodeThrift(reader);
  if (type === TYPE.list) return readList(reader);
  if (type <= TYPE.false) return type === TYPE.true;
  if (type === TYPE.byte) return reader.view.getInt8(reader.offset++);
  if (type === TYPE.double) return reader.view.getFloat64((reader.offset += 8) - 8, true);
  throw new RangeError(`Parquet has no Thrift type ${type}.`);
}

/** Binaries are views of the reader's bytes. */
export function decodeThrift<T>(reader: ThriftReader): T {
  const struct: Record<string, unknown> = {};
  for (let id = 0, header; (header = reader.view.getUint8(reader.offset++)) & 0xf;) {
    id = header >> 4 ? id + (header >> 4) : readInteger(reader);
    struct[NAMES[id] ?? `field_${id}`] = readValue(reader, header & 0xf);
  }
  return struct as T;
}

function typeOf(value: unknown): number {
  if (typeof value === 'number') return TYPE.i32;
  if (typeof value === 'bigint') return TYPE.i64;
  if (typeof value === 'boolean') return value ? TYPE.true : TYPE.false;
  if (Array.isArray(value)) return TYPE.list;
  if (ArrayBuffer.isView(value)) return TYPE.binary;
  return value instanceof ThriftByte ? TYPE.byte : TYPE.struct;
}

class Writer {
  bytes = Buffer.allocUnsafe(256);
  size = 0;

  struct(struct: Record<string, unknown>): void {
    let last = 0;
    for (const name in struct) {
      const value = struct[name];
      if (value === undefined) continue;
      const id = IDS[name] ?? Number(name.slice('field_'.length));
      const type = typeOf(value);
      const isNear = id > last && id - last <= LONG_FORM;
      this.byte(isNear ? ((id - last) << 4) | type : type);
      if (!isNear) this.integer(id);
      this.value(value, type);
      last = id;
    }
    this.byte(0);
  }

  private value(value: unknown, type: number): void {
    if (type === TYPE.i32 || type === TYPE.i64) this.integer(Number(value));
    else if (type === TYPE.struct) this.struct(value as Record<string, unknown>);
    else if (type === TYPE.binary) this.binary(value as Uint8Array);
    else if (type === TYPE.list) this.list(value as unknown[]);
    else if (type === TYPE.byte) this.byte((value as ThriftByte).value);
  }

  /** No footer has a list of booleans. */
  private list(items: readonly unknown[]): void {
    const type = typeOf(items[0]);
    this.byte((Math.min(items.length, LONG_FORM) << 4) | type);
    if (items.length >= LONG_FORM) this.varInt(items.length);
    for (const item of items) this.value(item, type);
  }

  private binary(value: Uint8Array): void {
    this.varInt(value.length);
    this.reserve(value.length);
    this.bytes.set(value, this.size);
    this.size += value.length;
  }

  /** Sizes and counts are all exact in a number. */
  private integer(value: number): void {
    this.varInt(value < 0 ? -2 * value - 1 : 2 * value);
  }

  private varInt(value: number): void {
    for (; value > 0x7f; value = Math.floor(value / 0x80)) this.byte(value | 0x80);
    this.byte(value);
  }

  private byte(value: number): void {
    this.reserve(1);
    this.bytes[this.size++] = value;
  }

  private reserve(length: number): void {
    if (this.size + length > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], 4 * this.size + length);
  }
}

export function encodeThrift(struct: Record<`field_${number}`, unknown>): Buffer {
  const writer = new Writer();
  writer.struct(struct);
  return writer.bytes.subarray(0, writer.size);
}
