/** The numbers of one range: the position of its item, its start and its exclusive end. */
export const RANGE = 3;

/** Ranges of several items, in an order. A scattered change has one for each row, so they are not objects. */
export class Ranges<T> {
  /** How much they cover together. */
  size = 0;
  private numbers: Int32Array;
  private filled = 0;

  constructor(
    readonly items: readonly T[],
    expectedCount = 1,
  ) {
    this.numbers = new Int32Array(RANGE * expectedCount);
  }

  /** Each of some items whole. */
  static whole<T>(items: readonly T[], sizeOf: (item: T) => number): Ranges<T> {
    const ranges = new Ranges(items, items.length);
    items.forEach((item, position) => ranges.add(position, 0, sizeOf(item)));
    return ranges;
  }

  static joined<T>(lists: readonly Ranges<T>[]): Ranges<T> {
    const all = new Ranges(lists.flatMap(({ items }) => items));
    let first = 0;
    for (const { data, items } of lists) {
      for (let at = 0; at < data.length; at += RANGE)
        all.add(first + data[at]!, data[at + 1]!, data[at + 2]!);
      first += items.length;
    }
    return all;
  }

  get count(): number {
    return this.filled / RANGE;
  }

  /** `RANGE` numbers for each. */
  get data(): Int32Array {
    if (this.filled < this.numbers.length) this.numbers = this.numbers.slice(0, this.filled);
    return this.numbers;
  }

  /** One that goes on from the last is joined to it, and an empty one is left out. */
  add(item: number, start: number, end: number): void {
    if (end <= start) return;
    this.size += end - start;
    const at = this.filled;
    if (at > 0 && this.numbers[at - RANGE] === item && this.numbers[at - 1] === start) {
      this.numbers[at - 1] = end;
      return;
    }
    if (at === this.numbers.length) this.grow();
    this.numbers[at] = item;
    this.numbers[at + 1] = start;
    this.numbers[at + 2] = end;
    this.filled += RANGE;
  }

  /** The same ranges of other items. */
  map<U>(replace: (item: T) => U): Ranges<U> {
    const mapped = new Ranges(this.items.map(replace), 0);
    [mapped.numbers, mapped.filled, mapped.size] = [this.data, this.filled, this.size];
    return mapped;
  }

  /** Parts that each cover `size`, but for the last. */
  cut(size: number): Ranges<T>[] {
    if (this.size <= size) return [this];
    const { data, items } = this;
    const parts = [new Ranges(items)];
    for (let at = 0, part = parts[0]!; at < data.length; at += RANGE)
      for (let start = data[at + 1]!, end; start < data[at + 2]!; start = end) {
        if (part.size === size) parts.push((part = new Ranges(items, part.count)));
        end = Math.min(data[at + 2]!, start + size - part.size);
        part.add(data[at]!, start, end);
      }
    return parts;
  }

  /** What comes first, up to `size`. */
  head(size: number): Ranges<T> {
    const { data, items } = this;
    const head = new Ranges(items);
    for (let at = 0; at < data.length && head.size < size; at += RANGE)
      head.add(data[at]!, data[at + 1]!, Math.min(data[at + 2]!, data[at + 1]! + size - head.size));
    return head;
  }

  /** These ranges of one item, with the `old` ones inside them replaced by just as much of `others`. */
  replacing(old: Ranges<T>, others: Ranges<T>): Ranges<T> {
    const mixed = new Ranges([...this.items, ...others.items], this.count + 2 * old.count);
    mixed.interleave(this.data, old.data, others.data);
    return mixed;
  }

  private interleave(own: Int32Array, old: Int32Array, others: Int32Array): void {
    let gap = 0;
    let other = 0;
    let taken = 0;
    for (let at = 0; at < own.length; at += RANGE) {
      let start = own[at + 1]!;
      for (; gap < old.length && old[gap + 1]! < own[at + 2]!; gap += RANGE) {
        this.add(0, start, old[gap + 1]!);
        for (start = old[gap + 1]!; start < old[gap + 2]!;) {
          const from = others[other + 1]! + taken;
          const size = Math.min(old[gap + 2]! - start, others[other + 2]! - from);
          this.add(1 + others[other]!, from, from + size);
          start += size;
          taken += size;
          if (from + size < others[other + 2]!) continue;
          other += RANGE;
          taken = 0;
        }
      }
      this.add(0, start, own[at + 2]!);
    }
  }

  private grow(): void {
    const larger = new Int32Array(4 * this.filled + RANGE);
    larger.set(this.numbers);
    this.numbers = larger;
  }
}
