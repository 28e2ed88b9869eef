import { Parser } from './parser.js';

/** A `:name` or `?` in the source, and the value given for it. */
export interface Marker {
  readonly at: number;
  readonly end: number;
  readonly value: unknown;
}

/** Notes where the parameters are, which only the grammar knows: a colon has other uses. */
export class MarkingParser extends Parser {
  readonly markers: Marker[] = [];

  override parameter(): unknown {
    const { at } = this;
    const value = super.parameter();
    this.markers.push({ at, end: at + this.textFrom(at).length, value });
    return value;
  }
}
