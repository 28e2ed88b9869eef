import { BINARY, INT, LONG, STRING } from '../../../protocol/types.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { hexValue } from '../../emit/fragments.js';
import { foldList, mapList } from '../../emit/variables.js';
import { constantArgument } from '../toolkit/arguments.js';
import { compiled, scalar } from '../toolkit/define.js';
import { native, nullOf } from '../toolkit/forms.js';
import { sha2 } from './sha2.js';
import { chunks } from './words.js';

function crc32(hex: string): string {
  const table = Array.from(
    { length: 256 },
    (_, byte) =>
      Array.from({ length: 8 }).reduce<number>(
        (crc) => (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0),
        byte,
      ) >>> 0,
  );
  const bytes = mapList(chunks(hex, 1), (byte) => hexValue(byte, 'BIGINT'));
  return `xor(${foldList(bytes, '4294967295', (crc, byte) => `xor(CAST('[${table.join()}]' AS BIGINT[])[(xor(${crc}, ${byte}) & 255) + 1], ${crc} >> 8)`)}, 4294967295)`;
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
  scalar('crc32(expr)', [BINARY], LONG, ([bytes]) => crc32(`hex(${bytes})`)),
];
