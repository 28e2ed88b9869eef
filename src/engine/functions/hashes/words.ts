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

  littleEndian(hex: string): string {
    const nibbles = 0x0f0f0f0f0f0f0f0fn;
    return once(`CAST('0x' || reverse(${hex}) AS UBIGINT)`, (word) =>
      this.of(`((${word} & ${nibbles}) << 4) | ((${word} >> 4) & ${nibbles})`),
    );
  }

  /** Hexadecimal text as a list of little-endian words of `bytes` each, without what is left over. */
  split(hex: string, bytes: number): string {
    return mapList(chunks(hex, bytes), (word) => this.littleEndian(word));
  }
}

/** Hexadecimal text in pieces of `bytes` each, without what is left over. */
export function chunks(hex: string, bytes: number): string {
  return `regexp_extract_all(${hex}, '.{${2 * bytes}}')`;
}

/** What `chunks` leaves over. */
export function leftOver(hex: string, bytes: number): string {
  return `right(${hex}, strlen(${hex}) % ${2 * bytes})`;
}
