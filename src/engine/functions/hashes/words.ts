import { lowBits } from '../../emit/numbers.js';
import { mapList, once } from '../../emit/variables.js';

/** Unsigned arithmetic that wraps around, in an engine type of twice the width. */
export class Words {
  readonly type: string;
  private readonly mask: string;

  constructor(readonly bits: 32 | 64) {
    this.type = bits === 32 ? 'UBIGINT' : 'UHUGEINT';
    this.mask = this.constant(2n ** BigInt(bits) - 1n);
  }

  constant(value: bigint): string {
    return this.bits === 32 ? String(value) : this.of(`'${value}'`);
  }

  of(value: string): string {
    return `CAST(${value} AS ${this.type})`;
  }

  /** The low bits of a signed integer. */
  unsigned(value: string): string {
    return this.of(lowBits(value, this.bits));
  }

  wrap(value: string): string {
    return `((${value}) & ${this.mask})`;
  }

  times(value: string, factor: bigint): string {
    return this.wrap(`${value} * ${this.constant(factor)}`);
  }

  rotateLeft(value: string, distance: number): string {
    return once(value, (word) =>
      this.wrap(`(${word} << ${distance}) | (${word} >> ${this.bits - distance})`),
    );
  }

  xorShifted(value: string, distance: number): string {
    return once(value, (word) => `xor(${word}, ${word} >> ${distance})`);
  }

  /** `bytes` as little-endian words of `size` bytes each, from `start` on, without what is left over. */
  split(bytes: string, size: WordSize, start = '0'): string {
    return mapChunks(bytes, size, (chunk) => this.of(byteSwapped(bigEndian(chunk), size)), start);
  }
}

type WordSize = 1 | 4 | 8;

/** The number that at most 8 bytes spell. */
export function bigEndian(bytes: string): string {
  return `CAST(CAST(${bytes} AS BIT) AS UBIGINT)`;
}

/** Swaps neighbouring bytes, then pairs of them, then fours. */
function byteSwapped(value: string, size: WordSize): string {
  const masks = [0x00ff00ff00ff00ffn, 0x0000ffff0000ffffn, 0x00000000ffffffffn].slice(
    0,
    Math.log2(size),
  );
  return masks.reduce(
    (sql, mask, step) =>
      once(
        sql,
        (word) => `((${word} & ${mask}) << ${8 << step}) | ((${word} >> ${8 << step}) & ${mask})`,
      ),
    value,
  );
}

/** Maps each whole piece of `size` bytes, from `start` on. `bytes` is repeated. */
export function mapChunks(
  bytes: string,
  size: number,
  map: (chunk: string) => string,
  start = '0',
): string {
  return mapList(`range(${start}, octet_length(${bytes}) - ${size - 1}, ${size})`, (at) =>
    map(`${bytes}[${at} + 1:${at} + ${size}]`),
  );
}

/** Where the bytes start that pieces of `size` leave over. */
export function leftOverFrom(bytes: string, size: number): string {
  return `octet_length(${bytes}) // ${size} * ${size}`;
}
