// The SHA-2 digests that the engine lacks, from FIPS 180-4.
import { foldList, joinList, mapList, once } from '../../emit/variables.js';
import { bigEndian, mapChunks } from './words.js';

interface Family {
  readonly bits: number;
  readonly rounds: number;
  /** The distances of Σ0, Σ1, σ0 and σ1. The last of each σ is a shift and not a rotation. */
  readonly mixes: readonly (readonly [number, number, number])[];
}

const NARROW: Family = {
  bits: 32,
  rounds: 64,
  mixes: [
    [2, 13, 22],
    [6, 11, 25],
    [7, 18, 3],
    [17, 19, 10],
  ],
};
const WIDE: Family = {
  bits: 64,
  rounds: 80,
  mixes: [
    [28, 34, 39],
    [14, 18, 41],
    [1, 8, 7],
    [19, 61, 6],
  ],
};

function primes(count: number): number[] {
  const found: number[] = [];
  for (let candidate = 2; found.length < count; candidate++)
    if (found.every((prime) => candidate % prime !== 0)) found.push(candidate);
  return found;
}

/** The first `bits` bits of the fractional part of a root. */
function rootFraction(prime: number, degree: bigint, bits: number): bigint {
  const scaled = BigInt(prime) << (degree * BigInt(bits));
  let root = 0n;
  for (let bit = 1n << BigInt(bits + 8); bit > 0n; bit >>= 1n)
    if ((root | bit) ** degree <= scaled) root |= bit;
  return BigInt.asUintN(bits, root);
}

const wordList = (words: readonly bigint[]): string => `CAST('[${words.join()}]' AS UBIGINT[])`;

function sum({ bits }: Family, ...terms: string[]): string {
  return `CAST((CAST(${terms[0]} AS HUGEINT) + ${terms.slice(1).join(' + ')}) & ${2n ** BigInt(bits) - 1n} AS UBIGINT)`;
}

function mix({ bits, mixes }: Family, which: number, value: string): string {
  return once(value, (word) => {
    const [first, second, third] = mixes[which]!.map((distance, index) =>
      which > 1 && index === 2
        ? `${word} >> ${distance}`
        : `(${word} >> ${distance}) | ((${word} & ${2n ** BigInt(distance) - 1n}) << ${bits - distance})`,
    );
    return `xor(xor(${first}, ${second}), ${third})`;
  });
}

/** One round, on a list of the 8 working words and then the next 16 of the schedule. */
function round(family: Family, state: string, constant: string): string {
  const at = (index: number): string => `${state}[${index}]`;
  const choice = `xor(${at(7)}, ${at(5)} & xor(${at(6)}, ${at(7)}))`;
  const majority = `((${at(1)} & ${at(2)}) | (${at(3)} & (${at(1)} | ${at(2)})))`;
  const scheduled = sum(family, at(9), mix(family, 2, at(10)), at(18), mix(family, 3, at(23)));
  return once(
    sum(family, at(8), mix(family, 1, at(5)), choice, constant, at(9)),
    (carried) =>
      `list_concat([${sum(family, carried, mix(family, 0, at(1)), majority)}], ${state}[1:3], [${sum(family, at(4), carried)}], ${state}[5:7], ${state}[10:], [${scheduled}])`,
  );
}

function padded(hex: string, { bits }: Family): string {
  const [block, lengthField] = [4 * bits, bits / 2];
  return `${hex} || '80' || repeat('0', (${2 * block - lengthField - 2} - strlen(${hex}) % ${block}) % ${block}) || printf('%0${lengthField}x', strlen(${hex}) * 4)`;
}

export function sha2(bytes: string, length: 224 | 384 | 512): string {
  const family = length === 224 ? NARROW : WIDE;
  const { bits, rounds } = family;
  const initial = primes(16)
    .slice(length === 512 ? 0 : 8)
    .slice(0, 8)
    .map((prime) => BigInt.asUintN(bits, rootFraction(prime, 2n, 64)));
  const constants = mapList(
    wordList(primes(rounds).map((prime) => rootFraction(prime, 3n, bits))),
    (constant) => `[${constant}]`,
  );
  const blocks = once(
    once(`hex(${bytes})`, (hex) => `unhex(${padded(hex, family)})`),
    (message) => mapChunks(message, 2 * bits, (block) => mapChunks(block, bits / 8, bigEndian)),
  );
  const digest = foldList(blocks, wordList(initial), (hash, block) =>
    once(
      foldList(constants, `list_concat(${hash}, ${block})`, (state, constant) =>
        round(family, state, `${constant}[1]`),
      ),
      (state) =>
        mapList('range(1, 9)', (index) => sum(family, `${hash}[${index}]`, `${state}[${index}]`)),
    ),
  );
  return `left(${joinList(mapList(digest, (word) => `printf('%0${bits / 4}x', ${word})`))}, ${length / 4})`;
}
