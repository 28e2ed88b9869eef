/** Positions of rows in a file. `end` is exclusive. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}
