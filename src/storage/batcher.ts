import { Mutex } from './mutex.js';

/** Works on one batch at a time. The items that arrive meanwhile make up the next. */
export class Batcher<T, R> {
  private readonly turns = new Mutex();
  private next?: { readonly items: T[]; readonly result: Promise<R> };

  constructor(private readonly work: (items: readonly T[]) => Promise<R>) {}

  /** Gives the outcome of the item's whole batch. */
  add(item: T): Promise<R> {
    if (!this.next) {
      const items: T[] = [];
      const result = this.turns.run(() => {
        this.next = undefined;
        return this.work(items);
      });
      this.next = { items, result };
    }
    this.next.items.push(item);
    return this.next.result;
  }
}
