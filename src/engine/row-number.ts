import { LONG } from '../protocol/types.js';
import type { Expression } from '../sql/expression.js';

/** 1, 2, 3... in the order in which the rows come, counted apart for each value of `partitionBy`. */
export function rowNumber(partitionBy: readonly Expression[]): Expression {
  return {
    kind: 'call',
    name: 'row_number',
    role: 'window',
    type: LONG,
    args: [],
    written: [],
    over: { partitionBy, orderBy: [] },
    form: (_, context) => context.aggregate('row_number', []),
  };
}
