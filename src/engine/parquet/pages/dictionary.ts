import { Bytes } from '../../bytes.js';
import type { ValuePage } from './decode.js';
import { ForeignPages } from './format.js';
import { release, scratch } from './memory.js';
import type { PlainValues } from './plain.js';
import { RANGE } from './ranges.js';
import type { Ranges } from './ranges.js';

/** The limit of other writers, and so what readers are built for. */
const MAX_BYTES = 1 << 20;
const FIRST_BYTES = 4 << 10;

const UNKNOWN = -1;

const hasWords = ({ width }: PlainValues): boolean => width === 4 || width === 8;

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function finish(hash: number): number {
  const product = Math.imul(hash, 0x85ebca6b);
  return (product ^ (product >>> 16)) & 0x3fffffff;
}

function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) hash = mix(hash, view.getInt32(at, true));
  for (; at < end; at++) hash = mix(hash, view.getUint8(at));
  return finish(hash);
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
    if (!(position >= 0)) return index;
    into[index + shift] = position;
  }
  return end;
}

/** The dictionary of a new chunk. It takes only values that are used, so a deleted one leaves no trace. */
export class Dictionary {
  count = 0;
  private bytes = Buffer.allocUnsafe(FIRST_BYTES);
  private memory = new Bytes(this.bytes);
  private readonly offsets: Int32Array;
  /** A hash table of positions plus one. */
  private readonly slots: Int32Array;
  /** For each old dictionary, its values' positions here, or `UNKNOWN`. */
  private readonly translations = new Map<PlainValues, Int32Array>();

  constructor(private readonly maxCount: number) {
    this.offsets = new Int32Array(maxCount + 1);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * maxCount + 1)));
  }

  /** In the PLAIN encoding. */
  get values(): Buffer {
    return this.bytes.subarray(0, this.offsets[this.count]);
  }

  /** The position of each value, in `scratch`. Undefined once the dictionary is full. */
  positionsOf({ data, items, size }: Ranges<ValuePage>): Int32Array | undefined {
    const found = scratch(size);
    const known = new Array<Int32Array | undefined>(items.length).fill(undefined);
    for (let at = 0, filled = 0; at < data.length; at += RANGE) {
      const { plain, positions } = items[data[at]!]!;
      const start = data[at + 1]!;
      const end = data[at + 2]!;
      const fits = positions
        ? this.translateAll(
            plain,
            positions,
            (known[data[at]!] ??= this.translationOf(plain, size)),
            start,
            end,
            found,
            filled - start,
          )
        : this.internAll(plain, start, end, found, filled - start);
      if (!fits) return undefined;
      filled += end - start;
    }
    return found;
  }

  /** Frees all but the `values`. */
  release(): void {
    release([this.slots, ...this.translations.values()]);
  }

  private translationOf(old: PlainValues, wanted: number): Int32Array {
    let known = this.translations.get(old);
    if (known) return known;
    this.translations.set(old, (known = new Int32Array(old.count).fill(UNKNOWN)));
    // Those that are here already are found sooner all at once.
    if (hasWords(old) && this.count > 0 && old.count <= wanted)
      for (let index = 0; index < old.count; index++)
        index = this.findWords(old.memory.view, old.width, index, old.count, known, 0);
    return known;
  }

  private translateAll(
    plain: PlainValues,
    old: Int32Array,
    known: Int32Array,
    start: number,
    end: number,
    into: Int32Array,
    shift: number,
  ): boolean {
    for (let index = start; (index = translate(old, index, end, known, into, shift)) < end;) {
      if (old[index]! >= plain.count) throw new ForeignPages();
      if ((known[old[index]!] = this.intern(plain, old[index]!) - 1) < 0) return false;
    }
    return true;
  }

  private internAll(
    plain: PlainValues,
    start: number,
    end: number,
    into: Int32Array,
    shift: number,
  ): boolean {
    const { view } = plain.memory;
    for (let index = start; index < end; index++) {
      if (hasWords(plain)) index = this.findWords(view, plain.width, index, end, into, shift);
      if (index < end && (into[index + shift] = this.intern(plain, index) - 1) < 0) return false;
    }
    return true;
  }

  /** Looks up values of one or two words until one is not there, and gives its index. */
  private findWords(
    view: DataView,
    width: number,
    start: number,
    end: number,
    into: Int32Array,
    shift: number,
  ): number {
    const { slots } = this;
    const own = this.memory.view;
    const mask = slots.length - 1;
    const last = width - 4;
    for (let index = start; index < end; index++) {
      const low = view.getInt32(index * width, true);
      const high = view.getInt32(index * width + last, true);
      let slot = finish(last === 0 ? mix(0, low) : mix(mix(0, low), high));
      for (let position; ; slot++) {
        if ((position = slots[slot & mask]! - 1) < 0) return index;
        const at = position * width;
        if (own.getInt32(at, true) !== low || own.getInt32(at + last, true) !== high) continue;
        into[index + shift] = position;
        break;
      }
    }
    return end;
  }

  /** A value's position plus one, or 0 if there is no room for it. */
  private intern(plain: PlainValues, index: number): number {
    const { slots } = this;
    const { view } = plain.memory;
    const start = plain.offsetOf(index);
    const end = plain.offsetOf(index + 1);
    if (end - start > MAX_BYTES) return 0;
    const mask = slots.length - 1;
    let slot = hashOf(view, start, end) & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask)
      if (this.holds(slots[slot]! - 1, view, start, end)) return slots[slot]!;
    return (slots[slot] = this.append(plain.memory, start, end - start));
  }

  private append(source: Bytes, start: number, length: number): number {
    const used = this.offsets[this.count]!;
    const needed = used + length;
    if (this.count === this.maxCount || needed > MAX_BYTES) return 0;
    if (needed > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], 2 * needed);
      this.memory = new Bytes(this.bytes);
    }
    source.copy(start, length, this.memory, used);
    this.offsets[++this.count] = needed;
    return this.count;
  }

  private holds(position: number, other: DataView, start: number, end: number): boolean {
    const { offsets } = this;
    const { view } = this.memory;
    const shift = offsets[position]! - start;
    if (offsets[position + 1] !== end + shift) return false;
    let at = start;
    for (; at + 4 <= end; at += 4)
      if (view.getInt32(at + shift, true) !== other.getInt32(at, true)) return false;
    for (; at < end; at++) if (view.getUint8(at + shift) !== other.getUint8(at)) return false;
    return true;
  }
}
