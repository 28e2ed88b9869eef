import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';

const writer = new ByteWriter();

/** Encodes a struct whose members are named `field_<id>`, in the order of their ids. */
export function encodeThrift(struct: Record<`field_${number}`, unknown>): Buffer {
  writer.offset = writer.index = 0;
  serializeTCompactProtocol(writer, struct);
  return Buffer.from(writer.getBytes());
}
