import { ForeignPages } from './format.js';
import type { Gathered } from './gather.js';
import { release } from './memory.js';
import { viewOf } from './plain.js';
import type { PlainValues } from './plain.js';

/** The limit of other writers, and so what readers are built for. */
const MAX_BYTES = 1 << 20;
const FIRST_BYTES = 4 << 10;

function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  for (; at < end; at++) hash = Math.imul(hash ^ view.getUint8(at), 0x01000193);
  hash = Math.imul(hash, 0x85ebca6b);
  return hash ^ (hash >>> 16);
}

/** Looks up old positions until one is not `known`, and gives its index. */
function translate(
  old: Int32Array,
  start: number,
  end: number,
  known: Int32Array,
  into: Int32Array,
  shift: number,
): number {
  for (let index = start; index < end; index++) {
    const position = known[old[index]!]!;
    if (!(position > 0)) return index;
    into[index + shift] = position - 1;
  }
  return end;
}

/** The dictionary of a new chunk. It takes only values that are used, so a deleted one leaves no trace. */
export class Dictionary {
  count = 0;
  private bytes = Buffer.allocUnsafe(FIRST_BYTES);
  private view = viewOf(this.bytes);
  private readonly offsets: Int32Array;
  /** A hash table of positions plus one. */
  private readonly slots: Int32Array;
  /** For each old dictionary, its values' positions here plus one. */
  private readonly translations = new Map<PlainValues, Int32Array>();

  constructor(private readonly maxCount: number) {
    this.offsets = new Int32Array(maxCount + 1);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * maxCount + 1)));
  }

  /** In the PLAIN encoding. */
  get values(): Buffer {
    return this.bytes.subarray(0, this.offsets[this.count]);
  }

  /** The position of each of a page's values. Undefined once the dictionary is full. */
  positionsOf({ spans, valueCount }: Gathered): Int32Array | undefined {
    const found = new Int32Array(valueCount);
    let at = 0;
    for (const { page, start, end } of spans) {
      const { plain, positions } = page;
      const known = positions && this.translationOf(plain);
      for (let index = start; index < end; index++) {
        if (known && (index = translate(positions, index, end, known, found, at - start)) === end)
          break;
        const old = positions ? positions[index]! : index;
        const position = this.intern(plain, old);
        if (position === 0) return undefined;
        if (known) known[old] = position;
        found[at - start + index] = position - 1;
      }
      at += end - start;
    }
    return found;
  }

  /** Frees all but the `values`. */
  release(): void {
    release([this.slots, ...this.translations.values()]);
  }

  private translationOf(old: PlainValues): Int32Array {
    let known = this.translations.get(old);
    if (!known) this.translations.set(old, (known = new Int32Array(old.count)));
    return known;
  }

  /** A value's position plus one, or 0 if there is no room for it. */
  private intern(plain: PlainValues, index: number): number {
    if (index >= plain.count) throw new ForeignPages();
    const { slots, offsets } = this;
    const start = plain.offsetOf(index);
    const end = plain.offsetOf(index + 1);
    const mask = slots.length - 1;
    let slot = hashOf(plain.view, start, end) & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask)
      if (this.holds(slots[slot]! - 1, plain.view, start, end)) return slots[slot]!;
    const used = offsets[this.count]!;
    const needed = used + end - start;
    if (this.count === this.maxCount || needed > MAX_BYTES) return 0;
    if (needed > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], 2 * needed);
      this.view = viewOf(this.bytes);
    }
    offsets[++this.count] = plain.copy(index, index + 1, this.bytes, used);
    return (slots[slot] = this.count);
  }

  private holds(position: number, other: DataView, start: number, end: number): boolean {
    const { view, offsets } = this;
    const shift = offsets[position]! - start;
    if (offsets[position + 1] !== end + shift) return false;
    let at = start;
    for (; at + 4 <= end; at += 4)
      if (view.getInt32(at + shift) !== other.getInt32(at)) return false;
    for (; at < end; at++) if (view.getUint8(at + shift) !== other.getUint8(at)) return false;
    return true;
  }
}
