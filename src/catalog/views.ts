import { nameText } from '../sql/quote.js';
import { repeatedName } from '../protocol/types.js';
import type { ViewEntry } from './catalog-store.js';

export const MAX_VIEW_DEPTH = 100;

/** Whether a query might give more columns once its tables have more. */
const MAY_EXPAND = /\*|\bTABLE\b/i;

/** As in Spark, a view keeps the columns that it was made with. `output` is what its query gives now. */
export function withFixedColumns(
  view: ViewEntry,
  output: readonly { readonly name: string }[],
): ViewEntry {
  const names = output.map(({ name }) => name);
  return MAY_EXPAND.test(view.query) && repeatedName(names) === undefined
    ? { ...view, queryColumns: names }
    : view;
}

/** The query that gives a view's columns, before any renaming. */
export function queryOf({ query, queryColumns }: ViewEntry): string {
  // The line break ends any comment.
  return queryColumns ? `SELECT ${queryColumns.map(nameText).join(', ')} FROM (${query}\n)` : query;
}
