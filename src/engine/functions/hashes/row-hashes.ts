import { containsType, INT, isNested, LONG, typeName } from '../../../protocol/types.js';
import type { DataType } from '../../../protocol/types.js';
import type { FunctionDefinition } from '../../../sql/function.js';
import { EPOCH_DATE, member } from '../../emit/fragments.js';
import { asInt, asLong, NARROW_DIGITS, unscaled, wrapped } from '../../emit/numbers.js';
import { nativeCast } from '../../emit/quote.js';
import { foldList, mapList, once } from '../../emit/variables.js';
import { define } from '../toolkit/define.js';
import { mismatch } from '../toolkit/errors.js';
import { MURMUR3, XXHASH64 } from './algorithms.js';
import type { HashAlgorithm } from './algorithms.js';

const SEED = '42';

function floatingBits(value: string, integer: string, nan: bigint): string {
  return `CASE WHEN ${value} = 0 THEN 0 WHEN isnan(${value}) THEN ${nan} ELSE CAST(CAST(${value} AS BIT) AS ${integer}) END`;
}

/** The fewest bytes of two's complement, as Java's BigInteger gives them. */
function shortestBytes(value: string): string {
  return `unhex(regexp_replace(lpad(hex(${value}), 32, '0'), '^(?:(?:00)+([0-7])|(?:FF)+([89A-F]))', '\\1\\2'))`;
}

type InputKind = 'int' | 'long' | 'bytes';

const INPUT_TYPES = { int: 'INTEGER', long: 'BIGINT', bytes: 'BLOB' };

/** What Spark feeds to the hash for a value that is not nested. */
function inputOf(value: string, type: DataType): [InputKind, string] {
  switch (type.kind) {
    case 'string':
      return ['bytes', `encode(${value})`];
    case 'binary':
      return ['bytes', value];
    case 'long':
    case 'dayTimeInterval':
      return ['long', value];
    case 'timestamp':
    case 'timestamp_ntz':
      return ['long', `epoch_us(${value})`];
    case 'date':
      return ['int', asInt(`${value} - ${EPOCH_DATE}`)];
    case 'float':
      return ['int', once(value, (name) => floatingBits(name, 'INTEGER', 0x7fc00000n))];
    case 'double':
      return ['long', once(value, (name) => floatingBits(name, 'BIGINT', 0x7ff8000000000000n))];
    case 'decimal':
      return type.precision <= NARROW_DIGITS
        ? ['long', unscaled(value, type, asLong)]
        : ['bytes', shortestBytes(unscaled(value, type))];
    default:
      return ['int', asInt(value)];
  }
}

/** The inputs of a value as a list of structs, each with a field for its kind. Adds the kinds to `used`. */
function inputList(sql: string, type: DataType, used: Set<InputKind>, stepType: string): string {
  if (type.kind === 'array')
    return `flatten(${mapList(sql, (item) => inputList(item, type.element, used, stepType))})`;
  if (type.kind === 'struct')
    return once(
      sql,
      (value) =>
        `list_concat([], ${type.fields.map((field, index) => inputList(member(value, index), field.type, used, stepType)).join(', ') || '[]'})`,
    );
  const [kind, input] = inputOf(sql, type);
  used.add(kind);
  return `[CAST({'${kind}': ${input}} AS ${stepType})]`;
}

/**
 * Each input seeds the hash of the next, and NULL leaves it as it is. A fold writes the algorithm
 * once however many values there are. Its state and its items must share one type.
 */
function chainedHash(
  algorithm: HashAlgorithm,
  values: readonly string[],
  types: readonly DataType[],
): string {
  if (values.length === 1 && !isNested(types[0]!)) {
    const [kind, input] = inputOf(values[0]!, types[0]!);
    return `coalesce(${once(input, (name) => algorithm[kind](name, algorithm.words.of(SEED)))}, ${SEED})`;
  }
  const stepType = `STRUCT("hash" ${algorithm.words.type}, ${Object.entries(INPUT_TYPES)
    .map(([kind, type]) => `"${kind}" ${type}`)
    .join(', ')})`;
  const used = new Set<InputKind>();
  const inputs = values.map((value, index) => inputList(value, types[index]!, used, stepType));
  const stateOf = (hash: string): string => `CAST({'hash': ${hash}} AS ${stepType})`;
  const step = (state: string, item: string): string => {
    const branches = [...used].map(
      (kind) =>
        `WHEN ${item}['${kind}'] IS NOT NULL THEN ${algorithm[kind](`${item}['${kind}']`, `${state}['hash']`)}`,
    );
    return stateOf(used.size > 0 ? `CASE ${branches.join(' ')} ELSE ${state}['hash'] END` : SEED);
  };
  return `${foldList(`list_concat([], ${inputs.join(', ')})`, stateOf(SEED), step)}['hash']`;
}

function rowHash(name: string, algorithm: HashAlgorithm, type: DataType): FunctionDefinition {
  return define(`${name}(expr, ...)`, (site) => {
    const types = site.args.map((argument) => argument.type);
    for (const kind of ['map', 'variant'] as const) {
      const odd = types.find((candidate) => containsType(candidate, (part) => part.kind === kind));
      if (odd)
        throw mismatch(
          kind === 'map' ? 'HASH_MAP_TYPE' : 'HASH_VARIANT_TYPE',
          `${name} cannot take ${typeName(odd)}, as equal values could hash differently.`,
        );
    }
    return {
      args: site.args,
      type,
      form: (values) =>
        nativeCast(wrapped(chainedHash(algorithm, values, types), algorithm.words.bits), type),
    };
  });
}

export const ROW_HASHES: readonly FunctionDefinition[] = [
  rowHash('hash', MURMUR3, INT),
  rowHash('xxhash64', XXHASH64, LONG),
];
