import { BINARY, INT, LONG, STRING } from '../../../protocol/types.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { asLong } from '../../emit/numbers.js';
import { foldList } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { compiled, scalar } from '../toolkit/define.js';
import { native, nullOf, shared } from '../toolkit/forms.js';
import { sha2 } from './sha2.js';
import { bigEndian, mapChunks } from './words.js';

const CRC_POLYNOMIAL = 0xedb88320;
const ALL_ONES = '4294967295';

function crcOfByte(byte: number): number {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
  return crc >>> 0;
}

function crc32(bytes: string): string {
  const table = `CAST('[${Array.from({ length: 256 }, (_, byte) => crcOfByte(byte)).join()}]' AS BIGINT[])`;
  const values = mapChunks(bytes, 1, (byte) => asLong(bigEndian(byte)));
  const step = (crc: string, byte: string): string =>
    `xor(${table}[(xor(${crc}, ${byte}) & 255) + 1], ${crc} >> 8)`;
  return `xor(${foldList(values, ALL_ONES, step)}, ${ALL_ONES})`;
}

function compileSha2(site: CallSite): Form {
  const written = constantArgument(site, 1);
  const length = Number(written);
  if (written !== null && (length === 0 || length === 256)) return ([bytes]) => `sha256(${bytes})`;
  return length === 224 || length === 384 || length === 512
    ? ([bytes]) => sha2(bytes!, length)
    : nullOf(STRING);
}

export const DIGESTS: readonly FunctionDefinition[] = [
  scalar('md5(expr)', [BINARY], STRING, native('md5')),
  scalar('sha1|sha(expr)', [BINARY], STRING, native('sha1')),
  compiled('sha2(expr, bitLength)', [BINARY, INT], STRING, compileSha2),
  scalar(
    'crc32(expr)',
    [BINARY],
    LONG,
    shared(([bytes]) => crc32(bytes!)),
  ),
];
