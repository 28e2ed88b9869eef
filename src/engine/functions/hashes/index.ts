import { SiltError } from '../../../errors.js';
import { BINARY, containsType, INT, LONG, STRING, typeName } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { CallSite, Form, FunctionDefinition } from '../../../sql/function.js';
import { asInt, asLong, unscaled, wrapped } from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { foldList, mapList, once, share } from '../../emit/variables.js';
import {
  checkArity,
  compiled,
  constantArgument,
  generic,
  native,
  nullOf,
  scalar,
} from '../define.js';
import { crc32, MURMUR3, XXHASH64 } from './algorithms.js';
import type { HashAlgorithm } from './algorithms.js';
import { sha2 } from './sha2.js';

const SEED = '42';

function floatingBits(value: string, integer: string, nan: bigint): string {
  return `CASE WHEN ${value} = 0 THEN 0 WHEN isnan(${value}) THEN ${nan} ELSE CAST(CAST(${value} AS BIT) AS ${integer}) END`;
}

/** The fewest bytes of two's complement, in hexadecimal, as Java's BigInteger gives them. */
function shortestBytes(value: string): string {
  return `regexp_replace(lpad(hex(${value}), 32, '0'), '^(?:(?:00)+([0-7])|(?:FF)+([89A-F]))', '\\1\\2')`;
}

function hashPresent(
  algorithm: HashAlgorithm,
  value: string,
  type: DataType,
  seed: string,
): string {
  const as = (kind: 'int' | 'long' | 'bytes', input: string): string =>
    once(input, (name) => algorithm[kind](name, seed));
  switch (type.kind) {
    case 'string':
    case 'binary':
      return as('bytes', `hex(${value})`);
    case 'long':
    case 'dayTimeInterval':
      return as('long', value);
    case 'timestamp':
    case 'timestamp_ntz':
      return as('long', `epoch_us(${value})`);
    case 'date':
      return as('int', `${value} - DATE '1970-01-01'`);
    case 'float':
      return as('int', floatingBits(value, 'INTEGER', 0x7fc00000n));
    case 'double':
      return as('long', floatingBits(value, 'BIGINT', 0x7ff8000000000000n));
    case 'decimal':
      return type.precision <= 18
        ? as('long', asLong(unscaled(value, type)))
        : as('bytes', shortestBytes(unscaled(value, type)));
    case 'array': {
      // A fold's state and items share one type, so both go in a struct.
      const items = mapList(value, (item) => `{'hash': ${seed}, 'item': ${item}}`);
      const start = `{'hash': ${seed}, 'item': ${nativeCast('NULL', type.element)}}`;
      return `${foldList(items, start, (state, next) => `{'hash': ${hashValue(algorithm, `${next}['item']`, type.element, `${state}['hash']`)}, 'item': ${next}['item']}`)}['hash']`;
    }
    case 'struct':
      return type.fields.reduce(
        (hash, member, index) =>
          hashValue(algorithm, `struct_extract_at(${value}, ${index + 1})`, member.type, hash),
        seed,
      );
    default:
      return as('int', asInt(value));
  }
}

/** NULL leaves the running hash as it is. */
function hashValue(algorithm: HashAlgorithm, sql: string, type: DataType, seedSql: string): string {
  return share(
    [sql, seedSql],
    (value, seed) =>
      `CASE WHEN ${value} IS NULL THEN ${seed} ELSE ${hashPresent(algorithm, value, type, seed)} END`,
  );
}

function rowHash(name: string, algorithm: HashAlgorithm, type: DataType): FunctionDefinition {
  const { words } = algorithm;
  return generic(`${name}(expr, ...)`, (site) => {
    checkArity(site, 1, Infinity);
    const types = site.args.map((argument) => argument.type);
    for (const kind of ['map', 'variant'] as const) {
      const odd = types.find((candidate) => containsType(candidate, (part) => part.kind === kind));
      if (odd)
        throw new SiltError(
          kind === 'map'
            ? 'DATATYPE_MISMATCH.HASH_MAP_TYPE'
            : 'DATATYPE_MISMATCH.HASH_VARIANT_TYPE',
          `${name} cannot take ${typeName(odd)}, as equal values could hash differently.`,
        );
    }
    return {
      args: site.args,
      type,
      form: (values) =>
        nativeCast(
          wrapped(
            values.reduce(
              (seed, value, index) => hashValue(algorithm, value, types[index]!, seed),
              words.of(SEED),
            ),
            words.bits,
          ),
          type,
        ),
    };
  });
}

function compileSha2(site: CallSite): Form {
  const written = constantArgument(site, 1);
  const length = Number(written);
  if (written !== null && (length === 0 || length === 256)) return ([bytes]) => `sha256(${bytes})`;
  return length === 224 || length === 384 || length === 512
    ? ([bytes]) => sha2(bytes!, length)
    : nullOf(STRING);
}

export const HASHES: readonly FunctionDefinition[] = [
  scalar('md5(expr)', [BINARY], STRING, native('md5')),
  scalar('sha1|sha(expr)', [BINARY], STRING, native('sha1')),
  compiled('sha2(expr, bitLength)', [BINARY, INT], STRING, compileSha2),
  scalar('crc32(expr)', [BINARY], LONG, ([bytes]) => crc32(`hex(${bytes})`)),
  rowHash('hash', MURMUR3, INT),
  rowHash('xxhash64', XXHASH64, LONG),
];
