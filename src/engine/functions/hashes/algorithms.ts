import { foldList, mapList, once } from '../../emit/variables.js';
import { leftOverFrom, Words } from './words.js';

/** A seeded hash of the three kinds of input into which Spark turns every value. */
export interface HashAlgorithm {
  readonly words: Words;
  int(value: string, seed: string): string;
  long(value: string, seed: string): string;
  bytes(bytes: string, seed: string): string;
}

const narrow = new Words(32);
const wide = new Words(64);

function murmurMix(hash: string, word: string): string {
  const mixed = narrow.times(narrow.rotateLeft(narrow.times(word, 0xcc9e2d51n), 15), 0x1b873593n);
  return narrow.wrap(`${narrow.rotateLeft(`xor(${hash}, ${mixed})`, 13)} * 5 + ${0xe6546b64}`);
}

function murmurFinish(hash: string, length: string): string {
  const first = narrow.times(narrow.xorShifted(`xor(${hash}, ${length})`, 16), 0x85ebca6bn);
  return narrow.xorShifted(narrow.times(narrow.xorShifted(first, 13), 0xc2b2ae35n), 16);
}

/** Murmur3's 32-bit hash. Spark mixes in each of the last bytes as a signed word of its own. */
export const MURMUR3: HashAlgorithm = {
  words: narrow,
  int: (value, seed) => murmurFinish(murmurMix(seed, narrow.unsigned(value)), '4'),
  long: (value, seed) =>
    murmurFinish(
      murmurMix(murmurMix(seed, narrow.unsigned(value)), narrow.unsigned(`${value} >> 32`)),
      '8',
    ),
  bytes(bytes, seed) {
    const last = mapList(
      narrow.split(bytes, 1, leftOverFrom(bytes, 4)),
      (byte) => `if(${byte} > 127, ${byte} + ${0xffffff00}, ${byte})`,
    );
    return murmurFinish(
      foldList(`list_concat(${narrow.split(bytes, 4)}, ${last})`, seed, murmurMix),
      narrow.of(`octet_length(${bytes})`),
    );
  },
};

const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;

const plus = (value: string, term: bigint): string =>
  wide.wrap(`${value} + ${wide.constant(BigInt.asUintN(64, term))}`);
const timesPlus = (value: string, factor: bigint, term: bigint): string =>
  plus(`${value} * ${wide.constant(factor)}`, term);

function xxRound(lane: string, word: string): string {
  return wide.times(
    wide.rotateLeft(wide.wrap(`${lane} + ${word} * ${wide.constant(PRIME_2)}`), 31),
    PRIME_1,
  );
}

const xxLong = (hash: string, word: string): string =>
  timesPlus(wide.rotateLeft(`xor(${hash}, ${xxRound('0', word)})`, 27), PRIME_1, PRIME_4);
const xxInt = (hash: string, word: string): string =>
  timesPlus(wide.rotateLeft(`xor(${hash}, ${wide.times(word, PRIME_1)})`, 23), PRIME_2, PRIME_3);
const xxByte = (hash: string, byte: string): string =>
  wide.times(wide.rotateLeft(`xor(${hash}, ${wide.times(byte, PRIME_5)})`, 11), PRIME_1);

function xxFinish(hash: string): string {
  return wide.xorShifted(
    wide.times(wide.xorShifted(wide.times(wide.xorShifted(hash, 33), PRIME_2), 29), PRIME_3),
    32,
  );
}

/** Runs four lanes over the stripes of 32 bytes, and merges them. */
function xxStripes(bytes: string, seed: string): string {
  const start = `[${[PRIME_1 + PRIME_2, PRIME_2, 0n, -PRIME_1].map((term) => plus(seed, term)).join(', ')}]`;
  const stripes = once(wide.split(bytes, 8), (words) =>
    mapList(`range(0, len(${words}) - 3, 4)`, (at) => `${words}[${at} + 1:${at} + 4]`),
  );
  const lanes = foldList(stripes, start, (state, stripe) =>
    mapList('[1, 2, 3, 4]', (lane) => xxRound(`${state}[${lane}]`, `${stripe}[${lane}]`)),
  );
  return once(lanes, (last) => {
    const sum = wide.wrap(
      [1, 7, 12, 18]
        .map((distance, lane) => wide.rotateLeft(`${last}[${lane + 1}]`, distance))
        .join(' + '),
    );
    return foldList(last, sum, (hash, lane) =>
      timesPlus(`xor(${hash}, ${xxRound('0', lane)})`, PRIME_1, PRIME_4),
    );
  });
}

export const XXHASH64: HashAlgorithm = {
  words: wide,
  int: (value, seed) => xxFinish(xxInt(plus(seed, PRIME_5 + 4n), wide.of(narrow.unsigned(value)))),
  long: (value, seed) => xxFinish(xxLong(plus(seed, PRIME_5 + 8n), wide.unsigned(value))),
  bytes(bytes, seed) {
    const start = wide.wrap(
      `if(octet_length(${bytes}) >= 32, ${xxStripes(bytes, seed)}, ${plus(seed, PRIME_5)}) + ${wide.of(`octet_length(${bytes})`)}`,
    );
    const afterLongs = foldList(wide.split(bytes, 8, leftOverFrom(bytes, 32)), start, xxLong);
    const afterInts = foldList(wide.split(bytes, 4, leftOverFrom(bytes, 8)), afterLongs, xxInt);
    return xxFinish(foldList(wide.split(bytes, 1, leftOverFrom(bytes, 4)), afterInts, xxByte));
  },
};
